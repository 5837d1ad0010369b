"""The version of L1 Lens."""

__version__ = "0.4.0"
