"""Rewording the library's messages, so that they name a page's fields and not options."""

from nli_core.errors import Option, render_message
from nli_core.languages import normalise_label
from nli_core.options import NO_COLUMN

NONE = "(none)"
"""The choice of no column."""

FIELDS = {
    "text_column": "Text",
    "l1_column": "L1",
    "gold_column": "True L1",
    "predicted_column": "Predicted",
    "id_column": "Id",
    "writer_column": "Writer",
    "prompt_column": "Prompt",
    "level_column": "Level",
    "split_column": "Split",
    "corrected_column": "Corrected text",
    "index_column": "Sentence number",
    "model_column": "Model",
    "encoding": "Encoding",
    "tracked": "Tracked changes",
    "keep_all": "Put it all back",
    "delimiter": "Separator",
    "sheet": "Sheet",
    "table": "Table",
    "labels": "Label spellings",
    "join": "Metadata table",
    "join_on": "Match on",
    "keep_columns": "Keep columns",
    "min_words": "Fewest words",
    "run_name": "Run name",
    "preset": "Keep to the paper's settings",
    "min_essays": "Fewest essays per L1",
    "folds": "Folds",
    "language": "Written in",
    "models": "Models",
    "rfe": "Rank the features",
    "spacy_model": "Written in",
    "keep_text": "Keep essays",
    "mask_names": "Mask names",
    "group_by": "Hold out whole prompts",
    "name": "Model name",
    "out": "Add to",
    "into": "Add to",
    "adjust": "Adjust for",
    "force": "Replace",
}


def in_page_terms(message: str | Exception) -> str:
    """A message or an error, naming fields where it names options."""
    return render_message(message, "page", _field)


def field_name(option: Option) -> str:
    """The label of the field that sets an option."""
    if option == Option("group_by", "corpus"):
        return "Hold out whole corpora"
    return FIELDS.get(option.name, option.name.replace("_", " ").capitalize())


def _field(option: Option) -> str:
    label = field_name(option)
    if option.name == "language" and option.value:
        return f"“{label}” set to “{normalise_label(str(option.value))}”"
    return f"“{label}” set to “{NONE}”" if option.value == NO_COLUMN else f"“{label}”"
