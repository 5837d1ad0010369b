"""Keeping a large corpus's counts on disk, so that memory is free for the fits.

`move_to_file` maps an array from a temporary file, and the system loads its pages as they are read.
`page_out` drops them again. The file has no name, so nothing is left behind by a killed process.
"""

import ctypes
import gc
import mmap
import platform
import tempfile

import numpy as np

from nli_core.system.paths import cache_dir

_FEWEST_BYTES_FOR_A_FILE = 2**24


def move_to_file(array: np.ndarray) -> np.ndarray:
    """Return an array of the same values that is backed by a file.

    `array` itself comes back if it is small, the disk is full, or the system cannot page out.
    """
    if array.nbytes < _FEWEST_BYTES_FOR_A_FILE or not hasattr(mmap, "MADV_DONTNEED"):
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
    """Free the memory of arrays from `move_to_file`, which stay readable. Ignore other arrays."""
    for array in arrays:
        if isinstance(array.base, mmap.mmap):
            array.base.madvise(mmap.MADV_DONTNEED)


def release_freed_memory() -> None:
    """Return the memory of deleted objects to the system. glibc would keep hundreds of MB."""
    gc.collect()  # Compiling leaves cycles that hold the matrices of the fit that set it off.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
