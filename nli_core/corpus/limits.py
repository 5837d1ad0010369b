"""How much input is accepted. docs/data.md states the same figures."""

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_ARCHIVE_ENTRIES = 500_000
MAX_DOCUMENT_BYTES = 50 * 2**20
MAX_ESSAY_CHARACTERS = 100_000
MAX_LABELS = 100
