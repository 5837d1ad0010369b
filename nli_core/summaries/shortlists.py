"""Sentences on how often the shortlists held the true L1. `sets` has a `SetQuality`'s fields."""

from collections.abc import Mapping
from typing import Any


def shortlist_answer(sets: Mapping[str, Any], n_labels: int, unit: str = "essays") -> str:
    """Say how long the shortlists were, and how often they held the true L1."""
    size = f"{sets['mean_size']:.1f} of the {n_labels} L1s"
    held = (
        f"{sets['coverage']:.0%} of {sets['n']:,} {unit} ({sets['low']:.0%} to {sets['high']:.0%})"
    )
    if sets["inherited"]:
        return (
            f"On this corpus the shortlists, of {size} on average, held the true L1 for {held}. "
            "They were tuned on the corpus that the model was trained on."
        )
    return (
        f"To hold the true L1 {sets['target']:.0%} of the time, a shortlist needs {size} on "
        f"average. Such shortlists held it for {held}."
    )


def shortlist_method(sets: Mapping[str, Any]) -> str:
    """Say how the shortlists are made, and how they were judged."""
    others = ""
    if sets["threshold"] < 1:
        others = f" and any other with {sets['threshold']:.1%} or more"
    judged = "Each fold is judged by a threshold from the other folds"
    if sets["inherited"]:
        judged = "The threshold is that of the trained run"
    return (
        f"Conformal prediction: a shortlist is the likeliest L1{others}. {judged}, with the "
        "prompt withheld as it is for pasted text. Coverage is the mean over L1s, so one can "
        "fall short."
    )
