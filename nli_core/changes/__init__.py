"""Changes to a text, such as writing it in capitals, for finding out what a model responds to."""

from nli_core.changes.catalogue import CHANGES, CONTROL, CORRECTED, NAME_A_COUNTRY, change_named
from nli_core.changes.change import Change, Original

__all__ = [
    "CHANGES",
    "CONTROL",
    "CORRECTED",
    "NAME_A_COUNTRY",
    "Change",
    "Original",
    "change_named",
]
