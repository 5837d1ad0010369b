"""Finding the essays and the L1 in a form's export, whose headers are questions or codes."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from statistics import median

from nli_core.corpus import columns as roles
from nli_core.corpus.columns import L1, TEXT, YES_OR_NO, key
from nli_core.corpus.formats.tables.grid import Table, sample_of
from nli_core.corpus.messages import listing, quoted
from nli_core.errors import Message
from nli_core.languages import is_language, is_missing, normalise_label

_ASKS_FOR_L1 = re.compile(
    r"\b(native|first|1st|mother|home)\W*(lang(uage)?|tongue)|\bl1\b|muttersprache|erstsprache|"
    r"language\b.{,30}\b(at home|as a child|gr[eo]w(ing)? up|learn\w* first)|"
    r"langue maternelle|(lengua|idioma|l[ií]ngua) matern|lingua ?madre|madrelingua|"
    r"j[eę]zyk\w* ojczyst|moedertaal|родной язык|母[语語]|모국어",
    re.IGNORECASE,
)
# Columns that hold languages, or words that look like them, without being the writer's L1.
_SOMETHING_ELSE = re.compile(
    r"\b(l[23]|second|other|foreign|further|additional|target|pred\w*|guess|countr\w+|nation\w*|"
    r"citizen\w*|state|user|display|interface|browser|navigator|keyboard|ui|locale|start|form|"
    r"course|subject|class|teacher\w*|parent\w*|father\w*|mother\W?s|stud(y|ied|ying)|learning)\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(r"\s\S+\s\S+\?$|language|sprache|langue|idioma|l[ie]ngua", re.IGNORECASE)
_WORD = re.compile(r"(?<!\S)[^\W\d_]+[.,!?]?(?!\S)")
# What statistics programs and databases write under a column's name: its type or its role.
_TYPE_OR_ROLE = re.compile(
    r"<?([cdstmiw]|continuous|discrete|string|time|class|meta|ignore|weight|feature|target|input|"
    r"skip|nominal|ordinal|scale|numeric|number|categor(y|ical)|factor|fct|character|chr|dbl|lgl|"
    r"str|text|object|n?(var)?char|u?(big|small)?int(eger)?\d*|float\d*|double|real|bool(ean)?|"
    r"date(time)?|timestamp|required|optional|:?-{3,}:?)( ?\([\d, ]+\))?>?",
    re.IGNORECASE,
)
_MOST_HEADER_ROWS = 3
_PROSE_WORDS = 8
_LONGEST_QUESTION = 300
_LONGEST_CAPTION = 3000


def remove_further_headers(table: Table) -> None:
    """Take the rows that go on describing the columns out of the table's data."""
    top = list(takewhile(lambda row: not _holds_a_language(row[1]), table.rows[:_MOST_HEADER_ROWS]))
    described = [at for at, (_, cells) in enumerate(top, 1) if _is_header_row(table, cells)]
    count = max(described, default=0)
    for number, cells in reversed(top[:count]):
        table.further_headers.append(table.place(number))
        table.captions |= {
            column: cell for column, cell in zip(table.header, cells, strict=True) if cell.strip()
        }
    del table.rows[:count]


def _is_header_row(table: Table, cells: Sequence[str]) -> bool:
    """Whether a row has each column's type or notes, repeats a header, or asks for the L1."""
    pairs = [(name, cell.strip()) for name, cell in zip(table.header, cells, strict=True)]
    pairs = [(name, cell) for name, cell in pairs if cell]
    if any(len(cell) > _LONGEST_CAPTION for _, cell in pairs):
        return False
    typed = sum(bool(_TYPE_OR_ROLE.fullmatch(c) or re.fullmatch(r'\{".*\}', c)) for _, c in pairs)
    has_essay = any(_median_words([c]) >= _PROSE_WORDS and c[0] != "{" for _, c in pairs)
    return (
        (2 * typed > len(pairs) and not has_essay)
        or _is_unlike_its_columns(table, pairs)
        or any(
            (key(cell) == key(name) != "" or _asks_for_l1(table, name, cell))
            and table.sample(name).count(cell) <= 1
            for name, cell in pairs
        )
    )


