"""What a job tells its user while it runs, on the `ppidask` logger. The CLI shows it on stderr."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("ppidask")


@contextmanager
def stage(name: str, timings: dict[str, float]) -> Iterator[None]:
    """Announce a stage, and add its seconds to `timings`, less those of the stages within it."""
    started, counted = time.perf_counter(), sum(timings.values())
    advance(name, 0, 1)
    yield
    seconds = max(time.perf_counter() - started - (sum(timings.values()) - counted), 0)
    timings[name] = round(timings.get(name, 0) + seconds, 3)
    log.info("%-28s %6.1f s", name, seconds)


def advance(name: str, done: int, total: int) -> None:
    """Report how far a stage or a download has come."""
    log.debug("%s: %d of %d", name, done, total, extra={"progress": (name, done, total)})
