"""Named corpora, downloaded from a loopback server."""

import hashlib
import ssl
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from nli_core import L1LensError
from nli_core.corpus import fetch, find_named, named, read_corpus, store_named
from tests.corpus.forms import HEADER, ROWS, as_csv, rows_of, save, stops

DATA = as_csv([HEADER, *ROWS])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.stalls:
            self.server.released.wait()
            return
        self.send_response(503 if self.server.requests <= self.server.busy else self.server.status)
        self.send_header("Content-Length", str(len(DATA)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.requests, httpd.status, httpd.body, httpd.stalls = 0, 200, DATA, False
        httpd.released, httpd.busy = threading.Event(), 0
        monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda _: None))
        url = f"http://127.0.0.1:{httpd.server_port}/essays.csv"
        download = named.Download(url, len(DATA), hashlib.sha256(DATA).hexdigest())
        for name in list(named.NAMED):
            monkeypatch.setitem(named.NAMED, name, download)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("L1LENS_CORPORA", str(tmp_path / "own"))
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.released.set()
        httpd.shutdown()


def test_fetch_downloads_once(server):
    with stops("`l1lens fetch pelic`"):
        read_corpus("pelic")
    steps = []
    path = fetch("pelic", progress=lambda stage, done, total: steps.append(done / total))
    assert steps[-1] == 1
    assert fetch("PELIC") == find_named("pelic") == path
    assert rows_of(read_corpus("pelic")) == ROWS
    assert server.requests == 1


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("status", 404, "status 404"),
        ("body", DATA.upper(), "checksum"),
        ("body", DATA[:20], "stopped answering"),
        ("stalls", True, "stopped answering"),
    ],
    ids=["absent", "altered", "cut", "stalled"],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, setting, value, cause):
    setattr(server, setting, value)
    with pytest.raises(L1LensError, match=f"{cause}.*L1LENS_CORPORA"):
        fetch("pelic", timeout=0.2 if setting == "stalls" else 30)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_only_a_failure_that_may_pass_is_tried_again(server):
    server.status = 404
    with stops("status 404"):
        fetch("pelic")
    assert server.requests == 1
    server.status, server.busy = 200, 3
    assert fetch("pelic").read_bytes() == DATA and server.requests == 4


def test_a_certificate_that_nobody_vouches_for_is_named(server, tmp_path, monkeypatch):
    key, name = ed25519.Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=test")
    dates = datetime(2020, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, None)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(save(tmp_path / "a.pem", secret + certificate.public_bytes(pem)))
    accept = server.socket.accept
    server.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), None)
    secure = named.Download(f"https://127.0.0.1:{server.server_port}/a.csv", 1, "0" * 64)
    monkeypatch.setitem(named.NAMED, "pelic", secure)
    with stops("certificate could not be verified.*REQUESTS_CA_BUNDLE"):
        fetch("pelic")


def test_the_users_folder_comes_first_unless_its_copy_is_cut(server, tmp_path):
    own = save(tmp_path / "own" / "essays.csv", DATA)
    cached = store_named("pelic", DATA)
    assert find_named("pelic") == fetch("pelic") == own
    save(own, DATA[:20])
    assert find_named("pelic") == fetch("pelic") == cached
    assert server.requests == 0


def test_an_uploaded_copy_is_checked(server):
    with pytest.raises(L1LensError, match="checksum differs"):
        store_named("pelic", DATA + b"\n")
    assert find_named("pelic") is None


def test_a_run_of_the_same_name_does_not_hide_the_corpus(server, tmp_path, monkeypatch):
    store_named("pelic", DATA)
    monkeypatch.chdir(save(tmp_path / "runs", {"pelic/run.json": "{}"}))
    assert rows_of(read_corpus("pelic")) == ROWS


def test_unknown_names(server):
    assert find_named("../pelic") is None
    with pytest.raises(L1LensError, match="kupa-keys or pelic"):
        fetch("toefl11")
