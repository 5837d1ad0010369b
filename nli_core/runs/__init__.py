"""The run folder as data: the only thing between training and browsing."""
