"""Local paths and fsspec URLs. Names are literal: nothing here reads `*` or `[` as a pattern.

fsspec is imported only for a URL, or when a file system is asked for.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from ppidask.errors import InputError

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

Location = str | os.PathLike[str]

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "az": "azure", "abfs": "azure"}
_EXTRAS["abfss"] = "azure"
_URL = re.compile(r"([A-Za-z0-9]+::)*[A-Za-z][A-Za-z0-9+.-]+://")
# In abfs://container@account the part before the @ is no secret.
_USER = re.compile(r"(?<!abfs)(?<!abfss)://(?:[^/\s]*|[^/\s:@]*:(?!\d+/)[^\s:@]*)@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"]*")


def redact(text: Location) -> str:
    """Strip the user, password and query (where signatures go) from every URL in the text."""
    return _QUERY.sub(r"\1", _USER.sub("://", os.fspath(text)))


def local_path(url: Location) -> Path | None:
    """The path on this machine, or None for a remote URL."""
    text = os.fspath(url).removeprefix("file://")
    return None if _URL.match(text) else Path(text).expanduser()


def absolute(url: Location) -> str:
    """The same place from any working folder, with no slash at the end."""
    path = local_path(url)
    return os.fspath(url).rstrip("/") if path is None else path.resolve().as_posix()


def filesystem(url: Location) -> tuple[AbstractFileSystem, str]:
    """The file system and the path on it. Listings are not cached, since others write too."""
    import fsspec

    if local_path(url) is not None:
        return fsspec.filesystem("file"), absolute(url)
    protocol = os.fspath(url).partition("://")[0]
    if protocol in _EXTRAS and _USER.search(os.fspath(url)):
        raise InputError(
            f"{redact(url)}: leave the credentials out of the URL. "
            "Put them in the environment or in the cloud provider's credentials file."
        )
    options = _patient_s3() if _EXTRAS.get(protocol) == "s3" else {}
    try:
        fs, path = fsspec.url_to_fs(os.fspath(url), use_listings_cache=False, **options)
    except ImportError as error:
        advice = str(error)
        if extra := _EXTRAS.get(protocol):
            advice = f"Install the {extra} extra: pip install 'ppidask[{extra}]'"
        raise InputError(f"{redact(url)}: cannot open {protocol}:// URLs yet. {advice}") from None
    except ValueError as error:
        raise InputError(redact(f"{url} is not a URL that fsspec can open: {error}")) from None
    return fs, path


def _patient_s3() -> dict[str, Any]:
    """botocore's standard retries give up within 0.15 s, and its legacy ones after about 8."""
    from fsspec.config import conf

    retries = {"mode": os.environ.get("AWS_RETRY_MODE", "legacy")}
    return {"config_kwargs": {"retries": retries} | conf.get("s3", {}).get("config_kwargs", {})}


@contextmanager
def reaching(url: Location, action: str) -> Iterator[None]:
    """Turn a store's refusal into one message. Each store's client has errors of its own."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        advice = "permissions and space" if local_path(url) else "the bucket and your credentials"
        raise InputError(
            redact(f"Cannot {action} {url} ({type(error).__name__}: {error}). Check {advice}.")
        ) from None


def read_bytes(url: Location) -> bytes:
    """A whole file. Raises FileNotFoundError if there is none."""
    if (path := local_path(url)) is not None:
        return path.read_bytes()
    fs, name = filesystem(url)
    return bytes(fs.cat_file(name))


def write_bytes(url: Location, data: bytes | memoryview) -> None:
    with writing(url) as file:
        file.write(data)


@contextmanager
def writing(url: Location) -> Iterator[BinaryIO]:
    """Write a file and its folders. Readers see the old file or the new one, never a part."""
    partial_name = f".{Path(url).name}.{os.urandom(6).hex()}.partial"
    if (path := local_path(url)) is None:
        yield (buffer := io.BytesIO())
        fs, target = filesystem(url)
        if fs.async_impl:  # the object stores, where a write is whole or absent
            fs.pipe_file(target, buffer.getvalue())
            return
        folder = target.rpartition("/")[0]
        fs.makedirs(folder, exist_ok=True)
        fs.pipe_file(f"{folder}/{partial_name}", buffer.getvalue())
        fs.mv(f"{folder}/{partial_name}", target)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(partial_name)
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_partial(name: str) -> bool:
    """Whether this is what `writing` leaves when its process is killed."""
    return re.fullmatch(r"(.*/)?\..+\.[0-9a-f]{12}\.partial", name) is not None


def list_files(url: Location) -> dict[str, int]:
    """The size of every file under a folder, by its relative name, in order."""
    fs, path = filesystem(url)
    prefix = path.rstrip("/") + "/"
    found = fs.find(path, detail=True)
    return {
        name.removeprefix(prefix): int(found[name]["size"])
        for name in sorted(found)
        if name.startswith(prefix) and not name.endswith("/")
    }
