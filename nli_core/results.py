"""What a run says about one text."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from nli_core.annotate.parsed import Parsed, Span
from nli_core.corpus.formats.documents.asides import Aside
from nli_core.notation import signed
from nli_core.notebook import card

_SHOWN_FEATURES = 10

CLEAR_MARGIN = 0.05
"""The two likeliest L1s are called close when their probabilities differ by less than this."""

TWO_READINGS = (
    "What a sentence gives is its share of the whole essay’s verdict. Its probabilities come from "
    "another model, which reads it on its own, so the two can disagree."
)


@dataclass(frozen=True)
class Verdict:
    """One model's answer. An imported model may have no probabilities."""

    predicted: str
    probabilities: dict[str, float]

    @property
    def ranked(self) -> list[str]:
        """The L1s, likeliest first."""
        return sorted(self.probabilities, key=lambda label: -self.probabilities[label])

    @property
    def is_clear(self) -> bool:
        """Whether the likeliest L1 stands apart from the next."""
        best = sorted(self.probabilities.values(), reverse=True)
        return len(best) < 2 or best[0] - best[1] >= CLEAR_MARGIN


@dataclass(frozen=True)
class SentenceScore(Verdict):
    """The sentence model's answer for the characters `start:end` of a text."""

    text: str
    start: int
    end: int
    evidence: dict[str, float] = field(default_factory=dict)
    """What the sentence gives to the whole-essay verdict, in logits that sum to 0 over the L1s."""


@dataclass(frozen=True)
class PatternMatch:
    """A named error or habit at the characters `start:end` of a text."""

    id: str
    kind: Literal["error", "habit"]
    name: str
    start: int
    end: int
    correction: str | None
    """What to write in their place, where that is safe to say."""
    explanation: str
    background: str | None = None
    """A sourced fact about the writer's L1 that bears on the pattern."""
    suggestions: list[str] = field(default_factory=list)
    """Up to three texts that could stand at `start:end`, the likeliest first."""


@dataclass(frozen=True)
class Score(Verdict):
    """The whole-essay answer of `model`, with the other models' and each sentence's."""

    model: str
    text: str = field(repr=False)
    n_tokens: int
    verdicts: dict[str, Verdict]
    sentences: list[SentenceScore]
    warnings: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    """The conformal set of `model`, likeliest first; empty for a held-out essay."""
    parsed: Parsed | None = field(default=None, repr=False, compare=False)
    """The parse, so that `Run.explain` need not repeat it."""
    sentence_model: str | None = None
    """The model behind each sentence's `probabilities`."""
    baseline: dict[str, float] = field(default_factory=dict)
    """The logits of the average training essay. With every sentence's `evidence` added, their
    softmax is `probabilities`. Both are empty where the run does not hold them."""
    left_out: list[Aside] = field(default_factory=list)
    """What was not scored because it is not the writer's own prose, such as a page number."""
    patterns: list[PatternMatch] = field(default_factory=list)
    """In the order of the text. Only new texts in English have any."""
    l1: str | None = None
    """The writer's L1, if the user stated it. It has no bearing on the probabilities."""

    def to_dict(self) -> dict[str, Any]:
        """The record that `l1lens score --json` prints, less the file's name."""
        return {
            "predicted": self.predicted,
            "probabilities": self.probabilities,
            "warnings": self.warnings,
            "model": self.model,
            "clear": self.is_clear,
            "candidates": self.candidates,
            "sentence_model": self.sentence_model,
            "baseline": self.baseline,
            "l1": self.l1,
            "patterns": [asdict(match) for match in self.patterns],
            "left_out": [asdict(aside) for aside in self.left_out],
            "sentences": [
                {
                    "text": sentence.text,
                    "start": sentence.start,
                    "end": sentence.end,
                    "predicted": sentence.predicted,
                    "probabilities": sentence.probabilities,
                    "evidence": sentence.evidence,
                }
                for sentence in self.sentences
            ],
        }

    def _repr_html_(self) -> str:
        title = f"{self.predicted}{'' if self.is_clear else ' (no clear answer)'}, by {self.model}"
        sentences = [
            [
                own.text,
                f"{own.predicted} {own.probabilities[own.predicted]:.0%}"
                if own.probabilities
                else own.predicted,
                signed(own.evidence[self.predicted], 2) if own.evidence else "",
            ]
            for own in self.sentences
        ]
        patterns = [
            [one.name, self.text[one.start : one.end], one.correction or ""]
            for one in self.patterns
        ]
        return card(
            title,
            self.warnings,
            [self.ranked, [f"{self.probabilities[label]:.0%}" for label in self.ranked]],
            [["Sentence", "On its own", f"Gives to {self.predicted}"], *sentences],
            *([[["Pattern", "In the text", "Correction"], *patterns]] if patterns else []),
        )


