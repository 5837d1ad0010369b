"""One text's scores and explanation as tables."""

from collections.abc import Mapping, Sequence

import pandas as pd

from nli_core.features.catalogue import FAMILIES
from nli_core.results import Explanation, Score

FULL_TINT = 1 / 3
"""A tint is at its strongest from this share of the way between chance and certainty."""


def tint_strength(probability: float, n_labels: int) -> float:
    """A probability's distance above chance, from 0 to 1, on one scale for every text."""
    chance = 1 / n_labels
    return min(max((probability - chance) / (1 - chance) / FULL_TINT, 0.0), 1.0)


def full_tint_from(n_labels: int) -> float:
    """The lowest probability whose `tint_strength` is 1."""
    return 1 / n_labels + FULL_TINT * (1 - 1 / n_labels)


def score_table(score: Score, labels: Sequence[str]) -> pd.DataFrame:
    """A row for each whole-essay model, and then one for each sentence, numbered from 1."""

    def columns(probabilities: Mapping[str, float]) -> dict[str, float | None]:
        return {f"p_{label}": probabilities.get(label) for label in labels}

    whole = [
        {"model": model, "predicted": verdict.predicted, **columns(verdict.probabilities)}
        for model, verdict in score.verdicts.items()
    ]
    sentences = [
        {"model": "sentence", "sentence": number, "start": own.start, "end": own.end}
        | {"text": own.text, "predicted": own.predicted, **columns(own.probabilities)}
        for number, own in enumerate(score.sentences, 1)
    ]
    order = ["model", "sentence", "start", "end", "text", "predicted", *columns({})]
    table = pd.DataFrame([*whole, *sentences], columns=order)
    return table.astype(dict.fromkeys(["sentence", "start", "end"], "Int64"))


def sentence_cells(score: Score, shown: range) -> pd.DataFrame:
    """`sentence` (from 1), `label, probability, strength, likeliest` for some sentences."""
    rows = [
        (index + 1, label, p, tint_strength(p, len(own.probabilities)), label == own.predicted)
        for index, own in ((index, score.sentences[index]) for index in shown)
        for label, p in own.probabilities.items()
    ]
    return pd.DataFrame(rows, columns=["sentence", "label", "probability", "strength", "likeliest"])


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
