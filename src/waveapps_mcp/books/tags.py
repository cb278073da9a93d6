"""Tags, which sit on transaction lines and track a project or a property."""

from collections.abc import Sequence
from dataclasses import dataclass

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.directory import Directory
from waveapps_mcp.books.kinds import Kind
from waveapps_mcp.core.records import derived
from waveapps_mcp.wave.node import Node
from waveapps_mcp.wave.operations import Operation
from waveapps_mcp.wave.paging import Page, all_pages

PAGE_SIZE = 100  # The most that is known to work.

_LIST = Operation("""
query ListTags($businessId: ID!, $pagination: AccountingTagsPaginationInput!) {
  accountingTags(businessId: $businessId, pagination: $pagination) {
    edges { node { id name description archived group { name } } }
    pageInfo { totalPages }
  }
}""")
_FIRST_USE = Operation("""
query FirstTaggedTransaction($businessId: ID!, $filters: TransactionFilter!) {
  business(id: $businessId) { transactions(first: 1, filters: $filters, sort: [DATE_DESC]) { edges { node { id } } } }
}""")
_CREATE = Operation("""
mutation CreateTag($input: CreateAccountingTagInput!) {
  createAccountingTag(input: $input) { didSucceed inputErrors { path message } tag { id } }
}""")
_DELETE = Operation("""
mutation DeleteTags($input: DeleteAccountingTagsInput!) { deleteAccountingTags(input: $input) { didSucceed } }""")


@dataclass(frozen=True, slots=True)
class Tag:
    id: str
    name: str
    description: str | None = None
    archived: bool = derived(False)
    group: str | None = derived(None)


async def _load(books: Books) -> list[Tag]:
    async def fetch(number: int) -> Page[Tag]:
        pagination = {"pageNumber": number, "resultsPerPage": PAGE_SIZE}
        data = await books.wave.query(_LIST, businessId=books.gid, pagination=pagination)
        return Page.of_connection(data.child("accountingTags"), number, PAGE_SIZE).map(_tag)

    return await all_pages(fetch)


def _tag(node: Node) -> Tag:
    group = node.child_or_none("group")
    return Tag(
        id=node.id(),
        name=node.text("name"),
        description=node.text_or_none("description"),
        archived=bool(node.nullable("archived", Node.flag)),
        group=group.text_or_none("name") if group else None,
    )


TAGS = Directory[Tag]("tag", _load, names=lambda tag: [tag.name], is_live=lambda tag: not tag.archived)


class TagKind(Kind[Tag]):
    name = "tag"
    record = Tag

    def label(self, record: Tag) -> str:
        return f"tag {record.name}"

    async def read(self, books: Books, known: Sequence[Tag]) -> list[Tag]:
        wanted = {tag.id for tag in known}
        return [tag for tag in await TAGS.fresh(books) if tag.id in wanted]

    async def lookalikes(self, books: Books, drafts: Sequence[Tag]) -> list[list[str]]:
        tags = await TAGS.fresh(books)
        return [[tag.id for tag in tags if tag.name == draft.name] for draft in drafts]

    async def create(self, books: Books, draft: Tag) -> str:
        described = {"description": draft.description} if draft.description else {}
        payload = await books.wave.mutate(_CREATE, {"businessId": books.gid, "name": draft.name, **described})
        return payload.child("tag").id()

    async def delete(self, books: Books, current: Tag) -> None:
        await books.wave.mutate(_DELETE, {"businessId": books.gid, "tagIds": [current.id]})

    def losses(self, before: Tag, after: Tag | None) -> list[str]:
        return ["the tag on the transactions that have it", *(["its group"] if before.group else [])]

    async def is_in_use(self, books: Books, record: Tag) -> bool:
        data = await books.wave.query(_FIRST_USE, businessId=books.gid, filters={"tagIds": [record.id]})
        return bool(data.child("business").child("transactions").edges())
