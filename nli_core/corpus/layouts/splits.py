"""The many names of the three parts of a split."""

import re

from nli_core.corpus.columns import key

_BY_NAME = (
    dict.fromkeys(["train", "training", "trn"], "train")
    | dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "dev")
    | dict.fromkeys(["test", "testing", "tst"], "test")
)


def split_named(value: str) -> str | None:
    """`train`, `dev` or `test` for a cell or a folder that says only that."""
    return _BY_NAME.get(key(value).removesuffix("set"))


def split_in(name: str) -> str | None:
    """The part that a file's name mentions, as `essays.train.csv` does."""
    parts = {_BY_NAME.get(word) for word in re.split(r"[^a-z]+", name.lower())} - {None}
    return parts.pop() if len(parts) == 1 else None
