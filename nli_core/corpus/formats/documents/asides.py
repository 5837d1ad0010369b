"""What a text holds besides its writer's own prose. docs/data.md states these rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from nli_core.errors import L1LensError, Message, Option
from nli_core.wording import counted, listed

PAGE_NUMBER = re.compile(
    r"(?i)[-–—\[( ]*((page|p\.|seite|p[aá]gina) ?)?\d{1,3}( ?(/|of|von|de|di|sur) ?\d{1,3})?"
    r"( ?[-–—\]]| \| p ?a ?g ?e|(?<=\(\d)\))*"
)

# Each kind of markup, with a sign of it and how often that must occur.
_MARKUP = {
    "a CHAT transcript": (r"^(@Begin\b|\*[A-Z\d]{2,7}:\s|%[a-z]{3}:\t)", 2),
    "a Praat TextGrid": (r'^File type = "ooTextFile', 1),
    "subtitles": (r"\d:\d\d[.,]\d+( --> |,)\d+:\d\d", 1),
    "a timed transcript": (r"^\[?\d\d?:\d\d:\d\d\b|^(\S+ \S+  )?[\[(]?0?0:\d\d[\])]?\r?$", 2),
    "M2 annotation": (r"^A -?\d+ -?\d+\|\|\|", 1),
    "brat annotation": (r"^T\d+\t\S+ \d+ \d+", 1),
    "CoNLL-U annotation": (r"^\d+(\t[^\t\n]{1,80}){9}", 2),
    "CoNLL annotation": (r"^\S*\w(\t\S{1,80}| [A-Z]{2,5}[\d$]?| [BI]-\S+| O)+\r?$", 12),
    "a table": (r'\A\W{0,2}(\w+"?[,;\t]"?){2,}\w+"?\r?\n', 1),
    "a transcript": (r"^(<[AB]>|([A-Z]{2,12}|Speaker) ?\d?:\s)", 6),
    "an interview's transcript": (r"^Interviewer:", 3),
    "text with part-of-speech tags": (r"\S[_/][A-Z]{2,5}[\d$]?(?=\s)", 12),
    "a bracketed parse": (r"\([A-Z]{1,4} \([A-Z]", 3),
    "text with inline corrections": (r"\{[^{}\n]{0,80}=>|\{([+-])[^{}\n]{1,80}\1\}", 2),
    "text with error tags": (
        r"\([A-Z]{1,5}\) [^$\n]{1,60} \$[^$\n]{1,60}\$|\[/[a-z-]+\]|\[[a-z]{2}\d,[\w -]{0,8}\]",
        2,
    ),
    "JSON": (r'\A\W{0,20}\{\s*"[^"\n]{1,80}"\s*:', 1),
    "LaTeX": (r"^\\(documentclass|begin\{document\})", 1),
    "RTF source": (r"\A\s*\{\\rtf", 1),
    "HTML source": (r"(?i:<!doctype html|<html\b)", 1),
    "XML": (r"<\?xml|</[\w:]+>\s*</[\w:]+>|<([\w:]+) [\w:]+=[^<>]{1,200}>[^<>]{0,200}</\1>", 1),
}
_NO_HEADERS = ("XML", "a transcript")
"""Kinds whose signs may also stand in a header, where they do not count."""

_LINE_END = re.compile("\r(?!\n)|[\v\x85\u2028\u2029]")
_FINISHED = re.compile(r"""[.!?:…]["'”’)\]»]*$""")
# Several plain words in angle brackets are a title, as many East Asian writers type it.
_TAG_LINE = re.compile(
    r"(<(?![A-Z]?[a-z']* [^<>=\d]*>)[^<>]{1,200}>([^<>.!?]{0,100}</[^<>]+>)?\s*)+"
)
_FIELD = re.compile(r"[#@\[]? ?(\w[\w()/-]*(?: [\w()/-]+){0,4}) ?(?::\s|:(?=\w)|=|\t)\s*(.{0,120})")
_IDENTIFIES = re.compile(r"(?i)\b(id|l1|language|tongue)\b")
_FILLER = re.compile(r"[-=*_#]{3,}|[A-Z]+|[\w ]{1,30}:")
_TAG = re.compile(r"(?<!<)<(/?)([\w*?][\w*?:.-]{0,40})( [^<>\n]{0,100})?(/?)>")
_SECTION = re.compile(
    r"(?i)(part|section|chapter|paragraph|question|answer|task|exercise|essay|text|topic|draft"
    r"|step|day|week|reason|argument|example|figure|table|teil|aufgabe|frage|parte) ?\d+"
)
_ANCHOR = re.compile(r"\[([a-z]{1,2}|[A-Za-z]{0,12}\d{1,3}(?:R\d+)?)\]|[¹²³⁰⁴-⁹]+")
_BALLOON = re.compile(
    r"(?m)^Comment(ed)? \[\w{1,12}\]:(.*[^.!?\s][ \r]*\n(?=\S)){0,5}.*|\[Comment\b[^\[\]]{1,500}\]"
)
_REFERENCES = re.compile(
    r"(?m)^[^\w\n]{0,4}(\d\.? )?(?i:(list of )?(works? (cited|consulted)|references?( list)?"
    r"|sources?|citations|bibliogra\w+|literatur\w*|quellen\w*|r[eé]f[eéê]r[eê]nc\w+"
    r"( bibliogr\w+)?))([^\w\n]*$|: )|^(?=[A-Z][\w'’-]+, [A-Z]\..{0,100}\((\d{4}|n\.d)[^()]*\)\.)"
)
_CITATION = re.compile(
    r"https?:|www\.|\bdoi\b|\bpp?\. ?\d|\((\d{4}|n\.d)[^()]{0,20}\)[.,:]"
    r"|\A\W{0,3}(\d+\W+)?[A-Z][\w'’-]+(, [A-Z](\w+( [A-Z]\w*)?)?\.| [A-Z]{1,2}(\.|,| \())"
)
_LONGEST_HEAD, _WIDEST_LINE, _LONGEST_ENTRY = 80, 160, 300

