"""Bring a source to this machine. A download enters the cache only once it has been read whole."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from ppidask import locations
from ppidask.download import download
from ppidask.errors import InputError
from ppidask.progress import log
from ppidask.readers.limits import MAX_UNPACKED_BYTES
from ppidask.urls import is_web

_announced: set[Path] = set()  # one file often serves several keys


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ppidask"
    return Path(os.environ.get("PPIDASK_CACHE") or default) / "downloads"


@contextmanager
def fetched(url: str, notes: list[str]) -> Iterator[Path]:
    """A local file or folder with the source's bytes."""
    local = locations.local_path(url)
    if is_web(url):
        with _cached(url, notes) as path:
            yield path
    elif local is not None and (local.is_file() or local.is_dir()):
        yield local
    elif local is not None and not local.exists():
        raise FileNotFoundError(url)
    else:
        # A pipe can be read only once, and an object store's files change: neither is cached.
        with tempfile.TemporaryDirectory(prefix="ppidask-") as folder:
            yield _copy(url, Path(folder))


def _copy(url: str, folder: Path) -> Path:
    if (pipe := locations.local_path(url)) is not None:
        with pipe.open("rb") as reader, (folder / "data").open("wb") as writer:
            shutil.copyfileobj(reader, writer)
        return folder / "data"
    filesystem, path = locations.filesystem(url)
    if not filesystem.isdir(path):
        filesystem.get_file(path, str(folder / "data"))
        return folder / "data"
    for number, name in enumerate(locations.list_files(url)):
        if name.endswith(".parquet"):
            filesystem.get_file(f"{path}/{name}", str(folder / f"{number:08}.parquet"))
    return folder


@contextmanager
def _cached(url: str, notes: list[str]) -> Iterator[Path]:
    path = cache_folder() / hashlib.sha256(url.encode()).hexdigest()[:32]
    if path.exists():
        if path not in _announced:
            log.info("Using the cached %s. Delete %s to renew it.", locations.redact(url), path)
        yield path
    else:
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            scratch = tempfile.TemporaryDirectory(dir=path.parent, prefix="partial-")
        except OSError as error:
            raise InputError(
                f"Cannot keep downloads in {path.parent} ({error.strerror}). "
                "Set PPIDASK_CACHE to a folder that you can write to."
            ) from None
        with scratch as folder:
            with (partial := Path(folder) / "data").open("wb") as file:
                download(url, file, MAX_UNPACKED_BYTES)
            yield partial
            partial.replace(path)
    _announced.add(path)
    notes.append(f"downloaded on {date.fromtimestamp(path.stat().st_mtime)}")
