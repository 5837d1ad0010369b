"""Telling the dashboard's owner from its visitors, and what each may read and change."""

import hashlib
import hmac
import os
from dataclasses import dataclass

import streamlit as st

from dashboard.shell.state import private, take_from_address
from nli_core.system.ownership import is_loopback, owner_link, token

AS_OWNER = "If this dashboard is yours, open the link that it printed when it started."
_KEEP_COOKIE = """<script>
document.cookie = "%s=%s; path=/; max-age=2592000; samesite=strict"
    + (location.protocol === "https:" ? "; secure" : "");
</script>"""


@dataclass
class _Identity:
    """What is known of who is in this session."""

    came_with_token: bool = False
    is_owner: bool = False


def _identity() -> _Identity:
    return private("identity", _Identity)


def recognise_owner() -> None:
    """Recognise the owner, by the token in their link or by the cookie that it left.

    The token leaves the address at once, so that the links they copy do not carry it.
    """
    secret = _token()
    proof = hashlib.sha256(secret.encode()).hexdigest()
    cookie_name = f"l1lens-{hashlib.sha256(proof.encode()).hexdigest()[:8]}"
    identity = _identity()
    if _is_secret(take_from_address("token"), secret):
        identity.came_with_token = True
    if identity.came_with_token:
        st.html(_KEEP_COOKIE % (cookie_name, proof), unsafe_allow_javascript=True)
    has_cookie = _is_secret(st.context.cookies.get(cookie_name), proof)
    identity.is_owner = identity.came_with_token or has_cookie


def _is_secret(given: object, secret: str) -> bool:
    return isinstance(given, str) and hmac.compare_digest(given.encode(), secret.encode())


@st.cache_resource(show_spinner=False)
def _token() -> str:
    if "L1LENS_TOKEN" not in os.environ:  # Started by `streamlit run`, which has printed no link.
        link = owner_link(st.get_option("server.address") or "", st.get_option("server.port"))
        print(f"  To open it as its owner: {link}\n", flush=True)
    return token()


def on_loopback() -> bool:
    """Whether the server listens on this machine alone."""
    return is_loopback(st.get_option("server.address") or "")


def is_owner() -> bool:
    """Whether this session has shown the token, or is a program that runs the pages itself."""
    return _identity().is_owner or (on_loopback() and not st.context.headers)


def read_only() -> bool:
    """Whether this session may not upload or train."""
    return not is_owner() and os.environ.get("L1LENS_ALLOW_TRAINING") != "1"


def may_read_essays() -> bool:
    """Whether this session is shown the runs' essays, and the ids of their writers."""
    return is_owner() or os.environ.get("L1LENS_SHARE_TEXT") == "1"
