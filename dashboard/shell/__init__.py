"""What every page shares: the chosen run, safe text, controls bound to the URL, and downloads."""

from dashboard.shell.access import AS_OWNER, is_owner, read_only
from dashboard.shell.controls import (
    choose,
    choose_many,
    choose_model,
    choose_or_none,
    number,
    page_number,
    slider,
    span,
    switch,
    tabs,
    text_box,
    toggle,
)
from dashboard.shell.display import (
    csv_button,
    file_name,
    reveal,
    show_chart,
    show_clickable,
    show_table,
)
from dashboard.shell.missing_text import offer_text
from dashboard.shell.navigation import address, go, link
from dashboard.shell.runs import current_run, listed_runs, open_run, per_run, select_run
from dashboard.shell.state import remembered, update, value
from dashboard.shell.text import ADD_A_MODEL, answer, header, lacks, md, messages, unit

__all__ = [
    "ADD_A_MODEL",
    "AS_OWNER",
    "address",
    "answer",
    "choose",
    "choose_many",
    "choose_model",
    "choose_or_none",
    "csv_button",
    "current_run",
    "file_name",
    "go",
    "header",
    "is_owner",
    "lacks",
    "link",
    "listed_runs",
    "md",
    "messages",
    "number",
    "offer_text",
    "open_run",
    "page_number",
    "per_run",
    "read_only",
    "remembered",
    "reveal",
    "select_run",
    "show_chart",
    "show_clickable",
    "show_table",
    "slider",
    "span",
    "switch",
    "tabs",
    "text_box",
    "toggle",
    "unit",
    "update",
    "value",
]
