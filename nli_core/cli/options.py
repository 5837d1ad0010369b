"""Options that several subcommands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from nli_core.errors import L1LensError

Force = Annotated[bool, typer.Option("--force", help="Replace the run if there is one already.")]
Jobs = Annotated[int, typer.Option(help="How many cores to use; -1 is all of them.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
NoText = Annotated[
    bool,
    typer.Option(
        "--no-text", help="Keep essays and ids out of the run and the cache, as for sharing."
    ),
]
Out = Annotated[Path | None, typer.Option(metavar="RUN", help="The run folder to write.")]

_HELP = {
    "text_column": "The column with the essay.",
    "l1_column": "The column with the writer's L1.",
    "id_column": "The column with the essay's id.",
    "writer_column": "The column that identifies the writer; `none` for no column.",
    "prompt_column": "The column with the prompt; `none` for no column.",
    "level_column": "The column with the proficiency level; `none` for no column.",
    "split_column": "The column that says train, dev or test; `none` for no column.",
    "corrected_column": "The column with the essay as someone corrected it; blank if nobody did.",
    "gold_column": "The column with the true L1.",
    "predicted_column": "The column with the predicted L1.",
    "index_column": "The column that numbers the sentences of an essay.",
    "model_column": "The column that names the model, in a table of several.",
    "encoding": "The text encoding, such as cp1250.",
    "delimiter": "The character between columns, or `tab`.",
    "sheet": "The worksheet of an Excel file.",
    "table": "The file to read in a folder or archive of several tables.",
    "min_words": "Skip the essays that have fewer words than this.",
    "language": "The essays' language: en (the default), de, es, fr, it or pt.",
    "labels": "Read the label OLD, as typed, as NEW; `OLD=` leaves those rows out. Repeatable.",
    "join": "Add the columns of this table, such as each writer's L1.",
    "join_on": "The column to join on, or OURS=THEIRS if the corpus and TABLE name it differently.",
    "tracked": "Read a document as it was before its tracked changes (reject), or after (accept).",
    "keep_all": "Also read comments, struck-out words, page numbers, references and markup.",
    "keep_columns": "Keep this column in the run, to filter and slice by. Repeatable.",
}
# Fields that are typed otherwise than Python takes them: the flag, its value's name and type.
_TYPED_AS: dict[str, tuple[str, str, Any]] = {
    "labels": ("--label", "OLD=NEW", list[str] | None),
    "tracked": ("--tracked", "reject|accept", str | None),
    "join": ("--join", "TABLE", str | None),
    "join_on": ("--join-on", "NAME", str | None),
    "keep_columns": ("--keep-column", "NAME", list[str] | None),
}


def _label_map(pairs: list[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for pair in pairs:
        old, equals, new = pair.rpartition("=")
        if not equals:
            raise L1LensError(
                f"--label {pair} has no “=”. Write --label OLD=NEW, or OLD= to leave it out."
            )
        if labels.setdefault(old, new) != new:
            raise L1LensError(f"--label is given twice for “{old}”. Keep one of them.")
    return labels


def with_options(kind: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one flag per field of the dataclass `kind`, passed to it as `options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def collecting(**given: Any) -> None:
            if given.get("labels"):
                given["labels"] = _label_map(given["labels"])
            options = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
            command(**given, options=options)

        signature = inspect.signature(command)
        parameters = [one for one in signature.parameters.values() if one.name != "options"]
        for field in fields(kind):
            usual = ("--" + field.name.replace("_", "-"), None, field.type)
            name, value, typed = _TYPED_AS.get(field.name, usual)
            flag = typer.Option(
                name, metavar=value, help=_HELP[field.name], rich_help_panel="Reading the file"
            )
            annotation: Any = Annotated[typed, flag]
            parameters.append(
                inspect.Parameter(
                    field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
            )
        collecting.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        collecting.__annotations__ = {one.name: one.annotation for one in parameters}
        return collecting

    return decorate
