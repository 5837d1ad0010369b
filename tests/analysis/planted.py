"""Tables of predictions whose properties are known, because they were put there."""

import numpy as np
import pandas as pd
from scipy.special import softmax

from nli_core.run import Run, load_run
from nli_core.runs.writing import new_run
from tests.synthetic import SIGNALS, make_essays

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


def write_run(path, models, *, labels=LABELS, sentences=None, tables=None, **info) -> Run:
    """A run folder of the given predictions by model, with further tables and `run.json` keys."""
    scores = [f"p_{label}" for label in labels]
    essays = next(iter(models.values()))
    essays = essays[["id", "writer", "gold", "prompt", "level", "fold", "n_tokens"]]
    documents = pd.concat([rows.assign(model=name) for name, rows in models.items()])
    shared = ["id", "gold", "predicted", "n_tokens", *scores]
    with new_run(path) as draft:
        draft.info = {
            "labels": list(labels),
            "models": list(models),
            "sentence_models": [] if sentences is None else ["sentence"],
            "settings": {},
            "corpus": {"name": "planted"},
            "evaluation": {"kind": "folds"},
        } | info
        draft.table("essays", essays.assign(checksum=""))
        draft.table("documents", documents[[*shared, "writer", "fold", "model"]])
        if sentences is not None:
            draft.table("sentences", sentences[[*shared, "index", "start", "end"]])
        for name, rows in (tables or {}).items():
            draft.table(name, rows)
    return load_run(path)


def full_run(path, labels=LABELS, each=30, *, sentences=3, models=("document", "stacked"), **info):
    """A run with probabilities, sentences, prompts, levels and made-up text, but no weights."""
    random = np.random.default_rng(0)
    size = each * len(labels)
    about = {
        "prompt": random.choice(["p1", "p2", "p3"], size),
        "level": random.choice(["A2", "B1", "B2"], size),
        "n_tokens": random.integers(80, 400, size),
    }
    predictions = {
        name: calibrated(each, seed=seed + 1, labels=labels, **about)
        for seed, name in enumerate(models)
    }
    ids = predictions[models[0]]["id"]
    index = np.tile(np.arange(sentences), size)
    lines = [f"Line {n:06} is {'amber' if n % 10 else 'green'}. " for n in range(len(index))]
    parts = calibrated(each * sentences, signal=0.5, labels=labels).assign(
        id=np.repeat(ids.to_numpy(), sentences),
        index=index,
        start=index * len(lines[0]),
        end=(index + 1) * len(lines[0]) - 1,
        n_tokens=random.integers(3, 50, len(index)),
    )
    texts = parts.assign(text=lines).groupby("id", as_index=False)["text"].sum()
    tables = {"texts": texts}
    return write_run(path, predictions, labels=labels, sentences=parts, tables=tables, **info)


def bare_run(path, chance_right=0.6, labels=LABELS):
    """An imported run of ids, true L1s and answers, and nothing else."""
    rows = answered(np.resize(labels, 60), chance_right, labels=labels, fold=0, n_tokens=None)
    return write_run(path, {"mine": rows}, labels=labels, evaluation={"kind": "imported"})


def capitals_run(path):
    """Every eighth essay is in capitals and called Spanish. Four in five of the rest are right."""
    essays = make_essays(writers=20)
    shouted = np.arange(80) % 8 == 0
    rows = answered([essay.l1 for essay in essays], np.arange(80) % 5 > 0, labels=list(SIGNALS))
    rows.loc[shouted, "predicted"] = "Spanish"
    texts = [e.text.upper() if own else e.text for e, own in zip(essays, shouted, strict=True)]
    tables = {"texts": rows[["id"]].assign(text=texts)}
    about = {"labels": list(SIGNALS), "evaluation": {"kind": "imported"}}
    return write_run(path, {"mine": rows}, tables=tables, **about)
