"""The features behind a group of predictions, such as one cell of a confusion matrix."""

import numpy as np
import pandas as pd


def explained(explanations: pd.DataFrame, model: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The stored explanations of some of a model's predictions, with their `writer`."""
    own = explanations[(explanations["model"] == model) & explanations["id"].isin(rows["id"])]
    return own.merge(rows[["id", "index", "writer"]], on=["id", "index"])


def feature_drivers(explanations: pd.DataFrame, names: pd.DataFrame) -> pd.DataFrame:
    """The features that are most often among the strongest, and on the side of the prediction.

    The columns are `feature_id, family, feature`; `items`, `share` and `writers`, which count
    those predictions; and `mean`, the log-odds it adds to them. Writers count before items, so
    that one writer's habit does not lead the list.
    """
    lengths = explanations["values"].map(len).to_numpy(int)
    parts = pd.DataFrame(
        {
            "writer": np.repeat(explanations["writer"].to_numpy(), lengths),
            "feature_id": _joined(explanations["feature_ids"], np.int64),
            "value": _joined(explanations["values"], np.float64),
        }
    )
    parts = parts[parts["value"] > 0]
    table = parts.groupby("feature_id").agg(
        items=("value", "size"), writers=("writer", "nunique"), mean=("value", "mean")
    )
    table["share"] = table["items"] / max(len(explanations), 1)
    table = names[["feature_id", "family", "feature"]].merge(table.reset_index(), on="feature_id")
    order = ["writers", "items", "mean"]
    return table.sort_values(order, ascending=False, kind="stable").reset_index(drop=True)


def family_means(explanations: pd.DataFrame) -> dict[str, float]:
    """Each family's mean part of the log-odds. With the mean bias they add up to the mean score."""
    totals = explanations.filter(regex="^f_").fillna(0)
    return {str(name)[2:]: float(totals[name].mean()) for name in totals if totals[name].any()}


def _joined(lists: pd.Series, dtype: type) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype), *(np.asarray(part, dtype) for part in lists)])
