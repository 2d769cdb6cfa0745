"""`gainratio edit`, and what the other commands make of its models."""

import json
import sqlite3
from pathlib import Path

import polars as pl
import pytest

EDITS = [
    "--split 0 debt 45",
    "--split 2 purpose business car,home",
    "--grow 1",
    "--set-class 6 refer",
]


@pytest.fixture
def loans(run):
    run("train loans.csv --time opened --cv 3 -o loans.json")


def test_several_edits_are_the_same_as_one_command_for_each(run, loans):
    first = Path("loans.json").read_bytes()
    run(f"edit loans.json loans.csv {' '.join(EDITS)} -o all.json")
    Path("0.json").write_bytes(first)
    for number, edit in enumerate(EDITS):
        run(f"edit {number}.json loans.csv {edit} -o {number + 1}.json")
    assert Path("4.json").read_text() == Path("all.json").read_text()
    assert Path("loans.json").read_bytes() == first
    saved = json.loads(Path("all.json").read_text())
    assert not saved.keys() & {"training", "training_confusion", "cross_validation"}
    shown = run("show all.json --numbers").out
    assert "[6] purpose in {car,home}" in shown
    assert "-> refer  <- class set by hand" in shown
    assert "1. node 0 (all rows): split on debt <= 45" in shown


def test_the_other_commands_follow_a_new_class(run, loans):
    assert (
        "refer is a new class" in run(f"edit loans.json loans.csv {' '.join(EDITS)} -o e.json").err
    )
    run("predict e.json loans.csv -o scored.csv")
    scored = pl.read_csv("scored.csv")
    is_referred = (scored["debt"] > 45) & scored["purpose"].is_in(["car", "home"])
    assert (scored["prediction"] == "refer").equals(is_referred)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (income, debt, paid_late, purpose)")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", scored[:, 1:5].rows())
    rows = database.execute(run("export e.json --to sql --table t --dialect sqlite").out).fetchall()
    database.close()
    assert [row[4] for row in rows] == scored["prediction"].to_list()
    assert "refer" in run("evaluate e.json loans.csv").out
    assert "refer" in run(f"explain e.json loans.csv --row {is_referred.arg_max() + 1}").out
    run("report e.json loans.csv")


def test_without_an_output_nothing_is_saved(run, loans, folder):
    files = set(folder.iterdir())
    assert "[0] all rows" in run("edit loans.json loans.csv").out
    assert "Candidates at node 1" in run("edit loans.json loans.csv --candidates 1").out
    assert "nothing was saved" in run("edit loans.json loans.csv --prune 1").err
    assert set(folder.iterdir()) == files


def test_untested_columns_are_read_as_training_read_them(run):
    rows = [f"{n % 2};{n},5;{n % 3};{n + 1:02}.03.2024;{'ab'[n % 2]}" for n in range(24)]
    Path("t.csv").write_text("\n".join(["x;price;code;day;y", *rows]))
    run("train t.csv --categorical code -o t.json")
    edits = "--split 0 price 11,5 --split 1 code 0,2 --split 2 day 20.03.2024"
    shown = run(f"edit t.json t.csv {edits} -o e.json").out
    assert all(test in shown for test in ("price <= 11.5", "code in {0,2}", "day <= 2024-03-20"))
    assert run("evaluate e.json t.csv --json").status == 0


def test_a_file_that_declares_its_columns(run):
    run("train golf --max-depth 0 -o golf.json")
    assert "[3] outlook = rain" in run("edit golf.json golf --split 0 outlook").out


def test_the_constraints_of_the_model_hold(run, refusal):
    run("train loans.csv -a risk --decreasing debt -o wrong.json")
    assert "constraint on 'debt'" in refusal("edit wrong.json loans.csv --split 0 debt 45")


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--prune 1 --prune 14", 1, "--prune 14: the tree has no node 14"),
        ("--split 0 purpos", 1, "did you mean purpose"),
        ("--split 0 purpose boat", 1, "has no value 'boat'"),
        ("--split 0 opened", 1, "was left out"),
        ("--split 0", 2, "NODE COLUMN"),
        ("--grow first", 2, "whole number"),
    ],
)
def test_a_refused_edit_saves_nothing(refusal, loans, flags, status, cause):
    assert cause in refusal(f"edit loans.json loans.csv -o e.json {flags}", status=status)
    assert not Path("e.json").exists()


def test_what_cannot_be_edited(run, refusal, loans):
    assert "is an input" in refusal("edit loans.json loans.csv --prune 1 -o loans.json")
    assert "outcome" in refusal("edit loans.json tennis.csv")
    run("train tennis.csv -a rules -o rules.json")
    assert "only a single tree" in refusal("edit rules.json tennis.csv")
    assert "single tree" in refusal("show rules.json --numbers", status=2)


def test_untested_columns_keep_the_spellings_of_unknown(run):
    rows = [
        f"{n % 2},{n if n % 5 else -999},{f'v{n % 2}' if n % 7 else 'zz'},k{n % 2}"
        for n in range(40)
    ]
    Path("t.csv").write_text("\n".join(["a,b,c,y", *rows]))
    run("train t.csv --unknown=-999 --unknown zz -o t.json")
    assert "zz" not in run("edit t.json t.csv --split 0 c").out
    run("edit t.json t.csv --split 0 b 10 -o e.json")
    assert json.loads(Path("e.json").read_text())["tree"]["nodes"][1]["counts"] == [5, 5]
