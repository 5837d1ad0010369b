"""The `l1lens` command. Each subcommand is a thin wrapper around a function of the library."""

from nli_core.cli.app import main

__all__ = ["main"]
