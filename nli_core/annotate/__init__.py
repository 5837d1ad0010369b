"""From texts to sentences of tagged, parsed tokens."""