Line = re.Match[str]


@dataclass(frozen=True)
class Aside:
    """Something that was left out. It has no place if it was never in the text, as a margin's."""

    kind: str
    text: str
    start: int | None = None
    end: int | None = None


def refuse_markup(text: str, name: str = "The text") -> None:
    """Stop at a transcript or an annotation format, whose codes would be read as words."""
    text = _LINE_END.sub("\n", text)
    body = text[max((end for _, _, end in _header(_lines(text))), default=0) :]
    for kind, (sign, least) in _MARKUP.items():
        if len(re.findall(sign, body if kind in _NO_HEADERS else text, re.MULTILINE)) >= least:
            raise not_prose(name, kind)


def not_prose(name: str, kind: str) -> L1LensError:
    """The error for markup."""
    return L1LensError(f"{name} is {kind}, not prose. Save the writer's words alone as plain text.")


def find_asides(given: str) -> list[Aside]:
    """The asides in a text, in order and apart. A text is never all asides."""
    text = _LINE_END.sub("\n", given)
    lines = _lines(text)
    header = list(_header(lines))
    found = [*header, *_tags(text, bool(header)), *_pages(lines), *_notes(text), *_references(text)]
    asides, done, kept = [], 0, ""
    for kind, start, end in sorted(found, key=lambda one: (one[1], -one[2])):
        if start >= done:
            asides.append(Aside(kind, given[start:end], start, end))
            kept, done = kept + text[done:start], end
    return asides if any(map(str.isalpha, kept + text[done:])) else []