def _is_unlike_its_columns(table: Table, pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether a row has a word or two above essays, and another above languages."""
    words = [name for name, cell in pairs if len(cell.split()) <= 2 and not is_missing(cell)]
    return any(_is_prose(table.sample(name)[1:]) for name in words) and any(
        _languages_in(table.sample(name)[1:]) for name in words
    )


def _asks_for_l1(table: Table, column: str, cell: str) -> bool:
    """Whether a cell asks for the L1, and is not an essay that mentions one."""
    if len(cell) > _LONGEST_QUESTION or any(roles.named_for(TEXT, [column])):
        return False
    if _ASKS_FOR_L1.search(cell):
        return not _is_prose(table.sample(column)[1:])
    is_answer = is_missing(cell) or is_language(cell)
    return bool(
        _QUESTION.search(cell) and not is_answer and _languages_in(table.sample(column)[1:])
    )


def _holds_a_language(cells: Sequence[str]) -> bool:
    # "ID" is also the code for Indonesian, and "No." that for Norwegian.
    return any(
        key(cell) not in ("id", "no", "nr") and len(cell) < 30 and _names_a_language(cell)
        for cell in cells
    )


def _names_a_language(cell: str) -> bool:
    # Some small language is called almost anything, "Male" for one.
    return normalise_label(cell.lower()) != cell.lower().strip() and is_language(cell)


def columns_by_content(table: Table, chosen: Mapping[str, str | None]) -> dict[str, list[str]]:
    """The columns that could be the text and the L1, where no header plainly says which is."""
    taken = {roles.find_column(table.header, name) for name in chosen.values() if name}
    free = [column for column in table.header if column not in taken]
    found = {}
    if chosen["l1"] is None and not any(roles.named_for(L1, free)[:2]):
        found["l1"] = _l1_columns(table, free)
    *plain, vague = roles.named_for(TEXT, free)
    # A column called "Document" or "Writing" may hold a title or a mark.
    is_named = any(plain) or any(
        _median_words(table.sample(column) or [""]) > 2 for column in vague
    )
    if chosen["text"] is None and not is_named:
        found["text"] = _prose_columns(table, free)
    return found


def prose_notes(table: Table, columns: Mapping[str, str], *, chosen: bool) -> list[Message]:
    """A note if the essays' column holds no prose, and another does or the user has `chosen` it."""
    column = columns["text"]
    # An essay may recur, once for each corrector or rater. Only a prompt recurs with other L1s.
    pairs = dict.fromkeys(zip(table.column(column), table.column(columns["l1"]), strict=True))
    cells = sample_of(text for text, _ in pairs)
    if len(cells) < 2 or _is_prose(cells):
        return []
    others = _prose_columns(table, table.header)
    if not (others or chosen):
        return []
    fault = "only a few words" if _median_words(cells) < _PROSE_WORDS else "the same few texts"
    return [
        Message(
            f"{quoted(column)} does not look like essays: its cells hold {fault}, such as "
            f"{quoted(cells[0], 40)}. Check ",
            TEXT.option,
            f"; {listing(others, 3)} may be meant." if others else ".",
        )
    ]


def _l1_columns(table: Table, free: Sequence[str]) -> list[str]:
    """The columns whose header asks for the L1, or else those that hold several languages."""
    samples = {column: table.sample(column) for column in free}
    about = {c: roles.words_of(f"{c} {table.captions.get(c, '')}") for c in free}
    fitting = [column for column in free if not _SOMETHING_ELSE.search(about[column])]
    spoken = {column: _languages_in(samples[column]) for column in free}
    asked = [
        column
        for column in free
        if _ASKS_FOR_L1.search(about[column])
        and not {key(cell) for cell in samples[column]} <= YES_OR_NO
        and not _is_prose(samples[column])
    ]
    plain = [column for column in asked if column in fitting]
    if any(map(spoken.get, asked)) or plain:
        return [c for c in plain if spoken[c]] or [c for c in asked if spoken[c]] or plain
    vague = roles.named_for(L1, free)[2]
    # Where a header is itself a language, the table has no header, and its first essay is there.
    varied = [c for c in fitting if len(spoken[c]) > 1 and not _holds_a_language([c])]
    rivals = [column for column in varied if column not in vague]
    return [c for c in vague if len(set(samples[c])) > 1] + rivals if rivals else []


def _languages_in(cells: Sequence[str]) -> set[str]:
    """The languages in a column that holds little else."""
    answers = [cell[:100] for cell in cells if not is_missing(cell[:100])]
    known = {
        cell for cell in set(answers) if key(cell) not in YES_OR_NO and _names_a_language(cell)
    }
    mostly = 3 * sum(cell in known for cell in answers) >= 2 * len(answers)
    return set(map(normalise_label, known)) if mostly else set()


def _prose_columns(table: Table, free: Sequence[str]) -> list[str]:
    """The columns of running text, less any that is far shorter than another."""
    samples = {column: table.sample(column) for column in free}
    lengths = {c: _median_words(cells) for c, cells in samples.items() if _is_prose(cells)}
    return [column for column in lengths if 3 * lengths[column] > max(lengths.values())]


def _is_prose(cells: Sequence[str]) -> bool:
    """Whether the cells are long and mostly differ. A prompt is long too, but is repeated."""
    return (
        len(cells) > 1 and _median_words(cells) >= _PROSE_WORDS and 2 * len(set(cells)) > len(cells)
    )


def _median_words(cells: Sequence[str]) -> float:
    return median(len(_WORD.findall(cell[:5000])) for cell in cells)
