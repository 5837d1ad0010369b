"""Recording which of a dashboard's visitors made a run, since they may change only their own."""

from pathlib import Path

from nli_core.errors import L1LensError
from nli_core.runs.folder import beside, read_run_json


def record_visitor(run: Path, visitor: str | None) -> None:
    """Note beside a run who made it. None stands for the owner, and removes any earlier note."""
    file = beside(run, "visitor")
    if visitor is None:
        file.unlink(missing_ok=True)
    else:
        file.write_text(f"{visitor} {_corpus_checksum(run)}", encoding="utf-8")


def visitor_of(run: Path) -> str | None:
    """The visitor who made a run. None if the owner did, or has since replaced its corpus."""
    try:
        visitor, _, checksum = beside(run, "visitor").read_text(encoding="utf-8").partition(" ")
        return visitor if checksum == _corpus_checksum(run) else None
    except (OSError, L1LensError):
        return None


def _corpus_checksum(run: Path) -> str:
    return read_run_json(run)["corpus"].get("checksum", "")
