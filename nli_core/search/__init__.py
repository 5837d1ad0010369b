"""Searching essays for a word or a pattern, and contrasting two L1s. See docs/search.md.

`query` reads a query, with the help of `scanner`, `values` and `conditions`, into the parts that
`terms` defines. `matching` finds those in the arrays of `tokens` and `index`. `searching` counts
and tests the hits for the L1s in `groups`, and `concordance` lists them. `contrasting` tests all
that `inventory` has counted. `links` writes the query for a model's feature.
"""

from nli_core.search.links import query_for

__all__ = ["query_for"]
