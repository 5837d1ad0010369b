"""The named changes. To add one, add a record to `CHANGES`: the pages and the study follow."""

from nli_core import patterns
from nli_core.changes import countries, rewriting, spelling
from nli_core.changes.change import Change
from nli_core.errors import L1LensError

NAME_A_COUNTRY = "name-a-country"
CORRECTED = "corrected"
CONTROL = "shuffle-sentences"

_RECORDS = [
    Change(
        "lower-case",
        "Lower case",
        "Writes every letter in lower case.",
        "Written in lower case",
        lambda original: original.text.lower(),
    ),
    Change(
        "upper-case",
        "Capitals",
        "Writes every letter as a capital.",
        "Written in capitals",
        lambda original: original.text.upper(),
    ),
    Change(
        "one-paragraph",
        "One paragraph",
        "Removes the paragraph breaks.",
        "Run into one paragraph",
        rewriting.join_paragraphs,
    ),
    Change(
        "tidy-spacing",
        "Tidy spacing",
        "Gives punctuation its standard spacing, and makes double spaces single.",
        "With standard spacing",
        rewriting.tidy_spacing,
    ),
    Change(
        "mask-names",
        "Hide names",
        "Hides the names of people, places and languages.",
        "With names hidden",
        rewriting.mask_names,
    ),
    Change(
        NAME_A_COUNTRY,
        "Name a country",
        "Adds one sentence that names the country of another of the run's L1s.",
        "With a sentence that names another L1's country",
        countries.name_a_country,
        tuple(countries.SENTENCES),
    ),
    Change(
        "american-spelling",
        "American spelling",
        "Writes “color” for “colour” and the like, where the word lists give a sure pair.",
        "In American spelling",
        lambda original: spelling.to_american(original.text),
        ("en",),
    ),
    Change(
        "british-spelling",
        "British spelling",
        "Writes “colour” for “color” and the like, where the word lists give a sure pair.",
        "In British spelling",
        lambda original: spelling.to_british(original.text),
        ("en",),
    ),
    Change(
        "fix-errors",
        "Fix learner errors",
        "Applies the safe corrections of the named patterns.",
        "With common learner errors fixed",
        rewriting.fix_errors,
        (patterns.LANGUAGE,),
    ),
    Change(
        CORRECTED,
        "The corpus's corrections",
        "Applies the corrections that came with the corpus.",
        "With the corpus's own corrections",
        rewriting.apply_corpus_corrections,
    ),
    Change(
        CONTROL,
        "Shuffle sentences",
        "Puts the sentences in another order. It is a control, which should change little.",
        "With their sentences shuffled",
        rewriting.shuffle_sentences,
    ),
]

CHANGES = {change.name: change for change in _RECORDS}
"""Every named change, by its name."""


def change_named(name: str) -> Change:
    """The change with this name, which may be typed in any case, with spaces or underscores."""
    key = "-".join(name.lower().replace("_", " ").split())
    if key not in CHANGES:
        raise L1LensError(
            f"There is no change “{name}”. Use one of: {', '.join(CHANGES)}; or pass a function "
            "from text to text."
        )
    return CHANGES[key]
