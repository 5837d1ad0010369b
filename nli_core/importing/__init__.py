"""Other models' predictions, as a new run or as further models of an existing one."""

from nli_core.importing.asking import ask
from nli_core.importing.writing import Imported, import_predictions
from nli_core.options import ImportOptions

__all__ = ["ImportOptions", "Imported", "ask", "import_predictions"]
