"""The report for a terminal."""

import io
import re
import shutil

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from nli_core.report.build import Report
from nli_core.report.outline import Listing, Section, credit, outline

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def render_text(report: Report, width: int | None = None) -> str:
    """Lay a report out as plain text, as `l1lens report` prints it.

    Parameters
    ----------
    report : dict
        What `build_report` returned.
    width : int, optional
        The number of columns. By default the terminal's, but from 80 to 100.

    Returns
    -------
    str
        The text, with no colours or escape codes.

    Examples
    --------
    >>> import nli_core
    >>> from nli_core.report import build_report, render_text
    >>> text = render_text(build_report(nli_core.load_run()))
    >>> text.splitlines()[0]
    'L1 Lens report: kupa-keys'
    """
    width = width or min(max(shutil.get_terminal_size().columns, 80), 100)
    output = io.StringIO()
    console = Console(
        file=output, width=width, color_system=None, legacy_windows=False, force_jupyter=False
    )
    _heading(console, f"L1 Lens report: {report['run']}", "═")
    for section in outline(report):
        console.print()
        _section(console, section)
    source = credit(report)
    if source:
        console.print("", _text(source), sep="\n")
    return "".join(f"{line.rstrip()}\n" for line in output.getvalue().splitlines())


def _section(console: Console, section: Section) -> None:
    _heading(console, section.title, "─")
    for paragraph in [section.lead, *section.further]:
        console.print(_text(paragraph))
    if section.table:
        console.print()
        console.print(_grid(section.table))
    if section.terms:
        console.print()
    for name, meaning in section.terms.items():
        console.print(_text(f"{name}: {meaning}"))
    for verdict in section.verdicts:
        console.print()
        console.print(_text(f"[{verdict['status'].upper()}] {verdict['title']}"))
        console.print(Padding.indent(_text(verdict["summary"]), 4))
        if verdict["remedy"]:
            console.print(Padding.indent(_text(f"Remedy: {verdict['remedy']}"), 4))
    if section.note:
        console.print()
        console.print(_text(section.note))


def _heading(console: Console, title: str, rule: str) -> None:
    text = _text(title)
    console.print(text)
    console.print(rule * min(text.cell_len, console.width))


def _grid(table: Listing) -> Table:
    columns = [
        Column(
            _text(name),
            justify="left" if place in (0, *table.words) else "right",
            overflow="fold",
            # Names give way on a narrow page; a figure and its interval stay on one line.
            no_wrap=all(len(row[place]) <= 26 for row in table.rows) and place > 0,
        )
        for place, name in enumerate(table.header)
    ]
    grid = Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
    )
    for row in table.rows:
        grid.add_row(*map(_text, row))
    return grid


def _text(value: str) -> Text:
    """A value as it is: neither Rich's markup nor a terminal's escape codes apply."""
    return Text(_CONTROL.sub(" ", value))
