"""Headers of several rows, merged cells, and the choice of a sheet."""

import csv
import io
import re

import openpyxl
import pandas as pd
import pytest
from saved_files import columns_of, command, refusal, saved, scored, training, workbook

AGES = [20 + 7 * at % 45 for at in range(40)]
TABLE = {
    "age": AGES,
    "region": ["north", "south", "south", "north"] * 10,
    "ill": ["yes" if age > 45 else "no" for age in AGES],
}
WORDS = {"smoker": ["often" if age > 45 else "never" for age in AGES], **TABLE}
del WORDS["age"]


def file_with(header, table=TABLE, name="t.csv", n_rows=None):
    rows = [*header, *list(zip(*table.values(), strict=True))[:n_rows]]
    if name.endswith(".xlsx"):
        return workbook([[cell or None for cell in row] for row in rows], name)
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return saved(text.getvalue(), name)


def merged(path, *ranges):
    book = openpyxl.load_workbook(path)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(path)
    return path


NAMES = list(TABLE)
QUESTIONS = ["How old are you?", "Where do you live?", "Are you ill?"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "header",
    [
        [NAMES, QUESTIONS],
        [NAMES, QUESTIONS, [f'{{"ImportId":"QID{at}"}}' for at in range(3)]],
        [NAMES, ["years", "", ""]],
        [NAMES, ["m2", "place", "flag"]],
        [NAMES, ["integer", "text", "text"], QUESTIONS],
        [NAMES, ["c", "d", "d"], ["", "", "class"]],
        [["V1", "V2", "V3"], NAMES],
        [["Person", "", "Outcome"], NAMES],
        [["Person", "Person", "Outcome"], NAMES],
        [["Person", "", "ill"], ["age", "region", ""]],
        [["A clinic"], [], ["Person", "", "ill"], ["age", "region", ""], ["years", "", ""]],
    ],
)
def test_extra_header_rows_are_not_cases(header, suffix):
    path = file_with(header, name=f"t{suffix}")
    assert columns_of(path) == TABLE
    command(f"train {path} -o m.json")
    assert scored(f"m.json {path}")["prediction"].to_list() == TABLE["ill"]
    for later in (header, [NAMES]):
        one_row = file_with(later, name=f"one{suffix}", n_rows=1)
        assert scored(f"m.json {one_row}")["prediction"].to_list() == ["no"]


def test_the_target_chooses_the_row_of_names():
    assert columns_of(file_with([QUESTIONS, NAMES]), target="ill") == TABLE
    assert columns_of(file_with([QUESTIONS, NAMES, QUESTIONS[::-1]]), header_row=2) == TABLE


def test_words_above_words_are_asked_about_and_the_answer_is_remembered():
    path = file_with([list(WORDS), QUESTIONS, ["text", "place", "flag"]], WORDS)
    header, data = map(int, re.findall(r"--data-row (\d+)", refusal(path)))
    assert columns_of(path, data_row=header) == WORDS
    assert len(columns_of(path, data_row=data)["ill"]) == 42
    command(f"train {path} --data-row {header} -o m.json")
    assert scored(f"m.json {path}")["prediction"].to_list() == WORDS["ill"]
    assert scored(f"m.json {file_with([list(WORDS)], WORDS)}").height == 40


def test_a_rare_value_or_a_slip_in_the_first_row_is_data():
    assert len(columns_of(file_with([list(WORDS), ["rarely", "east", "no"]], WORDS))["ill"]) == 41
    assert "'2O' is not a number" in refusal(file_with([NAMES, ["2O", "north", "no"]]))


def test_orange_names_the_class_and_what_is_no_attribute():
    table = {"ill": TABLE["ill"], "age": AGES, "region": TABLE["region"]}
    path = file_with([list(table), ["d", "c", "north south"], ["class", "", "meta"]], table)
    schema = training(path).cases.schema
    assert (schema.target.name, schema.classes) == ("ill", ("no", "yes"))
    assert [each.kind for each in schema.attributes] == ["number", "ignored"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("level_names", [None, ["what", "how"]])
@pytest.mark.parametrize("index", [["site"], ["site", "plot"]])
def test_the_levels_of_a_pandas_frame(suffix, level_names, index):
    keys = {"site": ["hill"] * 20 + ["dale"] * 20, "plot": (["p"] * 10 + ["q"] * 10) * 2}
    pairs = [("age", "min"), ("age", "max"), ("mass", "min"), ("mass", "max"), ("ill", "")]
    cells = [AGES, AGES[::-1], [70] * 40, [90] * 40, TABLE["ill"]]
    frame = pd.DataFrame({key: keys[key] for key in index}).set_index(index)
    frame = pd.DataFrame(dict(zip(pairs, cells, strict=True)), frame.index)
    frame.columns.names = level_names or [None, None]
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path := f"t{suffix}")
    names = [" ".join(pair).strip() for pair in pairs]
    expected = {key: keys[key] for key in index} | dict(zip(names, cells, strict=True))
    assert columns_of(path) == expected
    command(f"train {path} -o m.json")
    assert scored(f"m.json {path}")["prediction"].to_list() == TABLE["ill"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "levels", [["gax", "gaz", "gbx", "hbx"], [(v, y) for v in "vw" for y in (2023, 2024)]]
)
def test_levels_above_a_nameless_index(suffix, levels):
    index = pd.MultiIndex.from_product([list("AB"), list("pqrs"), range(5)])
    frame = pd.DataFrame(dict.fromkeys(map(tuple, levels), AGES), index).assign(ill=TABLE["ill"])
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path := f"t{suffix}")
    names = [" ".join(map(str, level)) for level in levels]
    assert list(columns_of(path))[3:] == [*names, "ill"]
    command(f"train {path} -o m.json")
    assert scored(f"m.json {path}")["prediction"].to_list() == TABLE["ill"]


