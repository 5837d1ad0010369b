"""A run's splits, tokens and counts, for experiments of one's own."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from nli_core.errors import L1LensError
from nli_core.features.catalogue import CORRECTIONS, FAMILIES
from nli_core.features.counting import count_ngrams
from nli_core.features.tokens import bounds_from_sizes, tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.fitting.folds import make_plan
from nli_core.fitting.settings import Settings
from nli_core.models.recipes import PAPER, Recipe, longest_ngrams
from nli_core.runs.parses import all_texts, parse_essays
from nli_core.runs.stored import StoredRun
from nli_core.runs.weights import load_vocabulary, require_own_fits
from nli_core.schema import TRAINING_ONLY
from nli_core.scoring.changing import ChangeLike, as_change, change_essays
from nli_core.system.progress import Progress

_EXAMPLE = "make_pipeline(TfidfVectorizer(), LogisticRegression())"


def splits(run: StoredRun) -> list[tuple[list[str], list[str]]]:
    """See `Run.splits`."""
    require_own_fits(run)
    ids = run.essays["id"]
    folds = make_plan(run.essays, Settings.recorded(run.info["settings"])).held_out
    return [(ids[fold.split.train].tolist(), ids[fold.split.test].tolist()) for fold in folds]


def evaluate(run: StoredRun, estimator: Any, change: ChangeLike | None = None) -> pd.DataFrame:
    """See `Run.evaluate`."""
    is_classifier = all(hasattr(estimator, name) for name in ("fit", "predict", "get_params"))
    if isinstance(estimator, type) or not is_classifier:
        raise L1LensError(
            f"{estimator!r} is not a scikit-learn classifier. Pass an instance, such as {_EXAMPLE}."
        )
    pairs = splits(run)
    essays = run.essays[["id", "gold"]].assign(text=all_texts(run)).set_index("id")
    tested = run.essays.loc[run.essays["fold"] != TRAINING_ONLY, ["id", "gold"]]
    test_texts = essays["text"]
    if change is not None:
        test_texts = change_essays(run, as_change(run, change), tested).set_index("id")["text"]

    parts = []
    for train, test in pairs:
        fitted = _fit(estimator, essays.loc[train])
        texts = test_texts[test].tolist()
        part = essays.loc[test, ["gold"]].assign(predicted=fitted.predict(texts))
        parts.append(part.join(_class_scores(fitted, texts, run.labels).set_axis(part.index)))
    return pd.concat(parts).loc[tested["id"]].reset_index()


def _fit(estimator: Any, essays: pd.DataFrame) -> Any:
    try:
        return clone(estimator).fit(essays["text"].tolist(), essays["gold"].to_numpy(object))
    except ValueError as error:
        if not any(sign in str(error) for sign in ("string", "2D array")):
            raise
        raise L1LensError(  # Without the cause, which quotes the essays.
            f"{type(estimator).__name__} cannot take text, and it is given a list of essays. "
            f"Put a vectoriser before it, as in {_EXAMPLE}."
        ) from None


def _class_scores(fitted: Any, texts: list[str], labels: list[str]) -> pd.DataFrame:
    """A classifier's probabilities, or else its margins, under the headers that import reads."""
    if hasattr(fitted, "predict_proba"):
        scores = pd.DataFrame(fitted.predict_proba(texts), columns=fitted.classes_)
        return scores.reindex(columns=labels, fill_value=0.0).add_prefix("p_")
    no_scores = pd.DataFrame(index=range(len(texts)))
    if not hasattr(fitted, "decision_function"):
        return no_scores
    margins = fitted.decision_function(texts)
    if margins.ndim == 1:  # With two classes, there is one margin: the second's over the first.
        margins = np.column_stack([-margins, margins]) / 2
    if margins.shape[1] != len(fitted.classes_):  # An SVC can give one for each pair of classes.
        return no_scores
    scores = pd.DataFrame(margins, columns=fitted.classes_)
    return scores.reindex(columns=labels, fill_value=-np.inf).add_prefix("logit_")


def tokens(run: StoredRun, progress: Progress) -> pd.DataFrame:
    """See `Run.tokens`."""
    parsed = parse_essays(run, progress=progress)
    sizes = [len(essay.starts) for essay in parsed]
    spans = [essay.as_given(np.column_stack([essay.starts, essay.ends])) for essay in parsed]
    heads = np.concatenate([essay.heads for essay in parsed])
    lengths = [np.diff(essay.sentences) for essay in parsed]

    def column(name: str) -> list[str]:
        return list(chain.from_iterable(getattr(essay, name) for essay in parsed))

    return pd.DataFrame(
        {
            "id": run.essays["id"].repeat(sizes).array,
            "sentence": np.concatenate([np.arange(len(own)).repeat(own) for own in lengths]),
            "word": [
                essay.given[start:end]
                for essay, own in zip(parsed, spans, strict=True)
                for start, end in own.tolist()
            ],
            "lemma": column("lemmas"),
            "pos": column("pos"),
            "tag": column("tags"),
            "dep": column("relations"),
            "head": np.where(heads < 0, -1, heads + bounds_from_sizes(sizes)[:-1].repeat(sizes)),
            **dict(zip(("start", "end"), np.concatenate(spans).T, strict=True)),
        }
    )


def counts(
    run: StoredRun, families: Sequence[str] | None, progress: Progress
) -> tuple[sparse.csr_array, pd.DataFrame]:
    """See `Run.counts`."""
    recorded, settings = longest_ngrams(run.recipes), Settings.recorded(run.info["settings"])
    names = [families] if isinstance(families, str) else families
    if names is not None and len(names) == 0:
        raise L1LensError("No feature family is named. Name some, such as [“word”], or give None.")
    if names is None:  # Corrections reach a user's own model only if they are asked for by name.
        names = [name for name in recorded or PAPER.families if FAMILIES[name].group != CORRECTIONS]
    longest = {name: recorded.get(name, FAMILIES[name].longest) for name in names}
    found = count_ngrams(
        tabulate(
            parse_essays(run, progress=progress), run.language, mask_names=settings.mask_names
        ),
        longest,
        pd.factorize(run.essays["writer"])[0],
        min_count=min((one.min_count for one in run.recipes.values()), default=Recipe.min_count),
        min_writers=settings.min_writers,
        progress=progress,
    )
    vocabulary = Vocabulary(found.tries)
    shape = (len(run.essays), vocabulary.n_ngrams)
    matrix = sparse.csr_array(shape, dtype=np.int32)
    for indptr, indices, values in found.essays.values():
        matrix += sparse.csr_array((values.astype(np.int32), indices, indptr), shape=shape)
    matrix.sort_indices()

    columns = pd.DataFrame(vocabulary.names(range(vocabulary.n_ngrams)))
    own = run.info["evaluation"]["kind"] in ("folds", "split")
    first_ids = load_vocabulary(run).first_id if own else {}
    shifts = {
        name: first_ids[name] - vocabulary.first_id[name] for name in longest & first_ids.keys()
    }
    ids = columns["feature_id"] + columns["family"].map(shifts).astype("Int64")
    return matrix, columns.assign(feature_id=ids)
