"""Applying a run to text: scores, explanations and concordances. Nothing here is compiled."""
