import io
from urllib.parse import parse_qs

import pandas as pd
import pytest

from nli_core.features.catalogue import FAMILIES, describe, with_visible_spaces
from tests.dashboard.components import click, column, drawn, saved, words

pytestmark = pytest.mark.slow

SEARCH = {"features_tab": "Bins and search"}


def test_features_page_names_the_largest_family(open_page, tiny_run):
    families = tiny_run.rankings.query("task == 'document'")["family"]
    shares = families.value_counts(normalize=True)
    expected = f"**{FAMILIES[shares.index[0]].title}** make up {shares.iloc[0]:.0%}"
    app = open_page("features", tiny_run, share="Relative to before selection")
    assert f"{expected} of the {len(families):,} features kept for documents" in words(app)


def test_selection_favours_a_family_only_where_it_dropped_features(open_page, tiny_run):
    assert "all were kept" in words(open_page("features", tiny_run))
    assert "selection favours" in words(open_page("features"))


@pytest.mark.parametrize(("curves", "total"), [("Document − sentence", 0), ("Sentence", 1)])
def test_every_raw_curve_covers_its_whole_family(open_page, tiny_run, curves, total):
    app = open_page(
        "features", tiny_run, curves=curves, drawn="Raw", features_tab="Along the ranking"
    )
    _, content = saved(app, "bins-raw-text.csv")
    lines = pd.read_csv(io.BytesIO(content), index_col="bin")
    assert lines.sum().tolist() == pytest.approx([total] * lines.shape[1], abs=1e-6)


def test_a_bin_lists_one_page_of_its_features(open_page, tiny_run):
    table = drawn(
        open_page("features", tiny_run, task="Sentence", bin="2", **SEARCH), "Ranked features"
    )
    rows = tiny_run.rankings.query("task == 'sentence' and bin == 2").sort_values("rank")[:20]
    assert column(table, "Feature") == list(
        map(with_visible_spaces, rows["family"], rows["feature"])
    )
    assert column(table, "Points to") == rows["l1"].tolist()


def test_a_ranked_word_links_to_its_search(open_page, tiny_run):
    table = drawn(
        open_page("features", tiny_run, families="Words", search="the", **SEARCH), "Ranked"
    )
    for wording, feature, *_ in table["rows"]:
        page, _, query = wording["link"].partition("?")
        assert wording["text"] == describe("word", feature["text"])
        assert page == "search"
        assert tiny_run.search(parse_qs(query)["q"][0]).hits > 0


def test_search_and_filters(open_page, tiny_run):
    label = tiny_run.labels[1]
    app = open_page(
        "features", tiny_run, search="e ", families="Characters", points_to=label, **SEARCH
    )
    table = drawn(app, "Ranked features")
    assert all("e␣" in feature.lower() for feature in column(table, "Feature"))
    assert set(column(table, "Points to")) == {label}
    app.text_input(key="search").set_value("([no such").run()
    assert "No selected feature passes" in words(app)


def test_a_click_on_a_bin_lists_it_and_enters_the_url(open_page, tiny_run):
    app = click(open_page("features", tiny_run, **SEARCH), "bins", bin=2)
    assert app.query_params["bin"] == "2"
    assert set(column(drawn(app, "Ranked features"), "Bin")) == {"2"}
    assert "1–20 of 100" in words(app)
