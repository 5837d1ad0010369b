"""The one store of a page's state: its URL, and beside it what must never reach a URL.

Each control reads its value from the URL under its `key`, and writes back what it really shows.
A value that is not on offer falls back to the default, defaults are left out, and a key goes when
its control does. So the screen, the link and the downloads cannot disagree.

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
class _Page:
    name: str | None = None
    entries: dict[str, _Entry] = field(default_factory=dict)
    drawn: set[str] = field(default_factory=set)
    notes: dict[str, tuple[str, str]] = field(default_factory=dict)
    pending: set[str] = field(default_factory=set)
    acted: bool = False
    """Whether the visitor changed something here, rather than arriving by a link or by Back."""


def _page() -> _Page:
    return st.session_state.setdefault("page-state", _Page())


@contextmanager
def page_state(name: str) -> Iterator[None]:
    """The block in which a page draws itself."""
    if _page().name != name:
        st.session_state["page-state"] = _Page(name)
    page = _page()
    collect()
    page.drawn, page.notes = set(), {}
    try:
        yield
    except Exception:  # The page stopped short, so the keys that it did not reach stay.
        page.acted = False
        raise
    for key in set(page.entries) - page.drawn:
        _write(key, [])
        del page.entries[key]
    page.acted = False
    page.pending.clear()  # A download whose button has gone must not start when it comes back.


def private(name: str, make: Callable[[], T], subject: Hashable = None) -> T:
    """The session's own object of that name. `make` gives a new one when `subject` changes."""
    kept = st.session_state.setdefault("private", {})
    if name not in kept or kept[name][0] != subject:
        kept[name] = subject, make()
    return kept[name][1]


def value(key: str) -> str | None:
    """What a key holds, unchecked. A page's own keys go through `remembered`."""
    return next(reversed(_read(key)), None)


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
    found = words[-1] if words and (options is None or words[-1] in options) else None
    _write(key, as_words(found))
    return found


def control(
    key: str,
    read: Callable[[list[str]], T],
    default: T,
    *,
    widget: object,
    scope: Hashable = None,
    explicit: bool = False,
) -> T:
    """The value of the widget that is about to be drawn with `key` and `on_change=collect`.

    `read` turns the URL's words into a value, or raises ValueError. `widget` is whatever makes it
    another widget when it changes, such as its options. The value is dropped when the visitor
    changes `scope`. An `explicit` value stays in the URL even when it is the default.
    """
    words = _claim(key, scope)
    try:
        shown = read(words) if words else default
    except ValueError:
        shown = default
    _write(key, as_words(shown) if explicit or shown != default else [])  # type: ignore[arg-type]
    entry, session = _page().entries[key], st.session_state
    if entry.widget != widget or key not in session or session[key] != shown:
        session[key] = shown
    entry.widget, entry.shown = widget, shown
    return shown


def collect() -> None:
    """Move what the visitor changed in the widgets to the URL."""
    page, session = _page(), st.session_state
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


def note(key: str, label: str, text: str) -> None:
    """Say what a control is set to, for `settings`."""
    _page().notes[key] = (label, text)


def settings(*keys: str) -> dict[str, str]:
    """The label and value of these controls, if they are drawn and name a model or are set.

    It is what a download's `about` takes.
    """
    return dict(_page().notes[key] for key in keys if key in _page().notes)


def as_words(given: Value) -> list[str]:
    """A value as the URL holds it."""
    if given is None or given == "":
        return []
    if isinstance(given, bool):
        return [str(given).lower()]
    return [str(given)] if isinstance(given, str | int | float) else [str(one) for one in given]


def _claim(key: str, scope: Hashable) -> list[str]:
    page = _page()
    entry = page.entries.setdefault(key, _Entry([], scope))
    outdated = page.acted and entry.scope != scope
    entry.scope = scope
    page.drawn.add(key)
    return [] if outdated else _read(key)


def _read(key: str) -> list[str]:
    if key.startswith("_"):
        return _unlinked().get(key, [])
    return st.query_params.get_all(key)


def _write(key: str, words: list[str]) -> None:
    if entry := _page().entries.get(key):
        entry.words = words
    if words == _read(key):
        return
    store = _unlinked() if key.startswith("_") else st.query_params
    if words:
        store[key] = words
    else:
        del store[key]


def _unlinked() -> dict[str, list[str]]:
    return private("keys", dict)
