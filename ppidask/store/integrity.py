"""Tell whether a run's file is the one that was written, without reading all of it.

Parquet files and NumPy archives end in an index of their contents, so a file's size and the
checksum of its tail tell it from one that is cut short or belongs to another run.
"""

import zlib

from ppidask.locations import damaged, file_size, reaching, read_tail

TAIL_BYTES = 4096
_ZIP_END_BYTES = 22


def tail_checksum(url: str, size_bytes: int) -> int:
    return zlib.crc32(read_tail(url, size_bytes, TAIL_BYTES))


def verify(url: str, size_bytes: int, checksum: int | None) -> None:
    """Raise DamagedError unless the file has this size and, if one is given, this tail."""
    with reaching(url, "read"):
        try:
            found = file_size(url)
        except FileNotFoundError:
            raise damaged(url, "it is missing") from None
        if found not in (size_bytes, None):
            raise damaged(url, f"it has {found:,} bytes, and the manifest says {size_bytes:,}")
        if checksum is not None and tail_checksum(url, size_bytes) != checksum:
            raise damaged(url, "it is not the file that the manifest lists")


def is_cut_short(url: str, size_bytes: int) -> bool:
    """For a file that no manifest lists yet: whether it lacks the end that its format has."""
    if url.endswith(".parquet"):
        return read_tail(url, size_bytes, 4) != b"PAR1"
    if url.endswith(".npz"):
        return not read_tail(url, size_bytes, _ZIP_END_BYTES).startswith(b"PK\5\6")
    return size_bytes == 0
