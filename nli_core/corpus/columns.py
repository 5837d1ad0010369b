"""Finding which column of a table plays which role, such as the text or the L1."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nli_core.corpus.messages import listing, quoted
from nli_core.corpus.types import FoundLabel
from nli_core.errors import L1LensError, Message, Option, Part
from nli_core.options import NO_COLUMN


class TableError(L1LensError):
    """A problem that arose once something was understood, so that a form can offer a remedy.

    `shared_columns` are those that the corpus and a joined table both have. `absent` is the
    option for what the files lack, with the name that it was given, if any.
    """

    header: Sequence[str] = ()
    columns: Mapping[str, str] = {}
    found_labels: Sequence[FoundLabel] = ()
    shared_columns: Sequence[str] = ()
    absent: Option | None = None

    def __init__(self, *parts: Part, **known: Any) -> None:
        vars(self).update(known)
        super().__init__(*parts)


@contextmanager
def understood(**known: Any) -> Iterator[None]:
    """Turn an error inside the block into a `TableError` that carries these fields."""
    try:
        yield
    except L1LensError as error:
        raise TableError(error.message, **known | vars(error)) from error


@dataclass(frozen=True)
class Role:
    """What a column can be for. A column with the role's own name is always preferred."""

    name: str
    meaning: str
    usual: str
    """Other names for it, as `key` reduces them, separated by spaces."""
    vague: str = ""
    """Names that count only when no usual one is there."""
    must_be_clear: bool = False
    """Whether to stop, rather than take the first, when two columns fit equally well."""

    @property
    def option(self) -> Option:
        """The option that names its column."""
        return Option(f"{self.name}_column")


TEXT = Role(
    "text",
    "the essays",
    "essay answer essaytext fulltext learnertext answertext response responsetext composition",
    "texts essays content body document writing rawtext texte texto testo aufsatz sentence",
    must_be_clear=True,
)
L1 = Role(
    "l1",
    "the native language",
    "nativelanguage nativelang mothertongue firstlanguage nativetongue motherlanguage l1language "
    "languagel1 nativelanguagel1 l1nativelanguage firstlanguagel1 mothertonguel1 l1code "
    "muttersprache erstsprache languematernelle lenguamaterna linguamadre",
    "language lang label gold homelanguage",
    must_be_clear=True,
)
ID = Role(
    "id", "the essay's id", "essayid textid docid documentid answerid responseid", "filename file"
)
WRITER = Role(
    "writer",
    "the writer",
    "writerid authorid learnerid studentid participantid candidateid userid anonid testtakerid "
    "subjectid speakerid studentnumber studentno studentcode learnercode participantnumber "
    "participantcode candidatenumber",
    "author learner student participant candidate user",
    must_be_clear=True,
)
PROMPT = Role(
    "prompt", "the prompt", "promptid essayprompt topic topicid task taskid", "questionid question"
)
LEVEL = Role(
    "level",
    "the proficiency level",
    "cefr cefrlevel proficiency proficiencylevel scorelevel levelid",
)
SPLIT = Role("split", "the split", "datasplit traintest", "partition subset set")
CORRECTED = Role("corrected", "the corrected essays", "")

CORPUS_ROLES = (TEXT, L1, ID, WRITER, PROMPT, LEVEL, SPLIT, CORRECTED)

YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "ja", "nein"}

_PARTS = (
    dict.fromkeys(["train", "training", "trn"], "train")
    | dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "dev")
    | dict.fromkeys(["test", "testing", "tst"], "test")
)


@lru_cache(maxsize=2**16)
def key(name: str) -> str:
    """A header without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name[:200]).casefold())


def words_of(header: str) -> str:
    """A header with spaces between its words."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", header)


def known_keys(roles: Sequence[Role], chosen: Mapping[str, str | None]) -> set[str]:
    """The names by which a header row can be told from the rows around it."""
    usual = {name for role in roles for name in f"{role.name} {role.usual} {role.vague}".split()}
    return (usual | {key(name) for name in chosen.values() if name}) - {"", NO_COLUMN}


