"""The slices that stand out, in the sentences that Errors, Audit and the report share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nli_core.analysis.mistakes.candidates import MIN_WRITERS
from nli_core.analysis.mistakes.slices import PULL, findings
from nli_core.features.traits import LEARNER_ERRORS
from nli_core.formatting.notation import p_value
from nli_core.formatting.wording import counted
from nli_core.patterns import LANGUAGE
from nli_core.runs.stored import StoredRun
from nli_core.scoring.slicing import traits_of

Row = Mapping[Any, Any]

METHOD = (
    "Each slice is tested for lower accuracy and for a pull towards one L1, against other essays "
    "of the same true L1 and with writers as the units. q is the p-value, corrected for all that "
    "was tried."
)

_NOTABLE_DIFFERENCE = 0.03


def slice_sentence(row: Row, unit: str = "essays") -> str:
    """What happens in one slice, given as a row of `Run.slices`."""
    phrase = row["phrase"]
    if unit != "essays" and row["source"] != "metadata":
        phrase = f"from essays {phrase}"
    if row["effect"] == PULL:
        l1 = row["pulled_to"]
        return (
            f"Of the non-{l1} {unit} {phrase}, {row['share']:.0%} are called {l1}, "
            f"against {row['other_share']:.0%} of the rest."
        )
    sentence = (
        f"Of the {unit} {phrase}, {row['accuracy']:.0%} are classified rightly, "
        f"against {row['other_accuracy']:.0%} of the rest"
    )
    if abs(row["expected_accuracy"] - row["other_accuracy"]) >= _NOTABLE_DIFFERENCE:
        sentence += f", or {row['expected_accuracy']:.0%} with the same mix of L1s"
    return f"{sentence}."


def slices_summary(table: pd.DataFrame, unit: str = "essays") -> str:
    """The strongest finding in a table of `Run.slices`, or that there is none."""
    tested = table[table["source"] != "tag"]
    found = findings(table)
    if tested.empty:
        return f"No slice of this run has {MIN_WRITERS} or more writers to test."
    if found.empty:
        return (
            f"Of {counted(len(tested), 'slice')} tested, none has lower accuracy or a pull towards "
            "one L1 beyond noise."
        )
    return slice_sentence(found.iloc[0].to_dict(), unit)


def slice_cells(row: Row) -> dict[str, str]:
    """A row of `Run.slices` as text, by the titles of its columns. It shows the stronger test."""
    if row["effect"] == PULL:
        measure = f"Wrongly called {row['pulled_to']}"
        inside = row["share"]
        outside = row["other_share"]
    else:
        measure = "Classified rightly"
        inside = row["accuracy"]
        outside = row["other_accuracy"]
    return {
        "Slice": row["slice"],
        "Essays": f"{row['essays']:,}",
        "What is counted": measure,
        "In the slice": f"{inside:.0%}",
        "In the rest": f"{outside:.0%}",
        "q": p_value(row["q"]),
    }


def missing_traits(run: StoredRun) -> str:
    """Which traits a run's slices go without, and how to get them. Empty if it lacks none."""
    traits = traits_of(run)
    if traits is None:
        return (
            "This run has neither its essays nor their stored traits, so only its metadata are "
            "tested."
        )
    if run.language == LANGUAGE and traits[LEARNER_ERRORS].isna().all():
        return (
            "Learner errors are not tested, because they need the essays parsed. "
            "`l1lens reasons` does that once, and stores them."
        )
    return ""
