"""Start a dashboard on this machine, and visit it over its WebSocket, without a browser."""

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

from nli_core.system.ownership import token
from nli_core.system.paths import DASHBOARD_SCRIPT

_START_SECONDS = 120
_ANSWER_SECONDS = 600


@dataclass(frozen=True)
class Server:
    """A running dashboard."""

    address: str
    process: psutil.Process

    def cpu(self) -> float:
        """Return the CPU seconds that the server has used."""
        times = self.process.cpu_times()
        return times.user + times.system

    def private_memory(self) -> int:
        """Return the bytes of memory that are the server's own.

        Libraries' pages are left out, because the system may take them back and so hide a leak.
        """
        memory = self.process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)

    @contextmanager
    def visit(self, page: str, **query: str) -> Iterator["Visitor"]:
        """Start a session of the dashboard's owner. It asks for `page` when it is opened."""
        url = f"{self.address.replace('http', 'ws')}/_stcore/stream"
        query_string = urlencode(query | {"token": token()})
        with connect(
            url, proxy=None, max_size=None, ping_interval=None, open_timeout=_START_SECONDS
        ) as connection:
            yield Visitor(connection, page, query_string)


@contextmanager
def serving(runs: Path, **environment: str) -> Iterator[Server]:
    """Serve a folder of runs on a free port of loopback, for the length of the block."""
    port = _free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(DASHBOARD_SCRIPT)]
    command += [f"--server.port={port}", "--server.address=127.0.0.1", "--server.headless=true"]
    variables = os.environ | {"L1LENS_RUNS": str(runs), "L1LENS_TOKEN": token()} | environment
    process = psutil.Popen(command, env=variables, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit("The dashboard did not start. Try `l1lens dashboard` to see why.")
            time.sleep(0.2)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        process.kill()
        process.wait()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Visitor:
    """A session that sends what a browser would, but draws nothing, and so takes no core."""

    def __init__(self, connection: ClientConnection, page: str, query_string: str) -> None:
        self._connection = connection
        self._page = page
        self._query_string = query_string
        self._elements: list[Element] = []

    def open(self) -> float:
        """Ask for the page, and return the seconds until all of it has arrived."""
        return self._request_page(BackMsg())

    def paste(self, text: str) -> float:
        """Paste into the open Essay page, and return the seconds until the result has arrived."""
        box = next(element.text_area for element in self._elements if element.HasField("text_area"))
        request = BackMsg()
        request.rerun_script.widget_states.widgets.add(id=box.id, string_value=text)
        seconds = self._request_page(request)
        if not any("Probability" in element.vega_lite_chart.spec for element in self._elements):
            raise RuntimeError("A paste got no chart of its probabilities.")
        return seconds

    def _request_page(self, request: BackMsg) -> float:
        """Have the server run the page, keep the elements that it sends, and return the seconds."""
        request.rerun_script.page_name = self._page
        request.rerun_script.query_string = self._query_string
        start = time.perf_counter()
        self._connection.send(request.SerializeToString())
        self._elements = []
        while True:
            frame = self._connection.recv(_ANSWER_SECONDS, decode=False)
            message = ForwardMsg.FromString(frame)
            kind = message.WhichOneof("type")
            if kind == "page_info_changed":
                self._query_string = message.page_info_changed.query_string
            elif kind == "delta":
                self._keep_element(message.delta.new_element)
            elif kind == "script_finished":
                is_complete = message.script_finished == message.FINISHED_SUCCESSFULLY
                if is_complete:  # Otherwise the page is about to run again.
                    return time.perf_counter() - start

    def _keep_element(self, element: Element) -> None:
        if element.HasField("exception") or element.alert.format == Alert.ERROR:
            raise RuntimeError(element.exception.message or element.alert.body)
        self._elements.append(element)
