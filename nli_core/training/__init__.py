"""From a corpus to a run folder."""

from nli_core.training.pipeline import add_rankings, train

__all__ = ["add_rankings", "train"]
