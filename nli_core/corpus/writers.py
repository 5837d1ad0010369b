"""Working out who wrote each essay.

This matters because a person who counts as two writers can be on both sides of a split.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from nli_core.corpus.columns import WRITER, words_of
from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import Essay, Place
from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted
from nli_core.languages import country_of, family_of, is_missing
from nli_core.options import NO_COLUMN

_POSSIBLY_WRITERS, _CLEARLY_WRITERS = 2, 5
"""How many values for each L1 make a column a possible, or a clear, list of writers."""
_BY_CHANCE = 0.002
"""The highest probability that the values of a column of writers keep to one L1 by luck."""
_LONGEST_ID = 100
_IN_A_NAME = (r"([^/]+)/[^/]+$", r"([^/]+)[_ .-][^/_ .-]+$")
_NO_WRITERS = Option(WRITER.option.name, NO_COLUMN)
OR_NO_WRITERS = Message(", or say that there is none with ", _NO_WRITERS, ".")

# What often goes with an L1 and is no person: by a header's last noun, and by the values.
_OTHER_HEADER = re.compile(
    r"\b(age|class|course|group|cohort|(sub)?corpus|school|university|institution|cent(er|re)|site|"
    r"campus|teacher|rater|marker|city|town|region|(birth)?place|location|country|nationality|"
    r"origin|variety|dialect|date|day|time(stamp)?|year|term|semester|score|mark|grade|points|"
    r"level|title|words|count|length|alter|klasse|schule|kurs)(\W+(id|no|number|code|name))?"
    r"( of .*|\W*\(.*|\W*)$",
    re.IGNORECASE,
)
_OTHER_VALUE = re.compile(r"(\d{4}-\d\d?-\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?)\b|(\S+ ){6}")


def normalise_id(value: str) -> str:
    """An id without what typing or a spreadsheet changes: case, leading zeros and a final .0."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", value.casefold())


def find_writer_column(
    columns: Iterable[tuple[str, Sequence[str]]],
    essays: Sequence[Essay],
    places: Sequence[Place],
    notes: list[str],
) -> str | None:
    """The column that behaves like a writer's id, given each essay's cells. Stops if in doubt."""
    # A row that was pasted twice repeats in every column, and says nothing of any.
    rows = list({essay.text: at for at, essay in enumerate(essays)}.values())
    l1s, tables = [essays[at].l1 for at in rows], [places[at].file for at in rows]
    scopes = [[""] * len(rows)]
    if len(set(zip(tables, l1s, strict=True))) > len(set(tables)) > 1:
        scopes.append(tables)  # Each may number its own writers.
    people, numbered, others = {}, [], []
    for column, cells in columns:
        own = [cells[at][:_LONGEST_ID] for at in rows]
        count = max(_count_people(own, scope, l1s) for scope in scopes)
        may_be_people = not _OTHER_HEADER.search(words_of(column))
        if count and may_be_people:
            people[column] = count
        elif count:
            others.append(column)
        elif may_be_people and _numbered_by_l1(own, l1s):
            numbered.append(column)
    # A name and an address are one choice, since they sort the rows alike.
    best, most = max(people.items(), key=lambda item: item[1], default=("", 0))
    if most >= _CLEARLY_WRITERS * len(set(l1s)) and people and min(people.values()) > 0.9 * most:
        note = f"{quoted(best)} was taken for the writer, since each value has essays of one L1. "
        notes.append(Message(note, "Name another column with ", WRITER.option, OR_NO_WRITERS))
        return best
    if people or numbered:
        cause = "each value has essays of one L1" if people else "it counts from 1 within each L1"
        raise L1LensError(
            f"{listing(people or numbered)} could name the writers, since {cause}. Scores are too "
            "high unless a writer's essays stay together. Name their column with ",
            WRITER.option,
            OR_NO_WRITERS,
        )
    if others:
        note = f"Each value of {listing(others)} has essays of one L1, which a model may learn."
        notes.append(Message(note, " To keep them in one fold, use ", WRITER.option, "."))
    return None


