"""Compiles every entry point for a generic processor: `python build_kernels.py FOLDER`.

Only a call tells an entry point's argument types. So the product is first put through its paces on
a small table, interpreted. A new entry point that no step here reaches fails a test.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np

import gainratio
from gainratio._runtime import store
from gainratio._runtime.jit import EntryPoint, forced
from gainratio._runtime.machine_code import Processor
from gainratio._runtime.signatures import Signature, signature_of
from gainratio._runtime.threads import Workers, usable_cores
from gainratio.cli.main import main
from gainratio.model.options import ALGORITHMS, OPTIONS, SWITCH, Options, OptionSetting
from gainratio.workflow.loading import Reading, load_training

N_ROWS = 120
MOST_PROCESSES = 4
"""Each takes a few hundred megabytes, and the largest kernel sets the time from there on."""


class Job(NamedTuple):
    module: str
    name: str
    signature: Signature


def entry_points() -> list[EntryPoint[..., Any]]:
    package, found = Path(gainratio.__file__).parent, {}
    for path in sorted(package.rglob("*.py")):
        if "@EntryPoint" in path.read_text(encoding="utf-8"):
            parts = path.relative_to(package.parent).with_suffix("").parts
            members = vars(import_module(".".join(parts).removesuffix(".__init__"))).values()
            found |= dict.fromkeys(each for each in members if isinstance(each, EntryPoint))
    return list(found)


def find_jobs() -> list[Job]:
    """A job for each signature that an entry point is called with."""
    jobs: dict[Job, None] = {}

    def recorded(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            jobs[Job(function.__module__, function.__name__, signature_of(arguments))] = None
            return function(*arguments)

        return call

    functions = {entry: entry.function for entry in entry_points()}
    try:
        for entry, function in functions.items():
            entry.function = recorded(function)
        with forced("interpreted"), tempfile.TemporaryDirectory() as folder:
            _use_the_product(Path(folder))
    finally:
        for entry, function in functions.items():
            entry.function = function
    return list(jobs)


def _use_the_product(folder: Path) -> None:
    table, model = folder / "table.csv", folder / "model.json"
    _write_table(table)
    for algorithm in ALGORITHMS:
        switches = [
            OptionSetting(name).as_flag()
            for name, option in OPTIONS.items()
            if option.domain is SWITCH and algorithm in option.algorithms and not option.pruning
        ]
        for flags in ([], switches) if switches else ([],):
            _command("train", table, "--algorithm", algorithm, "--output", model, *flags)
            _command("predict", model, table)
    _command("train", table, "--pruning", "reduced_error", "--output", model)
    _command("explain", model, table, "--row", "1")
    # Only many rules for one class lead to annealing.
    lookup = folder / "lookup.csv"
    lines = [f"key {key},{key % 3 == 0}" for key in range(36)]
    lookup.write_text("\n".join(["key,class", *lines * 4]), encoding="utf-8")
    _command("train", lookup, "--algorithm", "rules", "--annealing")
    if find_spec("distributed"):
        _train_as_on_a_cluster(table)


def _write_table(path: Path) -> None:
    """Numbers with many and with few values, categories, gaps, and a noisy class."""
    random = np.random.default_rng(0)
    many, few = random.normal(size=N_ROWS).round(4), random.integers(4, size=N_ROWS)
    colour = random.choice(["red", "green", "blue", "grey"], N_ROWS)
    score = np.abs(many) + (few > 1) + (colour == "red") + random.normal(0, 0.4, N_ROWS)
    cells = np.column_stack([many, few, colour])
    cells[random.random(cells.shape) < 0.1] = ""
    rows = np.column_stack([cells, np.where(score > np.median(score), "yes", "no")])
    lines = ["many,few,colour,class", *map(",".join, rows)]
    path.write_text("\n".join(lines), encoding="utf-8")


def _command(*words: object) -> None:
    with (
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(StringIO()) as messages,
    ):
        status = main(list(map(str, words)))
    if status:
        raise RuntimeError(f"the command {words} failed: {messages.getvalue()}")


def _train_as_on_a_cluster(table: Path) -> None:
    import dask.config

    from gainratio.cluster.connection import HANDOFF_SETTING
    from gainratio.cluster.partitions import Partitions
    from gainratio.cluster.tasks import shared
    from gainratio.cluster.training import train

    cases = load_training(table, Reading()).cases
    with dask.config.set({"scheduler": "synchronous", HANDOFF_SETTING: N_ROWS // 8}):
        train(Partitions.of([shared(cases)]), Options(), Workers(1), None)


def compile_job(job: Job, folder: Path) -> None:
    from gainratio._runtime.compiler import compile_entry

    function = getattr(import_module(job.module), job.name).function
    code = compile_entry(function, job.signature, Processor.generic())
    code.write(folder / store.shipped_name(function, job.signature))


def _keep_code_branchless() -> None:
    """For a generic x86, LLVM turns conditional moves into branches, which slows a search sixfold.

    The setting holds for the whole process, so it is not made in a user's.
    """
    if llvm.get_process_triple().startswith("x86_64"):
        llvm.set_option("gainratio", "-x86-cmov-converter=false")


def compile_all(jobs: list[Job], folder: Path) -> None:
    # Numba reads these as it is imported, and tunes its code by them.
    processor = Processor.generic()
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    os.environ.update(NUMBA_CPU_NAME=processor.name, NUMBA_CPU_FEATURES=processor.features)
    largest_first = sorted(jobs, key=lambda job: -len(job.signature))
    n_processes = min(usable_cores(), MOST_PROCESSES)
    with ProcessPoolExecutor(n_processes, get_context("spawn"), _keep_code_branchless) as pool:
        list(pool.map(compile_job, largest_first, [folder] * len(jobs)))


if __name__ == "__main__":
    compile_all(find_jobs(), Path(sys.argv[1]))
