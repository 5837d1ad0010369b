"""One text's scores and explanation as tables."""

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
    """A probability's distance above chance, from 0 to 1, on one scale for every text."""
    chance = 1 / n_labels
    return min(max((probability - chance) / (1 - chance) / FULL_TINT, 0.0), 1.0)


def score_table(score: Score, labels: Sequence[str]) -> pd.DataFrame:
    """A row for each whole-essay model, and then one for each sentence, numbered from 1.

    `e_<L1>` is the baseline in the row of the answering model, and a sentence's evidence.
    """

    def columns(kind: str, values: Mapping[str, float]) -> dict[str, float | None]:
        return {f"{kind}_{label}": values.get(label) for label in labels}

    whole = [
        {"model": model, "predicted": verdict.predicted, **columns("p", verdict.probabilities)}
        | columns("e", score.baseline if model == score.model else {})
        for model, verdict in score.verdicts.items()
    ]
    sentences = [
        {"model": score.sentence_model, "sentence": number, "start": own.start, "end": own.end}
        | {"text": own.text, "predicted": own.predicted, **columns("p", own.probabilities)}
        | columns("e", own.evidence)
        for number, own in enumerate(score.sentences, 1)
    ]
    order = ["model", "sentence", "start", "end", "text", "predicted"]
    table = pd.DataFrame(
        [*whole, *sentences], columns=[*order, *columns("p", {}), *columns("e", {})]
    )
    return table.astype(dict.fromkeys(["sentence", "start", "end"], "Int64"))


def restrict_to_labels(score: Score, labels: Sequence[str]) -> Score:
    """A score with every answer chosen again among some of its L1s."""

    def chosen(verdict: V) -> V:
        kept = {label: p for label, p in verdict.probabilities.items() if label in labels}
        if not (total := sum(kept.values())):
            return verdict
        shares = {label: p / total for label, p in kept.items()}
        return replace(verdict, predicted=max(kept, key=kept.__getitem__), probabilities=shares)

    def centred(logits: dict[str, float]) -> dict[str, float]:
        kept = {label: value for label, value in logits.items() if label in labels}
        return {label: value - sum(kept.values()) / len(kept) for label, value in kept.items()}

    return replace(
        chosen(score),
        verdicts={model: chosen(verdict) for model, verdict in score.verdicts.items()},
        sentences=[replace(chosen(own), evidence=centred(own.evidence)) for own in score.sentences],
        baseline=centred(score.baseline),
    )


def sentence_contributions(score: Score, label: str, against: str | None = None) -> list[float]:
    """What each sentence gives to `label`, beyond `against` or else beyond the average L1."""
    return [
        own.evidence[label] - (own.evidence[against] if against else 0) for own in score.sentences
    ]


def strongest_sentences(gifts: Sequence[float], most: int = 3) -> tuple[list[int], int | None]:
    """The sentences that give most, the largest first, and the one that takes most away.

    None is named that weighs less than a third as much as the heaviest.
    """
    least = max(map(abs, gifts), default=0) / 3
    order = sorted(range(len(gifts)), key=lambda index: -gifts[index])
    taking = next((index for index in order[-1:] if gifts[index] < -least), None)
    return [index for index in order[:most] if gifts[index] > least], taking


def running_contributions(score: Score, labels: Sequence[str]) -> list[dict[str, Any]]:
    """`sentence, label, total`: the baseline as sentence 0, with each sentence added in turn."""
    return [
        {"sentence": number, "label": label, "total": total}
        for label in labels
        for number, total in enumerate(
            accumulate(
                (own.evidence[label] for own in score.sentences), initial=score.baseline[label]
            )
        )
    ]


def running_total(bias: float, families: Mapping[str, float]) -> pd.DataFrame:
    """`part, value, start, end`: the bias, then each family from the largest, then their sum."""
    order = sorted((key for key in families if families[key]), key=lambda key: -families[key])
    parts = [("Bias", bias), *((FAMILIES[key].title, families[key]) for key in order)]
    table = pd.DataFrame(parts, columns=["part", "value"])
    table["end"] = table["value"].cumsum()
    table["start"] = table["end"] - table["value"]
    total = float(table["value"].sum())
    table.loc[len(table)] = ["Total", total, total, 0.0]
    return table[["part", "value", "start", "end"]]


def contribution_table(explanation: Explanation) -> pd.DataFrame:
    """`family, feature, log_odds`: the listed features, the remainder and the bias."""
    rows = [(own.family, own.feature, own.value) for own in explanation.features]
    rows += [("", "(all other features)", explanation.remainder), ("", "(bias)", explanation.bias)]
    return pd.DataFrame(rows, columns=["family", "feature", "log_odds"])
