"""A user's own columns as categories."""

import pandas as pd
import pytest

from nli_core.analysis.mistakes.kept_columns import categories, kept_columns, kept_names, with_kept


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["10", "9", "9.0", " 2 "], ["2", "9", "10"]),
        (["high", "low", "medium"], ["low", "medium", "high"]),
        ([str(age) for age in range(18, 30)], ["18–20", "21–23", "24–26", "27–29"]),
        ([float(n) for n in range(-6, 6)], ["−6 to −4", "−3 to −1", "0–2", "3–5"]),
        (["1,5", "10,25", "2"], ["1.5", "2", "10.25"]),
        (["1,500", "900", "12,000"], ["900", "1500", "12000"]),
        (["3", "1", "2", "unknown"], ["1", "2", "3", "unknown"]),
        ([f"0{n}" for n in range(10)], [f"0{n}" for n in range(10)]),
        (["0"] * 90 + [str(n) for n in range(1, 11)], ["0", "1–10"]),
        ([None, ""], []),
        (["new  york", "New York", "New York ", "NEW YORK", "Oslo"], ["New York", "Oslo"]),
        (
            ["1.3", "2.1", "2.3T", "3.1", "3.2", "3.3", "4.1", "4.2T", "4.3", "5.1", "5.2", "5.3T"],
            ["1.3–2.3", "3.1–3.3", "4.1–4.3", "5.1–5.3"],
        ),
        (["2.1", "2.1", "2.3T", "3"], ["2.1", "3", "2.3T"]),
        ([f"{n}A" for n in range(1, 11)], [f"{n}A" for n in range(1, 11)]),
    ],
)
def test_categories_are_in_order_and_many_numbers_are_binned(cells, expected):
    found = categories(pd.Series(cells))
    assert list(found.cat.categories) == expected
    assert list(found.isna()) == [cell in (None, "") for cell in cells]


def test_a_level_is_binned_a_numbered_prompt_is_not_and_blanks_are_a_slice():
    numbers = [*map(str, range(1, 13)), None]
    essays = pd.DataFrame({"id": list("abcdefghijklm"), "prompt": numbers, "level": numbers})
    rows = with_kept(essays[["id"]], essays)
    assert list(rows["prompt"].cat.categories) == [*numbers[:-1], "(blank)"]
    counts = rows["level"].value_counts(sort=False).to_dict()
    assert counts == {"1–3": 3, "4–6": 3, "7–9": 3, "10–12": 3, "(blank)": 1}


def test_rows_get_the_bins_of_the_whole_run():
    ages = [str(age) for age in range(18, 30)]
    essays = pd.DataFrame({"id": list("abcdefghijkl"), "meta_age": ages, "meta_gold": "x"})
    rows = with_kept(pd.DataFrame({"id": ["l", "a", "a"], "gold": "French"}), essays)
    assert kept_names(essays) == list(kept_columns(essays)) == ["age", "gold"]
    assert list(rows["meta_age"]) == ["27–29", "18–20", "18–20"]
    assert list(rows["gold"]) == ["French"] * 3
    assert list(with_kept(rows[["id"]], essays[["id"]])) == ["id"]
