"""Adding up what each word contributes in each cell of a confusion matrix.

The result is the table `causes.parquet`, which `causes.py` reads.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.annotate.parsed import Parsed
from nli_core.features.tokens import tabulate
from nli_core.fitting.dataset import Dataset
from nli_core.fitting.folds import Fold
from nli_core.fitting.matrices import build_matrix
from nli_core.models.linear import LinearModel
from nli_core.scoring.crediting import (
    CAPITALS,
    FEWER_CAPITALS,
    NAMED_CAUSES,
    credit_scores,
    words_as_read,
)
from nli_core.scoring.refitting import FoldModels
from nli_core.search.inventory import FEWEST_WRITERS
from nli_core.system.progress import Progress

OTHER_WORDS = "Other words"
"""Stands for the words that few writers use, and those that have no clear part in the cell."""

_NOT_WORDS = (*NAMED_CAUSES, CAPITALS, OTHER_WORDS)
_MOST_WORDS_PER_CELL = 1000
_ROWS_AT_ONCE = 16
"""Essays are credited in batches of about so many rows. Much larger ones leave the CPU's cache."""
_COLUMNS = ["gold", "predicted", "cause", "kind", "essays", "right_essays", "in_cell", "in_right"]


@dataclass
class _Group:
    """Sums over the essays that have one true L1 and one answer, with an entry per cause."""

    contributions: np.ndarray
    """Log-odds against the true L1. Right answers have a column per L1, since every wrong cell is
    compared with them. A wrong cell has one column, for its answer."""
    uses: np.ndarray
    """How often each cause occurs."""
    essays: np.ndarray
    """How many of the essays have each cause."""
    size: int = 0
    """How many essays there are, or sentences for a sentence model."""
    n_tokens: int = 0


