"""The one exception for problems that a user can fix."""


class L1LensError(Exception):
    """A problem with the user's input or machine. The message gives the cause and the remedy."""
