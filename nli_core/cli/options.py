"""Options that several subcommands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

CorpusName = Annotated[
    str, typer.Argument(metavar="CORPUS", help="A file, folder or archive, or a name from `fetch`.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace the run if there is one already.")]
Jobs = Annotated[int, typer.Option(help="How many cores to use; -1 is all of them.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
NoText = Annotated[bool, typer.Option("--no-text", help="Keep the essays' text out of the run.")]
Out = Annotated[Path | None, typer.Option(metavar="RUN", help="The run folder to write.")]

_HELP = {
    "text_column": "The column with the essay.",
    "l1_column": "The column with the writer's L1.",
    "id_column": "The column with the essay's id.",
    "writer_column": "The column that identifies the writer; `none` for no column.",
    "prompt_column": "The column with the prompt; `none` for no column.",
    "level_column": "The column with the proficiency level; `none` for no column.",
    "split_column": "The column that says train, dev or test; `none` for no column.",
    "gold_column": "The column with the true L1.",
    "predicted_column": "The column with the predicted L1.",
    "index_column": "The column that numbers the sentences of an essay.",
    "model_column": "The column that names the model, in a table of several.",
    "encoding": "The text encoding, such as cp1250.",
    "delimiter": "The character between columns, or `tab`.",
    "sheet": "The worksheet of an Excel file.",
    "table": "The file to read in a folder or archive of several tables.",
    "min_words": "Skip essays with fewer words.",
    "language": "The language that the essays are written in: en (the default) or de.",
}


def with_options(kind: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one flag per field of the dataclass `kind`, passed to it as `options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def collecting(**given: Any) -> None:
            options = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
            command(**given, options=options)

        signature = inspect.signature(command)
        parameters = [one for one in signature.parameters.values() if one.name != "options"]
        for field in fields(kind):
            flag = typer.Option(help=_HELP[field.name], rich_help_panel="Reading the file")
            annotation: Any = Annotated[field.type, flag]
            parameters.append(
                inspect.Parameter(
                    field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
                )
            )
        collecting.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        collecting.__annotations__ = {one.name: one.annotation for one in parameters}
        return collecting

    return decorate