@dataclass(frozen=True)
class Contribution:
    """One feature's part of a log-odds. `spans` holds the characters of every occurrence."""

    feature_id: int
    family: str
    feature: str
    value: float
    spans: list[Span]


@dataclass(frozen=True)
class Explanation:
    """An exact split of `score`, the calibrated log-odds of `label` against `against`.

    `score` equals `bias` plus the sum of `families`, and also `bias` plus `remainder` plus the
    values of `features`. Positive values speak for `label`. Values are measured from the average
    training text, whose log-odds is `bias`, so what a text lacks counts too: it is in `families`
    and `remainder`, but has no place in `highlights`.
    """

    model: str
    label: str
    against: str
    score: float
    bias: float
    remainder: float
    families: dict[str, float]
    features: list[Contribution]
    """The strongest features, by absolute value."""
    highlights: list[tuple[int, int, float]] = field(repr=False)
    """`(start, end, value)` per token: each feature's value shared among the tokens it covers."""
    complete: bool
    """Whether `highlights` draws on every feature, or only on `features`."""

    def _repr_html_(self) -> str:
        from nli_core.features.catalogue import FAMILIES, describe

        rows = [
            [describe(one.family, one.feature), FAMILIES[one.family].title, signed(one.value, 2)]
            for one in self.features[:_SHOWN_FEATURES]
        ]
        rest = self.remainder + sum(one.value for one in self.features[_SHOWN_FEATURES:])
        rows.append(["All other features", "", signed(rest, 2)])
        rows.append(["The average essay", "", signed(self.bias, 2)])
        title = f"{self.label} against {self.against}, by {self.model}: {signed(self.score, 2)}"
        note = f"Log-odds, which add up. Positive values speak for {self.label}."
        return card(title, [note], [["Feature", "Family", "Log-odds"], *rows])


@dataclass(frozen=True)
class Writers:
    """How many of a group of writers do something at least once."""

    using: int
    of: int

    def __str__(self) -> str:
        """The share, which is never rounded to none or to all."""
        if self.using in (0, self.of):
            return "all" if self.using else "none"
        return f"{min(max(round(100 * self.using / self.of), 1), 99)}%"


@dataclass(frozen=True)
class Reason:
    """Something in a text that goes with `label`, by a test over the run's writers."""

    label: str
    against: str | None
    """The L1 that it is set against, or None for all the others."""
    kind: str
    """Word choice, grammar, spelling or punctuation."""
    pattern: str
    """In plain words."""
    strength: str
    """Strong, moderate or slight."""
    value: float
    """The log of how many times as often, per word, the L1's writers do it as the others."""
    family: str
    feature: str
    """With `family`, what was counted. In the family `pattern` it is a named pattern's id."""
    quote: tuple[str, str, str]
    """The words before one occurrence, the occurrence, and the words after it."""
    spans: list[Span]
    writers: Writers
    other_writers: Writers
    q: float
    """The test's p-value, corrected for everything that was tested with it."""

    @property
    def verdict(self) -> str:
        """What it shows, and how many writers do the same."""
        rival = "" if self.against is None else f" rather than {self.against}"
        others = "others" if self.against is None else f"{self.against} writers"
        return (
            f"A {self.strength} sign of {self.label}{rival}. Of the {self.writers.of:,} "
            f"{self.label} writers, {self.writers} do this; of the {self.other_writers.of:,} "
            f"{others}, {self.other_writers}. Per word, that is {math.exp(self.value):.1f} times "
            "as often."
        )

    def __str__(self) -> str:
        example = "{}[{}]{}".format(*self.quote)
        return f"{self.kind.capitalize()}: {self.pattern}, as in “{example}”. {self.verdict}"

    def to_dict(self) -> dict[str, Any]:
        """The record that `l1lens score --json` prints."""
        return asdict(self) | {"quote": "".join(self.quote), "text": str(self)}


@dataclass(frozen=True)
class Context:
    """One line of a concordance."""

    id: str
    gold: str
    before: str
    match: str
    after: str