def writers_in_names(
    essays: Sequence[Essay], places: Sequence[Place], notes: list[str]
) -> list[Essay]:
    """The essays with the writers that their paths or ids show, as `anna/1` and `anna_1` do."""
    in_table = places[0].row is not None
    names = [essay.id for essay in essays] if in_table else [place.file for place in places]
    stems = [re.sub(r"\.[A-Za-z]+$", "", name[-200:]) for name in names]
    l1s = [essay.l1 for essay in essays]
    # An id such as `DE_B1_007` has many essays under its prefix, and a writer's has few.
    # A trial has the ids' scopes, the fewest writers for an L1 and the most essays for a writer.
    trials = [([""] * len(l1s), _CLEARLY_WRITERS, 10 if in_table else math.inf)]
    if not in_table:  # Each L1's folder may number its own, though a few tasks look the same.
        trials.append((l1s, 2 * _CLEARLY_WRITERS, 5))
    for pattern, (scopes, for_each_l1, most_essays) in product(_IN_A_NAME, trials):
        values = ["".join(re.findall(pattern, stem)) for stem in stems]
        count = _count_people(values, scopes, l1s)
        if count >= max(for_each_l1 * len(set(l1s)), len(names) / most_essays):
            note = (
                f"The writers were read off the essays' names, such as {quoted(values[-1])} off "
                f"{quoted(names[-1])}. If those are no people, say so with "
            )
            notes.append(Message(note, _NO_WRITERS, "."))
            writers = (f"{s}:{v}" if s and v else v for s, v in zip(scopes, values, strict=True))
            return [replace(essay, writer=w) for essay, w in zip(essays, writers, strict=True)]
    return list(essays)


def _count_people(cells: Sequence[str], scopes: Sequence[str], l1s: Sequence[str]) -> int:
    """How many values there are, if they are many and each keeps to one L1; else 0.

    `scopes` says for each cell within what its value is unique, such as its table, or is "".
    """
    distinct = len(set(zip(scopes, cells, strict=True)))
    # Most columns are ruled out at once: nothing repeats, or a fifth of the repeats bring a new L1.
    n_repeats = len(cells) - distinct
    with_new_l1 = len(set(zip(scopes, cells, l1s, strict=True))) - distinct
    allowed = len(set(l1s))  # A blank cell is one value too, and may occur in every L1.
    if 5 * max(with_new_l1 - allowed, 0) >= n_repeats:
        return 0
    keys = {
        cell: normalise_id(cell.strip()) for cell in dict.fromkeys(cells) if not is_missing(cell)
    }
    groups = defaultdict(list)  # The L1s of each value's essays.
    for scope, cell, l1 in zip(scopes, cells, l1s, strict=True):
        if cell in keys:
            groups[scope, keys[cell]].append(l1)
    first_l1s = {group[0] for group in groups.values()}
    repeats = [(group[0], later) for group in groups.values() for later in group[1:]]
    named = len(groups) + len(repeats)
    is_mostly_blank = named < len(cells) / 4
    if len(groups) < _POSSIBLY_WRITERS * len(first_l1s) or is_mostly_blank:
        return 0
    # Where one L1 has most essays, the values of any column keep to it.
    sizes = Counter(l1s)
    chances = [sizes[l1] / len(l1s) for l1, _ in repeats]
    differing = sum(one != other for one, other in repeats)
    differing_by_chance = len(repeats) - sum(chances)
    if differing > 0.1 * differing_by_chance or math.prod(chances) > _BY_CHANCE:
        return 0
    sample = list(keys)[:50]
    not_people = sum(map(_is_no_person, sample))
    return len(groups) if not_people < 0.9 * len(sample) else 0


def _is_no_person(value: str) -> bool:
    """Whether a value is a date, a long phrase, a language or a country."""
    return bool(_OTHER_VALUE.match(value) or family_of(value) or country_of(value))


def _numbered_by_l1(cells: Sequence[str], l1s: Sequence[str]) -> bool:
    """Whether each L1 counts from 1, with hardly a gap and a few essays to each number."""
    numbers = defaultdict(set)
    for cell, l1 in zip(cells, l1s, strict=True):
        found = re.fullmatch(r"\D{0,12}(\d{1,6})(\.0)?\s*", cell)
        if found:
            numbers[l1].add(int(found[1]))
        elif not is_missing(cell):
            return False
    count = sum(map(len, numbers.values()))
    count_without_gaps = sum(map(max, numbers.values()))
    is_many = count >= 2 * _CLEARLY_WRITERS * max(len(numbers), 2)
    has_few_gaps = count_without_gaps <= 1.1 * count
    has_a_few_essays_each = 1.2 * count <= len(cells) <= 5 * count
    return is_many and has_few_gaps and has_a_few_essays_each


