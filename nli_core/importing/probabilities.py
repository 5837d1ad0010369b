"""Reading the probabilities in a table of predictions.

Their columns may be headed `p_<L1>` or the like, `logit_<L1>`, or just with the L1.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from nli_core.corpus.collecting import clean_value
from nli_core.corpus.formats.tables import Table
from nli_core.corpus.messages import listing, quoted
from nli_core.errors import L1LensError
from nli_core.importing.spellings import Spellings
from nli_core.importing.table import Predictions
from nli_core.languages import family_of, normalise_label


def _header_pattern(word: str) -> re.Pattern[str]:
    """Headers that join `word` and a label, as `p_de`, `p(de)` and `de_p` do."""
    return re.compile(rf"{word}[_ .:-]+(.+)|{word}[(\[](.+)[)\]]|(.+?)[_ .:-]+{word}", re.I)


_PROBABILITY_HEADER = _header_pattern("(?:p|probs?|proba|probability)")
_LOGIT_HEADER = _header_pattern("(?:logits?|log[_ ]?(?:p|probs?|proba|probability|odds))")
_BARE_HEADER = re.compile(r"(?:(?:scores?|conf|confidence)[_ .:-]+)?(.+)", re.IGNORECASE)
_ROUNDING = 0.02


def read_probabilities(
    predictions: Predictions, answers: pd.Series, known: Spellings, notes: list[str]
) -> pd.DataFrame:
    """A column for each label, for the rows that have `answers`; NaN where there are none."""
    places, labels = answers.index, known.labels
    table = replace(predictions.table, rows=[predictions.table.rows[place] for place in places])
    free = [column for column in table.header if column not in predictions.columns.values()]
    probability_columns = _columns_by_label(free, _PROBABILITY_HEADER, known)
    logit_columns = {} if probability_columns else _columns_by_label(free, _LOGIT_HEADER, known)
    if probability_columns:
        values = _values(table, places, probability_columns, labels, notes)
    elif logit_columns:
        values = _values(table, places, logit_columns, labels, notes, logits=True)
    else:
        values = _bare_values(table, places, free, known, notes)
    _note_unlikely_answers(values, answers, notes)
    return values.add_prefix("p_")


def _note_unlikely_answers(values: pd.DataFrame, answers: pd.Series, notes: list[str]) -> None:
    """If most answers are not the likeliest label, the columns are probably mixed up."""
    complete = values[values.notna().all(axis=1) & answers.isin(values.columns)]
    answer_columns = values.columns.get_indexer(answers[complete.index])
    of_answer = complete.to_numpy()[np.arange(len(complete)), answer_columns]
    unlikely = int((of_answer < complete.max(axis=1) - _ROUNDING).sum())
    if unlikely > len(complete) / 2:
        notes.append(
            f"In {unlikely:,} of {len(complete):,} rows the answer is not the likeliest label. "
            "Check that each column of probabilities is named for the right L1."
        )


def _bare_values(
    table: Table, places: pd.Index, free: Sequence[str], known: Spellings, notes: list[str]
) -> pd.DataFrame:
    """Columns that are only named for labels may hold anything, so a fault in them is a note."""
    try:
        columns = _columns_by_label(free, _BARE_HEADER, known)
        if len(columns.keys() & known.labels) > 1:
            return _values(table, places, columns, known.labels, notes, logits=None)
    except L1LensError as error:
        notes.append(
            "The columns named for labels were not taken as probabilities. " + error.message
        )
    return pd.DataFrame(np.nan, places, known.labels)


def _values(
    table: Table,
    places: pd.Index,
    columns: dict[str, str],
    labels: list[str],
    notes: list[str],
    logits: bool | None = False,
) -> pd.DataFrame:
    """The numbers in `columns`, as probabilities that add up to 1 in each row.

    With `logits=None`, they are taken for logits if one of them is negative.
    """
    absent = [label for label in labels if label not in columns]
    has_one_of_two = len(labels) == 2 and len(columns) == len(absent) == 1
    if absent and not has_one_of_two:
        notes.append(f"Probabilities are left out, as there are none for {listing(absent)}.")
        return pd.DataFrame(np.nan, places, labels)

    cells = [
        {label: _number(cell, number, columns[label]) for label, cell in row.items()}
        for number, row in table.records(columns)
    ]
    values = pd.DataFrame(cells, places, dtype=float)
    if logits or (logits is None and (values < 0).any(axis=None)):
        values = _softmax(values)
        notes.append(f"{listing(columns.values(), 2)} were read as logits, through a softmax.")
    answered = values.notna().any(axis=1)
    if abs(values[answered].sum(axis=1).median() - 100) <= 100 * _ROUNDING:
        values /= 100
    out_of_range = (values < 0) | (values > 1 + 1e-6)
    if out_of_range.any(axis=None):
        row, column = np.argwhere(out_of_range.to_numpy())[0]
        raise L1LensError(
            f"Row {table.rows[row][0]} has {values.iat[row, column]:g} in "
            f"{quoted(columns[values.columns[column]])}, which is not a probability. "
            "If the columns hold logits, head them logit_<L1>; otherwise remove them."
        )
    # A blank stands for zero only where the rest of its row leaves nothing over.
    values[values.isna().any(axis=1) & (values.sum(axis=1) < 1 - _ROUNDING)] = np.nan
    if has_one_of_two:
        values[absent[0]] = 1 - values.iloc[:, 0]
    extra = [label for label in columns if label not in labels]
    if extra:
        notes.append(f"No essay has the L1 {listing(extra)}, so those probabilities are left out.")
    values = values[list(labels)].fillna(0)
    totals = values.sum(axis=1).replace(0, np.nan)
    if ((totals - 1).abs() > _ROUNDING).any():
        notes.append("Probabilities that did not add up to 1 were scaled so that they do.")
    lacking = int(totals.isna().sum())
    if lacking:
        notes.append(f"Probabilities are absent in {lacking:,} of {len(totals):,} rows.")
    return values.div(totals, axis=0)


def _softmax(logits: pd.DataFrame) -> pd.DataFrame:
    """A lone column is the log-odds of one label of two. A row with a blank has no values."""
    if logits.shape[1] == 1:
        return logits.map(expit)
    return pd.DataFrame(softmax(logits.to_numpy(), axis=1), logits.index, logits.columns)


def _columns_by_label(
    header: Sequence[str], form: re.Pattern[str], known: Spellings
) -> dict[str, str]:
    """The column for each label, and for each other language, whose header has this `form`."""
    columns: dict[str, str] = {}
    for column in header:
        match = form.fullmatch(re.sub(r" \(\d+\)$", "", column))  # A repeated header is numbered.
        if not match:
            continue
        name = next(filter(None, match.groups()))
        names = [column.removeprefix("p_"), name, name.replace("_", " ")]
        label = next(filter(None, map(known.label, names)), None)
        # On their own, two or three letters such as “no” are hardly meant as a language.
        if not label and family_of(name) and (name != column or len(name) > 3):
            label = normalise_label(name)
        if label:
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
