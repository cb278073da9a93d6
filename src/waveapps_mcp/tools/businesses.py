"""The session and its businesses."""

from waveapps_mcp.books.businesses import get_business
from waveapps_mcp.books.context import Books
from waveapps_mcp.changes.model import Status
from waveapps_mcp.core.errors import NotAllowed, SignedOut
from waveapps_mcp.core.views import Json
from waveapps_mcp.tools.arguments import Arguments, InBusiness, described
from waveapps_mcp.tools.declaration import Effect, tool
from waveapps_mcp.tools.runtime import Call


class Whoami(Arguments):
    sign_in: bool = described("If signed out, open Wave's login window for the person", False)


@tool("businesses", Effect.READ, essential=True)
async def wave_whoami(call: Call, args: Whoami) -> Json:
    """Whether Wave is signed in (and how to sign in), the businesses, your access level, and changes waiting."""
    runtime = call.runtime
    if args.sign_in and call.caller.route != "stdio":
        raise NotAllowed("signIn works only in a client on the server's machine. Run `waveapps-mcp login` there.")
    state = {
        "access": call.caller.access,
        "changesWaiting": runtime.journal.count(origin=runtime.origin, statuses=[Status.STAGED]),
        "sandbox": True if runtime.settings.sandbox_url else None,
    }
    try:
        businesses = await runtime.shelf.businesses()
    except SignedOut as error:
        if not args.sign_in:
            offer = " Or call this with signIn true to open the login window." if call.caller.route == "stdio" else ""
            return {"signedIn": False, "next": f"{error}{offer}", **state}
        if not await runtime.sessions.open_login_window():
            return {
                "signedIn": False,
                "next": "The login window is open. Call again once they have signed in.",
                **state,
            }
        businesses = await runtime.shelf.businesses()
    default_id = await runtime.shelf.default_business_id()
    default = next((business for business in businesses if business.id == default_id), None)
    return {
        "signedIn": True,
        "businesses": [business.brief() for business in businesses],
        **({"businessId": default.id, "businessName": default.name, "today": default.today} if default else {}),
        **state,
    }


class ListBusinesses(Arguments):
    include_personal: bool = True


@tool("businesses", Effect.READ)
async def wave_list_businesses(call: Call, args: ListBusinesses) -> Json:
    """The businesses that this session reaches."""
    businesses = await call.runtime.shelf.businesses()
    return {"businesses": [each.brief() for each in businesses if args.include_personal or not each.is_personal]}


@tool("businesses", Effect.READ)
async def wave_get_business(books: Books, args: InBusiness) -> Json:
    """One business: currency, address, time zone and the addresses that it can email from."""
    return {"business": await get_business(books.wave, books.id), "today": books.today}
