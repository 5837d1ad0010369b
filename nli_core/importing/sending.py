"""Sending many essays to a model, several at a time, and deciding when failures end the work."""

import random
import time
from collections import Counter
from collections.abc import Mapping
from queue import Empty, SimpleQueue
from threading import Thread

from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted
from nli_core.importing.chat import Chat, Failure, FailureKind, Reply
from nli_core.importing.journal import Journal
from nli_core.system.progress import Progress

# How many essays may fail before the server is taken to be at fault: a number or, if that is
# more, a share of the essays that were answered. One filtered essay must not block the rest.
_TOLERATED: dict[FailureKind, tuple[int, float]] = {
    "about the essay": (5, 1.0),
    "withheld": (5, 0.1),
    "server error": (1, 0.02),
}
_SECONDS_FOR_LAST_REPLIES = 10

Outcome = Reply | Failure | Exception


def send_all(
    chat: Chat, messages: Mapping[str, str], journal: Journal, parallel: int, progress: Progress
) -> dict[str, Failure]:
    """Send each essay's message, and save the replies. Returns the essays that got none, by id.

    Raises `L1LensError` when it is no use going on. What was answered is then in the journal.
    """
    waiting = list(messages)[::-1]
    if journal.rows:  # Otherwise the essays that stopped the last attempt would come first again.
        random.shuffle(waiting)
    requests = _Requests(chat)
    failures: dict[str, Failure] = {}
    progress("Asking", 0, len(messages))
    try:
        for done in range(1, len(messages) + 1):
            # One alone at first, so that a wrong key or model costs one request.
            at_once = max(parallel, 1) if chat.has_replied else 1
            while waiting and requests.under_way < at_once:
                essay_id = waiting.pop()
                requests.start(essay_id, messages[essay_id])
            essay_id, outcome = requests.next_outcome()
            if isinstance(outcome, Exception):
                raise outcome
            if isinstance(outcome, Reply):
                journal.add(essay_id, outcome)
            else:
                failures[essay_id] = outcome
                _stop_if_too_many(chat, failures, outcome.kind, len(journal.rows))
            progress("Asking", done, len(messages))
    except L1LensError:
        _save_last_replies(requests, journal)
        raise
    if len(failures) > len(journal.rows):
        raise _server_at_fault(chat, failures)
    return failures


def commonest_cause(failures: Mapping[str, Failure]) -> str:
    """What the server said most often."""
    causes = Counter(failure.cause for failure in failures.values())
    return causes.most_common(1)[0][0]


class _Requests:
    """The requests that are under way.

    Each has a daemon thread. A thread pool would make Ctrl-C wait for the slowest of them.
    """

    def __init__(self, chat: Chat) -> None:
        self.under_way = 0
        self._chat = chat
        self._outcomes: SimpleQueue[tuple[str, Outcome]] = SimpleQueue()

    def start(self, essay_id: str, message: str) -> None:
        self.under_way += 1
        Thread(target=self._send, args=(essay_id, message), daemon=True).start()

    def _send(self, essay_id: str, message: str) -> None:
        try:
            self._outcomes.put((essay_id, self._chat.ask(message)))
        except Exception as error:
            self._outcomes.put((essay_id, error))

    def next_outcome(self, deadline: float = float("inf")) -> tuple[str, Outcome]:
        """Wait for a request to end. Raises TimeoutError after `deadline`."""
        while time.monotonic() < deadline:
            try:  # In short steps, since Windows does not interrupt a wait.
                outcome = self._outcomes.get(timeout=0.2)
            except Empty:
                continue
            self.under_way -= 1
            return outcome
        raise TimeoutError


def _save_last_replies(requests: _Requests, journal: Journal) -> None:
    """Wait a little for the requests that are under way, since they are paid for."""
    deadline = time.monotonic() + _SECONDS_FOR_LAST_REPLIES
    while requests.under_way:
        try:
            essay_id, outcome = requests.next_outcome(deadline)
        except TimeoutError:
            return
        if isinstance(outcome, Reply):
            journal.add(essay_id, outcome)


def _stop_if_too_many(
    chat: Chat, failures: Mapping[str, Failure], kind: FailureKind, answered: int
) -> None:
    of_kind = {essay_id: one for essay_id, one in failures.items() if one.kind == kind}
    number, share = _TOLERATED[kind]
    if len(of_kind) > max(number, share * answered):
        raise _server_at_fault(chat, of_kind)


def _server_at_fault(chat: Chat, failures: Mapping[str, Failure]) -> L1LensError:
    return L1LensError(
        f"{chat.address} failed on {counted(len(failures), 'essay')} "
        f"({commonest_cause(failures)}). A failure is no answer, so no scores were stored. "
        "Check the server, and your account there."
    )
