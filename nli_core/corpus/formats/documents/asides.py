"""Finding what is not the writer's own prose in a text: headers, page numbers, references.

Such a stretch is an `Aside`. A text that is markup throughout is refused instead.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from nli_core.errors import L1LensError, Message, Option
from nli_core.formatting.wording import counted, listed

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
    # A title may have commas too, so a usual column's name or a row's number must bear it out.
    "a table": (
        r'\A(?=.*(?i:(?<![a-z])(id|l1|text|essay)(?![a-z]))|.*\n"?\w*\d"?[,;\t])'
        r'\W{0,2}(\w+"?[,;\t]"?){2,}\w+"?\r?\n(?=[^\n,;\t]*[,;\t]\S|")',
        1,
    ),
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
_ALLOWED_IN_A_HEADER = ("XML", "a transcript")
"""Kinds whose signs may also stand in a header, where they do not count."""

_LINE_END = re.compile("\r(?!\n)|[\v\x85\u2028\u2029]")
_FINISHED = re.compile(r"""[.!?:…]["'”’)\]»]*$""")
# A line surely goes on if its last word needs another, or if a form feed cut it off.
# A title may end in a preposition, so that counts only where a sentence came before.
_OPEN_END = re.compile(
    r"( (an?|the|my|our|their|and|or|but|because|if|when|than)"
    r"|[.!?][^.!?]* (of|in|at|to|from)|\f)\s*$"
)
# Several plain words in angle brackets are a title, as many East Asian writers type it.
_TAG_LINE = re.compile(
    r"(<(?!\?xml|[A-Z]?[a-z']* [^<>=\d]*>)[^<>]{1,200}>([^<>.!?]{0,100}</[^<>]+>)?\s*)+"
)
_FIELD = re.compile(r"[#@\[]? ?(\w[\w()/-]*(?: [\w()/-]+){0,4}) ?(?::\s|:(?=\w)|=|\t)\s*(.{0,120})")
_IDENTIFIES = re.compile(r"(?i)\b(id|l1|language|tongue)\b")
_FILLER = re.compile(r"[-=*_#]{3,}|[A-Z]+|[\w ]{1,30}:")
_TAG = re.compile(r"(?<!<)<(/?)([\w*?][\w*?:.-]{0,40})( [^<>\n]{0,100})?(/?)>")
_ANCHOR = re.compile(r"\[([a-z]{1,2}|[A-Za-z]{0,12}\d{1,3}(?:R\d+)?)\]|[¹²³⁰⁴-⁹]+")
_BALLOON = re.compile(
    r"(?m)^Comment(ed)? \[\w{1,12}\]:(.*[^.!?\s][ \r]*\n(?=\S)){0,5}.*|\[Comment\b[^\[\]]{1,500}\]"
)
_YEAR_IN_BRACKETS = r"\((\d{4}|n\.d)[^()]{0,20}\)"
# Only a `bibliography` heading is sure. The others may head a section of the writer's own.
_REFERENCES = re.compile(
    r"(?m)^[^\w\n]{0,4}(\d\.? )?"
    r"(?i:(?P<bibliography>works? (cited|consulted)|bibliogra\w+|list of references|reference list"
    r"|\w+verzeichnis|r[eé]f\w+ bibliogr\w+)"
    r"|(list of )?(r[eé]f[eéê]r[eê]nc\w+|sources?|citations|literatur\w*|quellen\w*))([^\w\n]*$|: )"
    rf"|^(?=[A-Z][\w'’-]+, [A-Z]\..{{0,100}}{_YEAR_IN_BRACKETS}\.)"
)
# How an entry opens: "Lind, Anna. … 2020", "Office of Statistics. (2020)" or "Lind (2020):".
_CITATION = re.compile(
    r"(?!\w+,( [A-Z]\.)+ (?!and |und |et )[a-z])"  # Not a sentence: "Goethe, J. W. wrote".
    r"\W{0,3}(\d+\W+)?("
    r"[A-Z][\w'’-]+(, [A-Z](\w+( [A-Z]\w*)?)?\.| [A-Z]{1,2}[.,])(?s:.{0,300})(\d{4}|http|www\.)"
    rf"|[^()\n]{{1,150}}(?<! al)\. {_YEAR_IN_BRACKETS}|([A-Z]\S* ){{1,4}}{_YEAR_IN_BRACKETS}[.:])"
)
_OWN_LINE = re.compile(r"\w[.)]|[^.!?]{1,25}$")
"""A list item, or a few words with no full stop, such as "yours sincerely"."""
_PUBLICATION_DETAIL = re.compile(r"https?:|www\.|\bdoi\b|\bpp?\. ?\d|[,;.] (19|20)\d\d\b")
_LONGEST_HEAD, _WIDEST_LINE, _SHORTEST_FULL_LINE = 80, 160, 30
_PARAGRAPH = re.compile(rf"\S.*(\n(?!.{{{_WIDEST_LINE}}})[^\S\n]*\S.*){{0,30}}")

