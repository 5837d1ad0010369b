"""The limits on the size of the input, which docs/data.md also states, and checks of them."""

from nli_core.corpus.messages import quoted
from nli_core.errors import L1LensError

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_ARCHIVE_ENTRIES = 500_000
MAX_DOCUMENT_BYTES = 50 * 2**20
MAX_MARKUP_BYTES = 20 * 2**20
MAX_TAGS = 200_000
MAX_TABLE_ROWS = 2_000_000
MAX_TABLE_COLUMNS = 16_384
MAX_TABLE_CELLS = 30_000_000
MAX_LABEL_CHARACTERS = 100
MAX_ESSAY_CHARACTERS = 100_000
MAX_LABELS = 100


def check_document(name: str, amount: int, limit: int, unit: str = "bytes") -> None:
    """Refuse one essay's file if it has more than `limit` of something."""
    if amount > limit:
        most = f"{limit // 2**20} MB" if unit == "bytes" else f"{limit:,} {unit}"
        raise L1LensError(
            f"{quoted(name)} holds more than {most}, which is too much for one essay. "
            "Save only the essay's text, and give each essay its own file."
        )
