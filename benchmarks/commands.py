"""Whole processes: how soon the commands answer, a first run, and `train` on a large file."""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import Table, seconds
from benchmarks.tables import load
from gainratio.model.options import ALGORITHMS

GAINRATIO = str(Path(sys.executable).with_name("gainratio"))
LARGE_ROWS = 1_000_000
FIRST_RUN_ROWS = (1_000, 7_000, 50_000)
USUAL_SCRIPT = """
import sys, pandas as pd
from sklearn.tree import DecisionTreeClassifier
table = pd.read_csv(sys.argv[1])
tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
tree.fit(table.drop(columns="class"), table["class"])
"""
PEERS = {
    "YDF": """
import sys, polars as pl, ydf
table = pl.read_csv(sys.argv[1])
ydf.CartLearner(label="class", max_depth=-1, min_examples=2).train(table, verbose=0)
""",
    "scikit-learn": """
import sys, polars as pl
from sklearn.tree import DecisionTreeClassifier
table = pl.read_csv(sys.argv[1])
tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
tree.fit(table.drop("class").to_numpy(), table["class"].rank("dense").to_numpy())
""",
}


def run() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        yield _start_up(Path(folder))
        yield _first_runs(Path(folder))
        yield from _large_file(Path(folder), LARGE_ROWS)


def _process(folder: Path, *command: str, timeout: float | None = None, **variables: str) -> None:
    """Bytecode is kept, as it is once pip has installed a package."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = {"input": b"", "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(command, cwd=folder, env=environment, timeout=timeout, check=True, **quiet)


def _start_up(folder: Path) -> Table:
    def timed(*command: str) -> float:
        empty = {"GAINRATIO_CACHE_DIR": str(folder / "no kernels")}
        _process(folder, *command, **empty)
        return seconds(lambda: _process(folder, *command, **empty))

    _process(folder, GAINRATIO, "examples")
    yardstick = timed(sys.executable, "-c", "import sklearn.tree")
    table = Table(
        "Start-up, whole process",
        ["Command", "Seconds", "Share of `import sklearn.tree`"],
        [["`import sklearn.tree`", yardstick, 1.0]],
        "The table has 14 rows, and no kernel has been compiled.",
    )
    for line in (
        "train tennis.csv -o tennis.json",
        "predict tennis.json tennis.csv",
        "show tennis.json",
        "consult tennis.json",
        "--help",
    ):
        ours = timed(GAINRATIO, *line.split())
        table.rows.append([f"`gainratio {line}`", ours, ours / yardstick])
    return table


def _floats(n_rows: int) -> pl.DataFrame:
    frame, labels = load("floats", n_rows)
    return pl.from_pandas(frame.round(5).assign(**{"class": labels}))


def _first_runs(folder: Path) -> Table:
    """From a built wheel, since a checkout has no compiled kernels."""
    site, checkout = str(folder / "site"), str(Path(__file__).parent.parent)
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps")
    subprocess.run([*pip, "--target", site, checkout], check=True)

    def first_run(*command: str) -> None:
        with tempfile.TemporaryDirectory() as home:
            _process(folder, *command, PYTHONPATH=site, HOME=home, GAINRATIO_CACHE_DIR=f"{home}/c")

    def timed(*command: str) -> float:
        first_run(*command)  # writes the bytecode
        return seconds(lambda: first_run(*command))

    table = Table(
        "The first run after an install, whole process",
        ["Rows", "Command", "Seconds", "pandas and scikit-learn, s", "Ratio"],
        note="Each run has an empty home and cache. The file has 20 columns of floats, and the "
        "script reads it with pandas and fits scikit-learn's tree.",
    )
    for n_rows in FIRST_RUN_ROWS:
        _floats(n_rows).write_csv(folder / "first.csv")
        script = timed(sys.executable, "-c", USUAL_SCRIPT, "first.csv")
        for name in ALGORITHMS:
            ours = timed(GAINRATIO, "train", "first.csv", "-a", name, "-o", f"{name}.json")
            table.rows.append([n_rows, f"`train -a {name}`", ours, script, script / ours])
        ours = timed(GAINRATIO, "predict", "c45.json", "first.csv")
        table.rows.append([n_rows, "`predict`", ours, "", ""])
    return table


def _large_file(folder: Path, n_rows: int) -> Iterator[Table]:
    rows = _floats(n_rows)
    rows.write_csv(folder / "large.csv")
    rows.head(1000).write_csv(folder / "small.csv")

    def ours(line: str) -> float:
        _process(folder, GAINRATIO, *line.split())  # compiles, if this is the first large table
        return seconds(lambda: _process(folder, GAINRATIO, *line.split()))

    def peer(script: str, limit: float) -> float:
        command = (sys.executable, "-c", script)
        _process(folder, *command, "small.csv")
        timeout = None if math.isinf(limit) else limit
        try:
            return seconds(lambda: _process(folder, *command, "large.csv", timeout=timeout))
        except subprocess.TimeoutExpired:
            return math.inf

    training, times = ours("train large.csv -o large.json"), {}
    for name, script in PEERS.items():
        times[name] = peer(script, min(times.values(), default=math.inf))
    fastest = min(times, key=times.get)
    yield Table(
        f"`gainratio train` on a CSV file of {n_rows:,} x 20 floats, whole process",
        ["gainratio, s", "Fastest peer", "Peer, s", "Ratio"],
        [[training, fastest, times[fastest], times[fastest] / training]],
        "A peer's script reads the file with Polars and fits; it is stopped once it is the slower. "
        "gainratio also checks the columns, and evaluates, prints and saves the tree.",
    )
    lines = ("evaluate large.json large.csv", "predict large.json large.csv", "show large.json")
    yield Table(
        "The other commands on that file and its tree",
        ["Command", "Seconds"],
        [[f"`gainratio {line}`", ours(line)] for line in lines],
    )
