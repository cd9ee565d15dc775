"""Bring a source to this machine. A download enters the cache only once it has been read whole."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ppidask import __version__, locations
from ppidask.errors import InputError
from ppidask.progress import advance, log
from ppidask.readers.limits import MAX_UNPACKED_BYTES

_SILENCE_SECONDS = 120
_announced: set[Path] = set()  # one file often serves several keys


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ppidask"
    return Path(os.environ.get("PPIDASK_CACHE") or default) / "downloads"


def is_download(url: str) -> bool:
    return url.startswith(("http://", "https://", "ftp://"))


def file_name(url: str) -> str:
    return unquote(locations.redact(url)).rstrip("/").rpartition("/")[2]


@contextmanager
def fetched(url: str, notes: list[str]) -> Iterator[Path]:
    """A local file or folder with the source's bytes."""
    local = locations.local_path(url)
    if is_download(url):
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
            _download(url, partial := Path(folder) / "data")
            yield partial
            partial.replace(path)
    _announced.add(path)
    notes.append(f"downloaded on {date.fromtimestamp(path.stat().st_mtime)}")


def _download(url: str, path: Path) -> None:
    from base64 import b64encode
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    shown, name = locations.redact(url), f"Downloading {file_name(url)}"
    log.info("Downloading %s", shown)
    try:
        parts = urlsplit(url.replace(" ", "%20"))
        login, _, host = parts.netloc.rpartition("@")
        is_http = parts.scheme != "ftp"
        request = Request((parts._replace(netloc=host) if is_http else parts).geturl())
        request.add_header("User-Agent", f"ppidask/{__version__}")
        if login and is_http:
            secret = b64encode(unquote(login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        with urlopen(request, timeout=_SILENCE_SECONDS) as response, path.open("wb") as file:
            total, done, last = int(response.headers.get("Content-Length") or 0), 0, b""
            while max(total, done) <= MAX_UNPACKED_BYTES and (block := response.read(1 << 20)):
                done += file.write(block)
                last = block
                advance(name, done, total or done + len(block))
            framed = bool(total) or getattr(response, "chunked", False)
    except (OSError, HTTPException, ValueError) as error:
        reason = locations.redact_message(str(error) or type(error).__name__, url)
        raise InputError(
            f"{shown}: the download failed ({reason}). Try again, or fetch the file yourself and "
            "give its path."
        ) from None
    advance(name, done, done)
    if max(total, done) > MAX_UNPACKED_BYTES:
        raise InputError(f"{shown} is over the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
    # Without a stated length, text shows its end only by a whole last line. Archives show theirs.
    if done < total or not (framed or last.endswith((b"\n", b"\r")) or b"\0" in last):
        raise InputError(f"{shown}: the download was cut off after {done:,} bytes. Try again.")
