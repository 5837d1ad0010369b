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

from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensWarning
from nli_core.languages import is_language
from nli_core.runs.writing import locked
from nli_core.schema import RunInfo
from nli_core.wording import listed

_MEASUREMENT = r"[-+]?\d{1,4}([.,]\d+)?"


def pseudonymised(corpus: Corpus) -> Corpus:
    """The corpus with a pseudonym for each id, each writer and each kept value that names one."""
    hide, essays = _hider(), corpus.essays
    kept = pd.DataFrame([dict(essay.kept) for essay in essays], dtype="str")
    writers = pd.Series([essay.writer for essay in essays])
    personal = [name for name in kept if names_people(kept[name], writers)]
    if personal:
        message = f"The kept values of {listed(personal)} identify people, so they are pseudonyms."
        warnings.warn(message, L1LensWarning, stacklevel=3)
    hidden = [
        replace(
            essay,
            id=hide(essay.id),
            writer=hide(essay.writer),
            kept=tuple((n, hide(v) if v and n in personal else v) for n, v in essay.kept),
        )
        for essay in essays
    ]
    return replace(corpus, essays=hidden)


def without_strays(labels: dict[str, int]) -> dict[str, int]:
    """Counts of rare labels. One that is no language may be a name typed in the wrong column."""
    numbered = enumerate(labels.items(), 1)
    return {l1 if is_language(l1) else f"label {place}": n for place, (l1, n) in numbered}


def as_stored(info: RunInfo) -> Callable[[str], str]:
    """A function from an id or a writer in a run's corpus to what the run calls it."""
    return _hider() if info["corpus"].get("pseudonyms") else str


def names_people(values: pd.Series, writers: pd.Series) -> bool:
    """Whether a kept column holds addresses, or words that mostly belong to one writer each."""
    values = values.dropna()
    if values.str.contains("@").any():
        return True
    own = writers.groupby(values).transform("nunique").dropna() == 1
    return own.mean() > 0.5 and values.str.fullmatch(_MEASUREMENT).mean() < 0.5


def _hider() -> Callable[[str], str]:
    key = secrets.token_bytes(32)
    file = platformdirs.user_data_path("l1-lens", False) / "pseudonyms.key"
    with suppress(OSError):  # A key that cannot be kept hides no less.
        file.parent.mkdir(parents=True, exist_ok=True)
        with locked(file.with_suffix(".lock"), wait=5):
            file.touch(0o600)
            if not file.stat().st_size:
                file.write_bytes(key)
            key = file.read_bytes()
    return lambda name: (
        "anon-" + hmac.digest(key, name.encode(errors="replace"), "sha256")[:7].hex()
    )
