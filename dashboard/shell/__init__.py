"""What every page shares: the chosen run, safe text, controls bound to the URL, and downloads.

Pages call these names as `shell.header`, `shell.choose` and so on. The modules inside this package
import each other by their full names, and never through this file, which would make a circle.
"""

# ruff: noqa: F401

from dashboard.shell.access import AS_OWNER, is_owner, may_read_essays, read_only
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
from dashboard.shell.essay_links import essay_link_name, linked_essay
from dashboard.shell.frame import show_app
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
from dashboard.shell.state import (
    private,
    remembered,
    set_widget,
    settings,
    update,
    value,
    widget_value,
)
from dashboard.shell.text import ADD_A_MODEL, answer, header, lacks, md, messages, unit
