"""The tables of a run that say why a trained model gave each held-out answer."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.models.attribution import Attribution, SentenceCounts, default_pair, strongest
from nli_core.schema import WHOLE_ESSAY

_STORED_FEATURES = 10
_DECIMALS = 5


def explanation_rows(
    attribution: Attribution,
    labels: list[str],
    families: list[str],
    about: pd.DataFrame,
    values: sparse.csr_array,
    logits: np.ndarray,
) -> pd.DataFrame:
    """Rows of `explanations.parquet`, but for `model`, for the essays or sentences in `about`."""
    totals, records = np.zeros((len(about), len(families)), np.float32), []
    for row, gold in enumerate(about["gold"].tolist()):
        label, against = default_pair(logits[row], labels.index(gold))
        shares = attribution.shares(values, row, label, against)
        # The account of an error is of what spoke for the wrong answer.
        parts = shares.values if labels[label] == gold else shares.values.clip(min=0)
        totals[row], top = shares.families, strongest(parts, _STORED_FEATURES)
        records.append(
            {
                "label": labels[label],
                "against": labels[against],
                "score": logits[row, label] - logits[row, against],
                "bias": shares.bias,
                "remainder": shares.remainder(top),
                "feature_ids": shares.ids[top].astype(np.int32),
                "values": shares.values[top].astype(np.float32),
            }
        )
    keys = about[["id"]].assign(index=about.get("index", WHOLE_ESSAY))
    by_family = pd.DataFrame(totals, about.index, [f"f_{family}" for family in families])
    return pd.concat([keys, pd.DataFrame(records, about.index), by_family], axis=1)


def evidence_rows(
    attribution: Attribution,
    labels: list[str],
    sentences: pd.DataFrame,
    essays: np.ndarray,
    values: sparse.csr_array,
    placed: Callable[[int], SentenceCounts],
) -> pd.DataFrame:
    """Rows of `evidence.parquet`, but for `model`: each essay's baseline, then its sentences.

    `essays` are places in the corpus, whose `sentences` are given and `placed` counts.
    """
    firsts = np.append(np.flatnonzero(sentences["index"] == 0), len(sentences))
    lengths, places = sentences["n_tokens"].to_numpy(), []
    logits: list[np.ndarray] = []
    for row, essay in enumerate(essays.tolist()):
        own = np.arange(firsts[essay], firsts[essay + 1])
        logits.extend(attribution.evidence(values, row, placed(essay), lengths[own]))
        places += [own[:1], own]
    table = sentences.iloc[np.concatenate(places)][["id", "index", "start", "end"]]
    table.loc[table.index.duplicated(keep="last"), ["index", "start", "end"]] = [WHOLE_ESSAY, 0, 0]
    numbers = np.vstack(logits).round(_DECIMALS).astype(np.float32)
    return table.assign(**{f"e_{label}": own for label, own in zip(labels, numbers.T, strict=True)})