Found = tuple[str, int, int]
"""An aside's kind, start and end."""
Line = re.Match[str]


@dataclass(frozen=True)
class Aside:
    """Something that was left out. A margin's comment was never in the text, and has no place."""

    kind: str
    text: str
    start: int | None = None
    end: int | None = None


def refuse_markup(text: str, name: str = "The text") -> None:
    """Stop at a transcript or an annotation format, whose codes would be read as words."""
    text = _LINE_END.sub("\n", text)
    body = text[_header_end(_lines(text)) :]
    for kind, (sign, least) in _MARKUP.items():
        searched = body if kind in _ALLOWED_IN_A_HEADER else text
        if len(re.findall(sign, searched, re.MULTILINE)) >= least:
            raise not_prose(name, kind)


def not_prose(name: str, kind: str) -> L1LensError:
    """The error for markup."""
    return L1LensError(f"{name} is {kind}, not prose. Save the writer's words alone as plain text.")


def find_asides(given: str) -> list[Aside]:
    """The asides of a text, in order and without overlap. Empty if they would leave no word."""
    text = _LINE_END.sub("\n", given)
    lines = _lines(text)
    header_end = _header_end(lines)
    found = [("header", lines[0].start(), header_end)] if header_end else []
    found += [*_tags(text, bool(header_end)), *_page_numbers_and_heads(lines)]
    found += [*_comments_and_footnotes(text), *_references(text)]
    edges = {edge for _, *span in found for edge in span}  # The gap around an aside closes anyway.
    found += [one for one in _page_breaks(text, lines) if edges.isdisjoint(one[1:])]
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
        start, end = len(text[:start].rstrip()), len(text) - len(text[end:].lstrip())
        if gaps and start <= gaps[-1][1]:
            gaps[-1][1] = end
        else:
            gaps.append([start, end])
    # Wrapped text goes on with its usual line end, so that its lines keep their width.
    wraps = re.finditer(r"(?m)^.{24,}[^\W\d]( ?)(\r?\n\s*)(?=[a-z])", text)
    gap_starts = {start for start, _ in gaps}
    line_ends = [wrap[2] for wrap in wraps if wrap.start(1) not in gap_starts]
    is_wrapped = line_ends and max(map(len, text.splitlines())) <= _WIDEST_LINE
    edits = []
    for start, end in gaps:
        gap = text[start:end].replace("\r\n", "\n").replace("\f", "\n")
        before, after = gap.removesuffix(gap.lstrip()), gap.removeprefix(gap.rstrip())
        if start == 0 or end == len(text) or (text[end] in ".,;:!?)" and not after):
            new = ""
        elif "\n" in before and "\n" in after and not _FINISHED.search(text[:start][-4:]):
            new = min(line_ends, key=len) if is_wrapped else " "  # A page ended in mid-sentence.
        else:
            new = max(before, after, key=lambda space: (space.count("\n"), len(space)))
        edits.append((start, end, new))
    return edits


def own_text(text: str, asides: Sequence[Aside]) -> str:
    """The text without these asides."""
    for start, end, new in reversed(closing_edits(text, asides) if asides else []):
        text = text[:start] + new + text[end:]
    return text


def in_words(asides: Sequence[Aside]) -> str:
    """For example "2 comments and 1 reference list"."""
    kinds = Counter(aside.kind for aside in asides)
    return listed([counted(n, kind) for kind, n in kinds.items()], None)


def left_out_note(asides: Sequence[Aside], of: str = "") -> Message:
    """The note that says what was left out, and how to have it back."""
    opening = f"Left out of {of}" if of else "Left out"
    return Message(
        f"{opening}, as not the writer's own prose: {in_words(asides)}. To read everything, use ",
        Option("keep_all", True),
        ".",
    )


def _lines(text: str) -> list[Line]:
    return list(re.finditer(r"[^\s\ufeff](?:[^\r\n\f]*\S)?", text))


def _mostly_lower(text: str) -> bool:
    """Whether it is written as prose is, unlike a name, a title or a code."""
    words = [word for word in text.split() if not word.startswith(("http", "www."))]
    return 2 * sum(word.islower() or word == "I" for word in words) > len(words)


def _header_end(lines: list[Line]) -> int:
    """Where the opening lines of tags or of the form `name: value` end; 0 if there is no header.

    They are a header only if they give an id or a language, or two short values.
    """
    facts, end = set(), 0
    for line, below in pairwise(lines):
        field = _FIELD.fullmatch(line[0])
        if _TAG_LINE.fullmatch(line[0]):
            facts.add("id")
        elif field:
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
        if lines and _FIELD.fullmatch(lines[-1][0]):  # No prose follows.
            return 0
    return end if "id" in facts or len(facts) > 1 else 0


