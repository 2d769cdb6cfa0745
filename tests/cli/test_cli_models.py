"""The commands that take a saved model."""

import io
import runpy
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import get_scorer

from gainratio import load, read_table
from gainratio.io.model_file import load_model, save_model
from gainratio.model.fitted import Ensemble


def table_of(result):
    return pl.read_csv(result.out.encode())


def test_predict_adds_its_columns(run, tennis):
    scored, given = table_of(run("predict tennis.json tennis.csv")), pl.read_csv("tennis.csv")
    added = ["prediction", "probability", "probability_No", "probability_Yes"]
    assert scored.columns == given.columns + added
    assert scored["prediction"].to_list() == given["PlayTennis"].to_list()
    assert run("predict tennis.json tennis.csv -o scored.parquet").out == ""
    assert pl.read_parquet("scored.parquet").columns == scored.columns


@pytest.mark.parametrize("algorithm", ["c45", "id3", "rules"])
def test_rows_with_gaps_agree_with_predict_everywhere(run, noisy, algorithm):
    """Field case 30."""
    printed = run(f"train noisy.csv --test held.csv -o m.json -a {algorithm} --max-depth 3").words
    scored = table_of(run("predict m.json held.csv"))
    assert scored["size"].null_count() > 5
    no, yes = (
        " ".join(str(len(scored.filter(sold=true, prediction=said))) for said in ("no", "yes"))
        for true in ("no", "yes")
    )
    matrix = f"true \\ predicted no yes no {no} yes {yes}"
    assert matrix in printed
    assert matrix in run("evaluate m.json held.csv").words
    explained = run("explain m.json held.csv --json").json
    assert [row["prediction"] for row in explained] == scored["prediction"].to_list()


def test_a_divided_row_shows_each_branch_and_its_weight(run):
    run("train tennis.csv --no-smoothing -o tennis.json")
    Path("new.csv").write_text("Outlook,Humidity,Wind\nSunny,High,Weak\n,High,Strong\n")
    text = run("explain tennis.json new.csv --row 2").out
    assert all(f"Outlook = {value}" in text for value in ("Sunny", "Overcast", "Rain"))
    assert "Row 2" in text and "Row 1" not in text
    [record] = run("explain tennis.json new.csv --row 2 --json").json
    assert (record["row"], record["prediction"]) == (2, "No")
    assert record["probability"] == pytest.approx(10 / 14)


def test_explain_refuses_a_row_past_the_end(refusal, tennis):
    assert "no row 15: tennis.csv has 14 rows" in refusal("explain tennis.json tennis.csv --row 15")


def test_show_prints_what_train_did(run):
    trained = run("train tennis.csv -o m.json").out
    assert run("show m.json").out.split("Errors")[0] in trained
    assert "Humidity =" not in run("show m.json --depth 1").out


def test_show_states_a_class(run, refusal, tennis):
    statement = run("show tennis.json --class No").out
    assert "Humidity = High" in statement and "Overcast" not in statement
    assert "Maybe" in refusal("show tennis.json --class Maybe")


def test_a_rule_set_has_no_depth(run, refusal):
    run("train golf -a rules -o rules.json")
    assert "Default class: Play" in run("show rules.json").out
    assert "rule set" in refusal("show rules.json --depth 1", status=2)


def test_consult_asks_and_decides(run, tennis, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("sunny\nhigh\n"))
    assert "Humidity = High" in run("consult tennis.json").out


def test_report_writes_one_page(run, refusal, tennis):
    run("report tennis.json")
    run("report tennis.json tennis.csv -o held.html --title Wimbledon")
    assert "Outlook" in Path("report.html").read_text(encoding="utf-8")
    assert "Wimbledon" in Path("held.html").read_text(encoding="utf-8")
    assert "--sheet is for reading DATA" in refusal("report tennis.json --sheet 1", status=2)


def test_exported_sql_runs(run, tennis):
    query = run("export tennis.json --to sql --table days --dialect sqlite").out
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            "CREATE TABLE days AS SELECT 'Sunny' Outlook, 'High' Humidity, 'Weak' Wind"
        )
        assert database.execute(query).fetchone()[3] == "No"