class CauseTally:
    """Adds up one model's contributions by word, fold by fold, and makes the table of causes.

    Only words that several writers use are named, so the table is safe to keep in a run without
    text, and to show to visitors.
    """

    def __init__(self, data: Dataset, parsed: Sequence[Parsed], model_name: str) -> None:
        self._data = data
        self._parsed = parsed
        self._recipe = data.recipes[model_name]
        self._causes = [*_NOT_WORDS, *_shared_words(parsed, data.essays.writers)]
        self._number_of = {cause: number for number, cause in enumerate(self._causes)}
        self._groups: dict[tuple[int, int], _Group] = {}

    def add_fold(self, model: LinearModel, fold: Fold, dense: np.ndarray) -> None:
        """Add the held-out essays of one fold. `dense` is the dense features that `model` saw."""
        data, recipe = self._data, self._recipe
        rows = data.rows(recipe)
        held_out = rows.within(fold.split.test)
        values = build_matrix(data, recipe, model.weighting, held_out, dense)
        essay_of_row = rows.essay[held_out]
        first = 0
        while first < len(held_out):
            last_essay = essay_of_row[min(first + _ROWS_AT_ONCE, len(held_out)) - 1]
            stop = int(np.searchsorted(essay_of_row, last_essay, "right"))
            self._add_batch(model, essay_of_row[first:stop], values[first:stop])
            first = stop

    def _add_batch(
        self, model: LinearModel, essay_of_row: np.ndarray, values: sparse.csr_array
    ) -> None:
        """Add all the rows of a few essays, whose feature values are given."""
        data, settings = self._data, self._data.settings
        parsed = [self._parsed[essay] for essay in np.unique(essay_of_row)]
        tokens = tabulate(parsed, settings.language, mask_names=settings.mask_names)
        credit = credit_scores(tokens, data.vocabulary, self._recipe, model, values)
        answers = model.scores(values).argmax(axis=1)

        other = self._number_of[OTHER_WORDS]
        words = [word for essay in parsed for word in words_as_read(essay)]
        causes = np.array([self._number_of.get(word, other) for word in words])
        causes[tokens.masked] = other  # The model never saw which name it was.

        first_tokens = tokens.sentences
        if not self._recipe.of_sentences:
            first_tokens = tokens.sentences[tokens.essays]
        for row, (start, end) in enumerate(pairwise(first_tokens)):
            cell = (int(data.essays.y[essay_of_row[row]]), int(answers[row]))
            logits = np.vstack([credit.by_named_cause[row], credit.by_token[start:end]])
            self._add_row(cell, causes[start:end], logits)

    def _add_row(self, cell: tuple[int, int], token_causes: np.ndarray, logits: np.ndarray) -> None:
        """Add one essay or sentence, whose `logits` are the named causes' and then the tokens'."""
        gold, answer = cell
        against_gold = logits - logits[:, [gold]]
        if answer != gold:
            against_gold = against_gold[:, [answer]]
        if cell not in self._groups:
            n_causes = len(self._causes)
            contributions = np.zeros((n_causes, against_gold.shape[1]))
            counts = np.zeros((2, n_causes), np.int32)
            self._groups[cell] = _Group(contributions, uses=counts[0], essays=counts[1])

        group = self._groups[cell]
        causes = np.concatenate([np.arange(len(NAMED_CAUSES)), token_causes])
        np.add.at(group.contributions, causes, against_gold)
        present, uses = np.unique(causes, return_counts=True)
        group.uses[present] += uses
        group.essays[present] += 1
        group.size += 1
        group.n_tokens += len(token_causes)

    def table(self) -> pd.DataFrame:
        """The causes of every wrong cell whose true L1 also has rightly classified essays."""
        labels = self._data.labels
        tables = []
        for gold, answer in sorted(self._groups):
            if gold != answer and (gold, gold) in self._groups:
                table = self._cell_table(gold, answer)
                tables.append(table.assign(gold=labels[gold], predicted=labels[answer]))
        if not tables:
            return pd.DataFrame(columns=_COLUMNS)
        table = pd.concat(tables, ignore_index=True)[_COLUMNS]
        return table.astype({"in_cell": np.float32, "in_right": np.float32})

    def _cell_table(self, gold: int, answer: int) -> pd.DataFrame:
        cell, right = self._groups[gold, answer], self._groups[gold, gold]
        in_cell = cell.contributions[:, 0] / cell.size
        in_right = right.contributions[:, answer] / right.size
        gap = in_cell - in_right
        is_word = np.arange(len(gap)) >= len(_NOT_WORDS)

        # A word widens the gap if it speaks for the answer and the cell has more of it, or if it
        # speaks for the true L1 and the cell has less. Any other gain is its neighbours' doing.
        rarer = cell.uses / cell.n_tokens < right.uses / right.n_tokens
        in_fewer_essays = cell.essays / cell.size < right.essays / right.size
        pushes = (gap > 0) & (in_cell > 0) & ~rarer & ~in_fewer_essays
        missed = (gap > 0) & (in_right < 0) & rarer
        lacked = is_word & missed
        clear = np.flatnonzero(is_word & (pushes | lacked | (gap < 0)))
        largest_first = clear[np.argsort(-np.abs(gap[clear]), kind="stable")]
        pooled = is_word.copy()
        pooled[largest_first[:_MOST_WORDS_PER_CELL]] = False
        for means in (in_cell, in_right):
            means[self._number_of[OTHER_WORDS]] += means[pooled].sum()

        table = pd.DataFrame(
            {
                "cause": self._causes,
                "kind": np.select([lacked, is_word], ["lacked word", "word"], "other"),
                "essays": cell.essays,
                "right_essays": right.essays,
                "in_cell": in_cell,
                "in_right": in_right,
            }
        )
        table.loc[lacked, "cause"] = "less use of “" + table["cause"][lacked] + "”"
        table.loc[missed & (table["cause"] == CAPITALS), "cause"] = FEWER_CAPITALS
        # Like the grammar, the pooled words are counted as a part of every essay.
        table.loc[self._number_of[OTHER_WORDS], ["essays", "right_essays"]] = cell.size, right.size
        return table[~pooled & ((in_cell != 0) | (in_right != 0))]


def _shared_words(parsed: Sequence[Parsed], writers: np.ndarray) -> list[str]:
    """The words that enough writers use for none of them to be known by it."""
    essays_of: dict[int, list[Parsed]] = defaultdict(list)
    for essay, writer in zip(parsed, writers.tolist(), strict=True):
        essays_of[writer].append(essay)
    users: Counter[str] = Counter()
    for essays in essays_of.values():
        users.update({word for essay in essays for word in words_as_read(essay)})
    del users[CAPITALS]
    return sorted(word for word, count in users.items() if count >= FEWEST_WRITERS)


def causes_by_refitting(folds: FoldModels, model: str, progress: Progress) -> pd.DataFrame:
    """The table of causes for a model whose causes the run does not store."""
    folds.fit_all(model, progress)
    tally = CauseTally(folds.data, folds.parsed, model)
    for number in folds.folds:
        progress("Crediting the scores to words", number, len(folds.folds))
        fitted = folds.fitted(model, number)
        tally.add_fold(fitted.model, folds.plan.held_out[number], folds.dense(model, number))
    progress("Crediting the scores to words", len(folds.folds), len(folds.folds))
    return tally.table()
