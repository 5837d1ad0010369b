"""All the state of the pages. No other module touches `st.session_state` or `st.query_params`.

A page's choices live in its URL, so that a link brings back the same screen. Each control reads its
value from the URL under its `key`, and writes back what it really shows. A value that is not on
offer falls back to the default, defaults are left out, and a key goes when its control does.
`dropped_from_link` tells which of a link's choices were lost in that way.

A key's "words" are its values as the URL holds them: a list of strings, since a key may repeat.

A key that starts with "_" works in the same way, but stays in the visitor's session. So does
whatever is `private`: a pasted text, an upload, and results computed from them.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

T = TypeVar("T")
Value = str | int | float | bool | Sequence[str | int] | None


@dataclass
class _Entry:
    """What a key last stood for: in the URL, and in its widget if it has one."""

    words: list[str]
    scope: Hashable = None
    widget: object = None
    shown: Any = None


@dataclass
class _Link:
    """The link by which the visitor arrived. It is forgotten once they change something."""

    keys: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """The keys whose values were not on offer, each with the label of its control."""


@dataclass
class _Page:
    """The state of the page in view."""

    name: str | None = None
    entries: dict[str, _Entry] = field(default_factory=dict)
    drawn: set[str] = field(default_factory=set)
    """The keys that a control or `remembered` has claimed in this run of the script."""
    looked_at: set[str] = field(default_factory=set)
    """The keys that `value` has read in this run of the script."""
    notes: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The label and the value of each control that `settings` may report, by its key."""
    pending: set[str] = field(default_factory=set)
    """What clicks have asked for and not yet got, such as a download."""
    acted: bool = False
    """Whether the visitor changed something here, rather than arriving by a link or by Back."""
    untouched: bool = True
    """Whether the visitor has changed nothing since the page was opened."""
    link: _Link = field(default_factory=_Link)
    last_address: dict[str, list[str]] | None = None


def _page() -> _Page:
    return st.session_state.setdefault("page-state", _Page())


@contextmanager
def page_state(name: str) -> Iterator[None]:
    """The block in which a page draws itself."""
    if _page().name != name:
        st.session_state["page-state"] = _Page(name)
    page = _page()
    collect()
    old_link_keys = []
    if page.acted:
        old_link_keys = page.link.keys
        page.untouched = False
        page.link = _Link()
    elif _address() != page.last_address:
        page.link = _Link(keys=list(_address()))
    page.drawn = set()
    page.looked_at = set()
    page.notes = {}
    try:
        yield
    except Exception:  # The page stopped short, so the keys that it did not reach stay.
        page.acted = False
        raise
    for key in set(page.entries) - page.drawn:
        _write(key, [])
        del page.entries[key]
    for key in set(old_link_keys) - page.drawn - page.looked_at:
        _write(key, [])  # It waited for its control, such as one that needs the essays, in vain.
    page.last_address = _address()
    page.acted = False
    page.pending.clear()  # A download whose button has gone must not start when it comes back.


def dropped_from_link() -> list[str]:
    """The choices in the visitor's link that the page, now drawn, has not applied.

    Each is named by the label of its control or, where the page has none for it, by its key.
    """
    page = _page()
    dropped = []
    for key in page.link.keys:
        if key in page.link.refused:
            dropped.append(page.link.refused[key])
        elif key not in page.drawn and key not in page.looked_at:
            dropped.append(key)
    return dropped


def private(name: str, make: Callable[[], T], subject: Hashable = None) -> T:
    """The session's own object of that name. `make` gives a new one when `subject` changes."""
    kept = st.session_state.setdefault("private", {})
    if name not in kept or kept[name][0] != subject:
        kept[name] = subject, make()
    return kept[name][1]


def widget_value(key: str, default: Any = None) -> Any:
    """What the Streamlit widget with that key holds, as its callback needs to know."""
    return st.session_state.get(key, default)


def set_widget(key: str, new: object) -> None:
    """Set a Streamlit widget that is not bound to the URL, before it is drawn."""
    st.session_state[key] = new


def take_from_address(key: str) -> str:
    """Remove a key, such as a secret, from the URL, and return what it held."""
    return st.query_params.pop(key, "")


def value(key: str) -> str | None:
    """What a key holds, unchecked. A page's own keys go through `remembered`."""
    _page().looked_at.add(key)
    words = _read(key)
    return words[-1] if words else None


def update(**values: Value) -> None:
    """Set keys, from a callback or before their controls are drawn. None restores a default."""
    collect()
    _page().acted = True
    for key, new in values.items():
        _write(key, as_words(new))


