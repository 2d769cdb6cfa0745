import json
import shutil
import sys
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from gainratio.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """The results without their alignment."""
        return " ".join(self.out.split())


@pytest.fixture(autouse=True)
def folder(tmp_path, examples, monkeypatch):
    """The working folder, with the examples in it."""
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    return tmp_path


@pytest.fixture
def run(capsys):
    """Run a command line, given without `gainratio`, and check its exit status."""

    def run(line, *more, status=0):
        actual = main([*line.split(), *more])
        result = Result(actual, *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def refusal(run):
    """The one line with which a command line is refused."""

    def refusal(line, *more, status=1):
        result = run(line, *more, status=status)
        assert (result.out, result.err.count("\n")) == ("", 1)
        return result.err

    return refusal


@pytest.fixture
def on_terminal(run, monkeypatch):
    """As `run`, with stdout on a terminal of 100 by 30."""

    def on_terminal(line):
        with monkeypatch.context() as patch:
            patch.setattr(sys.stdout, "isatty", lambda: True)
            for name, value in {"COLUMNS": "100", "LINES": "30", "TERM": "xterm"}.items():
                patch.setenv(name, value)
            return run(line)

    return on_terminal


@pytest.fixture
def tennis(run):
    run("train tennis.csv -o tennis.json")


@pytest.fixture
def noisy(folder):
    """noisy.csv and held.csv: gaps in every attribute, and a class that they half explain."""
    random, n = np.random.default_rng(0), 300
    size, colour = random.normal(size=n).round(2), random.choice(["red", "green", "blue"], n)
    sold = size + (colour == "red") + random.normal(size=n) > 0.5
    table = pl.DataFrame({"size": size, "colour": colour, "noise": random.integers(0, 50, n)})
    table = table.select(
        pl.when(pl.Series(random.random(n) > 0.15)).then(c).alias(c) for c in table.columns
    )
    table = table.with_columns(sold=pl.Series(np.where(sold, "yes", "no")))
    table[:200].write_csv("noisy.csv")
    table[200:].write_csv("held.csv")
