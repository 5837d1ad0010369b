"""Choosing the spaCy pipeline for a corpus, and checking that it suits the essays' language."""

from nli_core.annotate.download import Pipeline, default_pipeline, find_pipeline
from nli_core.annotate.language import require_language
from nli_core.corpus.types import Corpus
from nli_core.errors import L1LensError, Option
from nli_core.system.progress import Progress


def check_language(corpus: Corpus, stated: str | None, spacy_model: str | None = None) -> None:
    """Stop if the essays are not in the stated language, before any parser is downloaded.

    With `spacy_model`, the check waits for `choose_parser`, which learns that pipeline's language.
    """
    if spacy_model is None:
        require_language(corpus, stated or corpus.language or "en", stated)


def choose_parser(
    corpus: Corpus, stated: str | None, spacy_model: str | None, progress: Progress
) -> Pipeline:
    """`spacy_model`, or the usual one for the `stated` language. It must suit the essays."""
    language = stated or corpus.language
    check_language(corpus, stated, spacy_model)
    parser = find_pipeline(spacy_model or default_pipeline(language or "en"), progress)
    if language and parser.language not in (language, "xx"):
        raise L1LensError(
            f"The essays are in “{language}”, but {parser.name} parses “{parser.language}”. "
            "Change ",
            Option("language"),
            " or ",
            Option("spacy_model"),
            ".",
        )
    if spacy_model is not None:
        require_language(corpus, parser.language, stated=parser.language)
    return parser
