"""Texts to paste into the dashboard: ordinary ones that all differ, and the costliest allowed."""

import random
import string

from nli_core.scoring.checks import MOST_CHARACTERS
from nli_core.system.paths import DASHBOARD_SCRIPT

SAMPLE = DASHBOARD_SCRIPT.parent / "samples" / "city-traffic.txt"


def essay(seed: int, new_words: int = 2) -> str:
    """Return a model-written sample, led by random words so that no cache has seen it."""
    rng = random.Random(seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(new_words)]
    return f"{' '.join(words)}. {SAMPLE.read_text(encoding='utf-8')}"


def worst() -> dict[str, str]:
    """Return texts of the greatest allowed length that are hard to parse, by what makes them so."""
    sample = SAMPLE.read_text(encoding="utf-8")
    return {
        "punctuation": _repeat_to_limit("a" + "!" * 98 + " "),
        "one-letter words": _repeat_to_limit("a "),
        "line breaks": _repeat_to_limit("a\n"),
        "no full stop": _repeat_to_limit(sample.replace(".", "").replace("\n", " ")),
    }


def _repeat_to_limit(piece: str) -> str:
    repeats = MOST_CHARACTERS // len(piece) + 1
    return (piece * repeats)[:MOST_CHARACTERS]
