"""Each L1's rate of each type of learner error, from the corrections that came with a corpus.

This needs no text. It counts and tests in the same way as a search does.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from nli_core.analysis.features.reason_table import counted_essays
from nli_core.analysis.inference import frequency
from nli_core.analysis.inference.strata import strata_of

ANY = "*"
"""The type that stands for every correction."""


def error_profiles(
    edits: pd.DataFrame, essays: pd.DataFrame, adjust: Sequence[str] = ()
) -> pd.DataFrame:
    """Count each type of correction for each L1, and test it against the other L1s.

    Parameters
    ----------
    edits : DataFrame
        A row for each correction, with its essay's `id` and its `type`.
    essays : DataFrame
        The run's essays. Only those that are `corrected` count.
    adjust : sequence of str
        More columns, such as "level", whose value two essays must share to be compared.

    Returns
    -------
    DataFrame
        A row for each `type` and `label`. It has the columns of `frequency.rates`, the same for the
        other L1s with the prefix `other_`, and the test's `z` and `q`. `q` is corrected for all the
        types and L1s, and is NaN where nothing could be tested.
    """
    strata = strata_of(essays, adjust).codes[essays["corrected"]]
    essays = essays[essays["corrected"]]
    counts = pd.crosstab(edits["id"], edits["type"]).reindex(essays["id"], fill_value=0)
    counts[ANY] = counts.sum(axis=1)
    words = essays["n_words"].to_numpy()
    writer = pd.factorize(essays["writer"])[0]

    # A copy of an essay shows nothing new, so the test leaves it out.
    tested_words = np.where(counted_essays(essays, split=False), words, 0)
    cells = frequency.Cells.of(tested_words, writer, strata)
    hits = sparse.csr_array(counts.to_numpy())
    surplus = frequency.Surplus(hits, cells)
    has_enough_users = frequency.users(hits, writer) >= frequency.FEWEST_USERS

    parts = []
    for label in sorted(set(essays["gold"])):
        is_own = (essays["gold"] == label).to_numpy()
        names = pd.DataFrame({"type": counts.columns, "label": label})
        rates = _rates_of_both_sides(counts.to_numpy(), words, writer, is_own)
        z, p = surplus.test(is_own, cautious=True)
        is_testable = has_enough_users & (cells.overlap(is_own) > 0)
        parts.append(names.join(rates).assign(z=z, p=np.where(is_testable, p, np.nan)))
    table = pd.concat(parts, ignore_index=True)

    p_values = table.pop("p").dropna()
    table["q"] = pd.Series(frequency.false_discovery(p_values.to_numpy()), p_values.index)
    return table


def _rates_of_both_sides(
    counts: np.ndarray, words: np.ndarray, writer: np.ndarray, is_own: np.ndarray
) -> pd.DataFrame:
    """For each type, a column of `counts`, put the L1's `frequency.rates` beside the others'."""
    n_types = counts.shape[1]
    # One call serves all the types. The L1's groups get the even numbers, and the others' the odd.
    side = np.where(is_own, 0, 1)
    groups = 2 * np.arange(n_types) + side[:, None]
    rates = frequency.rates(
        counts.ravel(), words.repeat(n_types), groups.ravel(), writer.repeat(n_types)
    )
    rates = rates.reindex(range(2 * n_types))
    own = rates[0::2].reset_index(drop=True)
    others = rates[1::2].reset_index(drop=True)
    return own.join(others.add_prefix("other_"))
