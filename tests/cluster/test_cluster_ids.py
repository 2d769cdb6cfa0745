"""Ids, leaks and numbers held as text are told on a cluster as on one machine."""

import numpy as np
import pandas as pd
import pytest
from made_tables import assert_same_fit, fitted, partitioned

from gainratio import C45Classifier, GainratioWarning, load
from gainratio.cli.main import main

pytestmark = pytest.mark.usefixtures("in_this_process")
N = 120
ROWS = np.arange(N)
SHUFFLED = np.random.default_rng(0).permutation(N)


def table(name, values):
    return pd.DataFrame({"noise": ROWS % 7, name: values, "class": ROWS >= 50})


@pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("lfd", SHUFFLED + 1, "ignored"),
        ("order_id", SHUFFLED * 13.0, "ignored"),
        ("order_id", ROWS % 40, "number"),
        ("age", ROWS, "number"),
        ("paid", ["?", *map(str, ROWS[1:] // 2)], "number"),
        ("id", list(map(str, ROWS)), "ignored"),
        ("month", pd.period_range("2001-01", periods=N, freq="M"), "date"),
        ("ratio", np.float32(ROWS // 10 / 10), "number"),
    ],
)
def test_a_column_is_told_by_the_whole_table(name, values, kind):
    found = assert_same_fit(C45Classifier(), table(name, values), [40, 80], 50)
    assert found.model_.schema.attributes[1].kind == kind


def test_an_id_that_is_kept_is_noted_as_a_leak():
    with pytest.warns(GainratioWarning, match="'id': it alone decides the class"):
        found = fitted(C45Classifier(numeric_features=["id"]), partitioned(table("id", ROWS), [40]))
    assert found.get_n_leaves() == 2


def test_the_command_leaves_out_an_id_until_it_is_kept(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = table("id", ROWS * 3)
    for start in (0, 60):
        frame[start : start + 60].to_parquet(f"{start}.parquet", index=False)
    command = ["train", "*.parquet", "-o", "m.json", "--scheduler", cluster.scheduler_address]
    assert main(command) == 0
    assert "it numbers the rows (--numeric id keeps it)" in capsys.readouterr().out
    assert main([*command, "--numeric", "id"]) == 0
    assert "it alone decides the class" in capsys.readouterr().out
    assert load("m.json").get_n_leaves() == 2