def test_merged_cells_fill_their_rows_and_columns_but_titles_and_notes_do_not():
    rows = [["Soil"], ["site", "am", "pm", "y"], ["hill", "dry", None, "a"]]
    rows += [[None, "wet", None, "b"], [None, None, None, "a"], ["dale", "dry", "wet", "b"]]
    path = workbook([[], *([None, *row] for row in [*rows, ["Measured in May"]])])
    merged(path, "B2:E2", "B4:B6", "C4:D4", "C5:D6", "B8:E8")
    assert training(path).cases.n_rows == 4
    assert {name: cells[:4] for name, cells in columns_of(path).items()} == {
        "site": ["hill", "hill", "hill", "dale"],
        "am": ["dry", "wet", "wet", "dry"],
        "pm": ["dry", "wet", "wet", "wet"],
        "y": ["a", "b", "a", "b"],
    }


def test_a_column_that_is_only_widened_is_one_column():
    path = workbook([["x", None, "y"], [1, None, "a"], [2, None, "b"]])
    assert columns_of(merged(path, "A1:B1", "A2:B2", "A3:B3")) == {"x": [1, 2], "y": ["a", "b"]}


def test_groups_merged_above_the_names():
    path = file_with([["Person", "", "ill"], ["age", "region", ""]], name="t.xlsx")
    assert columns_of(merged(path, "A1:B1", "C1:C2")) == TABLE


def test_the_sheet_is_the_one_with_the_wanted_columns():
    data = [NAMES, *zip(*TABLE.values(), strict=True)]
    codebook = [["Variable", "Meaning"], *zip(NAMES, QUESTIONS, strict=True)]
    assert columns_of(workbook(About=codebook, Data=data)) == TABLE
    path = workbook(Staff=[["who", "role"], ["Ann", "nurse"]], About=codebook, Data=data)
    command(f"train {path} --target ill -o m.json")
    assert scored(f"m.json {path}")["prediction"].to_list() == TABLE["ill"]


@pytest.mark.parametrize("n_rows", [12, 40])
def test_a_note_beside_the_table_is_not_the_target(n_rows):
    notes = [""] * 3 + ["checked twice"] + [""] * 36
    path = file_with([[*NAMES, ""]], {**TABLE, "": notes}, n_rows=n_rows)
    assert "try --target ill" in refusal(path)
    assert training(path, target="ill").cases.n_rows == n_rows


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("# Source: an office\n# x = heat, in degrees\n#\n# x,  y\n#\n  1,a\n  2,b\n", {}),
        ("# From an office\n#x\ty\n1\ta\n2\tb\n", {}),
        ("x,y\n# checked in May\n1,a\n2,b\n", {}),
        ("# x y\n1 a\n2 b\n", {"separator": "space"}),
        ("@relation r\n@attribute x integer[1,2]\n@attribute y{a,b}\n@inputs x\n@outputs y\n"
         "@data\n1, a\n2, b\n", {}),
    ],
)  # fmt: skip
def test_headers_among_comments_and_declarations(text, options):
    assert columns_of(saved(text, "t.txt"), **options) == {"x": [1, 2], "y": ["a", "b"]}


def test_keel_names_the_class_and_its_unknown_values():
    text = "@relation r\n@attribute y {a,b}\n@attribute x real [0.0, 9.0]\n@output y\n@data\n"
    path = saved(text + "a, <null>\nb, 2.5\n", "t.dat")
    assert training(path).cases.schema.target.name == "y"
    assert columns_of(path)["x"] == [None, 2.5]


@pytest.mark.parametrize(
    "prose", [";\n; Records.\n;\n\n  See 1987,\n  * pp. 1-9.\n\n", "Title: toys.\nBy Ann, Bo.\n"]
)
def test_prose_above_the_declarations(prose):
    saved(prose + "yes, no. | classes\n\nage: continuous.\nregion: north, south.\n", "t.names")
    saved("35,north,no.|100\n60,south,yes\n", "t.data")
    expected = {"age": [35, 60], "region": ["north", "south"], "class": ["no", "yes"]}
    assert columns_of("t.names") == expected


def test_semicolons_in_a_few_cells_do_not_hide_the_commas():
    text = '<i x=1>,"n<5 & ""m""",y\n' + "<b>b</b>,0,&amp;\n</script>x=1;,1,no & never\n<b>,2,a\n"
    assert list(columns_of(saved(text))) == ["<i x=1>", 'n<5 & "m"', "y"]


@pytest.mark.parametrize("separator", ";\t")
def test_fifty_titles_with_commas_in_them(separator):
    text = "a note, and more\n" * 50 + ("x,y\n" + "1,p\n2,q\n" * 100).replace(",", separator)
    assert columns_of(saved(text)) == {"x": [1, 2] * 100, "y": ["p", "q"] * 100}


def test_the_century_of_an_arff_date_is_asked_for_and_remembered():
    head = '@relation r\n@attribute born date "MM/dd/yy"\n@attribute y {a,b}\n@data\n'
    path = saved(head + "01/02/55,a\n01/02/75,b\n" * 4, "t.arff")
    assert "--first-year" in refusal(path)
    assert str(columns_of(path, first_year=1930)["born"][0]) == "1955-01-02"
    command(f"train {path} --first-year 1930 -o m.json")
    assert scored(f"m.json {path}")["prediction"].to_list() == ["a", "b"] * 4
