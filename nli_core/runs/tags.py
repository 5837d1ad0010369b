"""The tags and notes that a user gives to a run's essays.

Each row of their file names its essay twice: by id, and by a fingerprint. The fingerprint finds
the essay after a spreadsheet has turned the id 007 into 7, and keeps a tag from passing to
another essay when the run is trained again on other data.
"""

import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.formatting.wording import counted, listed
from nli_core.runs.stored import StoredRun
from nli_core.runs.tag_file import COLUMNS, Row, editing_rows, read_rows, tags_path

_TEXT_PART = 11
"""A fingerprint starts with this many characters for the essay's text. The rest are for its id."""

_NUMBER_OR_DATE = re.compile(r"[\d\W]+(e[\d\W]+)?|\d+-\w{3}|\w{3}-\d+|true|false", re.IGNORECASE)


@dataclass(frozen=True)
class Annotation:
    """One essay's tags and note."""

    tags: tuple[str, ...] = ()
    note: str = ""


def read_tags(run: StoredRun) -> pd.DataFrame:
    """Return `id, tag, note`, with a row for each essay and tag. See `Run.tags`."""
    annotations, warning = read_annotations(run)
    if warning:
        warnings.warn(warning, L1LensWarning, stacklevel=3)
    records = [
        (essay_id, tag, annotation.note or None)
        for essay_id, annotation in annotations.items()
        for tag in annotation.tags or [None]
    ]
    return pd.DataFrame(records, columns=["id", "tag", "note"], dtype="str")


def read_annotations(run: StoredRun) -> tuple[dict[str, Annotation], str | None]:
    """Return each annotated essay's tags and note by its id, and any warning about the file."""
    file = tags_path(run.path)
    rows, guessed_encoding = read_rows(file)
    if not rows:
        return {}, None
    essays, spellings = _EssayFinder(run.essays), _spellings(rows)
    by_essay, unmatched = defaultdict(list), []
    for row in rows:
        essay_id = essays.find(row)
        if row["tag"] or row["note"]:
            if essay_id is None:
                unmatched.append(quoted(row["id"]))
            else:
                by_essay[essay_id].append(row)
    annotations = {essay_id: _merge(own, spellings) for essay_id, own in by_essay.items()}
    doubts = []
    if unmatched:
        doubts.append(
            f"Not counted: {counted(len(unmatched), 'row')} of {file}, for "
            f"{listed(dict.fromkeys(unmatched), 3)}. This run has no such essay, or has another "
            "text under that id. To use such a row, correct its id and empty its fingerprint."
        )
    if guessed_encoding:
        doubts.append(
            f"{file} is not Unicode, and was read as {guessed_encoding}. If accents look wrong, "
            "save it as “CSV UTF-8” before you tag again."
        )
    return annotations, " ".join(doubts) or None


def set_tags(run: StoredRun, essay_id: str, tags: Sequence[str], note: str | None = None) -> None:
    """Replace an essay's tags, and its note if one is given. See `Run.tag`."""
    is_list = isinstance(tags, Iterable) and not isinstance(tags, str)
    given = tuple(tags) if is_list else ()
    if not is_list or not all(isinstance(tag, str) for tag in given):
        raise L1LensError(
            f"Tags must be a list of strings, such as ['capitals'], and not {tags!r}."
        )
    if note is not None and not isinstance(note, str):
        raise L1LensError(f"A note must be a string, and not {note!r}.")
    _change(run, essay_id, lambda saved: Annotation(given, saved.note if note is None else note))


def save_edit(run: StoredRun, essay_id: str, before: Annotation, after: Annotation) -> None:
    """Save what a user changed from `before` to `after`, and keep what was saved meanwhile.

    The essay may be open in two tabs. Tags are added and removed one by one, and where both
    tabs changed the note, it gets both texts.
    """

    def apply(saved: Annotation) -> Annotation:
        removed = set(before.tags) - set(after.tags)
        kept = [tag for tag in saved.tags if tag not in removed]
        added = [tag for tag in after.tags if tag not in before.tags]
        if after.note == before.note:
            note = saved.note
        elif saved.note == before.note or saved.note in after.note:
            note = after.note
        else:
            note = f"{saved.note}\n{after.note}"
        return Annotation((*kept, *added), note)

    _change(run, essay_id, apply)


