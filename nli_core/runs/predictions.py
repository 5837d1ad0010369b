"""The tables of a run that hold a trained model's predictions and their explanations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from nli_core.annotate.parsed import Parsed
from nli_core.corpus.types import Essay, text_checksum
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import Attribution, default_pair, strongest
from nli_core.models.catalogue import MODELS, SENTENCE
from nli_core.models.linear import LinearModel
from nli_core.runs.folder import WHOLE_ESSAY
from nli_core.runs.writing import Draft

_STORED_FEATURES = 10


def essay_table(essays: Sequence[Essay]) -> pd.DataFrame:
    """The columns of `essays.parquet` that need neither a parse nor folds."""
    rows = [(e.id, e.writer, e.l1, e.prompt, e.level, text_checksum(e.text)) for e in essays]
    columns = ["id", "writer", "gold", "prompt", "level", "checksum"]
    return pd.DataFrame(rows, columns=columns, dtype="str")


def sentence_table(essays: pd.DataFrame, parsed: Sequence[Parsed]) -> pd.DataFrame:
    """The columns of `sentences.parquet` that do not come from a model."""
    sizes = [len(essay.sentences) - 1 for essay in parsed]
    spans = np.concatenate([essay.sentence_spans for essay in parsed])
    return pd.DataFrame(
        {
            "id": essays["id"].repeat(sizes).to_numpy(),
            "index": np.concatenate([np.arange(size) for size in sizes]),
            "start": spans[:, 0],
            "end": spans[:, 1],
            "n_tokens": np.concatenate([np.diff(essay.sentences) for essay in parsed]),
            "gold": essays["gold"].repeat(sizes).to_numpy(),
        }
    )


class PredictionTables:
    """Collects held-out predictions, model by model and fold by fold, and writes them."""

    def __init__(
        self,
        labels: list[str],
        vocabulary: Vocabulary,
        essays: pd.DataFrame,
        sentences: pd.DataFrame,
    ) -> None:
        self._labels, self._vocabulary = labels, vocabulary
        self._essays = essays[["id", "writer", "fold", "gold", "n_tokens"]]
        self._sentences = sentences
        self._parts: dict[str, list[pd.DataFrame]] = {}

    def add(
        self, name: str, model: LinearModel, rows: np.ndarray, values: sparse.csr_array
    ) -> None:
        """Predict and explain the essays or sentences `rows`, whose feature values are given."""
        logits = model.scores(values)
        table = self._predictions(name, rows, logits)
        self._parts.setdefault("sentences" if name == SENTENCE else "documents", []).append(table)
        explained = self._explanations(name, model, table, values, logits)
        self._parts.setdefault("explanations", []).append(explained)

    def add_unprompted(self, name: str, rows: np.ndarray, logits: np.ndarray) -> None:
        """Record a model's answers with the prompt withheld."""
        self._parts.setdefault("unprompted", []).append(self._predictions(name, rows, logits))

    def _predictions(self, name: str, rows: np.ndarray, logits: np.ndarray) -> pd.DataFrame:
        if name == SENTENCE:
            about = self._sentences.iloc[rows]
        else:
            about = self._essays.iloc[rows].assign(model=name)
        columns = [f"p_{label}" for label in self._labels]
        probabilities = pd.DataFrame(softmax(logits, axis=1), about.index, columns)
        predicted = [self._labels[best] for best in logits.argmax(axis=1)]
        return pd.concat([about.assign(predicted=predicted), probabilities], axis=1)

    def _explanations(
        self,
        name: str,
        model: LinearModel,
        table: pd.DataFrame,
        values: sparse.csr_array,
        logits: np.ndarray,
    ) -> pd.DataFrame:
        families = self._vocabulary.families
        totals = np.zeros((len(table), len(families)), np.float32)
        attribution, records = Attribution(model, self._vocabulary), []
        for row, gold in enumerate(table["gold"]):
            label, against = default_pair(logits[row], self._labels.index(gold))
            shares = attribution.shares(values, row, label, against)
            totals[row], top = shares.families, strongest(shares.values, _STORED_FEATURES)
            records.append(
                {
                    "label": self._labels[label],
                    "against": self._labels[against],
                    "score": logits[row, label] - logits[row, against],
                    "bias": shares.bias,
                    "remainder": shares.remainder(top),
                    "feature_ids": shares.ids[top].astype(np.int32),
                    "values": shares.values[top].astype(np.float32),
                }
            )
        keys = table[["id"]].assign(model=name, index=table.get("index", WHOLE_ESSAY))
        by_family = pd.DataFrame(totals, table.index, [f"f_{family}" for family in families])
        return pd.concat([keys, pd.DataFrame(records, table.index), by_family], axis=1)

    def write(self, draft: Draft) -> None:
        """Write every table, in the order of the models and then of the corpus."""
        order = {model: place for place, model in enumerate(MODELS)}
        for name, parts in self._parts.items():
            table = pd.concat(parts).sort_index(kind="stable")
            if "model" in table:
                table = table.iloc[np.argsort(table["model"].map(order).to_numpy(), kind="stable")]
            draft.table(name, table)
        lists = [ids for part in self._parts["explanations"] for ids in part["feature_ids"]]
        draft.table(
            "feature_names", name_features(self._vocabulary, np.unique(np.concatenate(lists)))
        )


def name_features(vocabulary: Vocabulary, ids: np.ndarray) -> pd.DataFrame:
    """The columns `feature_id, family, feature` for some feature ids."""
    names = [(number, *vocabulary.name(number)) for number in ids.tolist()]
    return pd.DataFrame(names, columns=["feature_id", "family", "feature"])
