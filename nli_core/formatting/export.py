"""Write a table as CSV or LaTeX, escaped so that users' text is never run as a formula or macro."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # After a row's \\, a bracket or a star would be read as its argument.
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "≤": r"$\leq$",
        "Δ": r"$\Delta$",
        "\n": " ",
        "\r": " ",
    }
)


def to_csv(table: pd.DataFrame) -> bytes:
    """Write a table as a CSV file that is safe to open in a spreadsheet.

    The index is left out. The text is UTF-8, with the byte order mark by which Excel knows that.
    """
    safe = table.rename(columns=_escape_formula)
    for position, dtype in enumerate(table.dtypes):  # By position, since names may be repeated.
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = table.iloc[:, position].astype(object)
            safe.isetitem(position, cells.map(_escape_formula))
    text = safe.to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8-sig", "replace")


def _escape_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(cell, str):
        return cell
    text = _CONTROL_CHARACTERS.sub(" ", cell)  # A CSV is also printed to terminals.
    if _NEGATIVE_NUMBER.fullmatch(text):  # It is harmless, and R must read it as a number.
        return text
    if _FORMULA_START.match(text):
        return f"'{text}"
    return text


def to_latex(table: pd.DataFrame, caption: str) -> str:
    """Write a table for LaTeX's `booktabs`. Its numbers must already be formatted.

    The first column is aligned to the left, and the others to the right.
    """
    alignments = "l" + "r" * (len(table.columns) - 1)
    rows = [_latex_row(row) for row in table.itertuples(index=False)]
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table*}",
        r"  \centering\small",
        r"  \begin{tabular}{" + alignments + "}",
        r"    \toprule",
        _latex_row(table.columns),
        r"    \midrule",
        *rows,
        r"    \bottomrule",
        r"  \end{tabular}",
        r"  \caption{" + caption.translate(_LATEX_ESCAPES) + "}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Iterable[Any]) -> str:
    texts = ["" if pd.isna(cell) else str(cell) for cell in cells]
    escaped = [text.translate(_LATEX_ESCAPES) for text in texts]
    return "    " + " & ".join(escaped) + r" \\"
