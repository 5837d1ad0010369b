"""Sentences and printed tables that report a run's studies.

The studies ask which features the model needs, whether more writers or more text would help, and
which changes to an essay flip its answer.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nli_core.analysis.about import chance
from nli_core.analysis.scores.comparison import ALPHA
from nli_core.analysis.scores.leaderboard import BETTER, BORDERLINE, WORSE
from nli_core.analysis.scores.studies import WHOLE, by_cut, by_group, by_size, gain
from nli_core.analysis.source import RunTables
from nli_core.formatting.notation import p_value, percent, points, score, signed, with_interval
from nli_core.formatting.wording import counted, listed, p_text
from nli_core.summaries import changes

TITLES = {
    "ablation": "Ablation",
    "size": "Learning curve",
    "length": "Controlled length",
    "change": "Changes to the text",
}

_NEAR_TWO = 0.3
"""A step in the learning curve is called a doubling if its ratio is within this of 2."""


@dataclass(frozen=True)
class Study:
    """One study. `table` has a row for each `setting`, with its `name` and its figures."""

    key: str
    question: str
    answer: str
    point: str
    """The few words of `answer` that carry it."""
    method: str
    model: str
    chance: float
    table: pd.DataFrame


def studies(run: RunTables) -> list[Study]:
    """The studies that the run holds."""
    found = (ablation(run), learning_curve(run), controlled_length(run), changed_text(run))
    return [study for study in found if study]


def ablation(run: RunTables) -> Study | None:
    """Report which groups of features the model needs."""
    table = by_group(run)
    if table is None:
        return None
    model = _model(run)
    all_groups = table[table["kind"] == WHOLE].iloc[0]
    without = table[table["kind"] == "without"].sort_values("difference", kind="stable")
    alone = table[table["kind"] == "only"]

    if (without["verdict"] == WORSE).any():
        point, first_clause = _describe_needed_groups(without, model, all_groups["macro_f1"])
    else:
        point, first_clause = _describe_no_needed_group(without, model, all_groups["macro_f1"])
    clauses = [first_clause]
    harmful = list(without.loc[without["verdict"] == BETTER, "group"].str.lower())
    if harmful:
        clauses.append(f"it does better without {listed(harmful)} features")
    if len(alone):
        best = alone.nlargest(1, "macro_f1").iloc[0]
        best_score = score(best["macro_f1"])
        clauses.append(f"the best group alone is {best['group'].lower()}, at {best_score}")
    answer = "; ".join(clauses) + "."

    method = (
        f"The {model} model was trained again on the run’s own splits for each row, and tested on "
        f"the same {counted(all_groups['n'], 'essay')}. Intervals resample writers. Each row is "
        "tested against all groups by swapping answers writer by writer, and a verdict allows for "
        "the number of groups by Holm’s method. Groups overlap in what they know, so one can do "
        "well alone and still not be missed."
    )
    question = "Which features does it need?"
    return Study("ablation", question, answer, point, method, model, chance(run), table)


def _describe_needed_groups(without: pd.DataFrame, model: str, whole_f1: float) -> tuple[str, str]:
    """Return the point and its clause. `without` has the largest loss first."""
    needed = without[without["verdict"] == WORSE]
    worst = needed.iloc[0].to_dict()
    point = f"needs its {listed(list(needed['group'].str.lower()))} features"
    those = "them" if len(needed) == 1 else f"the {worst['group'].lower()} ones"
    fall = _describe_fall(whole_f1, worst)
    clause = f"The {model} model {point}: without {those}, macro-F1 falls {fall}"
    if len(needed) < len(without):
        clause += ", and no other group is missed beyond noise"
    return point, clause


def _describe_no_needed_group(
    without: pd.DataFrame, model: str, whole_f1: float
) -> tuple[str, str]:
    """Return the point and its clause. `without` has the largest loss first."""
    worst = without.iloc[0].to_dict()
    point = "No one group of features is clearly needed"
    if worst["difference"] < 0:
        verdict = "borderline" if worst["verdict"] == BORDERLINE else "within noise"
        detail = (
            f"the largest loss, without {worst['group'].lower()} features, takes macro-F1 "
            f"{_describe_fall(whole_f1, worst)} and is {verdict}"
        )
    else:
        detail = f"without any one of them, macro-F1 is still {score(whole_f1)} or more"
    return point, f"{point} by the {model} model: {detail}"


def _describe_fall(whole_f1: float, row: Mapping[Any, Any]) -> str:
    return (
        f"from {score(whole_f1)} to {score(row['macro_f1'])} ({_describe_test(row, 'difference')})"
    )


def learning_curve(run: RunTables) -> Study | None:
    """Whether more training writers would help."""
    table = by_size(run)
    if table is None:
        return None
    model = _model(run)
    before, last = table.to_dict("records")[-2:]
    fewer = before["training_writers"]
    more = last["training_writers"]
    step = "doubling" if 2 - _NEAR_TWO <= more / fewer <= 2 + _NEAR_TWO else "step"
    point = _verdict(last, "More writers still helped", "More writers did harm", "No clear gain")
    answer = (
        f"{point}: the last {step}, from {fewer:,.0f} to {more:,.0f} training writers, took the "
        f"{model} model’s macro-F1 from {score(before['macro_f1'])} to {score(last['macro_f1'])} "
        f"({_describe_test(last, 'gain')})."
    )
    method = (
        "Each sample of writers lies inside the next and keeps the L1s’ proportions; its size is "
        f"the mean over the training parts. All are tested on the same "
        f"{counted(last['n'], 'held-out essay')}. Intervals resample the held-out writers, and "
        "leave out the luck of the one sample drawn. The curve says nothing of larger corpora. "
        "A gain is over the size before, by the paired test."
    )
    return Study("size", "Would more data help?", answer, point, method, model, chance(run), table)


def controlled_length(run: RunTables) -> Study | None:
    """Whether more of the same essay helps."""
    found = by_cut(run)
    if found is None:
        return None
    table, overall, together = found
    model = _model(run)
    n = table.loc[table["setting"] == WHOLE, "n"].iloc[0]
    point = _verdict(
        gain(overall), "more text helps", "more text does harm", "more text does not clearly help"
    )
    answer = (
        f"On the same {counted(n, 'essay')}, {point}: the {model} model is right for "
        f"{percent(overall.a)} from the {table['name'][0].lower()} and {percent(overall.b)} from "
        f"the whole essay ({_describe_test(gain(overall), 'gain', in_points=True)})"
    )
    method = (
        "Each essay is cut after so many sentences, or stays whole if it is shorter, and scored by "
        "the model that held it out. So the writers are the same at every length, and proficiency "
        "plays no part. The model was trained on whole essays. Intervals resample writers. "
        "A gain is over the length before, by the paired test."
    )
    if together:
        answer += (
            f"; from all of a writer’s essays together it is right for {percent(together.b)} of "
            f"{counted(table['n'].iloc[-1], 'writer')}, against {percent(together.a)} from one of "
            f"theirs ({_describe_test(gain(together), 'gain', in_points=True)})"
        )
        method += " That of pooled essays is over one essay of the same writer, each counting once."
    question = "Does more of the same essay help?"
    return Study("length", question, f"{answer}.", point, method, model, chance(run), table)


def changed_text(run: RunTables) -> Study | None:
    """Which changes to an essay flip the model's answer."""
    table = changes.change_table(run)
    if table is None:
        return None
    model = _model(run)
    answer, point = changes.headline(table)
    method = changes.method(table, model)
    return Study("change", changes.QUESTION, answer, point, method, model, chance(run), table)


