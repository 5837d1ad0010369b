"""Collect held-out predictions, model by model and fold by fold, and write them to a run."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.features.vocabulary import Vocabulary
from nli_core.models.attribution import Attribution, SentenceCounts
from nli_core.models.calibration import to_probabilities
from nli_core.models.linear import LinearModel
from nli_core.models.recipes import SENTENCE, Recipe
from nli_core.runs.explanations import evidence_rows, explanation_rows
from nli_core.runs.writing import Draft


class PredictionTables:
    """Collects what the models in `recipes` answered and why, until `write` stores it all.

    `essays` and `sentences` describe the whole corpus. Wherever a method takes `rows`, they are
    positions in `sentences` for a model of sentences, and in `essays` for any other.
    """

    def __init__(
        self,
        labels: list[str],
        recipes: Mapping[str, Recipe],
        vocabulary: Vocabulary,
        essays: pd.DataFrame,
        sentences: pd.DataFrame,
    ) -> None:
        self._labels = labels
        self._recipes = recipes
        self._vocabulary = vocabulary
        self._essays = essays[["id", "writer", "fold", "gold", "n_tokens"]]
        self._sentences = sentences
        self._parts_by_table: dict[str, list[pd.DataFrame]] = {}

    def add(
        self,
        name: str,
        model: LinearModel,
        rows: np.ndarray,
        values: sparse.csr_array,
        counts_by_sentence: Callable[[int], SentenceCounts],
    ) -> None:
        """Have one fit of the model `name` predict and explain `rows`, from their feature `values`.

        `counts_by_sentence` gives the n-grams of the essay at a position. It is called only for a
        model that scores whole texts, to work out what each sentence contributes.
        """
        recipe = self._recipes[name]
        logits = model.scores(values)
        predictions = self._prediction_rows(name, rows, logits)
        self._add_part(self._table_of(name), predictions)

        attribution = Attribution(model, self._vocabulary)
        explanations = explanation_rows(
            attribution, self._labels, self._vocabulary.families, predictions, values, logits
        )
        self._add_part("explanations", explanations.assign(model=name))
        if recipe.scores_text and not recipe.of_sentences:
            evidence = evidence_rows(
                attribution, self._labels, self._sentences, rows, values, counts_by_sentence
            )
            self._add_part("evidence", evidence.assign(model=name))

    def add_unprompted(self, name: str, rows: np.ndarray, logits: np.ndarray) -> None:
        """Record what the model `name` answers for `rows` when it is not told their prompts."""
        self._add_part("unprompted", self._prediction_rows(name, rows, logits))

    def write(self, draft: Draft) -> None:
        """Write every table to the run, and list the models in its `run.json`."""
        for table_name, parts in self._parts_by_table.items():
            draft.table(table_name, self._join_in_order(parts))
        draft.table("feature_names", self._names_of_explained_features())

        recipes = self._recipes
        essay_models = [name for name in recipes if not recipes[name].of_sentences]
        draft.info |= {
            "models": essay_models,
            "sentence_models": [name for name in recipes if recipes[name].of_sentences],
            "scoring_models": [name for name in essay_models if recipes[name].scores_text],
        }

    def _table_of(self, name: str) -> str:
        """Return the name of the table that holds a model's predictions."""
        if name == SENTENCE:
            return "sentences"
        return "other_sentences" if self._recipes[name].of_sentences else "documents"

    def _add_part(self, table_name: str, part: pd.DataFrame) -> None:
        self._parts_by_table.setdefault(table_name, []).append(part)

    def _prediction_rows(self, name: str, rows: np.ndarray, logits: np.ndarray) -> pd.DataFrame:
        """Return `rows` of the corpus, each with the model's answer and its probabilities."""
        corpus = self._sentences if self._recipes[name].of_sentences else self._essays
        table = corpus.iloc[rows]
        if name != SENTENCE:  # That model has a table to itself.
            table = table.assign(model=name)
        table = table.assign(predicted=[self._labels[best] for best in logits.argmax(axis=1)])
        columns = [f"p_{label}" for label in self._labels]
        probabilities = pd.DataFrame(to_probabilities(logits), index=table.index, columns=columns)
        return pd.concat([table, probabilities], axis=1)

    def _join_in_order(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Join the parts of a table in the order of the models and, within each, of the corpus."""
        table = pd.concat(parts).sort_index(kind="stable")
        if "model" not in table:
            return table
        position_of = {name: position for position, name in enumerate(self._recipes)}
        model_positions = table["model"].map(position_of).to_numpy()
        return table.iloc[np.argsort(model_positions, kind="stable")]

    def _names_of_explained_features(self) -> pd.DataFrame:
        """Name each feature that an explanation lists, so that reading one needs no vocabulary."""
        id_lists = []
        for part in self._parts_by_table["explanations"]:
            id_lists.extend(part["feature_ids"])
        feature_ids = np.unique(np.concatenate(id_lists))
        return pd.DataFrame(self._vocabulary.names(feature_ids))
