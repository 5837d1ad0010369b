"""Whatever stands in the cells of a table of predictions, it gives a sound run or a message."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nli_core import L1LensError
from nli_core.importing import import_predictions
from nli_core.schema import OUTSIDE
from tests.corpus.forms import as_csv, save

SOUND = {
    "id": ["a", "a", "b", "c"],
    "gold": ["de", "de", "fr", "fr"],
    "predicted": ["de", "fr", "fr", "de"],
    "index": ["0", "1", "0", "0"],
    "text": ["One.", "Two.", "Three.", "Four."],
    "start": ["0", "5", "0", "0"],
    "end": ["4", "9", "6", "5"],
    "model": ["m", "m", "m", "m"],
    "writer": ["w", "w", "x", "y"],
    "p_de": ["0.9", "0.2", "0.3", "0.6"],
    "p_fr": ["0.1", "0.8", "0.7", "0.4"],
}
CELLS = ["", "0", "1", "-1", "1e99", "inf", "a", "m-mean", "de", "other", "de/fr", "(other)", "🙂"]


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    dropped=st.sets(st.sampled_from(list(SOUND)[3:])),
    edits=st.lists(
        st.tuples(st.sampled_from(list(SOUND)), st.integers(0, 3), st.sampled_from(CELLS)),
        max_size=6,
    ),
)
def test_a_run_or_a_message(dropped, edits):
    imported(dropped, edits)


@pytest.mark.parametrize(
    ("dropped", "edits", "answers"),
    [
        ([], [], ["German", "French", "French", "German"]),
        (["text", "start", "end", "model", "p_fr"], [], ["German", "French", "French", "German"]),
        ([], [("predicted", 0, "🙂"), ("writer", 1, "")], [OUTSIDE, "French", "French", "German"]),
        ([], [("gold", 3, "de/fr")], ["German", "French", "French"]),
        ([], [("id", 3, "")], ["German", "French", "French"]),
        ([], [("p_de", 0, "a")], None),
        ([], [("p_de", 0, "-1")], None),
        ([], [("index", 1, "inf")], None),
    ],
)
def test_what_can_be_read_is_read_and_only_the_rest_is_refused(dropped, edits, answers):
    assert imported(dropped, edits) == answers


def imported(dropped, edits):
    """The first model's answers, from a run that is checked to be sound; None after a message."""
    columns = {name: list(cells) for name, cells in SOUND.items()}
    for name, row, cell in edits:
        columns[name][row] = cell
    rows = zip(
        *([name, *cells] for name, cells in columns.items() if name not in dropped), strict=True
    )
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        try:
            run = import_predictions(save(Path(folder, "p.csv"), as_csv(rows)), out=out).run
        except L1LensError:
            assert not out.exists()
            return None
        assert run.essays["id"].is_unique and not set(run.models) & set(run.sentence_models)
        for model in [*run.models, *run.sentence_models]:
            predictions = run.predictions(model)
            assert len(predictions) and not predictions.duplicated(["id", "index"]).any()
            assert predictions["gold"].isin(run.labels).all()
            assert predictions["predicted"].isin([*run.labels, OUTSIDE]).all()
            assert predictions["confidence"].dropna().between(0, 1).all()
        return list(run.predictions([*run.sentence_models, *run.models][0])["predicted"])
