"""Other models' predictions, as a new run or as further models of an existing one."""

from nli_core.importing.options import ImportOptions
from nli_core.importing.writing import Imported, import_predictions

__all__ = ["ImportOptions", "Imported", "import_predictions"]
