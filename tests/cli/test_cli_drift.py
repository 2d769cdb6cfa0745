from pathlib import Path

import polars as pl
import pytest

import gainratio


@pytest.fixture
def renamed(tennis):
    Path("new.csv").write_text(Path("tennis.csv").read_text().replace("Sunny", "Clear"))


def test_only_the_flag_makes_drift_fail(run, renamed):
    assert run("drift tennis.json tennis.csv --fail-above 0").out.startswith("No drift in 14 rows")
    report = run("drift tennis.json new.csv")
    assert report.out.startswith("Drift in 14 rows: Outlook moved") and not report.err
    failed = run("drift tennis.json new.csv --fail-above 0.25 --json", status=3)
    assert failed.json["moved"] == ["Outlook"] and "new.csv has drifted" in failed.err
    run("drift tennis.json new.csv --fail-above 50")


@pytest.mark.parametrize("algorithm", ["c45", "rules", "boost"])
def test_the_command_and_python_agree_on_a_table_in_parts(run, noisy, algorithm):
    run(f"train noisy.csv -a {algorithm} -o m.json")
    held = pl.read_csv("held.csv").drop("sold").with_columns(pl.col("size") + 2)
    held = pl.concat([held.filter(pl.any_horizontal(pl.all().is_not_null()))] * 30)
    held.write_parquet("held.parquet", row_group_size=700)
    drift = gainratio.load("m.json").drift(held)
    assert run("drift m.json held.parquet").out == f"{drift}\n"
    assert "size" in drift.moved


def test_counts_stand_for_rows_and_empty_rows_for_nothing(run):
    Path("counted.csv").write_text("x,n,y\na,900,yes\n,,\nb,100,no\n" + ",,\n" * 9)
    run("train counted.csv --count n -o m.json")
    assert run("drift m.json counted.csv --count n --json").json["columns"][0]["psi"] == 0
    Path("counted.csv").write_text("x,n\na,500\nb,500\n")
    assert run("drift m.json counted.csv --count n --json").json["moved"] == ["x"]
    assert run("drift m.json counted.csv --weight n --json").json["moved"] == []


def test_refusals(refusal, tennis):
    Path("none.csv").write_text("Outlook,Humidity,Wind\n")
    assert "none.csv has no rows" in refusal("drift tennis.json none.csv")
    assert "Outlook" in refusal("drift tennis.json loans.csv")
    assert "0 or more" in refusal("drift tennis.json tennis.csv --fail-above nan", status=2)
