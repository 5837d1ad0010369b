"""Where a model goes wrong."""
