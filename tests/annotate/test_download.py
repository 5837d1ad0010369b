import hashlib
import json
import threading
import time
import zipfile
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from tarfile import TarFile, TarInfo
from types import SimpleNamespace

import pooch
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


class Channel(BaseHTTPRequestHandler):
    """Serves the package, with the next of `server.faults` at each request."""

    def do_GET(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        data = self.server.package[::-1] if fault == "another file" else self.server.package
        if fault == "busy":
            self.send_error(503)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if fault == "stalled":
            self.server.done.wait()
        elif fault == "slow":
            for start in range(12):
                time.sleep(0.1)
                self.wfile.write(data[start : start + 1])
            self.wfile.write(data[12:])
        else:
            with suppress(OSError):
                self.wfile.write(data[:100] if fault == "cut short" else data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Channel) as server:
        server.package, server.faults, server.done = conda_package(), [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(download, "_address", lambda name: f"{url}{name}.conda")
        monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda _: None))
        monkeypatch.setitem(download._SHA256, NAME, hashlib.sha256(server.package).hexdigest())
        monkeypatch.setenv("L1LENS_CACHE", str(tmp_path))
        yield server
        server.done.set()
        server.shutdown()


def left_in(cache):
    return [path.name for path in (cache / "parsers").iterdir() if path.suffix != ".lock"]


def test_a_parser_is_downloaded_once(server):
    steps = []
    first = download.find_pipeline(NAME, lambda _, done, total: steps.append((done, total)))
    assert (first.name, first.version, first.language) == (NAME, "3.8.0", "xx")
    assert steps[-1] == (len(server.package), len(server.package))
    server.faults = ["busy"]
    assert download.find_pipeline(NAME) == first
    assert download.find_pipeline(str(first.folder)).folder == first.folder
    assert server.faults == ["busy"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("busy", "status 503"), ("cut short", "stopped answering"), ("another file", "checksum")],
)
def test_a_download_is_tried_three_times_and_leaves_nothing(server, tmp_path, fault, cause):
    server.faults = [fault] * 5
    with pytest.raises(L1LensError, match=f"could not be downloaded.*{cause}.*spacy download"):
        download.find_pipeline(NAME)
    assert (len(server.faults), left_in(tmp_path)) == (2, [])
    assert download.find_pipeline(NAME).name == NAME


@pytest.mark.slow
def test_a_stalled_download_starts_again_and_a_slow_one_goes_on(server, monkeypatch):
    monkeypatch.setattr(download, "download", partial(download.download, timeout=0.9))
    server.faults = ["stalled", "slow", "slow"]
    assert download.find_pipeline(NAME).name == NAME
    assert "stalled" not in server.faults


def test_an_interrupted_download_stops_and_leaves_nothing(server, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    server.faults = [None, None]
    with pytest.raises(KeyboardInterrupt):
        download.find_pipeline(NAME, interrupt)
    assert (server.faults, left_in(tmp_path)) == ([None], [])


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "it", "pt"])
def test_each_language_has_a_parser_that_can_be_checked(language):
    name = download.default_pipeline(language)
    assert (name[:2], len(download._SHA256[name])) == (language, 64)


def test_unknown_pipelines_and_languages():
    with pytest.raises(L1LensError, match="neither installed nor a folder"):
        download.find_pipeline("no_such_pipeline")
    with pytest.raises(L1LensError, match="spacy_model"):
        download.default_pipeline("tlh")
