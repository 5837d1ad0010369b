"""The study of changes in words and printed cells, for Audit and the report."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from nli_core.analysis.scores.changes import NAMED_L1, change_effects, tried_essays
from nli_core.analysis.source import RunTables
from nli_core.changes import CHANGES, CONTROL
from nli_core.formatting.notation import signed, with_interval
from nli_core.formatting.wording import counted

Row = Mapping[Any, Any]

QUESTION = "What changes the model’s answer?"
HEADER = ["Change", "Altered", "Flips (95%)", "Macro-F1 change (95%)", "L1 that gains (95%)"]


def change_table(run: RunTables) -> pd.DataFrame | None:
    """A row of `change_effects` for each change, most flips first. None without the study.

    `setting` is the change's name, and `name` its title.
    """
    rows = [
        {"setting": name, "name": title_of(name), **change_effects(essays, run.labels)}
        for name, essays in tried_essays(run).items()
    ]
    if not rows:
        return None
    return pd.DataFrame(rows).sort_values(
        "flips", ascending=False, kind="stable", ignore_index=True
    )


def title_of(name: str) -> str:
    """A change's title. A run may hold a change that only its maker's script knew."""
    return CHANGES[name].title if name in CHANGES else name


def effect_in_words(row: Row) -> str:
    """Such as "Written in capitals, 91% of essays change their answer, most of them to Spanish"."""
    name = row["setting"]
    condition = CHANGES[name].condition if name in CHANGES else f"After {name}"
    if row["flips"] == 0:
        return f"{condition}, no essay changes its answer"
    sentence = f"{condition}, {_share(row['flips'])} of essays change their answer"
    if pd.isna(row["gainer"]):
        return sentence
    if row["to_gainer"] > 0.5:
        return f"{sentence}, most of them to {row['gainer']}"
    if row["gainer"] == NAMED_L1:
        return f"{sentence}, and {_share(row['gain'])} move to {NAMED_L1}"
    return f"{sentence}, and {row['gainer']} gains most"


def headline(table: pd.DataFrame) -> tuple[str, str]:
    """The study's answer, and the part of it that tells of the strongest change."""
    rows = table.to_dict("records")
    strongest = rows[0]
    if strongest["flips"] == 0:
        point = f"None of {counted(len(rows), 'change')} to the essays flips an answer"
        return f"{point}.", point
    point = effect_in_words(strongest)
    answer = f"{point}."
    for row in rows[1:]:
        if row["setting"] == CONTROL:
            share = _share(row["flips"]) if row["flips"] else "none"
            answer += f" With their sentences shuffled, which should not matter, {share} do."
    return answer, point


def method(table: pd.DataFrame, model: str) -> str:
    """How the figures were found."""
    sample = table.iloc[table["n"].argmax()]
    return (
        f"Each change was made to a sample of {counted(sample['n'], 'held-out essay')} by "
        f"{counted(sample['writers'], 'writer')}, and each essay was scored again by the {model} "
        "model that held it out. Intervals are over writers. Many answers are near ties, so a "
        "flip alone says little: look at macro-F1, and at the control. An L1 is named if its share "
        "of the answers grows by more than the largest gain that swapping before and after gives "
        "by chance. For a named country, the figure is how often the answer moves to that "
        "country's L1. All this is about the model, and says nothing of the language."
    )


def cells(row: Row) -> list[str]:
    """One change's figures as they are printed under `HEADER`."""
    if pd.isna(row["gainer"]):
        gain = "None clearly"
    elif row["gainer"] == NAMED_L1:
        gain = f"The named one: {_share_with_interval(row, 'gain')}"
    else:
        value, low, high = (signed(100 * row[key], 0) for key in ("gain", "gain_low", "gain_high"))
        gain = f"{row['gainer']}: {value} points ({low} to {high})"
    return [
        row["name"],
        f"{row['changed']:,}/{row['n']:,}",
        _share_with_interval(row, "flips"),
        with_interval(row, "difference", partial(signed, digits=2)),
        gain,
    ]


def _share_with_interval(row: Row, name: str) -> str:
    return f"{row[name]:.0%} ({100 * row[f'{name}_low']:.0f}–{row[f'{name}_high']:.0%})"


def _share(share: float) -> str:
    """A share above zero, which is never rounded to none or to all."""
    if share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
