"""The `Collector`, which checks each layout's rows, and keeps or skips them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from nli_core.corpus import limits
from nli_core.corpus.columns import TableError
from nli_core.corpus.labels import (
    LabelMap,
    judge_labels,
    one_spelling,
    review_labels,
    too_many_labels,
)
from nli_core.corpus.messages import CONTROLS, quoted
from nli_core.corpus.types import Corpus, Essay, FoundLabel, Place, SkippedRow
from nli_core.corpus.writers import fill_in_writers, writers_in_names
from nli_core.errors import Message, Option
from nli_core.languages import tidy
from nli_core.options import NO_COLUMN, ReadOptions

NO_TEXT = "no text"
TOO_LONG = f"over {limits.MAX_ESSAY_CHARACTERS:,} characters"
UNREADABLE = "unreadable file"
NO_FILE = "file not found"

_BLANKS = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "<NA>"}
_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)")
_MOST_NOTES = 3
_MOST_SPELLINGS = 50 * limits.MAX_LABELS


def clean_text(text: str) -> str:
    """An essay as a run stores it, the same however its file was saved."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "").removeprefix("\ufeff").strip()
    return "" if text in _BLANKS else text.encode("utf-8", "replace").decode()


def clean_value(value: str | None) -> str | None:
    """An id, writer, prompt or level on one line, or None for any spelling of a blank."""
    line = CONTROLS.sub(" ", (value or "").replace("\0", ""))
    line = " ".join(line.encode("utf-8", "replace").decode().split())
    if line in _BLANKS or _FORMULA_ERROR.fullmatch(line):
        return None
    return unicodedata.normalize("NFKC" if line.isdecimal() else "NFC", line)


