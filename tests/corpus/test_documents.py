import io
import struct
import sys
import zipfile
import zlib
from pathlib import Path

import pytest
from pypdf import PdfWriter

from nli_core import L1LensError
from nli_core.annotate.preparing import prepare
from nli_core.corpus.formats.decoding import guess_notes
from nli_core.corpus.formats.documents import read_essay
from nli_core.corpus.formats.documents.markup import html_to_text, looks_like_html
from nli_core.corpus.formats.files import open_files
from nli_core.errors import Option
from tests.corpus.forms import as_docx, as_pdf, as_zip, save

ESSAYS = Path(__file__).parents[1] / "fixtures" / "essays"
CLEAN = (ESSAYS / "clean.txt").read_text(encoding="utf-8")
TEXT = "It isn’t a café.\r\nSchöne Grüße – “bye”.\n"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def word_file(body, prologue="", namespace=WORD):
    xml = f'{prologue}<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
    return as_zip({"word/document.xml": xml})


def locked_pdf():
    writer, out = PdfWriter(io.BytesIO(as_pdf("Text."))), io.BytesIO()
    writer.encrypt("secret", algorithm="AES-128")
    writer.write(out)
    return out.getvalue()


def sample(name, encoding=None):
    return read_essay(name, (ESSAYS / name).read_bytes(), encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_is_no_guess_and_keeps_its_line_endings(encoding):
    read = read_essay("a.txt", TEXT.encode(encoding))
    assert (read.text, read.notes) == (TEXT, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT, "windows-1252"),
        (TEXT, "mac-roman"),
        ("Včera jsme šli do města a večer jsme si přečetli několik knížek. " * 2, "windows-1250"),
        ("Вчера мы долго гуляли по старому городу и говорили о языках. " * 2, "windows-1251"),
        ("Plain words. " * 20_000 + TEXT, "windows-1252"),
    ],
    ids=["western", "mac", "czech", "russian", "late accent"],
)
def test_any_other_encoding_is_told_as_a_guess(text, encoding):
    read = read_essay("a.txt", text.encode(encoding))
    assert (read.text, read.guess) == (text, encoding)
    assert encoding in read.notes[0]
    assert Option("encoding") in read.notes[0].parts


@pytest.mark.parametrize(
    ("row", "encoding"),
    [
        ('writer;text;l1;id\n02;"\n""""\n;\n\n;caféisn’t€5 End";DEU;614\n', "cp1252"),
        ('writer,l1,id,text\r\nw1,ZHO,41,"""""café End"\r\n', "cp1252"),
        ("id,text,l1,writer\n0,End,German,Zoë\n", "mac-roman"),
        ("id,text,l1,writer\n0,isn’t€5 End,German,w1\n", "mac-roman"),
    ],
)
def test_a_close_call_goes_to_windows_1252_unless_that_garbles_a_word(row, encoding):
    assert read_essay("a.txt", row.encode(encoding)).text == row


def test_a_named_encoding_overrules_the_guess():
    assert len(sample("gbk.txt").notes) == 1
    read = sample("gbk.txt", "gbk")
    assert (prepare(read.text).text, read.notes) == (prepare(CLEAN).text, [])
    with pytest.raises(L1LensError, match="not valid utf-8 on line 2"):
        read_essay("a.txt", b"One\nCaf\xe9.", "utf-8")


def test_a_folder_gets_one_note_for_each_guess():
    first, second = guess_notes({"a": "cp949", "b": None, "c": "cp949", "d": "koi8-r"})
    assert "“a” and “c” is not Unicode, and was guessed to be cp949" in first
    assert "“d” is not Unicode, and was guessed to be koi8-r" in second


@pytest.mark.parametrize(
    "name",
    ["page.html", "hyphenated.pdf", "copy-protected.pdf", "double-spaced.pdf", "two-pages.pdf"],
)
def test_a_document_gives_the_words_and_paragraphs_of_its_text(name):
    found, expected = prepare(sample(name).text), prepare(CLEAN)
    assert (found.text, found.blocks) == (expected.text, expected.blocks)


def test_a_text_box_is_a_paragraph_of_its_own():
    first, *rest = CLEAN.strip().split("\n\n")
    assert sample("text-box.docx").text.split("\n\n") == [first, "Picture of a reading room", *rest]


@pytest.mark.parametrize("namespace", [WORD, STRICT])
def test_word(namespace):
    body = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>I  </w:t></w:r>"
        "<w:del><w:r><w:delText>go</w:delText></w:r></w:del><w:ins><w:r><w:t>went</w:t></w:r></w:ins>"
        "<w:r><w:br/><w:t>home</w:t><w:footnoteReference w:id='1'/></w:r></w:p><w:p/>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>In a cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    for tracked, verb in (("accept", "went"), ("reject", "go")):
        read = read_essay("a.docx", word_file(body, "", namespace), tracked=tracked)
        assert (read.text, read.warnings) == (f"I  {verb}\nhome\n\nIn a cell", [])


def test_a_run_that_prepares_no_text_gets_documents_as_it_always_did():
    pdf = as_pdf("Title", "This sentence is long enough to be wrapped by", "the page.", "Next.")
    expected = "Title\nThis sentence is long enough to be wrapped by the page.\nNext."
    assert read_essay("a.pdf", pdf, preparation="none").text == expected
    text = "One\ttab.\n\nTwo.\nThree."
    assert read_essay("a.docx", as_docx(text), preparation="none").text == text


