"""A corpus on its way into a run, and what the run records about it."""

import warnings

from nli_core.corpus import Corpus, ReadOptions
from nli_core.errors import Advice, L1LensWarning, Message
from nli_core.runs.pseudonyms import pseudonymised
from nli_core.runs.writing import Draft


def admit(corpus: Corpus, keep_text: bool) -> Corpus:
    """Warn of whatever reading skipped or assumed, and give the corpus as a run may know it."""
    skipped = ", ".join(f"{count} ({reason})" for reason, count in corpus.skipped.items())
    listing = Advice(" `l1lens inspect --skipped` lists the rows.", python="")
    counts = Message(f"Skipped while reading: {skipped}.", listing if corpus.skipped_rows else "")
    for note in [*corpus.notes, counts] if skipped else corpus.notes:
        warnings.warn(L1LensWarning(note), stacklevel=3)
    return pseudonymised(corpus) if _is_hidden(corpus, keep_text) else corpus


def _is_hidden(corpus: Corpus, keep_text: bool) -> bool:
    """The ids of a corpus that anyone can fetch are its publishers' own pseudonyms."""
    return not keep_text and corpus.fetch_name is None


def write_corpus(draft: Draft, corpus: Corpus, options: ReadOptions, keep_text: bool) -> None:
    """Record where the essays came from, and under what licence."""
    draft.info["corpus"] = {
        "name": corpus.name,
        "checksum": corpus.checksum,
        "layout": corpus.layout,
        "licence": corpus.licence,
        "credit": corpus.credit,
        "description": corpus.description,
        "fetch_name": corpus.fetch_name,
        "skipped": dict(corpus.skipped),
        "options": options.recorded(),
        "writers_known": corpus.writers_known,
        "pseudonyms": _is_hidden(corpus, keep_text),
    }
    if corpus.licence:
        draft.text(
            "NOTICE.md",
            f"# {corpus.name}\n\nThe weights, predictions and counts in this folder were computed "
            f"from {corpus.name}, and are under its licence.\n\n"
            f"- Credit: {corpus.credit}\n- Licence: {corpus.licence}\n"
            f"- Essay text: {'included' if keep_text else 'not included'}\n",
        )
