"""`--scheduler`: Parquet parts are read as one file would be, and scored into a folder."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_tables import handoff, mixed_table

from gainratio.cli.main import main


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts").mkdir()


@pytest.fixture
def run(cluster, capsys):
    """The exit status and standard error of a command; CLUSTER stands for the scheduler's flag."""

    def run(command):
        command = command.replace("CLUSTER", f"--scheduler {cluster.scheduler_address}")
        return main(command.split()), capsys.readouterr().err

    return run


def write(frame, ends=(0, 100, 250)):
    frame = frame[[*frame.columns.drop("class"), "class"]]
    frame.to_parquet("whole.parquet", index=False)
    for place, (start, stop) in enumerate(zip([0, *ends], [*ends, None], strict=True)):
        frame[start:stop].to_parquet(f"parts/{place}.parquet", index=False)


def saved(path):
    """Sums of fractions differ in their last bits."""
    return json.loads(Path(path).read_text(), parse_float=lambda text: float(f"{float(text):.9g}"))


def assert_same_training(run, flags=""):
    assert run(f"train whole.parquet -o one.json {flags}")[0] == 0
    with handoff(200):
        status, said = run(f"train parts/*.parquet -o many.json CLUSTER {flags}")
    assert status == 0, said
    assert saved("many.json") == saved("one.json")
    return said


@pytest.mark.parametrize(
    "flags",
    [
        "--count weight --test whole.parquet",
        "--weight weight --class-weight balanced --ignore noise --categorical count",
        "--target flag --unknown 3 --algorithm id3 --max-depth 3",
    ],
)
def test_the_same_model_as_from_one_file(run, flags):
    write(mixed_table(400))
    assert_same_training(run, flags)


def test_text_is_read_as_in_one_file(run):
    n_rows = 30_000  # more than stand in for a column when its kind is decided
    random = np.random.default_rng(0)
    amount = random.integers(0, 50, n_rows)
    frame = pd.DataFrame(
        {
            "Unnamed: 0": range(n_rows),
            "name": [f"n{k}" for k in range(n_rows)],
            "amount": np.where(amount == 7, "n/a", amount.astype(str)),
            "day": random.choice(["2024-01-05", "2024-03-20"], n_rows),
            "sky": ["sunny "] + ["Fog"] * 3 + ["fog"] + ["Sunny"] * (n_rows - 5),
            "tags": [[1]] * n_rows,
            "class": np.where(amount > 20, "yes", "no").astype(object),
        }
    )
    frame.loc[[10, 11], ["sky", "class"]] = [["unlabelled", None], ["unlabelled", "n/a"]]
    write(frame, [12, 20_000])
    with handoff(20_000):
        assert run("train whole.parquet -o one.json")[0] == 0
        status, said = run("train parts -o many.json CLUSTER")
    assert (status, saved("many.json")) == (0, saved("one.json"))
    assert "left out 2 rows without a class" in said