def test_content_counts_for_more_than_the_name():
    assert read_essay("a.doc", as_docx("One\ttab.\nTwo.")).text == "One\ttab.\n\nTwo."
    assert read_essay("a.txt", b"<!DOCTYPE html><p>One &amp; two").text == "One & two"
    assert read_essay("a", as_pdf("One.", "1")).text == "One."


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p><b>T</b>he <span>ci</span><span>ty</span> ,\nnow</p><p>B", "The city , now\n\nB"),
        ("<div>One<br>two</div><ul><li>a</li><li>b</li></ul>", "One\ntwo\n\na\n\nb"),
        ("<table><tr><td>a<br>b</td><td>c<br>d</td></tr></table>", "a\nb\n\nc\nd"),
        ("<title>T</title><script>x</script><p style='display: none'>y</p><p>z<!-- c -->", "z"),
        ("<p style='margin-left: 99999999999em; white-space: pre-wrap'>a  b</p>", "a  b"),
        ("It&#39;s  <i>so</i>.\n\nNext &lt;b&gt;", "It's  so.\n\nNext <b>"),
    ],
)
def test_html(markup, text):
    assert looks_like_html(markup)
    assert html_to_text(markup) == text


@pytest.mark.parametrize("text", ["a < b and c > d", "Dear <name>, R&D; Q&A;", "if a<p then b>c"])
def test_brackets_and_ampersands_are_not_html(text):
    assert not looks_like_html(text)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("scan.pdf", as_pdf(), "no text"),
        ("cut.pdf", as_pdf("Text.")[:150], "damaged"),
        ("locked.pdf", locked_pdf(), "only with a password"),
        ("a.docx", b"plain text", "Word document"),
        ("old.docx", b"\xd0\xcf\x11\xe0", r"Save it as \.txt"),
        ("b.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "only with a"),
        ("open.docx", as_zip({"content.xml": "<a/>"}), r"Save it as \.txt"),
        ("a.xml", b"<essay>Text.</essay>", "is XML, not prose"),
        ("photo.txt", bytes(range(256)) * 4, "not a text file"),
        ("cut.txt", "Text".encode("utf-16")[:-1], "cut short"),
        ("entity.docx", word_file("<w:t>&a;</w:t>", '<!DOCTYPE d [<!ENTITY a "b">]>'), "entities"),
        ("bomb.docx", word_file(" " * (20 * 2**20)), "more than 20 MB"),
        ("long.html", b"<p>" * (7 * 2**20), "more than 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_documents(name, data, message):
    with pytest.raises(L1LensError, match=f"{name}.*{message}"):
        read_essay(name, data)


def windows_zip(names, encoding, unicode_path=False):
    """zipfile writes only ASCII or UTF-8, so the names' bytes are swapped in afterwards."""
    out, swaps = io.BytesIO(), {}
    with zipfile.ZipFile(out, "w") as archive:
        for letter, name in zip("QZ", names, strict=True):
            raw = name.encode(encoding, "replace")
            entry = zipfile.ZipInfo(letter * len(raw))
            swaps[entry.filename.encode()] = raw
            if unicode_path:
                field = struct.pack("<BI", 1, zlib.crc32(raw)) + name.encode()
                entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(entry, "text")
    data = out.getvalue()
    for stand_in, raw in swaps.items():
        data = data.replace(stand_in, raw)
    return data


NAMES = {
    "utf-8": ["Türkisch/a.txt", "中文/b.txt"],
    "gbk": ["中文/作文一.txt", "日语/作文二.txt"],
    "cp932": ["中国語/作文1.txt", "日本語/ソフト表.txt"],
    "cp949": ["중국어/1.txt", "한국어/2.txt"],
    "cp950": ["中文/作文一.txt", "日語/作文二.txt"],
    "cp866": ["немецкий/1.txt", "русский/2.txt"],
    "cp850": ["Französisch/1.txt", "Türkisch/Müller.txt"],
    "cp852": ["němčina/1.txt", "čeština/Dvořák.txt"],
    "cp737": ["Γερμανικά/1.txt", "Ελληνικά/2.txt"],
    "cp720": ["العربية/1.txt", "الفرنسية/2.txt"],
}


@pytest.mark.parametrize("encoding", NAMES)
def test_zip_entries_keep_their_names_in_any_script(tmp_path, encoding):
    with open_files(save(tmp_path / "a.zip", windows_zip(NAMES[encoding], encoding))) as files:
        assert files.names == NAMES[encoding]
        assert len(files.notes) == (encoding != "utf-8")
        assert files.read(files.names[1], 9) == b"text"


@pytest.mark.parametrize(
    ("stored", "unicode_path", "chosen"), [("ascii", True, None), ("cp866", False, "windows-1251")]
)
def test_zip_names_that_are_declared_are_no_guess(tmp_path, stored, unicode_path, chosen):
    if unicode_path and sys.version_info < (3, 12):
        stored, chosen = "cp866", "cp866"  # Its zipfile reads only the name in the code page.
    names = ["a/я.txt", "b/юг.txt"]
    path = save(tmp_path / "a.zip", windows_zip(names, stored, unicode_path))
    with open_files(path, chosen) as files:
        assert (files.names, files.notes) == (names, [])
