"""CLC FCE, as its original XML or as the JSON Lines of the BEA-2019 shared task."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from nli_core.corpus.collecting import UNREADABLE, Collector
from nli_core.corpus.formats.documents import parse_xml
from nli_core.corpus.formats.files import Files, stem
from nli_core.corpus.formats.tables import read_table
from nli_core.corpus.layouts.known import KNOWN
from nli_core.corpus.layouts.splits import split_in
from nli_core.corpus.messages import parsing, quoted
from nli_core.corpus.options import ReadOptions
from nli_core.corpus.types import Corpus, Place
from nli_core.errors import L1LensError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_JSON_NAME = re.compile(r"fce[._-](train|dev|test)", re.IGNORECASE)
_FIELDS = ("id", "l1", "q", "answer-s", "text")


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
        _read_json(files, parts, options, collector)
    elif any(
        re.fullmatch(r"doc\d+", stem(name)) or b"<learner" in files.read(name, 1024)
        for name in scripts[:5]
    ):
        _read_xml(files, scripts, collector)
    else:
        return None
    return collector.corpus(**KNOWN["fce"], layout="fce")


def _read_json(files: Files, names: list[str], options: ReadOptions, collector: Collector) -> None:
    answers: Counter[str] = Counter()
    for name in {split_in(stem(name)): name for name in names}.values():
        table = read_table(files, name, options, set())
        if lacking := {"id", "l1", "text"} - set(table.header):
            raise L1LensError(
                f"{quoted(name)} is named like FCE but has no field {quoted(min(lacking))}. "
                "Use the BEA-2019 release, or rename the file to read it as a plain table."
            )
        collector.notes.extend(table.notes)
        for number, row in table.records(
            {field: field for field in _FIELDS if field in table.header}
        ):
            writer = row["id"].strip()
            answers[writer] += 1
            details = (writer, row.get("q"), row.get("answer-s"), split_in(stem(name)))
            essay_id = f"{writer}-{answers[writer]}"
            collector.add(table.place(number), essay_id, row["text"], row["l1"], *details)


def _read_xml(files: Files, names: list[str], collector: Collector) -> None:
    answers: Counter[str] = Counter()
    for name, data in sorted(files.each(names)):
        try:
            script = parse_xml(name, data)
            with parsing(name, "an FCE script"):
                [head] = script.iter("head")
                texts = {answer: _answer(answer) for answer in head.iterfind("text/*")}
        except L1LensError as error:
            collector.skip(UNREADABLE, Place(name), note=error.message)
            continue
        writer = head.get("sortkey") or name
        exam = name.rpartition("/")[0].rpartition("/")[2]
        for answer, text in texts.items():
            answers[writer] += 1
            question = (answer.findtext("question_number") or "").strip()
            collector.add(
                Place(name),
                f"{writer}-{answers[writer]}",
                text,
                head.findtext("candidate/personnel/language") or "",
                writer,
                f"{exam} {question}" if question else None,  # Each sitting numbers its own.
                answer.findtext("exam_score"),
            )


def _answer(answer: "Element") -> str:
    paragraphs = ("".join(_written(p)) for p in answer.iterfind("coded_answer/p"))
    # Dropping a correction that only inserted a word leaves two spaces that nobody wrote.
    return "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def _written(element: "Element") -> Iterator[str]:
    """The learner's own words: everything outside the corrections."""
    yield element.text or ""
    for child in element:
        if child.tag != "c":
            yield from _written(child)
        yield child.tail or ""
