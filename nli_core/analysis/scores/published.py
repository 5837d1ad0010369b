"""The figures that Cimino, Dell'Orletta, Brunato and Venturi (2018) published for TOEFL11."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Row(NamedTuple):
    """A row of the paper's Table 2. `model` is its name in a run; the 2017 system has none."""

    title: str
    model: str | None
    macro_f1: float


CITATION = "Cimino et al. (2018)"
TABLE_2 = (
    Row("Cimino and Dell’Orletta (2017)", None, 0.8818),
    Row("Base classifier", "document", 0.8747),
    Row("Sentence features", "sentence-features", 0.8363),
    Row("Base + avg", "stacked-avg", 0.8773),
    Row("Base + stddev", "stacked-stddev", 0.8773),
    Row("Base + prod", "stacked-prod", 0.8747),
    Row("Base + top-3 max-min", "stacked-top3", 0.8800),
    Row("Base + all sentence features", "stacked", 0.8828),
)
MACRO_F1 = {row.model: row.macro_f1 for row in TABLE_2 if row.model} | {"sentence": 0.4035}
TRAINING_ESSAYS = 12_100
MEAN_TOKENS = 330


def comparable(info: Mapping[str, Any]) -> bool:
    """Whether a run, given its `run.json`, was tested on the paper's own test set."""
    return info["corpus"].get("layout") == "nli-2017" and info["evaluation"].get("kind") == "split"
