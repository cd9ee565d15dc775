"""Start a cluster on this machine, or reach a running one."""

import gc
import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Scheduler, Worker
from distributed.comm import inproc
from threadpoolctl import threadpool_limits

from ppidask.errors import InputError
from ppidask.locations import redact_message
from ppidask.progress import log

LOOPBACK = "127.0.0.1"
DASHBOARD_PORT = 8787

# Nearly all of a worker's memory is the model and the running tasks' arrays, which cannot spill.
# A paused worker would wait for ever, and the profiler takes the GIL a hundred times a second.
_LOCAL_SETTINGS = {
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.tick.limit": "1h",
}
_LEAVE_CTRL_C_TO_THE_CLIENT = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"


@contextmanager
def connect(
    client: Client | None = None, workers: int | None = None, scheduler: str | None = None
) -> Iterator[Client]:
    """The given client, which stays open; one for `scheduler`; or one for a new LocalCluster.

    The LocalCluster has one threaded worker inside this process, or `workers` processes.
    """
    options = {"client=": client, "--workers": workers, "--scheduler": scheduler}
    if len(given := [name for name, value in options.items() if value is not None]) > 1:
        raise InputError(f"{' and '.join(given)} each say where to compute. Give only one.")
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be 1 or more, not {workers}.")
    with ExitStack() as stack:
        if client is None:
            client = _reach(scheduler, stack) if scheduler else _start(workers, stack)
            if link := client.dashboard_link:
                log.info("Dashboard: %s", link)
        if is_in_process(client):
            # Dask's threads already fill the cores. Worker processes get this from their nanny.
            stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield client


def is_in_process(client: Client) -> bool:
    """Whether the workers are threads of this process."""
    return bool(client.scheduler and str(client.scheduler.address).startswith("inproc://"))


def _reach(address: str, stack: ExitStack) -> Client:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Mismatched versions")  # preflight says it plainly
            client = Client(address)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = str(error)
    else:
        stack.callback(client.close)
        return client
    # Collected later, the half-made client could wait on a lock that the next one's start holds.
    gc.collect()
    raise InputError(
        redact_message(f"Cannot reach a Dask scheduler at {address} ({reason}). ", address)
        + "Check that it is running there. A tls:// address needs Dask's settings "
        "distributed.comm.tls.ca-file, .client.cert and .client.key."
    )


def _start(workers: int | None, stack: ExitStack) -> Client:
    stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
    dask_log = logging.getLogger("distributed")  # a failed task is raised, so it needs no log
    stack.callback(dask_log.setLevel, dask_log.level)
    dask_log.setLevel(logging.CRITICAL)
    shape: dict[str, Any]
    if workers:
        stack.enter_context(_main_left_alone())
        shape = {"n_workers": workers, "threads_per_worker": 1, "host": LOOPBACK}
        shape["preload"] = [_LEAVE_CTRL_C_TO_THE_CLIENT]
    else:
        # In-process addresses hold an IP, which Dask would find from the route to a public host.
        inproc.global_manager._ip = inproc.global_manager._ip or LOOPBACK
        shape = {"n_workers": 1, "threads_per_worker": CPU_COUNT, "worker_class": _InProcessWorker}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Port \d+ is already in use")
        cluster = LocalCluster(
            processes=bool(workers),
            dashboard_address=f"{LOOPBACK}:{DASHBOARD_PORT}",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            **shape,
        )
    stack.enter_context(cluster)
    scheduler: Any = cluster.scheduler
    scheduler.http_application.add_application(_DashboardOnDemand(scheduler))
    client = Client(cluster)
    stack.callback(client.close)
    return client


@contextmanager
def _main_left_alone() -> Iterator[None]:
    """Keep new worker processes from running the user's script, so it needs no `__main__` guard.

    multiprocessing imports the main module again in each process, unless it is named `__main__`.
    """
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec


class _InProcessWorker(Worker):
    """With no address of its own, a plain worker would serve its health page to every network."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["dashboard_address"] = f"{LOOPBACK}:0"
        super().__init__(*arguments, **options)


class _DashboardOnDemand:
    """Mounts Dask's dashboard at the first request for it: Bokeh is slow to import."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    def find_handler(self, request: Any, **options: Any) -> Any:
        from distributed.dashboard.scheduler import connect

        routes = self._scheduler.http_application
        routes.applications.remove(self)
        connect(routes, self._scheduler.http_server, self._scheduler, prefix="/")
        return routes.find_handler(request, **options)
