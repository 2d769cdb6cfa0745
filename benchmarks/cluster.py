"""A table far larger than a worker's memory: on a local Dask cluster, and on one machine.

Each fit runs in a process of its own, so that its peak memory is its own.
"""

import logging
import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Table, resident_bytes

WORKERS, WORKER_BYTES = 2, 800_000_000
PART_ROWS = 200_000
PARTS = int(os.environ.get("GAINRATIO_CLUSTER_PARTS", 56))
MB = 1e6


def made_part(seed: int) -> pd.DataFrame:
    """Three floats that are all distinct, nine numbers with few values, and eight of text."""
    random = np.random.default_rng(seed)
    floats = random.standard_normal((3, PART_ROWS))
    counts = random.poisson(20, (9, PART_ROWS)).astype(float)
    sizes = (2, 3, 4, 5, 8, 12, 20, 50)
    codes = [random.integers(0, size, PART_ROWS) for size in sizes]
    score = floats[0] + floats[1] * (codes[1] == 0) + (counts[0] - 20) / 6 + np.cos(codes[4])
    score += 0.5 * (counts[1] > 22) + 0.2 * random.standard_normal(PART_ROWS)
    counts[1, random.random(PART_ROWS) < 0.02] = np.nan
    columns = {f"x{k}": column for k, column in enumerate((*floats, *counts))}
    for k, (size, column) in enumerate(zip(sizes, codes, strict=True)):
        values = pd.Categorical.from_codes(column, [f"value {v}" for v in range(size)])
        columns[f"t{k}"] = pd.Series(values).astype("str")
    return pd.DataFrame({**columns, "class": score > 0})


def write_part(folder: str, seed: int) -> int:
    """Returns its bytes as a data frame."""
    frame = made_part(seed)
    frame.to_parquet(Path(folder, f"{seed:04}.parquet"), index=False)
    return int(frame.memory_usage(deep=True).sum())


def usage() -> tuple[float, float]:
    """This process's peak resident bytes and its CPU seconds."""
    return resident_bytes()[1], time.process_time()


def fit(frame) -> tuple[float, object]:
    from gainratio import C45Classifier

    start = time.perf_counter()
    model = C45Classifier().fit(frame.drop(columns="class"), frame["class"])
    return time.perf_counter() - start, model


def on_one_machine(folder: str):
    start = time.perf_counter()
    frame = pd.read_parquet(folder)
    reading = time.perf_counter() - start
    seconds, model = fit(frame)
    return reading + seconds, model, {"the one process": (*usage(), 0, 0)}


def worker_usage(dask_worker) -> tuple[float, ...]:
    spilled = sum(
        amount
        for (label, unit), amount in dask_worker.data.cumulative_metrics.items()
        if (label, unit) == ("disk-write", "bytes")
    )
    return *usage(), dask_worker.transfer_outgoing_bytes_total, spilled


def on_cluster(folder: str):
    import dask.dataframe as dd
    from distributed import Client

    from gainratio.cluster.connection import local_cluster

    settings = {"n_workers": WORKERS, "threads_per_worker": 1, "memory_limit": WORKER_BYTES}
    with (
        local_cluster(silence_logs=logging.ERROR, **settings) as cluster,
        Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        seconds, model = fit(dd.read_parquet(folder))
        if client.run(os.getpid) != workers:
            raise RuntimeError("a worker was restarted, so it did not stay under its limit")
        by_worker = enumerate(client.run(worker_usage).values(), 1)
        processes = {f"worker {number}": figures for number, figures in by_worker}
    return seconds, model, {**processes, "caller and scheduler": (*usage(), 0, 0)}


def compile_kernels() -> None:
    """No fit should wait for the compiler, nor should its memory count against a worker."""
    import dask
    import dask.dataframe as dd

    with dask.config.set({"scheduler": "sync", "gainratio.handoff-rows": PART_ROWS // 4}):
        fit(dd.from_pandas(made_part(0), 2))


def run() -> Iterator[Table]:
    spawn = multiprocessing.get_context("spawn")

    def alone(function, *arguments):
        with ProcessPoolExecutor(1, spawn) as pool:
            return pool.submit(function, *arguments).result()

    with TemporaryDirectory(prefix="gainratio-") as folder:
        with ProcessPoolExecutor(WORKERS, spawn) as pool:
            size = sum(pool.map(write_part, [folder] * PARTS, range(PARTS)))
        alone(compile_kernels)
        fits = {"cluster": alone(on_cluster, folder), "one machine": alone(on_one_machine, folder)}
    models = [model for _, model, _ in fits.values()]
    if models[0].to_text() != models[1].to_text():
        raise RuntimeError("the cluster's tree differs from that of one machine")
    table = Table(
        f"{PARTS * PART_ROWS:,} rows of 20 columns from Parquet: {size / MB:,.0f} MB in pandas, "
        f"{size / WORKER_BYTES:.1f} times a worker's limit of {WORKER_BYTES / MB:,.0f} MB",
        ["fit", "seconds", "process", "peak MB", "CPU seconds", "MB sent", "MB put on disk"],
        note=f"The trees are the same: {models[0].get_n_leaves():,} leaves, "
        f"depth {models[0].get_depth()}. Times include reading the files.",
    )
    for name, (seconds, _, processes) in fits.items():
        for place, (process, (peak, cpu, sent, spilled)) in enumerate(processes.items()):
            lead = ["", ""] if place else [name, seconds]
            table.rows.append(
                [*lead, process, round(peak / MB), cpu, round(sent / MB), round(spilled / MB)]
            )
    yield table
