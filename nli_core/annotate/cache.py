"""Parsing a whole corpus on all cores, with a cache of parses on disk.

Text that is only scored does not use this module, so it is never stored.
"""

import hashlib
import json
import sys
import uuid
import warnings
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from nli_core.annotate.download import Pipeline, find_pipeline
from nli_core.annotate.parsed import Parsed
from nli_core.annotate.parser import parse, words_at
from nli_core.annotate.preparing import CURRENT, Prepared, prepare
from nli_core.errors import L1LensWarning
from nli_core.schema import Preparation
from nli_core.system.paths import cache_dir
from nli_core.system.progress import Progress, silent
from nli_core.system.threads import ALL_CORES

_ENTRY_FORMAT = 1
_NUMBERS = ("starts", "ends", "heads", "sentences")
_STRINGS = ("lemmas", "pos", "tags", "relations")
_BATCH = 32
_WORTH_A_PROCESS = 150_000
"""Below this many characters, starting workers takes longer than parsing."""


def parse_corpus(
    texts: Sequence[str],
    pipeline: Pipeline,
    preparation: Preparation = CURRENT,
    *,
    jobs: int = ALL_CORES,
    remote: bool = False,
    keep: bool = True,
    progress: Progress = silent,
) -> list[Parsed]:
    """Parse `texts`, reusing the cache, and with `keep` filling it.

    With `remote`, the workers are other machines.
    """
    parser = f"{pipeline.name}-{pipeline.version}-spacy-{version('spacy')}"
    # A pipeline from a folder may be retrained and keep its name and version.
    meta = (pipeline.folder / "meta.json").read_bytes()
    root = cache_dir() / "parses"
    folder = root / f"{parser}-{zlib.crc32(meta):08x}-{_ENTRY_FORMAT}"
    with suppress(OSError):  # An essay can be read off its parse, so the folder must be private.
        root.chmod(0o700)  # `_write` makes it so, but an earlier version may have left it open.

    prepared = {text: prepare(text, preparation, pipeline.language) for text in texts}
    entries = {text: _entry_path(folder, one) for text, one in prepared.items()}
    cached = {text: _read(entry, prepared[text]) for text, entry in entries.items()}
    found = {text: parsed for text, parsed in cached.items() if parsed is not None}
    missing = [text for text in entries if text not in found]
    progress("Parsing", len(found), len(entries))
    if not remote and sum(map(len, missing)) < _WORTH_A_PROCESS:
        jobs = 1

    batches = [missing[start : start + _BATCH] for start in range(0, len(missing), _BATCH)]
    tasks = (
        delayed(_parse_packed)([prepared[t] for t in batch], pipeline.source) for batch in batches
    )
    results = Parallel(jobs, return_as="generator", batch_size=1, idle_worker_timeout=5)(tasks)
    for packed, batch in zip(results, batches, strict=True):
        for text, blob in zip(batch, packed, strict=True):
            found[text] = _unpack(blob, prepared[text])
            if keep:  # After one failure to write, stop trying.
                keep = _write(root, entries[text], blob)
        progress("Parsing", len(found), len(entries))
    return [found[text] for text in texts]


def _entry_path(folder: Path, prepared: Prepared) -> Path:
    key = prepared.text if prepared.blocks is None else f"{prepared.blocks}\0{prepared.text}"
    digest = hashlib.sha256(key.encode()).hexdigest()
    return folder / digest[:2] / digest[2:40]


def _parse_packed(texts: list[Prepared], source: str) -> list[bytes]:
    return [_pack(parsed) for parsed in parse(texts, find_pipeline(source).folder)]


def _pack(parsed: Parsed) -> bytes:
    record = {name: getattr(parsed, name).tolist() for name in _NUMBERS}
    record |= {name: getattr(parsed, name) for name in _STRINGS}
    return zlib.compress(json.dumps(record).encode(), 1)


def _unpack(blob: bytes, prepared: Prepared) -> Parsed:
    text = prepared.text
    record = json.loads(zlib.decompress(blob))
    starts, ends, heads, sentences = (np.array(record[name], np.int32) for name in _NUMBERS)
    columns = [words_at(text, starts, ends), *(record[name] for name in _STRINGS)]
    # Interned, since a large corpus holds millions of copies of a few thousand strings.
    words, lemmas, pos, tags, relations = (list(map(sys.intern, column)) for column in columns)
    return Parsed(
        text, starts, ends, heads, sentences, words, lemmas, pos, tags, relations, prepared.origin
    )


def _read(entry: Path, prepared: Prepared) -> Parsed | None:
    try:
        return _unpack(entry.read_bytes(), prepared)
    except (OSError, ValueError, KeyError, zlib.error):  # Absent or damaged: parse it again.
        return None


def _write(root: Path, entry: Path, blob: bytes) -> bool:
    """Store one parse under the private folder `root`, and return whether that worked."""
    partial = entry.with_name(f".{uuid.uuid4().hex}")
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        entry.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(0o600)
        partial.write_bytes(blob)
        partial.replace(entry)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        warnings.warn(
            f"Parses cannot be saved in {cache_dir()} ({error.strerror}), so the next run will "
            "parse again. Mend that, or set L1LENS_CACHE to another folder.",
            L1LensWarning,
            stacklevel=2,
        )
        return False
    return True
