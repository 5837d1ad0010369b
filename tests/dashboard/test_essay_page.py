import gc
import io
import json
import math
from pathlib import Path

import docx
import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.components.memory import Memory
from dashboard.components.reader import Mark, _reader_data, marked
from dashboard.components.sentences import short_names
from dashboard.shell import md
from nli_core.formatting.notation import signed
from nli_core.scoring.caveats import caveats
from nli_core.system.paths import DASHBOARD_SCRIPT
from tests.dashboard.components import HOSTILE, column, drawn, pick, saved, without, words

pytestmark = pytest.mark.slow

SAMPLES = sorted((DASHBOARD_SCRIPT.parent / "samples").glob("*.txt"))
TEXT = SAMPLES[0].read_text("utf-8").strip()
ESSAYS = Path(__file__).parents[1] / "fixtures" / "essays"
FAULTY = "It depends of the person. She bought new car. We are happy, but it depends of you."


@pytest.fixture
def paste(open_page, tiny_run):
    def paste_(text, **query):
        app = open_page("essay", tiny_run, **query)
        app.text_area(key="paste").set_value(text)
        app.button(key="score").click().run()
        assert not app.exception
        return app

    return paste_


def box(app, label):
    return next(one for one in app.selectbox if one.label.startswith(label))


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def joined(reader):
    return "".join(run["text"] for run in reader["runs"])


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.text(max_size=20), st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25))))
def test_cutting_never_loses_or_repeats_a_character(text, spans):
    tinted = [(start, end, {}) for start, end in sorted(spans)]
    runs = _reader_data(text, tinted, spans, [], (0, len(text)))["runs"]
    assert "".join(part["text"] for run in runs for part in run.get("parts", [run])) == text


def test_each_correction_follows_its_words_once_also_under_a_ring():
    marks = [Mark(2, 6, "error", "goes"), Mark(7, 7, "error", "to"), Mark(11, 11, "error", ".")]
    runs = marked("I go t home", [*marks, (0, 4)], (0, 11))
    shown = "".join(run["text"] or f"[{run['correction']}]" for run in runs)
    assert shown == "I go t[goes] [to]home[.]"
    assert [run["text"] for run in runs if "ring" in run.get("kind", "")] == ["I ", "go"]


def test_short_names_stay_distinct():
    names = short_names(["Slovak", "Slovenian", "Polish", "Lao", "L1", "L10"])
    assert list(names.values()) == ["Slova", "Slove", "Pol", "Lao", "L1", "L10"]


@pytest.mark.parametrize("model", ["ensemble", "stacked"])
def test_the_answer_is_the_named_models_beside_its_held_out_accuracy(paste, tiny_run, model):
    app = paste(TEXT, **({} if model == "ensemble" else {"scorer": model}))
    score = tiny_run.score(TEXT, model)
    answer = app.container(key="answer").markdown[0].value
    assert f"**{score.predicted}** ({score.probabilities[score.predicted]:.0%})" in answer
    assert f"**{model}** model" in answer
    assert ("no clear answer" in answer) == (not score.is_clear)
    rows = tiny_run.predictions(model, prompt_withheld=True)
    assert f"right about {(rows['gold'] == rows['predicted']).mean():.0%} of 60" in words(app)
    assert all(md(line) in words(app) for line in caveats(tiny_run, model))
    assert f"Shortlist: {', '.join(f'**{label}**' for label in score.candidates)}." in words(app)
    assert "no basis for decisions about a person" in words(app)
    assert "German, Italian, Polish and Spanish" in words(app)


def test_close_leaders_are_no_clear_answer(paste, monkeypatch):
    monkeypatch.setattr("nli_core.results.CLEAR_MARGIN", 1.1)
    assert "no clear answer" in paste(TEXT).container(key="answer").markdown[0].value


@pytest.mark.parametrize(("margin", "doubted"), [(1.1, True), (0, False)])
def test_a_shortlist_of_one_is_doubted_beside_a_close_rival(paste, monkeypatch, margin, doubted):
    monkeypatch.setattr("nli_core.results.CLEAR_MARGIN", margin)
    monkeypatch.setattr("nli_core.scoring.scorer.prediction_set", lambda p, _: [max(p, key=p.get)])
    assert ("Trust this shortlist less" in words(paste(TEXT))) == doubted


