"""Mapping labels, and pointing out doubtful ones."""

from dataclasses import astuple
from pathlib import Path

import pandas as pd
import pytest

from nli_core.corpus import ReadOptions, read_corpus, summarise
from tests.corpus.forms import noted, save, stops

FILES = Path(__file__).parents[1] / "fixtures" / "corpora"


def read(cells, **labels):
    frame = pd.DataFrame({"l1": cells, "text": [f"Text {n}." for n in range(len(cells))]})
    return read_corpus(frame, ReadOptions(labels=labels))


def test_a_cell_as_typed_becomes_exactly_the_new_label():
    corpus = read(["de", "de", "DE", "other", "fr", " x "], de="deu", other="Rest", fr="", x="pl")
    assert [essay.l1 for essay in corpus.essays] == ["deu", "deu", "German", "Rest", "pl"]
    assert list(map(astuple, corpus.found_labels)) == [
        ("de", "deu", 2, ""),
        ("DE", "German", 1, ""),
        ("other", "Rest", 1, ""),
        ("fr", None, 1, "label left out"),
        ("x", "pl", 1, ""),
    ]
    assert corpus.skipped == {"label left out": 1}


def test_a_mapping_that_changes_nothing_is_pointed_out():
    assert "No label is typed as “German”, so that part of --label" in noted(
        read(["de"], German="X")
    )


def test_varieties_are_merged_openly_and_can_be_kept_apart():
    corpus = read_corpus(FILES / "varieties.csv")
    others = {"Mandarin": 4, "Cantonese": 2, "Tagalog": 2}
    assert summarise(corpus)["labels"] == {"Portuguese": 4} | others
    assert "“pt-BR” and “pt-PT” were merged as Portuguese" in noted(corpus)
    apart = read_corpus(
        FILES / "varieties.csv", ReadOptions(labels={"pt-BR": "pt-BR", "pt-PT": "pt-PT"})
    )
    assert summarise(apart)["labels"] == {"pt-BR": 2, "pt-PT": 2} | others
    assert "merged" not in noted(apart)


@pytest.mark.parametrize(
    ("cells", "doubtful"),
    [
        ("BR SA TW KR", "BR SA TW KR"),
        ("cn jp de fr", "cn jp"),
        ("DE ES CH AR", "CH AR"),
        ("Germany Brazil Japan", "Germany Brazil Japan"),
        ("UK DE FR PL", "UK"),
        ("German Polish UK", "UK"),
        ("German UK zh", "UK"),
        ("German Polish uk", "uk"),
        ("BRA ARG DEU", "BRA ARG"),
    ],
)
def test_labels_that_read_better_as_countries_stop(cells, doubtful):
    with stops("look like countries.*--label") as caught:
        read(cells.split())
    found = caught.value.found_labels
    assert [one.typed for one in found if one.remark == "looks like a country"] == doubtful.split()


@pytest.mark.parametrize(
    ("cells", "last"),
    [
        ("de es fr ar ca", "Catalan"),
        ("de pl uk", "Ukrainian"),
        ("DE ES IT AR", "Arabic"),
        ("EN JA UK", "Ukrainian"),
        ("ES CA EU", "Basque"),
        ("ARA FRE GER CHI", "Chinese"),
    ],
)
def test_codes_that_read_better_as_languages_do_not(cells, last):
    assert read(cells.split()).essays[-1].l1 == last


def test_every_country_has_to_be_given_its_l1():
    with stops("as in --label AR=Spanish.$"):
        read(["UK", "AR", "DE"], UK="English")
    corpus = read(["UK", "AR", "DE"], UK="Ukrainian", AR="Arabic")
    assert [essay.l1 for essay in corpus.essays] == ["Ukrainian", "Arabic", "German"]


def test_among_languages_junk_is_skipped_and_strangers_are_named():
    languages = ["German", "Arabic (Gulf)", "Swiss French", "Tigre"] * 2
    corpus = read([*languages, "Germna", "7", "2024-01-05", "DATA_EXPIRED", "X"])
    assert [row.value for row in corpus.skipped_rows] == ["7", "2024-01-05", "DATA_EXPIRED", "X"]
    assert "but not “Germna”. " in noted(corpus)
    assert "--label Germna=German." in noted(corpus)


@pytest.mark.parametrize("cells", [["0", "1", "2"], ["X", "Y"], ["GROUP_A", "GROUP_B"]])
def test_classes_need_not_be_languages(cells):
    corpus = read(cells)
    assert [(one.label, one.remark) for one in corpus.found_labels] == [(c, "") for c in cells]


def test_a_stop_carries_the_labels_for_a_form_to_offer():
    with stops("no usable essays") as caught:
        read(["other", "other", "de/fr"])
    assert [(one.typed, one.rows) for one in caught.value.found_labels] == [
        ("other", 2),
        ("de/fr", 1),
    ]


def test_a_few_folders_that_are_no_languages_are_classes_with_a_note(tmp_path):
    files = {f"Group {name}/{n}.txt": "Text." for name in "ABC" for n in (1, 2)}
    corpus = read_corpus(save(tmp_path / "a", files))
    assert summarise(corpus)["labels"] == {"Group A": 2, "Group B": 2, "Group C": 2}
    assert "If they are people, make a table" in noted(corpus)
