"""`l1lens search` and `l1lens contrast`.

The library is imported inside the functions, so that `l1lens --help` does not wait for pandas.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from nli_core.cli.options import Json, with_options
from nli_core.cli.output import print_json, print_table, say, without_controls
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions
from nli_core.system.paths import SHIPPED_RUN

if TYPE_CHECKING:
    import pandas as pd

    from nli_core.search.contrasting import Contrast, Kind
    from nli_core.search.searching import Search
    from nli_core.searchable import Searchable

RunFolder = Annotated[
    Path | None, Option("--run", metavar="RUN", help="A run folder; by default the shipped run.")
]
Corpora = Annotated[
    list[str] | None,
    Option("--corpus", metavar="PATH", help="Read this corpus instead of a run. Repeatable."),
]
Parser = Annotated[
    str | None, Option(metavar="NAME", help="Another spaCy pipeline to parse --corpus with.")
]
Adjust = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="Writers are compared within the same prompt and corpus. Add `level` or a kept "
        "column to those, or give `none` to compare all together. Repeatable.",
    ),
]
_CONTEXT_WIDTH = 45


@with_options(ReadOptions)
def search(
    query: Annotated[
        str,
        Argument(
            metavar="QUERY",
            help="What to find, in quotes: 'I think', 'inform*', 'who|which', "
            "'\\[lemma=be] \\[pos=ADJ]', 'not only []{0,6} but'.",
        ),
    ],
    run: RunFolder = None,
    corpus: Corpora = None,
    spacy_model: Parser = None,
    l1: Annotated[
        list[str] | None,
        Option(
            "--l1",
            metavar="L1",
            help="Test this L1 or group, such as Italian+Spanish, against the rest. Repeat it "
            "to test several against each other.",
        ),
    ] = None,
    adjust: Adjust = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Split by level, prompt or a kept column. Repeatable."),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE", help="Search only some essays, such as level=B2.i. Repeatable."
        ),
    ] = None,
    patterns: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Patterns of your own, for \\[pattern=ID]. Repeatable."),
    ] = None,
    lines: Annotated[int, Option(min=0, help="How many hits to print in context.")] = 10,
    json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print a CSV table, one row per essay.")] = False,
    *,
    options: ReadOptions,
) -> None:
    """Count a word or pattern in each L1's essays, and test whether the L1s differ."""
    only = _values_by_column(where or [])
    _require_one_format(json, csv)
    if by and csv:
        raise L1LensError("--csv has a row per essay, with every column to split by. Drop --by.")
    essays = _open_essays(run, corpus, options, spacy_model)
    found = essays.search(
        query, where=only, l1=l1, adjust=adjust, patterns=patterns or (), progress=True
    )
    record = found.to_dict(by or ())
    say(found.reading)
    _print_remarks(found)
    if csv:
        _print_csv(found.per_essay())
    elif json:
        print_json(record)
    else:
        print(without_controls(found.answer))
        if found.hits:
            _print_table(found.table())
            if by:
                _print_table(found.table(by))
            _print_lines(found, lines)


@with_options(ReadOptions)
def contrast(
    l1: Annotated[str, Argument(metavar="L1", help="An L1, or a group: Italian+Spanish.")],
    other: Annotated[
        str | None,
        Argument(
            metavar="[OTHER]", help="The L1 or group to compare it with; by default all the others."
        ),
    ] = None,
    run: RunFolder = None,
    corpus: Corpora = None,
    spacy_model: Parser = None,
    adjust: Adjust = None,
    kind: Annotated[
        str | None,
        Option(
            help="Show only one kind: words, phrases, function (function words), grammar or errors "
            "(learner errors)."
        ),
    ] = None,
    names: Annotated[
        bool, Option("--names", help="Include names of people, places and languages.")
    ] = False,
    rows: Annotated[
        int, Option(min=0, help="How many rows to print. JSON and CSV always have all.")
    ] = 25,
    json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print a CSV table of every row.")] = False,
    *,
    options: ReadOptions,
) -> None:
    """List the words and patterns that one L1's writers use more, and less, than others."""
    _require_one_format(json, csv)
    essays = _open_essays(run, corpus, options, spacy_model)
    found = essays.contrast(l1, other, names=names, adjust=adjust, progress=True)
    if kind is not None:
        found = found.only(cast("Kind", kind))  # It refuses any other word with a message.
    _print_remarks(found)
    if csv:
        _print_csv(found.exported)
    elif json:
        print_json(found.to_dict())
    else:
        print(without_controls(found.answer))
        if len(found.rows[:rows]) and not found.groups.why_untestable:
            _print_table(found.table(rows))
            print(
                "\nA log ratio of +1 is twice the rate, and −1 half. "
                f"q is corrected for {found.tested:,} tests; only rows below 0.05 are findings."
            )


def _values_by_column(conditions: list[str]) -> dict[str, list[str]]:
    """`["level=B1", "level=B2"]` as `{"level": ["B1", "B2"]}`."""
    values: dict[str, list[str]] = {}
    for condition in conditions:
        column, equals, value = condition.partition("=")
        if not equals:
            raise L1LensError("--where takes a column and its value, as in --where level=B2.i.")
        values.setdefault(column, []).append(value)
    return values


def _open_essays(
    run: Path | None, corpus: list[str] | None, options: ReadOptions, spacy_model: str | None
) -> "Searchable":
    from nli_core.run import Run
    from nli_core.searchable import load_corpus

    if corpus and run:
        raise L1LensError("--run and --corpus cannot be combined. Choose one.")
    if corpus:
        return load_corpus(corpus, read_options=options, spacy_model=spacy_model)
    if spacy_model or options != ReadOptions():
        raise L1LensError(
            "A run's essays are read and parsed already. To read them otherwise, give --corpus."
        )
    return Run.open(run or SHIPPED_RUN)


def _require_one_format(json: bool, csv: bool) -> None:
    if json and csv:
        raise L1LensError("--json and --csv cannot be combined. Choose one.")


def _print_remarks(found: "Search | Contrast") -> None:
    for remark in found.warnings:
        say("Warning: ", remark)
    for remark in found.notes:
        say("Note: ", remark)


def _print_table(table: list[list[str]]) -> None:
    print()
    print_table(list(map(without_controls, table[0])), table[1:])


def _print_lines(found: "Search", most: int) -> None:
    forms = found.forms(most=8)
    if len(forms) > 1:
        common = ", ".join(f"{form} ({hits:,})" for form, hits, _ in forms.to_numpy())
        print(without_controls(f"\nCommonest forms: {common}"))
    if not most:
        return
    print()
    lines = found.lines(None, "mixed", slice(most))
    l1_width = max(map(len, lines["l1"]), default=0)
    for line in lines.to_dict("records"):
        before = _one_line(line["before"])[-_CONTEXT_WIDTH:].rjust(_CONTEXT_WIDTH)
        match = _one_line(line["match"])
        after = _one_line(line["after"])[:_CONTEXT_WIDTH]
        correction = line.get("correction")
        if isinstance(correction, str):
            match += f" [→ {correction or '∅'}]"
        print(without_controls(f"{line['l1']:{l1_width}}  {before}  {match}  {after}"))


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _print_csv(table: "pd.DataFrame") -> None:
    """With no byte order mark, which R would take into the first column's name."""
    from nli_core.formatting.export import to_csv

    sys.stdout.buffer.write(to_csv(table).decode("utf-8-sig").encode())
