"""The `p_<L1>` columns of a table of predictions."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nli_core.corpus.collecting import clean_value
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.tables import Table
from nli_core.errors import L1LensError
from nli_core.languages import family_of, normalise_label

_HEADER = re.compile(r"(?:p|prob|proba|probability)(?:[_ .:-]+(.+)|\((.+)\))", re.IGNORECASE)
_ROUNDING = 0.02


def read_probabilities(
    table: Table, places: pd.Index, labels: Sequence[str], notes: list[str]
) -> pd.DataFrame:
    """A column for each label, for the table's rows at `places`; NaN where there are none."""
    table = replace(table, rows=[table.rows[place] for place in places])
    columns = _columns(table.header, labels)
    absent = [label for label in labels if label not in columns]
    complement = len(labels) == 2 and len(columns) == len(absent) == 1
    if absent and not complement:
        if columns:
            notes.append(f"Probabilities are left out, as there are none for {listing(absent)}.")
        return pd.DataFrame(np.nan, places, [f"p_{label}" for label in labels])

    cells = [
        {label: _number(cell, number, columns[label]) for label, cell in row.items()}
        for number, row in table.records(columns)
    ]
    values = pd.DataFrame(cells, places, dtype=float)
    answered = values.notna().any(axis=1)
    if abs(values[answered].sum(axis=1).median() - 100) <= 100 * _ROUNDING:
        values /= 100
    if (wrong := np.argwhere(((values < 0) | (values > 1 + 1e-6)).to_numpy())).size:
        row, column = wrong[0]
        raise L1LensError(
            f"Row {table.rows[row][0]} has {values.iat[row, column]:g} in "
            f"{quoted(columns[values.columns[column]])}, which is not a probability. "
            "Turn logits or scores into probabilities first, or remove the p_ columns."
        )
    # A blank stands for zero only where the rest of its row leaves nothing over.
    values[values.isna().any(axis=1) & (values.sum(axis=1) < 1 - _ROUNDING)] = np.nan
    if complement:
        values[absent[0]] = 1 - values.iloc[:, 0]
    if extra := [label for label in columns if label not in labels]:
        notes.append(f"No essay has the L1 {listing(extra)}, so those probabilities are left out.")
    values = values[list(labels)].fillna(0)
    totals = values.sum(axis=1).replace(0, np.nan)
    if ((totals - 1).abs() > _ROUNDING).any():
        notes.append("Probabilities that did not add up to 1 were scaled so that they do.")
    if lacking := int(totals.isna().sum()):
        notes.append(f"Probabilities are absent in {lacking:,} of {len(totals):,} rows.")
    return values.div(totals, axis=0).add_prefix("p_")


def _columns(header: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    known = {label.casefold(): label for label in labels}
    columns: dict[str, str] = {}
    for column in header:
        if not (match := _HEADER.fullmatch(re.sub(r" \(\d+\)$", "", column))):
            continue
        names = [column[2:], match[1] or match[2], (match[1] or "").replace("_", " ")]
        spellings = [normalise_label(name) for name in names]
        label = next((known[s.casefold()] for s in spellings if s.casefold() in known), None)
        if label := label or next((s for s in spellings[1:] if family_of(s)), None):
            if label in columns:
                raise L1LensError(
                    f"{listing([columns[label], column])} both give the probability of {label}. "
                    "Remove one of them."
                )
            columns[label] = column
    return columns


def _number(cell: str, row: int, column: str) -> float:
    text = unicodedata.normalize("NFKC", clean_value(cell) or "nan")
    text = text.replace(",", ".").replace("−", "-")
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError as error:
        raise L1LensError(
            f"Row {row} has {quoted(cell)} in {quoted(column)}, which is not a number. "
            "Give a probability, or leave the cell empty."
        ) from error
