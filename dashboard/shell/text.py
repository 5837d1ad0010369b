"""Titles and messages, and `md`, which keeps users' text from being read as Markdown."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dashboard.shell.fields import in_page_terms
from nli_core.errors import L1LensError
from nli_core.run import Run

_SYNTAX = re.compile(r"[\\`*_\[\]{<>#$~|&]|^[-+=]|(?<=\d)[.)](?= |$)|:$")
# Streamlit makes emoji, icons, links and arrows after Markdown has dropped the backslashes, so
# those are cut in two by an empty span. Unlike an invisible character, it is not copied.
_REWRITTEN = re.compile(
    r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=-)(?=>|-(?!\S))|(?<=<)(?=[-=])|(?<=[>~])(?==)",
    re.IGNORECASE,
)
_EMPTY_SPAN = ":red[]"

ADD_A_MODEL = "On the Data page, train with more models or add a model's predictions to this run."


def md(text: object) -> str:
    """Any value as one line of Markdown that shows exactly that value."""
    line = " ".join(str(text).strip().splitlines())
    parts = [_SYNTAX.sub(r"\\\g<0>", part) for part in _REWRITTEN.split(line)]
    return _EMPTY_SPAN.join(parts)


def plain(markdown: str) -> str:
    """The value that `md` was given."""
    return re.sub(r"\\(.)", r"\1", markdown.replace(_EMPTY_SPAN, ""))


def header(title: str, sentence: str | None = None) -> None:
    """A page's question and, if it is known yet, the answer."""
    st.title(title, anchor=False)
    if sentence:
        answer(sentence)


def answer(sentence: str) -> None:
    """The computed sentence under a page's title. It is Markdown: pass names through `md`."""
    with st.container(key="answer"):
        st.markdown(sentence)


def lacks(message: str) -> None:
    """Say, in Markdown, what this run lacks for a view and how to get it."""
    st.info(message, icon=":material/info:")


@contextmanager
def messages() -> Iterator[None]:
    """Show a user's mistake inside the block as a message, and carry on after it."""
    try:
        yield
    except L1LensError as error:
        st.error(_with_commands(in_page_terms(error)), icon=":material/error:")


def _with_commands(message: str) -> str:
    """Escape a message, but keep the `l1lens ...` commands in it as code."""
    parts = []
    # Splitting at a group puts the commands at the odd places.
    for place, part in enumerate(re.split(r"(`l1lens [^`\n]*`)", message)):
        parts.append(part if place % 2 == 1 else md(part))
    text = " ".join(part for part in parts if part)
    return re.sub(r"` (?=[.,;])", "`", text)


def unit(run: Run, model: str, n: int = 2) -> str:
    """What `n` of a model's predictions are about: essays or sentences."""
    noun = "sentence" if model in run.sentence_models else "essay"
    return noun if n == 1 else f"{noun}s"
