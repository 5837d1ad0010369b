"""Thinning out the list of the features that contribute most to an L1, so that none repeats."""

from difflib import SequenceMatcher

import pandas as pd

_SIMILAR_USE = 0.7
"""Two features are about as common if the rarer has this share of the other's writers."""


def drop_repeats(features: pd.DataFrame) -> pd.DataFrame:
    """Drop each feature that says the same as one that is listed above it.

    For example, “in order” stands for “in order to”, “order to” and “order”, but not for “in”. A
    feature is dropped if it holds an earlier one, or if it shares most of its text with an earlier
    one that about as many writers use.

    `features` is one L1's rows of `markers.parquet` for one feature family, in order of rank.
    """
    users = features.filter(regex="^w_").sum(axis=1).tolist()  # A `w_` column counts one L1's.
    texts = []
    for family, feature in zip(features["family"], features["feature"].str.lower(), strict=True):
        # With spaces around them, words match only whole words.
        texts.append(feature if family == "char" else f" {feature} ")

    def repeats(row: int, earlier: int) -> bool:
        if texts[earlier] in texts[row]:
            return True
        shared = SequenceMatcher(None, texts[row], texts[earlier]).find_longest_match().size
        fewer, more = sorted([users[row], users[earlier]])
        return 2 * shared > len(texts[row]) and fewer >= _SIMILAR_USE * more

    kept: list[int] = []
    for row in range(len(texts)):
        if not any(repeats(row, earlier) for earlier in kept):
            kept.append(row)
    return features.iloc[kept]
