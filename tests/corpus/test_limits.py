import gzip
import struct
import subprocess
import sys
import tarfile

import pytest

from nli_core import L1LensError
from nli_core.corpus import limits, read_corpus
from tests.corpus.forms import (
    HEADER,
    ROWS,
    as_csv,
    as_docx,
    as_jsonl,
    as_parquet,
    as_tar,
    as_xlsx,
    as_zip,
    rows_of,
    save,
    unzipped,
)


def claiming(archive, size):
    """A zip whose first entry says that it unpacks to `size` bytes."""
    at = archive.index(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def tar_entry(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return entry.tobuf() + bytes(1024)


@pytest.mark.parametrize("pack", [as_zip, as_tar])
@pytest.mark.parametrize(
    "entry", ["../out.txt", "de/../../out.txt", "/out.txt", "..\\out.txt", "C:\\out.txt"]
)
def test_entries_cannot_point_outside(tmp_path, pack, entry):
    name = "a.zip" if pack is as_zip else "a.tgz"
    path = save(tmp_path / "in" / name, pack({"de/a.txt": "Text.", entry: "Text."}))
    with pytest.raises(L1LensError, match="outside the archive"):
        read_corpus(path)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_links_in_an_archive_do_not_read_other_files(tmp_path, kind):
    other = save(tmp_path / "other.txt", "Not in the archive.")
    with pytest.raises(L1LensError, match="archive"):
        read_corpus(save(tmp_path / "a.tar", tar_entry("de/a.txt", type=kind, linkname=str(other))))


def test_a_table_cannot_name_a_file_outside_its_folder(tmp_path):
    other = save(tmp_path / "other.txt", "Not in the corpus.")
    table = f"file,l1\na.txt,de\nb.txt,de\nc.txt,de\n../other.txt,fr\n{other},fr\n"
    files = {"list.csv": table, "a.txt": "A.", "b.txt": "B.", "c.txt": "C."}
    corpus = read_corpus(save(tmp_path / "corpus", files))
    assert [essay.text for essay in corpus.essays] == ["A.", "B.", "C."]
    assert corpus.skipped == {"file not found": 2}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", claiming(as_zip({"de/a.txt": "Text."}), 2**31 + 1)),
        ("a.xlsx", claiming(as_xlsx([HEADER, *ROWS]), 2**31 + 1)),
        ("a.tar", tar_entry("de/a.txt", size=2**31 + 1)),
    ],
    ids=["zip", "xlsx", "tar"],
)
def test_more_than_2_gb_is_refused_from_the_headers_alone(tmp_path, name, data):
    with pytest.raises(L1LensError, match="more than 2 GB"):
        read_corpus(save(tmp_path / name, data))


