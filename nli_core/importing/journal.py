"""The answers of an `ask` that has not finished, saved one by one in a file beside the run."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from nli_core.corpus.labels import LabelMap
from nli_core.errors import L1LensError
from nli_core.importing.answers import CUT_OFF, NO_ANSWER, read_answer
from nli_core.importing.chat import Reply
from nli_core.importing.spellings import Spellings
from nli_core.run import Run
from nli_core.runs.folder import beside
from nli_core.runs.writing import locked
from nli_core.schema import OUTSIDE

COLUMNS = ["id", "predicted", "status", "rationale", "response", "served_by"]


class Journal:
    """`rows` has the answers so far, by essay id. Each new one is written to `file` at once."""

    def __init__(self, run: Run, file: Path) -> None:
        self.file = file
        self.rows: dict[str, dict[str, Any]] = {}
        self._known = Spellings(run.labels, LabelMap(None))
        self._keeps_replies = "texts.parquet" in run.info["files"]  # They may quote the essay.
        file.touch(mode=0o600)  # A folder that cannot be written shows now, not after paying.
        for line in file.read_text(encoding="ascii").splitlines():
            with suppress(ValueError):  # A kill may have cut the last line short.
                self.restore(json.loads(line))

    def restore(self, row: dict[str, Any]) -> None:
        """Take an answer that was saved earlier."""
        if row["status"] != "rejected":  # Earlier versions saved the server's failures too.
            self.rows[row["id"]] = row

    def add(self, essay_id: str, reply: Reply) -> None:
        """Read the answer in a reply, and save both."""
        label, status, rationale = read_answer(reply.text, self._known)
        # A reply that breaks off counts only where its answer came first, as a finished value.
        answered_first = label is not None and '"l1"' in reply.text
        if reply.refused:
            label, status = None, NO_ANSWER
        elif reply.cut_off and not answered_first:
            label, status = None, CUT_OFF
        row = {
            "id": essay_id,
            "predicted": label or OUTSIDE,
            "status": status,
            "rationale": rationale if self._keeps_replies else None,
            "response": reply.text if self._keeps_replies else None,
            "served_by": reply.served_by,
        }
        with self.file.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps(row)}")
        self.rows[essay_id] = row


@contextmanager
def open_journal(run: Run, question: dict[str, Any]) -> Iterator[Journal]:
    """The journal of one question about one run, which no other process may use meanwhile.

    Its file is deleted if the block ends well, and kept for the next attempt if it does not.
    """
    about = json.dumps([question, run.labels, run.essays["checksum"].tolist()], sort_keys=True)
    name = f"ask-{hashlib.sha256(about.encode()).hexdigest()[:16]}"
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(beside(run.path, f"{name}.lock")))
        except filelock.Timeout:
            raise L1LensError(
                f"Another process is asking {question['model']} the same about {run.name}, so "
                "nothing was sent. Wait for it to finish."
            ) from None
        journal = Journal(run, beside(run.path, name))
        try:
            yield journal
        except BaseException:
            if journal.file.exists() and not journal.file.stat().st_size:
                journal.file.unlink()
            raise
        journal.file.unlink(missing_ok=True)
