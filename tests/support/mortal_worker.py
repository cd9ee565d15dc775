"""A Dask preload. A file `die-at-NAME` in the working folder kills one worker in a NAME task."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from distributed import WorkerPlugin


class Mortal(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if finish == "executing" and isinstance(key, tuple) and key[-1]:  # not the stage's first
            for order in Path().glob("die-at-*"):
                if key[0].startswith(order.name.removeprefix("die-at-")):
                    with suppress(FileNotFoundError):  # another worker took the order
                        order.unlink()
                        os.kill(os.getpid(), signal.SIGKILL)


async def dask_setup(worker):
    await worker.plugin_add(plugin=Mortal(), name="mortal")
