"""Other models' predictions, as a new run or as further models of an existing one."""

from typing import TYPE_CHECKING

from nli_core.importing.options import ImportOptions
from nli_core.lazy import lazily

if TYPE_CHECKING:
    from nli_core.importing.asking import ask
    from nli_core.importing.writing import Imported, import_predictions

__all__ = ["ImportOptions", "Imported", "ask", "import_predictions"]

# Imported on first use, so that the command can list its options without pandas.
__getattr__ = lazily(
    __name__, {"Imported": ".writing", "ask": ".asking", "import_predictions": ".writing"}
)
