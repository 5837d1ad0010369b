"""The owner is whoever has the token. A visitor changes nothing, and reads no essay and no id."""

import shutil
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from nli_core.system.ownership import token
from tests.dashboard.browser import Tab


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_the_token_is_kept_for_its_user_alone(monkeypatch, tmp_path):
    monkeypatch.delenv("L1LENS_TOKEN", raising=False)
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "a"))
    first = token()
    assert token() == first and len(first) >= 32
    assert stat.S_IMODE((tmp_path / "a" / "dashboard-token").stat().st_mode) == 0o600
    monkeypatch.setenv("L1LENS_CACHE", str(tmp_path / "b"))
    assert token() != first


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
