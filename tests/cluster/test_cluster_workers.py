"""On a real cluster of worker processes."""

import os
import signal
import subprocess
import sys

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, WorkerPlugin
from made_tables import assert_same_fit, assert_same_model, fitted, handoff, mixed_table
from sklearn.model_selection import GridSearchCV, cross_val_score

from gainratio import C45Classifier, GainratioError
from gainratio.cluster.connection import local_cluster


@pytest.mark.parametrize(
    ("ends", "handoff_rows", "gaps"),
    [([], None, 0.08), ([0, 400, 400, 1500], 400, 0.08), (range(100, 1500, 200), 300, 0)],
    ids=["one partition", "empty partitions", "many partitions"],
)
def test_the_same_tree_as_on_one_machine(client, ends, handoff_rows, gaps):
    frame = mixed_table(1500, gaps=gaps)
    assert_same_fit(C45Classifier(), frame, ends, handoff_rows, weighted=True)


class Largest(WorkerPlugin):
    """Keeps the size of the largest result of a task."""

    def setup(self, worker):
        self.worker, worker.largest = worker, 0

    def transition(self, key, start, finish, **_):
        if finish == "memory":
            self.worker.largest = max(self.worker.largest, self.worker.state.tasks[key].nbytes)


def made_partition(seed, n_rows=50_000):
    x = np.random.default_rng(seed).random(n_rows)
    return pd.DataFrame({"x": x, "class": x > 0.3})


def test_no_task_gathers_a_column_of_distinct_values(client):
    parts = dd.from_map(made_partition, range(12))
    client.register_plugin(Largest(), name="largest")
    with handoff(25_000):
        found = fitted(C45Classifier(), parts)
    largest = client.run(lambda dask_worker: dask_worker.largest)
    client.unregister_worker_plugin("largest")
    assert 0 < max(largest.values()) < 12 * 50_000 * 8 / 3
    assert_same_model(found, fitted(C45Classifier(), parts.compute()))


class Mortal(WorkerPlugin):
    """Each worker process ends abruptly in its n-th task, until the deaths are used up."""

    def __init__(self, folder, n_tasks):
        self.folder, self.n_tasks = folder, n_tasks

    def transition(self, key, start, finish, **_):
        self.n_tasks -= finish == "executing"
        if not self.n_tasks:
            for death in self.folder.iterdir():
                death.unlink(missing_ok=True)
                os.kill(os.getpid(), signal.SIGKILL)


def test_killed_workers_change_nothing(client, tmp_path):
    for death in "ab":
        (tmp_path / death).touch()
    before = set(client.run(os.getpid).values())
    client.register_plugin(Mortal(tmp_path, 150), name="mortal")
    assert_same_fit(C45Classifier(), mixed_table(1500), [300, 900], 400, weighted=True)
    client.wait_for_workers(2)
    client.unregister_worker_plugin("mortal")
    assert not list(tmp_path.iterdir())
    assert set(client.run(os.getpid).values()) != before


def test_a_fault_in_one_partition_reaches_the_caller(client):
    frame = mixed_table(100)
    frame.loc[90, "weight"] = -1
    with pytest.raises(GainratioError, match="the weight must hold finite numbers from 0 up"):
        fitted(C45Classifier(), dd.from_pandas(frame, 3), weighted=True)


def test_rows_keep_their_labels_through_a_shuffle(client):
    frame = mixed_table(600)
    shuffled = dd.from_pandas(frame, 4).shuffle("count")
    assert_same_model(fitted(C45Classifier(), shuffled), fitted(C45Classifier(), frame))


def test_predictions_are_made_on_the_workers(client):
    frame = mixed_table(300)
    model = fitted(C45Classifier(), frame)
    found = model.predict_proba(dd.from_pandas(frame, 3)).compute()
    np.testing.assert_array_equal(found, model.predict_proba(frame))


def test_cross_validation_and_grid_search_through_joblib(client):
    frame = mixed_table(300)
    X, y = frame.iloc[:, :-2], frame["class"]

    def scores():
        search = GridSearchCV(C45Classifier(), {"confidence": [0.05, 0.5]}, cv=2, n_jobs=-1)
        folds = cross_val_score(C45Classifier(), X, y, cv=3, n_jobs=-1)
        return [*folds, *search.fit(X, y).cv_results_["mean_test_score"]]

    def n_tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = n_tasks_run()
    with joblib.parallel_config(backend="dask"):
        on_cluster = scores()
    assert n_tasks_run() > before
    with joblib.parallel_config(backend="sequential"):
        assert on_cluster == scores()


def test_without_a_client_the_calling_process_does_the_work():
    assert_same_fit(C45Classifier(), mixed_table(300), [100], 200)


def test_without_a_client_a_table_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("gainratio.cluster.connection.MEMORY_LIMIT", 10_000)
    with pytest.raises(GainratioError, match=r"start a distributed\.Client first"):
        fitted(C45Classifier(), dd.from_pandas(mixed_table(300), 2))


def test_a_worker_with_too_little_memory_is_refused():
    with (
        local_cluster(n_workers=1, processes=False, memory_limit="300MB") as small,
        Client(small),
        pytest.raises(GainratioError, match="may use 300 MB of memory, and needs at least 750"),
    ):
        fitted(C45Classifier(), dd.from_pandas(mixed_table(30), 2))


def test_nothing_imports_dask_until_it_is_needed(examples):
    script = (
        "import sys, gainratio, gainratio.cli.main as cli\n"
        "gainratio.C45Classifier().fit([[0], [1]], [0, 1]).predict([[0]])\n"
        f"assert cli.main(['train', {str(examples / 'tennis.csv')!r}]) == 0\n"
        "assert not {'dask', 'distributed', 'gainratio.cluster'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
