"""What an edit did to a model's answer: in one sentence, and as a table of the text's sentences."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from dashboard import shell
from dashboard.components.feature_words import excerpt
from dashboard.components.memory import Memory
from dashboard.components.picker import Cell, Column, picker
from nli_core.formatting.notation import signed
from nli_core.formatting.wording import counted
from nli_core.results import CLEAR_MARGIN
from nli_core.scoring.before_after import Comparison
from nli_core.scoring.differences import count_changed_words

_MOST_ROWS = 6
_LEAST_MOVE = 0.05
"""An unchanged sentence gets a row of its own if its contribution moved this far, in log-odds."""


def what_happened(comparison: Comparison) -> str:
    """What changed in the text and what that did to the answer, in Markdown."""
    before, after = comparison.before, comparison.after

    def with_figures(label: str) -> str:
        figures = f"{before.probabilities[label]:.0%}\u00a0→\u00a0{after.probabilities[label]:.0%}"
        return f"**{shell.md(label)}** ({figures})"

    n_words = count_changed_words(comparison.pieces)
    if comparison.is_reordered:
        cause = "With the sentences in another order"
        cause += f" and {counted(n_words, 'word')} changed" if n_words else ""
    elif n_words:
        cause = f"With {counted(n_words, 'word')} changed"
    else:
        cause = "With only spacing or punctuation changed"

    old, new = before.predicted, after.predicted
    if comparison.is_flipped:
        outcome = f"{cause}, the answer **flips** from {with_figures(old)} to {with_figures(new)}."
    else:
        outcome = f"{cause}, the answer stays {with_figures(new)}."

    gains = {label: after.probabilities[label] - p for label, p in before.probabilities.items()}
    if comparison.is_flipped and gains[new] - gains[old] < CLEAR_MARGIN:
        outcome += " The two were nearly tied and still are, so the flip says little."
    winner = max(gains, key=gains.__getitem__)
    if winner != new and gains[winner] >= CLEAR_MARGIN:
        outcome += f" {with_figures(winner)} gains most."
    return outcome


def choose_pair(comparison: Comparison, memory: Memory) -> tuple[str, str]:
    """Draw the table's heading, and return the two L1s between which the moves are measured."""
    labels = list(comparison.after.probabilities)
    usual_label, usual_rival = comparison.default_pair()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown("**Which sentences moved it?**", width="stretch")
        with st.container(horizontal=True, width="content"):
            label = shell.choose_or_none(
                "Move to", labels, "_to", placeholder=usual_label, width=160, scope=memory.subject
            )
            label = label or usual_label
            rival = usual_label if label == usual_rival else usual_rival
            others = [other for other in labels if other != label]
            against = shell.choose_or_none(
                "From", others, "_from", placeholder=rival, width=160, scope=memory.subject
            )
    return label, against or rival


def moves_table(
    comparison: Comparison, label: str, against: str, memory: Memory, about: Mapping[str, str]
) -> None:
    """The sentences that moved most, then the others in sum, then the whole move."""
    moves = comparison.moves(label, against)
    size = moves["move"].abs()
    is_changed = moves["status"] != "unchanged"
    largest = size[is_changed | (size >= _LEAST_MOVE)].nlargest(_MOST_ROWS).index
    rows = []
    for place in largest:
        passage = moves.loc[place]
        note = f"Sentence {passage['sentence']}, {passage['status']}"
        if passage["status"] == "removed":
            note = "Removed"
        words = excerpt(passage["new"] or passage["old"], 160)
        rows.append(_row(Cell(words, note=note), passage["before"], passage["after"]))

    is_listed = moves.index.isin(largest)
    rows += _sum_of(moves[is_changed & ~is_listed], "changed")
    rows += _sum_of(moves[~is_changed & ~is_listed], "unchanged")
    whole = Cell("The whole text", note="The sentences, added to the model’s baseline")
    rows.append(_row(whole, *comparison.log_odds(label, against)))

    columns = [
        Column("Sentence", kind="wrap"),
        Column("Before", 10, "number"),
        Column("After", 10, "number"),
        Column("Move", 10, "number"),
    ]
    picker("The sentences that moved", columns, rows, key=memory.key("moves"))
    with st.container(horizontal=True, vertical_alignment="top"):
        st.caption(
            f"Contributions to the log-odds of {shell.md(label)} against {shell.md(against)}. The "
            "moves add up to that of the whole text. Unchanged sentences move too, because the "
            "model weighs each feature against the rest of the text.",
            width="stretch",
        )
        shell.csv_button(moves, "moves", about={**about, "To": label, "From": against})


def _sum_of(moves: pd.DataFrame, status: str) -> list[list[Cell | str]]:
    if moves.empty:
        return []
    title = Cell(counted(len(moves), f"other {status} sentence"))
    return [_row(title, moves["before"].sum(), moves["after"].sum())]


def _row(title: Cell, before: float, after: float) -> list[Cell | str]:
    return [title, signed(before, 2), signed(after, 2), signed(after - before, 2)]
