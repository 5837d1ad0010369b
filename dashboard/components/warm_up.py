"""Loading the parser and the weights while a visitor is still fetching their essay."""

import threading
from contextlib import suppress

import streamlit as st

from nli_core.errors import L1LensError
from nli_core.run import Run


@st.cache_resource(show_spinner=False, max_entries=6, hash_funcs={Run: lambda run: run.stamp})
def warm_up(run: Run) -> None:
    """Score a few words in the background, once per run.

    Nobody needs to wait for this: a text that comes sooner shares what is being loaded.
    """

    def score() -> None:
        with suppress(L1LensError):  # The visitor's own text will meet it, and show it.
            run.reasons(run.score("A few words."))

    threading.Thread(target=score, name="warm-up").start()
