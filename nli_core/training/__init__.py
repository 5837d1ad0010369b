"""Training a run from a corpus, and adding to a run later.

Start at `pipeline`, whose `train` calls the stages in order. `essays` chooses and splits the
essays, `ranking` ranks the features, `all_fits` fits the models, and `corpora` compares several
corpora. `additions` adds rankings, reasons or studies to a stored run, and `untrained` writes a
run that has essays to search but no model.
"""

from nli_core.training.additions import add_rankings, add_reasons, add_studies
from nli_core.training.pipeline import train
from nli_core.training.untrained import add_corpus

__all__ = ["add_corpus", "add_rankings", "add_reasons", "add_studies", "train"]