def _change(run: StoredRun, essay_id: str, change: Callable[[Annotation], Annotation]) -> None:
    """Rewrite one essay's rows, in their place in the file."""
    essays = _EssayFinder(run.essays)
    if not isinstance(essay_id, str) or essay_id not in essays.l1s:
        raise L1LensError(f"The run has no essay {essay_id!r}. Ids are text, as in `essays`.")
    with editing_rows(run.path) as rows:
        own, others, place = [], [], len(rows)
        for number, row in enumerate(rows):
            found = essays.find(row)
            if found is not None:
                row.update(essays.cells(found))  # This undoes what a spreadsheet did to the id.
            if found == essay_id:
                own.append(row)
                place = min(place, number)
            else:
                others.append(row)
        changed = change(_merge(own, _spellings(rows)))
        tags = _distinct(changed.tags, _spellings(others))
        new = _rows_for(tags, changed.note.strip(), own)
        others[place:place] = [row | essays.cells(essay_id) for row in new]
        rows[:] = others


def _rows_for(tags: Sequence[str], note: str, old: list[Row]) -> list[Row]:
    """An essay's rows: one for each tag, with the note on the first so that it is edited once.

    What the user wrote in further columns stays, even on a row that loses its tag.
    """
    rows, missing = [], {_fold(tag): tag for tag in tags}
    for row in old:
        tag = missing.pop(_fold(row["tag"]), "")
        if tag or any(cell for name, cell in row.items() if name not in COLUMNS):
            rows.append(row | {"tag": tag, "note": ""})
    rows += [{"tag": tag} for tag in missing.values()]
    if note:
        rows = rows or [{}]
        rows[0]["note"] = note
    return rows


def _merge(rows: list[Row], spellings: dict[str, str]) -> Annotation:
    notes = dict.fromkeys(row["note"] for row in rows if row["note"])
    return Annotation(_distinct((row["tag"] for row in rows), spellings), "\n".join(notes))


def _tidy(tag: str) -> str:
    return " ".join(tag.split())


def _fold(tag: str) -> str:
    return _tidy(tag).casefold()


def _spellings(rows: list[Row]) -> dict[str, str]:
    """The first spelling of each tag. Tags that differ only in case or spacing are one tag."""
    return {_fold(row["tag"]): _tidy(row["tag"]) for row in reversed(rows)}


def _distinct(tags: Iterable[str], spellings: dict[str, str]) -> tuple[str, ...]:
    distinct: dict[str, str] = {}
    for tag in tags:
        if tag.strip():
            distinct.setdefault(_fold(tag), spellings.get(_fold(tag), _tidy(tag)))
    return tuple(distinct.values())


class _EssayFinder:
    """Finds the essay that a row of the file is about."""

    def __init__(self, essays: pd.DataFrame) -> None:
        ids = essays["id"].tolist()
        self.l1s = dict(zip(ids, essays["gold"].tolist(), strict=True))
        self._fingerprints = dict(zip(ids, map(_fingerprint, ids, essays["checksum"]), strict=True))
        self._by_fingerprint = {mark: essay_id for essay_id, mark in self._fingerprints.items()}
        self._by_text, self._by_loose_id = defaultdict(list), defaultdict(list)
        for essay_id, mark in self._fingerprints.items():
            self._by_text[mark[:_TEXT_PART]].append(essay_id)
            self._by_loose_id[_loose_id(essay_id)].append(essay_id)

    def cells(self, essay_id: str) -> Row:
        """The cells that name an essay."""
        fingerprint = self._fingerprints[essay_id]
        return {"id": essay_id, "l1": self.l1s[essay_id], "fingerprint": fingerprint}

    def find(self, row: Row) -> str | None:
        """The id of the row's essay, or None if the run lacks it or it is in doubt."""
        written, fingerprint = row["id"], row["fingerprint"].lower()
        named = written if written in self.l1s else _only(self._by_loose_id[_loose_id(written)])
        if not fingerprint:  # The user added the row.
            return named
        original = self._by_fingerprint.get(fingerprint)
        if original is None:  # The run was made again, with other ids or other texts.
            same_text = _only(self._by_text[fingerprint[:_TEXT_PART]])
            # A bare number may be just a row's, which another corpus has too.
            is_edited = named and not named.isdigit() and self.l1s[named] == row["l1"]
            return same_text or (named if is_edited else None)
        if _loose_id(written) == _loose_id(original):
            return original
        if named is None and _NUMBER_OR_DATE.fullmatch(written):  # A spreadsheet rewrote the id.
            return original
        return named  # The user copied a row, and typed another id in it.


def _fingerprint(essay_id: str, checksum: str) -> str:
    """Letters and digits for an essay's text and id. The first letter keeps them text."""
    id_part = f"{zlib.crc32(essay_id.encode(errors='replace')):08x}"
    # Predictions that were imported without their essays have only ids.
    text_part = f"t{checksum}" if checksum else f"id-{id_part}"
    return text_part[:_TEXT_PART] + id_part


def _loose_id(essay_id: str) -> str:
    """An id without its letter case and leading zeros, which people and spreadsheets drop."""
    return essay_id.strip().casefold().lstrip("0")


def _only(candidates: list[str]) -> str | None:
    return candidates[0] if len(candidates) == 1 else None