def printed(key: str, rows: Iterable[Mapping[Any, Any]]) -> list[list[str]]:
    """The rows of a study's table as printed cells, under their header."""
    header, cells = _PRINTED[key]
    return [header, *map(cells, rows)]


def _ablation_cells(row: Mapping[Any, Any]) -> list[str]:
    test = _test_cells(row, "difference", signed)
    return [row["name"], score(row["macro_f1"]), *test, row["verdict"]]


def _size_cells(row: Mapping[Any, Any]) -> list[str]:
    writers = f"{row['training_writers']:,.0f} ({row['name']})"
    return [writers, with_interval(row, "macro_f1", score), *_test_cells(row, "gain", signed)]


def _length_cells(row: Mapping[Any, Any]) -> list[str]:
    accuracy = with_interval(row, "accuracy", percent)
    return [row["name"], accuracy, *_test_cells(row, "gain", points)]


def _test_cells(row: Mapping[Any, Any], name: str, write: Callable[[float], str]) -> list[str]:
    """A difference and its p-value. The row that the others are tested against has neither."""
    if pd.isna(row["p"]):
        return ["", ""]
    return [with_interval(row, name, write), p_value(row["p"])]


_PRINTED = {
    "ablation": (["Features", "Macro-F1", "Change (95%)", "p", "Verdict"], _ablation_cells),
    "size": (["Training writers", "Macro-F1 (95%)", "Gain (95%)", "p"], _size_cells),
    "length": (["Text", "Accuracy (95%)", "Points gained (95%)", "p"], _length_cells),
    "change": (changes.HEADER, changes.cells),
}


def _model(run: RunTables) -> str:
    return run.info["studies"]["model"]


def _verdict(row: Mapping[Any, Any], up: str, down: str, level: str) -> str:
    """Choose the words for a row's `gain`: clearly above 0, clearly below it, or neither."""
    if row["p"] >= ALPHA:
        return level
    return up if row["gain"] > 0 else down


def _describe_test(row: Mapping[Any, Any], name: str, *, in_points: bool = False) -> str:
    """For example "+0.031, 95% interval +0.004 to +0.060, p = 0.025"."""
    write = points if in_points else signed
    value, low, high = (write(row[name + end]) for end in ("", "_low", "_high"))
    unit = " points" if in_points else ""
    return f"{value}{unit}, 95% interval {low} to {high}, {p_text(row['p'])}"
