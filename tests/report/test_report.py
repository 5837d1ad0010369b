import json
from html.parser import HTMLParser

import pytest
from rich.cells import cell_len
from sklearn.metrics import f1_score

from nli_core.errors import L1LensError
from nli_core.report import build_report, render_html, render_text
from tests.analysis.planted import LABELS, answered, bare_run, full_run, write_run

ODD = ["</script><script>alert(1)", "[bold]$x$ & {{ 7 * 7 }}", "\x1b[31mred", 'it\'s "日本語"']
CORPUS = {"name": "<i>mine</i>", "credit": "Written for these tests", "licence": "CC0 1.0"}


class Page(HTMLParser):
    """The tags, the visible text and the embedded data of an HTML report."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.data = [], "", ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.tags[-1:] == ["script"]:
            self.data += data
        else:
            self.text += data


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return full_run(tmp_path_factory.mktemp("report") / "odd", ODD, corpus=CORPUS)


@pytest.fixture(scope="module")
def report(run):
    return build_report(run)


@pytest.fixture(scope="module")
def html(run):
    return render_html(run)


@pytest.fixture
def no_charts(monkeypatch):
    """The charts are built but not drawn, which takes most of a report's time."""
    monkeypatch.setattr("nli_core.report.figures.to_svg", lambda *_: "")


@pytest.mark.slow
def test_the_figures_are_scikit_learns(run, report):
    for row in [*report["models"], *report["sentence_models"]]:
        rows = run.predictions(row["model"])
        expected = f1_score(rows["gold"], rows["predicted"], average="macro")
        assert row["macro_f1"] == pytest.approx(expected)
        assert f"{expected:.3f}" in render_text(report)


def test_undefined_figures_are_null_in_strict_json(tmp_path):
    rows = answered(LABELS * 5, 1).assign(predicted="Dutch")
    report = build_report(write_run(tmp_path / "run", {"lazy": rows}))
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    assert [row["precision"] for row in report["per_l1"]] == [0.25, None, None, None]
    assert "nan" not in render_text(report).lower().split()


@pytest.mark.slow
def test_a_model_of_a_few_essays_is_marked_and_does_not_lead(tmp_path):
    models = {"document": answered(LABELS * 10, 0.5), "llm": answered(LABELS, 1)}
    run = write_run(
        tmp_path / "run", models, imported={"llm": {"source": "a.csv", "description": "Mine"}}
    )
    text = " ".join(render_text(build_report(run)).split())
    assert "The document model leads" in text
    assert "The llm model covers only 4 essays." in text
    assert "not known to be held out: llm." in text


@pytest.mark.parametrize("width", [80, 100])
def test_text_fits_the_terminal_and_names_stay_text(report, width):
    text = render_text(report, width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert "\x1b" not in text
    assert "[bold]$x$" in text
    assert "Written for these tests. Licence: CC0 1.0." in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "said"),
    [("nli-2017", "was tested on it."), ("toefl11", "on other essays."), ("table", None)],
)
def test_published_figures_appear_for_toefl11_only(tmp_path, layout, said):
    about = {"corpus": {"name": "made", "layout": layout}, "evaluation": {"kind": "split"}}
    run = write_run(tmp_path / "run", {"document": answered(LABELS * 10, 0.5)}, **about)
    text = " ".join(render_text(build_report(run)).split())
    assert ("0.8747" in text) == bool(said)
    assert not said or (said in text and "Only the 2017 test set is comparable" in text)


@pytest.mark.slow
def test_html_keeps_names_as_text_and_embeds_the_data(html, report):
    page = Page(html)
    assert (page.tags.count("script"), page.tags.count("i")) == (1, 0)
    assert page.tags.count("svg") >= 12
    assert all(name in page.text for name in [ODD[0], ODD[1], ODD[3], *CORPUS.values()])
    assert "<" not in page.data
    embedded = json.loads(page.data)
    hidden = embedded["doubtful_labels"]["writers"]
    for row, named in zip(hidden, report["doubtful_labels"]["writers"], strict=True):
        assert row["writer"].startswith("No. ")
        row["writer"] = named["writer"]
    embedded["doubtful_labels"]["method"] = report["doubtful_labels"]["method"]
    assert embedded == report


@pytest.mark.slow
def test_html_holds_essays_only_when_asked(run, html, no_charts):
    assert "is amber" not in html
    rows = run.predictions("document").sort_values("confidence")
    worst = rows[rows["gold"] != rows["predicted"]].iloc[-1]
    assert run.texts()[worst["id"]] in render_html(run, include_text=True)


@pytest.mark.slow
@pytest.mark.parametrize("chance_right", [0, 1])
def test_a_bare_run_says_what_it_lacks(tmp_path, chance_right):
    run = bare_run(tmp_path / "bare", chance_right, ["x", "y"])
    assert "The predictions have no probabilities." in Page(render_html(run)).text
    with pytest.raises(L1LensError, match="cannot include them"):
        render_html(run, include_text=True)


@pytest.mark.slow
def test_the_largest_cells_come_with_their_causes(tiny_run):
    report = build_report(tiny_run)
    cell, largest = report["causes"][0], report["confusions"][0]
    assert (cell["gold"], cell["predicted"]) == (largest["gold"], largest["predicted"])
    shares = tiny_run.causes(cell["gold"], cell["predicted"]).set_index("cause")["share"]
    assert cell["words"][0]["share"] == shares[cell["words"][0]["cause"]]
    assert cell["summary"] in " ".join(render_text(report).split())


@pytest.mark.slow
def test_html_names_no_essay_and_no_writer(tmp_path):
    ids = [f"essay{n}@secret.example" for n in range(20)]
    rows = answered(LABELS * 5, 0.5, id=ids, writer=[f"{n // 2}@secret.example" for n in range(20)])
    tables = {"texts": rows[["id"]].assign(text="The same words, every time.")}
    corpus = {"small_labels": {"typed@secret.example": 1, "Welsh": 2}}
    run = write_run(tmp_path / "run", {"mine": rows}, tables=tables, corpus=corpus)
    assert json.dumps(build_report(run)).count("secret") > 20
    html = render_html(run, include_text=True)
    assert "secret" not in html and "Welsh" in html and "every time" in html


@pytest.mark.slow
def test_html_gives_no_address_as_the_name_of_a_slice(tmp_path, no_charts):
    rows = answered(LABELS * 15, 1)
    rows.loc[:19, "predicted"] = rows["gold"].shift(-1)
    essays = rows.assign(checksum="", meta_tutor=["a@secret.example"] * 20 + ["nobody"] * 40)
    run = write_run(tmp_path / "run", {"mine": rows}, tables={"essays": essays})
    assert "tutor a@secret.example" in render_text(build_report(run))
    html = render_html(run)
    assert "secret" not in html and "tutor (an address)" in html