def _tags(text: str, has_header: bool) -> Iterator[Found]:
    """The tags. A word in angle brackets is the writer's, unless it is a code or is closed."""
    for tag in _TAG.finditer(text):
        closes, name, _, empty = tag.groups()
        is_code = re.fullmatch(r"<([A-Z]{1,2}|[*?]+|[A-Z]+[\d_:.-][^a-z ]*)>", tag[0])
        if has_header or closes or empty or is_code or f"</{name}>" in text:
            yield "tag", *tag.span()


def _page_numbers_and_heads(lines: list[Line]) -> Iterator[Found]:
    """Page numbers, and the short lines that recur with them or break into a sentence."""
    numbers = {line for line in lines if PAGE_NUMBER.fullmatch(line[0])}
    if 2 * len(numbers) > len(lines):
        return
    yield from (("page number", *line.span()) for line in numbers)
    rest = [line for line in lines if line not in numbers]
    beside_number = {one for pair in pairwise(lines) if numbers & set(pair) for one in pair}
    in_a_sentence = {
        line
        for above, line, below in zip(rest, rest[1:], rest[2:], strict=False)
        if below[0][0].islower()
        and not _FINISHED.search(above[0][-4:])
        and len(above[0]) > max(1.5 * len(line[0]), 40)
    }
    alike = defaultdict(list)
    for line in rest:
        if len(line[0]) <= _LONGEST_HEAD and line[0][-1] not in ".!?," and not line[0][0].islower():
            alike[re.sub(r"\d+", "0", line[0].removeprefix("Running head: "))].append(line)
    for group in alike.values():
        starts_page = any(line.string[line.start() - 1] == "\f" for line in group)
        interrupts = not in_a_sentence.isdisjoint(group)
        by_a_number = not beside_number.isdisjoint(group)
        if len(group) > 1:
            is_head = starts_page or interrupts or by_a_number
        else:  # It could be the writer's own short line, so it must be a title with a number.
            has_number = by_a_number or bool(re.search(r"\b\d{1,3}\b", group[0][0]))
            is_head = interrupts and has_number and (starts_page or not _mostly_lower(group[0][0]))
        if is_head:
            yield from (("running head", *line.span()) for line in group)


def _page_breaks(text: str, lines: list[Line]) -> list[Found]:
    """The blank lines and form feeds that stand in the middle of a sentence."""
    is_wrapped = re.search(r"[a-z,] ?\r?\n[a-z]", text)
    width = max(len(line[0]) for line in lines) if is_wrapped else _WIDEST_LINE
    found = []
    for above, below in pairwise(lines):
        is_blank = re.search(r"\f|\n\s*\n", text[above.end() : below.start()])
        is_unfinished = re.search(r"[\w,-]$", above[0]) and _mostly_lower(above[0])
        # In wrapped text, a line whose next word would not have fitted does not end a paragraph.
        is_full = width < len(above[0]) + 1 + len(below[0].split()[0]) <= _WIDEST_LINE
        starts_lower = below[0][0].islower() and not _OWN_LINE.match(below[0])
        is_title = above is lines[0] and len(above[0]) <= _LONGEST_HEAD
        ends_open = _OPEN_END.search(text, above.start(), below.start())
        goes_on = is_full or ends_open or (starts_lower and not is_title)
        if is_blank and is_unfinished and goes_on and len(above[0]) >= _SHORTEST_FULL_LINE:
            found.append(("page break", above.end(), below.start()))
    # Where they are not rare, the text is double-spaced or its writer does without full stops.
    sentences = re.findall(r"(?:\A|[.!?])\s*[A-Z]", text)
    return found if 2 * len(found) <= len(sentences) else []


def _comments_and_footnotes(text: str) -> Iterator[Found]:
    """Word's comment balloons, anchors such as `[a]`, and the closing lines that start with one."""
    yield from (("comment", *balloon.span()) for balloon in _BALLOON.finditer(text))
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


def _references(text: str) -> Iterator[Found]:
    """Lists of references: from a heading or a first entry, up to the next paragraph of prose."""
    first_sentence = re.search(r"[a-z][.!?]", text)
    end = first_sentence.start() if first_sentence else 0  # Prose comes first.
    for heading in _REFERENCES.finditer(text):
        if heading.start() <= end:
            continue
        end, is_list = heading.end(), bool(heading["bibliography"])
        for paragraph in _PARAGRAPH.finditer(text, end):
            is_prose = len(paragraph[0].split()) > 4 and _mostly_lower(paragraph[0])
            if _opens_with_citation(paragraph[0]):
                is_list = True
            elif is_prose or not is_list:
                break
            end = paragraph.start() + len(paragraph[0].rstrip())
        if end > heading.end():
            yield "reference list", heading.start(), end


def _opens_with_citation(paragraph: str) -> bool:
    """Whether it starts as an entry in a bibliography does. A sentence with a year is not one."""
    entry = re.split(r"(?<=[.!?])\s*\n", paragraph)[0]
    has_details = _PUBLICATION_DETAIL.search(entry) and not _mostly_lower(entry)
    return bool(has_details or _CITATION.match(paragraph))
