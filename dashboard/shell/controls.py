"""Every kind of control, each kept under its `key` (see `state`).

Further keyword arguments go to the Streamlit widget, except `scope`. A control forgets its value
when the visitor changes its scope: a range of lengths is cleared when essays give way to sentences.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from dashboard.shell.state import (
    as_words,
    collect,
    control,
    note_setting,
    set_widget,
    update,
    value,
    widget_value,
)
from dashboard.shell.text import md, plain
from nli_core.analysis.scores.leaderboard import main_models
from nli_core.run import Run

T = TypeVar("T")

_MORE_MODELS = "List the stacked variants too…"


def choose(
    label: str, options: Sequence[str], key: str, default: str | None = None, **extra: Any
) -> str:
    """One of a list, which may hold users' text. The default is the first unless named."""
    chosen = _bind(label, key, _one_of(options), _first(options, default), list(options), extra)
    st.selectbox(label, options, key=key, **extra)
    return chosen


def choose_or_none(label: str, options: Sequence[str], key: str, **extra: Any) -> str | None:
    """One of a list, as a filter that starts empty and can be cleared."""
    extra.setdefault("placeholder", "Any")
    chosen: str | None = _bind(label, key, _one_of(options), None, list(options), extra)
    st.selectbox(label, options, None, key=key, **extra)
    return chosen


def choose_many(label: str, options: Sequence[str], key: str, **extra: Any) -> list[str]:
    """Any of a list, as a filter: choosing none stands for all."""

    def read(words: list[str]) -> list[str]:
        return [word for word in dict.fromkeys(words) if word in options]

    extra.setdefault("placeholder", "All")
    chosen: list[str] = _bind(label, key, read, [], list(options), extra)
    st.multiselect(label, options, key=key, **extra)
    return list(chosen)


def switch(
    label: str, options: Sequence[str], key: str, default: str | None = None, **extra: Any
) -> str:
    """One of a few fixed words, all in view. They are Markdown, so never users' text."""
    extra.setdefault("size", "large")  # As tall as the boxes beside it.
    chosen = _bind(label, key, _one_of(options), _first(options, default), list(options), extra)
    st.segmented_control(label, options, required=True, key=key, **extra)
    return chosen


def toggle(label: str, key: str, default: bool = False, **extra: Any) -> bool:
    """On or off."""

    def read(words: list[str]) -> bool:
        word = words[-1].lower()
        if word not in ("true", "false"):
            raise ValueError(word)
        return word == "true"

    chosen = _bind(label, key, read, default, (), extra)
    st.toggle(label, key=key, **extra)
    return chosen


def text_box(label: str, key: str, **extra: Any) -> str:
    """A line of text, such as a query. Never a pasted essay, which must stay out of the URL."""
    longest = extra.get("max_chars")
    text = _bind(label, key, lambda words: words[-1][:longest], "", (), extra)
    st.text_input(label, key=key, **extra)
    return text


def number(
    label: str,
    key: str,
    low: int = 0,
    high: int = 10**9,
    default: int | None = None,
    **extra: Any,
) -> int | None:
    """A whole number. Without a default it starts empty and can be cleared."""
    chosen = _bind(label, key, _between(low, high), default, (low, high), extra)
    st.number_input(label, low, high, None if default is None else "min", key=key, **extra)
    return chosen


def slider(label: str, key: str, low: int, high: int, default: int, **extra: Any) -> int:
    """A whole number on a short scale."""
    chosen = _bind(label, key, _between(low, high), default, (low, high), extra)
    st.slider(label, low, high, key=key, **extra)
    return chosen


def span(label: str, key: str, low: int, high: int, **extra: Any) -> tuple[int, int]:
    """A range of whole numbers, as a filter that starts with all of them."""

    def read(words: list[str]) -> tuple[int, int]:
        first, last = sorted(_between(low, high)([word]) for word in words)
        return first, last

    chosen = _bind(label, key, read, (low, high), (low, high), extra)
    st.slider(label, low, high, key=key, **extra)
    return chosen


def tabs(names: Sequence[str], key: str, default: str | None = None) -> Sequence[Any]:
    """Tabs of fixed names. Fill only the one that is `.open`, unless another's controls count."""
    control(key, _one_of(names), _first(names, default), widget=list(names))
    return st.tabs(names, key=key, on_change=collect)


def page_number(pages: int, key: str, default: int = 1, scope: str | None = None) -> int:
    """The page of a list, counted from 1."""
    read = _between(1, pages)
    page = control(key, read, default, widget=pages, scope=scope, explicit=default != 1)
    st.pagination(pages, key=key, on_change=collect, width="stretch")
    return page


def choose_model(
    run: Run,
    key: str = "model",
    label: str = "Model",
    default: str | None = None,
    *,
    sentences: bool = True,
    among: Sequence[str] | None = None,
    **extra: Any,
) -> str:
    """One of a run's models, or of `among`, each with its description.

    Unless `default` names another, it starts at the run's default model, or the first of `among`.
    """
    if among:
        models = list(among)
    else:
        models = [*run.models, *run.sentence_models] if sentences else list(run.models)
        default = default or run.default_model
    default = _first(models, default)
    asked = [default, value(key) or default]
    offered = models if value("_all_models") else main_models(models, *asked)
    phrases = {model: f"{model} · {run.describe(model)}" for model in offered}
    options = list(offered)
    if len(offered) < len(models):
        options.append(_MORE_MODELS)

    chosen = _bind(label, key, _one_of(offered), default, phrases, extra)
    on_change = extra["on_change"]

    def changed() -> None:
        if widget_value(key) == _MORE_MODELS:
            set_widget(key, chosen)
            update(_all_models=True)
        on_change()

    note_setting(key, label, chosen)
    extra.setdefault("width", 432)
    extra.setdefault("help", "  \n".join(f"**{md(m)}**: {md(run.describe(m))}" for m in offered))
    extra["on_change"] = changed
    st.selectbox(label, options, format_func=lambda name: phrases.get(name, name), key=key, **extra)
    return chosen


def _bind(
    label: str,
    key: str,
    read: Callable[[list[str]], T],
    default: T,
    offer: object,
    extra: dict[str, Any],
) -> T:
    """A control's value. `extra` is left with what its widget needs."""
    callback = extra.get("on_change")

    def changed() -> None:
        collect()
        if callback:
            callback()

    extra["on_change"] = changed
    scope = extra.pop("scope", None)
    chosen = control(key, read, default, widget=(label, offer), label=plain(label), scope=scope)
    if chosen != default:
        note_setting(key, plain(label), _in_words(chosen))
    return chosen


def _in_words(chosen: Any) -> str:
    if isinstance(chosen, bool):
        return "on" if chosen else "off"
    separator = " to " if isinstance(chosen, tuple) else ", "
    return separator.join(as_words(chosen))


def _first(options: Sequence[str], default: str | None) -> str:
    return default if default is not None and default in options else options[0]


def _one_of(options: Sequence[str]) -> Callable[[list[str]], str]:
    def read(words: list[str]) -> str:
        if words[-1] not in options:
            raise ValueError(words[-1])
        return words[-1]

    return read


def _between(low: int, high: int) -> Callable[[list[str]], int]:
    def read(words: list[str]) -> int:
        asked = float(words[-1])
        return round(min(max(asked, low), high))

    return read