def same_people(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    """Whether the ids that two lists share mean the same people, given each id's L1 in both.

    Numbers do if the L1 is the same throughout, but for a slip. Names recur less by chance.
    """
    shared = ours.keys() & theirs.keys()
    differing = sum(ours[writer] != theirs[writer] for writer in shared)
    numbered = any(writer[-1].isdigit() for writer in shared)
    slips = len(shared) // (10 if numbered else 3)
    return differing <= max(slips, 1 if len(shared) > 2 else 0)


def identify_writers(
    essays: Sequence[Essay], places: Sequence[Place], notes: list[str]
) -> list[Essay]:
    """The essays with one name for each person, and one person for each name."""
    # `007` and `7`, or `anna` and `Anna`, are one writer if the L1 agrees.
    first: dict[tuple[str, str], str] = {}
    names = [first.setdefault((normalise_id(e.writer), e.l1), e.writer) for e in essays]
    for essay, name in zip(essays, names, strict=True):
        if essay.writer != name:
            notes.append(
                f"Writers who differ only as {quoted(name)} and {quoted(essay.writer)} do, and "
                "have the same L1, count as one."
            )
            break
    names = _separate_by_table(essays, names, places, notes)
    return [replace(essay, writer=name) for essay, name in zip(essays, names, strict=True)]


def l1s_by_writer(essays: Iterable[Essay]) -> dict[str, set[str]]:
    """The L1s of each named writer's essays."""
    l1s = defaultdict(set)
    for essay in essays:
        if essay.writer:
            l1s[essay.writer].add(essay.l1)
    return l1s


def fill_in_writers(essays: Sequence[Essay], notes: list[str], *, declined: bool) -> list[Essay]:
    """The essays, each with a writer. `declined` is the user's word that no column names them."""
    l1s = l1s_by_writer(essays)
    mixed = [writer for writer in l1s if len(l1s[writer]) > 1]
    if mixed:
        notes.append(
            f"Found more than one L1 for {counted(len(mixed), 'writer')}: {listing(mixed, 3)}. "
            "Each essay keeps its own."
        )
    unnamed = sum(not essay.writer for essay in essays)
    if l1s and unnamed:
        notes.append(f"No writer is named for {counted(unnamed, 'essay')}; each counts as its own.")
    elif not l1s and not declined:
        notes.append(
            Message(
                "No writers are named, so each essay counts as its own. If someone wrote "
                "several, scores will be too high; a table can name writers with ",
                WRITER.option,
                ".",
            )
        )
    # The prefix keeps the unnamed writer of essay 7 apart from writer 7.
    prefix = "writer of " if l1s else ""
    return [e if e.writer else replace(e, writer=prefix + e.id) for e in essays]


def _separate_by_table(
    essays: Sequence[Essay], writers: list[str], places: Sequence[Place], notes: list[str]
) -> list[str]:
    """The writers of stacked tables, kept apart where each table numbers its own."""
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    for essay, writer, place in zip(essays, writers, places, strict=True):
        if writer:
            tables[place.file].setdefault(normalise_id(writer), essay.l1)
    recurring = Counter(writer for l1s in tables.values() for writer in l1s)
    shared = sum(count > 1 for count in recurring.values())
    if not shared:
        return writers

    # Each table goes on with the numbering that it shares most writers with, or begins its own.
    numberings: dict[str, dict[str, str]] = {}
    follows = {}
    for title, l1s in tables.items():
        fits = {n: len(l1s.keys() & own) for n, own in numberings.items() if same_people(l1s, own)}
        follows[title] = max(fits, key=fits.__getitem__, default=title)
        numberings.setdefault(follows[title], {}).update(l1s)
    found = f"Several tables have the same writer ids ({shared:,} of {len(recurring):,})"
    if len(numberings) == 1:
        notes.append(
            f"{found}, with the same L1s, so they were taken for the same people. If they are "
            "not, give each table as a corpus of its own."
        )
        return writers

    names = [
        writer and f"{follows[place.file]}:{writer}"
        for writer, place in zip(writers, places, strict=True)
    ]
    # A text that two tables have under one id shows that this id is one person after all.
    first: dict[tuple[str, str], str] = {}
    merged: dict[str, str] = {}
    for essay, writer, name in zip(essays, writers, names, strict=True):
        earlier = first.setdefault((writer, essay.text), name)
        if earlier != name:
            merged[name] = merged.get(earlier, earlier)
    notes.append(
        f"{found}, but with other L1s, so they were taken for different people, as in "
        f"{quoted(next(filter(None, names)))}."
    )
    return [merged.get(name, name) for name in names]
