"""What a job tells its user while it runs, on the `ppidask` logger. The CLI shows it on stderr."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("ppidask")


@contextmanager
def stage(name: str, timings: dict[str, float]) -> Iterator[None]:
    """Announce a stage, and add its seconds to `timings`."""
    started = time.perf_counter()
    advance(name, 0, 1)
    yield
    seconds = time.perf_counter() - started
    timings[name] = round(timings.get(name, 0) + seconds, 3)
    log.info("%-28s %6.1f s", name, seconds)


def advance(name: str, done: int, total: int) -> None:
    """Report how far a stage or a download has come."""
    log.debug("%s: %d of %d", name, done, total, extra={"progress": (name, done, total)})
