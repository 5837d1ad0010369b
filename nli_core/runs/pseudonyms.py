"""Pseudonyms for the essays and writers of a run that keeps no text.

They are keyed hashes, and the key stays on this machine: nobody who is sent the run can try a list
of names against it, while here an id from the corpus still leads to its essay.
"""

import hmac
import secrets
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import platformdirs

from nli_core.corpus.types import Corpus, Essay
from nli_core.errors import L1LensWarning
from nli_core.formatting.wording import listed
from nli_core.languages import is_language
from nli_core.runs.personal import personal_columns
from nli_core.runs.writing import locked
from nli_core.schema import KEPT_PREFIX, RunInfo


def pseudonymised(corpus: Corpus) -> Corpus:
    """The corpus with a pseudonym for each id, each writer and each kept value that names one."""
    pseudonym = pseudonym_function()
    personal = _personal_kept_names(corpus.essays)
    if personal:
        message = f"The kept values of {listed(personal)} identify people, so they are pseudonyms."
        warnings.warn(message, L1LensWarning, stacklevel=3)

    essays = []
    for essay in corpus.essays:
        kept = tuple(
            (name, pseudonym(value) if value and name in personal else value)
            for name, value in essay.kept
        )
        hidden = replace(essay, id=pseudonym(essay.id), writer=pseudonym(essay.writer), kept=kept)
        essays.append(hidden)
    return replace(corpus, essays=essays)


def _personal_kept_names(essays: list[Essay]) -> list[str]:
    table = pd.DataFrame([dict(essay.kept) for essay in essays], dtype="str")
    table = table.add_prefix(KEPT_PREFIX)
    table["writer"] = [essay.writer for essay in essays]
    table["gold"] = [essay.l1 for essay in essays]
    return [column.removeprefix(KEPT_PREFIX) for column in personal_columns(table)]


def hide_unknown_labels(counts: dict[str, int]) -> dict[str, int]:
    """Counts of rare labels, in which a label that is no language is called "label 1" and so on.

    Such a label may be a pupil's name, typed in the wrong column.
    """
    hidden = {}
    for place, (label, count) in enumerate(counts.items(), 1):
        shown = label if is_language(label) else f"label {place}"
        hidden[shown] = count
    return hidden


def as_stored(info: RunInfo) -> Callable[[str], str]:
    """Get the function that turns a corpus's ids and writers into what a run calls them.

    Parameters
    ----------
    info : dict
        The run's `info`.

    Returns
    -------
    callable
        From an id or a writer to its pseudonym, which it gives only on the account that made the
        run. If the run has no pseudonyms, it returns each name as it is.
    """
    return pseudonym_function() if info["corpus"].get("pseudonyms") else str


def pseudonym_function() -> Callable[[str], str]:
    """A function from a name to its pseudonym, which is always the same on this account."""
    key = _secret_key()

    def pseudonym(name: str) -> str:
        digest = hmac.digest(key, name.encode(errors="replace"), "sha256")
        return "anon-" + digest[:7].hex()

    return pseudonym


def _secret_key() -> bytes:
    """This account's key, which is made on first use."""
    key = secrets.token_bytes(32)
    file = platformdirs.user_data_path("l1-lens", False) / "pseudonyms.key"
    with suppress(OSError):  # A key that cannot be kept hides no less.
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        with locked(file.with_suffix(".lock"), wait=5):
            file.touch(0o600)
            if not file.stat().st_size:
                file.write_bytes(key)
            key = file.read_bytes()
    return key
