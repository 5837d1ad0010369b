"""Ranking features by recursive feature elimination, as the paper does.

`elimination` is the method, `kernels` its compiled loops, and `checkpoint` lets it be resumed.
"""

from nli_core.selection.elimination import Ranking, eliminate

__all__ = ["Ranking", "eliminate"]
