"""Reaching a cluster, and sizing the work to its workers."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any

import dask.config
from dask.base import get_scheduler
from distributed import Client, KilledWorker, LocalCluster
from distributed.system import MEMORY_LIMIT

from gainratio._runtime.threads import usable_cores
from gainratio.cluster.blocks import HANDOFFS_PER_BLOCK
from gainratio.data.cases import Overview
from gainratio.errors import GainratioError

LOCAL = "local"
HANDOFF_SETTING = "gainratio.handoff-rows"
LIBRARY_BYTES = 330e6
"""What a worker needs for Dask, pandas, Arrow and Numba."""
TASK_SHARE = 0.2
"""Of a worker's limit. Dask's own data fills it to 0.7, and at 0.95 the worker is killed."""
LEAST_WORKER_BYTES = 750e6
"""With less, Dask would pause for good a worker that has had to compile the kernels."""
BYTES_PER_CASE, BYTES_PER_VALUE = 160, 32
"""About the local engine's peak, with the pieces that the cases came in."""
BYTES_PER_KEPT_VALUE = 20
"""The encoded cases, their blocks, and one exchange of those."""
LEAST_SHARED_ROWS = 100_000
"""A node this small is not worth dividing for the sake of idle workers."""
LOCAL_WORKER_BYTES = 2e9
CONNECT_SECONDS = 10


def local_cluster(**settings: Any) -> LocalCluster:
    """On loopback only, with no dashboard."""
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **settings,
    )


@contextmanager
def connected(scheduler: str, n_jobs: int | None) -> Iterator[None]:
    """For a command. `scheduler` is an address, or LOCAL for `n_jobs` new worker processes."""
    # A fault reaches the user as one line. Abandoned tasks are logged only as they are collected.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    logging.disable()
    with ExitStack() as stack:
        stack.callback(logging.disable, logging.NOTSET)
        address = stack.enter_context(_on_each_core(n_jobs)) if scheduler == LOCAL else scheduler
        try:
            # A default client would stay the default even if it failed to connect.
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GainratioError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        stack.callback(client.close)
        try:
            with client.as_current(), on_current_cluster():
                yield
        except CancelledError:
            raise GainratioError(f"the Dask scheduler at {scheduler} stopped answering") from None


def _on_each_core(n_jobs: int | None) -> LocalCluster:
    n_workers = n_jobs or max(1, min(usable_cores(), int(MEMORY_LIMIT / LOCAL_WORKER_BYTES)))
    return local_cluster(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit=MEMORY_LIMIT // n_workers,
        silence_logs=logging.CRITICAL,
        # Ctrl-C reaches the workers too, which this process stops without their tracebacks.
        preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
    )


@contextmanager
def on_current_cluster() -> Iterator[None]:
    """Without a client, Dask works in this process."""
    if client := _client():
        _require_able(client)
    try:
        # A large tree travels in the graph, from which Dask can send it again if a worker is lost.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            yield
    except KilledWorker as error:
        raise GainratioError(
            f"workers died {error.allowed_failures + 1} times on one task, probably for lack "
            f"of memory: use smaller partitions, or lower Dask's setting {HANDOFF_SETTING}"
        ) from error


def require_room(n_rows: int, n_columns: int) -> None:
    if not _client() and n_rows * n_columns * BYTES_PER_KEPT_VALUE > MEMORY_LIMIT:
        raise GainratioError(
            f"{n_rows:,} rows do not fit this process's memory: start a distributed.Client first, "
            "whose workers keep the rest on disk"
        )


def _client() -> Client | None:
    client = getattr(get_scheduler(), "__self__", None)
    return client if isinstance(client, Client) else None


def _require_able(client: Client) -> None:
    found: Any = client.get_versions(packages=["gainratio"])
    own = found["client"]["packages"]["gainratio"]
    for name, about in {"the scheduler": found["scheduler"], **found["workers"]}.items():
        if (release := about["packages"]["gainratio"]) != own:
            has = f"gainratio {release}" if release else "no gainratio"
            raise GainratioError(f"{name} has {has}, and needs {own} as this process has")
    for name, worker in client.scheduler_info(n_workers=-1)["workers"].items():
        if 0 < (limit := worker["memory_limit"] or 0) < LEAST_WORKER_BYTES:
            raise GainratioError(
                f"the worker {name} may use {limit / 1e6:,.0f} MB of memory, "
                f"and needs at least {LEAST_WORKER_BYTES / 1e6:,.0f} MB"
            )


def _workers() -> list[tuple[float, int]]:
    """Each worker's memory limit and threads."""
    if not (client := _client()):
        return [(MEMORY_LIMIT, usable_cores())]
    while not (workers := client.scheduler_info(n_workers=-1)["workers"].values()):
        client.wait_for_workers(1)
    return [(worker["memory_limit"] or MEMORY_LIMIT, worker["nthreads"]) for worker in workers]


def rows_per_task(n_values: int) -> int:
    """How many rows of this many values fit a thread of the smallest worker."""
    room = min(
        min(TASK_SHARE * limit, (limit - LIBRARY_BYTES) / 3) / threads
        for limit, threads in _workers()
    )
    per_row = BYTES_PER_CASE + BYTES_PER_VALUE * n_values
    return max(1, int(room / per_row))


def handoff_rows(overview: Overview) -> int:
    """The most cases that one task gathers. It never changes the model."""
    if (chosen := dask.config.get(HANDOFF_SETTING, None)) is not None:
        if not isinstance(chosen, Integral) or int(chosen) < 1:
            raise GainratioError(
                f"{HANDOFF_SETTING} must be a whole number from 1 up, not {chosen!r}"
            )
        return int(chosen)
    schema, n_threads = overview.schema, sum(threads for _, threads in _workers())
    n_columns = sum(each.is_continuous or each.is_categorical for each in schema.attributes)
    fair_share = max(LEAST_SHARED_ROWS, overview.n_rows // (HANDOFFS_PER_BLOCK * n_threads))
    # A growing tree has class counts for about as many nodes as it has cases.
    return min(rows_per_task(n_columns + len(schema.classes) // 2), fair_share)
