"""Recursive feature elimination."""

from nli_core.selection.elimination import Ranking, eliminate

__all__ = ["Ranking", "eliminate"]
