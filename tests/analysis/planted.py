"""Tables of predictions whose properties are known, because they were put there."""

import numpy as np
import pandas as pd
from scipy.special import softmax

LABELS = ["Dutch", "German", "Italian", "Spanish"]


def table(gold, predicted=None, probabilities=None, labels=LABELS, **columns) -> pd.DataFrame:
    """Rows as `Run.predictions` gives them, one writer each unless `writer` is given."""
    ids = [f"e{number}" for number in range(len(gold))]
    if probabilities is None:
        probabilities = np.full((len(gold), len(labels)), np.nan)
    else:
        predicted = np.array(labels)[np.argmax(probabilities, axis=1)]
    scores = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in labels])
    usual = {"id": ids, "index": -1, "writer": ids, "fold": np.arange(len(gold)) % 5}
    usual |= {"gold": gold, "predicted": predicted, "n_tokens": 100, "prompt": None, "level": None}
    usual["confidence"] = scores.max(axis=1)
    return pd.DataFrame(usual | columns).join(scores)


def calibrated(sizes, *, signal=1.2, sharpen=1.0, seed=0, labels=LABELS, **columns) -> pd.DataFrame:
    """Exact posteriors under equal priors, for `sizes` rows of each L1; `sharpen` spoils them."""
    random = np.random.default_rng(seed)
    gold = np.repeat(np.arange(len(labels)), sizes)
    evidence = random.normal(size=(len(gold), len(labels))) + signal * np.eye(len(labels))[gold]
    probabilities = softmax(sharpen * signal * evidence, axis=1)
    return table(np.array(labels)[gold], probabilities=probabilities, labels=labels, **columns)


def answered(gold, chance_right, *, seed=0, labels=LABELS, **columns) -> pd.DataFrame:
    """Rows that are right with the given chances, and otherwise name any other L1."""
    random = np.random.default_rng(seed)
    codes = pd.Index(labels).get_indexer(gold)
    wrong = (codes + random.integers(1, len(labels), len(gold))) % len(labels)
    predicted = np.where(random.random(len(gold)) < chance_right, codes, wrong)
    return table(gold, np.array(labels)[predicted], labels=labels, **columns)
