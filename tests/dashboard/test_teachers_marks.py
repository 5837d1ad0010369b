"""What a teacher decides on the Essay page, and how the counts and the sheets follow."""

import lxml.html
import pytest

from dashboard.components.uploaded import Uploads
from tests.dashboard.components import column, drawn, pick, saved, words

pytestmark = pytest.mark.slow

FAULTY = "It depends of the person. She bought new car. We are happy, but it depends of you."


@pytest.fixture
def upload(open_page, tiny_run):
    def upload_(files, app=None):
        app = app or open_page("essay", tiny_run, input="Many files")
        for name, data in files.items():
            app.file_uploader[0].upload(name, data)
        assert not app.run().exception
        return app

    return upload_


def paste(app, text):
    assert not app.text_area(key="paste").set_value(text).run().exception
    return app


def sheet(app):
    name, content = saved(app, "feedback.html")
    return name, lxml.html.fromstring(content.decode()).find("body").text_content()


def test_the_sheet_follows_the_teacher_and_the_next_student_starts_afresh(open_page, tiny_run):
    app = paste(open_page("essay", tiny_run, **{"for": "Korean"}), FAULTY)
    decisions = [{"mark": 0, "dismissed": True}, {"mark": 2, "correction": "is up to"}]
    pick(app, "Patterns", decisions)
    assert "2 likely errors" in app.container(key="answer").markdown[0].value
    first_name, text = sheet(paste(app, f"{FAULTY} That is all."))
    assert "it is up to you" in text and "depends on" not in text and "Korean" in text

    pick(app, "Patterns", [{"mark": 0, "dismissed": False}])
    assert "It depends on the person" in sheet(app)[1]

    second_name, text = sheet(paste(app, "Yesterday my old uncle bought new car for his wife."))
    assert "Korean" not in text and "for" not in app.query_params
    assert first_name != second_name
    app.text_input[0].set_value("Ana Ruiz").run()
    name, text = sheet(app)
    assert "Ana-Ruiz" in name and "Feedback: Ana Ruiz" in text


def test_the_class_counts_follow_what_is_dismissed_in_the_list_or_in_a_file(upload):
    app = upload({"Al.txt": FAULTY.encode(), "Bo.txt": b"She bought new car."})
    assert drawn(app, "The class")["patterns"][0]["count"] == "2 of 2"
    (opened, _) = drawn(pick(app, "The class", "missing-article"), "The class")["patterns"]
    assert [mark["student"] for mark in opened["marks"]] == ["Al.txt", "Bo.txt"]
    pick(app, "The class", [{"mark": opened["marks"][0]["number"], "dismissed": True}])
    assert column(drawn(app, "The files"), "Learner errors") == ["2", "1"]

    pick(pick(app, "The files", "2"), "Patterns", [{"mark": 0, "dismissed": True}])
    assert "Bo-txt" in sheet(app)[0]
    next(button for button in app.button if button.label == "All files").click().run()
    assert column(drawn(app, "The files"), "Learner errors") == ["2", "0"]
    assert [one["count"] for one in drawn(app, "The class")["patterns"]] == ["1 of 2", "dismissed"]
    assert "missing-article" not in saved(app, "files.csv")[1].decode()


def test_the_class_l1_yields_to_a_students_own_and_reaches_later_files(upload):
    def notes():
        return [row[0]["note"].split(".")[0] for row in drawn(app, "The files")["rows"]]

    app = pick(upload({"Al.txt": FAULTY.encode()}), "The files", "1")
    app.selectbox(key="for").select("Polish").run()
    next(button for button in app.button if button.label == "All files").click().run()
    app.text_input(key="class-l1").set_value("Korean").run()
    upload({"Bo.txt": b"She bought new car."}, app)
    assert notes() == ["L1: Polish", "L1: Korean"]
    app.text_input(key="class-l1").set_value("").run()
    assert notes()[0] == "L1: Polish" and "Korean" not in notes()[1]


def test_the_next_class_does_not_inherit_an_l1():
    uploads = Uploads(class_l1="Korean")
    uploads.add([("a.txt", b"One")])
    uploads.remove("1")
    assert uploads.class_l1 is None


def test_every_bad_file_is_explained_and_another_language_is_not_counted(upload):
    german = ("Der Hund läuft heute schnell nach Hause. " * 12).encode()
    bad = {f"bad{number}.pdf": b"no PDF" for number in range(10)}
    app = upload({"Al.txt": FAULTY.encode(), "de.txt": german} | bad)
    assert all(name in words(app) for name in bad)
    assert column(drawn(app, "The files"), "Learner errors")[-2:] == ["3", "–"]
    assert drawn(app, "The class")["patterns"][0]["count"] == "1 of 1"
    assert "not checked" in words(pick(app, "The files", "2"))
    assert "no common error" not in words(app)
