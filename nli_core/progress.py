"""Progress of long work, reported through a plain callback."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all, from any thread."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


@contextmanager
def reporting(progress: Progress | bool) -> Iterator[Progress]:
    """Yield a callback: the one given, bars on standard error for True, or none for False."""
    if not isinstance(progress, bool):
        yield progress
    elif not progress:
        yield silent
    else:
        with _bars() as callback:
            yield callback


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
        console=console,
        disable=not live,
    )
    tasks: dict[str, rich.TaskID] = {}
    tenths: dict[str, int] = {}

    def update(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)
        tenth = 10 * done // max(total, 1)
        if not live and tenths.get(stage) != tenth:  # A log gets a few lines, not a redrawn bar.
            tenths[stage] = tenth
            console.print(f"{stage}: {done}/{total}", markup=False, highlight=False)

    if live:
        with bars:
            yield update
    else:
        yield update
