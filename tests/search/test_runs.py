"""Searching real parses, against spaCy's matchers, in each kind of run and from the command."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import nli_core
from nli_core.annotate.cache import parse_corpus
from nli_core.annotate.download import find_pipeline
from nli_core.cli.app import app
from nli_core.search import query_for
from nli_core.search.index import Index
from nli_core.search.searching import Search

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TEXTS = [path.read_text("utf-8") for path in sorted(ROOT.glob("dashboard/samples/*.txt"))]
TEXTS += ["I think I don't. Think twice! She not only sang but danced, but who made mistakes?"]
ANY = {"OP": "?"}


def index_of(texts, pipeline="en_core_web_sm"):
    parsed = parse_corpus(texts, find_pipeline(pipeline), jobs=1)
    ids = [str(number) for number in range(len(texts))]
    essays = pd.DataFrame({"id": ids, "writer": ids, "gold": "X", "prompt": None, "level": None})
    return Index(essays, parsed, ["X"], pipeline[:2]), parsed


@pytest.fixture(scope="module")
def corpus():
    """An index, and the same parses as one spaCy `Doc` per sentence."""
    from spacy import blank
    from spacy.tokens import Doc

    (index, parsed), vocab, docs = index_of(TEXTS), blank("en").vocab, []
    for one in parsed:
        for start, end in zip(one.sentences[:-1], one.sentences[1:], strict=True):
            own = slice(start, end)
            heads = [n if head < 0 else int(head - start) for n, head in enumerate(one.heads[own])]
            columns = {"pos": one.pos[own], "tags": one.tags[own], "deps": one.relations[own]}
            lemmas = [lemma.lower() for lemma in one.lemmas[own]]
            docs.append(Doc(vocab, one.words[own], lemmas=lemmas, heads=heads, **columns))
    return index, vocab, docs


@pytest.mark.parametrize(
    ("query", "pattern"),
    [
        ("I think", [{"LOWER": "i"}, {"LOWER": "think"}]),
        ("don't", [{"LOWER": "do"}, {"LOWER": "n't"}]),
        ("*ing", [{"LOWER": {"REGEX": "ing$"}}]),
        ("who|which|that", [{"LOWER": {"IN": ["who", "which", "that"]}}]),
        ("[lemma=be] [pos!=DET]", [{"LEMMA": "be"}, {"POS": {"NOT_IN": ["DET"]}}]),
        ("[tag=NN* & dep=dobj]", [{"TAG": {"REGEX": "^NN"}, "DEP": "dobj"}]),
        (
            "not only []{0,6} but",
            [{"LOWER": "not"}, {"LOWER": "only"}, *[ANY] * 6, {"LOWER": "but"}],
        ),
        ("the []{1,12} [pos=NOUN]", [{"LOWER": "the"}, {"OP": "{1,12}"}, {"POS": "NOUN"}]),
        ("[pos=ADJ]{0,2} [pos=NOUN]", [{"POS": "ADJ", "OP": "{0,2}"}, {"POS": "NOUN"}]),
        ("[pos=PUNCT] []", [{"POS": "PUNCT"}, {}]),
    ],
)
def test_counts_equal_those_of_matcher(corpus, query, pattern):
    from spacy.matcher import Matcher

    index, vocab, docs = corpus
    matcher = Matcher(vocab)
    matcher.add("query", [pattern])
    found = Search(index, query)
    assert found.hits == len(found.lines()) == sum(len(set(matcher(doc))) for doc in docs) > 0


@pytest.mark.parametrize(
    ("query", "upwards"),
    [
        ("[pos=NOUN & head.lemma=make]", [{"POS": "NOUN"}, {"LEMMA": "make"}]),
        ("[pos=VERB & head.pos!=NOUN]", [{"POS": "VERB"}, {"POS": {"NOT_IN": ["NOUN"]}}]),
        ("[dep=det & head.head.pos=VERB]", [{"DEP": "det"}, {}, {"POS": "VERB"}]),
    ],
)
def test_counts_equal_those_of_dependency_matcher(corpus, query, upwards):
    from spacy.matcher import DependencyMatcher

    index, vocab, docs = corpus
    pattern = [
        {"RIGHT_ID": str(n), "RIGHT_ATTRS": own}
        | ({"LEFT_ID": str(n - 1), "REL_OP": "<"} if n else {})
        for n, own in enumerate(upwards)
    ]
    matcher = DependencyMatcher(vocab)
    matcher.add("query", [pattern])
    assert Search(index, query).hits == sum(len(matcher(doc)) for doc in docs) > 0


def test_typography_is_ignored_and_lines_quote_the_text_as_given():
    texts = [
        "\ufeffWell…\r\n\r\nI DON’T like the ﬁrst cafe\u0301.",
        "I don't. We cannot, can not.",
    ]
    index, _ = index_of(texts)
    for query, expected in {
        "don't": ["DON’T", "don't"],
        "don’t": ["DON’T", "don't"],
        "first café": ["ﬁrst cafe\u0301"],
        "well...": ["Well…"],
        "cannot": ["cannot"],
        query_for("word", "can not"): ["cannot", "can not"],
    }.items():
        assert Search(index, query).lines()["match"].tolist() == expected


def test_german():
    index, _ = index_of(
        ["Die Straße ist schön. Ich ging über die Strasse."], pipeline="de_core_news_sm"
    )
    for query, expected in {
        "STRAßE": ["Straße"],
        "[lemma=gehen] ÜBER": ["ging über"],
        "[tag=ART] [tag=NN] [tag=$.]": ["die Strasse."],
        "[dep=sb & pos=PRON]": ["Ich"],
    }.items():
        assert Search(index, query).lines()["match"].tolist() == expected


def test_a_features_query_counts_what_the_model_counts(tiny_run):
    matrix, columns = tiny_run.counts(["lemma", "pos", "pos-lemma", "dep-linear", "dep-path"])
    chosen = columns.assign(total=matrix.sum(axis=0)).groupby("family").sample(8, random_state=0)
    for family, feature, total in chosen[["family", "feature", "total"]].to_numpy():
        assert tiny_run.search(query_for(family, feature)).hits == total, feature


def test_a_contrasts_writers_are_those_of_its_search(tiny_run):
    rows = tiny_run.contrast("German", "Polish").rows.groupby("family").head(6)
    for row in rows.itertuples():
        using = tiny_run.search(query_for(row.family, row.feature)).by_l1["writers_using"]
        assert (row.writers_l1, row.writers_other) == (using["German"], using["Polish"])


def test_a_format_1_run(tmp_path):
    run = nli_core.load_run(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old"))
    assert run.search("the").hits == sum(
        t.lower().split().count("the") for t in run.texts().values()
    )


def test_typography_is_ignored_in_a_format_1_run_too(tmp_path, monkeypatch):
    run = nli_core.load_run(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old"))
    text = "We met at the cafe\u0301. It was dif\u00adferent."
    monkeypatch.setattr(run, "texts", lambda: {run.essays["id"][0]: text})
    assert run.search("café").lines()["match"].tolist() == ["cafe\u0301"]
    assert run.search("different").lines()["match"].tolist() == ["dif\u00adferent"]


def test_an_imported_run_with_most_of_its_texts(tmp_path):
    table = pd.DataFrame({"id": list("abcd"), "gold": ["German", "Polish"] * 2})
    table = table.assign(predicted="German", text=["I think so.", "I think, I think.", None, "No."])
    table.to_csv(tmp_path / "some.csv", index=False)
    found = nli_core.import_predictions(tmp_path / "some.csv", out=tmp_path / "some").run.search(
        "I think"
    )
    assert found.by_l1[["hits", "words", "writers"]].values.tolist() == [[1, 3, 1], [2, 5, 2]]
    assert found.notes == ["Left out: 1 essay whose text is not at hand, of 4."]

    table.drop(columns="text").to_csv(tmp_path / "none.csv", index=False)
    with pytest.raises(nli_core.L1LensError, match="text column"):
        nli_core.import_predictions(tmp_path / "none.csv", out=tmp_path / "none").run.search(
            "I think"
        )


def test_the_commands(tiny_run):
    def command(*words):
        result = CliRunner().invoke(
            app, [*words, "--run", str(tiny_run.path)], catch_exceptions=False
        )
        return result.stdout

    found = json.loads(command("search", "furthermore", "--json"))
    assert list(found) == ["query", "hits", "p", "by_l1"]
    assert found["hits"] == sum(text.count("Furthermore") for text in tiny_run.texts().values())
    assert command("search", "furthermore", "--by", "level").startswith(
        "German writers use it more"
    )
    split = json.loads(command("search", "furthermore", "--by", "level", "--json"))["split"]
    within = json.loads(command("search", "furthermore", "--where", "level=B1", "--json"))
    assert (split[0]["value"], split[0]["l1"], split[0]["hits"]) == ("B1", None, within["hits"])

    found = json.loads(command("contrast", "German", "--json"))
    assert (found["l1"], found["other"]) == ("German", None)
    first = found["rows"][0]
    assert list(first) == ["family", "feature", "writers_l1", "writers_other", "log_ratio", "q"]
    assert first["feature"] == "furthermore" and first["log_ratio"] > 0 and first["q"] < 0.05
    with pytest.raises(nli_core.L1LensError, match="Choose one of: German, Italian"):
        command("contrast", "Germna")
    with pytest.raises(nli_core.L1LensError, match="with itself"):
        command("contrast", "German", "german")
