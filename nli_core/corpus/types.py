"""What every reader returns."""

import hashlib
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

CORPUS_COLUMN = "corpus"
"""The kept column that says which of several corpora an essay is from."""


class Mark(NamedTuple):
    """One of an examiner's corrections: its characters in the essay and in the corrected text."""

    start: int
    end: int
    new_start: int
    new_end: int
    code: str | None


@dataclass(frozen=True, slots=True)
class Correction:
    """An essay as someone corrected it."""

    text: str
    marks: tuple[Mark, ...] | None = None
    """Where it was changed, in order, if the corpus says so."""


@dataclass(frozen=True, slots=True)
class Essay:
    """One text. Its `id` is unique in the corpus, and its line endings are `\\n`."""

    id: str
    text: str
    l1: str
    writer: str
    prompt: str | None = None
    level: str | None = None
    split: str | None = None
    """`train`, `dev` or `test` when the corpus has a split of its own."""
    kept: tuple[tuple[str, str | None], ...] = ()
    """The name and the value of each column in `ReadOptions.keep_columns`."""
    correction: Correction | None = None
    """None if nobody corrected the essay, which does not make it free of errors."""


class Place(NamedTuple):
    """Where an essay is: a file or a sheet and, in a table, its row."""

    file: str
    row: int | None = None
    """As a spreadsheet numbers it. In a DataFrame, the position from 1."""
    line: int | None = None
    """Where the row starts in a text file, as an editor numbers it."""


@dataclass(frozen=True, slots=True)
class SkippedRow:
    """A row or a file that was left out. Its first three fields are those of `Place`."""

    file: str
    row: int | None
    line: int | None
    reason: str
    value: str = ""
    """The label, id or file name at fault, if one is. Never the essay."""


@dataclass(frozen=True, slots=True)
class FoundLabel:
    """One spelling of an L1 in the files, and what became of it."""

    typed: str
    label: str | None
    """None if its rows were left out."""
    rows: int
    """How many rows with a usable text have it."""
    remark: str = ""
    """Why its rows were left out, or what is doubtful about it."""


@dataclass(frozen=True)
class Corpus:
    """The essays of one corpus, and what was understood while reading it."""

    name: str
    essays: list[Essay]
    layout: str = "table"
    language: str | None = None
    """The language that the essays are written in, where the layout states it."""
    licence: str | None = None
    credit: str | None = None
    description: str | None = None
    fetch_name: str | None = None
    """The name under which `l1lens fetch` knows this corpus."""
    skipped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    """Each label that the files spell in another way, such as `DEU`, and what it became."""
    header: list[str] = field(default_factory=list)
    """Every column, where the corpus is a table."""
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was used for each role, such as `text` and `l1`."""
    skipped_rows: list[SkippedRow] = field(default_factory=list)
    """What `skipped` counts, one by one."""
    found_labels: list[FoundLabel] = field(default_factory=list)
    """Every spelling of an L1, the commonest first."""
    other_columns: list[str] = field(default_factory=list)
    """The columns that have no role, which `ReadOptions.keep_columns` can keep."""
    shared_columns: list[str] = field(default_factory=list)
    """The columns that the corpus and a joined table both have."""
    writers_known: bool = True
    """False if the files do not say who wrote most essays, which then count as a writer each."""
    parts: dict[str, "Corpus"] = field(default_factory=dict)
    """For several corpora, what is known of each, by its name and without its essays."""

    @property
    def checksum(self) -> str:
        """A SHA-256 of the content, the same however the file was saved."""
        digest = hashlib.sha256()
        for essay in self.essays:
            digest.update(f"{essay.id}\0{essay.l1}\0{text_checksum(essay.text)}\0".encode())
        return digest.hexdigest()


def summarise(corpus: Corpus) -> dict[str, Any]:
    """What was understood, as the record of `l1lens inspect --json`."""
    labels = Counter(essay.l1 for essay in corpus.essays)
    return {
        "essays": len(corpus.essays),
        "writers": len({essay.writer for essay in corpus.essays}),
        "labels": dict(sorted(labels.items(), key=lambda item: (-item[1], item[0]))),
        "skipped": dict(sorted(corpus.skipped.items())),
        "writers_known": corpus.writers_known,
        "corpora": dict(
            Counter(dict(e.kept)[CORPUS_COLUMN] for e in corpus.essays if corpus.parts)
        ),
        "name": corpus.name,
        "layout": corpus.layout,
        "language": corpus.language,
        "licence": corpus.licence,
        "columns": corpus.columns,
        "spellings": corpus.spellings,
        "corrected": sum(essay.correction is not None for essay in corpus.essays),
        "prompts": len({essay.prompt for essay in corpus.essays} - {None}),
        "levels": sorted({essay.level for essay in corpus.essays if essay.level}),
        "split": dict(Counter(essay.split for essay in corpus.essays if essay.split)),
        "notes": corpus.notes,
        "found_labels": [asdict(found) for found in corpus.found_labels],
        "skipped_rows": [asdict(row) for row in corpus.skipped_rows],
        "other_columns": corpus.other_columns,
        "kept_columns": [name for essay in corpus.essays[:1] for name, _ in essay.kept],
    }


def text_checksum(text: str) -> str:
    """The SHA-256 by which a run recognises an essay that it does not hold."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
