"""The HTML by which runs, scores and explanations display themselves in Jupyter."""

from collections.abc import Iterable, Sequence
from html import escape


def summary_html(title: str, notes: Iterable[str], *tables: Sequence[Sequence[object]]) -> str:
    """Return HTML with a bold title, a paragraph for each note, and then the tables.

    A table is a list of rows, of which the first is the header. One with no other row is left out.
    All text is escaped.
    """
    parts = [f"<p><b>{_escape_text(title)}</b></p>"]
    for note in notes:
        parts.append(f"<p>{_escape_text(note)}</p>")
    for header, *rows in tables:
        if rows:
            parts.append(_table_html(header, rows))
    content = "".join(parts)
    return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'


def _table_html(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    head = _row_html("th", header)
    body = "".join(_row_html("td", row) for row in rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _row_html(tag: str, cells: Sequence[object]) -> str:
    texts = [_escape_text(cell) for cell in cells]
    content = "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts)
    return f"<tr>{content}</tr>"


def _escape_text(value: object) -> str:
    """Escape HTML, and set dollar signs apart so that MathJax takes no pair for a formula."""
    return escape(str(value)).replace("$", "<span>$</span>")
