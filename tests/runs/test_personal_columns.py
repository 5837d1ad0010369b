"""Which kept columns count as naming people: 24 pupils of three L1s, with four essays each."""

import pandas as pd
import pytest

from nli_core.corpus.types import Corpus, Essay
from nli_core.errors import L1LensWarning
from nli_core.runs.personal import personal_columns
from nli_core.runs.pseudonyms import pseudonymised

L1S = ["German", "Polish", "Spanish"]
FIRST = ["Ola", "Jonas", "Marta", "Piotr", "Lucia", "Greta", "Diego", "Kasia"]
NAMES = [f"{first} {last}" for first in FIRST for last in ("Weber", "Nowak", "Ortega")]
PUPILS = [number for number in range(24) for _ in range(4)]


def table(header, values, writers):
    """Pupil `n` has the value `values[n]`, going round where there are fewer values."""
    return pd.DataFrame(
        {
            "gold": [L1S[pupil % 3] for pupil in PUPILS],
            "writer": [str(one) for one in (PUPILS if writers == "known" else range(len(PUPILS)))],
            f"meta_{header}": [values[pupil % len(values)] for pupil in PUPILS],
        }
    )


@pytest.mark.parametrize("writers", ["known", "unknown"])
@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("who", NAMES),
        ("who", [name.upper() for name in NAMES]),
        ("who", [name.lower().replace(" ", ".") for name in NAMES]),
        ("who", NAMES[:6]),
        ("who", ["Anna", "Ben", "Tom", "Rose Brown", "Peter", "John Smith"]),
        ("who", NAMES[:13]),  # Each name is shared by writers of different L1s.
        ("who", [f"王{character}" for character in "伟芳娜敏静磊"]),
        ("who", [f"P{number:02}" for number in range(24)]),
        ("who", [*NAMES[:6], *[None] * 18]),
        ("info", NAMES[:3]),  # One pupil for each L1.
        ("info", NAMES[:4]),
        ("info", ["A.B.", "P.N.", "L.G."]),
        ("ref", [f"S{number:02}" for number in range(6)]),
        ("ref", ["20231145", "20231190", "20230021"]),
        ("contact", ["a@school.example", "b@school.example"]),
        ("First name", ["Rose", "Mark", "Will", "May"]),
        ("Pupil's name", FIRST[:2]),
        ("teacher", ["Mrs Kowalska", "Mr Ortega"]),
        ("student_no", [str(number) for number in range(24)]),
    ],
)
def test_people_are_found_whether_or_not_the_writers_are_known(header, values, writers):
    assert personal_columns(table(header, values, writers)) == [f"meta_{header}"]


@pytest.mark.parametrize("writers", ["known", "unknown"])
@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("age", [str(age) for age in range(12, 36)]),
        ("class", ["7A", "7B", "8A", "8B", "9A", "9B"]),
        ("student", ["yes", "no"]),
        ("Geschlecht", ["weiblich", "männlich"]),
        ("school name", ["Goethe-Schule", "Liceum Kopernika"]),
        ("country", ["Germany", "Poland", "Spain", "Austria", "Poland", "Mexico"]),
        ("task name", ["My holiday", "A letter", "City life", "My best friend"]),
        ("school", ["Goethe-Schule", "Liceum Kopernika", "Colegio Cervantes"]),
        ("info", ["male", "female"]),
        ("info", ["A2", "B1", "B2", "C1"]),
        ("remark", [None]),
    ],
)
def test_categories_and_measurements_are_not_people(header, values, writers):
    assert personal_columns(table(header, values, writers)) == []


def test_a_run_without_text_gets_one_pseudonym_for_each_pupil():
    essays = [
        Essay(str(n), "Text.", L1S[pupil % 3], str(n), kept=(("who", NAMES[pupil]), ("age", "14")))
        for n, pupil in enumerate(PUPILS)
    ]
    with pytest.warns(L1LensWarning, match="values of who identify people"):
        kept = pd.DataFrame(dict(one.kept) for one in pseudonymised(Corpus("c", essays)).essays)
    assert kept["who"].str.startswith("anon-").all() and kept["who"].nunique() == 24
    assert set(kept["age"]) == {"14"}
