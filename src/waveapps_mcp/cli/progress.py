"""A progress bar for a command's long work. It is drawn on stderr, and only at a terminal."""

import asyncio
import math
from collections.abc import Awaitable

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from waveapps_mcp.core.progress import Progress, current_progress

REDRAW_SECONDS = 0.1


async def with_progress[T](work: Awaitable[T]) -> T:
    progress, console = Progress(deadline=math.inf), Console(stderr=True)
    with current_progress.set(progress):
        task = asyncio.ensure_future(work)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task(progress.message, total=None)
        while not (await asyncio.wait([task], timeout=REDRAW_SECONDS))[0]:
            count = " of ".join(f"{each:,}" for each in (progress.done, progress.total) if each is not None)
            bar.update(line, description=f"{progress.message} {count}", completed=progress.done, total=progress.total)
    return task.result()
