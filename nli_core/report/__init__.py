"""A run's results in one piece: as data, as text for a terminal, and as one HTML file."""

from nli_core.report.build import build_report
from nli_core.report.html import render_html
from nli_core.report.text import render_text

__all__ = ["build_report", "render_html", "render_text"]
