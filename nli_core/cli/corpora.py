"""The commands that bring data in: `l1lens inspect`, `l1lens import` and `l1lens fetch`.

Slow imports stand inside the functions, so that `l1lens --help` does not wait for them.
"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nli_core.cli.options import Force, Json, Out, with_options
from nli_core.cli.output import in_flags, print_json, print_table, say
from nli_core.errors import L1LensError
from nli_core.options import ImportOptions, ReadOptions
from nli_core.system.progress import reporting

_MOST_SKIPPED_ROWS = 10
"""How many skipped rows `inspect` lists without `--skipped`."""


@with_options(ReadOptions)
def inspect(
    corpus: Annotated[
        list[str],
        Argument(
            metavar="CORPUS...",
            help="Files, folders or archives, or names that `l1lens fetch` knows.",
        ),
    ],
    json: Json = False,
    skipped: Annotated[bool, Option("--skipped", help="List every skipped row.")] = False,
    *,
    options: ReadOptions,
) -> None:
    """Check how a corpus is read before you train on it: its columns, L1s and skipped rows."""
    from nli_core.annotate.choosing import check_language
    from nli_core.corpus import read_corpus, summarise

    contents = read_corpus(corpus, options)
    try:
        check_language(contents, options.language)
    except L1LensError as error:  # It would stop a training, but here it is only worth a note.
        contents.notes.append(error.message)
    summary = summarise(contents)
    if json:
        notes = [in_flags(note) for note in summary["notes"]]
        print_json(summary | {"notes": notes})
        return
    _print_facts(summary)
    print()
    print_table(["L1", "Essays"], list(summary["labels"].items()))
    _print_skipped(summary["skipped_rows"], most=None if skipped else _MOST_SKIPPED_ROWS)
    for note in summary["notes"]:
        say("Note: ", note)
    if summary["other_columns"] and not summary["kept_columns"]:
        say("Note: The other columns stay out of a run, unless --keep-column names them.")


def _print_facts(summary: dict[str, Any]) -> None:
    """Print a line for each fact about a corpus. One that is empty or zero is left out."""
    facts = {
        "Layout": summary["layout"],
        "Essays": f"{summary['essays']:,}",
        "Corpora": _list_pairs(summary["corpora"], "{key} {value:,}"),
        "Writers": f"{summary['writers']:,}" if summary["writers_known"] else "not known",
        "Language": summary["language"],
        "Columns": _list_pairs(summary["columns"], "{key}: {value}"),
        "Other columns": ", ".join(summary["other_columns"]),
        "Kept columns": ", ".join(summary["kept_columns"]),
        "Corrected": summary["corrected"],
        "Prompts": summary["prompts"],
        "Levels": ", ".join(summary["levels"]),
        "Split": _list_pairs(summary["split"], "{key} {value:,}"),
        "Skipped": _list_pairs(summary["skipped"], "{value:,} ({key})"),
        "Read as": _list_pairs(summary["spellings"], "{key} → {value}"),
        "Licence": summary["licence"],
    }
    rows = [(name, value) for name, value in facts.items() if value]
    print_table(["Corpus", summary["name"]], rows)


def _list_pairs(pairs: dict[str, Any], template: str) -> str:
    return ", ".join(template.format(key=key, value=value) for key, value in pairs.items())


def _print_skipped(rows: list[dict[str, Any]], most: int | None) -> None:
    """Print up to `most` skipped rows, without the columns that are empty in all of those."""
    if not rows:
        return
    shown = rows[:most]
    columns = [column for column in rows[0] if any(row[column] for row in shown)]
    headers = ["Skipped in" if column == "file" else column.title() for column in columns]
    cells = [[row[column] or "" for column in columns] for row in shown]
    print()
    print_table(headers, cells)
    n_hidden = len(rows) - len(shown)
    if n_hidden:
        print(f"… and {n_hidden:,} more, which --skipped lists.")


@with_options(ImportOptions)
def import_predictions(
    predictions: Annotated[
        Path,
        Argument(
            metavar="PREDICTIONS",
            help="A table with each essay's id, true L1 (gold) and predicted L1.",
        ),
    ],
    out: Out = None,
    into: Annotated[Path | None, Option(metavar="RUN", help="Add the model to this run.")] = None,
    name: Annotated[
        str | None, Option(metavar="MODEL", help="What to call the model in the run.")
    ] = None,
    force: Force = False,
    *,
    options: ImportOptions,
) -> None:
    """Bring in another model's predictions, as a new run or beside a run's own models."""
    from nli_core import importing
    from nli_core.cli.reporting import print_outcome

    imported = importing.import_predictions(
        predictions, out=out, into=into, name=name, force=force, options=options
    )
    for message in imported.messages():
        say("Warning: ", message)
    print_outcome(imported.run)


def fetch(
    name: Annotated[
        str, Argument(metavar="NAME", help="The corpus to download: kupa-keys or pelic.")
    ],
    timeout: Annotated[float, Option(min=0.1, help="Seconds to wait for the server.")] = 30,
) -> None:
    """Download a public corpus into the cache, and print where it is."""
    from nli_core.corpus import named

    with reporting(True) as progress:
        path = named.fetch(name, progress=progress, timeout=timeout)
    print(path)
