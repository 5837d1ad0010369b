"""Adding other models' answers to a run, from a table or by asking a language model."""

from nli_core.importing.asking import ask
from nli_core.importing.writing import Imported, import_predictions
from nli_core.options import ImportOptions

__all__ = ["ImportOptions", "Imported", "ask", "import_predictions"]
