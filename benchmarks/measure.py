"""Time a command as a user would run it, and weigh all of its processes together.

python benchmarks/measure.py ppidask demo
"""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

PPIDASK = (sys.executable, "-m", "ppidask")
SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Measurement:
    """`peak_bytes` sums resident memory, so pages that processes share count once for each."""

    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    stdout: str
    stderr: str

    @property
    def peak_gib(self) -> float:
        return self.peak_bytes / 2**30

    def __str__(self) -> str:
        return f"{self.wall_seconds:.2f} s, {self.cpu_seconds:.2f} CPU-s, {self.peak_gib:.2f} GiB"


def measure(
    command: Sequence[object], cwd: os.PathLike | None = None, env: Mapping[str, str] | None = None
) -> Measurement:
    """Run a command to its end, with `env` added to the environment. Raises if it fails."""
    arguments = [str(argument) for argument in command]
    ended = threading.Event()
    samples = [0]

    def sample(pid: int) -> None:
        while not ended.wait(SAMPLE_SECONDS):
            samples.append(resident_bytes(pid))

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(
            arguments, stdout=out, stderr=err, cwd=cwd, env={**os.environ, **(env or {})}
        )
        sampler = threading.Thread(target=sample, args=(process.pid,), daemon=True)
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - started
        ended.set()
        sampler.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read(), err.read()
    if process.returncode:
        raise RuntimeError(f"{' '.join(arguments)} exited {process.returncode}:\n{stderr}")
    # The kernel's record of the largest process catches a spike between two samples. A child
    # starts with its parent's record, so only a higher one is its own.
    is_own = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    largest = is_own * usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measurement(
        wall_seconds, usage.ru_utime + usage.ru_stime, max(largest, *samples), stdout, stderr
    )


def resident_bytes(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


if __name__ == "__main__":
    print(measure(sys.argv[1:]))
