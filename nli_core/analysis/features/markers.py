"""The heaviest features of an L1, without those that repeat another."""

import pandas as pd

_SAME_WRITERS = 0.7


def distinct(markers: pd.DataFrame) -> pd.DataFrame:
    """One family's markers, less each that overlaps a heavier one and has about as many users.

    So “in order” stands for “order” and “in order to” as well.
    """
    users = markers.filter(regex="^w_").sum(axis=1).tolist()
    features, kept = markers["feature"].str.lower().tolist(), [0][: len(markers)]
    for row in range(1, len(markers)):
        if not any(
            (features[row] in features[other] or features[other] in features[row])
            and min(users[row], users[other]) >= _SAME_WRITERS * max(users[row], users[other])
            for other in kept
        ):
            kept.append(row)
    return markers.iloc[kept]
