"""From parsed sentences to sparse counts with readable names."""