def test_what_states_no_size_is_counted_as_it_unpacks(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    rows = [["text", "l1"], *[["word " * 200, "de"]] * 200]
    for name, data in {
        "a.csv.gz": gzip.compress(bytes(100_001)),
        "a.parquet": as_parquet(rows),
    }.items():
        with pytest.raises(L1LensError, match="unpacks to more"):
            read_corpus(save(tmp_path / name, data))


def test_a_zip_that_understates_its_size_is_not_believed(tmp_path):
    data = claiming(as_zip({"a.csv": "text,l1\n" + "Text.,de\n" * 10_000}), 100)
    with pytest.raises(L1LensError, match="damaged"):
        read_corpus(save(tmp_path / "a.zip", data))


@pytest.mark.parametrize("padding", [0, 5000])
def test_entities_in_a_workbook_are_not_expanded(tmp_path, padding):
    parts = unzipped(as_xlsx([HEADER, *ROWS]))
    [name] = [name for name, part in parts.items() if b"Snow" in part]
    declared = b" " * padding + b'<!DOCTYPE d [<!ENTITY a "expanded">]>'
    parts[name] = declared + parts[name].replace(b"Snow", b"&a;")
    with pytest.raises(L1LensError, match="damaged" if padding else "entities"):
        read_corpus(save(tmp_path / "a.xlsx", as_zip(parts)))


def test_a_loop_of_links_in_a_folder_is_read_once(tmp_path):
    folder = save(tmp_path / "corpus", {"de/a.txt": "A.", "fr/b.txt": "B."})
    (folder / "de" / "again").symlink_to(folder, target_is_directory=True)
    assert rows_of(read_corpus(folder)) == [["a", "A.", "German", "a"], ["b", "B.", "French", "b"]]


@pytest.mark.slow
def test_reading_a_csv_loads_no_heavy_library(tmp_path):
    script = (
        "import sys; from nli_core.corpus import read_corpus; read_corpus(sys.argv[1]); "
        "heavy = 'openpyxl docx pypdf pooch pandas spacy language_data.name_data'.split(); "
        "print([name for name in heavy if name in sys.modules])"
    )
    path = save(tmp_path / "a.csv", "text,l1\nText.,German\n")
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "[]"


def test_word_files_count_towards_their_archives_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    word = as_docx("Text." + " " * 60_000)
    assert len(read_corpus(save(tmp_path / "a.zip", as_zip({"de/a.docx": word}))).essays) == 1
    with pytest.raises(L1LensError, match="unpacks to more"):
        read_corpus(save(tmp_path / "b.zip", as_zip({"de/a.docx": word, "de/b.docx": word})))


@pytest.mark.parametrize("write", [as_csv, as_jsonl, as_parquet, as_xlsx])
def test_row_limit(tmp_path, monkeypatch, write):
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 2)
    assert len(read_corpus(save(tmp_path / "a", write([HEADER, *ROWS[:2]]))).essays) == 2
    with pytest.raises(L1LensError, match="more than 2 rows"):
        read_corpus(save(tmp_path / "b", write([HEADER, *ROWS])))


@pytest.mark.parametrize("write", [as_csv, as_jsonl, as_parquet, as_xlsx])
def test_an_oversized_table_is_refused_before_its_rows_are_built(tmp_path, monkeypatch, write):
    def built(*_):
        pytest.fail("A row was built.")

    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 50)
    for place in ("delimited._rows", "excel._rows", "records._values", "records.as_text"):
        monkeypatch.setattr(f"nli_core.corpus.formats.tables.{place}", built)
    # A workbook's header is found only by building rows, so its count allows for some titles.
    rows = ROWS * 40 if write is as_xlsx else (ROWS * 40)[:51]
    with pytest.raises(L1LensError, match="more than 50 rows"):
        read_corpus(save(tmp_path / "a", write([HEADER, *rows])))


@pytest.mark.parametrize("write", [as_csv, as_jsonl, as_parquet, as_xlsx])
def test_column_limit(tmp_path, monkeypatch, write):
    monkeypatch.setattr(limits, "MAX_TABLE_COLUMNS", 4)
    assert len(read_corpus(save(tmp_path / "a", write([HEADER, *ROWS]))).essays) == len(ROWS)
    with pytest.raises(L1LensError, match="more than 4 columns"):
        read_corpus(save(tmp_path / "b", write([[*row, "age"] for row in [HEADER, *ROWS]])))


def test_two_files_of_one_name_in_a_zip_stop(tmp_path):
    data = as_zip({"de/a.txt": "One.", "de/b.txt": "Two."}).replace(b"de/b.txt", b"de/a.txt")
    with pytest.raises(L1LensError, match="two files called “de/a"):
        read_corpus(save(tmp_path / "a.zip", data))


def test_lines_inside_essays_do_not_count_as_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 2)
    rows = [["text", "l1"], ["A line.\n" * 99, "de"], *[["", ""]] * 99, ["B.", "fr"]]
    assert len(read_corpus(save(tmp_path / "a.csv", as_csv(rows))).essays) == 2


def test_an_overlong_file_is_skipped_and_counted(tmp_path):
    files = {"de/a.txt": "a" * 100_000, "de/b.txt": "a" * 100_001, "fr/c.txt": "a " * 500_000}
    corpus = read_corpus(save(tmp_path / "corpus", files))
    assert (len(corpus.essays), corpus.skipped) == (1, {"over 100,000 characters": 2})
