"""Where things live, in a checkout and in an installed wheel."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = (_PACKAGE / "_bundle").is_dir()
_ROOT = _PACKAGE / "_bundle" if _INSTALLED else _PACKAGE.parent

SHIPPED_RUN = _ROOT / "artifacts" / "kupa-keys"
DASHBOARD_SCRIPT = _ROOT / "dashboard" / "app.py"


def cache_dir() -> Path:
    """The folder for downloads and parses: `L1LENS_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("L1LENS_CACHE") or platformdirs.user_cache_path("l1-lens", False))


def runs_dir() -> Path:
    """The folder of runs that the dashboard lists and trains into."""
    chosen = os.environ.get("L1LENS_RUNS")
    if chosen:
        return Path(chosen)
    if _INSTALLED:
        return platformdirs.user_data_path("l1-lens", False) / "runs"
    return _ROOT / "artifacts"
