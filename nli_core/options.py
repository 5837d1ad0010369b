"""`ReadOptions` and `ImportOptions`: how to read a corpus, and a table of predictions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

from nli_core.errors import L1LensError, Option

if TYPE_CHECKING:
    import pandas as pd

NO_COLUMN = "none"
"""As the name of an optional column: use none, even if one has a usual name."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read a corpus. Whatever is left as None is worked out from the files.

    Each field is also an option of `l1lens inspect` and `train`. A column's name is matched
    whatever its case and punctuation, and "none" says not to use any column for that role.

    Parameters
    ----------
    text_column : str, optional
        The column with the essays.
    l1_column : str, optional
        The column with each writer's native language, as a name or a code.
    id_column : str, optional
        The column with each essay's id. Without one, the rows are numbered from 1.
    writer_column : str, optional
        The column that says who wrote each essay. One writer's essays stay in one fold.
    prompt_column : str, optional
        The column with the task or topic.
    level_column : str, optional
        The column with the writer's proficiency.
    split_column : str, optional
        The column that says train, dev or test. Without one, folds are used.
    encoding : str, optional
        The encoding of the text, such as "windows-1250". Any but Unicode is otherwise guessed.
    delimiter : str, optional
        The character between a CSV file's cells, or "tab".
    sheet : str, optional
        The one worksheet to read. By default, all that hold essays are stacked.
    table : str, optional
        The one file to read, in a folder or archive that holds several tables.
    min_words : int, optional
        Shorter essays are skipped. By default none is, except under 20 words in PELIC.
    language : str, optional
        The code of the language to read, in a corpus that has several, as MERLIN does.
    labels : dict of str to str, optional
        L1 cells as typed, and exactly what each becomes. An empty value leaves those rows out.
    join : path or DataFrame, optional
        A table whose columns are added, such as each writer's L1. It can also be the name of a
        file in the corpus's folder or archive, or of a sheet in its workbook.
    join_on : str, optional
        The column that both tables have, or "OURS=THEIRS" where its two names differ.
    keep_columns : list of str, optional
        Further columns to keep in the run. None is kept unasked, since they may be personal.
    corrected_column : str, optional
        The column with each whole essay as someone corrected it. None is taken unasked.
    tracked : {"reject", "accept"}, optional
        Read a document as it was before its tracked changes, or as it is after them. By default,
        such a document stops the reading.
    keep_all : bool, optional
        Also read what is not the writer's own prose: comments, struck-out words, page numbers,
        references, headers and tags.

    Raises
    ------
    L1LensError
        If `tracked` is another word, or `labels` is not a dictionary.

    Examples
    --------
    >>> from nli_core.corpus import read_corpus
    >>> options = ReadOptions(labels={"Italian": "Romance", "Spanish": "Romance", "Polish": ""})
    >>> sorted({essay.l1 for essay in read_corpus("essays.csv", options).essays})
    ['German', 'Romance']
    """

    text_column: str | None = None
    l1_column: str | None = None
    id_column: str | None = None
    writer_column: str | None = None
    prompt_column: str | None = None
    level_column: str | None = None
    split_column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    table: str | None = None
    min_words: int | None = None
    language: str | None = None
    labels: Mapping[str, str] | None = field(default=None, hash=False)
    join: "str | os.PathLike[str] | pd.DataFrame | None" = field(default=None, hash=False)
    join_on: str | None = None
    keep_columns: Sequence[str] | None = None
    corrected_column: str | None = None
    tracked: Literal["reject", "accept"] | None = None
    keep_all: bool | None = None

    def __post_init__(self) -> None:
        if self.tracked not in (None, "reject", "accept"):
            raise L1LensError(Option("tracked"), f" takes reject or accept, not “{self.tracked}”.")
        if not isinstance(self.labels, Mapping | None):
            raise L1LensError(
                Option("labels"), ' takes a dictionary, such as {"BR": "Portuguese"}.'
            )
        labels = {
            str(old): str("" if new is None else new) for old, new in (self.labels or {}).items()
        }
        kept = [self.keep_columns] if isinstance(self.keep_columns, str) else self.keep_columns
        object.__setattr__(self, "labels", labels or None)
        names = () if kept is None else tuple(dict.fromkeys(map(str, kept)))
        object.__setattr__(self, "keep_columns", names or None)

    def recorded(self) -> dict[str, Any]:
        """The options that were set, as JSON. A run gets shared, so it holds no local path."""
        record = {one.name: getattr(self, one.name) for one in fields(self)}
        if self.join is not None:
            is_path = isinstance(self.join, str | os.PathLike)
            record["join"] = os.path.basename(record["join"]) if is_path else "DataFrame"  # noqa: PTH119
        if self.keep_columns:
            record["keep_columns"] = list(self.keep_columns)
        return {name: value for name, value in record.items() if value is not None}


@dataclass(frozen=True)
class ImportOptions:
    """How to read a table of predictions. Whatever is left as None is worked out from the file.

    Parameters
    ----------
    id_column : str, optional
        The column with each essay's id.
    gold_column : str, optional
        The column with the true L1.
    predicted_column : str, optional
        The column with the model's answer.
    text_column, writer_column, prompt_column, level_column : str, optional
        The columns with the essay, its writer, its task and the writer's proficiency.
    index_column : str, optional
        The column with the number of a sentence in its essay, which makes the rows sentences.
    model_column : str, optional
        The column with the model's name, in a table that holds several models.
    encoding, delimiter, sheet : str, optional
        As in `ReadOptions`.
    labels : dict of str to str, optional
        A new label for each true L1 or answer as typed. An empty one leaves those rows out.
    """

    id_column: str | None = None
    gold_column: str | None = None
    predicted_column: str | None = None
    text_column: str | None = None
    writer_column: str | None = None
    prompt_column: str | None = None
    level_column: str | None = None
    index_column: str | None = None
    model_column: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    labels: Mapping[str, str] | None = None
