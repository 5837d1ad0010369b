"""Tables as files for spreadsheets and papers, in which users' text stays text."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")  # R must read -1.5 as a number.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_LATEX = str.maketrans(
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


def _as_text(value: Any) -> Any:
    """A cell, with an apostrophe before what a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = _CONTROLS.sub(" ", value)  # A CSV is also printed to terminals.
    return f"'{text}" if _FORMULA.match(text) else text


def to_csv(table: pd.DataFrame) -> bytes:
    """Spreadsheet-safe CSV, without the index, in UTF-8 with the mark that Excel looks for."""
    safe = table.rename(columns=_as_text)
    for place, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(place, table.iloc[:, place].astype(object).map(_as_text))
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", "replace")


def to_latex(table: pd.DataFrame, caption: str) -> str:
    """A `booktabs` table of cells that are already formatted; the first column is left-aligned."""

    def line(cells: Any) -> str:
        texts = ("" if pd.isna(cell) else str(cell).translate(_LATEX) for cell in cells)
        return "    " + " & ".join(texts) + r" \\"

    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table*}",
            r"  \centering\small",
            rf"  \begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}",
            r"    \toprule",
            line(table.columns),
            r"    \midrule",
            *map(line, table.itertuples(index=False)),
            r"    \bottomrule",
            r"  \end{tabular}",
            rf"  \caption{{{caption.translate(_LATEX)}}}",
            r"\end{table*}",
            "",
        ]
    )
