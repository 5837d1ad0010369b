"""The paper's four findings, each tested on a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from nli_core.analysis.about import tested_labels
from nli_core.analysis.mistakes.filters import is_right
from nli_core.analysis.mistakes.spread import (
    Concentration,
    Effect,
    concentration,
    error_spread,
)
from nli_core.analysis.scores.comparison import ALPHA, compare
from nli_core.analysis.scores.length import by_length, trend
from nli_core.analysis.source import RunTables
from nli_core.formatting.notation import points, signed
from nli_core.formatting.wording import listed, p_text
from nli_core.languages import family_of

Status = Literal["holds", "does not hold", "unclear"]

PAIRS = (("Japanese", "Korean"), ("Hindi", "Telugu"))
"""The L1s that the paper found to be confused, though they share no language family."""
MIN_ERRORS = 20
MIN_WRITERS = 10

# An effect whose whole interval lies below these counts as absent.
_NO_SLOPE = 0.01  # Accuracy per doubling of the length.
_NO_SPREAD = 0.1  # Effective wrong L1s.
_NO_CONCENTRATION = 1.1  # Times the share under permuted groupings.


@dataclass(frozen=True)
class Finding:
    """One claim and its test. Without `figures` it could not be tested, and `summary` says why."""

    key: str
    claim: str
    status: Status
    summary: str
    figures: dict[str, float] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    """The rows to chart: `name, n, value, low, high`, and the `reference` to judge it by."""


def base_model(run: RunTables) -> str:
    """The paper's document classifier, or the run's default model where it has none."""
    return "document" if "document" in run.models else run.models[0]


def findings(run: RunTables) -> list[Finding]:
    """The four findings, from the `base_model` and the first sentence model."""
    model = base_model(run)
    documents = run.predictions(model)
    sentences = run.predictions(run.sentence_models[0]) if run.sentence_models else None
    can_stack = model == "document" and "stacked" in run.models
    return [
        length_helps(sentences, tested_labels(run)),
        sentence_errors_spread(documents, sentences, run.labels),
        errors_stay_related(documents, run.labels),
        stacking_helps(documents, run.predictions("stacked") if can_stack else None),
    ]


def findings_summary(tested: Sequence[Finding]) -> str:
    """The findings in one sentence."""
    verbs = {
        "holds": ("holds", "hold"),
        "does not hold": ("does not hold", "do not hold"),
        "unclear": ("is unclear", "are unclear"),
    }
    parts = []
    for status, (singular, plural) in verbs.items():
        count = sum(finding.status == status for finding in tested)
        if count:
            parts.append(f"{count} {singular if count == 1 else plural}")
    return f"Of the paper's {len(tested)} findings, {listed(parts)} on this run."


def length_helps(sentences: pd.DataFrame | None, labels: Sequence[str]) -> Finding:
    """Whether longer sentences are classified better."""
    result = partial(Finding, "length", "Accuracy rises with sentence length")
    if sentences is None:
        return result("unclear", "The run has no sentence predictions.")
    slope = trend(sentences)
    if slope is None or sentences["writer"].nunique() < MIN_WRITERS:
        reason = f"The test needs sentences of differing lengths by {MIN_WRITERS} or more writers."
        return result("unclear", reason)
    summary = (
        f"Doubling a sentence's length changes accuracy by {points(slope.value)} points "
        f"(95% interval {points(slope.low)} to {points(slope.high)}), within each L1."
    )
    bins = by_length(sentences, 5)
    table = pd.DataFrame(
        {
            "name": bins["tokens"] + " tokens",
            "n": bins["n"],
            "value": bins["accuracy"],
            "low": bins["accuracy_low"],
            "high": bins["accuracy_high"],
            "reference": 1 / len(labels),
        }
    )
    return result(_status(slope, _NO_SLOPE), summary, vars(slope), table)


def sentence_errors_spread(
    documents: pd.DataFrame, sentences: pd.DataFrame | None, labels: Sequence[str]
) -> Finding:
    """Whether the model's errors on sentences fall on more wrong L1s than those on essays do."""
    claim = "Model errors are more diffuse on sentences than on documents"
    result = partial(Finding, "spread", claim)
    if sentences is None:
        return result("unclear", "The run has no sentence predictions.")
    if len(labels) < 3:
        return result("unclear", "With two L1s, a model error has only one way to go.")
    spread = error_spread(documents, sentences, labels)
    if spread is None or spread.errors < MIN_ERRORS:
        return result("unclear", f"The test needs model errors on {MIN_ERRORS} or more writers.")
    effect = spread.difference
    summary = (
        f"At {spread.errors:,} model errors each, an L1's misclassified sentences spread in effect "
        f"over {spread.sentences:.2f} of the {len(labels) - 1} other L1s and its essays over "
        f"{spread.documents:.2f}: {signed(effect.value, 2)} "
        f"(95% interval {signed(effect.low, 2)} to {signed(effect.high, 2)})."
    )
    figures = {**vars(effect), "documents": spread.documents, "sentences": spread.sentences}
    row = {"name": "Sentences − essays", "n": spread.errors, **vars(effect), "reference": 0.0}
    return result(_status(effect, _NO_SPREAD), summary, figures, pd.DataFrame([row]))


