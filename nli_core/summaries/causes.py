"""Sentences about the causes of a confusion cell, and about the test that deletes them.

The gap is how much further the model leans to the wrong L1 in the cell's essays than in the rightly
classified essays of the same L1. A cause's `share` is its part of that gap.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nli_core.formatting.wording import counted, listed
from nli_core.scoring.causes import leading_words
from nli_core.scoring.crediting import CAPITALS, FEWER_CAPITALS, LAYOUT, PROMPT

STANDS_OUT = 0.15
"""The share of the gap from which one word counts as a cause in its own right."""
_STANDS_OUT_IF_BROAD = 0.5
"""The same for the layout, which is made of thousands of features and always has a part."""
_FEWEST_ESSAYS = 3
_MARKS = {
    ",": "the comma",
    ".": "the full stop",
    "'": "the apostrophe",
    "’": "the curly apostrophe",
    '"': "the quotation mark",
    "“": "the opening quotation mark",
    "”": "the closing quotation mark",
}


def outstanding_causes(causes: pd.DataFrame, cell_size: int) -> pd.DataFrame:
    """The causes that account for much of the gap alone, and rest on several essays.

    What the cell lacks counts too, if several of the rightly classified essays have it.
    """
    is_lacked = (causes["kind"] == "lacked word") | (causes["cause"] == FEWER_CAPITALS)
    is_narrow = is_lacked | (causes["kind"] == "word") | causes["cause"].isin([CAPITALS, PROMPT])
    is_large = is_narrow & (causes["share"] >= STANDS_OUT)
    is_large |= (causes["cause"] == LAYOUT) & (causes["share"] >= _STANDS_OUT_IF_BROAD)
    essays = causes["essays"].mask(is_lacked, causes["right_essays"].clip(upper=cell_size))
    return causes[is_large & (essays >= _FEWEST_ESSAYS)]


def causes_summary(causes: pd.DataFrame, cell_size: int, unit: str = "essay") -> str:
    """What stands out in a cell or, if nothing does, how much its leading words explain."""
    outstanding = outstanding_causes(causes, cell_size).to_dict("records")
    if outstanding:
        first, *others = outstanding
        name = _name_in_sentence(first)
        sentence = f"{name[0].upper()}{name[1:]} stands out, with {first['share']:.0%} of the gap."
        if first["kind"] == "word" or first["cause"] == CAPITALS:
            sentence += f" It is in {first['essays']:,} of these {counted(cell_size, unit)}."
        if others:
            shares = (f"{_name_in_sentence(cause)} ({cause['share']:.0%})" for cause in others)
            sentence += f" Next {'comes' if len(others) == 1 else 'come'} {listed(shares)}."
        return sentence

    words = leading_words(causes, cell_size)
    if words.empty:
        return f"No single cause stands out, and no word pushes several of these {unit}s."
    names = listed(_name_in_sentence(word) for word in words.to_dict("records"))
    verb = "explains" if len(words) == 1 else "together explain"
    return f"No single cause stands out: {names} {verb} {words['share'].sum():.0%} of the gap."


def _name_in_sentence(row: Mapping[Any, Any]) -> str:
    """A word is quoted. A punctuation mark is named, since it cannot be read between quotes."""
    cause = row["cause"]
    if row["kind"] != "word":
        return f"{cause[0].lower()}{cause[1:]}"
    return _MARKS.get(cause, f"“{cause}”")


def rest_of_the_gap(causes: pd.DataFrame, shown: pd.DataFrame) -> pd.Series:
    """The shares of all that is not `shown`, by name, the largest first. Words count as one."""
    rest = causes.drop(shown.index)
    names = rest["cause"].where(rest["kind"] == "other", "Other words")
    return rest["share"].groupby(names).sum().sort_values(ascending=False)


def closed_margins(rescored: pd.DataFrame) -> tuple[float, float]:
    """The share of the wrong answer's lead that went with the causes, and with other words."""
    lead = rescored["before"].sum()
    by_causes = (rescored["before"] - rescored["without_causes"]).sum() / lead
    by_others = (rescored["before"] - rescored["without_others"]).sum() / lead
    return float(by_causes), float(by_others)


def deletion_summary(rescored: pd.DataFrame, gold: str, predicted: str) -> str:
    """What deleting the leading words did, beside deleting as many others."""
    by_causes, by_others = closed_margins(rescored)
    turned = int((rescored["without_causes"] < 0).sum())
    turned_anyway = int((rescored["without_others"] < 0).sum())
    return (
        f"Without these words, the average lead of {predicted} over {gold} "
        f"{_describe_change(by_causes)}, and {gold} comes out ahead in {turned} of "
        f"{counted(len(rescored), 'essay')}. Without as many other words, it "
        f"{_describe_change(by_others)}, and {gold} is ahead in {turned_anyway}."
    )


def _describe_change(closed: float) -> str:
    """Say what happens to a lead of which the share `closed` goes."""
    if closed >= 1:
        return "is gone"
    return f"shrinks by {closed:.0%}" if closed >= 0 else f"grows by {-closed:.0%}"
