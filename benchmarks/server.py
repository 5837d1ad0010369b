"""A dashboard on loopback, and visitors who need no browser."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import psutil
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from nli_core.ownership import token
from nli_core.paths import DASHBOARD_SCRIPT

_START_SECONDS, _ANSWER_SECONDS = 120, 600


@dataclass(frozen=True)
class Server:
    """A running dashboard."""

    address: str
    process: psutil.Process

    def cpu(self) -> float:
        """The CPU seconds that it has used."""
        times = self.process.cpu_times()
        return times.user + times.system

    def private_memory(self) -> int:
        """In bytes, without libraries' pages, which the system may take back and so hide a leak."""
        memory = self.process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    @contextmanager
    def visit(self, page: str, **query: str) -> Iterator["Visitor"]:
        """A new session, which has not asked for its page yet."""
        url = f"{self.address.replace('http', 'ws')}/_stcore/stream"
        with connect(url, proxy=None, max_size=None, ping_interval=None, open_timeout=120) as line:
            yield Visitor(line, page, urlencode(query | {"token": token()}))


@contextmanager
def serving(runs: Path, **environment: str) -> Iterator[Server]:
    """Serve a folder of runs on loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", str(DASHBOARD_SCRIPT)]
    server = psutil.Popen(
        [*command, f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"],
        env=os.environ | {"L1LENS_RUNS": str(runs), "L1LENS_TOKEN": token()} | environment,
        stdout=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("The dashboard did not start. Try `l1lens dashboard` to see why.")
            time.sleep(0.2)
        yield Server(f"http://127.0.0.1:{port}", server)
    finally:
        server.kill()
        server.wait()


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Visitor:
    """One session, which sends what a browser sends. Drawing thus takes no core from the server."""

    def __init__(self, line: ClientConnection, page: str, query: str) -> None:
        self._line, self._page, self._query = line, page, query
        self._shown: list[Element] = []

    def open(self) -> float:
        """The seconds until the whole page has arrived."""
        return self._ask(BackMsg())

    def paste(self, text: str) -> float:
        """The seconds until the open Essay page has arrived again, with the text's result."""
        message = BackMsg()
        box = next(one.text_area for one in self._shown if one.HasField("text_area"))
        message.rerun_script.widget_states.widgets.add(id=box.id, string_value=text)
        seconds = self._ask(message)
        if not any("Probability" in one.vega_lite_chart.spec for one in self._shown):
            raise RuntimeError("A paste got no chart of its probabilities.")
        return seconds

    def _ask(self, message: BackMsg) -> float:
        message.rerun_script.page_name = self._page
        message.rerun_script.query_string = self._query
        start = time.perf_counter()
        self._line.send(message.SerializeToString())
        self._shown = []
        while True:
            answer = ForwardMsg.FromString(self._line.recv(_ANSWER_SECONDS, decode=False))
            kind, element = answer.WhichOneof("type"), answer.delta.new_element
            if kind == "page_info_changed":
                self._query = answer.page_info_changed.query_string
            elif element.HasField("exception") or element.alert.format == Alert.ERROR:
                raise RuntimeError(element.exception.message or element.alert.body)
            elif kind == "delta":
                self._shown.append(element)
            elif (
                kind == "script_finished" and answer.script_finished == answer.FINISHED_SUCCESSFULLY
            ):
                return time.perf_counter() - start
