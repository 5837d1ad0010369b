"""Finding a spaCy pipeline, and downloading one of the known ones when it is absent."""

import importlib.util
import json
import shutil
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import filelock
from packageurl.contrib.purl2url import get_download_url

from nli_core.errors import Advice, L1LensError, Message, Option
from nli_core.system.downloading import download, unwritable_folder_error
from nli_core.system.paths import cache_dir
from nli_core.system.progress import Progress, silent

DEFAULT_PIPELINES = {"en": "en_core_web_sm", "de": "de_core_news_sm"}
DEFAULT_PIPELINES |= {code: f"{code}_core_news_md" for code in ("es", "fr", "it", "pt")}

# spaCy's pipelines are not on PyPI, so these are conda-forge's builds.
_VERSION = "3.8.0"
_SHA256 = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "de_core_news_sm": "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc",
    "es_core_news_md": "d9326356f53a8dc9c140d7475989ccf737dc1e66748ad22fe51ea8f64fa26037",
    "fr_core_news_md": "39a8d255a1a028cd8e29317a53837d66669e72609676aedfe171bcf4229d5cab",
    "it_core_news_md": "a0d34cf1941398dd4f237e7cfeaef6e67b5ba597fc03bb97818e363a902cfdbe",
    "pt_core_news_md": "deb8baca04613fa8492d3219fc59217801355dc63aa5f3b6f7bb5b635cee6569",
}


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
            f"There is no built-in parser for the language “{language}”. Choose ",
            Option("language"),
            f" from {', '.join(DEFAULT_PIPELINES)}",
            Advice(
                ", or install a spaCy pipeline for it and name that with --spacy-model.",
                ".",
                ", or install a spaCy pipeline for it and name that with spacy_model.",
            ),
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
    install = f"install it with `python -m spacy download {name}`."
    by_hand = Message(Advice(install, "ask whoever runs this dashboard to install it."))
    if name not in _SHA256:
        raise L1LensError(
            f"The spaCy pipeline “{name}” is neither installed nor a folder that holds one. "
            "Correct its name, or ",
            by_hand,
        )
    target = cache_dir() / "parsers" / f"{name}-{_VERSION}"
    if (target / "config.cfg").is_file():
        return target

    what, url = f"the parser {name}", _address(name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            filelock.FileLock(target.parent / f"{name}.lock"),
            tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as scratch,
        ):
            if not (target / "config.cfg").is_file():
                _unpack(download(what, url, _SHA256[name], Path(scratch), by_hand, progress))
                shutil.rmtree(target, ignore_errors=True)
                Path(scratch, "site-packages", name, target.name).rename(target)
    except OSError as error:
        raise unwritable_folder_error(what, target.parent, error) from error
    return target


def _address(name: str) -> str:
    build = "channel=conda-forge&subdir=noarch&build=pyhd8ed1ab_0&type=conda"
    return str(get_download_url(f"pkg:conda/spacy-model-{name}@{_VERSION}?{build}"))


def _unpack(package: Path) -> None:
    """Unpack a conda package, which is a zip of Zstandard tars, where it lies."""
    import pyarrow as pa  # Slow to load, and needed only once per parser.

    with zipfile.ZipFile(package) as parts:
        [files] = (part for part in parts.namelist() if part.startswith("pkg-"))
        stream = pa.input_stream(pa.py_buffer(parts.read(files)), compression="zstd")
    with tarfile.open(fileobj=stream, mode="r|") as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Since Python 3.11.4.
        tar.extractall(package.parent)
