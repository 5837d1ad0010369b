"""Functions that put a run's figures into sentences, for the pages and the report alike."""
