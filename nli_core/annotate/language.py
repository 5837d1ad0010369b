"""Whether a text, or most of a corpus, is in the language that a parser reads."""

import re
from collections import defaultdict
from collections.abc import Sequence

from nli_core.annotate.download import DEFAULT_PIPELINES
from nli_core.annotate.lexicon import lexicon
from nli_core.corpus.messages import quoted
from nli_core.corpus.types import CORPUS_COLUMN, Corpus
from nli_core.errors import L1LensError, Message, Option
from nli_core.languages import normalise_label

# A text is in a language if most words are in its word list, and some are common ones.
_KNOWN_SHARE, _COMMON_SHARE, _WORDS_TO_EXPECT_COMMON = 0.65, 0.25, 15
_ESSAYS, _FEWEST_CHARACTERS, _CHARACTERS = 200, 25, 2000
_WORTH_A_NOTE = 0.05
_WORD = re.compile(r"[^\W\d_]+")


def is_in(language: str, words: Sequence[str]) -> bool:
    """Whether lower-case `words` could be in `language`. True if there is no list of its words."""
    known = lexicon(language)
    if not known.frequencies:
        return True
    if sum(word in known.frequencies for word in words) < _KNOWN_SHARE * len(words):
        return False
    common = sum(word in known.common for word in words)
    return len(words) < _WORDS_TO_EXPECT_COMMON or common >= _COMMON_SHARE * len(words)


def require_language(corpus: Corpus, language: str, stated: str | None = None) -> None:
    """Stop if most essays of a corpus, or of one of its parts, are not in `language`.

    If only some are not, its notes say so. Where the user has `stated` that language, only
    another that fits is held against it.
    """
    parts = defaultdict(list)
    for essay in corpus.essays:
        parts[dict(essay.kept)[CORPUS_COLUMN] if corpus.parts else corpus.name].append(essay.text)
    for name, texts in parts.items():
        judged = [text for text in texts if len(text) >= _FEWEST_CHARACTERS]
        sample = judged[:: len(judged) // _ESSAYS + 1]
        words = [_WORD.findall(text[:_CHARACTERS].lower()) for text in sample]
        foreign = len(words) - _count_in_language(language, words)
        if 2 * foreign <= len(words):
            note = (
                f"About {foreign / max(len(words), 1):.0%} of the essays of {quoted(name or '')} "
                f"do not look like {normalise_label(language)}. An essay in its writer's own "
                "language gives the L1 away, so remove any such."
            )
            if foreign > max(1, _WORTH_A_NOTE * len(words)) and note not in corpus.notes:
                corpus.notes.append(note)
            continue
        fits = {code: _count_in_language(code, words) for code in DEFAULT_PIPELINES}
        other = max(fits, key=fits.__getitem__)
        problem = f"Most essays of {quoted(name or '')} are not in {normalise_label(language)}"
        if 2 * fits[other] > len(words):
            raise L1LensError(
                f"{problem}: they look like {normalise_label(other)}. They need ",
                Option("language", other),
                ", and a run of their own." if corpus.parts else ", or a run made with it.",
            )
        if language not in (stated, corpus.language):
            raise L1LensError(
                f"{problem}. Name their language with ",
                Option("language"),
                Message(", or check ", Option("text_column")) if corpus.header else "",
                ". If they are, say so with ",
                Option("language", language),
                ".",
            )


def _count_in_language(language: str, essays: Sequence[Sequence[str]]) -> int:
    return sum(is_in(language, words) for words in essays)
