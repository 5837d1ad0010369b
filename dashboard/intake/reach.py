"""Which jobs and runs this session may touch: the owner all, and a visitor only their own.

A visitor is known by a random cookie, so that their work is still theirs after a reload.
"""

import hashlib
import re
import secrets
from pathlib import Path

import streamlit as st

from dashboard import shell
from nli_core.jobs import Job
from nli_core.jobs.visitors import visitor_of
from nli_core.run import Run
from nli_core.system import paths

_COOKIE = "l1lens-visitor"
_SET_COOKIE = """<script>
document.cookie = "%s=%s; path=/; max-age=2592000; samesite=strict"
    + (location.protocol === "https:" ? "; secure" : "");
</script>"""


def remember_visitor() -> None:
    """Give a visitor's browser its cookie."""
    if not shell.is_owner():
        st.html(_SET_COOKIE % (_COOKIE, _secret()), unsafe_allow_javascript=True)


def visitor() -> str | None:
    """What this visitor's jobs and runs are marked with. None for the owner."""
    if shell.is_owner():
        return None
    return hashlib.sha256(_secret().encode()).hexdigest()


def _secret() -> str:
    def from_cookie_or_new() -> str:
        cookie = st.context.cookies.get(_COOKIE)
        if isinstance(cookie, str) and re.fullmatch(r"[0-9a-f]{48}", cookie):
            return cookie
        return secrets.token_hex(24)

    return shell.private("visitor-secret", from_cookie_or_new)


def owns_job(job: Job) -> bool:
    """Whether this session may watch, cancel and retry a job."""
    return shell.is_owner() or (not shell.read_only() and job.visitor == visitor())


def owns_run(path: Path) -> bool:
    """Whether this session may add to a run."""
    return shell.is_owner() or (not shell.read_only() and visitor_of(path) == visitor())


def is_shipped(path: Path) -> bool:
    """Whether this is the run that comes with L1 Lens. It is public, and is never changed."""
    return path.resolve() == paths.SHIPPED_RUN.resolve()


def with_real_ids(run: Run) -> Run:
    """A run as the work on it will see it. Only for the shipped run and the session's own."""
    return run if shell.may_read_essays() else Run.open(run.path)
