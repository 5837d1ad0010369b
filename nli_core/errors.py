"""What the library raises and warns of when a user can do something about it."""


class L1LensError(Exception):
    """A problem with the user's input or machine. The message gives the cause and the remedy."""


class L1LensWarning(UserWarning):
    """Something was left out or assumed, and the work went on."""