def remembered(
    key: str, options: Sequence[str] | None = None, *, scope: Hashable = None
) -> str | None:
    """A key without a widget, such as the open row: None unless it is among `options`.

    Set it with `update`. It leaves the URL when the page stops asking for it.
    """
    words = _claim(key, scope)
    found = None
    if words and (options is None or words[-1] in options):
        found = words[-1]
    _note_if_refused(key, key, words, as_words(found))
    _write(key, as_words(found))
    return found


def rewrite(key: str, word: str, scope: Hashable = None) -> None:
    """Keep a key without a widget in the URL, with another word for what it already means."""
    _claim(key, scope)
    _write(key, [word])


def control(
    key: str,
    read: Callable[[list[str]], T],
    default: T,
    *,
    widget: object,
    label: str | None = None,
    scope: Hashable = None,
    explicit: bool = False,
) -> T:
    """The value of the widget that is about to be drawn with `key` and `on_change=collect`.

    Parameters
    ----------
    key : str
        The widget's key, and its name in the URL.
    read : callable
        Turns the URL's words into a value, or raises ValueError.
    default : object
        The value where the URL has none that can be read.
    widget : object
        Whatever makes it another widget when it changes, such as its options.
    label : str, optional
        What to call it if a link's value for it is dropped. By default, its key.
    scope : hashable, optional
        The value is dropped when the visitor changes this.
    explicit : bool, default=False
        Whether the value stays in the URL even when it is the default.
    """
    words = _claim(key, scope)
    try:
        shown = read(words) if words else default
    except ValueError:
        shown = default
    shown_words = as_words(shown)  # type: ignore[arg-type]
    _note_if_refused(key, label or key, words, shown_words)
    _write(key, shown_words if explicit or shown != default else [])

    entry = _page().entries[key]
    session = st.session_state
    is_outdated = entry.widget != widget or key not in session or session[key] != shown
    # A page may run again by itself before the browser has drawn the widget with its first value.
    may_have_missed_it = _page().untouched and bool(shown_words)
    if is_outdated or may_have_missed_it:
        session[key] = shown
    entry.widget = widget
    entry.shown = shown
    return shown


def collect() -> None:
    """Move what the visitor changed in the widgets to the URL."""
    page = _page()
    session = st.session_state
    changed = {
        key: session[key]
        for key, entry in page.entries.items()
        if entry.widget is not None and key in session and session[key] != entry.shown
    }
    if not changed:
        return
    page.acted = True
    for key, entry in page.entries.items():
        entry.shown = changed.get(key, entry.shown)
        # All keys are written, since a quick second click still carries the URL before the first.
        _write(key, as_words(entry.shown) if key in changed else entry.words)


def pending() -> set[str]:
    """What clicks have asked for and not yet got. It outlasts a run that another cuts short."""
    return _page().pending


def note_setting(key: str, label: str, text: str) -> None:
    """Say what a control is set to, for `settings`."""
    _page().notes[key] = (label, text)


def settings(*keys: str) -> dict[str, str]:
    """The label and value of these controls, if they are drawn and name a model or are set.

    It is what a download's `about` takes.
    """
    notes = _page().notes
    return dict(notes[key] for key in keys if key in notes)


def as_words(given: Value) -> list[str]:
    """A value as the URL holds it."""
    if given is None or given == "":
        return []
    if isinstance(given, bool):
        return [str(given).lower()]
    if isinstance(given, str | int | float):
        return [str(given)]
    return [str(one) for one in given]


def _claim(key: str, scope: Hashable) -> list[str]:
    """Mark a key as in use, and return its words, or none if the visitor has changed its scope."""
    page = _page()
    entry = page.entries.setdefault(key, _Entry([], scope))
    outdated = page.acted and entry.scope != scope
    entry.scope = scope
    page.drawn.add(key)
    return [] if outdated else _read(key)


def _note_if_refused(key: str, label: str, asked: list[str], shown: list[str]) -> None:
    kept = {word.casefold() for word in shown}
    if any(word and word.casefold() not in kept for word in asked):
        _page().link.refused[key] = label


def _address() -> dict[str, list[str]]:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _read(key: str) -> list[str]:
    if key.startswith("_"):
        return _session_keys().get(key, [])
    return st.query_params.get_all(key)


def _write(key: str, words: list[str]) -> None:
    entries = _page().entries
    if key in entries:
        entries[key].words = words
    if words == _read(key):
        return
    store = _session_keys() if key.startswith("_") else st.query_params
    if words:
        store[key] = words
    else:
        del store[key]


def _session_keys() -> dict[str, list[str]]:
    """The keys that start with "_", which stay out of the URL."""
    return private("keys", dict)
