"""Notice when a cluster has stopped working on a run, since Dask would wait for ever in silence."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import dask
from dask.utils import format_bytes, parse_timedelta
from distributed import Client, Future

from ppidask.errors import RunError
from ppidask.progress import log

_POLL_SECONDS = 1


@contextmanager
def watching(client: Client, futures: Sequence[Future[Any]]) -> Iterator[None]:
    """Cancel the futures and raise if a paused worker holds them up. Warn if no worker is left."""
    patience = parse_timedelta(dask.config.get("ppidask.pause-timeout", "30s"))
    finished, stalled = threading.Event(), list[RunError]()

    def watch() -> None:
        last_moving, had_workers = time.monotonic(), True
        with suppress(Exception):  # the waiting thread reports a lost scheduler
            while not finished.wait(_POLL_SECONDS):
                workers = client.scheduler_info(n_workers=-1)["workers"]
                if had_workers and not workers:
                    log.warning("The scheduler has no workers left. Waiting for one.")
                had_workers = bool(workers)
                if (address := _blocking_worker(client, workers)) is None:
                    last_moving = time.monotonic()
                elif time.monotonic() - last_moving > patience:
                    stalled.append(_explain(address, workers[address]))
                    client.cancel(futures)
                    return

    threading.Thread(target=watch, name="ppidask-stalls", daemon=True).start()
    try:
        yield
    except Exception:
        if stalled:
            raise stalled[0] from None
        raise
    finally:
        finished.set()


def _blocking_worker(client: Client, workers: dict[str, Any]) -> str | None:
    """A paused worker, if no worker has a task that it can work on.

    One paused worker is enough to stall a run: a shuffle ties tasks to workers.
    """
    paused = [address for address, worker in workers.items() if worker["status"] == "paused"]
    if not paused or any(workers[a]["metrics"]["task_counts"].get("executing") for a in paused):
        return None
    busy = {address for address, keys in client.processing().items() if keys}
    return None if busy.difference(paused) else paused[0]


def _explain(address: str, worker: dict[str, Any]) -> RunError:
    used, limit = worker["metrics"]["memory"], worker["memory_limit"] or 0
    return RunError(
        f"The run stopped, because Dask paused worker {address} at {format_bytes(used)} of its "
        f"{format_bytes(limit)} of memory. Give the workers more memory or fewer threads, or start "
        "them with DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False. Then repeat the command."
    )
