"""Showing the library's errors and notes, with the page's names for the options."""

from collections.abc import Sequence

import streamlit as st

from dashboard import shell
from dashboard.shell.fields import in_page_terms
from nli_core.errors import L1LensError


def show_error(error: L1LensError | str) -> None:
    """Show a problem."""
    with shell.messages():
        raise L1LensError(in_page_terms(error))


def show_notes(notes: Sequence[str]) -> None:
    """Show what was assumed or left out."""
    if notes:
        st.caption("\n".join(f"- {shell.md(in_page_terms(note))}" for note in notes))
