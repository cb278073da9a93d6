"""Wave lets two customers or products share a name, but a second one is nearly always a mistake."""

from collections.abc import Iterable

from waveapps_mcp.core.errors import InvalidInput
from waveapps_mcp.core.records import Ref
from waveapps_mcp.core.text import folded
from waveapps_mcp.tools.arguments import Creating


def refuse_namesake(noun: str, args: Creating, name: str, existing: Iterable[Ref]) -> None:
    twin = next((each for each in existing if folded(each.name or "") == folded(name)), None)
    if twin and not args.external_ref:
        raise InvalidInput(
            f"There is already a {noun} {twin.name!r} (id {twin.id}). Use that one or, if a second with this name "
            "is really meant, pass an externalRef."
        )
