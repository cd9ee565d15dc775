"""Say in one message why a run stopped, when the cause lies outside ppidask."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm.core import CommClosedError

from ppidask.errors import RunError
from ppidask.locations import Location
from ppidask.urls import redact, redact_message

_STORE_CLIENTS = {"aiobotocore", "aiohttp", "azure", "botocore", "gcsfs", "google"}
_SMALLER = "Give the workers more memory or fewer threads, or set a smaller cluster.block_size."


@contextmanager
def explained(out: Location, resumes: bool) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (cause := _cause(error)) is None:
            raise
        again = "to go on from the finished work" if resumes else "to start afresh"
        # From None: the stores' own errors can quote signed URLs.
        raise RunError(
            f"The run to {redact(out)} stopped. {redact_message(cause, out)} "
            f"Repeat the command {again}; an earlier run there is intact."
        ) from None


def _cause(error: Exception) -> str | None:
    if isinstance(error, KilledWorker):
        name = error.task[0] if isinstance(error.task, tuple) else error.task
        return (
            f"Every worker that tried one {str(name).rpartition('-')[0]} task died, "
            f"most likely for lack of memory. {_SMALLER}"
        )
    if isinstance(error, MemoryError):
        return f"Memory ran out. {_SMALLER}"
    if isinstance(error, FutureCancelledError | CommClosedError):
        return "The scheduler went away, or cancelled the work."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"A disk is full ({error.strerror}). Free some space, there or in the workers' "
            "temporary folder; `ppidask check` tells how much a job needs."
        )
    if isinstance(error, OSError) or type(error).__module__.partition(".")[0] in _STORE_CLIENTS:
        return f"Reading or writing failed ({type(error).__name__}: {error})."
    return None
