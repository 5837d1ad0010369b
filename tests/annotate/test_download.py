import hashlib
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from tarfile import TarFile, TarInfo

import pyarrow as pa
import pytest

from nli_core import L1LensError
from nli_core.annotate import download

NAME = "xx_test_sm"


def conda_package():
    def tarball(files):
        buffer = BytesIO()
        with TarFile(fileobj=buffer, mode="w") as tar:
            for name, text in files.items():
                entry = TarInfo(name)
                entry.size = len(text)
                tar.addfile(entry, BytesIO(text.encode()))
        return pa.compress(buffer.getvalue(), "zstd", asbytes=True)

    folder = f"site-packages/{NAME}/{NAME}-3.8.0"
    meta = json.dumps({"lang": "xx", "name": "test_sm", "version": "3.8.0"})
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as package:
        package.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        files = {f"{folder}/config.cfg": "", f"{folder}/meta.json": meta}
        package.writestr("pkg-test.tar.zst", tarball(files))
    return buffer.getvalue()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The package file of a channel on loopback."""
    file = tmp_path / "noarch" / f"spacy-model-{NAME}-3.8.0-pyhd8ed1ab_0.conda"
    file.parent.mkdir()
    file.write_bytes(conda_package())
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(download, "_channel_url", lambda: url)
        monkeypatch.setitem(download._SHA256, NAME, hashlib.sha256(file.read_bytes()).hexdigest())
        monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "cache"))
        yield file
        server.shutdown()


def test_a_parser_is_downloaded_once(served):
    first = download.find_pipeline(NAME)
    assert (first.name, first.version, first.language) == (NAME, "3.8.0", "xx")
    served.unlink()
    assert download.find_pipeline(NAME) == first
    assert download.find_pipeline(str(first.folder)).folder == first.folder


@pytest.mark.parametrize("fault", ["missing", "cut short", "another file"])
def test_a_failed_download_gives_a_remedy_and_leaves_nothing(served, tmp_path, monkeypatch, fault):
    if fault == "missing":
        served.unlink()
    elif fault == "cut short":
        served.write_bytes(served.read_bytes()[:100])
    else:
        monkeypatch.setitem(download._SHA256, NAME, "0" * 64)
    with pytest.raises(L1LensError, match=r"could not be downloaded.*spacy download"):
        download.find_pipeline(NAME)
    assert not list((tmp_path / "cache").rglob("config.cfg"))


def test_unknown_pipelines_and_languages():
    with pytest.raises(L1LensError, match="neither installed nor a folder"):
        download.find_pipeline("no_such_pipeline")
    with pytest.raises(L1LensError, match="--spacy-model"):
        download.default_pipeline("tlh")
