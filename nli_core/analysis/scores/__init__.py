"""How well models do, alone and against each other."""
