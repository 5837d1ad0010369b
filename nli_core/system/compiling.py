"""The `kernel` decorator, which compiles an inner loop with Numba."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` when it is first called, into code that runs without the GIL.

    The compiled code is kept on disk for later processes, if there is a folder to write it to.
    """
    try:
        return numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return numba.njit(nogil=True, error_model="numpy")(function)
