"""Reading a table of predictions, and finding the column for each role, such as the gold label."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from nli_core.corpus import columns as roles
from nli_core.corpus.collecting import clean_text, clean_value
from nli_core.corpus.columns import Role
from nli_core.corpus.formats import tables
from nli_core.corpus.formats.files import open_files
from nli_core.corpus.messages import listing, quoted
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted
from nli_core.options import ImportOptions, ReadOptions

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

ID = replace(roles.ID, usual=f"{roles.ID.usual} testtakerid")
GOLD = Role(
    "gold",
    "the true L1",
    "goldlabel goldl1 true truelabel truel1 truth groundtruth ytrue ytest actual reference "
    "trueclass truelanguage actuallabel",
    f"l1 label labels target {roles.L1.usual}",
    must_be_clear=True,
)
PREDICTED = Role(
    "predicted",
    "the model's answer",
    "prediction predictions pred predictedlabel predictedl1 predlabel ypred preds "
    "predictedclass predictedlanguage predl1 modelanswer",
    "guess output response completion",
    must_be_clear=True,
)
TEXT = Role("text", "the text", "essay essaytext fulltext learnertext")
INDEX = Role(
    "index",
    "the sentence's number",
    "sentenceindex sentencenumber sentenceno sentidx sentenceidx",
    "sentenceid sentid",
)
MODEL = Role("model", "the model's name", "modelname system")
IMPORT_ROLES = (ID, GOLD, PREDICTED, TEXT, roles.WRITER, roles.PROMPT, roles.LEVEL, INDEX, MODEL)

# Read when they are there, but with no option of their own.
_ROLES_WITHOUT_OPTION = (
    Role("sentence", "the sentence", "sentencetext"),
    Role("start", "", ""),
    Role("end", "", ""),
    Role("ntokens", "", ""),
)
_NUMBERS = ("index", "start", "end", "ntokens")


@dataclass
class Predictions:
    """A table that was read. `rows` has its rows, each role as a column, and `line`."""

    name: str
    table: tables.Table
    columns: dict[str, str]
    rows: pd.DataFrame
    by_sentence: bool


def read_predictions(source: Source, options: ImportOptions, *, needs_gold: bool) -> Predictions:
    """Read a table of predictions, and tell whether its rows are essays or sentences."""
    chosen = {role.name: getattr(options, role.option.name) for role in IMPORT_ROLES}
    name, table = _open_table(source, options, roles.known_keys(IMPORT_ROLES, chosen))
    columns: dict[str, str] = {}
    with roles.understood(header=table.header, columns=columns):
        columns |= roles.assign(
            table.header, IMPORT_ROLES + _ROLES_WITHOUT_OPTION, chosen, table.notes
        )
        roles.require(table.header, columns, GOLD if needs_gold else ID, PREDICTED)
        rows, by_sentence = _rows_by_role(table, columns, options.index_column)
    return Predictions(name, table, columns, rows, by_sentence)


def _rows_by_role(
    table: tables.Table, columns: dict[str, str], index: str | None
) -> tuple[pd.DataFrame, bool]:
    """The rows with a column for every role, and whether they are sentences."""
    if not table.rows:
        raise L1LensError(f"{quoted(table.name)} has a header but no rows. Export it again.")
    if columns.get("gold") == columns["predicted"]:
        problem = "The true L1 and the answer cannot be one column. Check "
        raise L1LensError(problem, GOLD.option, " and ", PREDICTED.option, ".")
    rows = pd.DataFrame(
        {"line": line} | {role: _cleaned(role, cell) for role, cell in row.items()}
        for line, row in table.records(columns)
    )
    if "sentence" in rows and rows["sentence"].str.fullmatch(r"\d+").all():
        rows = rows.drop(columns="index", errors="ignore").rename(columns={"sentence": "index"})
        columns["index"] = columns.pop("sentence")
    if "id" not in rows:
        # Each model's rows count from 1, so that the models of one table can be paired.
        models = rows["model"] if "model" in rows else pd.Series("", rows.index)
        rows["id"] = (models.groupby(models).cumcount() + 1).astype(str)
        note = "No column was recognised as the essays' ids, so the rows are numbered from 1. "
        table.notes.append(Message(note, "If there is one, name it with ", ID.option, "."))
    for role in _NUMBERS:
        if role in rows:
            numbers = pd.to_numeric(rows[role], errors="coerce").astype(float)
            rows[role] = numbers.where((numbers % 1 == 0) & numbers.between(0, 2**31 - 1))
    by_sentence = _rows_are_sentences(rows, columns, index)
    if not by_sentence:
        columns.pop("index", None)
    elif "index" in rows and rows["index"].isna().any() and rows["index"].notna().any():
        raise L1LensError(
            f"Row {rows['line'][rows['index'].isna()].iloc[0]} has no whole number in "
            f"{quoted(columns['index'])}. Number each essay's sentences from 0 or 1, or name "
            "the right column with ",
            INDEX.option,
            ".",
        )
    every = [role.name for role in IMPORT_ROLES + _ROLES_WITHOUT_OPTION]
    blank = {role: float("nan") if role in _NUMBERS else "" for role in every if role not in rows}
    return rows.assign(**blank), by_sentence


def _open_table(
    source: Source, options: ImportOptions, known: set[str]
) -> tuple[str, tables.Table]:
    if isinstance(source, pd.DataFrame):
        return "imported", tables.frame_table(source)
    if not isinstance(source, str | os.PathLike):
        raise L1LensError(
            f"Predictions cannot be read from a {type(source).__name__}. "
            "Pass a table's path, or a DataFrame with id, gold and predicted columns."
        )
    path = Path(source)
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it is false for an overlong name
        raise L1LensError(
            f"There is no file {path}. Name a table with id, gold and predicted columns."
        )
    reading = ReadOptions(
        encoding=options.encoding, delimiter=options.delimiter, sheet=options.sheet
    )
    with open_files(path, options.encoding) as files:
        names = files.names if files.kind == "file" else files.with_suffix(*tables.SUFFIXES)
        if len(names) != 1:
            raise L1LensError(
                f"{quoted(path.name)} holds {counted(len(names), 'table')}. Import one at a time."
            )
        sheets = tables.read_tables(files, names[0], reading, known)
    # A sheet with two known headers is as likely to hold the data as one with ten.
    scores = []
    for sheet in sheets:
        known_headers = known.intersection(map(roles.key, sheet.header))
        scores.append(min(len(known_headers), 2))
    table, *others = [
        one for one, score in zip(sheets, scores, strict=True) if score == max(scores)
    ]
    if others:
        titles = listing((sheet.sheet or "" for sheet in [table, *others]), 12)
        problem = f"{quoted(table.name)} has several sheets that could hold the data: {titles}."
        raise L1LensError(problem, " Choose one with ", Option("sheet"), ".")
    if table.sheet and not options.sheet:
        note = f"Read the sheet {quoted(table.sheet)}; "
        table.notes.append(Message(note, Option("sheet"), " chooses another."))
    return files.title, table


def _cleaned(role: str, cell: str) -> str:
    if role == "predicted":  # A reply's lines part its answer from its remarks.
        return "\n".join(filter(None, map(clean_value, cell.splitlines())))
    if role in ("text", "sentence"):
        return clean_text(cell)
    return clean_value(cell) or ""


def _rows_are_sentences(rows: pd.DataFrame, columns: dict[str, str], chosen: str | None) -> bool:
    if chosen is not None:
        return "index" in columns
    if "sentence" in columns or roles.key(columns.get("index", "index")) != "index":
        return True
    # pandas also calls its row numbers "index". Those never repeat; sentence numbers do.
    essay = [role for role in ("model", "id") if role in rows]
    if not rows.duplicated(essay).any():
        return False
    if "index" in rows:
        return bool(rows["index"].dropna().duplicated().any())
    return {"start", "end"} <= set(rows)
