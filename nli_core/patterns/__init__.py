"""Named errors and habits of learners' English, as queries in data files. See docs/patterns.md."""

from nli_core.patterns.applying import apply_corrections
from nli_core.patterns.background import CREDIT, background
from nli_core.patterns.finding import Library, library
from nli_core.patterns.matches import Match
from nli_core.patterns.records import LANGUAGE, Pattern

__all__ = [
    "CREDIT",
    "LANGUAGE",
    "Library",
    "Match",
    "Pattern",
    "apply_corrections",
    "background",
    "library",
]
