"""The `l1lens` command. Each subcommand is a thin wrapper around a function of the library.

A subcommand imports the library inside its function, so that `--help` and the other subcommands do
not wait for what only it needs.
"""

from nli_core.cli.app import main

__all__ = ["main"]
