"""Colours that read on the light and the dark theme alike, so no chart needs to know which.

Shades are made with opacity over the page, never by mixing with white. Text on a shade takes
`INK`, which stays legible up to `STRONGEST`.
"""

import colorsys
from collections.abc import Sequence

import altair as alt

from nli_core.analysis.scores.leaderboard import BETTER, WORSE

INK = "currentColor"
"""The page's own text colour."""

MUTED = "#868e9b"
"""Baselines, chance, and whatever is not the point of the chart."""

ACCENT = "#3d7fd6"
SECOND = "#c98a1b"
"""A first and a second series that are not L1s, such as essays and sentences."""

RIGHT = "#2a9d9f"
WRONG = "#e2703a"
"""Right and wrong answers; also better and worse, or for and against."""

VERDICTS = {BETTER: RIGHT, WORSE: WRONG}
"""The verdicts of a test that have a colour."""

STRONGEST = 0.68
"""The highest opacity of a shade that has text on it."""

SCREEN_ONLY = "chosen"
"""The `style` of a mark that shows what is selected. Saved images leave its layer out."""

# Hues after Okabe and Ito, tuned to stay apart with protanopia and deuteranopia on both themes.
_DISTINCT = (
    *("#086ccd", "#e2a215", "#009773", "#d1500b", "#5db9f2", "#da84b5"),
    *("#8c4f9f", "#909c48", "#9f8dff", "#c23456", "#92bc92", "#2a7c86"),
)
_GOLDEN = 0.381966
"""The golden angle, as a share of the colour wheel."""
_LEAST_HUE_DISTANCE = 40


def colours(labels: Sequence[str]) -> dict[str, str]:
    """One colour per L1. Pass all of a run's labels, so that a filter never changes a colour."""
    return {label: _colour(place) for place, label in enumerate(labels)}


def scale(labels: Sequence[str]) -> alt.Scale:
    """`colours` as an Altair scale."""
    return alt.Scale(domain=list(labels), range=list(colours(labels).values()))


def opposed_colours(labels: Sequence[str], label: str, against: str) -> dict[str, str]:
    """The colours of two L1s whose tints lie side by side in a text, and must be told apart.

    Two shades of one hue would read as strong and weak, so then `against` borrows another hue.
    """
    own = colours(labels)
    first = own[label]
    second = own[against]
    if _hue_distance(first, second) < _LEAST_HUE_DISTANCE:
        second = max((ACCENT, WRONG), key=lambda colour: _hue_distance(first, colour))
    return {label: first, against: second}


def _hue_distance(first: str, second: str) -> float:
    """The angle between two colours on the colour wheel, in degrees."""
    angle = 360 * abs(_hue(first) - _hue(second))
    return min(angle, 360 - angle)


def _hue(colour: str) -> float:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    hue, _, _ = colorsys.rgb_to_hsv(red, green, blue)
    return hue


def _colour(place: int) -> str:
    if place < len(_DISTINCT):
        return _DISTINCT[place]
    # No eye tells this many apart, so neighbours differ as much as they can and names do the rest.
    lightness, saturation = ((0.46, 0.45), (0.55, 0.36), (0.48, 0.22))[place % 3]
    channels = colorsys.hls_to_rgb(place * _GOLDEN % 1, lightness, saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
