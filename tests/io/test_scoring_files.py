"""`gainratio predict` reads by the model's schema, and passes the rest through."""

import gzip
from datetime import date, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from saved_files import command, saved, scored, with_column, workbook


def train(low, high, *options, separator=","):
    """A model that says a for the first cell of x, and b for the second."""
    with_column([low, high] * 4, separator, "train.csv")
    command(" ".join(["train train.csv -o m.json", *options]))


def predictions(cells, options="", separator=","):
    return "".join(scored(f"m.json {with_column(cells, separator)} {options}")["prediction"])


def complaint(cells, separator=","):
    out, err = command(f"predict m.json {with_column(cells, separator)}", status=1)
    assert not out
    return err


def test_columns_match_by_name_and_the_others_pass_through():
    train(1, 9)
    table = scored("m.json " + saved('zip,prediction, X \n007,"a, ""b""",9.50\n,NA,1\n'))
    assert table.columns[:4] == ["zip", "prediction", "X", "prediction_2"]
    assert table[:, :4].rows() == [("007", 'a, "b"', "9.50", "b"), (None, "NA", "1", "a")]


def test_a_stray_quote_changes_no_other_cell():
    train(1, 9)
    table = scored("m.json " + saved('x,note,z\n1,  a,b\n9, 5" disk,c\n1, d,"e"\n'))
    assert table["note"].to_list() == ["  a", ' 5" disk', " d"]


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([0.1, 0.2], dtype=pl.Float32),
        pl.Series([datetime(2024, 1, 1), datetime(2024, 1, 1, 10)]),
        pl.Series([datetime(2024, 1, 1), datetime(2024, 1, 2)]).dt.replace_time_zone("Asia/Tokyo"),
    ],
)
def test_typed_categories_are_matched_as_training_named_them(values):
    pl.DataFrame({"x": pl.concat([values] * 4), "y": ["a", "b"] * 4}).write_parquet("t.parquet")
    command("train t.parquet --categorical x -o m.json")
    assert "".join(scored("m.json t.parquet")["prediction"]) == "ab" * 4


def test_a_whole_number_among_text_may_come_as_a_float():
    train("3+", "2")
    pl.DataFrame({"x": [2.0]}).write_parquet("t.parquet")
    assert predictions(["2.0", "3+"]) + scored("m.json t.parquet")["prediction"][0] == "bab"


def test_typed_output_keeps_booleans_and_long_decimals():
    train(1, 9)
    command(f"predict m.json {workbook([['x', 'flag'], [1, True], [9, False]])} -o out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["B"]][1:] == [
        True,
        False,
    ]
    command("predict m.json " + saved("x,n\n1,123456789012345.123456\n") + " -o out.parquet")
    assert pl.read_parquet("out.parquet")["n"][0] == "123456789012345.123456"


def test_the_header_passes_through_as_written():
    train(1, 9)
    assert scored("m.json " + saved('x,"a\nb",c  d\n1,2,3\n')).columns[:3] == ["x", "a\nb", "c  d"]


@pytest.mark.parametrize("is_sheet", [True, False])
def test_numbers_beside_marks_of_unknown_stay_numbers_in_a_workbook(is_sheet):
    train(1, 9)
    rows = [("x", "n", "code"), (1, 2.5, "01"), (9, "n/a", "NA"), (9, "NaN", "02"), (1, None, "3")]
    text = "".join(",".join(str(cell or "") for cell in row) + "\n" for row in rows)
    command(f"predict m.json {workbook(rows) if is_sheet else saved(text)} -o out.xlsx")
    assert [row[:3] for row in openpyxl.load_workbook("out.xlsx").active.values] == rows


def test_neither_the_weight_nor_the_target_is_needed():
    saved("x,w,y\n" + "1,10,a\n9,30,b\n" * 4)
    assert "w <=" not in command("train t.csv --weight w -o m.json")[0]
    assert scored("m.json " + saved("x\n9\n1\n"))["prediction"].to_list() == ["b", "a"]


def test_a_missing_column_is_refused_by_name():
    train(1, 9)
    assert "has no column 'x'" in command("predict m.json " + saved("z,y\n1,a\n"), status=1)[1]


def test_a_row_of_unknowns_is_a_row_but_a_blank_line_is_not():
    train(1, 9)
    assert scored("m.json " + saved("x,z\n1,p\n,\n\n9,q\n"))["x"].to_list() == ["1", None, "9"]
    assert "1 empty row kept" in command("predict m.json t.csv")[1]
    assert scored("m.json " + saved("x\n1\n\n9\n"))["x"].to_list() == ["1", None, "9"]


