"""Work of several seconds that goes on while the visitor reads the rest of the page."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

import streamlit as st

from dashboard import shell
from nli_core.system.progress import Progress

T = TypeVar("T")

_SECONDS_BETWEEN_LOOKS = 1


class Task(Generic[T]):
    """A function that runs in the session's own worker thread. It must draw nothing.

    `subject` says what the work is about, such as an essay and a model.
    """

    def __init__(self, subject: Hashable, work: Callable[[Progress], T]) -> None:
        self.subject = subject
        self.stage = ""
        self.share_done = 0.0
        worker = shell.private("worker", lambda: ThreadPoolExecutor(1, "background"))
        self.future: Future[T] = worker.submit(work, self._report)

    def _report(self, stage: str, done: int, total: int) -> None:
        self.stage = stage
        self.share_done = min(done / max(total, 1), 1.0)

    def is_done(self, within: float = 0) -> bool:
        """Whether the work has ended, after waiting at most `within` seconds for it."""
        return bool(wait([self.future], timeout=within).done)


def start(name: str, subject: Hashable, work: Callable[[Progress], T]) -> Task[T]:
    """Return the session's task of that name, which starts anew when `subject` changes.

    The task that it replaces is dropped if it has not begun, so quick clicks leave no queue.
    """
    tasks: dict[str, Task] = shell.private("tasks", dict)
    if name in tasks and tasks[name].subject != subject:
        tasks.pop(name).future.cancel()
    if name not in tasks:
        tasks[name] = Task(subject, work)
    return tasks[name]


@st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
def show_progress(task: Task, doing: str) -> None:
    """Draw a task's progress, and draw the whole page again when it has ended."""
    if task.is_done():
        st.rerun()
    stage = f" {shell.md(task.stage)}…" if task.stage else ""
    st.progress(task.share_done, text=f":small[{doing}{stage}]")
