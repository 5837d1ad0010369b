import pytest

from nli_core import L1LensError
from nli_core.corpus.documents import read_document
from tests.corpus.forms import as_docx, as_pdf, as_zip

TEXT = "It isn’t a café.\r\nSchöne Grüße – “bye”.\n"


def word_file(body, prologue=""):
    xml = f'{prologue}<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'
    return as_zip({"word/document.xml": xml})


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac-roman"]
)
def test_plain_text_keeps_its_line_endings(encoding):
    assert read_document("a.txt", TEXT.encode(encoding)) == TEXT


def test_plain_text_in_another_script():
    text = "Вчера мы долго гуляли по старому городу и говорили о том, как учить языки. " * 3
    assert read_document("a.txt", text.encode("cp1251")) == text


def test_word():
    assert read_document("a.docx", as_docx("One\ttab.\n\nTwo.")) == "One\ttab.\n\nTwo."
    body = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>I </w:t></w:r>"
        "<w:del><w:r><w:delText>go</w:delText></w:r></w:del><w:ins><w:r><w:t>went</w:t></w:r></w:ins>"
        "</w:p><w:tbl><w:tr><w:tc><w:p><w:r><w:t>In a cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    assert read_document("a.docx", word_file(body)) == "I went\nIn a cell"


def test_pdf_lines_are_joined_again():
    data = as_pdf("Title", "This sentence is long enough to be wrapped by", "the page.", "Next.")
    expected = "Title\nThis sentence is long enough to be wrapped by the page.\nNext."
    assert read_document("a.pdf", data) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("scan.pdf", as_pdf(), "no text"),
        ("cut.pdf", as_pdf("Text.")[:150], "damaged"),
        ("a.docx", b"plain text", "Word document"),
        ("a.doc", b"\xd0\xcf\x11\xe0", r"Save it as \.txt"),
        ("photo.txt", bytes(range(256)) * 4, "not a text file"),
        ("cut.txt", "Text".encode("utf-16")[:-1], "cut short"),
        ("entity.docx", word_file("<w:t>&a;</w:t>", '<!DOCTYPE d [<!ENTITY a "b">]>'), "entities"),
        ("bomb.docx", word_file(" " * (20 * 2**20)), "more than 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_documents(name, data, message):
    with pytest.raises(L1LensError, match=f"{name}.*{message}"):
        read_document(name, data)
