"""Tables of a model's errors: confusion matrices, filters, slices and tags."""
