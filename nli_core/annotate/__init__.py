"""Preparing and parsing text, and aligning essays with their corrections."""
