"""Every number that a page or a report shows: pure functions, table in and table out."""
