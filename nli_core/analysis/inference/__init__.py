"""Confidence intervals and tests that treat writers, and not essays, as independent."""