def assign(
    header: Sequence[str],
    roles: Sequence[Role],
    chosen: Mapping[str, str | None],
    notes: list[str],
    by_content: Mapping[str, list[str]] | None = None,
) -> dict[str, str]:
    """The column for each role that has one. Stops if two columns fit a role equally well.

    The user's choice comes first, then the columns that `by_content` suggests, then a usual name.
    """
    named = {r.name: column_named(header, chosen.get(r.name) or "", r.option) for r in roles}
    columns = {role: column for role, column in named.items() if column}
    # One column may give both the id and the writer, but the text or the L1 gives nothing else.
    taken = {column for role, column in columns.items() if role not in ("id", "writer")}
    unclear = []
    for role in (role for role in roles if chosen.get(role.name) is None):
        own, usual, vague = named_for(role, [column for column in header if column not in taken])
        suggested = (by_content or {}).get(role.name)
        best = suggested or own or usual or vague
        if len(best) > 1 and role.must_be_clear:
            problem = f"More than one column could hold {role.meaning}: {listing(best)}. "
            unclear.append(Message(problem, "Choose one with ", role.option, "."))
        elif best:
            columns[role.name] = best[0]
            others = [c for c in (vague if suggested else own + usual) if c != best[0]]
            instead = f", not {listing(others)}" if others else ""
            taken.update(suggested or ())
            if suggested or others:
                note = f"{quoted(best[0])} was taken for {role.meaning}{instead}; "
                notes.append(Message(note, role.option, " changes that."))
    if unclear:
        raise TableError(Message(" ").join(unclear), columns=columns)
    return {role.name: columns[role.name] for role in roles if role.name in columns}


def require(header: Sequence[str], columns: Mapping[str, str], *roles: Role) -> None:
    """Stop unless each of `roles` has a column."""
    lacking = [role for role in roles if role.name not in columns]
    if lacking:
        raise TableError(
            f"No column was recognised for {' or '.join(role.meaning for role in lacking)}. "
            f"The columns are {listing(header, 12)}. Name the right one with ",
            Message(" and ").join(role.option for role in lacking),
            Message(", add a table that has it with ", Option("join")) if lacking == [L1] else "",
            ", or add a header row if the table has none.",
            columns=columns,
            absent=lacking[0].option,
        )


def named_for(role: Role, header: Sequence[str]) -> list[list[str]]:
    """The columns with the role's own name, those with a usual one, and those with a vague one."""
    # A repeated header is told apart as "text (2)", and competes with the first.
    keys = {column: key(re.sub(r" \(\d+\)$", "", column)) for column in header}
    return [
        [column for name in names.split() for column in header if keys[column] == name]
        for names in (role.name, role.usual, role.vague)
    ]


def find_column(header: Sequence[str], name: str) -> str | None:
    """The column that a user means by `name`, whatever its case and punctuation."""
    alike = (column for column in header if key(column) == key(name) != "")
    return name if name in header else next(alike, None)


def column_named(
    header: Sequence[str], name: str, option: Option, noun: str = "column"
) -> str | None:
    """The column or sheet that `option` names, or None if it says to use none."""
    column = find_column(header, name)
    if column is None and name.casefold() not in ("", NO_COLUMN):
        problem = f"There is no {noun} {quoted(name)}. Give "
        raise TableError(
            problem, option, f" one of {listing(header, 12)}.", absent=Option(option.name, name)
        )
    return column


def split_named(value: str) -> str | None:
    """`train`, `dev` or `test` for a cell or a folder that says only that."""
    return _PARTS.get(key(value).removesuffix("set"))


def split_in(name: str) -> str | None:
    """The part that a file's name mentions, as `essays.train.csv` does."""
    parts = {_PARTS.get(word) for word in re.split(r"[^a-z]+", name.lower())} - {None}
    return parts.pop() if len(parts) == 1 else None
