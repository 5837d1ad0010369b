"""Getting a corpus ready to be stored in a run, and recording in the run where it came from."""

import warnings

from nli_core.corpus import Corpus, ReadOptions
from nli_core.errors import Advice, L1LensWarning, Message
from nli_core.runs.pseudonyms import pseudonymised
from nli_core.runs.writing import Draft


def prepare_corpus(corpus: Corpus, keep_text: bool) -> Corpus:
    """Warn of whatever reading skipped or assumed, and use pseudonyms if no text is kept."""
    notes = list(corpus.notes)
    if corpus.skipped:
        notes.append(_skipped_note(corpus))
    for note in notes:
        warnings.warn(L1LensWarning(note), stacklevel=3)
    return pseudonymised(corpus) if _needs_pseudonyms(corpus, keep_text) else corpus


def _skipped_note(corpus: Corpus) -> Message:
    counts = ", ".join(f"{count} ({reason})" for reason, count in corpus.skipped.items())
    note = Message(f"Skipped while reading: {counts}.")
    if corpus.skipped_rows:
        note += Advice(" `l1lens inspect --skipped` lists the rows.", python="")
    return note


def _needs_pseudonyms(corpus: Corpus, keep_text: bool) -> bool:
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
        "pseudonyms": _needs_pseudonyms(corpus, keep_text),
    }
    if corpus.licence:
        draft.text(
            "NOTICE.md",
            f"# {corpus.name}\n\nThe weights, predictions and counts in this folder were computed "
            f"from {corpus.name}, and are under its licence.\n\n"
            f"- Credit: {corpus.credit}\n- Licence: {corpus.licence}\n"
            f"- Essay text: {'included' if keep_text else 'not included'}\n",
        )
