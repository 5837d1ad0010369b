"""The records that a `Run` returns about one text: its score, explanation and reasons."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from nli_core.annotate.parsed import Parsed, Span
from nli_core.corpus.formats.documents.asides import Aside
from nli_core.features.catalogue import FAMILIES, describe
from nli_core.formatting.notation import signed
from nli_core.formatting.notebook import summary_html

_SHOWN_FEATURES = 10

CLEAR_MARGIN = 0.05
"""The two likeliest L1s are called close when their probabilities differ by less than this."""

TWO_READINGS = (
    "What a sentence gives is its share of the whole essay’s verdict. Its probabilities come from "
    "another model, which reads it on its own, so the two can disagree."
)


@dataclass(frozen=True)
class Verdict:
    """One model's answer.

    Attributes
    ----------
    predicted : str
        The L1 that the model answers.
    probabilities : dict of str to float
        Each L1's probability. It is empty for an imported model that gave none.
    """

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
    """One sentence of a text: the sentence model's answer, and its part in the essay's.

    Attributes
    ----------
    predicted : str
        The L1 that the sentence reads most like on its own.
    probabilities : dict of str to float
        Each L1's probability for the sentence on its own.
    text : str
        The sentence.
    start, end : int
        Its characters in the text as it was given.
    evidence : dict of str to float
        Its contribution to each L1 in the whole-essay answer, in logits that sum to 0.
    """

    text: str
    start: int
    end: int
    evidence: dict[str, float] = field(default_factory=dict)

    def figures(self, label: str) -> tuple[str, str]:
        """Its own answer and its contribution to `label`, as printed. Either may be empty."""
        answer = self.predicted
        if self.probabilities:
            answer += f" {self.probabilities[self.predicted]:.0%}"
        return answer, signed(self.evidence[label], 2) if self.evidence else ""


@dataclass(frozen=True)
class PatternMatch:
    """A learner error or a habit that was found in a text.

    Attributes
    ----------
    id : str
        The pattern's id, as in a search for `[pattern=...]`.
    kind : {"error", "habit"}
        A habit is not wrong.
    name : str
        The pattern's name in plain words.
    start, end : int
        Its characters in the text as it was given.
    correction : str or None
        What to write in their place, where that is safe to say.
    explanation : str
        What is wrong or notable, for a learner.
    background : str or None
        A sourced fact about the writer's L1 that bears on the pattern.
    suggestions : list of str
        Up to three texts that could stand at `start:end`, the likeliest first.
    """

    id: str
    kind: Literal["error", "habit"]
    name: str
    start: int
    end: int
    correction: str | None
    explanation: str
    background: str | None = None
    suggestions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Score(Verdict):
    """What a run makes of one text. `Run.score` and `Run.held_out` return it.

    Attributes
    ----------
    predicted : str
        The L1 that the model answers for the whole essay.
    probabilities : dict of str to float
        Each L1's probability. It is empty for an imported model that gave none.
    model : str
        The model that gave that answer.
    text : str
        The text as it was given.
    n_tokens : int
        Its length.
    verdicts : dict of str to Verdict
        The answer of each whole-essay model.
    sentences : list of SentenceScore
        In the order of the text.
    warnings : list of str
        What was left out, whether it is a corpus essay, and why to trust the answer less.
    candidates : list of str
        The shortlist of L1s (a conformal set), likeliest first. `held_out` leaves it empty.
    parsed : Parsed or None
        The parse, so that `Run.explain` need not repeat it.
    sentence_model : str or None
        The model behind each sentence's `probabilities`.
    baseline : dict of str to float
        The logits of the average training essay. With every sentence's `evidence` added, their
        softmax is `probabilities`. Both are empty where the run does not hold them.
    left_out : list of Aside
        What was not scored because it is not the writer's own prose, such as a page number.
    patterns : list of PatternMatch
        In the order of the text. Only `Run.score` finds them, and only in English.
    l1 : str or None
        The writer's L1, if the user stated it. It has no bearing on the probabilities.
    corpus_essay : str or None
        The id of the run's own essay that the text is, or was edited from.
    seen_in_training : bool
        Whether the model was trained on that essay, because no model that held it out exists.
        The run's accuracy then does not apply.
    note_on_corpus : str or None
        The one of `warnings` that says so for a corpus essay. It does not name the essay.
    """

    model: str
    text: str = field(repr=False)
    n_tokens: int
    verdicts: dict[str, Verdict]
    sentences: list[SentenceScore]
    warnings: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    parsed: Parsed | None = field(default=None, repr=False, compare=False)
    sentence_model: str | None = None
    baseline: dict[str, float] = field(default_factory=dict)
    left_out: list[Aside] = field(default_factory=list)
    patterns: list[PatternMatch] = field(default_factory=list)
    l1: str | None = None
    corpus_essay: str | None = None
    seen_in_training: bool = False
    note_on_corpus: str | None = None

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
            "corpus_essay": self.corpus_essay,
            "seen_in_training": self.seen_in_training,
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
        probabilities = [self.ranked, [f"{self.probabilities[l1]:.0%}" for l1 in self.ranked]]
        sentences = [["Sentence", "On its own", f"Gives to {self.predicted}"]]
        sentences += [[own.text, *own.figures(self.predicted)] for own in self.sentences]
        if not self.patterns:
            return summary_html(title, self.warnings, probabilities, sentences)
        patterns = [["Pattern", "In the text", "Correction"]]
        for match in self.patterns:
            correction = match.correction or ""
            if match.correction is None and match.suggestions:
                correction = f"perhaps {' or '.join(match.suggestions)}"
            patterns.append([match.name, self.text[match.start : match.end], correction])
        return summary_html(title, self.warnings, probabilities, sentences, patterns)


@dataclass(frozen=True)
class Contribution:
    """One feature's part of a log-odds.

    Attributes
    ----------
    feature_id : int
        Its number in the run, which `Run.concordance` takes.
    family : str
        The key of its feature family, such as "skeleton". `family_title` says what that is.
    feature : str
        The feature as the model knows it. `description` puts it into plain words.
    value : float
        What it adds to the log-odds.
    spans : list of (int, int)
        The characters of every occurrence. It is empty where the text is not at hand.
    """

    feature_id: int
    family: str
    feature: str
    value: float
    spans: list[Span]

    @property
    def description(self) -> str:
        """The feature in plain words."""
        return describe(self.family, self.feature)

    @property
    def family_title(self) -> str:
        """Its feature family in plain words."""
        return FAMILIES[self.family].title

    def __repr__(self) -> str:
        return (
            f"Contribution({self.description!r}, value={self.value:.3f}, family={self.family!r}, "
            f"feature={self.feature!r}, feature_id={self.feature_id}, spans={self.spans})"
        )


@dataclass(frozen=True)
class Explanation:
    """An exact split of a model's log-odds of one L1 against another.

    Positive values speak for `label`. They are measured from the average training text, so what a
    text lacks counts too: it is in `families` and `remainder`, but has no place in `highlights`.

    Attributes
    ----------
    model : str
        The model that is explained.
    label, against : str
        The two L1s.
    score : float
        The calibrated log-odds. It equals `bias` plus the sum of `families`, and also `bias` plus
        `remainder` plus the values of `features`.
    bias : float
        The log-odds of the average training text.
    remainder : float
        The contribution of everything that `features` does not list.
    families : dict of str to float
        The contribution of each feature family.
    features : list of Contribution
        The strongest features, by absolute value.
    highlights : list of (int, int, float)
        `(start, end, value)` for each token. A feature's value is shared among its tokens.
    complete : bool
        Whether `highlights` draws on every feature, or only on `features`.
    """

    model: str
    label: str
    against: str
    score: float
    bias: float
    remainder: float
    families: dict[str, float]
    features: list[Contribution]
    highlights: list[tuple[int, int, float]] = field(repr=False)
    complete: bool

    def _repr_html_(self) -> str:
        rows = [
            [one.description, one.family_title, signed(one.value, 2)]
            for one in self.features[:_SHOWN_FEATURES]
        ]
        rest = self.remainder + sum(one.value for one in self.features[_SHOWN_FEATURES:])
        rows.append(["All other features", "", signed(rest, 2)])
        rows.append(["The average essay", "", signed(self.bias, 2)])
        title = f"{self.label} against {self.against}, by {self.model}: {signed(self.score, 2)}"
        note = f"Log-odds, which add up. Positive values speak for {self.label}."
        return summary_html(title, [note], [["Feature", "Feature family", "Log-odds"], *rows])


@dataclass(frozen=True)
class Writers:
    """How many of a group of writers do something at least once.

    Attributes
    ----------
    using : int
        The writers who do it.
    of : int
        All the writers of the group.
    """

    using: int
    of: int

    def __str__(self) -> str:
        """The share, which is never rounded to none or to all."""
        if self.using in (0, self.of):
            return "all" if self.using else "none"
        return f"{min(max(round(100 * self.using / self.of), 1), 99)}%"


@dataclass(frozen=True)
class Reason:
    """Something in a text that goes with an L1, by a test over the run's writers.

    `str(reason)` says it in plain words.

    Attributes
    ----------
    label : str
        The L1.
    against : str or None
        The L1 that it is set against, or None for all the others.
    kind : str
        Word choice, grammar, spelling or punctuation.
    pattern : str
        What the text has, in plain words.
    strength : str
        Strong, moderate or slight.
    value : float
        The log of how many times as often, per word, the L1's writers do it as the others.
    family, feature : str
        What was counted. In the family "pattern", `feature` is a named pattern's id.
    quote : (str, str, str)
        The words before one occurrence, the occurrence, and the words after it.
    spans : list of (int, int)
        The characters of every occurrence.
    writers, other_writers : Writers
        How many do it among the L1's writers, and among those that they are set against.
    q : float
        The test's p-value, corrected for everything that was tested with it.
    """

    label: str
    against: str | None
    kind: str
    pattern: str
    strength: str
    value: float
    family: str
    feature: str
    quote: tuple[str, str, str]
    spans: list[Span]
    writers: Writers
    other_writers: Writers
    q: float

    @property
    def verdict(self) -> str:
        """What it shows, and how many writers do the same."""
        rival = "" if self.against is None else f" rather than {self.against}"
        others = "others" if self.against is None else f"{self.against} writers"
        return (
            f"A {self.strength} reason for {self.label}{rival}. Of the {self.writers.of:,} "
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
    """One line of a concordance.

    Attributes
    ----------
    id, gold : str
        The essay, and its true L1.
    before, match, after : str
        The occurrence of the feature, with the text on either side.
    """

    id: str
    gold: str
    before: str
    match: str
    after: str
