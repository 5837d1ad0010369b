"""Every n-gram family that can be counted."""

from nli_core.features.habits import HABIT_STREAMS
from nli_core.features.streams import PAPER_STREAMS

STREAMS = {**PAPER_STREAMS, **HABIT_STREAMS}
