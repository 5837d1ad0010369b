"""Build the two tables that say why a trained model gave each held-out answer.

`explanations.parquet` holds the contributions of features, and `evidence.parquet` those of
sentences. The caller adds the `model` column to both.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.models.attribution import (
    Attribution,
    SentenceCounts,
    default_pair,
    strongest_positions,
)
from nli_core.schema import WHOLE_ESSAY

_STORED_FEATURES = 10
_DECIMALS = 5


def explanation_rows(
    attribution: Attribution,
    labels: list[str],
    families: list[str],
    predictions: pd.DataFrame,
    values: sparse.csr_array,
    logits: np.ndarray,
) -> pd.DataFrame:
    """Build a row of `explanations.parquet` for each of a model's `predictions`.

    A row sets the predicted L1 against the true one or, if the model was right, against the
    runner-up. It lists the features with the largest contributions, and a total for each of the
    feature `families`. `values` and `logits` have a row for each prediction.
    """
    family_totals = np.zeros((len(predictions), len(families)), np.float32)
    records = []
    for row, gold in enumerate(predictions["gold"].tolist()):
        label, against = default_pair(logits[row], labels.index(gold))
        contributions = attribution.by_feature(values, row, label, against)
        candidates = contributions.values
        if labels[label] != gold:  # A model error is explained by what spoke for the wrong answer.
            candidates = candidates.clip(min=0)
        largest = strongest_positions(candidates, _STORED_FEATURES)
        family_totals[row] = contributions.families
        records.append(
            {
                "label": labels[label],
                "against": labels[against],
                "score": logits[row, label] - logits[row, against],
                "bias": contributions.bias,
                "remainder": contributions.remainder(largest),
                "feature_ids": contributions.ids[largest].astype(np.int32),
                "values": contributions.values[largest].astype(np.float32),
            }
        )
    keys = predictions[["id"]].assign(index=predictions.get("index", WHOLE_ESSAY))
    by_feature = pd.DataFrame(records, index=predictions.index)
    family_columns = [f"f_{family}" for family in families]
    by_family = pd.DataFrame(family_totals, index=predictions.index, columns=family_columns)
    return pd.concat([keys, by_feature, by_family], axis=1)


def evidence_rows(
    attribution: Attribution,
    labels: list[str],
    sentences: pd.DataFrame,
    essays: np.ndarray,
    values: sparse.csr_array,
    counts_by_sentence: Callable[[int], SentenceCounts],
) -> pd.DataFrame:
    """Build the rows of `evidence.parquet`: for each essay its baseline, and then its sentences.

    `sentences` are those of the whole corpus, and `essays` are positions in that corpus. `values`
    has a row for each of `essays`. `counts_by_sentence` gives the n-grams of one of them.
    """
    # The sentences of essay n are the rows from bounds[n] up to bounds[n + 1].
    bounds = np.append(np.flatnonzero(sentences["index"] == 0), len(sentences))
    lengths = sentences["n_tokens"].to_numpy()
    source_rows: list[int] = []
    is_baseline: list[bool] = []
    blocks = []
    for row, essay in enumerate(essays.tolist()):
        start, stop = bounds[essay], bounds[essay + 1]
        counts = counts_by_sentence(essay)
        baseline, by_sentence = attribution.by_sentence(values, row, counts, lengths[start:stop])
        # The baseline has no sentence of its own, so its row starts as a copy of the first one's.
        source_rows += [start, *range(start, stop)]
        is_baseline += [True] + [False] * (stop - start)
        blocks += [baseline, by_sentence]

    table = sentences.iloc[source_rows][["id", "index", "start", "end"]]
    table.loc[is_baseline, ["index", "start", "end"]] = [WHOLE_ESSAY, 0, 0]
    contributions = np.vstack(blocks).round(_DECIMALS).astype(np.float32)
    by_label = {f"e_{label}": contributions[:, column] for column, label in enumerate(labels)}
    return table.assign(**by_label)
