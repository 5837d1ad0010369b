"""Reading several corpora with one set of options, each of which holds where it applies."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nli_core.corpus.columns import TEXT, TableError
from nli_core.corpus.combining import combine
from nli_core.corpus.formats.files import readable
from nli_core.corpus.messages import quoted
from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensError, Message, Option
from nli_core.options import ReadOptions

Reader = Callable[[Any, ReadOptions], Corpus]


def read_several(
    sources: Sequence[Any] | Mapping[str, Any], options: ReadOptions, read: Reader
) -> Corpus:
    """The sources as one corpus. A table among them that holds no essays is joined."""
    named = dict(sources) if isinstance(sources, Mapping) else _by_name(sources)
    alone = replace(options, join=None, join_on=None)
    found = {name: _attempt(read, source, alone) for name, source in named.items()}
    rosters = [name for name in found if getattr(found[name][0], "absent", None) == TEXT.option]
    if options.join is None and len(rosters) == 1 < len(found):
        options = replace(options, join=named[rosters[0]])
        del found[rosters[0]]
    if options.join is not None or options.join_on:
        # The table is for the corpora that need one. If none does, it is for all that it fits.
        needy = [name for name in found if isinstance(found[name][0], L1LensError)]
        joined = {name: _attempt(read, named[name], options) for name in needy or found}
        fitting = {name: one for name, one in joined.items() if isinstance(one[0], Corpus)}
        found |= joined if needy or not fitting else fitting

    corpora = {}
    tabular = [absent for result, absent in found.values() if getattr(result, "header", True)]
    for name, (result, absent) in found.items():
        unused = (error for one, error in absent.items() if all(one in own for own in tabular))
        result = next(unused, result)
        if isinstance(result, L1LensError):
            raise TableError.of(result, Message(f"{name}: ", result.message))
        told = [
            Message(f"It has no {quoted(str(one.value))} for ", Option(one.name), ".")
            for one in absent
        ]
        corpora[name] = replace(result, notes=[*result.notes, *told])
    return combine(corpora) if len(corpora) > 1 else corpora.popitem()[1]


def _attempt(
    read: Reader, source: Any, options: ReadOptions
) -> tuple[Corpus | L1LensError, dict[Option, TableError]]:
    """What reading gives, without the options that name a column or a sheet that is not there."""
    absent: dict[Option, TableError] = {}
    while True:
        try:
            return read(source, options), absent
        except TableError as error:
            if not (option := error.absent) or option.value is None or option in absent:
                return error, absent
            absent[option] = error
            others = [name for name in options.keep_columns or () if name != option.value]
            rest: Any = others if option.name == "keep_columns" else None
            options = replace(options, **{option.name: rest})
        except L1LensError as error:
            return error, absent


def _by_name(sources: Sequence[Any]) -> dict[str, Any]:
    """Each source under the shortest name that tells it from the others."""
    paths = [Path(one).resolve() for one in sources if isinstance(one, str | os.PathLike)]
    if twice := [path for path, count in Counter(paths).items() if count > 1]:
        raise L1LensError(f"{quoted(twice[0].name)} is given twice. Name each corpus once.")
    choices = [_names(source, number) for number, source in enumerate(sources, start=1)]
    uses = Counter(name.casefold() for names in choices for name in set(names))
    return {
        next((name for name in names if uses[name.casefold()] == 1), f"{names[0]}-{number}"): source
        for number, (names, source) in enumerate(zip(choices, sources, strict=True), start=1)
    }


def _names(source: Any, number: int) -> list[str]:
    if not isinstance(source, str | os.PathLike):
        return [source.name if isinstance(source, Corpus) else f"corpus-{number}"]
    path = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its own name
    stem = path.name if path.is_dir() else re.sub(r"(?<=.)\.\w+(\.(gz|bz2|xz))?$", "", path.name)
    return [readable(name) for name in (stem, f"{path.parent.name}-{stem}", path.name)]
