"""From a corpus to a run folder, and what can be added to one later."""

from nli_core.training.additions import add_rankings, add_reasons, add_studies
from nli_core.training.pipeline import train
from nli_core.training.untrained import add_corpus

__all__ = ["add_corpus", "add_rankings", "add_reasons", "add_studies", "train"]
