"""Writing tags."""

from ..errors import Refused
from ..records import Tag
from ..wire import Json
from ..world import World
from .inputs import not_blank, referred
from .views import tag


def _create(world: World, input: Json) -> Json:
    """Wave's answer to a repeated name is unknown. Here it makes a second tag, which is the worse case."""
    books = world.business_of(input["businessId"])
    return {"tag": tag(books.add_tag(not_blank(input["name"], "name"), description=input.get("description")))}


def _delete(world: World, input: Json) -> Json:
    books = world.business_of(input["businessId"])
    doomed = [referred(books, Tag, gid, "tagIds", already_used=books.all(Tag)) for gid in input["tagIds"]]
    if not doomed:
        raise Refused("This list may not be empty.", "tagIds")
    for record in doomed:
        books.delete(record)
    return {}


MUTATIONS = {"createAccountingTag": _create, "deleteAccountingTags": _delete}
