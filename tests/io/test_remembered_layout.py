"""A model reads later files as its training file was read, and gives their cells back."""

import csv
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from saved_files import command, saved, scored, workbook


def train(value, options="", encoding="utf-8", separator=","):
    rows = f"{value},yes\n" * 10 + "other,no\n" * 20
    saved(f"x,y\n{rows}".replace(",", separator).encode(encoding), "train.csv")
    command(f"train train.csv -o m.json {options}")


def predictions(content):
    return scored(f"m.json {saved(content)}")["prediction"].to_list()


@pytest.mark.parametrize(
    ("encoding", "value"),
    [
        ("cp1252", "España"),
        ("cp1252", "café"),
        ("cp1250", "Łódź"),
        ("cp1251", "да"),
        ("cp1253", "ψυχή"),
        ("cp850", "Köln"),
        ("mac-roman", "Köln"),
        ("koi8-r", "да"),
        ("cp932", "東京"),
        ("big5", "台北"),
    ],
)
def test_the_code_page_is_remembered_unless_the_file_is_unicode(encoding, value):
    train(value, f"--encoding {encoding}", encoding)
    for later in (encoding, "utf-8", "utf-8-sig", "utf-16"):
        for end in ("\n", ""):
            assert predictions(f"x\n{value}{end}".encode(later)) == ["yes"], later


def test_a_new_code_page_is_one_that_can_write_the_models_values():
    train("España")
    assert predictions("x\nEspaña\n".encode("cp1252")) == ["yes"]


@pytest.mark.parametrize(("separator", "flag"), [(" ", "space"), (":", ":"), (";", ";")])
def test_the_separator_is_remembered_unless_the_file_has_another(separator, flag):
    train("it", f"--separator {flag}", separator=separator)
    for later in (separator, ",", "\t", ";"):
        assert predictions(f"n{later}x\n1{later}it\n") == ["yes"]


def test_a_lone_column_may_have_decimal_commas():
    command("train -o m.json " + saved("x;y" + "\n1,5;a\n2,5;b" * 5))
    assert predictions("x\n1,5\n2,5\n") == ["a", "b"]


def test_a_header_far_down_is_found_again():
    notes = "a note\n" * 250
    command("train --header-row 251 -o m.json " + saved(notes + "x,y" + "\n1,a\n2,b" * 5))
    assert predictions(notes + "x,z\n2,0\n") == predictions("x\n2\n") == ["b"]


@pytest.mark.parametrize("end", ["\r\n", "\n", "\r"])
@pytest.mark.parametrize("blank", [False, True])
def test_line_ends_within_cells_are_kept(end, blank, small_blocks):
    train("it")
    notes = ["a\r\nb", "a\nb", "a\rb", "a\r\n", "a\r", "plain"] * 40
    lines = ["x,note", *(f'it,"{note}"' for note in notes), *[""] * blank]
    command(f"predict m.json {saved(end.join(lines) + end)} -o out.csv")
    with Path("out.csv").open(newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == notes


def test_cells_go_from_sheet_to_sheet_as_they_were():
    train("it")
    cells = [timedelta(hours=36), time(9, 30), datetime(2024, 1, 2, 3, 4), "12", 1.5, True]
    rows = [["x", "mixed", "took"], *(["it", cell, timedelta(days=70)] for cell in cells)]
    command(f"predict m.json {workbook(rows)} -o out.xlsx")
    assert [list(row[:3]) for row in openpyxl.load_workbook("out.xlsx").active.values] == rows
    table = scored("m.json t.xlsx")
    assert (*table["mixed"][:2], table["took"][0]) == ("36:00:00", "09:30:00", "1680:00:00")


def test_what_a_sheet_cannot_hold_is_written_as_text():
    train("it")
    zoned = pl.Series([datetime(2024, 3, 1, 20, 26)]).dt.replace_time_zone("America/New_York")
    cells = {
        "x": "it",
        "at": zoned,
        "took": timedelta(hours=36),
        "f": pl.Series([0.7], dtype=pl.Float32),
    }
    pl.DataFrame(cells).write_parquet("t.parquet")
    command("predict m.json t.parquet -o out.xlsx")
    _, row = openpyxl.load_workbook("out.xlsx").active.values
    assert row[1:4] == ("2024-03-01 20:26:00-05:00", timedelta(hours=36), 0.7)
