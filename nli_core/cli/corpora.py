"""`l1lens inspect`, `l1lens import` and `l1lens fetch`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nli_core.cli.options import Force, Json, Out, with_options
from nli_core.cli.output import in_flags, print_json, print_table, say
from nli_core.errors import L1LensError
from nli_core.options import ImportOptions, ReadOptions

_FIRST_SKIPPED = 10


@with_options(ReadOptions)
def inspect(
    corpus: Annotated[
        list[str], Argument(metavar="CORPUS...", help="Files, folders, archives or names.")
    ],
    json: Json = False,
    skipped: Annotated[bool, Option("--skipped", help="List every skipped row.")] = False,
    *,
    options: ReadOptions,
) -> None:
    """Show what is understood of a corpus, without training on it."""
    from nli_core.annotate.choosing import check_language
    from nli_core.corpus import read_corpus, summarise

    read = read_corpus(corpus, options)
    try:
        check_language(read, options.language)
    except L1LensError as error:
        read.notes.append(error.message)
    found = summarise(read)
    if json:
        print_json(found | {"notes": list(map(in_flags, found["notes"]))})
        return
    facts = {
        "Layout": found["layout"],
        "Essays": f"{found['essays']:,}",
        "Corpora": ", ".join(f"{name} {count:,}" for name, count in found["corpora"].items()),
        "Writers": f"{found['writers']:,}" if found["writers_known"] else "not known",
        "Language": found["language"],
        "Columns": ", ".join(f"{role}: {name}" for role, name in found["columns"].items()),
        "Other columns": ", ".join(found["other_columns"]),
        "Kept columns": ", ".join(found["kept_columns"]),
        "Corrected": found["corrected"],
        "Prompts": found["prompts"],
        "Levels": ", ".join(found["levels"]),
        "Split": ", ".join(f"{part} {count:,}" for part, count in found["split"].items()),
        "Skipped": ", ".join(f"{count:,} ({why})" for why, count in found["skipped"].items()),
        "Read as": ", ".join(f"{typed} → {l1}" for typed, l1 in found["spellings"].items()),
        "Licence": found["licence"],
    }
    print_table(["Corpus", found["name"]], [row for row in facts.items() if row[1]])
    print()
    print_table(["L1", "Essays"], list(found["labels"].items()))
    _print_skipped(found["skipped_rows"], None if skipped else _FIRST_SKIPPED)
    for note in found["notes"]:
        say("Note: ", note)
    if found["other_columns"] and not found["kept_columns"]:
        say("Note: The other columns stay out of a run, unless --keep-column names them.")


def _print_skipped(rows: list[dict[str, Any]], most: int | None) -> None:
    if not rows:
        return
    shown = [key for key in rows[0] if any(row[key] for row in rows[:most])]
    print()
    print_table(
        ["Skipped in" if key == "file" else key.title() for key in shown],
        [[row[key] or "" for key in shown] for row in rows[:most]],
    )
    if most and len(rows) > most:
        print(f"… and {len(rows) - most:,} more, which --skipped lists.")


@with_options(ImportOptions)
def import_predictions(
    predictions: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="A table with id, gold and predicted.")
    ],
    out: Out = None,
    into: Annotated[Path | None, Option(metavar="RUN", help="Add the model to this run.")] = None,
    name: Annotated[str | None, Option(metavar="MODEL", help="What to call the model.")] = None,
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
    name: Annotated[str, Argument(metavar="NAME", help="kupa-keys or pelic.")],
    timeout: Annotated[float, Option(min=0.1, help="Seconds to wait for the server.")] = 30,
) -> None:
    """Download a public corpus into the cache, and print where it is."""
    from nli_core.corpus import named
    from nli_core.progress import reporting

    with reporting(True) as progress:
        path = named.fetch(name, progress=progress, timeout=timeout)
    print(path)
