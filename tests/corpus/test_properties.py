"""Any corpus reads back the same from any form, and no damage gives a traceback."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nli_core import L1LensError
from nli_core.corpus import read_corpus
from nli_core.corpus.formats.documents import read_essay
from tests.corpus import forms
from tests.corpus.forms import HEADER, ROWS, rows_of, save

pytestmark = pytest.mark.slow
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

SPELLINGS = {
    "German": ["German", "de", "DEU", "GER", " german"],
    "Norwegian": ["no", "NORWEGIAN "],
    "Chinese": ["ZHO", "chi"],
    "Group 7": ["Group 7", " Group 7"],
}
WESTERN = ["word", "I", "café", "Grüße", "isn’t", "€5", "=1+1", "<b>", "$x$", "\\", "NA", "l1"]
MARKS = [" ", " ", ",", ";", "\t", "|", '"', '""', "\n", "\n\n", "."]
WIDE = ["🙂", "שלום", "日本語", "\u2028"]


def corpora(pieces):
    texts = st.lists(st.sampled_from(pieces), max_size=12).map(
        lambda p: f"{''.join(p)} End".strip()
    )
    row = st.tuples(
        st.text("0123456789", min_size=1, max_size=4),
        texts,
        st.sampled_from(list(SPELLINGS)),
        st.sampled_from(["w1", "02", "Zoë"]),
    )
    return st.lists(row.map(list), min_size=1, max_size=6, unique_by=lambda row: row[0])


def typed(draw, rows):
    """The rows under one of the usual headers, with the labels spelled in any way."""
    header = draw(st.sampled_from([HEADER, ["ID ", " Essay", "Native_Language", "AUTHOR ID"]]))
    order = draw(st.permutations(range(4)))
    spelled = [[i, text, draw(st.sampled_from(SPELLINGS[l1])), w] for i, text, l1, w in rows]
    return [[row[place] for place in order] for row in [header, *spelled]]


def read(name, data):
    with tempfile.TemporaryDirectory() as folder:
        return read_corpus(save(Path(folder, name), data))


@settings(seeded, max_examples=300)
@given(st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
def test_delimited_text_reads_back(data, encoding):
    rows = data.draw(corpora(WESTERN + MARKS + ([] if encoding == "cp1252" else WIDE)))
    grid = data.draw(st.sampled_from([[], [["Our essays"], []]])) + typed(data.draw, rows)
    grid.insert(data.draw(st.integers(0, len(grid))), data.draw(st.sampled_from([[], [""] * 4])))
    delimiter, newline = (
        data.draw(st.sampled_from(",;\t")),
        data.draw(st.sampled_from(["\n", "\r\n"])),
    )
    corpus = read("a.csv", forms.as_csv(grid, delimiter, newline, encoding))
    assert (rows_of(corpus), corpus.skipped) == (rows, {})


@seeded
@given(
    st.data(),
    corpora(WESTERN + MARKS + WIDE),
    st.sampled_from(["xlsx", "jsonl", "parquet"]),
    st.booleans(),
)
def test_typed_tables_read_back(data, rows, kind, zipped):
    name, content = f"a.{kind}", getattr(forms, f"as_{kind}")(typed(data.draw, rows))
    corpus = read("a.zip", forms.as_zip({name: content})) if zipped else read(name, content)
    assert rows_of(corpus) == rows
    assert corpus.checksum == read("a.csv", forms.as_csv([HEADER, *rows])).checksum


@settings(seeded, max_examples=30)
@given(st.data(), corpora(WESTERN + MARKS + WIDE), st.sampled_from(["", ".zip", ".tar.gz"]))
def test_folders_read_back(data, rows, form):
    files = {}
    for row in rows:
        essay_id, text, l1, _ = row
        kind = data.draw(st.sampled_from(["utf-8", "utf-16", "docx"]))
        name = f"{data.draw(st.sampled_from(SPELLINGS[l1]))}/{essay_id}"
        if kind == "docx":
            files[f"{name}.docx"] = forms.as_docx(text)
            row[1] = re.sub(r"\n+", "\n\n", text)  # Each line became a paragraph.
        else:
            files[f"{name}.txt"] = text.replace("\n", "\r\n").encode(kind)
    with tempfile.TemporaryDirectory() as folder:
        corpus = read_corpus(forms.packed(Path(folder), files, form))
    assert sorted(row[:3] for row in rows_of(corpus)) == sorted(row[:3] for row in rows)


TABLE = [HEADER, *ROWS]
SOUND = {
    "a.csv": forms.as_csv(TABLE),
    "a.tsv": forms.as_csv(TABLE, "\t", encoding="utf-16"),
    "a.jsonl": forms.as_jsonl(TABLE),
    "a.xlsx": forms.as_xlsx(TABLE),
    "a.parquet": forms.as_parquet(TABLE),
    "a.zip": forms.as_zip({"de/a.txt": "One.", "fr/b.txt": "Two."}),
    "a.tgz": forms.as_tar({"de/a.txt": "One.", "fr/b.txt": "Two."}),
    "doc1.xml": b'<learner><head sortkey="a"><candidate><personnel><language>Greek</language>'
    b"</personnel></candidate><text><answer1><coded_answer><p>Hi</p></coded_answer></answer1>"
    b"</text></head></learner>",
    "a.docx": forms.as_docx("One."),
    "a.pdf": forms.as_pdf("One."),
}


@pytest.mark.parametrize("name", SOUND)
@seeded
@given(start=st.floats(0, 1), lost=st.sampled_from([0, 1, 9, 10**6]), junk=st.binary(max_size=9))
def test_damage_gives_a_result_or_a_message(name, start, lost, junk):
    at = int(start * len(SOUND[name]))
    data = SOUND[name][:at] + junk + SOUND[name][at + lost :]
    try:
        is_document = name.endswith((".docx", ".pdf"))
        result = read_essay(name, data).text if is_document else read(name, data).checksum
    except L1LensError as error:
        assert 20 < len(str(error)) < 1200 and "\n" not in str(error)
    else:
        assert isinstance(result, str) and (is_document or len(result) == 64)
