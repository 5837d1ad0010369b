"""Splitting a log-odds among features, families and tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from scipy import sparse

from nli_core.errors import L1LensError
from nli_core.models.attribution import Attribution, default_pair, strongest_positions
from nli_core.models.recipes import SENTENCE
from nli_core.results import Contribution, Explanation, Span
from nli_core.runs.stored import StoredRun
from nli_core.scoring.text_features import TextFeatures

_LISTED_FEATURES = 30


@dataclass(frozen=True)
class Question:
    """Which score to explain. What is None takes its default."""

    model: str
    label: str | None = None
    against: str | None = None
    sentence: int | None = None

    @classmethod
    def of(
        cls,
        run: StoredRun,
        model: str | None,
        label: str | None,
        against: str | None,
        sentence: int | None,
    ) -> "Question":
        """With the run's default model. A sentence is explained by a sentence model if any."""
        if (
            sentence is not None
            and model not in run.sentence_models
            and run.sentence_model in run.recipes
        ):
            model = run.sentence_model
        default = run.scoring_models[0] if run.scoring_models else run.default_model
        return cls(model or default, label, against, sentence)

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


Models = Callable[[str], Attribution]
"""Gives a fitted model by its name."""


def values_of(
    run: StoredRun, features: TextFeatures, models: Models, name: str, prompt: str | None = None
) -> sparse.csr_array:
    """A text's feature values for one model: a row per sentence, or one for the whole essay."""
    recipe, model = run.recipes[name], models(name).model
    if recipe.of_sentences:
        return features.sentence_values(model)
    stacked_on = models(SENTENCE).model if recipe.statistics else None
    return features.essay_values(model, stacked_on, prompt)


def explain(
    run: StoredRun,
    features: TextFeatures,
    models: Models,
    question: Question,
    *,
    truth: str | None = None,
    prompt: str | None = None,
) -> Explanation:
    """Answer `question` from the weights themselves."""
    row, labels = question.sentence or 0, run.labels
    if not isinstance(row, Integral) or not 0 <= int(row) < features.n_sentences:
        raise L1LensError(
            f"The text has no sentence {row!r}. Choose one from 0 to {features.n_sentences - 1}."
        )
    attribution = models(question.model)
    model = attribution.model
    if question.sentence is None:
        values = values_of(run, features, models, question.model, prompt)
    else:
        values = features.sentence_values(model)
    scores = model.scores(values)[row]
    label, against = question.pair(labels, scores, truth)
    vocabulary = features.vocabulary
    contributions = attribution.by_feature(values, row, label, against)
    ids, parts = contributions.ids, contributions.values
    top = strongest_positions(parts, _LISTED_FEATURES)
    totals = zip(vocabulary.families, contributions.families.tolist(), strict=True)
    names = [vocabulary.name(number) for number in ids[top].tolist()]
    return Explanation(
        question.model,
        labels[label],
        labels[against],
        float(scores[label] - scores[against]),
        contributions.bias,
        contributions.remainder(top),
        {family: total for family, total in totals if total},
        listed(features, ids[top].tolist(), names, parts[top].tolist(), question.sentence),
        highlights(features, ids, parts, question.sentence),
        complete=True,
    )


def listed(
    features: TextFeatures | None,
    ids: list[int],
    names: Sequence[tuple[str, str]],
    values: Sequence[float],
    sentence: int | None,
) -> list[Contribution]:
    """Features with their values, and with their places in the text if there is one."""
    located = features.locate(ids, sentence) if features else {}

    def spans(number: int) -> list[Span]:
        return sorted({span for occurrence in located.get(number, []) for span in occurrence})

    return [
        Contribution(number, family, feature, value, spans(number))
        for number, (family, feature), value in zip(ids, names, values, strict=True)
    ]


def highlights(
    features: TextFeatures, ids: np.ndarray, values: np.ndarray, sentence: int | None
) -> list[tuple[int, int, float]]:
    """`(start, end, value)` for each token that some of the features touch."""
    parsed = features.parsed
    totals = features.spread(ids, values, sentence)
    starts, ends = parsed.as_given(np.column_stack([parsed.starts, parsed.ends])).T.tolist()
    tokens = zip(starts, ends, totals.tolist(), strict=True)
    return [(start, end, total) for start, end, total in tokens if total]
