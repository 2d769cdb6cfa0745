"""Delimited text as people save it gives the table of the clean file."""

import csv
import gzip
import io
import sys
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_files import attribute, columns_of, frame_of, refusal, saved, training, with_column

from gainratio import GainratioError, GainratioWarning, read_table

CLEAN = """city,age,income,joined,plan
Zürich,31,1200.5,2024-01-31,gold
São Paulo,,88000.25,2023-12-01,basic
Zürich,45,310.75,2024-02-14,basic
Málaga,52,4000,2024-03-02,gold
"""
TABLE = {
    "city": ["Zürich", "São Paulo", "Zürich", "Málaga"],
    "age": [31, None, 45, 52],
    "income": [1200.5, 88000.25, 310.75, 4000],
    "joined": [date(2024, 1, 31), date(2023, 12, 1), date(2024, 2, 14), date(2024, 3, 2)],
    "plan": ["gold", "basic", "basic", "gold"],
}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("4000", '"4,000"'),
    "all quoted": QUOTED,
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces before quotes": QUOTED.replace(",", ", "),
    "spaces around cells": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).replace("basic\n", "basic\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("basic\n", "basic\n\n") + "\n  \n",
    "empty rows": CLEAN.replace("basic\n", "basic\n,,,,\n") + ",,,,\n",
    "title": "Customers, 2024\n\n" + CLEAN,
    "padded title": "Customers,,,,\n,,,,\n" + CLEAN,
    "comment": "# city, age, income, day, plan\n" + CLEAN,
    "notes below": CLEAN + "\nSource: sales\n(4 rows)\n",
    "totals": CLEAN + "Total,128,93511.5,,\n",
    "repeated header": "".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "last separator": CLEAN.replace("\n", ",\n"),
    "last separator in rows": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(form):
    assert columns_of(saved(FORMS[form])) == TABLE


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert columns_of("-") == TABLE


@pytest.mark.parametrize(
    ("form", "notice"),
    [
        ("title", "skipped 1 row above the table, which starts in row 3"),
        ("notes below", "skipped 2 lines below the table, from 'Source: sales'"),
        ("totals", "left out row 6, which holds totals"),
        ("repeated header", "left out row 4, which repeats the header"),
        ("cp1252", "read as cp1252 text"),
    ],
)
def test_what_is_skipped_or_inferred_is_reported(form, notice):
    with pytest.warns(GainratioWarning, match=notice):
        read_table(saved(FORMS[form]))


def test_options_overrule_what_would_be_found():
    path = saved("1 2\nЖд x\nЮж y\n".encode("koi8-r"))
    options = {"encoding": "koi8-r", "separator": "space", "header_row": 1}
    assert columns_of(path, **options) == {"1": ["Жд", "Юж"], "2": ["x", "y"]}


def test_a_code_page_is_found_after_much_plain_text(small_blocks):
    path = saved(("city,y\n" + "Bern,a\n" * 900 + "Zürich,b\nGenève,b\n").encode("cp1252"))
    assert attribute(path, "city").values == ("Bern", "Genève", "Zürich")


@pytest.mark.parametrize("cell", ["é", "中" * 50_000], ids=["one", "many"])
@pytest.mark.parametrize("padding", range(4))
def test_a_letter_may_straddle_any_boundary(cell, padding):
    path = saved("x,y\n" + "a,b\n" * 16_382 + "a" * padding + cell + ",c\n")
    assert columns_of(path)["x"][-1] == "a" * padding + cell


@pytest.mark.parametrize(
    "part", [",My  a,y\n0,u,p\n1,v,q\n", "a, y\nu, p\nv, q\n", '\ufeff"a","y"\n"u","p"\n"v","q"\n']
)
def test_a_repeated_header_is_no_case(part):
    assert columns_of(saved(part * 2))["y"] == ["p", "q"] * 2


def test_rows_that_alternate_hide_nothing():
    cells = [cell for row in range(1000) for cell in ("absent", row)]
    for order in (cells, cells[::-1]):
        assert "'absent' is not a number" in refusal(with_column(order))


@pytest.mark.parametrize(
    ("cells", "unknown"),
    [(["1,5", "-999,0"], "-999,0"), (["1.000,5", "-999,0"], "-999"), (["$5", "-$999"], "-999")],
)
def test_a_number_for_unknown_is_found_in_any_style(cells, unknown):
    assert columns_of(with_column(cells, ";"), unknown=unknown)["x"][1] is None


def test_a_file_without_a_header_loses_no_row():
    loaded = training(saved("".join(ROWS)))
    assert loaded.cases.n_rows == 4
    assert "row 1 looks like data" in loaded.notices[0]


def test_sparse_first_rows_of_data_are_no_titles():
    rows = "1,2,3,4,a\n1,2,3,5,b\n2,2,3,4,a\n2,1,3,5,b\n"
    assert columns_of(saved("Title,,,,\n,,,,a\n7,,,,\n" + rows))["column_1"] == [
        None,
        7,
        1,
        1,
        2,
        2,
    ]


def test_a_last_case_about_a_sum_is_no_row_of_totals():
    assert columns_of(saved("f,n,y\nmean,2,b\nmax,3,a\nsum,1,a\n"))["f"] == ["mean", "max", "sum"]


@pytest.mark.parametrize(("separator", "quote"), [(" ", '"'), (",", '"'), ("\t", ""), (";", "")])
def test_a_header_that_leaves_out_the_row_names(separator, quote):
    lines = ["'x'_'y'", *(f"'{row}'_{row % 3}.5_'a, {row % 2}'" for row in range(1, 13))]
    text = "\n".join(lines).replace("_", separator).replace("'", quote)
    loaded = training(saved(text))
    schema = loaded.cases.schema
    assert [(a.name, a.kind) for a in schema.attributes] == [
        ("column_1", "ignored"),
        ("x", "number"),
    ]
    assert (schema.target.name, schema.classes) == ("y", ("a, 0", "a, 1"))
    assert loaded.cases.columns[1].tolist() == [1.5, 2.5, 0.5] * 4
    assert "one cell short" in loaded.notices[0]


def test_years_can_name_columns():
    assert frame_of(saved("name,2020,2021\nA,1,2\nB,3,4\n")).columns == ["name", "2020", "2021"]


def test_a_quote_inside_a_cell_joins_no_rows():
    assert columns_of(saved('x,y\n5" disk,a\n3" disk,b\n'))["x"] == ['5" disk', '3" disk']


def test_rows_that_begin_like_compressed_data_are_kept():
    assert columns_of(saved("x,y\nx^2,a\nz,b\n"))["x"] == ["x^2", "z"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "t.csv is empty"),
        ("x,y\n", "t.csv has no rows of data"),
        ("x,y,z\n1,2,a\n1,2\n3,4,b\n", "row 3 has 2 cells where the table has 3"),
        ("x,y\n1,a\n2,b\n3\n", "row 4 has 1 cell where the table has 2"),
        ("x,y\n1,a\n2,b,c\n3,a\n4,a\n", "row 3 has 3 cells where the table has 2"),
        ("x,y\n1,a\n,\nend\n", "row 4 has 1 cell where the table has 2"),
        ('x,y\n1,a\n"2,b\n3,a\n', "row 3: a quote is opened and never closed"),
        ('x\ty\n"Hi\ta\nb\tb\n"Bye\ta\n', "row 2: a quote is opened and never closed"),
        ("n,x,y\n1,1,5,a\n2,2,5,b\n", "row 2 has 4 cells where the table has 3"),
        ("x\ty\n1.5\t2\ta\n2.5\t3\tb\n", "row 2 has 3 cells where the table has 2"),
        ("x,x,y\n1,2,a\n", "two columns are named 'x'"),
        ("^x$,y\n1,a\n", "rename '^x$'"),
        ("x y\n1 a\n", "--separator space"),
        ('[{"x": 1, "y": "a"}]', "is not a table in CSV"),
        (FORMS["gzip"][:-20], "the gzip file is damaged or cut short"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(content, cause):
    assert cause in refusal(saved(content))


def test_a_missing_file():
    assert refusal("absent.csv") == "cannot read absent.csv: No such file or directory"


def long_file(odd_cell, usual="{}.5", separator=","):
    cells = [usual.format(row) for row in range(10, 90)] * 5
    cells[333] = odd_cell
    return saved(
        "".join(f"{x}{separator}{y}\n" for x, y in [("x", "y"), *((c, "a") for c in cells)])
    )


@pytest.mark.parametrize(
    ("cell", "usual", "separator", "value"),
    [
        ("NA", "{}.5", ",", None),
        (" 7.5 ", "{}.5", ",", 7.5),
        ("7.25", "{}", ",", 7.25),
        ("00007", "{}", ",", "00007"),
        ("-12345678901234567", "{}", ",", "-12345678901234567"),
        ("1.234", "{},5", ";", 1234),
        ('"1,234"', "{}.5", ",", 1234),
    ],
)
def test_a_cell_far_down_counts_as_one_at_the_top(small_blocks, cell, usual, separator, value):
    column = columns_of(long_file(cell, usual, separator))["x"]
    assert (len(column), column[333]) == (400, value)


def test_the_place_of_a_row_changes_no_kind_or_value(small_blocks):
    odd = ["007", '"07"', " 07", "00", "0", "-07", "0.5", "1e3", "NA", "", "1" * 16, "+5", "inf"]
    beside = ["a", "01", "at 09:00", '"x,01"', '5" 01']

    @given(st.sampled_from(odd), st.sampled_from(beside), st.booleans(), st.integers(200, 300))
    def check(cell, note, is_first, place):
        def read(at):
            rows = [(str(row * 7), note) for row in range(300)]
            rows.insert(at, (cell, note))
            lines = (",".join(row if is_first else row[::-1]) for row in [("x", "t"), *rows])
            path = saved("".join(f"{line},y\n" for line in lines))
            values = columns_of(path, header_row=1, separator=",")["x"]
            return values.pop(at), values

        assert read(place) == read(0)

    check()


@pytest.mark.parametrize(("cell", "cause"), [("12O", ", column 'x': '12O'"), ("1,2", " has 3")])
def test_a_fault_far_down_has_its_row(small_blocks, cell, cause):
    assert f"row 335{cause}" in refusal(long_file(cell))


@pytest.mark.parametrize("n_rows", range(165, 180))
def test_notes_may_straddle_two_blocks(small_blocks, n_rows):
    loaded = training(saved("x,y\n" + "1,a\n" * n_rows + "\nSource: sales\n\n(all rows)\n"))
    assert loaded.cases.n_rows == n_rows
    assert "skipped 2 lines below the table, from 'Source: sales'" in loaded.notices[0]


def test_a_short_row_and_a_long_one_do_not_cancel_out():
    assert "row 302 has 1 cell" in refusal(saved("x,y\n" + "1,a\n" * 300 + "2\n3,b,c\n"))


def test_a_quoted_cell_may_be_longer_than_a_block(small_blocks):
    cell = "line, and\n" * 1500 + "end"
    path = saved("x,y\n" + "a,b\n" * 300 + f'"{cell}",b\nc,d\n')
    assert columns_of(path)["x"][300:] == [cell, "c"]


def test_a_wide_table():
    names = [f"c{at}" for at in range(1100)]
    lines = [
        names,
        *([str(row) if at % 9 else "ab"[row % 2] for at in range(1100)] for row in range(4)),
    ]
    path = saved("".join(",".join(line) + "\n" for line in lines))
    assert frame_of(path).columns == names
    assert len(training(path).cases.schema.attributes) == 1099


def test_any_written_table_is_read_back(small_blocks):
    word = st.text(',;"\n\té^ x', max_size=6).map(lambda text: f"x{text}w")

    @given(
        st.lists(st.tuples(word | st.none(), st.integers(-99, 99), word | st.none()), min_size=1),
        st.sampled_from(",;\t"),
        st.sampled_from(["\n", "\r\n"]),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    def check(rows, separator, end, quoting):
        text, rows = io.StringIO(), rows * 30
        writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
        writer.writerows([("a", "b", "c"), *rows])
        options = {"separator": separator, "header_row": 1, "keep_spellings": ["a", "c"]}
        assert frame_of(saved(text.getvalue()), **options).rows() == rows

    check()


@given(st.lists(st.sampled_from([*',,,;"\n\n\r 1.a-', "NA", "2024-01-31", "é", "\0"]), max_size=40))
def test_any_text_is_read_or_refused(pieces):
    try:
        assert training(saved("".join(pieces))).cases.n_rows > 0
    except GainratioError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("rows_before", [1, 300])
@pytest.mark.parametrize("between", ["", "d,e,f\n"])
@pytest.mark.parametrize("ditto", ['",b,c\n', 'a,",c\n', 'a,b,"\n'])
def test_ditto_marks_never_join_rows(ditto, between, rows_before):
    path = saved("x,y,z\n" + "a,b,c\n" * rows_before + ditto + between + ditto + "a,b,d\n")
    assert f'row {rows_before + 2}: a cell that is just "' in refusal(path)


@pytest.mark.parametrize("cell", [",", "\na,b\n", "a,b\nc,d", ",a,b\nc,"])
def test_other_cells_may_hold_separators_and_lines(cell):
    path = saved("x,y,z\n" + "a,b,c\n" * 300 + f'a,"{cell}",c\n')
    assert columns_of(path)["y"][300:] == [cell.strip()]
