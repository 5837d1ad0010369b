"""What is wrong with a text that is about to be scored, and what is only worth a warning."""

from collections.abc import Sequence

from nli_core.annotate.language import is_in
from nli_core.annotate.parsed import Parsed
from nli_core.corpus.formats.documents.asides import refuse_markup
from nli_core.errors import L1LensError
from nli_core.formatting.wording import counted
from nli_core.languages import normalise_label

MOST_CHARACTERS = 50_000
_FEW_WORDS = 50
_LENGTH_SLACK = 1.5
"""How far outside the middle 95% of the training essays' lengths counts as far."""


def require_scorable(text: str) -> None:
    """Refuse a text that is empty, has no words, is too long, or is markup."""
    if not isinstance(text, str):
        raise L1LensError(
            f"The text must be a string, not {type(text).__name__}. Give one essay's text."
        )
    if not text.strip("\ufeff").strip():
        raise L1LensError("The text is empty. Give at least a sentence, and better a whole essay.")
    if len(text) > MOST_CHARACTERS:
        raise L1LensError(
            f"The text has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
            "Score one essay at a time, or split it into parts."
        )
    if not any(map(str.isalpha, text)):
        raise L1LensError(
            "The text has no words, only numbers or symbols. Give at least a sentence of prose."
        )
    refuse_markup(text)


def find_warnings(parsed: Parsed, language: str, usual_tokens: Sequence[int]) -> list[str]:
    """Reasons to trust this text's scores less than the run's held-out figures suggest."""
    words = [word.lower() for word in parsed.words if any(map(str.isalpha, word))]
    found = []
    if not is_in(language, words):
        name = normalise_label(language)
        found.append(
            f"This does not look like {name}. The model has only seen essays written in {name}, "
            "so its scores for this text mean little."
        )
    low, high = usual_tokens
    n_tokens = len(parsed.words)
    if len(words) < min(_FEW_WORDS, low):
        found.append(
            f"The text is very short ({counted(len(words), 'word')}), "
            f"so its scores are mostly noise. Most training essays have {low:,} to {high:,} tokens."
        )
    elif not low / _LENGTH_SLACK <= n_tokens <= high * _LENGTH_SLACK:
        found.append(
            f"At {n_tokens:,} tokens, the text is far {'shorter' if n_tokens < low else 'longer'} "
            f"than the training essays, most of which have {low:,} to {high:,}. "
            "The held-out accuracy may not apply to it."
        )
    return found
