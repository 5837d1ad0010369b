import gc
import io
import math

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.components.memory import Memory
from dashboard.components.reader import Mark, cut, marked, short_names
from dashboard.shell import md
from nli_core.notation import signed
from nli_core.paths import DASHBOARD_SCRIPT
from nli_core.scoring.caveats import caveats
from tests.dashboard.components import HOSTILE, column, drawn, without, words

pytestmark = pytest.mark.slow

SAMPLES = sorted((DASHBOARD_SCRIPT.parent / "samples").glob("*.txt"))
TEXT = SAMPLES[0].read_text("utf-8").strip()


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


def joined(reader):
    return "".join(run["text"] for run in reader["runs"])


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.text(max_size=20), st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25))))
def test_cutting_never_loses_or_repeats_a_character(text, spans):
    runs = cut(text, [(start, end, {}) for start, end in sorted(spans)], (0, len(text)))
    assert "".join(run["text"] for run in runs) == text
    assert "".join(run["text"] for run in marked(text, spans, (0, len(text)))) == text


def test_each_correction_follows_its_words_once_also_under_a_ring():
    marks = [Mark(2, 6, "error", "goes"), Mark(7, 7, "error", "to"), Mark(11, 11, "error", ".")]
    runs = marked("I go t home", [*marks, (0, 4)], (0, 11))
    shown = "".join(run["text"] or f"[{run['correction']}]" for run in runs)
    assert shown == "I go t[goes] [to]home[.]"
    assert [run["text"] for run in runs if "ring" in run.get("kind", "")] == ["I ", "go"]


def test_short_names_stay_distinct():
    names = short_names(["Slovak", "Slovenian", "Polish", "Lao", "L1", "L10"])
    assert list(names.values()) == ["Slova", "Slove", "Pol", "Lao", "L1", "L10"]


@pytest.mark.parametrize("model", ["ensemble", "document", "stacked"])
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
    app.toggle(key="exact-figures").set_value(True).run()
    log_odds = math.log(score.probabilities[last] / score.probabilities[first])
    assert f"log-odds of {last} against {first}" in words(app)
    total = words(app).split("add up to **")[1].split("**")[0]
    assert float(total.replace("−", "-")) == pytest.approx(log_odds, abs=2e-3)
    strongest = tiny_run.explain(TEXT, last, first).features[:10]
    table = drawn(app, "The strongest features")
    assert column(table, "Speaks for") == [signed(feature.value) for feature in strongest]
    for sentence in (1, 2):
        app.session_state["pasted"].sentence = sentence
        assert f"For sentence {sentence + 1}," in words(app.run())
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
        assert f"**{deepest + 1}**" in next(m.value for m in app.markdown if "speak" in m.value)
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


def test_earlier_texts_leave_neither_a_choice_nor_a_growing_trace(paste):
    def kept_after(numbers):
        for number in numbers:
            box(app, "I know").select("Italian").run()
            app.text_area(key="paste").set_value(f"My friend sells {number} old lamps.").run()
            assert box(app, "I know").value is None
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
    app.toggle(key="exact-figures").set_value(True).run()
    assert joined(drawn(app, "The essay")) == joined(drawn(app, "The evidence")) == HOSTILE
    assert set(app.query_params) == {"run"}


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


def test_a_long_text_has_every_sentence_but_one_page_of_probabilities(paste):
    app = paste("It rained all day. We stayed at home. " * 150)
    assert sum("index" in run for run in drawn(app, "The essay")["runs"]) == 300
    assert "1–40 of 300" in words(app)


def test_the_samples_are_labelled(open_page, tiny_run):
    app = open_page("essay", tiny_run)
    next(button for button in app.button if button.label == "City traffic").click().run()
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

    app.session_state["files"].open("=a.txt")
    assert "a.txt" in app.run().container(key="answer").markdown[0].value
    assert joined(drawn(app, "The essay")) == TEXT and drawn(app, "The files") is None
    next(button for button in app.button if button.label == "Remove this file").click().run()
    assert column(drawn(app, "The files"), "File") == ["b.pdf", "*c*.docx"]
    next(button for button in app.button if button.label == "Remove all").click().run()
    assert drawn(app, "The files") is None


def test_a_guessed_encoding_is_told_and_can_be_set(open_page, tiny_run):
    text = "We didn’t go. She said “no” to the old bicycle."
    app = open_page("essay", tiny_run, input="Many files")
    app.file_uploader[0].upload("gbk.txt", text.encode("gbk"))
    app.file_uploader[0].upload("utf.txt", text.encode())
    assert "was guessed" in column(drawn(app.run(), "The files"), "Notes")[0]
    app.text_input(key="files-encoding").set_value("gbk").run()
    for name in ("gbk.txt", "utf.txt"):
        app.session_state["files"].open(name)
        assert joined(drawn(app.run(), "The essay")) == text
