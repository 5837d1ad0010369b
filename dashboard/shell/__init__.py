"""What every page shares: the chosen run, safe text, controls bound to the URL, and downloads."""

# ruff: noqa: F401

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
    download_button,
    download_row,
    file_name,
    latex_button,
    reveal,
    show_chart,
    show_clickable,
    show_zoomable,
)
from dashboard.shell.missing_text import offer_text
from dashboard.shell.navigation import address, go, link
from dashboard.shell.runs import (
    current_run,
    listed_runs,
    open_run,
    per_run,
    select_run,
    shared_per_run,
)
from dashboard.shell.state import private, remembered, settings, update, value
from dashboard.shell.text import ADD_A_MODEL, answer, header, lacks, md, messages, unit