def closing_edits(text: str, asides: Iterable[Aside]) -> list[tuple[int, int, str]]:
    """`(start, end, new)` for each gap that asides leave, so that the prose around it joins up."""
    text = _LINE_END.sub("\n", text)
    gaps: list[list[int]] = []
    for start, end in ((a.start, a.end) for a in asides if a.start is not None and a.end):
        while start and text[start - 1].isspace():
            start -= 1
        while end < len(text) and text[end].isspace():
            end += 1
        if gaps and start <= gaps[-1][1]:
            gaps[-1][1] = end
        else:
            gaps.append([start, end])
    # Wrapped text goes on with its usual line end, so that its lines keep their width.
    going_on = re.findall(r"(?m)^.{24,}[^\W\d] ?(\r?\n\s*)(?=[a-z])", text)
    wrapped = going_on and max(map(len, text.splitlines())) <= _WIDEST_LINE
    edits = []
    for start, end in gaps:
        gap = text[start:end].replace("\r\n", "\n").replace("\f", "\n")
        spaces = re.findall(r"\A\s*|\s*\Z", gap)
        new = max(spaces, key=lambda space: (space.count("\n"), len(space)))
        if start == 0 or end == len(text) or (text[end] in ".,;:!?)" and not gap[-1].isspace()):
            new = ""
        elif all("\n" in space for space in spaces[:2]) and not _FINISHED.search(
            text[max(start - 4, 0) : start]
        ):
            new = min(going_on, key=len) if wrapped else " "  # A page ended in mid-sentence.
        edits.append((start, end, new))
    return edits


def own_text(text: str, asides: Iterable[Aside]) -> str:
    """The text without these asides."""
    for start, end, new in reversed(closing_edits(text, asides)):
        text = text[:start] + new + text[end:]
    return text


def in_words(asides: Sequence[Aside]) -> str:
    """For example "2 comments and 1 reference list"."""
    kinds = Counter(aside.kind for aside in asides)
    return listed([counted(n, kind) for kind, n in kinds.items()], None)


def left_out_note(asides: Sequence[Aside], of: str = "") -> Message:
    """What was left out, and how to have it back."""
    return Message(
        f"Left out{of and f' of {of}'}, as not the writer's own prose: {in_words(asides)}. "
        "To read everything, use ",
        Option("keep_all", True),
        ".",
    )


def _lines(text: str) -> list[Line]:
    return list(re.finditer(r"[^\s\ufeff](?:[^\r\n\f]*\S)?", text))


def _mostly_lower(text: str) -> bool:
    """Whether it is written as prose is, unlike a name, a title or a code."""
    words = text.split()
    return 2 * sum(word.islower() or word == "I" for word in words) > len(words)


def _header(lines: list[Line]) -> Iterator[tuple[str, int, int]]:
    """Opening lines of tags or of the form `name: value`, if they hold more than phrases."""
    facts, end = set(), 0
    for line, below in pairwise(lines):
        if line[0].startswith("<?xml"):
            return
        if _TAG_LINE.fullmatch(line[0]):
            facts.add("id")
        elif field := _FIELD.fullmatch(line[0]):
            name, value = field[1], field[2].split()
            if len(value) == 1 or (len(value) <= 4 and not _mostly_lower(field[2])):
                facts.add("id" if _IDENTIFIES.search(name) else name)
            elif line[0][-1] in ".!?," or (below[0][0].islower() and ":" not in below[0][:20]):
                break
        elif not _FILLER.fullmatch(line[0]):
            break
        elif line[0][0].isalpha():
            continue
        end = line.end()
    else:
        end *= bool(lines) and not _FIELD.fullmatch(lines[-1][0])  # A header stands above prose.
    if end and ("id" in facts or len(facts) > 1):
        yield "header", lines[0].start(), end


def _tags(text: str, has_header: bool) -> Iterator[tuple[str, int, int]]:
    """A word in angle brackets may be the writer's, unless it is a code or is closed again."""
    for tag in _TAG.finditer(text):
        closes, name, _, empty = tag.groups()
        is_code = re.fullmatch(r"<([A-Z]{1,2}|[*?]+|[A-Z]+[\d_:.-][^a-z ]*)>", tag[0])
        if has_header or closes or empty or is_code or f"</{name}>" in text:
            yield "tag", *tag.span()


