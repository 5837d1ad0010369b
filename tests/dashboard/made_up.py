"""Runs of made-up predictions, in any shape and without the cost of training."""

import numpy as np
import pandas as pd

from nli_core.corpus.types import text_checksum
from nli_core.run import Run
from nli_core.runs.writing import new_run

LANGUAGES = [
    *("Arabic", "Bengali", "Bulgarian", "Chinese", "Czech", "Dutch", "Finnish", "French", "German"),
    *("Greek", "Hindi", "Hungarian", "Indonesian", "Italian", "Japanese", "Korean", "Norwegian"),
    *("Persian", "Polish", "Portuguese", "Russian", "Spanish", "Telugu", "Turkish", "Vietnamese"),
]
SENTENCE = "We wrote this line for a test. "


def made_up_run(path, labels, per_label=12, *, skills=None, sentences=4, text=True, info=None):
    """A run whose models see the truth through noise. A skill of 0 is guessing."""
    rng = np.random.default_rng(0)
    skills = skills or {"document": 1.2, "stacked": 1.4}
    gold = np.repeat(labels, per_label)
    ids = [f"{label}-{number}" for label in labels for number in range(per_label)]
    body = SENTENCE * max(sentences, 1)
    essays = pd.DataFrame({"id": ids, "writer": ids, "gold": gold}).assign(
        fold=0, n_tokens=rng.integers(100, 400, len(ids))
    )

    def predict(rows, skill):
        scores = rng.normal(size=(len(rows), len(labels)))
        scores[np.arange(len(rows)), pd.Index(labels).get_indexer(rows["gold"])] += skill
        shares = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        columns = {f"p_{label}": shares[:, place] for place, label in enumerate(labels)}
        return rows.assign(predicted=np.array(labels)[scores.argmax(axis=1)], **columns)

    with new_run(path) as draft:
        draft.table("essays", essays.assign(prompt=None, level=None, checksum=text_checksum(body)))
        models = [predict(essays, skill).assign(model=name) for name, skill in skills.items()]
        draft.table("documents", pd.concat(models))
        if text:
            draft.table("texts", essays[["id"]].assign(text=body))
        if sentences:
            rows = essays[["id", "gold"]].merge(pd.DataFrame({"index": range(sentences)}), "cross")
            start, tokens = rows["index"] * len(SENTENCE), rng.integers(3, 50, len(rows))
            rows = rows.assign(start=start, end=start + len(SENTENCE) - 1, n_tokens=tokens)
            draft.table("sentences", predict(rows, tokens / 30))
        draft.info = {
            "labels": list(labels),
            "models": list(skills),
            "sentence_models": ["sentence"] if sentences else [],
            "seed": 0,
            "settings": {},
            "corpus": {"name": path.name},
            "evaluation": {"kind": "folds"},
        } | (info or {})
    return Run.open(path)
