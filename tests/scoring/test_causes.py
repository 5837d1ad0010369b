"""A cell's causes and an essay's influences, on essays with a planted cause."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

import nli_core
from nli_core.analysis.mistakes.cell_words import words_of_cell
from nli_core.errors import L1LensError
from nli_core.models.svm import dual_coefficients
from nli_core.scoring.causes import cell_rows, leading_words
from nli_core.scoring.crediting import CAPITALS, FEWER_CAPITALS, words_as_read
from nli_core.scoring.deleting import delete_and_rescore, without_tokens
from nli_core.scoring.influences import shared_phrases
from nli_core.scoring.scorer import parse_text
from nli_core.summaries.causes import causes_summary, closed_margins, outstanding_causes
from tests.dashboard.components import without
from tests.scoring.planted import CELL, RARE_WORD, planted_run
from tests.synthetic import make_essays, write_csv

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(shared):
    return planted_run(shared)


def margins(rows, gold, predicted):
    return np.log(rows[f"p_{predicted}"].astype(float) / rows[f"p_{gold}"].astype(float))


def test_the_planted_word_comes_first_and_stands_out(run):
    causes = run.causes(*CELL)
    size = len(cell_rows(run, "ensemble", *CELL))
    assert size >= 4
    assert (causes["cause"][0], causes["essays"][0]) == ("Besides", size)
    assert causes["share"].is_monotonic_decreasing
    assert causes_summary(causes, size).startswith("“Besides” stands out")


@pytest.mark.parametrize("model", ["ensemble", "stacked", "sentence"])
def test_causes_add_up_to_the_stored_log_odds(run, model):
    gold, predicted = CELL
    causes = run.causes(gold, predicted, model)
    for column, answer in (("in_cell", predicted), ("in_right", gold)):
        stored = margins(cell_rows(run, model, gold, answer), gold, predicted).mean()
        assert causes[column].sum() == pytest.approx(stored, abs=1e-3)
    assert causes["share"].sum() == pytest.approx(1)


def test_no_word_is_a_cause_where_the_cell_has_less_of_it(run):
    gold, predicted = CELL
    causes = run.causes(gold, predicted)
    words = causes[(causes["kind"] == "word") & (causes["share"] > 0)]
    cell, right = (len(cell_rows(run, "ensemble", gold, own)) for own in (predicted, gold))
    assert (words["essays"] / cell >= words["right_essays"] / right).all()
    assert "less use of “Furthermore”" in causes["cause"].head(4).tolist()


def test_deleting_the_cause_turns_the_answers_and_other_words_do_not(run):
    rescored = delete_and_rescore(run, run.fold_models, "ensemble", CELL, ["Besides"])
    stored = margins(cell_rows(run, "ensemble", *CELL), *CELL)
    assert rescored["before"].tolist() == pytest.approx(stored.tolist(), abs=1e-3)
    by_causes, by_others = closed_margins(rescored)
    assert by_causes > 0.5
    assert by_causes > 3 * abs(by_others)


def test_a_run_without_text_has_the_same_causes_and_no_rare_word(run, tmp_path):
    bare = without(run, tmp_path, "texts")
    pd.testing.assert_frame_equal(bare.causes(*CELL), run.causes(*CELL))
    assert not bare.table("causes")["cause"].str.contains(RARE_WORD).any()
    with pytest.raises(L1LensError, match="needs the text of every essay"):
        bare.causes(*CELL, "stacked")


def test_an_older_run_gets_its_causes_by_fitting_again(run, tmp_path):
    older = without(run, tmp_path, "causes")
    pd.testing.assert_frame_equal(older.causes(*CELL), run.causes(*CELL), atol=1e-4)


def test_capitals_are_one_cause(tmp_path):
    essays = make_essays(("German", "Spanish"), strength=0.6)
    shouting = [e.id for e in essays if e.l1 == "Spanish"][:12] + [e.id for e in essays[:4]]
    essays = [replace(e, text=e.text.upper()) if e.id in shouting else e for e in essays]
    essays = [replace(e, text=e.text.replace("FURTHERMORE, ", "")) for e in essays]
    corpus = write_csv(tmp_path / "essays.csv", essays)
    run = nli_core.train(corpus, tmp_path / "run", models=["ensemble"], rfe=False, progress=False)
    assert outstanding_causes(run.causes("German", "Spanish"), 4)["cause"].iloc[0] == CAPITALS
    # The Spanish essays that are missed are mostly those without capitals.
    missed = run.causes("Spanish", "German").set_index("cause")
    assert CAPITALS not in missed.index
    assert missed.loc[FEWER_CAPITALS, "share"] > 0


@pytest.mark.parametrize(
    ("cell", "said"),
    [(("German", "German"), "two different L1s"), (("German", "Klingon"), "no L1 “Klingon”")],
)
def test_a_cell_that_cannot_have_causes_gets_a_message(run, cell, said):
    with pytest.raises(L1LensError, match=said):
        run.causes(*cell)


def test_many_small_causes_are_called_no_single_cause():
    causes = pd.DataFrame(
        {
            "cause": ["Grammar", "lone", "the", "so", "less use of “a”"],
            "kind": ["other", "word", "word", "word", "lacked word"],
            "essays": [9, 1, 9, 4, 2],
            "right_essays": [20, 0, 20, 3, 2],
            "share": [0.4, 0.3, 0.05, 0.03, 0.22],
        }
    )
    assert leading_words(causes, 9)["cause"].tolist() == ["the", "so"]
    assert causes_summary(causes, 9) == (
        "No single cause stands out: “the” and “so” together explain 8% of the gap."
    )


def test_what_a_cell_lacks_can_stand_out_and_marks_are_named():
    causes = pd.DataFrame(
        {
            "cause": ["less use of “a”", ",", "Grammar"],
            "kind": ["lacked word", "word", "other"],
            "essays": [0, 9, 9],
            "right_essays": [18, 20, 20],
            "share": [0.5, 0.3, 0.2],
        }
    )
    assert causes_summary(causes, 9) == (
        "Less use of “a” stands out, with 50% of the gap. Next comes the comma (30%)."
    )


def test_whatever_contributes_to_a_cell_is_in_some_of_its_essays(run):
    causes = run.table("causes")
    assert (causes["essays"][causes["in_cell"] != 0] > 0).all()


def test_words_are_joined_and_deleted_as_a_reader_sees_them(run):
    parsed = parse_text(run, "So I don't know, so we cannot go. IT IS TOO FAR.")
    words = words_as_read(parsed)
    assert words[:6] == ["So", "I", "don't", "don't", "know", ","]
    assert words[8:10] == ["cannot", "cannot"]
    assert words[-5:] == [CAPITALS] * 5
    assert without_tokens(parsed, [0, 2, 3, 5, 10]) == "I know so we cannot. IT IS TOO FAR."


def test_an_imported_cell_is_compared_by_writer():
    cell = pd.DataFrame({"id": ["a", "b", "c", "d"], "writer": ["1", "1", "2", "3"]})
    right = pd.DataFrame({"id": ["e", "f", "g", "h"], "writer": ["3", "4", "5", "6"]})
    texts = dict.fromkeys("abcde", "Zebra the") | dict.fromkeys("fgh", "the horse")
    (row,) = words_of_cell(cell, right, texts).to_dict("records")
    assert (row["word"], row["users"], row["writers"], row["right_writers"]) == ("zebra", 3, 3, 3)
    assert row["q"] == pytest.approx(3 / 20)  # One way in twenty, and three words were tested.


@pytest.mark.parametrize("n_labels", [2, 3])
def test_dual_coefficients_give_liblinears_weights(n_labels):
    generator = np.random.default_rng(0)
    values = sparse.random_array((40, 3000), density=0.02, rng=generator, format="csr")
    y = np.minimum(np.arange(40) % 4, n_labels - 1)
    reference = LinearSVC(C=2, class_weight="balanced", tol=1e-8).fit(values, y).coef_.T
    weights = values.T @ dual_coefficients(values, y, n_labels, 2)
    np.testing.assert_allclose(weights[:, -reference.shape[1] :], reference, atol=1e-3)


def test_influences_are_training_essays_that_share_the_planted_word(run):
    essay = cell_rows(run, "ensemble", *CELL).iloc[0]
    found = run.influences(essay["id"])
    folds = run.essays.set_index("id")["fold"]
    assert len(found) == 5
    assert found["push"].is_monotonic_decreasing
    assert (folds[found["id"]] != essay["fold"]).all()
    assert found["gold"][0] == "Spanish"
    assert any("Besides" in phrase for phrase in found["shared"][0])


def test_all_pushes_add_up_to_the_score_beyond_the_average_essay(run):
    essay = cell_rows(run, "ensemble", *CELL).iloc[0]
    pushes = run.influences(essay["id"], n=len(run.essays))["push"]
    stored = run.explain_held_out(essay["id"])
    assert pushes.sum() == pytest.approx(stored.score - stored.bias, rel=0.05)
    opposite = run.influences(essay["id"], *CELL, n=len(run.essays))["push"]
    assert opposite.sum() == pytest.approx(-pushes.sum())


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"id": "nobody"}, "no held-out essay"),
        ({"n": 0}, "1 or more"),
        ({"model": "sentence"}, "whole-essay model"),
        ({"label": "Klingon"}, "no L1"),
    ],
)
def test_influences_that_cannot_be_had_get_a_message(run, options, said):
    with pytest.raises(L1LensError, match=said):
        run.influences(**{"id": run.essays["id"][0]} | options)


def test_shared_phrases_are_in_both_essays_and_heaviest_first(run):
    essay = parse_text(run, "We like tea. In my opinion, cats sleep.")
    other = parse_text(run, "Dogs bark, in my opinion, and we like them.")
    weights = np.array([1, 1, 9, 0, 1, 1, 3, 0, 9, 9, 0], float)
    assert shared_phrases(essay, other, weights) == ["In my opinion", "We like"]
