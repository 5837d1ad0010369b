"""The dashboard's configuration holds however it is started."""

import http.client
import json
import socket
import subprocess
import sys
import time
import tomllib
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from nli_core import L1LensError
from nli_core.cli import launching
from nli_core.system.paths import DASHBOARD_SCRIPT

ROOT = Path(__file__).parents[2]
CONFIG = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
LOCAL = CONFIG["server"]["allowedHosts"]


@pytest.mark.parametrize(
    ("host", "allowed", "names"),
    [
        ("127.0.0.1", [], LOCAL),
        ("localhost", [], LOCAL),
        ("127.0.0.2", [], [*LOCAL, "127.0.0.2"]),
        ("0.0.0.0", ["lens.example.org"], [*LOCAL, "lens.example.org"]),
    ],
)
def test_the_names_that_the_server_answers_to(host, allowed, names):
    assert launching._host_names(host, allowed) == names


def test_on_every_address_the_server_answers_to_this_machines_names_alone(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "desk")
    monkeypatch.setattr(socket, "getfqdn", lambda: "desk.example.org")
    card = [SimpleNamespace(family=socket.AF_INET, address="192.0.2.7")]
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {"eth0": card})
    own = ["desk", "desk.local", "desk.example.org", "192.0.2.7"]
    assert launching._host_names("0.0.0.0", []) == [*LOCAL, *own]


def test_an_address_is_not_a_host_name():
    with pytest.raises(L1LensError, match="bare name"):
        launching._host_names("0.0.0.0", ["https://lens.example.org"])


@pytest.mark.slow
def test_streamlit_finds_the_one_configuration_from_any_folder(tmp_path):
    names = ["server.address", "browser.gatherUsageStats", "theme.dark.backgroundColor"]
    script = (
        "import json, sys; from streamlit import config; config._main_script_path = sys.argv[1]; "
        "config.get_config_options(force_reparse=True); "
        "print(json.dumps([config.get_option(name) for name in sys.argv[2:]]))"
    )
    out = subprocess.check_output(
        [sys.executable, "-c", script, DASHBOARD_SCRIPT, *names], cwd=tmp_path
    )
    assert json.loads(out) == ["127.0.0.1", False, CONFIG["theme"]["dark"]["backgroundColor"]]
    assert (DASHBOARD_SCRIPT.parent / ".streamlit").resolve() == (ROOT / ".streamlit").resolve()


def handshake(port, name):
    """The status with which the server on loopback meets a page that knows it as `name`."""
    headers = {
        "Host": f"{name}:{port}",
        "Origin": f"http://{name}:{port}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
    }
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status


def front_page(port, name):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/errors", headers={"Host": f"{name}:{port}"})
        return connection.getresponse().read().decode()


@pytest.mark.slow
@pytest.mark.parametrize("how", ["l1lens", "streamlit"])
def test_on_loopback_only_loopback_names_get_a_session(how, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    folder, command = {
        "l1lens": (tmp_path, f"nli_core dashboard --no-browser --port {port}"),
        "streamlit": (
            ROOT,
            f"streamlit run dashboard/app.py --server.headless=true --server.port={port}",
        ),
    }[how]
    with subprocess.Popen([sys.executable, "-m", *command.split()], cwd=folder) as server:
        try:
            for _ in range(600):
                with suppress(ConnectionError):
                    if server.poll() is not None or handshake(port, "localhost") == 101:
                        break
                time.sleep(0.2)
            assert server.poll() is None
            names = ["localhost", "127.0.0.1", "[::1]", "rebound.example", "localhost.example"]
            assert [handshake(port, name) for name in names] == [101, 101, 101, 403, 403]
            assert "<html" in front_page(port, "localhost")
            if how == "l1lens":
                assert "--allow-host" in front_page(port, "lens.example")
        finally:
            server.kill()
