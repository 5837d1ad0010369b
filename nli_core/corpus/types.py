"""`Corpus` and `Essay`, which every reader returns, and a summary of them."""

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
    """One text of a corpus.

    Attributes
    ----------
    id : str
        Unique in the corpus.
    text : str
        The essay, with `\\n` for its line endings.
    l1 : str
        The writer's native language, by its English name.
    writer : str
        Who wrote it. If the files do not say, each essay has a writer of its own.
    prompt, level : str or None
        The task, and the writer's proficiency.
    split : {"train", "dev", "test"} or None
        Its part, if the corpus has a split of its own.
    kept : tuple of (str, str or None)
        The name and the value of each column in `ReadOptions.keep_columns`.
    correction : Correction or None
        None if nobody corrected the essay, which does not make it free of errors.
    """

    id: str
    text: str
    l1: str
    writer: str
    prompt: str | None = None
    level: str | None = None
    split: str | None = None
    kept: tuple[tuple[str, str | None], ...] = ()
    correction: Correction | None = None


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
    """The essays of one corpus, and what was understood while reading it.

    Attributes
    ----------
    name : str
        A published corpus's own name, or else that of the file or folder.
    essays : list of Essay
        The usable essays, in the order of the files.
    layout : str
        "table", "folders", "several", or a published corpus such as "merlin".
    language : str or None
        The code of the language that the essays are written in, where the layout states it.
    licence, credit, description : str or None
        What is known of a published corpus.
    fetch_name : str or None
        The name under which `fetch` knows it.
    skipped : dict of str to int
        How many rows were left out, by the reason. `skipped_rows` lists them.
    notes : list of str
        What was guessed or assumed, each with the option that changes it.
    spellings : dict of str to str
        Each label that the files spell in another way, such as "DEU", and what it became.
    header, other_columns, shared_columns : list of str
        A table's columns: all, those that have no role, and those that a joined table has too.
    columns : dict of str to str
        The column that was used for each role, such as "text" and "l1".
    skipped_rows : list of SkippedRow
        Where each skipped row is, and why it was left out.
    found_labels : list of FoundLabel
        Every spelling of an L1, the commonest first.
    writers_known : bool
        False if the files do not say who wrote most essays, which then count as a writer each.
    parts : dict of str to Corpus
        For several corpora, what is known of each, by its name and without its essays.
    """

    name: str
    essays: list[Essay]
    layout: str = "table"
    language: str | None = None
    licence: str | None = None
    credit: str | None = None
    description: str | None = None
    fetch_name: str | None = None
    skipped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    skipped_rows: list[SkippedRow] = field(default_factory=list)
    found_labels: list[FoundLabel] = field(default_factory=list)
    other_columns: list[str] = field(default_factory=list)
    shared_columns: list[str] = field(default_factory=list)
    writers_known: bool = True
    parts: dict[str, "Corpus"] = field(default_factory=dict)

    @property
    def checksum(self) -> str:
        """A SHA-256 of the content, the same however the file was saved."""
        digest = hashlib.sha256()
        for essay in self.essays:
            digest.update(f"{essay.id}\0{essay.l1}\0{text_checksum(essay.text)}\0".encode())
        return digest.hexdigest()


def summarise(corpus: Corpus) -> dict[str, Any]:
    """Count what a corpus holds, as `l1lens inspect --json` does.

    Parameters
    ----------
    corpus : Corpus
        As `read_corpus` returns it.

    Returns
    -------
    dict
        `essays`, `writers`, `prompts` and `corrected` are numbers. `labels`, `split` and `corpora`
        count the essays of each. `levels` and `kept_columns` are lists of names. The other keys
        are attributes of `Corpus`, in a form that JSON can hold.

    Examples
    --------
    >>> from nli_core.corpus import read_corpus
    >>> summarise(read_corpus("essays.csv"))["labels"]
    {'German': 15, 'Italian': 15, 'Polish': 15, 'Spanish': 15}
    """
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
