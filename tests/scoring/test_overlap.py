"""A run that scores another corpus: whose writers it has met, and what it promises there."""

from dataclasses import replace

import pytest

from nli_core import L1LensError
from nli_core.analysis.confidence.conformal import prediction_set, threshold_of
from nli_core.corpus import Corpus
from nli_core.report import build_report, render_text
from nli_core.runs.pseudonyms import pseudonymised
from nli_core.runs.rows import essay_table
from nli_core.scoring.transfer import keep_scorable_essays, score_corpus
from tests.analysis.planted import answered, write_run
from tests.synthetic import SIGNALS, make_essays


def numbered(seed, start=0):
    essays = make_essays(seed=seed)
    return [replace(essay, writer=str(start + place)) for place, essay in enumerate(essays)]


@pytest.fixture(params=["with text", "with pseudonyms"])
def run(request, tmp_path):
    """A run of 60 writers, numbered from 0 in the order of their L1s."""
    hidden, corpus = request.param == "with pseudonyms", Corpus("first", numbered(0))
    essays = (pseudonymised(corpus) if hidden else corpus).essays
    table, labels = essay_table(essays).assign(fold=0, n_tokens=1), list(SIGNALS)
    tables = {"essays": table}
    if not hidden:
        tables["texts"] = table[["id"]].assign(text=[essay.text for essay in essays])
    rows = answered(table["gold"], 1, labels=labels, id=table["id"], writer=table["writer"])
    about = {"labels": labels, "tables": tables, "corpus": {"pseudonyms": hidden}}
    return write_run(tmp_path / "run", {"mine": rows}, **about)


def test_numbers_that_only_recur_are_other_people(run):
    # Moved on by three, 48 of the 57 shared numbers still have the same L1.
    kept = keep_scorable_essays(run, Corpus("second", numbered(1, start=3)))
    assert len(kept.essays) == 60
    assert "57 writer ids of this corpus, but 9 have another L1" in kept.notes[0]


def test_the_same_l1_throughout_shows_the_same_people(run):
    essays = numbered(1)[::2] + numbered(2, start=100)[1::2]
    kept = keep_scorable_essays(run, Corpus("second", essays))
    assert kept.essays == essays[30:]
    assert "taken for the same people" in kept.notes[0]
    with pytest.raises(L1LensError, match="writer_column='none'"):
        keep_scorable_essays(run, Corpus("second", numbered(1)))
    assert (
        len(keep_scorable_essays(run, Corpus("second", numbered(1), writers_known=False)).essays)
        == 60
    )


def test_a_training_essay_gives_its_writer_away_under_any_id(run):
    essays, old = numbered(1, start=100), numbered(0)
    near = " One more." * bool(run.texts())
    essays[0] = replace(essays[0], text=old[5].text + near)
    essays[1] = replace(essays[1], writer=essays[0].writer)
    assert keep_scorable_essays(run, Corpus("second", essays)).essays == essays[2:]


@pytest.mark.slow
def test_the_shortlists_coverage_is_that_measured_on_the_scored_corpus(tiny_run, tmp_path):
    essays = [replace(e, writer=f"new {e.id}") for e in make_essays(writers=8, strength=0, seed=7)]
    run = score_corpus(tiny_run, Corpus("other", essays), tmp_path / "r", jobs=1, progress=False)
    bar, rows = threshold_of(tiny_run, "ensemble"), run.predictions("ensemble").to_dict("records")
    held = [
        row["gold"] in prediction_set({l1: row[f"p_{l1}"] for l1 in run.labels}, bar)
        for row in rows
    ]
    report, coverage = build_report(run), sum(held) / len(held)
    assert report["conformal"]["coverage"] == pytest.approx(coverage) and coverage < 0.7
    assert f"held the true L1 for {coverage:.0%}" in " ".join(render_text(report).split())
    assert run.score(essays[0].text).candidates == tiny_run.score(essays[0].text).candidates
