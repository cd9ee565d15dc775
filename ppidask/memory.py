"""Have the C library reuse freed memory.

By default glibc hands each large array back to the system, and Dask's nanny has it hand back the
small ones too. Every strip of a tile then faults its pages in again, which can double its time.
"""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h


def reuse_freed_memory() -> None:
    """This lasts as long as the process, so it is for the CLI's own and for workers."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_MMAP_THRESHOLD, 2**25)
        set_option(_TRIM_THRESHOLD, 2**28)
