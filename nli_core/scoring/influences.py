"""The training essays that pushed a held-out essay towards its answer.

An SVM's weights are a sum of its training essays, each times a factor, its dual coefficient. So a
score is a sum with one term per training essay: that factor times the inner product of the two
essays. The inner products are centred on the average training essay. Without that, the same few
essays, which resemble everything, would head every list.
"""

from collections import defaultdict
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.annotate.parsed import Parsed
from nli_core.errors import L1LensError
from nli_core.fitting.matrices import build_matrix
from nli_core.models.svm import dual_coefficients
from nli_core.runs.stored import StoredRun
from nli_core.schema import TRAINING_ONLY
from nli_core.scoring.crediting import WORD_FAMILIES
from nli_core.scoring.explaining import Question
from nli_core.scoring.refitting import FoldModels
from nli_core.scoring.text_features import TextFeatures
from nli_core.system.progress import Progress
from nli_core.system.threads import heavy_work

_MOST_PHRASES = 4
_LONGEST_PHRASE = 8


@dataclass(frozen=True)
class _Training:
    """What one fold's model was trained on."""

    model: str
    fold: int
    essays: np.ndarray
    """The training essays' places in `run.essays`."""
    values: sparse.csr_array
    factors: np.ndarray
    """Each training essay's factor in the logit of each L1."""


class Influences:
    """Finds influential essays. The training essays of the last fold asked for stay in memory."""

    def __init__(self, run: StoredRun, folds: FoldModels) -> None:
        self._run = run
        self._folds = folds
        self._last: _Training | None = None

    def of(self, essay_id: str, question: Question, n: int, progress: Progress) -> pd.DataFrame:
        """See `Run.influences`."""
        run, folds, name = self._run, self._folds, question.model
        place = self._place_of(essay_id)
        self._check(name, n)
        fold, gold = int(run.essays["fold"].iloc[place]), run.essays["gold"].iloc[place]
        model = folds.fitted(name, fold, progress).model
        training = self._training(name, fold)

        recipe, dense = run.recipes[name], folds.dense(name, fold)
        values = build_matrix(folds.data, recipe, model.weighting, np.array([place]), dense)
        label, against = question.pair(run.labels, model.scores(values)[0], gold)
        centred = values.toarray()[0] - model.means
        products = training.values @ centred - model.means @ centred
        pushes = (training.factors[:, label] - training.factors[:, against]) * products

        strongest = np.argsort(-pushes, kind="stable")[:n]
        features = self._word_features(name, place)
        shared = []
        for row in strongest.tolist():
            theirs = training.values[[row]]
            terms = (theirs.data - model.means[theirs.indices]) * centred[theirs.indices]
            by_token = features.spread(model.weighting.ids[theirs.indices], terms)
            other = folds.parsed[training.essays[row]]
            shared.append(shared_phrases(features.parsed, other, by_token))

        table = run.essays.iloc[training.essays[strongest]][["id", "gold"]]
        table = table.reset_index(drop=True)
        return table.assign(push=pushes[strongest], alike=products[strongest] > 0, shared=shared)

    def _place_of(self, essay_id: str) -> int:
        essays = self._run.essays
        held_out = (essays["id"] == essay_id) & (essays["fold"] != TRAINING_ONLY)
        if not held_out.any():
            raise L1LensError(
                f"The run has no held-out essay {essay_id!r}. Give an id from `documents`, as "
                "text. An essay that was only trained on has no answer to explain."
            )
        return int(held_out.to_numpy().argmax())

    def _check(self, name: str, n: int) -> None:
        if not isinstance(n, Integral) or n < 1:
            raise L1LensError(f"n must be a whole number of essays, 1 or more, and is {n!r}.")
        trained = [own for own, recipe in self._run.recipes.items() if not recipe.of_sentences]
        if name not in trained:
            raise L1LensError(
                f"Influential essays need a whole-essay model that L1 Lens trained, and “{name}” "
                f"is none. Choose one of: {', '.join(trained)}."
            )

    def _training(self, name: str, fold: int) -> _Training:
        last = self._last
        if last is not None and (last.model, last.fold) == (name, fold):
            return last
        folds, data = self._folds, self._folds.data
        with heavy_work.turn():
            fitted, dense = folds.fitted(name, fold), folds.dense(name, fold)
            essays = data.essays.within(folds.plan.held_out[fold].split.train)
            values = build_matrix(data, data.recipes[name], fitted.model.weighting, essays, dense)
            duals = dual_coefficients(values, data.essays.y[essays], len(data.labels), fitted.cost)
        training = _Training(name, fold, essays, values, duals @ fitted.calibration.matrix)
        self._last = training
        return training

    def _word_features(self, name: str, place: int) -> TextFeatures:
        data = self._folds.data
        families = [family for view in data.recipes[name].views for family in view.families]
        return TextFeatures(
            self._folds.parsed[place],
            data.vocabulary,
            data.settings.language,
            data.settings.mask_names,
            [family for family in families if family in WORD_FAMILIES],
        )


def shared_phrases(essay: Parsed, other: Parsed, weights: np.ndarray) -> list[str]:
    """The stretches of wording that both essays have, those with the most weight first.

    `weights` says, for each token of `essay`, how much it adds to the likeness of the two.
    """
    own = [word.lower() for word in essay.words]
    theirs = [word.lower() for word in other.words]
    in_other = {
        tuple(theirs[start : start + length])
        for length in range(1, _LONGEST_PHRASE + 1)
        for start in range(len(theirs))
    }

    # From each word on, the longest stretch that the other essay has too.
    weight_of: dict[tuple[str, ...], float] = defaultdict(float)
    first_start: dict[tuple[str, ...], int] = {}
    for start in range(len(own)):
        stop = start
        while stop < len(own) and tuple(own[start : stop + 1]) in in_other:
            stop += 1
        while stop > start and not own[stop - 1][-1].isalnum():
            stop -= 1
        if stop > start and own[start][0].isalpha():
            phrase = tuple(own[start:stop])
            weight_of[phrase] += weights[start:stop].sum()
            first_start.setdefault(phrase, start)

    phrases: list[str] = []
    words_shown: set[str] = set()
    for phrase in sorted(weight_of, key=weight_of.__getitem__, reverse=True):
        if weight_of[phrase] <= 0 or len(phrases) == _MOST_PHRASES:
            break
        start = first_start[phrase]
        stop = start + len(phrase)
        heaviest_word = phrase[int(weights[start:stop].argmax())]
        if heaviest_word not in words_shown:
            words_shown.update(phrase)
            wording = essay.text[essay.starts[start] : essay.ends[stop - 1]]
            phrases.append(" ".join(wording.split()))
    return phrases
