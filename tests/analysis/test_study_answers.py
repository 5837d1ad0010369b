"""The studies' figures against scikit-learn and SciPy, and their answers against planted ones."""

import json
from html import unescape

import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from nli_core.analysis import about
from nli_core.analysis.scores.leaderboard import VARIANTS, main_models
from nli_core.cli.reporting import print_studies
from nli_core.report import build_report, render_html, render_text
from nli_core.summaries.studies import ablation, controlled_length, learning_curve, studies
from tests.analysis.planted import LABELS, answered, bare_run, write_run
from tests.analysis.studied import RIGHT, studied_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return studied_run(tmp_path_factory.mktemp("studies") / "run")


def scores(run, setting):
    rows = run.table("studies").query("setting == @setting")
    both = rows["gold"], rows["predicted"]
    return f1_score(*both, average="macro"), accuracy_score(*both)


@pytest.mark.slow
def test_every_setting_scores_as_scikit_learn_says(run):
    rows = [row for study in studies(run) for row in study.table.to_dict("records")]
    assert {row["setting"] for row in rows} == {setting for _, setting in RIGHT}
    for row in rows:
        assert (row["macro_f1"], row["accuracy"]) == pytest.approx(scores(run, row["setting"]))
        assert row["writers"] == 120


def test_the_ablation_names_the_group_that_is_needed(run):
    study = ablation(run)
    whole, without = scores(run, "all")[0], scores(run, "without:Raw text")[0]
    assert list(study.table["verdict"]) == [
        "reference",
        *["worse", "within noise"],
        "within noise",
        "worse",
    ]
    assert "needs its raw text features" in study.answer
    assert f"from {whole:.3f} to {without:.3f} (−{whole - without:.3f}," in study.answer
    assert "the best group alone is raw text" in study.answer


@pytest.mark.slow
def test_studies_without_an_effect_claim_none(tmp_path):
    found = studies(studied_run(tmp_path / "flat", dict.fromkeys(RIGHT, 0.5)))
    assert [study.point for study in found] == [
        "No one group of features is clearly needed",
        "No clear gain",
        "more text does not clearly help",
    ]
    assert all(study.point in study.answer for study in found)


def test_the_curve_says_what_the_last_doubling_gained(run):
    gain = scores(run, "100")[0] - scores(run, "50")[0]
    answer = learning_curve(run).answer
    assert answer.startswith("More writers still helped: the last doubling, from 48 to 96")
    assert f"(+{gain:.3f}," in answer


def test_pooled_essays_are_tested_against_the_same_writers(run):
    rows = run.table("studies").assign(right=lambda own: own["gold"] == own["predicted"])
    single = rows.query("setting == 'all'")["right"].to_numpy().reshape(-1, 2).mean(axis=1)
    expected = stats.ttest_rel(rows.query("setting == 'writer'")["right"].astype(float), single)
    study = controlled_length(run)
    pooled = study.table.iloc[-1]
    ends = pooled["gain_low"], pooled["gain_high"]
    assert ends == pytest.approx(tuple(expected.confidence_interval()), abs=0.015)
    assert max(pooled["p"], expected.pvalue) < 0.001
    assert (
        f"{scores(run, 'writer')[1]:.1%} of 120 writers, against {single.mean():.1%}"
        in study.answer
    )


@pytest.mark.slow
def test_the_report_and_the_command_give_the_three_answers(run, capsys):
    report, html = build_report(run), render_html(run)
    print_studies(run)
    places = [" ".join(text.split()) for text in (render_text(report), capsys.readouterr().out)]
    assert json.loads(json.dumps(report, allow_nan=False))["studies"].keys() == {
        "ablation",
        "size",
        "length",
    }
    for study in studies(run):
        assert all(study.answer in text for text in (*places, unescape(html)))
        section = html.split(f'<section id="{study.key}">')[1].split("</section>")[0]
        assert section.count("<svg") == (2 if study.key == "ablation" else 1)
        assert section.count("<tr>") == len(study.table) + 1


def test_a_run_without_studies_has_none(tmp_path):
    assert studies(bare_run(tmp_path / "bare")) == []


def test_a_scored_corpus_is_described_by_its_own_l1s(tmp_path):
    labels = [*LABELS, "English"]
    rows = answered(["Dutch", "German"] * 10, 1, labels=labels)
    rows.loc[:4, "predicted"] = "English"
    run = write_run(
        tmp_path / "scored",
        {"ensemble": rows},
        labels=labels,
        settings={"language": "en"},
        corpus={"name": "mine", "skipped": {"empty text": 2, "L1 unknown to the model": 7}},
        evaluation={"kind": "transfer", "trained_on": "other"},
    )
    report = build_report(run)
    text = " ".join(render_text(report).split())
    assert about.chance(run) == report["baselines"]["chance"]["accuracy"] == 0.5
    assert "20 writers of 2 L1s" in text
    assert "only the 2 L1s present: Dutch and German" in text
    assert "It gave 25% of the essays an absent L1" in text
    assert "9 rows were skipped: empty text (2) and L1 unknown to the model (7)" in text
    assert "native" not in text


def test_the_variants_of_stacked_are_listed_only_when_asked_for():
    every = ["ensemble", *VARIANTS, "stacked"]
    assert main_models(every) == ["ensemble", "stacked"]
    assert main_models(every, "stacked-prod") == ["ensemble", "stacked-prod", "stacked"]
    assert main_models(["stacked-avg"]) == ["stacked-avg"]
