"""The words in which a cell's essays differ from the rightly classified ones.

This stands in for a cell's causes where the model's weights are unknown. It describes the essays,
and proves nothing about the model.
"""

import re
from collections import Counter
from collections.abc import Mapping

import pandas as pd
from scipy.stats import hypergeom

from nli_core.analysis.inference.frequency import false_discovery

_WORD = re.compile(r"\w+(?:['’]\w+)*")
_FEWEST_USERS = 3


def words_of_cell(
    cell: pd.DataFrame, right: pd.DataFrame, texts: Mapping[str, str]
) -> pd.DataFrame:
    """The words that more of the cell's writers use than of the writers who were recognised.

    `cell` and `right` are rows of predictions. A writer who has rows in both counts for the cell.

    Returns
    -------
    pandas.DataFrame
        `word`; `users` of `writers` in the cell; `right_users` of `right_writers`; and `q`, from
        Fisher's exact test, corrected for all the words tested. The surest difference comes first.
    """
    right = right[~right["writer"].isin(cell["writer"])]
    users = pd.Series(_count_users(cell, texts), dtype=float)
    right_users = pd.Series(_count_users(right, texts), dtype=float)
    table = pd.DataFrame({"users": users, "right_users": right_users})
    table = table.fillna(0).astype(int).sort_index()
    table = table[table["users"] + table["right_users"] >= _FEWEST_USERS]

    writers = cell["writer"].nunique()
    right_writers = right["writer"].nunique()
    all_users = table["users"] + table["right_users"]
    p = hypergeom.sf(table["users"] - 1, writers + right_writers, all_users, writers).clip(0, 1)
    table = table.assign(writers=writers, right_writers=right_writers, p=p, q=false_discovery(p))
    commoner = table["users"] * right_writers > table["right_users"] * writers
    table = table[commoner].sort_values("p", kind="stable").reset_index(names="word")
    return table[["word", "users", "writers", "right_users", "right_writers", "q"]]


def _count_users(rows: pd.DataFrame, texts: Mapping[str, str]) -> Counter[str]:
    """How many of the writers of some essays or sentences use each word."""
    used: set[tuple[str, str]] = set()
    for row in rows.to_dict("records"):
        text = text_of(row, texts)
        used.update((row["writer"], word) for word in _WORD.findall(text.lower()))
    return Counter(word for _, word in used)


def text_of(row: Mapping, texts: Mapping[str, str]) -> str:
    """The essay or the sentence that a prediction is about, or nothing if it is not at hand."""
    text = texts.get(row["id"], "")
    if pd.isna(row.get("start")):
        return text
    return text[int(row["start"]) : int(row["end"])]
