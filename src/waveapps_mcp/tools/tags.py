"""Tags."""

from waveapps_mcp.books.context import Books
from waveapps_mcp.books.kinds import new_id
from waveapps_mcp.books.steps import Create, Delete, Undo
from waveapps_mcp.books.tags import TAGS, Tag
from waveapps_mcp.changes.plan import Plan
from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.text import folded
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Creating, Id, InBusiness, Name, PageNumber, Writing, page_size
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.listing import numbered
from waveapps_mcp.wave.paging import Page


class ListTags(InBusiness):
    page: PageNumber = 1
    page_size: int = page_size(100, most=200)


@tool("transactions", Effect.READ)
async def wave_list_tags(books: Books, args: ListTags) -> Json:
    """Tags, which track a project or property on transaction lines."""
    return numbered("tags", Page.cut_from(await TAGS.fresh(books), args.page, args.page_size))


class CreateTag(Creating):
    name: Name
    description: Name | None = None


@tool("transactions", Effect.CREATE, undo=Undo.EXACT)
async def wave_create_tag(books: Books, args: CreateTag) -> Plan:
    """Create a tag."""
    for tag in await TAGS.fresh(books):
        if folded(tag.name) == folded(args.name):
            raise InvalidInput(f"There is already a tag {tag.name!r} (id {tag.id}). Use it, or choose another name.")
    return Plan(f"Create the tag {args.name}", [Create(Tag(new_id(), args.name, args.description))])


class DeleteTag(Writing):
    tag_id: Id


@tool("transactions", Effect.DELETE, undo=Undo.RECREATES)
async def wave_delete_tag(books: Books, args: DeleteTag) -> Plan:
    """Delete a tag, which takes it off every transaction."""
    await TAGS.fresh(books)
    tag = await TAGS.find(books, args.tag_id)
    return Plan(f"Delete the tag {tag.name}", [Delete(tag)])
