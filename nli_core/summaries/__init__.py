"""Tables to sentences: what a run's figures say, for the pages and the report alike."""
