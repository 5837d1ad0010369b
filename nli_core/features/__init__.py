"""From parsed essays to n-gram counts, and from a feature back to a name that users can read.

`tokens` puts the parses into one table. Each feature family in `catalogue` turns that table into
a stream of symbols, such as characters or tags; `streams`, `style` and `edits` have the functions
that do so. In training, `counting` finds the streams' frequent n-grams, and `vocabulary` numbers
them and later finds them in new text. `measures` has the features that are numbers, not counts.
"""
