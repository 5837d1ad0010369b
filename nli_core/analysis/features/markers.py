"""The heaviest features of an L1, without those that repeat another."""

import pandas as pd

_SAME_WRITERS = 0.7


def distinct(markers: pd.DataFrame) -> pd.DataFrame:
    """One family's markers, less each that extends a heavier one or is mostly a part of it.

    So “in order” stands for “in order to” and for “order”, but not for “in”.
    """
    users = markers.filter(regex="^w_").sum(axis=1).tolist()
    pairs = zip(markers["family"], markers["feature"].str.lower(), strict=True)
    texts = [feature if family == "char" else f" {feature} " for family, feature in pairs]
    kept: list[int] = []
    for row, text in enumerate(texts):
        wholes = [users[other] for other in kept if text in texts[other]]
        is_part = max(wholes, default=-1) >= _SAME_WRITERS * users[row]
        if not is_part and not any(texts[other] in text for other in kept):
            kept.append(row)
    return markers.iloc[kept]
