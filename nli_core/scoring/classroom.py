"""What a class's essays have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from nli_core.results import PatternMatch, Score
from nli_core.wording import counted


@dataclass(frozen=True)
class Shared:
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
    found = defaultdict(list)
    for match in matches:
        found[match.id].append(match)
    return sorted(found.values(), key=lambda own: (own[0].kind != "error", -len(own)))


def commonest(scores: Mapping[str, Score]) -> list[Shared]:
    """The patterns in essays given by name: errors first, and those in most essays first."""
    found: dict[str, Shared] = {}
    for name, score in scores.items():
        for own in by_pattern(score.patterns):
            found.setdefault(own[0].id, Shared(own[0], {})).matches[name] = own
    return sorted(found.values(), key=lambda one: (one.pattern.kind != "error", -len(one.matches)))


def identical(scores: Mapping[str, Score]) -> list[list[str]]:
    """The names of essays that have the same words, in groups. Their formats may differ."""
    alike = defaultdict(list)
    for name, score in scores.items():
        alike[tuple(score.parsed.words if score.parsed else score.text.split())].append(name)
    return [names for names in alike.values() if len(names) > 1]


def tally(matches: Iterable[PatternMatch]) -> str:
    """For example "7 likely errors and 1 habit"."""
    kinds = Counter(match.kind for match in matches)
    errors = counted(kinds["error"], "likely error") if kinds["error"] else "no common error"
    return f"{errors} and {counted(kinds['habit'], 'habit')}" if kinds["habit"] else errors
