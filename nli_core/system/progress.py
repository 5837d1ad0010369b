"""Report the progress of long work: to the caller's own callback, as bars, or not at all.

Rich is imported only when progress is to be shown, so that the command starts quickly.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

Progress = Callable[[str, int, int], None]
"""A callback that gets a stage's name, its steps done and its total. Any thread may call it."""


def silent(stage: str, done: int, total: int) -> None:
    """Ignore a report of progress."""


@contextmanager
def reporting(progress: Progress | bool) -> Iterator[Progress]:
    """Turn the `progress` argument of a public function into a callback, for a `with` block.

    A callback is passed on as it is. True shows progress on standard error, and False hides it.
    """
    if not isinstance(progress, bool):
        yield progress
    elif not progress:
        yield silent
    else:
        with _show_on_standard_error() as callback:
            yield callback


@contextmanager
def _show_on_standard_error() -> Iterator[Progress]:
    """Yield a callback that draws a bar for each stage, or prints lines if the output is a log."""
    from rich import progress as rich_progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal and not console.is_jupyter:
        yield _print_every_tenth(partial(console.print, markup=False, highlight=False))
        return

    bars = rich_progress.Progress(
        rich_progress.TextColumn("{task.description}", markup=False),
        rich_progress.BarColumn(),
        rich_progress.TaskProgressColumn(),
        rich_progress.TimeElapsedColumn(),
        console=console,
    )
    bar_of_stage: dict[str, rich_progress.TaskID] = {}

    def update_bar(stage: str, done: int, total: int) -> None:
        if stage not in bar_of_stage:
            bar_of_stage[stage] = bars.add_task(stage, total=total)
        bars.update(bar_of_stage[stage], completed=done, total=total)

    with bars:
        yield update_bar


def _print_every_tenth(print_line: Callable[[str], None]) -> Progress:
    """Return a callback that prints a line whenever a stage reaches another tenth of its work."""
    last_tenth: dict[str, int] = {}

    def report(stage: str, done: int, total: int) -> None:
        tenth = 10 * done // max(total, 1)
        if last_tenth.get(stage) != tenth:
            last_tenth[stage] = tenth
            print_line(f"{stage}: {done}/{total}")

    return report
