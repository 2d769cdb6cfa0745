"""Training on, and scoring, a table in Parquet parts. Only this needs Dask among the commands."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from gainratio._runtime.threads import Workers
from gainratio.cluster.connection import connected
from gainratio.cluster.files import training_partitions
from gainratio.cluster.partitions import Partitions
from gainratio.cluster.tasks import computed, each, shared
from gainratio.cluster.training import train
from gainratio.data.cases import Overview
from gainratio.errors import GainratioError
from gainratio.io.costs import read_costs
from gainratio.io.parts import find_files, top_folder
from gainratio.io.source import Source
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.workflow.loading import Reading
from gainratio.workflow.scoring import score_file
from gainratio.workflow.training import TestFile, Trained

MOST_NOTICES = 10


@dataclass(frozen=True)
class ClusterTables:
    """As `Tables`. The test file, if there is one, is read by this process."""

    training: Partitions
    test: TestFile | None
    notices: list[str]
    costs: Floats | None

    @classmethod
    def load(
        cls, pattern: Path, reading: Reading, test: Path | None, costs: Path | None
    ) -> "ClusterTables":
        training, notices = training_partitions(pattern, reading)
        schema = training.overview.schema
        tested = TestFile.load(test, schema, reading) if test else None
        notices += tested.loaded.about_file if tested else []
        matrix = read_costs(costs, schema) if costs else None
        return cls(training, tested, notices, matrix)

    @property
    def overview(self) -> Overview:
        return self.training.overview

    def train(self, options: Options, workers: Workers) -> Trained:
        in_tasks = replace(workers, n_jobs=1)
        model = train(self.training, options, in_tasks, self.costs)
        return Trained.of(model, self.training.evaluate(model), None, self.test, workers)


def score_parts(
    model: Model,
    pattern: Path,
    output: Path,
    reading: Reading,
    scheduler: str,
    n_jobs: int | None,
    n_reasons: int = 0,
) -> list[str]:
    """Write a Parquet file for each input file, under its name in a new folder. Returns notices."""
    files = find_files(pattern)
    top = top_folder(pattern)
    jobs: dict[Path, Source] = {}
    with _new_folder(output) as folder, connected(scheduler, n_jobs):
        for file in files:
            name = file.path.relative_to(top)
            path = folder / (name if name.suffix == ".parquet" else f"{name}.parquet")
            path.parent.mkdir(parents=True, exist_ok=True)
            if jobs.setdefault(path, file) is not file:
                raise GainratioError(f"{file.name} and {jobs[path].name} would share one output")
        pairs = (shared((file, path)) for path, file in jobs.items())
        by_file = computed(each(_score, pairs, model, reading, n_reasons))
        for stray in set(folder.rglob("*.parquet")) - set(jobs):  # left by a worker that died
            stray.unlink()
    notices = [
        f"{file.name}: {notice}" for file, own in zip(files, by_file, strict=True) for notice in own
    ]
    if (n_more := len(notices) - MOST_NOTICES) > 0:
        notices[MOST_NOTICES:] = [f"and {n_more:,} more like these"]
    return notices


def _score(files: tuple[Source, Path], model: Model, reading: Reading, n_reasons: int) -> list[str]:
    return score_file(model, *files, reading, Workers(1), n_reasons)


@contextmanager
def _new_folder(output: Path) -> Iterator[Path]:
    """A folder that takes the name `output` only once it is complete."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise GainratioError(f"{output} exists already; give -o the name of a new or empty folder")
    if not output.parent.is_dir():
        raise GainratioError(f"cannot write {output}: there is no folder {output.parent}")
    target = output.resolve()
    folder = target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}")
    folder.mkdir()
    try:
        yield folder
        folder.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
