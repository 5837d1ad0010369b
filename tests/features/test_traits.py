import math

import pytest

from nli_core.features.topics import TopicFinder
from nli_core.features.traits import Text, measure_traits

LETTER = (
    'Dear Anna,\n\nI bought 2 books in Paris (cheap ones) ! my frend said "WOW".It was fun... '
    "Isn't it?"
)


def test_traits_by_hand():
    found = measure_traits(Text(LETTER))
    once = ["digits", "exclamations", "questions", "brackets", "ellipses", "commas", "apostrophes"]
    once += ["words_in_capitals", "small_starts", "misspellings"]
    assert {key: found[key] for key in once} == pytest.approx(dict.fromkeys(once, 100 / 18))
    assert (found["names"], found["quotations"]) == pytest.approx((200 / 18, 200 / 18))
    flags = [found[key] for key in ("letter", "one_paragraph", "capitals", "lower_case")]
    assert (flags, found["paragraphs"]) == ([1, 0, 0, 0], 2)


def test_spacing_is_counted_but_not_in_numbers():
    found = measure_traits(Text("It costs 1,50 or 2.30 , so we left.Then  we ate"))
    counted = [found[key] for key in ("space_before", "no_space_after", "double_spaces", "commas")]
    assert counted == pytest.approx([100 / 9] * 4)


def test_an_essay_in_one_case_has_no_other_trait_of_case():
    upper, lower = measure_traits(Text(LETTER.upper())), measure_traits(Text(LETTER.lower()))
    assert (upper["capitals"], lower["lower_case"]) == (1, 1)
    assert math.isnan(upper["words_in_capitals"]) and math.isnan(lower["small_starts"])
    assert upper["misspellings"] == lower["misspellings"] > 0


def test_wrapped_lines_are_one_paragraph():
    wrapped = "The bus was late again this morning and so\nwe had to walk all the way to the old\n"
    assert measure_traits(Text(wrapped + "school."))["one_paragraph"] == 1


@pytest.mark.parametrize("text", ["", " \n", "12 ?!"])
def test_a_text_without_words_has_no_traits(text):
    assert measure_traits(Text(text)) == {}


def test_topics_are_named_by_no_name_and_no_rare_word():
    finder = TopicFinder("en")
    for essay in range(20):
        rare = "insulin " * 9 if essay < 10 else ""
        trip = "We saw the swimming, the hotel and the seaside with Rose, Rose, Rose and a rose."
        finder.add(Text(f"{trip} Yes, maria maria in turkey turkey. {rare}"), f"a{essay // 2}")
        finder.add(Text("The striker scored a goal for the football team."), f"b{essay}")
    topics = finder.topics()
    assert {frozenset(name.split(", ")) for name in topics[::2]} == {
        frozenset({"swimming", "hotel", "seaside"})
    }
    assert len(set(topics[1::2])) == 1 and topics[1] != topics[0]
