import weakref
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from nli_core.features import paging
from nli_core.features.counting import count_ngrams
from nli_core.features.tokens import tabulate
from nli_core.features.vocabulary import Vocabulary
from nli_core.scoring.text_features import TextFeatures
from tests.features.by_hand import named_counts, parsed

SENTENCE = st.lists(st.sampled_from(["a", "b", "ab", "é😀"]), min_size=1, max_size=6).map(" ".join)
ESSAYS = st.lists(
    st.tuples(st.integers(0, 2), st.lists(SENTENCE, min_size=1, max_size=3)), min_size=1, max_size=6
)


def parse(sentences):
    spelled = [" ".join(f"{word}/x/X/ROOT/0" for word in one.split()) for one in sentences]
    return parsed(" ".join(sentences), *spelled)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(ESSAYS)
def test_counts_and_pruning_match_count_vectorizer(essays):
    analysers = {
        "char": CountVectorizer(analyzer="char", ngram_range=(1, 5)).build_analyzer(),
        "word": CountVectorizer(token_pattern=r"\S+", ngram_range=(1, 3)).build_analyzer(),
    }
    writers = np.array([writer for writer, _ in essays])
    parses = [parse(sentences) for _, sentences in essays]
    counts = count_ngrams(
        tabulate(parses, "en"), {"char": 5, "word": 3}, writers, in_sentences=analysers
    )
    vocabulary = Vocabulary.from_arrays(Vocabulary(counts.tries).to_arrays())

    for family, analyse in analysers.items():
        by_essay = [Counter(gram for one in own for gram in analyse(one)) for _, own in essays]
        kept = {
            gram
            for gram, total in sum(by_essay, Counter()).items()
            if total >= 4 and len(set(writers[[gram in own for own in by_essay]])) > 1
        }
        by_sentence = [Counter(analyse(one)) for _, own in essays for one in own]
        for block, rows in ((counts.essays, by_essay), (counts.sentences, by_sentence)):
            for row, expected in enumerate(rows):
                found = named_counts(block[family], vocabulary, row)
                assert found == {gram: n for gram, n in expected.items() if gram in kept}

    # Scoring finds features by another route, and must find the same ones.
    for row, essay in enumerate(parses):
        found = TextFeatures(essay, vocabulary, "en", False).essay_counts
        expected = {}
        for indptr, indices, values in counts.essays.values():
            own = slice(indptr[row], indptr[row + 1])
            expected |= dict(zip(indices[own], values[own], strict=True))
        assert dict(zip(found.indices, found.data, strict=True)) == expected


def test_the_vocabulary_holds_no_word_of_a_single_writer():
    essays = [parse(["a a secret secret secret secret"]), parse(["a a"])]
    counts = count_ngrams(tabulate(essays, "en"), {"word": 2}, np.array([0, 1]))
    assert counts.tries["word"].symbols == ["a"]


def test_paged_counts_stay_readable_and_leave_no_file(monkeypatch, tmp_path):
    monkeypatch.setattr(paging, "_FEWEST_BYTES_FOR_A_FILE", 1)
    monkeypatch.setattr(paging, "cache_dir", lambda: tmp_path)
    counts = paging.move_to_file(np.arange(5000, dtype=np.int32))
    paging.page_out(counts)
    assert counts.tolist() == list(range(5000)) and not list(tmp_path.iterdir())
    monkeypatch.setattr(paging, "cache_dir", lambda: tmp_path / "absent")
    assert paging.move_to_file(counts) is counts


def test_a_matrix_that_only_a_cycle_holds_is_released():
    cycle = [np.zeros(10)]
    cycle.append(cycle)
    matrix = weakref.ref(cycle[0])
    del cycle
    assert matrix() is not None
    paging.release_freed_memory()
    assert matrix() is None