def test_each_part_may_type_its_columns_by_its_own_values(run):
    parts = [
        pl.DataFrame({"x": [1, 2] * 9, "t": [None] * 18, "class": ["a", "b"] * 9}),
        pl.DataFrame({"t": ["u", "v"] * 9, "x": [2.5, None] * 9, "class": ["b", "a"] * 9}),
    ]
    for place, part in enumerate(parts):
        part.write_parquet(f"parts/{place}.parquet")
    pl.concat(parts, how="diagonal_relaxed").write_parquet("whole.parquet")
    assert_same_training(run)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nothing/*.parquet CLUSTER", "there are no Parquet files at nothing/*.parquet"),
        ("train parts CLUSTER --target noise", "continuous"),
        ("train parts CLUSTER --target nope", "no column 'nope'"),
        ("train parts CLUSTER --count distinct", ".parquet, row "),
        ("train parts CLUSTER -o parts/1.parquet", "is an input of this command"),
        ("train parts CLUSTER --cv 5", "--cv is not supported on a cluster"),
        ("train parts CLUSTER -a rules", "--algorithm rules is not supported on a cluster"),
        ("train parts CLUSTER --soft-thresholds", "--soft-thresholds is not supported"),
        ("train parts CLUSTER --pruning reduced_error", "--pruning reduced_error is not supported"),
        ("train parts CLUSTER --sheet 2", "--sheet is not supported"),
        ("train parts CLUSTER -j 2", "--jobs sets the workers of --scheduler local"),
        ("train parts --scheduler nonsense://", "cannot reach a Dask scheduler"),
        ("predict model.json parts CLUSTER", "give -o a folder"),
    ],
)
def test_refusals_take_one_line(run, command, message):
    write(mixed_table(300))
    status, said = run(command)
    assert status and message in said and said.count("\n") == 1


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (pl.DataFrame({"x": [1]}), "has the column 'class'"),
        (pl.DataFrame({"x": ["1"], "class": ["a"]}), "column 'x' is String, but it is Int64"),
        (None, "parts/1.parquet is not a sound Parquet file"),
    ],
)
def test_a_part_that_does_not_belong_is_named(run, tmp_path, odd, message):
    pl.DataFrame({"x": [1], "class": ["a"]}).write_parquet("parts/0.parquet")
    (tmp_path / "parts/1.parquet").write_text("x,class")
    if odd is not None:
        odd.write_parquet("parts/1.parquet")
    status, said = run("train parts CLUSTER")
    assert status == 1 and message in said and "parts/1.parquet" in said


def test_predict_writes_a_part_for_each_part(run, tmp_path):
    write(mixed_table(300))
    (tmp_path / "parts/year=2024").mkdir()
    (tmp_path / "parts/3.parquet").rename("parts/year=2024/3.parquet")
    run("train whole.parquet -o model.json")
    run("predict model.json whole.parquet --reasons 2 -o expected.parquet")
    assert run("predict model.json parts --reasons 2 -o scored CLUSTER")[0] == 0
    names = ["0.parquet", "1.parquet", "2.parquet", "year=2024/3.parquet"]
    found = [pl.read_parquet(f"scored/{name}", hive_partitioning=False) for name in names]
    assert pl.concat(found[1:]).equals(pl.read_parquet("expected.parquet"))
    assert "exists already" in run("predict model.json parts -o scored CLUSTER")[1]


def test_folders_are_columns_and_an_index_is_not_the_target(run):
    regions = ["North", "South/East", None] * 40
    cells = {"id": range(120), "region": regions, "x": [1, 2] * 60, "y": ["a", "b", "b"] * 40}
    pd.DataFrame(cells).set_index(["id", "x"]).to_parquet("keyed", partition_cols=["region"])
    assert run("train keyed -o there.json CLUSTER")[0] == run("train keyed -o here.json")[0] == 0
    here, there = (json.loads(Path(f"{name}.json").read_text()) for name in ("here", "there"))
    assert here["schema"] == there["schema"]
    kinds = {each["name"]: each["kind"] for each in there["schema"]["attributes"]}
    assert kinds == {"region": "category", "id": "ignored", "x": "number"}
    assert run("predict there.json keyed -o scored CLUSTER")[0] == 0
    scored = pl.read_parquet("scored").drop_nulls("region")
    assert (scored.height, scored["prediction"].to_list()) == (80, scored["y"].to_list())


def test_a_failed_prediction_leaves_no_folder(run, tmp_path):
    write(mixed_table(300))
    run("train whole.parquet -o model.json")
    pl.DataFrame({"x": [1]}).write_parquet("parts/9.parquet")
    before = set(tmp_path.iterdir())
    status, said = run("predict model.json parts -o scored CLUSTER")
    assert status == 1 and "9.parquet has no column" in said
    assert set(tmp_path.iterdir()) == before


def test_scheduler_local_starts_its_own_workers(run):
    write(mixed_table(300))
    run("train whole.parquet -o one.json")
    command = "-m gainratio train parts/*.parquet --scheduler local -j 1 -o many.json"
    done = subprocess.run([sys.executable, *command.split()], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "Saved the model to many.json\n")
    assert "300 rows" in done.stdout
    assert saved("many.json") == saved("one.json")


def test_times_and_stray_gaps_are_read_as_in_one_file(run):
    rows = np.arange(400)
    columns = {
        "day": pd.date_range("2020", periods=400, tz="Europe/Berlin"),
        "took": pd.to_timedelta(rows * 7 % 50, unit="h"),
        "at": pd.date_range("2020", periods=400, freq="37min").time,
        "written": [f"{row % 24}:30" for row in rows],
        "amount": ["NA", *map(str, rows[1:] % 40)],
        "region": np.array(["NA", "Asia", "ASIA"])[rows % 3],
        "class": np.where((rows * 7 % 50 > 30) ^ (rows > 300), "none", "some"),
    }
    write(pd.DataFrame(columns))
    assert run("train whole.parquet -o one.json")[0] == 0
    assert run("train parts/*.parquet -o many.json CLUSTER")[0] == 0
    assert saved("many.json")["schema"] == saved("one.json")["schema"]
    kinds = [each["kind"] for each in saved("many.json")["schema"]["attributes"]]
    assert kinds == ["date", "duration", "time", "time", "number", "category"]
