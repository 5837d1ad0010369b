"""One reader for each way that a corpus can be laid out."""
