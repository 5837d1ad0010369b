"""What every page shares: the chosen run, safe text, controls bound to the URL, and downloads."""

from dashboard.shell.access import read_only
from dashboard.shell.controls import choose, choose_many, choose_model, switch
from dashboard.shell.display import csv_button, show_chart, show_table
from dashboard.shell.missing_text import offer_text
from dashboard.shell.navigation import link
from dashboard.shell.runs import current_run, listed_runs, open_run, per_run, select_run
from dashboard.shell.text import answer, header, lacks, md, messages, unit

__all__ = [
    "answer",
    "choose",
    "choose_many",
    "choose_model",
    "csv_button",
    "current_run",
    "header",
    "lacks",
    "link",
    "listed_runs",
    "md",
    "messages",
    "offer_text",
    "open_run",
    "per_run",
    "read_only",
    "select_run",
    "show_chart",
    "show_table",
    "switch",
    "unit",
]
