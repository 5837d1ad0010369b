"""The heaviest features of an L1, without those that repeat another."""

from difflib import SequenceMatcher

import pandas as pd

_SAME_WRITERS = 0.7


def drop_repeats(markers: pd.DataFrame) -> pd.DataFrame:
    """One family's markers, less each that extends a heavier one, or overlaps one as common.

    So “in order” stands for “in order to”, “order to” and “order”, but not for “in”.
    """
    users = markers.filter(regex="^w_").sum(axis=1).tolist()
    pairs = zip(markers["family"], markers["feature"].str.lower(), strict=True)
    texts = [feature if family == "char" else f" {feature} " for family, feature in pairs]

    def repeats(row: int, other: int) -> bool:
        shared = SequenceMatcher(None, texts[row], texts[other]).find_longest_match().size
        fewer, more = sorted([users[row], users[other]])
        overlaps = 2 * shared > len(texts[row]) and fewer >= _SAME_WRITERS * more
        return overlaps or texts[other] in texts[row]

    kept: list[int] = []
    for row in range(len(texts)):
        if not any(repeats(row, other) for other in kept):
            kept.append(row)
    return markers.iloc[kept]