def test_a_file_without_rows_gives_a_header():
    train(1, 9)
    out, _ = command("predict m.json " + saved("x\n"))
    assert out == "x,prediction,probability,probability_a,probability_b\n"


def test_a_file_without_a_header_goes_by_position():
    train(1, 9)
    assert scored("m.json " + saved("9,a\n1,a\n"))["prediction"].to_list() == ["b", "a"]


def test_a_class_in_the_first_column_never_shifts_the_others():
    saved("a,1,9,5\nb,9,1,5\n" * 4)
    command("train t.csv --header-row 0 --target column_1 -o m.json")
    for row in ("b,9,1,5", "9,1,5"):
        assert scored("m.json " + saved(row))["prediction"].to_list() == ["b"]
    assert "goes by the position of 3" in command("predict m.json " + saved("9,1"), status=1)[1]
    saved("y,x\n" + "0,1\n1,9\n" * 4)
    command("train t.csv --target y -o m.json")
    assert "no column 'x'" in command("predict m.json " + saved("1,9\n1,9\n"), status=1)[1]


def test_codes_stay_text_though_the_new_ones_look_like_numbers():
    train("00501", "90210")
    assert predictions(["90210", "90210"]) == "bb"


def test_new_values_and_new_spellings_are_counted(small_blocks):
    train("red", "blue")
    _, err = command("predict m.json " + with_column(["green", "BLUE", "?"] * 200))
    assert "200 values never seen in training, such as 'green'" in err
    assert "200 values in a new spelling, such as 'BLUE'" in err
    assert "200 values never seen" in command("explain m.json t.csv --row 1")[1]
    assert predictions(["BLUE", " red"]) == "ba"


def test_merged_spellings_are_in_the_saved_model():
    with_column(["Rain", "Sunny"] * 6 + ["Rain", "sunny "])
    command("train t.csv -o m.json")
    assert command("predict m.json t.csv")[1] == ""


def test_the_date_order_and_century_of_training_hold():
    train("13/01/65", "13/06/65", "--first-year 1930")
    assert predictions(["02/01/65", "01/02/65", "1965-01-02"]) == "aba"
    assert "row 2, column 'x': '01/13/65' is not a day-first date" in complaint(["01/13/65"])


def test_the_decimal_mark_of_training_holds_unless_the_file_shows_another():
    train("2,5", "900,5", separator=";")
    assert predictions(["1.234"], separator=";") == "b"
    assert predictions(["1,234"]) == "a"
    assert predictions(["1.234", "1.5"]) == "aa"
    assert "is ambiguous" in complaint(["1.234"])
    assert predictions(["1.234"], "--decimal point") == "a"


def test_a_stated_decimal_mark_holds_for_a_file_like_that_of_training():
    train("2.000", "900.000", "--decimal comma")
    assert predictions(["1.000", "800.000"]) == "ab"


def test_plain_columns_of_a_text_file_get_their_types_in_parquet():
    train(1, 9)
    saved("x,day,code,odd\n1.5,2024-01-31,007,2024-02-30\n9,,12,2024-01-01\n")
    command("predict m.json t.csv -o out.parquet")
    assert pl.read_parquet("out.parquet").row(0)[:4] == (
        1.5,
        date(2024, 1, 31),
        "007",
        "2024-02-30",
    )


def test_a_file_cannot_change_its_decimal_mark_half_way(small_blocks):
    train(1, 900)
    path = with_column(["1,5"] * 300 + ["1"] * 300 + ["1.5"] * 300)
    assert "row 602" in command(f"predict m.json {path} -o out.csv", status=1)[1]
    assert not Path("out.csv").exists()


def test_units_must_be_those_of_training():
    train("10%", "90%")
    assert predictions(["5%", "0.8", "80 %"]) == "abb"
    assert "is not a number in %" in complaint(["5"])
    train(1, 9)
    assert predictions(["$1", "$9"]) == "ab"
    assert "is not a number" in complaint(["9 kg"])


