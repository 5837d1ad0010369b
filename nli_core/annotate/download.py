"""Finding a spaCy pipeline, and downloading one of the known ones when it is absent."""

import asyncio
import importlib.util
import json
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import filelock

from nli_core.errors import L1LensError
from nli_core.paths import cache_dir
from nli_core.progress import Progress, silent

DEFAULT_PIPELINES = {"en": "en_core_web_sm", "de": "de_core_news_sm"}

# spaCy's pipelines are not on PyPI, so these are conda-forge's builds.
_VERSION = "3.8.0"
_SHA256 = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "de_core_news_sm": "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc",
}
_TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Pipeline:
    """A spaCy pipeline on this machine. `source` is what a user would type to name it again."""

    source: str
    folder: Path
    name: str
    version: str
    language: str


def default_pipeline(language: str) -> str:
    """The name of the pipeline for texts in `language`."""
    if language not in DEFAULT_PIPELINES:
        raise L1LensError(
            f"There is no built-in parser for the language “{language}”. Use --language "
            f"{' or '.join(DEFAULT_PIPELINES)}, or install a spaCy pipeline for it and name that "
            "with --spacy-model."
        )
    return DEFAULT_PIPELINES[language]


def find_pipeline(source: str, progress: Progress = silent) -> Pipeline:
    """Resolve a folder, an installed package, or a known pipeline, downloaded once."""
    folder = _data_folder(Path(source))
    if folder is not None:
        source = str(Path(source).resolve())
    else:
        folder = _installed(source) or _downloaded(source, progress)
    try:
        meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
        name = f"{meta['lang']}_{meta['name']}"
        return Pipeline(source, folder.resolve(), name, meta["version"], meta["lang"])
    except (OSError, ValueError, KeyError) as error:
        raise L1LensError(
            f"The spaCy pipeline in {folder} has no readable meta.json. "
            "Delete that folder or install the pipeline again."
        ) from error


def _data_folder(folder: Path) -> Path | None:
    configs = [folder / "config.cfg", *sorted(folder.glob("*/config.cfg"))]
    return next((config.parent for config in configs if config.is_file()), None)


def _installed(name: str) -> Path | None:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return _data_folder(Path(spec.origin).parent) if spec and spec.origin else None


def _downloaded(name: str, progress: Progress) -> Path:
    if name not in _SHA256:
        raise L1LensError(
            f"The spaCy pipeline “{name}” is neither installed nor a folder that holds one. "
            f"Install it with `python -m spacy download {name}`, or correct its name."
        )
    target = cache_dir() / "parsers" / f"{name}-{_VERSION}"
    if (target / "config.cfg").is_file():
        return target
    stage = f"Downloading the parser {name}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(target.parent / f"{name}.lock"):
            if not (target / "config.cfg").is_file():
                progress(stage, 0, 1)
                _download(name, target)
                progress(stage, 1, 1)
    except Exception as error:  # The downloader's errors share no narrower base class.
        cause = (str(error).splitlines() or [type(error).__name__])[0]
        raise L1LensError(
            f"The parser {name} could not be downloaded ({cause}). Check the connection and the "
            f"free space, then try again; or install it with `python -m spacy download {name}`."
        ) from error
    return target


def _channel_url() -> str:
    from rattler import Channel

    return Channel("conda-forge").base_url


def _download(name: str, target: Path) -> None:
    from rattler import Client
    from rattler.package_streaming import download_and_extract

    url = f"{_channel_url()}noarch/spacy-model-{name}-{_VERSION}-pyhd8ed1ab_0.conda"
    expected = bytes.fromhex(_SHA256[name])

    async def fetch(into: Path) -> bytes:
        download = download_and_extract(Client(), url, into, expected)
        return (await asyncio.wait_for(download, _TIMEOUT_SECONDS))[0]

    with tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch:
        # In a thread of its own, because a notebook already runs an event loop in this one.
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(asyncio.run, fetch(Path(scratch))).result()
        if digest != expected:
            raise ValueError("its checksum is wrong")
        shutil.rmtree(target, ignore_errors=True)
        Path(scratch, "site-packages", name, target.name).rename(target)
