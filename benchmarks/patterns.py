"""How often the named patterns and their corrections are right, beside Harper's.

Run `python -m benchmarks.patterns [dev]`. It needs the folder `jfleg` in `L1LENS_CORPORA`, and
`harper-py`. Work on patterns with `dev`; `test` is for reports.
"""

import os
import re
import sys
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import harper
import pandas as pd

import nli_core
from benchmarks import kupa
from benchmarks.measuring import fastest, machine, print_table, ratio, report
from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import default_pipeline, find_pipeline
from nli_core.annotate.edits import with_edits
from nli_core.annotate.parsed import Parsed, Span
from nli_core.corpus import read_corpus
from nli_core.corpus.types import Correction
from nli_core.patterns import Match, apply_corrections, library

_CORRECTORS = 4
_ATTACHED = re.compile(r" (?=[,.;:!?%)]|n't\b|'(?:s|m|re|ve|ll|d)\b)|(?<=\() ")
_QUOTED = re.compile(r"""(?:``|") (.*?) (?:''|")""")

Edits = set[tuple[int, int, str | None]]


class Mark(NamedTuple):
    """A place that a checker marks, and the first thing that it offers."""

    start: int
    end: int
    correction: str | None


def sentences(file: str) -> list[Parsed]:
    """JFLEG is tokenised, so its punctuation and contractions are joined first."""
    lines = Path(os.environ["L1LENS_CORPORA"], "jfleg", file).read_text("utf-8").splitlines()
    texts = [_QUOTED.sub(r'"\1"', _ATTACHED.sub("", line.strip())) for line in lines]
    return parse_corpus(texts, find_pipeline(default_pipeline("en")), jobs=1)


def count_words(parses: list[Parsed]) -> int:
    """Runs of characters between spaces."""
    return sum(len(one.text.split()) for one in parses)


def find_errors(parses: list[Parsed]) -> list[list[Match]]:
    """Each text's errors, without its habits."""
    found = library().find_all(parses)
    return [[match for match in matches if match.pattern.kind == "error"] for matches in found]


def changed_spans(source: Parsed, corrected: Parsed) -> list[Span]:
    """The stretches that a corrector changed. An insertion is the space that it went into."""
    steps = SequenceMatcher(None, source.words, corrected.words, autojunk=False).get_opcodes()
    starts, ends = [*source.starts, len(source.text)], [0, *source.ends]
    spans = [(starts[a], ends[b]) for step, a, b, _, _ in steps if step != "equal"]
    return [(min(span), max(span)) for span in source.as_given(spans).tolist()]


def share_who_changed(mark: Mark | Match, changes: list[list[Span]]) -> float:
    """The share of a sentence's correctors who changed something at a mark."""
    touched = [any(a < mark.end and mark.start < b for a, b in spans) for spans in changes]
    return sum(touched) / len(touched)


def harper_marks(source: list[Parsed]) -> list[list[Mark]]:
    """Harper's marks with its default rules, for American English as JFLEG's correctors wrote."""
    linter = harper.Linter(harper.Dialect.AMERICAN)
    marks: list[list[Mark]] = []
    for parsed in source:
        marks.append([])
        for lint in linter.lint(parsed.given, language=harper.Language.PLAINTEXT):
            offer = lint.suggestions[0].replacement_text if lint.suggestions else None
            if offer and lint.suggestions[0].kind == harper.SuggestionKind.INSERT_AFTER:
                offer = lint.problem_text + offer
            marks[-1].append(Mark(lint.span.start, lint.span.end, offer))
    return marks


def edits_between(source: list[Parsed], texts: list[str]) -> list[Edits]:
    """Each sentence's edits, as ERRANT aligns them."""
    corrections = [Correction(text) for text in texts]
    aligned = with_edits(source, corrections, find_pipeline(default_pipeline("en")), jobs=1)
    return [{(e.start, e.end, e.correction) for e in parsed.edits or ()} for parsed in aligned]


def f_half(right: int, made: int, wanted: int) -> float:
    """F0.5, which weighs precision twice as much as recall."""
    return 1.25 * right / (0.25 * wanted + made) if right else 0.0


def score_edits(made: list[Edits], references: list[list[Edits]]) -> tuple[float, float, float]:
    """Precision, recall and F0.5. Each sentence is judged by the corrector that suits it best."""
    n_right = n_made = n_wanted = 0
    for ours, wanted in zip(made, zip(*references, strict=True), strict=True):
        best = max(wanted, key=lambda theirs: (len(ours & theirs), -len(theirs)))
        n_right += len(ours & best)
        n_made += len(ours)
        n_wanted += len(best)
    return n_right / n_made, n_right / n_wanted, f_half(n_right, n_made, n_wanted)