def test_content_free_is_offered_in_plain_words(paste):
    answer = paste(TEXT, scorer="content-free").container(key="answer").markdown[0].value
    assert "**grammar and punctuation only** model" in answer


def test_the_parts_of_a_chosen_pair_add_up_and_the_pair_outlasts_a_sentence(paste, tiny_run):
    app, score = paste(TEXT), tiny_run.score(TEXT)
    last, first = score.ranked[-1], score.ranked[0]
    assert drawn(app, "The strongest features") is None
    box(app, "I know").select(last)
    app.toggle(key="exact").set_value(True).run()
    log_odds = math.log(score.probabilities[last] / score.probabilities[first])
    assert f"log-odds of {last} against {first}" in words(app)
    total = words(app).split("add up to **")[1].split("**")[0]
    assert float(total.replace("−", "-")) == pytest.approx(log_odds, abs=2e-3)
    features = tiny_run.explain(TEXT, last, first).features
    opposed = [one for one in features if one.value < 0][:3]
    strongest = [one for one in features if one.value > 0][: 10 - len(opposed)] + opposed
    table = drawn(app, "The strongest features")
    assert column(table, "Contribution") == [signed(feature.value) for feature in strongest]
    for sentence in (1, 2):
        assert f"For sentence {sentence + 1}," in words(pick(app, "The essay", sentence))
        assert f"log-odds of {last} against {first}" in words(app)


def test_the_tint_is_the_evidence_and_every_probability_is_in_view(paste, tiny_run):
    app, score = paste(TEXT), tiny_run.score(TEXT)
    for label in (score.predicted, score.ranked[-1]):
        gifts = [sentence.evidence[label] for sentence in score.sentences]
        tinted = [run for run in drawn(app, "The essay")["runs"] if "index" in run]
        assert [run["text"] for run in tinted] == [sentence.text for sentence in score.sentences]
        assert [run["side"] == "for" for run in tinted] == [gift >= 0 for gift in gifts]
        deepest = max(range(len(gifts)), key=lambda index: abs(gifts[index]))
        assert tinted[deepest]["strength"] == max(run["strength"] for run in tinted)
        assert f"**{deepest + 1}**" in next(m.value for m in app.caption if "speak" in m.value)
        box(app, "I know").select(score.ranked[-1]).run()
    grid = drawn(app, "Each sentence")
    names = [label["name"] for label in grid["labels"]]
    assert [dict(zip(names, row["percents"], strict=True)) for row in grid["rows"]] == [
        {label: round(100 * p) for label, p in one.probabilities.items()} for one in score.sentences
    ]


def test_a_known_l1_gets_its_reasons_each_with_its_search(paste, tiny_run):
    text = "Nowadays, my friend likes the old book. " * 3 + "Indeed, a student sells the lamp."
    app = paste(text)
    assert "nowadays" in drawn(app, "Reasons")["reasons"][0]["pattern"].lower()
    cards = drawn(box(app, "I know").select("Italian").run(), "Reasons")["reasons"]
    expected = tiny_run.reasons(tiny_run.score(text), "Italian")
    assert [card["verdict"] for card in cards] == [reason.verdict for reason in expected]
    assert cards[0]["link"].startswith("search?") and "indeed" in cards[0]["link"].lower()


def test_patterns_are_marked_and_explained_for_any_stated_l1(paste, tiny_run):
    app = paste(FAULTY, **{"for": "korean"})
    parts = [part for run in drawn(app, "The essay")["runs"] for part in run.get("parts", [])]
    underlined = [part["text"] for part in parts if part.get("kind") == "error"]
    assert underlined == [FAULTY[one.start : one.end] for one in tiny_run.score(FAULTY).patterns]
    assert sum("depends of" in words for words in underlined) == 2
    assert "This run has no Korean writers" in words(app)
    listed = drawn(pick(app, "The essay", "missing-article"), "Patterns")["patterns"]
    (opened,) = [one for one in listed if "marks" in one]
    assert opened["id"] == "missing-article"
    assert "Korean has no definite article" in opened["parts"][-1]["text"]

    (only,) = drawn(pick(app, "The essay", 1), "Patterns")["patterns"]
    own = tiny_run.score(FAULTY).sentences[1]
    assert only["id"] == "missing-article"
    assert f"**{own.predicted}** ({own.probabilities[own.predicted]:.0%})" in words(app)


