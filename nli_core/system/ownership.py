"""The secret that tells a dashboard's owner from its visitors.

An address cannot: behind a proxy, and on a shared computer, everyone comes from loopback.
"""

import ipaddress
import os
import secrets
import socket
import sys
import time
import webbrowser
from contextlib import suppress
from urllib.parse import quote, urlsplit

from nli_core.system.paths import cache_dir


def token() -> str:
    """`L1LENS_TOKEN`, or else this user's own. That one is kept, so links outlive a restart."""
    chosen = os.environ.get("L1LENS_TOKEN")
    if chosen:
        return chosen
    file = cache_dir() / "dashboard-token"
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    if not file.stat().st_size:
        file.write_text(secrets.token_hex(24), encoding="ascii")
    return file.read_text(encoding="ascii")


def is_loopback(address: str) -> bool:
    """Whether only this machine can reach a server that listens on `address`."""
    try:
        return ipaddress.ip_address(address.strip("[]")).is_loopback
    except ValueError:
        return address.lower() == "localhost"


def owner_link(address: str, port: int) -> str:
    """The link that opens a dashboard as its owner."""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    if ":" in host:  # IPv6
        host = f"[{host}]"
    return f"http://{host}:{port}/?token={quote(token())}"


def _open_when_ready(address: str, port: int) -> None:
    """Open the owner's link in a browser, once the server answers."""
    link = owner_link(address, port)
    for _ in range(300):
        with suppress(OSError), socket.create_connection((urlsplit(link).hostname, port)):
            webbrowser.open(link)
            return
        time.sleep(0.1)


if __name__ == "__main__":  # Opens the browser for `l1lens dashboard`, which becomes the server.
    _open_when_ready(sys.argv[1], int(sys.argv[2]))
