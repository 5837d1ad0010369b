"""Work that takes seconds or minutes: who may start it, and how its progress is shown."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dashboard import shell
from nli_core.run import Run
from nli_core.system.progress import Progress

LARGEST_SHARED_REFIT = 2_000
"""The most essays for which a visitor to a read-only server may have a fold fitted again."""


def may_refit(run: Run) -> bool:
    """Whether the run has every essay, and this user may have its folds fitted again."""
    if len(run.texts()) < len(run.essays):
        return False
    return not shell.read_only() or len(run.essays) <= LARGEST_SHARED_REFIT


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a progress callback. Its bar shows from its first call until the block ends."""
    place = st.empty()
    page_thread = threading.current_thread()

    def show(stage: str, done: int, total: int) -> None:
        if threading.current_thread() is page_thread:  # Streamlit cannot draw from another.
            fraction = min(done / max(total, 1), 1.0)
            place.progress(fraction, f"{shell.md(stage)}: {done:,} of {total:,}")

    try:
        yield show
    finally:
        place.empty()