def test_an_edit_keeps_the_pair_and_the_sentence_and_the_download_follows(paste, tiny_run):
    text = "Indeed, my friend likes the book. Indeed, a student sells the lamp."
    app = pick(paste(text, **{"for": "Italian", "against": "German"}), "The essay", 1)
    app.text_area(key="paste").set_value(text.replace("book", "old car")).run()
    assert (box(app, "I know").value, box(app, "Against").value) == ("Italian", "German")
    assert drawn(app, "The essay")["selected"] == 1
    reasons = json.loads(saved(app, "scores.json")[1])["reasons"]
    assert {(one["label"], one["against"]) for one in reasons} == {("Italian", "German")}


def test_what_was_left_out_is_shown_and_can_be_put_back(paste):
    app = paste("She was so\n\nPage 2\n\ntired that she slept.")
    assert column(drawn(app, "What was left out"), "Its text") == ["Page 2"]
    assert len(drawn(app, "Each sentence")["rows"]) == 1
    assert len(drawn(press(app, "Put it all back"), "Each sentence")["rows"]) == 3
    assert drawn(press(app, "Leave that out again"), "What was left out")


def test_earlier_texts_leave_no_growing_trace(paste):
    def kept_after(numbers):
        for number in numbers:
            app.text_area(key="paste").set_value(f"My friend sells {number} old lamps.").run()
        gc.collect()
        return sum(
            type(one) is Memory and "old lamps" in str(one.subject) for one in gc.get_objects()
        )

    app = paste("My friend likes the old book.")
    assert 0 < kept_after(range(5)) == kept_after(range(5, 9))


def test_another_version_of_the_parser_is_told_once(open_page, tiny_run, tmp_path):
    run = without(tiny_run, tmp_path, parser=tiny_run.info["parser"] | {"version": "0.1"})
    app = open_page("essay", run)
    app.text_area(key="paste").set_value(TEXT).run()
    assert sum("trained with the parser" in warning.value for warning in app.warning) == 1


def test_text_is_shown_as_typed_and_survives_a_change_of_page(paste):
    app = paste(HOSTILE)
    app.switch_page("views/languages.py").run()
    app.switch_page("views/essay.py").run()
    assert app.text_area(key="paste").value == HOSTILE
    app.toggle(key="exact").set_value(True).run()
    assert (
        joined(drawn(app, "The essay"))
        == joined(drawn(app, "The contributions in the text"))
        == HOSTILE
    )
    assert set(app.query_params) == {"run", "exact"}


@pytest.mark.parametrize(
    "text", ["", " \n ", "?! 123 ...", "word " * 10_001], ids=["empty", "blank", "signs", "long"]
)
def test_bad_text_gets_a_message_and_is_kept_whole(paste, text):
    app = paste(text)
    assert len(app.error) == 1
    assert ("50,000" in app.error[0].value) == (len(text) > 50_000)
    assert app.text_area(key="paste").value == text
    assert drawn(app, "The essay") is None


@pytest.mark.parametrize("text", ["Hello there.", "Der Hund läuft heute schnell nach Hause. " * 12])
def test_doubtful_text_is_scored_with_its_warnings(paste, tiny_run, text):
    shown = [warning.value for warning in paste(text).warning]
    assert shown and shown == [md(warning) for warning in tiny_run.score(text).warnings]


def test_a_long_text_has_every_sentence_with_its_probabilities(paste):
    app = paste("It rained all day. We stayed at home. " * 150)
    assert sum("index" in run for run in drawn(app, "The essay")["runs"]) == 300
    assert len(drawn(app, "Each sentence")["rows"]) == 300


def test_the_samples_are_labelled(open_page, tiny_run):
    app = open_page("essay", tiny_run)
    press(app, "City traffic")
    assert len(SAMPLES) == 3
    assert joined(drawn(app, "The essay")) == TEXT
    assert "This sample is model-written" in words(app)


def test_a_run_without_weights_says_so(open_page, tiny_run, tmp_path):
    app = open_page("essay", without(tiny_run, tmp_path, scoring_models=[]))
    assert "cannot score" in app.info[0].value
    assert not app.text_area