class Collector:
    """Takes a layout's rows, and keeps each as an essay or records why it was left out."""

    def __init__(self, options: ReadOptions, default_words: int = 0) -> None:
        self.min_words = default_words if options.min_words is None else options.min_words
        self.mapping = LabelMap(options.labels)
        self._no_writers = (options.writer_column or "").casefold() == NO_COLUMN
        self.essays: list[Essay] = []
        self.places: list[Place] = []
        """Where each of `essays` was found."""
        self.notes: list[str] = []
        self.found_labels: list[FoundLabel] = []
        self._skipped: list[SkippedRow] = []
        self._notes_by_reason: Counter[str] = Counter()

    def skip(self, reason: str, place: Place, value: str = "", note: str | None = None) -> None:
        """Record a row that is left out, with a note for the first few of its kind."""
        self._skipped.append(SkippedRow(*place, reason, value[: limits.MAX_LABEL_CHARACTERS]))
        if note and self._notes_by_reason[reason] < _MOST_NOTES:
            self._notes_by_reason[reason] += 1
            self.notes.append(note)

    def add(self, place: Place, row: Essay) -> None:
        """Offer one row, with its cells as typed. Its label is judged later, among the others."""
        text = clean_text(row.text)
        reason = self.why_unusable(text)
        if reason:
            self.skip(reason, place)
            return
        l1 = tidy(row.l1.encode("utf-8", "replace").decode())[: 2 * limits.MAX_LABEL_CHARACTERS]
        writer, prompt, level = map(clean_value, (row.writer, row.prompt, row.level))
        essay = replace(row, text=text, l1=l1, writer=writer or "", prompt=prompt, level=level)
        self.essays.append(essay)
        self.places.append(place)

    def why_unusable(self, text: str) -> str | None:
        """Why a cleaned text cannot be an essay, if it cannot."""
        if len(text) > limits.MAX_ESSAY_CHARACTERS:
            return TOO_LONG
        if not re.search(r"[^\W_]", text):
            return NO_TEXT
        if self.min_words > 0 and len(text.split(None, self.min_words)) < self.min_words:
            return f"under {self.min_words} words"
        return None

    def drop(self, faults: Iterable[tuple[str, str] | None]) -> None:
        """Leave out essays that were added, given a reason and a value, or None, for each."""
        rows = list(zip(self.essays, self.places, faults, strict=True))
        for _, place, fault in rows:
            if fault:
                self.skip(fault[0], place, fault[1])
        self.essays = [essay for essay, _, fault in rows if not fault]
        self.places = [place for _, place, fault in rows if not fault]

    def corpus(self, name: str, settle: Callable[[], None] | None = None, **about: Any) -> Corpus:
        """The finished corpus. `about` are further fields of `Corpus`.

        `settle` is the layout's own last step, on the essays that have a usable label.
        """
        self._settle_labels()
        if settle:
            settle()
        skipped = dict(Counter(row.reason for row in self._skipped))
        if not self.essays:
            raise self._nothing_left(name, skipped, is_table="header" in about)
        essays = _one_spelling_each(self.essays)
        if not (self._no_writers or any(essay.writer for essay in essays)):
            essays = writers_in_names(essays, self.places, self.notes)
        return Corpus(
            name,
            self._settle_split(fill_in_writers(essays, self.notes, declined=self._no_writers)),
            writers_known=2 * sum(bool(essay.writer) for essay in essays) > len(essays),
            skipped=skipped,
            skipped_rows=sorted(self._skipped, key=lambda row: (row.file, row.row or 0)),
            notes=self.notes,
            found_labels=self.found_labels,
            spellings={
                one.typed: one.label
                for one in self.found_labels
                if one.label and one.label.casefold() != one.typed.casefold()
            },
            **about,
        )

    def _settle_labels(self) -> None:
        """Turn each L1 as typed into its label, and leave out the essays that have none."""
        rows = Counter(essay.l1 for essay in self.essays)
        # Judging is slow, and thousands of spellings are too many labels whatever they become.
        found = judge_labels(rows, self.mapping) if len(rows) <= _MOST_SPELLINGS else []
        labels = {one.label: None for one in found if one.label} if found else rows
        if len(labels) > limits.MAX_LABELS:
            raise TableError(too_many_labels(labels, Option("l1_column")), found_labels=found)
        self.found_labels = found
        self.notes.extend(review_labels(found, self.mapping))
        faults = {one.typed: (one.remark, one.typed) for one in found if not one.label}
        self.drop([faults.get(essay.l1) for essay in self.essays])
        names = {one.typed: one.label for one in found if one.label}
        self.essays = [replace(essay, l1=names[essay.l1]) for essay in self.essays]

    def _nothing_left(self, name: str, skipped: dict[str, int], is_table: bool) -> TableError:
        reasons = ", ".join(f"{reason}: {n:,}" for reason, n in skipped.items())
        cause = f"everything was skipped ({reasons})" if reasons else "it has no rows"
        remedy = self.notes[0] if self.notes else "Check that these are the right files."
        if is_table:
            remedy = Message(
                "Check the table, and ", Option("text_column"), " and ", Option("l1_column"), "."
            )
        problem = f"{quoted(name)} has no usable essays: {cause}. "
        return TableError(problem, remedy, found_labels=self.found_labels)

    def _settle_split(self, essays: list[Essay]) -> list[Essay]:
        """The essays, without their split if it lacks a test part or a training part."""
        parts = {essay.split for essay in essays}
        if parts == {None} or ("test" in parts and len(parts) > 1):
            return essays
        lacking = "training" if "test" in parts else "test"
        self.notes.append(
            f"The split has no {lacking} essays, so it is ignored and folds are used."
        )
        return [replace(essay, split=None) for essay in essays]


def _one_spelling_each(essays: list[Essay]) -> list[Essay]:
    """Prompts, levels and kept values that differ only in case or spacing are one."""
    prompts = one_spelling(essay.prompt or "" for essay in essays)
    levels = one_spelling(essay.level or "" for essay in essays)
    columns = {
        name: one_spelling(essay.kept[at][1] or "" for essay in essays)
        for at, (name, _) in enumerate(essays[0].kept)
    }
    return [
        replace(
            essay,
            prompt=essay.prompt and prompts[essay.prompt],
            level=essay.level and levels[essay.level],
            kept=tuple((name, value and columns[name][value]) for name, value in essay.kept),
        )
        for essay in essays
    ]
