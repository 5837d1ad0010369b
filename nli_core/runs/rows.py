"""The columns of a run's tables that come from the corpus and its parse, not from a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.corpus.types import Essay, text_checksum
from nli_core.schema import KEPT_PREFIX


def essay_table(essays: Sequence[Essay]) -> pd.DataFrame:
    """Build the columns of `essays.parquet` that need neither a parse nor folds."""
    rows = [
        (essay.id, essay.writer, essay.l1, essay.prompt, essay.level, text_checksum(essay.text))
        for essay in essays
    ]
    columns = ["id", "writer", "gold", "prompt", "level", "checksum"]
    table = pd.DataFrame(rows, columns=columns, dtype="str")
    kept_columns = pd.DataFrame([dict(essay.kept) for essay in essays], dtype="str")
    if kept_columns.columns.empty:
        return table
    return table.join(kept_columns.add_prefix(KEPT_PREFIX))


def sentence_table(essays: pd.DataFrame, parsed: Sequence[Parsed]) -> pd.DataFrame:
    """Build the columns of `sentences.parquet` that do not come from a model.

    `start` and `end` count characters in the essay as it was given, before any preparation.
    """
    # `essay.sentences` holds the first token of each sentence, and then the end of the last.
    n_sentences = [len(essay.sentences) - 1 for essay in parsed]
    spans = np.concatenate([essay.as_given(essay.sentence_spans) for essay in parsed])
    return pd.DataFrame(
        {
            "id": essays["id"].repeat(n_sentences).to_numpy(),
            "index": np.concatenate([np.arange(count) for count in n_sentences]),
            "start": spans[:, 0],
            "end": spans[:, 1],
            "n_tokens": np.concatenate([np.diff(essay.sentences) for essay in parsed]),
            "gold": essays["gold"].repeat(n_sentences).to_numpy(),
        }
    )