def print_corrections(
    source: list[Parsed], corrected: list[list[Parsed]], changes: list[list[list[Span]]]
) -> None:
    """Compare each checker's first offers with the correctors' own edits."""
    errors = find_errors(source)
    checkers = {
        "Ours, first suggestion": [
            [Mark(m.start, m.end, next(iter(m.suggestions), None)) for m in own] for own in errors
        ],
        "Ours, safe corrections": [
            [Mark(m.start, m.end, m.correction) for m in own] for own in errors
        ],
        "Harper, first suggestion": harper_marks(source),
    }
    references = [edits_between(source, [one.given for one in own]) for own in corrected]
    rows = []
    for name, marks in checkers.items():
        texts = [apply_corrections(one.given, own) for one, own in zip(source, marks, strict=True)]
        scores = score_edits(edits_between(source, texts), references)
        placed = [(mark, changes[number]) for number, own in enumerate(marks) for mark in own]
        on_a_change = sum(share_who_changed(mark, spans) > 0 for mark, spans in placed)
        offering = sum(mark.correction is not None for mark, _ in placed)
        shares = [f"{count / len(placed):.0%}" for count in (on_a_change, offering)]
        rows.append([name, len(placed), *shares, *(f"{score:.3f}" for score in scores)])
    print_table(["", "Marks", "On a change", "Offering", "Precision", "Recall", "F0.5"], rows)


def print_patterns(
    source: list[Parsed],
    corrected: list[list[Parsed]],
    changes: list[list[list[Span]]],
    native: list[Parsed],
) -> None:
    """For each pattern, how often a corrector changed its matches, and how often natives match."""
    rows: list[dict[str, str | float]] = []
    for matches, spans in zip(find_errors(source), changes, strict=True):
        for match in matches:
            share = share_who_changed(match, spans)
            rows.append({"id": match.id, "found": 1, "each": share, "any": share > 0})
    for matches in find_errors([parsed for own in corrected for parsed in own]):
        rows += [{"id": match.id, "left": 1 / _CORRECTORS} for match in matches]
    for matches in find_errors(native):
        rows += [{"id": match.id, "native": 1} for match in matches]
    table = pd.DataFrame(rows).groupby("id").sum().astype(float).sort_values("found")[::-1]
    total = table.drop("spelling").sum()
    table.loc["All but spelling"] = total
    print_table(
        ["Pattern", "Matches", "Changed", "By any", "In the corrections", "In native essays"],
        (
            [
                name,
                f"{row['found']:.0f}",
                *(f"{row[c] / row['found']:.0%}" if row["found"] else "" for c in ("each", "any")),
                f"{row['left']:.1f}",
                f"{row['native']:.0f}",
            ]
            for name, row in table.iterrows()
        ),
    )
    n_source, n_native = count_words(source), count_words(native)
    print(
        f"Errors per 1,000 words, spelling aside: {1000 * total['found'] / n_source:.1f} in JFLEG "
        f"({n_source:,} words), {1000 * total['native'] / n_native:.1f} in {len(native)} native "
        f"essays ({n_native:,} words).\n{machine()}"
    )


def main(split: str = "test") -> int:
    """Print the figures, and fail if patterns add over a fifth to a warm score."""
    source = sentences(f"{split}.src")
    corrected = [sentences(f"{split}.ref{number}") for number in range(_CORRECTORS)]
    changes = [
        [changed_spans(parsed, own[number]) for own in corrected]
        for number, parsed in enumerate(source)
    ]
    essays = read_corpus("kupa-keys").essays
    parses = kupa.parse(essays)
    native = [one for one, essay in zip(parses, essays, strict=True) if essay.l1 == "English"]
    print_corrections(source, corrected, changes)
    print_patterns(source, corrected, changes, native)

    run = nli_core.load_run()
    usual = [one for one in parses if 350 < count_words([one]) < 450]
    patterns, whole = fastest(
        lambda: [library().find(one) for one in usual],
        lambda: [run.score(one.given, as_essay=False) for one in usual],
        rounds=5,
    )
    name = f"Patterns against the rest of a score, for each of {len(usual)} essays of 400 words"
    return report([ratio(name, patterns / len(usual), (whole - patterns) / len(usual), 0.2)])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
