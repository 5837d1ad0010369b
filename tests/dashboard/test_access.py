"""The owner is whoever has the token. A visitor changes nothing, and reads no essay and no id."""

import shutil
import socket
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from dashboard.shell.navigation import PAGES
from dashboard.shell.visitors import VisitorRun
from nli_core import load_run, train
from nli_core.corpus import Corpus
from nli_core.ownership import token
from tests.dashboard.browser import Tab
from tests.synthetic import make_essays

FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "format-2"


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    essays = [
        replace(
            one,
            id=f"{one.id}@example.org",
            writer=f"{one.writer}@example.org",
            kept=(("contact", f"{one.writer}@example.org"), ("band", one.level)),
        )
        for one in make_essays(writers=10)
    ]
    out = tmp_path_factory.mktemp("private") / "class"
    options = {"models": ["document"], "folds": 2, "rfe": False, "progress": False}
    return train(Corpus("generated", essays), out, **options)


def everything(app):
    return " ".join(str(node.proto) for node in app._tree if getattr(node, "proto", None))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_the_token_is_kept_for_its_user_alone(monkeypatch, tmp_path):
    monkeypatch.delenv("L1LENS_TOKEN", raising=False)
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "a"))
    first = token()
    assert token() == first and len(first) >= 32
    assert stat.S_IMODE((tmp_path / "a" / "dashboard-token").stat().st_mode) == 0o600
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "b"))
    assert token() != first


def test_a_withheld_run_has_the_same_figures_and_none_of_the_ids_or_essays():
    whole, shown = load_run(FORMAT_2), VisitorRun.open(FORMAT_2)
    secrets = {*whole.essays["id"], *whole.essays["writer"], *whole.texts().values()}
    assert shown.table("texts") is None and not shown.texts()
    for file in set(FORMAT_2.glob("*.parquet")) - {FORMAT_2 / "texts.parquet"}:
        table = shown.table(file.stem)
        for column in table.select_dtypes(exclude="number"):
            assert not secrets & set(table[column].explode()), (file.stem, column)
        assert "id" not in table or table["id"].notna().all()
    assert shown.confusion().equals(whole.confusion())
    assert shown.essays["writer"].nunique() == whole.essays["writer"].nunique()


@pytest.mark.slow
def test_a_kept_column_is_withheld_only_if_it_names_people(private):
    assert list(VisitorRun.open(private.path).essays.filter(like="meta_")) == ["meta_band"]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_visitor_sees_no_essay_and_no_id(open_page, address, private, page):
    address("0.0.0.0")  # Only the setting that the page reads; nothing listens.
    seen = everything(open_page(page, private, q="the []", token="a guess"))
    assert "example.org" not in seen
    assert not [text for text in private.texts().values() if text[:40] in seen]


@pytest.mark.slow
def test_the_owner_and_those_she_shares_with_do(open_page, address, private, monkeypatch):
    address("0.0.0.0")
    owner = open_page("errors", private, token=token())
    assert "example.org" in everything(owner) and "token" not in owner.query_params
    assert open_page("data", private, token=token()).file_uploader
    monkeypatch.setenv("L1LENS_SHARE_TEXT", "1")
    assert "example.org" in everything(open_page("errors", private))
    assert not open_page("data", private).file_uploader


NGINX = """
daemon off; master_process off; pid {0}/pid; events {{}}
http {{
    access_log off;
    client_body_temp_path {0}; proxy_temp_path {0};
    fastcgi_temp_path {0}; uwsgi_temp_path {0}; scgi_temp_path {0};
    server {{ listen 127.0.0.1:{1}; {2} }}
}}
"""


@pytest.fixture
def proxy(server, tmp_path):
    """A real nginx before the dashboard on loopback, set up as the manual says."""
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    manual = (Path(__file__).parents[2] / "docs" / "hosting.md").read_text(encoding="utf-8")
    location = manual.split("```nginx")[1].split("```")[0].replace("http://127.0.0.1:8501", server)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX.format(tmp_path, port, location))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as nginx:
        while nginx.poll() is None and not (tmp_path / "pid").exists():
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
        nginx.terminate()


@pytest.mark.browser
def test_behind_a_proxy_it_takes_the_link_once_to_be_the_owner(browser, proxy):
    tab = Tab(browser, proxy, owner=False)
    uploader = tab.page.get_by_test_id("stFileUploader")
    assert "not shown to visitors" in tab.open("errors", run="tiny").page.inner_text("body")
    tab.open("data")
    assert not uploader.count()
    assert "token" not in tab.open(token=token()).page.url
    tab.open("data")  # A new session, which has only the cookie.
    assert uploader.count()
    tab.page.context.close()
