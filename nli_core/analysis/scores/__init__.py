"""Accuracy and F1 of single models, and tests of one model against another."""