def errors_stay_related(documents: pd.DataFrame, labels: Sequence[str]) -> Finding:
    """Whether model errors on essays gather within language families and the paper's two pairs."""
    groupings = _groupings(labels)
    pairs = ["–".join(pair) for pair in PAIRS]
    present_pairs = [pair for pair in pairs if pair in groupings]
    absent_pairs = [pair for pair in pairs if pair not in groupings]
    within = listed(["language families", *present_pairs])
    result = partial(Finding, "families", f"Model errors concentrate within {within}")
    note = ""
    if absent_pairs:
        absent_l1s = [name for pair in PAIRS for name in pair if name not in labels]
        note = f" {listed(absent_pairs)} cannot be tested, as the run lacks {listed(absent_l1s)}."

    if not groupings:
        return result("unclear", f"No two of the run's L1s share a language family.{note}")
    related = np.logical_or.reduce(list(groupings.values()))
    if related.sum() == len(labels) * (len(labels) - 1):
        why = "All of the run's L1s are related, so every model error is between related L1s."
        return result("unclear", why + note)
    is_error = ~is_right(documents) & documents["predicted"].isin(labels)
    n_errors = int(is_error.sum())
    if n_errors < MIN_ERRORS:
        return result("unclear", f"The test needs {MIN_ERRORS} or more misclassified essays.{note}")

    if len(groupings) > 1:
        groupings = {"All related L1s": related, **groupings}
    tests = {name: concentration(documents, labels, cells) for name, cells in groupings.items()}
    status, summary = _judge_concentration(tests)
    rows = [
        {"name": name, "n": n_errors, **vars(test.share), "reference": test.expected, "p": test.p}
        for name, test in tests.items()
    ]
    main = next(iter(tests.values()))
    figures = {**vars(main.share), "expected": main.expected, "p": main.p}
    return result(status, summary + note, figures, pd.DataFrame(rows))


def _judge_concentration(tests: dict[str, Concentration]) -> tuple[Status, str]:
    """Give the verdict, which is that of the first test, and put all the tests into words."""
    main_name, *other_names = tests
    main = tests[main_name]
    summary = (
        f"{main.share.value:.0%} of model errors on essays fall between related L1s, against "
        f"{main.expected:.0%} for permuted groupings ({p_text(main.p)}; L1s weighted equally)."
    )
    for name in other_names:
        test = tests[name]
        summary += (
            f" {name}: {test.share.value:.1%} against {test.expected:.1%} ({p_text(test.p)})."
        )
    if main.p <= ALPHA:
        return "holds", summary
    if main.share.high < _NO_CONCENTRATION * main.expected:
        return "does not hold", summary
    if main.lowest_p > ALPHA:
        summary += " So few L1s can be grouped in too few ways for the test to pass."
    return "unclear", summary


def stacking_helps(documents: pd.DataFrame, stacked: pd.DataFrame | None) -> Finding:
    """Whether `stacked` beats `document` in macro-F1."""
    result = partial(Finding, "stacking", "Stacking helps")
    comparison = None if stacked is None else compare(documents, stacked)
    if comparison is None:
        return result("unclear", "The test needs both a document and a stacked model.")
    f1 = comparison.macro_f1
    summary = (
        f"The stacked model has macro-F1 {f1.b:.3f} and the document model {f1.a:.3f}: "
        f"{signed(f1.difference)} (95% interval {signed(f1.low)} to {signed(f1.high)}, "
        f"{p_text(f1.p)})."
    )
    status: Status = "unclear"
    if f1.exceeds_noise:
        status = "holds" if f1.difference > 0 else "does not hold"
    else:
        summary += " That is within noise."
    rows = [
        (name, comparison.n, test.difference, test.low, test.high, 0.0, test.p)
        for name, test in (("Macro-F1", f1), ("Accuracy", comparison.accuracy))
    ]
    table = pd.DataFrame(rows, columns=["name", "n", "value", "low", "high", "reference", "p"])
    figures = {"value": f1.difference, "low": f1.low, "high": f1.high, "p": f1.p}
    figures |= {"document": f1.a, "stacked": f1.b}
    return result(status, summary, figures, table)


def _status(effect: Effect, negligible: float) -> Status:
    if effect.low > 0:
        return "holds"
    return "does not hold" if effect.high < negligible else "unclear"


def _groupings(labels: Sequence[str]) -> dict[str, np.ndarray]:
    """Mark the confusion cells within language families, and those within each of `PAIRS`.

    A grouping that covers no cell is left out.
    """
    off_diagonal = ~np.eye(len(labels), dtype=bool)
    families = pd.Series([family_of(label) for label in labels], dtype=object)
    codes = pd.factorize(families)[0]  # A label of no known family gets -1.
    same_family = (codes[:, None] == codes) & (codes >= 0)
    groupings = {"Same language family": same_family & off_diagonal}
    for pair in PAIRS:
        in_pair = np.isin(labels, pair)
        groupings["–".join(pair)] = in_pair[:, None] & in_pair & off_diagonal
    return {name: cells for name, cells in groupings.items() if cells.any()}
