"""Combining several corpora into one, in which each keeps its own writers, prompts and levels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from nli_core.corpus.columns import key
from nli_core.corpus.labels import one_spelling
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import CORPUS_COLUMN, Corpus, Essay, FoundLabel
from nli_core.errors import L1LensError, Message
from nli_core.languages import normalise_label

# What means the same in any corpus: a CEFR level, and a prompt that is spelled out.
_CEFR = re.compile(r"[ABC][12]\b.{,4}", re.IGNORECASE)
_SPELLED_OUT = re.compile(r"(\S+ ){4}.+")


def combine(corpora: Mapping[str, Corpus]) -> Corpus:
    """One corpus of several, given by name. The name prefixes their ids and writers."""
    languages = {name: corpus.language for name, corpus in corpora.items() if corpus.language}
    if len(set(languages.values())) > 1:
        each = (f"{quoted(name)} is in {normalise_label(code)}" for name, code in languages.items())
        raise L1LensError(
            f"A run is for essays in one language, but {' and '.join(each)}. Give each language "
            "a run of its own."
        )
    parts = list(corpora.values())
    notes: list[str] = [
        Message(f"{name}: ", note) for name, corpus in corpora.items() for note in corpus.notes
    ]
    split = [name for name, corpus in corpora.items() if any(e.split for e in corpus.essays)]
    has_split = len(split) == len(corpora)
    if split and not has_split:
        notes.append(
            f"Not every corpus has a split, so that of {listing(split)} gives way to folds."
        )
    prompts = _distinct_by_corpus(corpora, lambda essay: essay.prompt, _SPELLED_OUT)
    levels = _distinct_by_corpus(corpora, lambda essay: essay.level, _CEFR)
    l1s = one_spelling(essay.l1 for corpus in parts for essay in corpus.essays)
    columns = dict.fromkeys(n for corpus in parts for e in corpus.essays[:1] for n, _ in e.kept)

    def kept(name: str, essay: Essay) -> tuple[tuple[str, str | None], ...]:
        own = dict(essay.kept)
        values = ((f"own {c}" if key(c) == CORPUS_COLUMN else c, own.get(c)) for c in columns)
        return (CORPUS_COLUMN, name), *values

    def united(field: str) -> list[str]:
        return list(dict.fromkeys(name for corpus in parts for name in getattr(corpus, field)))

    def credited(field: str) -> str | None:
        said = ((name, getattr(corpus, field)) for name, corpus in corpora.items())
        return "; ".join(f"{name}: {value}" for name, value in said if value) or None

    essays = [
        replace(
            essay,
            id=f"{name}:{essay.id}",
            l1=l1s[essay.l1],
            writer=f"{name}:{essay.writer}",
            prompt=prompts.get((name, essay.prompt)),
            level=levels.get((name, essay.level)),
            split=essay.split if has_split else None,
            kept=kept(name, essay),
        )
        for name, corpus in corpora.items()
        for essay in corpus.essays
    ]
    return Corpus(
        " + ".join(corpora),
        essays,
        layout="several",
        language=next(iter(languages.values()), None),
        licence=credited("licence"),
        credit=credited("credit"),
        description=credited("description"),
        skipped=dict(sum((Counter(corpus.skipped) for corpus in parts), Counter())),
        notes=notes,
        spellings={typed: l1 for corpus in parts for typed, l1 in corpus.spellings.items()},
        header=united("header"),
        skipped_rows=[
            replace(row, file=row.file if name in row.file else f"{name}/{row.file}")
            for name, corpus in corpora.items()
            for row in corpus.skipped_rows
        ],
        found_labels=_summed(one for corpus in parts for one in corpus.found_labels),
        other_columns=united("other_columns"),
        shared_columns=united("shared_columns"),
        writers_known=all(corpus.writers_known for corpus in parts),
        parts={name: replace(corpus, essays=[]) for name, corpus in corpora.items()},
    )


def _distinct_by_corpus(
    corpora: Mapping[str, Corpus], of: Callable[[Essay], str | None], general: re.Pattern[str]
) -> dict[tuple[str, str | None], str]:
    """What each prompt or level becomes, by its corpus's name and its value.

    One corpus's `P1` is not another's, so values that clash get their corpus's name as a prefix.
    Those that match `general` mean the same everywhere, and never do.
    """
    values = {name: set(filter(None, map(of, one.essays))) for name, one in corpora.items()}
    local = {name: {v for v in own if not general.fullmatch(v)} for name, own in values.items()}
    folded = [value.casefold() for own in local.values() for value in own]
    clash = len(set(folded)) < len(folded)
    usual = one_spelling(value for own in values.values() for value in sorted(own))
    return {
        (name, value): f"{name}:{value}" if clash and value in local[name] else usual[value]
        for name, own in values.items()
        for value in own
    }


def _summed(found: Iterable[FoundLabel]) -> list[FoundLabel]:
    """Each spelling once, with its rows in all corpora. The commonest comes first."""
    total: dict[str, FoundLabel] = {}
    for one in found:
        earlier_rows = total[one.typed].rows if one.typed in total else 0
        total[one.typed] = replace(one, rows=earlier_rows + one.rows)
    return sorted(total.values(), key=lambda one: -one.rows)
