"""Intervals and tests whose units are writers."""
