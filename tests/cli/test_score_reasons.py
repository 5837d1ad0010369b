import csv
import json

import pytest

from nli_core.scoring.caveats import caveats
from tests.cli.test_commands import l1lens  # noqa: F401

pytestmark = pytest.mark.slow

TEXT = "Nowadays, my friend likes the old book. " * 3 + "Indeed, she didn’t say “no”."


def test_reasons_and_caveats_in_text_and_json(l1lens, tiny_run, tmp_path):  # noqa: F811
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.html").write_text(f"<html><p>{TEXT}</p></html>", encoding="utf-8")
    record = json.loads(l1lens("score", "in", "--run", tiny_run.path, "--json").out)
    assert record["probabilities"] == pytest.approx(tiny_run.score(TEXT).probabilities)
    assert "nowadays" in record["reasons"][0]["pattern"].lower()
    assert record["caveats"] == caveats(tiny_run, "ensemble")
    (tmp_path / "in/b.txt").write_text(TEXT, encoding="utf-8")
    (tmp_path / "in/c.pages").touch()
    done = l1lens("score", "in", "--run", tiny_run.path)
    assert "c.pages" in done.err and "a.html has the same text as" in done.err
    assert record["reasons"][0]["text"] in " ".join(done.out.split())
    assert all(line in done.err for line in record["caveats"])


def test_a_known_l1_and_a_guessed_encoding(l1lens, tiny_run):  # noqa: F811
    options = ["score", "-", "--run", tiny_run.path, "--l1"]
    done = l1lens(*options, "Italian", stdin=TEXT.encode("cp1252"))
    assert "What goes with Italian" in done.out and "[Indeed" in done.out
    assert "guessed to be" in done.err and "--encoding" in done.err
    done = l1lens(*options, "Itallian", stdin=b"Some words.")
    assert done.status == 2 and "--l1" in done.err


def test_patterns_index_the_text_as_given_for_any_l1(l1lens, tiny_run, tmp_path):  # noqa: F811
    text = "Nowadays it’s\r\n\r\n- 1 -\r\n\r\nlate. She bought new car. It depends of the zebra."
    (tmp_path / "own.toml").write_text(
        '[[pattern]]\nid = "zoo"\nkind = "habit"\nname = "Zoo"\nexplanation = "Why."\n'
        'query = "zebra"\n'
    )
    options = ["score", "-", "--run", tiny_run.path, "--l1", "ko", "--patterns", "own.toml"]
    record = json.loads(l1lens(*options, "--json", stdin=text.encode()).out)
    found = [one for one in record["patterns"] if one["kind"] == "error" or one["id"] == "zoo"]
    article, preposition, own = found
    keys = ["id", "kind", "name", "start", "end", "correction", "explanation"]
    keys += ["background", "suggestions"]
    assert list(article) == keys and article["id"] == "missing-article"
    assert [text[one["start"] : one["end"]] for one in (preposition, own)] == [
        "depends of",
        "zebra",
    ]
    assert "Korean has no definite article" in article["background"]
    assert (preposition["correction"], preposition["background"]) == ("depends on", None)
    assert (record["l1"], record["reasons"]) == ("Korean", [])
    assert [one["text"] for one in record["left_out"]] == ["- 1 -"]

    done = l1lens(*options, stdin=text.encode())
    assert "→ “It depends on the zebra" in done.out and "--keep-all" in done.err
    (row,) = csv.DictReader(l1lens(*options, "--csv", stdin=text.encode()).out.splitlines())
    assert row["n_errors"] == "2" and "missing-article (1)" in row["patterns"]
    kept = json.loads(l1lens(*options, "--json", "--keep-all", stdin=text.encode()).out)
    assert kept["left_out"] == [] and len(kept["sentences"]) > len(record["sentences"])