def _pages(lines: list[Line]) -> Iterator[tuple[str, int, int]]:
    """Page numbers, and the short lines that recur with them or break into a sentence."""
    numbers = {at for at, line in enumerate(lines) if PAGE_NUMBER.fullmatch(line[0])}
    if 2 * len(numbers) > len(lines):
        return
    alike = defaultdict(list)
    for at, line in enumerate(lines):
        if len(line[0]) <= _LONGEST_HEAD and line[0][-1] not in ".!?," and not line[0][0].islower():
            alike[re.sub(r"\d+", "0", line[0].removeprefix("Running head: "))].append(at)
    short = {at for places in alike.values() for at in places}

    def intrudes(first: int, last: int) -> bool:
        if first == 0 or last + 1 >= len(lines) or not short.issuperset(range(first, last + 1)):
            return False
        above, longest = lines[first - 1][0], max(len(one[0]) for one in lines[first : last + 1])
        goes_on = lines[last + 1][0][0].islower() and not _FINISHED.search(above[-4:])
        return goes_on and len(above) > max(1.5 * longest, 40)

    def number(at: int) -> int | None:
        found = re.search(r"(?i)[\s|](\d{1,3})( of \d+)?$|^(\d{1,3})(\t|  )", lines[at][0])
        return int(found[1] or found[3]) if found and not _SECTION.fullmatch(lines[at][0]) else None

    def starts_page(at: int) -> bool:
        return lines[at].string[lines[at].start() - 1] == "\f"

    heads: set[int] = set()
    for places in (places for places in alike.values() if len(places) > 1):
        counts_up = all(number(b) == (number(a) or -9) + 1 for a, b in pairwise(places))
        if counts_up or any(
            {at - 1, at + 1} & numbers or starts_page(at) or intrudes(at, at) for at in places
        ):
            heads.update(places)
    # One that stands once could be the writer's short line, so it must look like a title.
    titles = {at for at in short if starts_page(at) or not _mostly_lower(lines[at][0])}
    for at in (at for at in titles if at in numbers or number(at)):
        for first, last in ((at, at), (at - 1, at), (at, at + 1)):
            if {first, last} <= titles and intrudes(first, last):
                heads |= {first, last}
    for at in numbers | heads:
        yield "page number" if at in numbers else "running head", *lines[at].span()


def _notes(text: str) -> Iterator[tuple[str, int, int]]:
    """Anchors such as `[a]`, and the closing lines that each start with one of them."""
    for balloon in _BALLOON.finditer(text):
        yield "comment", *balloon.span()
    anchors = list(_ANCHOR.finditer(text))
    first, last = {a[0]: a for a in reversed(anchors)}, {a[0]: a for a in anchors}
    notes = sorted(
        anchor.start()
        for name, anchor in last.items()
        if anchor is not first[name]
        and text[max(anchor.start() - 9, 0) : anchor.start()].rstrip(" \t\xa0").endswith("\n")
    )
    # In wrapped text an anchor may start a line by chance, but then others follow it.
    is_closing = notes and len(text) - notes[-1] < notes[0] + _WIDEST_LINE
    if is_closing and all(anchor.start() < notes[0] for anchor in first.values()):
        for start, end in pairwise([*notes, len(text.rstrip())]):
            kind = "footnote" if text[start:].lstrip("[")[0].isdigit() else "comment"
            yield kind, start, start + len(text[start:end].rstrip())
        yield from (("anchor", *one.span()) for one in anchors if one.start() < notes[0])


def _references(text: str) -> Iterator[tuple[str, int, int]]:
    """From a heading or a first entry to the end, or to the next paragraph of prose."""
    blocks = re.compile(rf"\S.*(\n(?!.{{{_WIDEST_LINE}}})[^\S\n]*\S.*){{0,30}}")
    end = first.start() if (first := re.search(r"[a-z][.!?]", text)) else 0  # Prose comes first.
    for heading in _REFERENCES.finditer(text):
        if heading.start() <= end:
            continue
        end = heading.end()
        for block in blocks.finditer(text, end):
            is_entry = _CITATION.search(block[0], 0, _LONGEST_ENTRY)
            if not is_entry and len(block[0].split()) > 4 and _mostly_lower(block[0]):
                break
            end = block.start() + len(block[0].rstrip())
        entries = text[heading.end() : end]
        if re.search(r"\d{4}|https?:|www\.", entries) or (entries and not text[end:].strip()):
            yield "reference list", heading.start(), end
