"""Excel and Parquet."""

import zipfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from saved_files import columns_of, command, refusal, saved, training, workbook

from gainratio.model.schema import Kind


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([1 / 3, 1e-12, "n/a"], [1 / 3, 1e-12, None]),
        ([1, "2", "#DIV/0!"], [1, 2, None]),
        (["007", "012"], ["007", "012"]),
        (["None", "NA", "null"], ["None", "NA", "null"]),
        ([True, None, False], [True, None, False]),
        ([date(2024, 2, 1), "13/01/2024"], [date(2024, 2, 1), date(2024, 1, 13)]),
        ([datetime(2024, 2, 1, 10, 30, 1)], [datetime(2024, 2, 1, 10, 30, 1)]),
        ([time(9, 30), time(10)], [time(9, 30), time(10)]),
        (["1.234", "1,5"], [1234, 1.5]),
    ],
)
def test_cells_of_a_sheet(cells, values):
    path = workbook([["x", "y"], *([cell, "a"] for cell in cells)])
    assert columns_of(path)["x"] == values


def test_the_point_in_a_number_cell_never_separates_thousands():
    rows = [["x", "z", "y"], [1.234, "2,5", "a"], ["n/a", "1,5", "b"]]
    assert columns_of(workbook(rows))["x"] == [1.234, None]
    assert "column 'x'" in refusal(workbook([*rows, ["1,5", "1", "a"], [2, "1", "a"]]))


def test_a_table_below_a_title_keeps_its_row_numbers():
    rows = [[], [None, "Report"], [], [None, "x", "y"], [None, 1, "a"], [], [None, 2, "b"]]
    assert columns_of(workbook(rows)) == {"x": [1, 2], "y": ["a", "b"]}
    assert "row 8, column 'x': '12O'" in refusal(workbook([*rows, [None, "12O", "a"]]))


def test_choosing_a_sheet():
    old, new = ([["x", "y"], [number, "a"]] for number in (1, 2))
    path = workbook(Notes=[["Read me"]], Old=old, New=new)
    assert (
        "read sheet 'Old'; --sheet can choose 'Notes', 'New'" in training(path).notices[0].spelled()
    )
    assert columns_of(path, sheet="new")["x"] == columns_of(path, sheet=3)["x"] == [2]
    assert refusal(path, sheet="Neww").endswith("did you mean 'New'?")


def test_a_stray_cell_far_away_is_refused_but_a_stray_format_is_not():
    book = openpyxl.load_workbook(workbook([["x", "y"], [1, "a"]]))
    book.active["XFD1048576"].number_format = "0.0"
    book.save("t.xlsx")
    assert columns_of("t.xlsx")["x"] == [1]
    book.active["XFD1048576"] = 1
    book.save("t.xlsx")
    assert "out to column XFD and row 1048576" in refusal("t.xlsx")


def test_parquet_keeps_its_types():
    frame = pl.DataFrame(
        {
            "price": [Decimal("1.5"), None],
            "day": [date(2024, 1, 1), None],
            "flag": [True, None],
            "size": pl.Series(["S", "L"], dtype=pl.Enum(["S", "M", "L"])),
            "code": pl.Series(["1", "2"], dtype=pl.Categorical),
            "tags": [[1], []],
            "y": ["a", "b"],
        }
    )
    frame.write_parquet("t[1].parquet")
    attributes = training("t[1].parquet").cases.schema.attributes
    kinds = [Kind.NUMBER, Kind.DATE, Kind.BOOLEAN, Kind.CATEGORY, Kind.CATEGORY, Kind.IGNORED]
    assert [each.kind for each in attributes] == kinds
    assert attributes[3].values == ("S", "M", "L")


def test_the_index_of_a_pandas_frame_is_neither_target_nor_attribute():
    pd.DataFrame({"x": [1, 2, 3], "y": list("aba")}, index=[7, 3, 4]).to_parquet("t.parquet")
    schema = training("t.parquet").cases.schema
    assert (schema.target.name, schema.attributes[1].kind) == ("y", Kind.IGNORED)


def test_the_content_tells_the_format_whatever_the_name():
    pl.DataFrame({"x": [1], "y": ["a"]}).write_parquet("parquet.csv")
    for path in (
        "parquet.csv",
        workbook([["x", "y"], [1, "a"]], "book.csv"),
        saved("x,y\n1,a", "t.xls"),
    ):
        assert columns_of(path) == {"x": [1], "y": ["a"]}


def test_files_that_are_cut_short():
    pl.DataFrame({"x": [1], "y": ["a"]}).write_parquet("t.parquet")
    workbook([["x", "y"], [1, "a"]])
    for name, cause in (("t.parquet", "not a sound Parquet"), ("t.xlsx", "not a workbook")):
        assert cause in refusal(saved(Path(name).read_bytes()[:-30], name))


def test_periods_in_parquet_are_dates():
    months = pd.period_range("2020-01", periods=24, freq="M")
    pd.DataFrame({"month": months, "y": ["a"] * 12 + ["b"] * 12}).to_parquet("t.parquet")
    assert "month <= 2020-12-01" in command("train t.parquet -o m.json")[0]
    command("predict m.json t.parquet -o out.parquet")
    assert "".join(pl.read_parquet("out.parquet")["prediction"]) == "a" * 12 + "b" * 12
    assert command("predict m.json t.parquet")[0].splitlines()[2].startswith("2020-02-01")


def test_an_opendocument_sheet_is_read():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{cell.format(x)}{cell.format(y)}</table:table-row>"
        for x, y in zip("x01234567", "yaaaabbbb", strict=True)
    )
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert "x <= 3 : a" in command("train t.ods")[0]
