"""The review page's HTML."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from waveapps_mcp.changes import reports, wording
from waveapps_mcp.changes.engine import Engine
from waveapps_mcp.changes.history import by_row
from waveapps_mcp.changes.model import Change, State, Status, resumable
from waveapps_mcp.core.text import counted, visible

HISTORY_PAGE_SIZE = 30
STYLESHEET = Path(__file__).with_name("style.css")

_NEEDS_ATTENTION = (Status.STAGED, Status.UNKNOWN)
_HISTORY = [status for status in Status if status not in (Status.PREVIEW, *_NEEDS_ATTENTION)]


def templates_in(folder: Path) -> Environment:
    """Whatever they are given stays text, and loses its invisible characters."""
    return Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )


_templates = templates_in(Path(__file__).with_name("templates"))
_templates.globals |= {"wording": wording, "reports": reports, "counted": counted}
_templates.filters["when"] = lambda at: f"{datetime.fromtimestamp(at).astimezone():%d %b %Y, %H:%M}".lstrip("0")


@dataclass(frozen=True)
class Pages:
    engine: Engine
    form_key: str

    def overview(self, page: int) -> str:
        history = self.engine.changes(_HISTORY, HISTORY_PAGE_SIZE + 1, (page - 1) * HISTORY_PAGE_SIZE)
        waiting = self.engine.changes(_NEEDS_ATTENTION) if page == 1 else []
        return self._render(
            "overview.html",
            waiting=[self._card(change) for change in waiting],
            history=history[:HISTORY_PAGE_SIZE],
            page=page,
            has_older=len(history) > HISTORY_PAGE_SIZE,
        )

    def change(self, change_id: str) -> str:
        return self._render("change.html", card=self._card(self.engine.change(change_id)))

    def problem(self, message: str) -> str:
        return self._render("problem.html", message=message)

    def _card(self, change: Change) -> dict[str, Any]:
        steps = self.engine.journal.steps(change.id)
        rows = by_row(steps)
        idle = not change.runner
        return {
            "change": change,
            "own_steps": rows.pop(0, []),
            "rows": rows,
            "totals": wording.totals_of(rows.values()),
            "finished": sum(step.state is not State.WAITING for step in steps),
            "step_count": len(steps),
            "can_choose": change.status is Status.STAGED and all(step.state is State.WAITING for step in steps),
            "can_resume": idle and change.status in (Status.PARTIAL, Status.UNKNOWN) and bool(resumable(steps)),
            "can_undo": idle and change.status in (Status.APPLIED, Status.PARTIAL) and change.reversal != "none",
            "is_elsewhere": change.origin != self.engine.origin,
        }

    def _render(self, template: str, **values: Any) -> str:
        return _templates.get_template(template).render(form_key=self.form_key, **values)
