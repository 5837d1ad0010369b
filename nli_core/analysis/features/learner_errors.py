"""Each L1's rate of each type of correction. It needs no text, and counts as a search does."""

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
    """A row per `type` and `label`: `frequency.rates`, the other L1s' as `other_…`, `z` and `q`.

    Only corrected essays count. `q` is corrected for all types and L1s, and NaN where untested.
    """
    strata = strata_of(essays, adjust).codes[essays["corrected"]]
    essays = essays[essays["corrected"]]
    counts = pd.crosstab(edits["id"], edits["type"]).reindex(essays["id"], fill_value=0)
    counts[ANY] = counts.sum(axis=1)
    words, writer = essays["n_words"].to_numpy(), pd.factorize(essays["writer"])[0]
    # A copy is no further evidence.
    cells = frequency.Cells.of(words * counted_essays(essays, split=False), writer, strata)
    hits = sparse.csr_array(counts.to_numpy())
    surplus, enough = frequency.Surplus(hits, cells), frequency.users(hits, writer)
    n_types, parts = counts.shape[1], []
    for label in sorted(set(essays["gold"])):
        own = (essays["gold"] == label).to_numpy()
        # One call for all the types: the L1's groups are the even numbers, the others' the odd.
        groups = 2 * np.arange(n_types) + ~own[:, None]
        repeated = words.repeat(n_types), groups.ravel(), writer.repeat(n_types)
        rates = frequency.rates(counts.to_numpy().ravel(), *repeated).reindex(range(2 * n_types))
        ours, others = (rates[side::2].reset_index(drop=True) for side in (0, 1))
        z, p = surplus.test(own, cautious=True)
        tested = (enough >= frequency.FEWEST_USERS) & bool(cells.overlap(own))
        table = ours.join(others.add_prefix("other_")).assign(z=z, q=np.where(tested, p, np.nan))
        parts.append(pd.DataFrame({"type": counts.columns, "label": label}).join(table))
    table = pd.concat(parts, ignore_index=True)
    table.loc[table["q"].notna(), "q"] = frequency.false_discovery(table["q"].dropna().to_numpy())
    return table
