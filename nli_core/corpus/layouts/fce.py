"""Reading CLC FCE, as its original XML or as the JSON Lines of the BEA-2019 shared task."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from nli_core.corpus.collecting import UNREADABLE, Collector, clean_text, clean_value
from nli_core.corpus.columns import split_in
from nli_core.corpus.formats.documents.office import Node, parse_xml
from nli_core.corpus.formats.files import Files, stem
from nli_core.corpus.formats.tables import read_tables
from nli_core.corpus.layouts.folders import each_document
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.messages import parsing, quoted
from nli_core.corpus.types import Corpus, Correction, Essay, Mark, Place
from nli_core.errors import L1LensError
from nli_core.options import ReadOptions

_JSON_NAME = re.compile(r"fce[._-](train|dev|test)", re.IGNORECASE)

Answers = Iterator[tuple[Place, Essay]]
Piece = tuple[str, str | None, str | None]
"""A stretch as written, what an examiner put in its place if anything, and the examiner's code."""


def read(files: Files, options: ReadOptions) -> Corpus | None:
    """Read FCE in either form, if these are its files. Only the JSON form has a split."""
    parts = [
        name for name in files.with_suffix(".json", ".jsonl") if _JSON_NAME.fullmatch(stem(name))
    ]
    scripts = [
        name
        for name in files.with_suffix(".xml")
        if not {"outliers", "prompts"} & set(name.lower().split("/"))
    ]
    collector = Collector(options)
    if parts:
        answers = _json_answers(files, parts, options, collector)
    elif any(
        re.fullmatch(r"doc\d+", stem(name)) or b"<learner" in files.read(name, 1024)
        for name in scripts[:5]
    ):
        answers = _xml_answers(files, scripts, collector)
    else:
        return None
    counts: Counter[str] = Counter()
    for place, answer in answers:  # An answer's id is its script's, and its number in that.
        counts[answer.id] += 1
        collector.add(place, replace(answer, id=f"{answer.id}-{counts[answer.id]}"))
    return collector.corpus(**KNOWN["fce"], layout="fce")


def _json_answers(
    files: Files, names: list[str], options: ReadOptions, collector: Collector
) -> Answers:
    for split, name in {split_in(stem(name)): name for name in names}.items():
        table = read_tables(files, name, options, set())[0]
        lacking = {"id", "l1", "text"} - set(table.header)
        if lacking:
            raise L1LensError(
                f"{quoted(name)} is named like FCE but has no field {quoted(min(lacking))}. "
                "Use the BEA-2019 release, or rename the file to read it as a plain table."
            )
        collector.notes.extend(table.notes)
        for number, row in table.records({field: field for field in table.header}):
            script_id, text, correction = row["id"].strip(), row["text"], None
            if row.get("edits"):
                with parsing(f"{name}, line {number}", "an FCE answer with its edits"):
                    correction = _corrected(text, _json_pieces(text, json.loads(row["edits"])))
            prompt, level = _prompt(script_id, row.get("q")), row.get("answer-s")
            essay = Essay(script_id, text, row["l1"], script_id, prompt, level, split)
            yield table.place(number), replace(essay, correction=correction)


def _prompt(script_id: str, question: str | None, folder: str = "") -> str | None:
    """The exam's sitting and the question's number, since each sitting numbers its own.

    The sitting is the script's folder, such as `0100_2000_6`, or the end of its id, such as
    `TR27*0100*2000*01`.
    """
    sitting = script_id.partition("*")[2].replace("*", "_")
    if re.fullmatch(r"\d+_\d+_\d+", folder) or not sitting:
        sitting = folder
    return f"{sitting} {question}" if clean_value(question) else None


def _json_pieces(text: str, annotations: list[Any]) -> Iterator[Piece]:
    """The pieces of an answer, as its first annotator edited it. No two of them overlap."""
    edits = [(int(start), int(end), rest) for start, end, *rest in annotations[0][1]]
    done = 0
    for start, end, (new, *code) in sorted(edits, key=lambda edit: edit[:2]):
        if new is not None and done <= start <= end <= len(text):
            yield text[done:start], None, None
            yield text[start:end], new, code[0] if code else None
            done = end
    yield text[done:], None, None


def _xml_answers(files: Files, names: list[str], collector: Collector) -> Answers:
    for name, data in sorted(each_document(files, names)):
        try:
            script = parse_xml(name, data)
            with parsing(name, "an FCE script"):
                [head] = script.iter("head")
                texts = {answer: _answer(answer) for answer in head.iterfind("text/*")}
        except L1LensError as error:
            collector.skip(UNREADABLE, Place(name), note=error.message)
            continue
        script_id = head.get("sortkey") or name
        folder = name.rpartition("/")[0].rpartition("/")[2]
        l1 = head.findtext("candidate/personnel/language") or ""
        for answer, (text, correction) in texts.items():
            prompt = _prompt(script_id, answer.findtext("question_number"), folder)
            essay = Essay(script_id, text, l1, script_id, prompt, answer.findtext("exam_score"))
            yield Place(name), replace(essay, correction=correction)


def _answer(answer: Node) -> tuple[str, Correction]:
    paragraphs = [[*_xml_pieces(p), ("\n", None, None)] for p in answer.iterfind("coded_answer/p")]
    # Dropping a correction that only inserted a word leaves two spaces that nobody wrote.
    lines = ["".join(old for old, *_ in pieces).split() for pieces in paragraphs]
    text = "\n".join(map(" ".join, lines))
    return text, _corrected(text, chain.from_iterable(paragraphs))


def _xml_pieces(element: Node) -> Iterator[Piece]:
    """The pieces of a paragraph. In an error, `<NS>`, `<i>` was written and `<c>` corrects it.

    An error that holds others is one piece, from what was written to its last wording.
    """
    if any(child.tag in ("i", "c") for child in element) and element.tag == "NS":
        written = "".join(element.xpath(".//text()[not(ancestor::c)]"))
        corrected = "".join(element.xpath(".//text()[not(ancestor::i)]"))
        yield written, corrected, element.get("type")
        return
    yield element.text or "", None, None
    for child in element:
        if child.tag != "c":
            yield from _xml_pieces(child)
        yield child.tail or "", None, None


def _corrected(text: str, pieces: Iterable[Piece]) -> Correction:
    """`text` with the examiner's corrections put in.

    The pieces are spaced otherwise than `text`, so they are found in it by counting the characters
    that are not white space.
    """
    text = clean_text(text)
    places = [found.start() for found in re.finditer(r"\S", text)] + [len(text)]
    corrected, marks, count, done = "", [], 0, 0
    for old, new, code in pieces:
        first, count = count, count + len(re.findall(r"[^\s\0]", old))
        if new is None or count >= len(places):
            continue
        start = places[first]
        end = places[count - 1] + 1 if count > first else start
        corrected += text[done:start]
        # A new word stands apart from its neighbours, unless the mark is inside a word.
        inside = 0 < start < len(text) and text[start - 1 : start + 1].isalpha()
        gap = "" if inside or text[start:end][:1].isalnum() else " "
        new = gap + " ".join(new.split()) + gap
        marks.append(Mark(start, end, len(corrected), len(corrected) + len(new), code))
        corrected, done = corrected + new, end
    return Correction(corrected + text[done:], tuple(marks))
