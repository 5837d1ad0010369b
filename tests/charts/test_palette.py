import tomllib
from itertools import combinations

import numpy as np
import pytest

from nli_core.charts import palette
from nli_core.system.paths import DASHBOARD_SCRIPT

THEMES = tomllib.loads((DASHBOARD_SCRIPT.parent / ".streamlit/config.toml").read_text())["theme"]
HUNDRED = list(palette.colours([str(number) for number in range(100)]).values())

# Viénot, Brettel and Mollon's (1999) projections of linear RGB.
SIGHT = {
    "full colour": np.eye(3),
    "protanopia": [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
    "deuteranopia": [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def channels(colour):
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def linear(rgb):
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def lab(colour, sight):
    seen = np.clip(np.array(SIGHT[sight]) @ linear(channels(colour)), 0, 1)
    x, y, z = np.cbrt(TO_XYZ @ seen / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def contrast(first, second):
    darker, lighter = sorted(TO_XYZ[1] @ linear(rgb) + 0.05 for rgb in (first, second))
    return lighter / darker


@pytest.mark.parametrize("sight", SIGHT)
def test_the_first_twelve_colours_stay_apart(sight):
    pairs = [*combinations(HUNDRED[:12], 2), (palette.RIGHT, palette.WRONG)]
    assert min(np.linalg.norm(lab(a, sight) - lab(b, sight)) for a, b in pairs) > 15


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_colours_show_on_the_page_and_text_shows_on_shades(theme):
    page, ink = (channels(THEMES[theme][key]) for key in ("backgroundColor", "textColor"))
    assert len(set(HUNDRED)) == 100
    assert min(contrast(channels(colour), page) for colour in HUNDRED) > 2
    for colour in (palette.RIGHT, palette.WRONG):
        shade = palette.STRONGEST * channels(colour) + (1 - palette.STRONGEST) * page
        assert contrast(shade, ink) > 4.5


def test_two_opposed_tints_never_share_a_hue():
    labels = [str(number) for number in range(25)]
    own = palette.colours(labels)
    assert palette.opposed_colours(labels, "0", "1") == {"0": own["0"], "1": own["1"]}
    for label, against in combinations(labels, 2):
        pair = palette.opposed_colours(labels, label, against)
        first, second = (complex(*lab(pair[l1], "full colour")[1:]) for l1 in (label, against))
        assert pair[label] == own[label] and abs(np.angle(first / second, deg=True)) > 20