def test_one_unreadable_file_does_not_stop_the_rest(open_page, tiny_run):
    other, word_file = SAMPLES[1].read_text("utf-8").split("\n")[0], io.BytesIO()
    document = docx.Document()
    document.add_paragraph(other)
    document.save(word_file)
    files = {"=a.txt": TEXT.encode("utf-16"), "b.pdf": b"no PDF", "*c*.docx": word_file.getvalue()}
    app = open_page("essay", tiny_run, input="Many files")
    for name, data in files.items():
        app.file_uploader[0].upload(name, data)
    app.run()
    table = drawn(app, "The files")
    assert column(table, "File") == ["b.pdf", "=a.txt", "*c*.docx"]
    answers = [cell.split()[0] for cell in column(table, "Likeliest L1")]
    assert answers == ["Not", tiny_run.score(TEXT).predicted, tiny_run.score(other).predicted]
    assert "scored 2 of 3 files" in words(app) and "b.pdf" in app.error[0].value

    assert "a.txt" in pick(app, "The files", "1").container(key="answer").markdown[0].value
    assert app.query_params["file"] in ("1", ["1"])
    assert joined(drawn(app, "The essay")) == TEXT and drawn(app, "The files") is None
    press(app, "Remove this file")
    assert column(drawn(app, "The files"), "File") == ["b.pdf", "*c*.docx"]
    press(app, "Remove all")
    assert drawn(app, "The files") is None


@pytest.fixture
def upload(open_page, tiny_run):
    def upload_(files):
        app = open_page("essay", tiny_run, input="Many files")
        for name, data in files.items():
            app.file_uploader[0].upload(name, data)
        assert not app.run().exception
        return app

    return upload_


def test_each_file_has_its_own_encoding(upload):
    texts = {"gbk": "We didn’t go. She said “no”.", "mac-roman": "We like the old café."}
    app = upload({f"{name}.txt": text.encode(name) for name, text in texts.items()})
    assert "warning" in drawn(app, "The files")["rows"][0][0]["note"]
    assert "was guessed" in words(pick(app, "The files", "1"))
    for number, encoding in enumerate(texts, 1):
        press(app.text_input(key=f"encoding-{number}").set_value(encoding).run(), "Next file")
    for text in texts.values():
        assert joined(drawn(app, "The essay")) == text
        press(app, "Next file")


def test_tracked_changes_wait_for_a_choice(upload):
    app = upload({"a.docx": (ESSAYS / "jobs-tracked.docx").read_bytes()})
    assert "by “Teacher”" in words(app)
    app.segmented_control(key="tracked-all-1").set_value("reject").run()
    assert "depends of" in joined(drawn(pick(app, "The files", "1"), "The essay"))
    app.segmented_control(key="tracked-1").set_value("accept").run()
    assert "depends on" in joined(drawn(app, "The essay"))


def test_a_class_shares_its_patterns_and_each_student_gets_a_sheet(upload):
    faulty, name = FAULTY.encode(), "<b>Cy.txt"
    app = upload({"Al.txt": faulty, "Bo.txt": faulty, name: b"It depends of <me & you>."})
    assert column(drawn(app, "The files"), "Learner errors") == ["3", "3", "1"]
    assert "The same text: Al.txt and Bo.txt." in words(app)
    app.text_input(key="class-l1").set_value("Korean").run()
    box(pick(app, "The files", "1"), "I know").select("Polish").run()
    press(app, "All files")
    first, second = drawn(pick(app, "The class", "missing-article"), "The class")["patterns"]
    assert (first["count"], second["count"]) == ("3 of 3", "2 of 3")
    bars = [(bar["label"], bar["text"]) for bar in second["parts"][0]["bars"]]
    assert bars == [("Korean", "1 of 2"), ("Polish", "1 of 1")]

    sheets = lxml.html.fromstring(saved(app, "feedback.html")[1].decode()).findall(".//article")
    assert [one.findtext("h1/bdi") for one in sheets] == ["Al.txt", "Bo.txt", name]
    assert sheets[2].find_class("essay")[0].text_content() == "It depends of1 <me & you>."
    assert "depends on" in sheets[2].text_content()
    assert "Polish has no definite article" in sheets[0].text_content()
