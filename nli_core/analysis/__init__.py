"""Statistics as pure functions, table in and table out."""