def test_the_unknown_of_training_holds():
    train(1, 9, "--unknown 999")
    assert scored("m.json " + with_column([999]))["probability"].to_list() == ["0.5"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet", "out.xlsx"])
def test_every_row_in_order_in_every_format(small_blocks, name):
    train(1, 2)
    codes = [*map(str, range(499)), "007"]
    saved("code,x\n" + "".join(f"{code},{at % 3}\n" for at, code in enumerate(codes)))
    command(f"predict m.json t.csv -o {name}")
    if name.endswith("xlsx"):
        rows = list(openpyxl.load_workbook(name).active.values)[1:]
    elif name.endswith("parquet"):
        rows = pl.read_parquet(name).rows()
    else:
        text = Path(name).read_bytes()
        text = gzip.decompress(text) if name.endswith("gz") else text
        rows = pl.read_csv(text.replace(b"\t", b","), schema_overrides={"code": pl.String}).rows()
    assert [row[:3] for row in rows] == [(c, at % 3, "aab"[at % 3]) for at, c in enumerate(codes)]


def test_typed_input_keeps_its_types():
    train(1, 9)
    frame = pl.DataFrame({"x": [9, None], "day": [date(2024, 1, 31), None], "tags": [[1], []]})
    frame.write_parquet("t.parquet")
    command("predict m.json t.parquet -o out.parquet")
    assert pl.read_parquet("out.parquet")[:, :3].equals(frame)
    assert "only .parquet can hold it" in command("predict m.json t.parquet", status=1)[1]
    path = workbook([["New rows"], [], ["day", "x"], [date(2024, 1, 31), 9]])
    assert scored(f"m.json {path}").row(0)[:3] == ("2024-01-31", "9", "b")


def test_text_that_looks_like_a_formula_stays_text_in_a_workbook():
    train(1, 9)
    texts = ["=1+1", "{=A1}", "@SUM(A1)", "http://example.com", "<r>x</r>"]
    saved("=A1,x\n" + "".join(f"{text},1\n" for text in texts))
    command("predict m.json t.csv -o out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["A"]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [
        (t, "s", None) for t in ["=A1", *texts]
    ]


def test_c45_cases_need_no_class_and_are_never_overwritten(examples):
    for suffix in ("names", "data"):
        saved((examples / f"golf.{suffix}").read_text(), f"golf.{suffix}")
    command("train golf -o m.json")
    table = scored("m.json " + saved("overcast, 70, 90, true, ?\n", "golf.test"))
    assert table.row(0)[:6] == ("overcast", "70", "90", "true", None, "Play")
    Path("out.csv").symlink_to("golf.data")
    assert "input" in command("predict m.json golf -o out.csv", status=1)[1]


@pytest.mark.parametrize(
    ("given", "encoding", "start", "row"),
    [
        ("Größe;x\n1,5;1,0\n2;\n", "cp1252", "\ufeffGröße;x;", "2;;a;0,5;0,5;0,5"),
        ("day;x\n31.01.2024;1\n2;\n", "utf-8", "day;x;", "2;;a;0,5;0,5;0,5"),
        ("Größe;x\n1.5;1\n2;\n", "utf-8-sig", "\ufeffGröße;x;", "2;;a;0.5;0.5;0.5"),
        ("Größe,x\n1.5,1\n2,\n", "utf-8", "Größe,x,", "2,,a,0.5,0.5,0.5"),
    ],
)
def test_a_csv_is_written_for_the_spreadsheet_that_saved_it(given, encoding, start, row):
    train(1, 2)
    Path("t.csv").write_text(given, encoding)
    command("predict m.json t.csv -o out.csv")
    header, first, second = Path("out.csv").read_text("utf-8").splitlines()
    assert header.startswith(start) and first.startswith(given.split()[1]) and second == row


@pytest.mark.parametrize("header", [[["x", "mixed"]], []])
def test_the_numbers_of_a_mixed_sheet_column_keep_their_digits(header):
    saved("x,mixed,y\n" + "1,5,a\n9,5,b\n" * 4, "train.csv")
    command("train train.csv -o m.json")
    path = workbook([*header, [1, 1.234], [9, "1,5"], [1, "1.2340"], [9, None]])
    assert scored(f"m.json {path}")["mixed"].to_list() == ["1.234", "1,5", "1.2340", None]


def test_error_cells_are_unknown_and_pass_through():
    train(1, 9)
    rows = [["note", "x"], ["#N/A", 1.5], ["fine", "#DIV/0!"], [None, 9], ["none", None]]
    written = scored(f"m.json {workbook(rows)}")
    assert written["note"].to_list()[:2] == ["#N/A", "fine"]
    assert written["x"].to_list()[:3] == ["1.5", "#DIV/0!", "9"]
    assert written["probability"][1] == written["probability"][3]
    command("predict m.json t.xlsx -o out.xlsx")
    assert [list(row[:2]) for row in openpyxl.load_workbook("out.xlsx").active.values] == rows
    command("predict m.json t.xlsx -o out.parquet")
    assert pl.read_parquet("out.parquet")["x"].to_list() == [1.5, None, 9, None]
