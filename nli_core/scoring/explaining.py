"""Splitting a log-odds among features, families and tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nli_core.errors import L1LensError
from nli_core.models.attribution import Attribution, default_pair, strongest
from nli_core.models.catalogue import SENTENCE
from nli_core.models.linear import LinearModel
from nli_core.results import Contribution, Explanation, Span
from nli_core.scoring.reading import Reading

_LISTED_FEATURES = 30


@dataclass(frozen=True)
class Question:
    """Which score to explain. What is None takes its default."""

    model: str
    label: str | None = None
    against: str | None = None
    sentence: int | None = None

    def pair(self, labels: list[str], logits: np.ndarray, truth: str | None) -> tuple[int, int]:
        """The two L1s, as indices."""
        for chosen in (self.label, self.against):
            if chosen is not None and chosen not in labels:
                raise L1LensError(f"The run has no L1 “{chosen}”. Use one of: {', '.join(labels)}.")
        if self.label is not None and self.label == self.against:
            raise L1LensError("An L1 cannot be weighed against itself. Choose two different L1s.")
        usual = default_pair(logits, None if truth is None else labels.index(truth))
        label = None if self.label is None else labels.index(self.label)
        against = None if self.against is None else labels.index(self.against)
        if label is None:
            label = next(index for index in usual if index != against)
        if against is None:
            against = next(index for index in usual if index != label)
        return label, against


def explain(
    reading: Reading,
    models: Callable[[str], LinearModel],
    labels: list[str],
    question: Question,
    *,
    truth: str | None = None,
    prompt: str | None = None,
) -> Explanation:
    """Answer `question` from the weights themselves. `models` gives a model by its name."""
    model, row = models(question.model), question.sentence or 0
    if not 0 <= row < reading.n_sentences:
        raise L1LensError(
            f"The text has no sentence {row}. Choose one from 0 to {reading.n_sentences - 1}."
        )
    if question.model == SENTENCE:
        values = reading.sentence_values(model)
    else:
        logits = np.zeros((1, len(labels)))
        if reading.vocabulary.dense_ids("sentence-scores")[0] <= model.weighting.ids.max(initial=0):
            logits = models(SENTENCE).scores(reading.sentence_values(models(SENTENCE)))
        values = reading.essay_values(model, reading.essay_numbers(logits, prompt))
    scores = model.scores(values)[row]
    label, against = question.pair(labels, scores, truth)
    vocabulary = reading.vocabulary
    shares = Attribution(model, vocabulary).shares(values, row, label, against)
    ids, parts, top = shares.ids, shares.values, strongest(shares.values, _LISTED_FEATURES)
    totals = zip(vocabulary.families, shares.families.tolist(), strict=True)
    names = [vocabulary.name(number) for number in ids[top].tolist()]
    return Explanation(
        question.model,
        labels[label],
        labels[against],
        float(scores[label] - scores[against]),
        shares.bias,
        shares.remainder(top),
        {family: total for family, total in totals if total},
        listed(reading, ids[top].tolist(), names, parts[top].tolist(), question.sentence),
        highlights(reading, ids, parts, question.sentence),
        complete=True,
    )


def listed(
    reading: Reading | None,
    ids: list[int],
    names: Sequence[tuple[str, str]],
    values: Sequence[float],
    sentence: int | None,
) -> list[Contribution]:
    """Features with their values, and with their places in the text if there is one."""
    located = reading.locate(ids, sentence) if reading else {}

    def spans(number: int) -> list[Span]:
        return sorted({span for occurrence in located.get(number, []) for span in occurrence})

    return [
        Contribution(number, family, feature, value, spans(number))
        for number, (family, feature), value in zip(ids, names, values, strict=True)
    ]


def highlights(
    reading: Reading, ids: np.ndarray, values: np.ndarray, sentence: int | None
) -> list[tuple[int, int, float]]:
    """`(start, end, value)` for each token that some of the features touch."""
    totals, parsed = reading.spread(ids, values, sentence), reading.parsed
    tokens = zip(parsed.starts.tolist(), parsed.ends.tolist(), totals.tolist(), strict=True)
    return [token for token in tokens if token[2]]