def test_the_suffix_chooses_the_export(run, tennis):
    for suffix in ("py", "svg", "dot", "csv", "xlsx"):
        run(f"export tennis.json -o tree.{suffix}")
    day = {"Outlook": "Overcast", "Humidity": "High", "Wind": "Weak"}
    assert runpy.run_path("tree.py")["predict"](day) == "Yes"
    assert ElementTree.parse("tree.svg").getroot().tag.endswith("svg")
    assert Path("tree.dot").read_text(encoding="utf-8").startswith("digraph")
    assert pl.read_excel("tree.xlsx", engine="openpyxl").shape == pl.read_csv("tree.csv").shape
    assert len(table_of(run("export tennis.json --to csv"))) == 5
    assert "High" not in run("export tennis.json --to dot --depth 1").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "say what to export with --to"),
        ("--to xlsx", "needs a file"),
        ("--to sql -o tree.svg", "writes a .sql file, not .svg"),
        ("--to python --table t", "python does not use --table"),
        ("--to sql --depth 2", "sql does not use --depth"),
        ("--to sql --dialect oracle", "invalid choice: 'oracle'"),
    ],
)
def test_export_refuses_what_it_would_ignore(refusal, tennis, flags, message):
    assert message in refusal(f"export tennis.json {flags}", status=2)


@pytest.fixture
def boosted(tennis):
    model = load_model(Path("tennis.json"))
    ensemble = Ensemble((model.predictor,) * 2, (0.75, 0.25))
    options = replace(model.options, algorithm="boost")
    model = replace(model, predictor=ensemble, options=options, frequencies=None)
    save_model(model, Path("boosted.json"))


def test_a_boosted_model_shows_predicts_and_evaluates(run, boosted):
    assert "Boosted trees for PlayTennis: 2 trees, 10 leaves" in run("show boosted.json").out
    for command in ("predict", "evaluate"):
        assert run(f"{command} boosted.json tennis.csv") == run(f"{command} tennis.json tennis.csv")
    assert "SELECT" in run("export boosted.json --to sql").out


@pytest.mark.parametrize(
    "line",
    ["consult {}", "show {} --class No", "export {} --to csv"],
)
def test_a_command_that_makes_no_sense_for_a_boosted_model_says_so(refusal, boosted, line):
    assert "boosted" in refusal(line.format("boosted.json")).replace("boosted.json", "")


def test_costs_add_the_average_cost(run, tennis):
    costs = np.array([[0.0, 7], [1, 0]])
    save_model(replace(load_model(Path("tennis.json")), costs=costs), Path("costs.json"))
    pl.read_csv("tennis.csv").with_columns(PlayTennis=pl.lit("No")).write_csv("idle.csv")
    assert run("evaluate costs.json idle.csv --json").json["average_cost"] == 9 * 7 / 14
    assert "4.500" in run("evaluate costs.json idle.csv").out
    assert "average cost" not in run("evaluate tennis.json idle.csv").out


def test_a_number_declared_unknown_is_unknown_in_python_too(run):
    rows = ["1,low"] * 3 + ["9,high"] * 6 + ["-999,high"]
    Path("coded.csv").write_text("\n".join(["x,y", *rows]))
    run("train coded.csv --unknown -999 -o m.json")
    model, expected = load("m.json"), table_of(run("predict m.json coded.csv"))["probability_high"]
    assert expected[-1] == pytest.approx(0.7)
    for table in (pl.read_csv("coded.csv"), [{"x": -999}], [{"x": -999.0}]):
        assert model.predict_proba(table)[-1, 0] == pytest.approx(expected[-1])


def test_a_loaded_model_sorts_declared_classes_as_scorers_assume(run):
    run("train golf -o golf.json")
    model, table = load("golf.json"), read_table("golf.data")
    assert model.model_.schema.classes == ("Play", "Don't Play")
    assert model.classes_.tolist() == ["Don't Play", "Play"]
    labels = table["class"].to_list()
    assert model.predict(table).tolist() == labels
    assert get_scorer("roc_auc")(model, table, labels) == 1
    assert model.evaluate(table, labels).confusion.tolist() == [[5, 0], [0, 9]]


def test_evaluate_needs_only_the_columns_that_are_tested(run, tennis):
    pl.read_csv("tennis.csv").drop("Temperature").write_csv("fewer.csv")
    assert run("evaluate tennis.json fewer.csv --json").json["error"] == 0


@pytest.mark.parametrize(
    "line", ["predict odd.json tennis.csv", "export odd.json -o a.sql", "export odd.json -o a.csv"]
)
@pytest.mark.parametrize("name", ["Yes", "Wind"])
def test_half_a_surrogate_pair_in_a_model_ends_in_one_line(tennis, refusal, line, name):
    model = Path("tennis.json").read_text()
    Path("odd.json").write_text(model.replace(f'"{name}"', rf'"{name}\ud800"'))
    assert rf"{name}\ud800' ends in a character that utf-8 cannot hold" in refusal(line)
    assert not list(Path().glob("a.*"))
