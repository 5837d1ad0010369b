"""Tables of one text's scores, and of what its sentences and features contribute to them.

A sentence's contribution to each L1 is in its `evidence`. A score's `baseline` and its sentences'
contributions add up to the whole essay's log-odds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, TypeVar

import pandas as pd

from nli_core.features.catalogue import FAMILIES
from nli_core.results import Explanation, Score, Verdict

V = TypeVar("V", bound=Verdict)

FULL_TINT = 1 / 3
"""A tint is at its strongest from this share of the way between chance and certainty."""


def tint_strength(probability: float, n_labels: int) -> float:
    """Say how strongly to tint a probability, from 0 at chance up to 1, alike in every text."""
    chance = 1 / n_labels
    above_chance = (probability - chance) / (1 - chance)
    return min(max(above_chance / FULL_TINT, 0.0), 1.0)


def score_table(score: Score, labels: Sequence[str]) -> pd.DataFrame:
    """Lay out a score with a row for each whole-essay model, and then one for each sentence.

    The columns are `model, sentence, start, end, text, predicted`, and `p_<L1>` and `e_<L1>` for
    each L1. Sentences are numbered from 1. `p_` is a probability. `e_` is a sentence's contribution
    or, in the row of the model that gave the answer, the baseline.
    """

    def by_label(prefix: str, values: Mapping[str, float]) -> dict[str, float | None]:
        return {prefix + label: values.get(label) for label in labels}

    rows: list[dict[str, Any]] = []
    for model, verdict in score.verdicts.items():
        baseline = score.baseline if model == score.model else {}
        rows.append(
            {
                "model": model,
                "predicted": verdict.predicted,
                **by_label("p_", verdict.probabilities),
                **by_label("e_", baseline),
            }
        )
    for number, sentence in enumerate(score.sentences, 1):
        rows.append(
            {
                "model": score.sentence_model,
                "sentence": number,
                "start": sentence.start,
                "end": sentence.end,
                "text": sentence.text,
                "predicted": sentence.predicted,
                **by_label("p_", sentence.probabilities),
                **by_label("e_", sentence.evidence),
            }
        )
    columns = ["model", "sentence", "start", "end", "text", "predicted"]
    columns += [f"p_{label}" for label in labels]
    columns += [f"e_{label}" for label in labels]
    table = pd.DataFrame(rows, columns=columns)
    return table.astype({"sentence": "Int64", "start": "Int64", "end": "Int64"})


def restrict_to_labels(score: Score, labels: Sequence[str]) -> Score:
    """Return the score as if the model had chosen only among `labels`."""

    def choose_again(verdict: V) -> V:
        kept = {label: p for label, p in verdict.probabilities.items() if label in labels}
        total = sum(kept.values())
        if not total:
            return verdict
        likeliest = max(kept, key=lambda label: kept[label])
        probabilities = {label: p / total for label, p in kept.items()}
        return replace(verdict, predicted=likeliest, probabilities=probabilities)

    def centre_again(log_odds: dict[str, float]) -> dict[str, float]:
        kept = {label: value for label, value in log_odds.items() if label in labels}
        if not kept:
            return {}
        mean = sum(kept.values()) / len(kept)
        return {label: value - mean for label, value in kept.items()}

    sentences = [
        replace(choose_again(sentence), evidence=centre_again(sentence.evidence))
        for sentence in score.sentences
    ]
    return replace(
        choose_again(score),
        verdicts={model: choose_again(verdict) for model, verdict in score.verdicts.items()},
        sentences=sentences,
        baseline=centre_again(score.baseline),
    )


def sentence_contributions(score: Score, label: str, against: str | None = None) -> list[float]:
    """List what each sentence gives to `label`, beyond `against` or else the average L1."""
    by_sentence = [sentence.evidence for sentence in score.sentences]
    if against:
        return [given[label] - given[against] for given in by_sentence]
    return [given[label] for given in by_sentence]


def strongest_sentences(
    contributions: Sequence[float], most: int = 3
) -> tuple[list[int], int | None]:
    """Find the sentences that give most, the largest first, and the one that takes most away.

    Both are given by index. A sentence is left out unless its contribution is over a third as
    large as the largest in either direction, so the list may be empty and the last may be None.
    """
    if not contributions:
        return [], None
    least = max(abs(value) for value in contributions) / 3
    order = sorted(range(len(contributions)), key=lambda index: -contributions[index])
    most_for = [index for index in order[:most] if contributions[index] > least]
    most_against = order[-1] if contributions[order[-1]] < -least else None
    return most_for, most_against


def running_contributions(score: Score, labels: Sequence[str]) -> list[dict[str, Any]]:
    """Add up each L1's contributions sentence by sentence, as records of `sentence, label, total`.

    Sentence 0 is the baseline alone.
    """
    records = []
    for label in labels:
        totals = accumulate(sentence_contributions(score, label), initial=score.baseline[label])
        for number, total in enumerate(totals):
            records.append({"sentence": number, "label": label, "total": total})
    return records


def running_total(bias: float, families: Mapping[str, float]) -> pd.DataFrame:
    """Make the steps of a waterfall chart: the bias, each feature family, and their total.

    `families` has each family's contribution, and the largest comes first. A row has the `part`,
    its `value`, and the running total at its `start` and `end`.
    """
    parts = [("Bias", bias)]
    for key in sorted(families, key=lambda key: -families[key]):
        if families[key]:
            parts.append((FAMILIES[key].title, families[key]))
    table = pd.DataFrame(parts, columns=["part", "value"])
    table["end"] = table["value"].cumsum()
    table["start"] = table["end"] - table["value"]
    table = table[["part", "value", "start", "end"]]
    total = float(table["value"].sum())
    table.loc[len(table)] = ["Total", total, 0.0, total]
    return table


def contribution_table(explanation: Explanation) -> pd.DataFrame:
    """List an explanation's features, its remainder and its bias as `family, feature, log_odds`."""
    rows = [(one.family, one.feature, one.value) for one in explanation.features]
    rows.append(("", "(all other features)", explanation.remainder))
    rows.append(("", "(bias)", explanation.bias))
    return pd.DataFrame(rows, columns=["family", "feature", "log_odds"])
