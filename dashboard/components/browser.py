"""Mounts the small browser-side components in `web/`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard import shell

_WEB = Path(__file__).parent / "web"


def _read(file_name: str) -> str:
    return (_WEB / file_name).read_text(encoding="utf-8")


@cache
def _component(name: str, html: str) -> Callable[..., Any]:
    css = _read(f"{name}.css")
    js = _read("shared.js") + _read(f"{name}.js")
    return st.components.v2.component(f"l1lens_{name}", html=html, css=css, js=js)


def mount(
    name: str, html: str, data: dict[str, Any], key: str, on_pick: Callable[[Any], None] | None
) -> None:
    """Draw `web/<name>.js`. What the user picks goes to `on_pick` before the page runs again."""

    def picked() -> None:
        value = shell.widget_value(key).get("picked")
        if on_pick is not None and value is not None:
            on_pick(value)

    _component(name, html)(data=data, key=key, on_picked_change=picked)
