"""What a model may see of a corpus's corrections, and what a run may keep of them."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nli_core.annotate.parsed import Parsed
from nli_core.errors import L1LensWarning
from nli_core.features.edits import without_words
from nli_core.features.vocabulary import Vocabulary
from nli_core.models.recipes import WITH_EDITS, Recipe


def balance_corrections(
    essays: pd.DataFrame, parsed: Sequence[Parsed], recipes: dict[str, Recipe], seed: int
) -> list[Parsed]:
    """Hide some essays' edits, so that the same share of each L1's essays has them.

    The column `edits_seen` is added to `essays`, and says which essays keep theirs.

    If one L1's essays were corrected more often, having corrections would give the label away.
    """
    if WITH_EDITS not in recipes:
        return list(parsed)
    corrected, l1 = essays["corrected"], essays["gold"]
    shares = corrected.groupby(l1).mean()
    shuffled = corrected.sample(frac=1, random_state=seed)
    # Each L1 keeps the first of its corrected essays, in random order, up to its quota.
    turn = shuffled.groupby(l1).cumsum().reindex(essays.index)
    quota = (shares.min() * l1.map(l1.value_counts())).round()
    essays["edits_seen"] = corrected & (turn <= quota)
    if shares.min() < 1:
        sight = f"the corrections of {shares.min():.0%} of each L1's essays"
        recipes[WITH_EDITS] = replace(recipes[WITH_EDITS], description=f"The ensemble, and {sight}")
        warnings.warn(
            f"“{WITH_EDITS}” sees {sight}, since no more of the {shares.idxmin()} ones were "
            "corrected, and having corrections must not give the L1 away.",
            L1LensWarning,
            stacklevel=3,
        )
    pairs = zip(parsed, essays["edits_seen"], strict=True)
    return [one if seen else replace(one, edits=None) for one, seen in pairs]


def forget_words(vocabulary: Vocabulary) -> None:
    """Leave only the edit's type in the name of a feature that quotes a correction."""
    trie = vocabulary.tries.get("edit-words")
    if trie:
        trie.symbols[:] = map(without_words, trie.symbols)
