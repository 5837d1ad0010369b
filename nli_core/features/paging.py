"""Keeping a large corpus's counts in a nameless file, so that memory is free for the fits."""

import ctypes
import gc
import mmap
import platform
import tempfile

import numpy as np

from nli_core.paths import cache_dir

_WORTH_A_FILE = 2**24


def paged(array: np.ndarray) -> np.ndarray:
    """The same values, read from disk as they are needed; or `array`, if there is no room."""
    if array.nbytes < _WORTH_A_FILE or not hasattr(mmap, "MADV_DONTNEED"):
        return array
    try:
        # Not in the system's temporary folder, which is often memory itself.
        with tempfile.TemporaryFile(dir=cache_dir()) as file:
            file.write(array.data)
            file.flush()
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except OSError:
        return array
    return np.ndarray(array.shape, array.dtype, pages)


def page_out(*arrays: np.ndarray) -> None:
    """Give the memory of `paged` arrays back to the system. They can still be read."""
    for array in arrays:
        if isinstance(array.base, mmap.mmap):
            array.base.madvise(mmap.MADV_DONTNEED)


def release_freed() -> None:
    """Give back what earlier work is done with. glibc would hold hundreds of MB of it."""
    gc.collect()  # Compiling leaves cycles that hold the matrices of the fit that set it off.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
