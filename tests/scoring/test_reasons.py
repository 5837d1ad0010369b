import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nli_core
from nli_core.errors import L1LensError
from nli_core.patterns import library
from nli_core.report import build_report, render_text
from nli_core.results import Reason, Writers
from nli_core.runs.parses import parse_essays
from nli_core.scoring.reason_tests import build_reason_table
from nli_core.scoring.reasons import no_reasons
from nli_core.training import add_reasons
from tests.synthetic import SIGNALS, essay_text, make_essays, write_csv

pytestmark = pytest.mark.slow

PLANTED = {
    "German": " We {} in order to {}.",
    "Italian": " We live in Italy. Yours, xyz.",
    "Polish": " We {} and need new car, then {}.",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Besides its opening word, each L1 has a sentence of `PLANTED`. A writer has two essays."""
    essays = make_essays(writers=12, per_writer=2)
    rng, verbs = random.Random(0), "work eat read run sing walk write cook learn travel".split()  # noqa: SIM905
    essays = [
        replace(one, text=one.text + PLANTED.get(one.l1, "").format(*rng.sample(verbs, 2)))
        for one in essays
    ]
    folder = tmp_path_factory.mktemp("planted")
    corpus = write_csv(folder / "planted.csv", essays)
    quick = {"models": ["ensemble"], "rfe": False, "folds": 2, "jobs": 1, "progress": False}
    return nli_core.train(corpus, folder / "run", **quick)


@pytest.fixture(scope="module")
def parsed(run):
    return parse_essays(run, jobs=1)


def reasons(run, text, *pair, **part):
    return run.reasons(run.score(text), *pair, **part)


def writers_with(run, pattern, labels):
    """Counted from the texts alone."""
    essays = run.essays[run.essays["gold"].isin(labels)]
    using = [bool(re.search(pattern, run.texts()[essay_id])) for essay_id in essays["id"]]
    return Writers(essays["writer"][using].nunique(), essays["writer"].nunique())


def established(table):
    return set(table.loc[table["established"], "feature"])


@pytest.mark.parametrize(("label", "word"), SIGNALS.items())
def test_the_planted_word_is_the_only_reason_with_its_places_and_writers(run, label, word):
    text = essay_text(random.Random(1), [word, word, None])
    (only,) = reasons(run, text, label)
    assert word.lower() in only.pattern
    assert [text[start:end].strip(",") for start, end in only.spans] == [word] * text.count(word)
    assert only.writers == writers_with(run, word, [label])
    assert only.other_writers == writers_with(run, word, set(SIGNALS) - {label})


def test_a_phrase_is_given_once_and_whole(run):
    (only,) = reasons(run, "The driver sells the lamp in order to eat.", "German", "Polish")
    assert (only.pattern, only.strength) == ("the phrase “in order to”", "strong")
    assert (only.writers, only.other_writers) == (Writers(12, 12), Writers(0, 12))


def test_a_named_pattern_is_a_reason_and_its_words_are_not_given_again(run):
    text = "He needs good job."
    (first,) = reasons(run, text, "Polish")
    assert (first.family, first.feature) == ("pattern", "missing-article")
    assert first.writers == Writers(12, 12) and "job" in text[slice(*first.spans[0])]
    assert len(reasons(run, "We need new car.", "Polish")) == 1
    assert set(run.table("reasons").query("family == 'pattern'")["feature"]) == {
        *library().patterns
    }


def test_another_language_has_no_named_patterns(run, parsed):
    assert set(build_reason_table(run.essays, parsed, "de")["family"]) <= {"word", "function"}


def test_the_report_lists_what_is_established(run):
    report = build_report(run)
    (row,) = [row for row in report["reasons"] if row["feature"] == "in order to"]
    assert (row["l1"], row["users"], row["other_users"]) == ("German", 12, 0)
    assert "in order to" in " ".join(render_text(report).split())


def test_names_and_their_masks_are_no_reasons(run):
    assert not re.search("italy|xyz", " ".join(run.table("reasons")["feature"]))


def test_the_table_holds_no_id_and_no_word_of_a_few_writers(run):
    table = run.table("reasons")
    assert table.query("family != 'pattern'").groupby("feature")["users"].sum().min() >= 5
    assert not any(one in table.to_csv() for one in (*run.essays["id"], *run.essays["writer"]))


def test_a_sentence_has_only_its_own_reasons(run):
    text = "Nowadays, we sell it. Indeed, the driver sells the old lamp. Nowadays, we need it."
    assert reasons(run, text, "Polish", sentence=1) == []
    assert [text.rindex("Nowadays")] == [
        a for a, _ in reasons(run, text, "Polish", sentence=2)[0].spans
    ]


def test_what_a_text_does_no_more_than_the_others_is_no_reason(run):
    once = "Nowadays, we sell it. "
    assert reasons(run, once, "Polish")
    assert not reasons(run, once + essay_text(random.Random(1), [None], 60), "Polish")


def test_an_unknown_l1_has_no_reasons_and_an_unknown_rival_is_refused(run):
    assert reasons(run, "Nowadays, we sell it.", "Korean") == []
    assert "no Korean writers" in no_reasons(run, "Korean")
    with pytest.raises(L1LensError, match="against “Welsh”"):
        reasons(run, "Nowadays, we sell it.", "Polish", "Welsh")


def test_quotes_are_the_users_own_characters(run):
    text = "😀 “Yes.”\r\n\r\n\tNowa\xaddays,\xa0the teacher’s friend likes\r\nthe old book."
    first = reasons(run, text, "Polish")[0]
    assert first.quote[1].rstrip(",") == text[slice(*first.spans[0])].rstrip(",") == "Nowa\xaddays"
    assert "teacher’s" in first.quote[2]


def test_the_essays_stored_for_a_sign_are_those_that_get_it_as_a_reason(run):
    table = run.table("reasons").query("l1 == 'Spanish' and feature == 'besides'")
    (stored,) = table["essays"]
    found = [run.reasons(run.held_out(one), "Spanish") for one in run.essays["id"][:30]]
    given = [n for n, own in enumerate(found) if "besides" in [one.feature for one in own]]
    assert given == [n for n in stored if n < 30] != []


def test_with_shuffled_labels_hardly_any_essay_gets_a_reason(run, parsed):
    writers, shares = run.essays.drop_duplicates("writer"), []
    for seed in range(10):
        labels = np.random.default_rng(seed).permutation(writers["gold"].tolist())
        gold = run.essays["writer"].map(dict(zip(writers["writer"], labels, strict=True)))
        table = build_reason_table(run.essays.assign(gold=gold), parsed, "en")
        shares.append(len(set().union(*table["essays"])) / len(gold))
    assert np.mean(shares) <= 0.1
    assert len(set().union(*run.table("reasons")["essays"])) > 0.9 * len(run.essays)


def test_nothing_is_established_where_each_l1_has_a_prompt_of_its_own(run, parsed):
    assert not established(
        build_reason_table(run.essays.assign(prompt=run.essays["gold"]), parsed, "en")
    )


def test_a_splits_test_writers_are_not_counted(run, parsed):
    tested = run.essays["writer"].str.endswith(("-0", "-1"))
    table = build_reason_table(
        run.essays.assign(fold=np.where(tested, 0, -1)), parsed, "en", split=True
    )
    assert set(table["writers"]) == {10}


def test_an_older_run_has_no_reasons_until_they_are_added(tmp_path):
    path = shutil.copytree(Path(__file__).parents[1] / "fixtures/format-2", tmp_path / "old")
    old, text = nli_core.load_run(path), "Nowadays, we sell it. Nowadays, we need it."
    assert reasons(old, text, "Polish") == []
    assert "add_reasons" in no_reasons(old, "Polish")
    new = add_reasons(path, jobs=1, progress=False)
    assert "nowadays" in reasons(new, text, "Polish")[0].pattern
    assert new.score(text).probabilities == old.score(text).probabilities


def test_an_error_stores_what_spoke_for_the_wrong_answer(tiny_run):
    stored = tiny_run.table("explanations").query("model == 'document'")
    wrong = tiny_run.predictions("document").merge(stored, on="id")
    wrong = wrong[wrong["gold"] != wrong["predicted"]]
    assert len(wrong) and all((values > 0).all() and len(values) for values in wrong["values"])
    assert (wrong["label"] == wrong["predicted"]).all() and (
        wrong["against"] == wrong["gold"]
    ).all()


def test_a_reason_in_words():
    quote = ("…the ", "city ,", " and…")
    reason = Reason("French", None, "punctuation", "a space before a comma", "strong", np.log(8),
                    "pattern", "x", quote, [], Writers(31, 100), Writers(1, 700), 0.01)  # fmt: skip
    assert str(reason) == (
        "Punctuation: a space before a comma, as in “…the [city ,] and…”. "
        "A strong reason for French. "
        "Of the 100 French writers, 31% do this; of the 700 others, 1%. Per word, that is 8.0 "
        "times as often."
    )
