"""How often the named patterns are right: `python -m benchmarks.patterns [dev]`.

It needs the folder `jfleg` in `L1LENS_CORPORA`. Work on patterns with `dev`; `test` is for reports.
"""

import os
import re
import sys
from difflib import SequenceMatcher
from pathlib import Path

import pandas as pd

import nli_core
from benchmarks import kupa
from benchmarks.measuring import fastest, machine, print_table, ratio, report
from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import default_pipeline, find_pipeline
from nli_core.annotate.parsed import Parsed, Span
from nli_core.corpus import read_corpus
from nli_core.patterns import Match, library

_CORRECTORS = 4
_ATTACHED = re.compile(r" (?=[,.;:!?%)]|n't\b|'(?:s|m|re|ve|ll|d)\b)|(?<=\() ")
_QUOTED = re.compile(r"""(?:``|") (.*?) (?:''|")""")


def sentences(file: str) -> list[Parsed]:
    """JFLEG is tokenised, so its punctuation and contractions are joined first."""
    lines = Path(os.environ["L1LENS_CORPORA"], "jfleg", file).read_text("utf-8").splitlines()
    texts = [_QUOTED.sub(r'"\1"', _ATTACHED.sub("", line.strip())) for line in lines]
    return parse_corpus(texts, find_pipeline(default_pipeline("en")), jobs=1)


def changes(source: Parsed, corrected: Parsed) -> list[Span]:
    """The stretches that a corrector changed. An insertion is the space that it went into."""
    steps = SequenceMatcher(None, source.words, corrected.words, autojunk=False).get_opcodes()
    starts, ends = [*source.starts, len(source.text)], [0, *source.ends]
    spans = [(starts[a], ends[b]) for step, a, b, _, _ in steps if step != "equal"]
    return [(min(span), max(span)) for span in source.as_given(spans).tolist()]


def errors(parses: list[Parsed]) -> list[tuple[int, Match]]:
    """Each error with its text's number."""
    found = enumerate(library().find_all(parses))
    return [(n, one) for n, matches in found for one in matches if one.pattern.kind == "error"]


def words(parses: list[Parsed]) -> int:
    """Runs of characters between spaces."""
    return sum(len(one.text.split()) for one in parses)


def main(split: str = "test") -> int:
    """Print precision per pattern, and fail if patterns add over a fifth to a warm score."""
    source = sentences(f"{split}.src")
    corrected = [sentences(f"{split}.ref{n}") for n in range(_CORRECTORS)]
    essays = read_corpus("kupa-keys").essays
    parses = kupa.parse(essays)
    native = [one for one, essay in zip(parses, essays, strict=True) if essay.l1 == "English"]

    rows: list[dict[str, str | float]] = []
    for n, match in errors(source):
        agree = sum(
            any(
                start < match.end and match.start < end for start, end in changes(source[n], own[n])
            )
            for own in corrected
        )
        rows.append({"id": match.id, "found": 1, "each": agree / _CORRECTORS, "any": agree > 0})
    rows += [{"id": m.id, "left": 1 / _CORRECTORS} for own in corrected for _, m in errors(own)]
    rows += [{"id": match.id, "native": 1} for _, match in errors(native)]
    table = pd.DataFrame(rows).groupby("id").sum().astype(float).sort_values("found")[::-1]
    table.loc["All but spelling"] = total = table.drop("spelling").sum()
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
    print(
        f"Errors per 1,000 words, spelling aside: {1000 * total['found'] / words(source):.1f} in "
        f"JFLEG's {split} ({words(source):,} words), {1000 * total['native'] / words(native):.1f} "
        f"in {len(native)} native essays ({words(native):,} words).\n{machine()}"
    )

    run, usual = nli_core.load_run(), [one for one in parses if 350 < words([one]) < 450]
    patterns, whole = fastest(
        lambda: [library().find(one) for one in usual],
        lambda: [run.score(one.given) for one in usual],
        rounds=5,
    )
    name = f"Patterns against the rest of a score, for each of {len(usual)} essays of 400 words"
    return report([ratio(name, patterns / len(usual), (whole - patterns) / len(usual), 0.2)])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
