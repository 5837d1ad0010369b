"""The entry point of `l1lens`: its list of subcommands, and how it reports a failure."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from nli_core.cli import asking, corpora, launching, reporting, scoring, searching, training
from nli_core.cli.output import say
from nli_core.errors import L1LensError, L1LensWarning
from nli_core.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_COMMANDS_BY_PURPOSE: dict[str, dict[str, Callable[..., None]]] = {
    "See where and why a model goes wrong": {
        "dashboard": launching.dashboard,
        "report": reporting.report,
    },
    "Score and mark essays": {"score": scoring.score},
    "Study the writers' language": {"search": searching.search, "contrast": searching.contrast},
    "Train on a corpus": {
        "fetch": corpora.fetch,
        "inspect": corpora.inspect,
        "train": training.train,
    },
    "Bring in another model": {"import": corpora.import_predictions, "ask": asking.ask},
    "Add to a run": {"study": training.study, "rfe": training.rfe, "reasons": training.reasons},
}
for purpose, commands in _COMMANDS_BY_PURPOSE.items():
    for name, function in commands.items():
        app.command(name, rich_help_panel=purpose)(function)


def _print_version_and_exit(wanted: bool) -> None:
    if wanted:
        print(f"l1lens {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Show the version.", callback=_print_version_and_exit, is_eager=True
        ),
    ] = False,
) -> None:
    """Tell a writer's first language (L1) from their essay, and see where and why a model errs.

    Most commands work on a run: a folder with trained models and their predictions.

    One is shipped, so start with `l1lens dashboard`. `l1lens COMMAND --help` explains each command.
    """


def command() -> Any:
    """Build the command. Its help shows a switch as `--json`, not as Typer's `--json <bool>`."""
    group: Any = typer.main.get_command(app)
    for subcommand in [group, *group.commands.values()]:
        for parameter in subcommand.get_params(typer.Context(subcommand)):
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
    return group


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """Print a warning without the file and the line that Python would add."""
    say("Warning: ", message)


def _prepare_process() -> None:
    """Set how this process encodes its output, shows warnings, and stops."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A redirected stream on Windows is not UTF-8.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up, as after Ctrl+C.
    warnings.simplefilter("always", L1LensWarning)
    warnings.showwarning = _show_warning


def main() -> None:
    """Run the command. A user's mistake ends in one message and exit status 2."""
    _prepare_process()
    try:
        l1lens = command()
        l1lens(prog_name="l1lens")
    except L1LensError as error:
        say("Error: ", error)
        sys.exit(2)
    except OSError as error:
        where = f" ({os.fsdecode(error.filename)})" if error.filename else ""
        say(f"Error: {error.strerror or error}{where}. Check the path and the free space.")
        sys.exit(2)
    except MemoryError:
        say("Error: The machine ran out of memory. Try --jobs 1, or a sample of the corpus.")
        sys.exit(2)
    finally:
        gc.freeze()  # The work is done. Searching every library for garbage only delays the exit.
