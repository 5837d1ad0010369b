"""The statistics behind every page and report. Each function takes tables and returns tables."""
