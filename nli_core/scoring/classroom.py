"""Counting and grouping the marks of one essay, and of a whole class."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from nli_core.annotate.language import is_in
from nli_core.formatting.wording import counted
from nli_core.patterns import LANGUAGE
from nli_core.results import PatternMatch, Score

NOT_CHECKED = "not checked for errors, because it does not look like English"


@dataclass(frozen=True)
class SharedPattern:
    """A pattern, and its matches in each essay that has it."""

    pattern: PatternMatch
    matches: dict[str, list[PatternMatch]]

    def by_l1(self, scores: Mapping[str, Score]) -> list[tuple[str, int, int]]:
        """For each L1 that was stated, how many of its essays have the pattern, of how many."""
        sizes = Counter(score.l1 for score in scores.values() if score.l1)
        having = Counter(scores[name].l1 for name in self.matches)
        return [(l1, having[l1], size) for l1, size in sizes.most_common()]


def by_pattern(matches: Iterable[PatternMatch]) -> list[list[PatternMatch]]:
    """One list for each pattern: errors before habits, and the most frequent first."""
    groups = defaultdict(list)
    for match in matches:
        groups[match.id].append(match)
    return sorted(groups.values(), key=lambda group: (group[0].kind != "error", -len(group)))


def by_explanation(matches: Iterable[PatternMatch]) -> dict[str, list[PatternMatch]]:
    """The matches under each explanation. One pattern's rules can explain it differently."""
    groups = defaultdict(list)
    for match in matches:
        groups[match.explanation].append(match)
    return dict(groups)


def commonest(scores: Mapping[str, Score]) -> list[SharedPattern]:
    """The patterns in essays given by name: errors first, and those in most essays first."""
    found: dict[str, SharedPattern] = {}
    for name, score in scores.items():
        for group in by_pattern(score.patterns):
            first = group[0]
            shared = found.setdefault(first.id, SharedPattern(first, {}))
            shared.matches[name] = group
    return sorted(
        found.values(), key=lambda shared: (shared.pattern.kind != "error", -len(shared.matches))
    )


def identical(scores: Mapping[str, Score]) -> list[list[str]]:
    """The names of essays that have the same words, in groups. Their formats may differ."""
    names_by_words = defaultdict(list)
    for name, score in scores.items():
        words = score.parsed.words if score.parsed else score.text.split()
        names_by_words[tuple(words)].append(name)
    return [names for names in names_by_words.values() if len(names) > 1]


def was_checked(score: Score) -> bool:
    """Whether a lack of marks means anything. It does not in a text that is not English."""
    if score.patterns or score.parsed is None:
        return True
    words = [word.lower() for word in score.parsed.words if word.isalpha()]
    return is_in(LANGUAGE, words)


def count_errors(matches: Iterable[PatternMatch]) -> int:
    """How many of the marks are learner errors, rather than habits."""
    return sum(match.kind == "error" for match in matches)


def tally(matches: Iterable[PatternMatch]) -> str:
    """For example "7 likely errors and 1 habit"."""
    kinds = Counter(match.kind for match in matches)
    errors = counted(kinds["error"], "likely error") if kinds["error"] else "no common error"
    if not kinds["habit"]:
        return errors
    return f"{errors} and {counted(kinds['habit'], 'habit')}"


def marks_summary(score: Score) -> str:
    """The `tally` of a text's marks, or else that it was not checked."""
    return tally(score.patterns) if was_checked(score) else NOT_CHECKED
