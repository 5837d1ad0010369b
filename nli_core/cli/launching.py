"""`l1lens dashboard`, which hands over to Streamlit.

Slow imports stand inside the functions, so that `l1lens --help` does not wait for them.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from nli_core.cli.output import say
from nli_core.errors import L1LensError
from nli_core.system.ownership import is_loopback, owner_link, token
from nli_core.system.paths import DASHBOARD_SCRIPT
from nli_core.system.progress import reporting

_SERVER = DASHBOARD_SCRIPT.with_name("server.py")
_PORTS = range(8501, 8601)
_EVERY_ADDRESS = ("0.0.0.0", "::")


def dashboard(
    runs: Annotated[
        Path | None, Option(metavar="DIR", help="The folder that holds your runs.")
    ] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        Option(min=1, max=65535, help="The port; by default the first free one from 8501."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    share_text: Annotated[
        bool, Option("--share-text", help="Let visitors read the runs' essays and ids.")
    ] = False,
    allow_training: Annotated[
        bool, Option("--allow-training", help="Let visitors upload and train.")
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Answer to this host name too, as behind a proxy. Repeatable."),
    ] = None,
) -> None:
    """Open the dashboard in a browser.

    Only the link that it prints lets you train and read the essays. Anyone else is a visitor.
    """
    environment = dict(os.environ)
    if runs is not None:
        environment["L1LENS_RUNS"] = str(_runs_folder(runs))
    if share_text:
        environment["L1LENS_SHARE_TEXT"] = "1"
    if allow_training:
        environment["L1LENS_ALLOW_TRAINING"] = "1"
    names = _host_names(host, allow_host or [])
    port = _free_port(host, port)
    environment["L1LENS_TOKEN"] = token()

    # -P keeps a `dashboard` folder in the working directory from hiding ours.
    python = [sys.executable, "-P"]
    command = [*python, "-m", "streamlit", "run", str(_SERVER), "--server.headless=true"]
    command += [f"--server.address={host}", f"--server.port={port}"]
    command += [f"--server.allowedHosts={name}" for name in names]
    # Streamlit's own welcome lacks the token, and asks a web service for the public address.
    command.append("--logger.hideWelcomeMessage=true")

    _fetch_parser()
    link = owner_link(host, port)
    print(f"Open L1 Lens as its owner, and keep this link to yourself:\n  {link}", flush=True)
    if not is_loopback(host):
        reading = "and read" if environment.get("L1LENS_SHARE_TEXT") == "1" else "but not read"
        print(f"Visitors can browse the runs, {reading} their essays, at port {port} of:")
        print(" ", ", ".join(name for name in names if not is_loopback(name)), flush=True)
    if not no_browser:
        subprocess.Popen(
            [*python, "-m", "nli_core.system.ownership", host, str(port)], env=environment
        )
    if os.name == "posix":  # Become the server, so that a signal to this process stops it.
        os.execve(sys.executable, command, environment)
    raise Exit(subprocess.call(command, env=environment))


def _host_names(host: str, allowed: list[str]) -> list[str]:
    """The names by which a browser may call the server: the given ones, or else this machine's."""
    for name in allowed:
        if "/" in name or name.count(":") == 1:
            raise L1LensError(
                f"Give --allow-host a bare name, such as lens.example.org, not {name}."
            )
    names = ["localhost", "127.0.0.1", "::1"]
    if host not in _EVERY_ADDRESS:
        names.append(host)
    if allowed:
        names += allowed
    elif not is_loopback(host):
        names += _names_of_this_machine(host)
    return list(dict.fromkeys(names))


def _names_of_this_machine(host: str) -> list[str]:
    """Its host names and, if the server listens on all its addresses, those too."""
    import psutil

    own = socket.gethostname()
    names = [own, f"{own.partition('.')[0]}.local", socket.getfqdn()]
    if host in _EVERY_ADDRESS:
        families = (socket.AF_INET, socket.AF_INET6) if ":" in host else (socket.AF_INET,)
        for addresses in psutil.net_if_addrs().values():
            names += [one.address for one in addresses if one.family in families]
    return names


def _runs_folder(folder: Path) -> Path:
    if not folder.is_dir():
        raise L1LensError(f"{folder} is not a folder. Name the folder that holds your runs.")
    if (folder / "run.json").is_file():  # A run was named, in place of the folder that holds it.
        return folder.resolve().parent
    return folder.resolve()


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    cause = ""
    for port in [wanted] if wanted else _PORTS:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            number = error.errno or 0
            cause = os.strerror(number) if number > 0 else "unknown address"
        else:
            return port
    raise L1LensError(
        f"The dashboard cannot listen on {host}, port {wanted or _PORTS[0]} ({cause}). "
        "Choose another --port or --host."
    )


def _fetch_parser() -> None:
    """Get the parser now, so that nothing needs the network after the first start."""
    from nli_core.annotate.download import default_pipeline, find_pipeline

    try:
        with reporting(True) as progress:
            find_pipeline(default_pipeline("en"), progress)
    except L1LensError as error:
        say(
            "Warning: ",
            error.message + " Until then, runs can be browsed but essays cannot be scored.",
        )
