"""ARFF and C4.5 files, whose columns are declared."""

import gzip
import re
import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_files import columns_of, frame_of, refusal, saved, training

from gainratio import GainratioError
from gainratio.io.formats import batches
from gainratio.io.formats.c45 import read_cases
from gainratio.io.source import opened
from gainratio.model.schema import Kind
from gainratio.workflow.loading import Reading

ARFF = """% A comment
@RELATION 'the weather'
@attribute 'wind speed' real % in knots
@ATTRIBUTE note string
@attribute seen date "dd.MM.yyyy HH:mm"
@attribute sky {clear, 'grey, wet', '?'}
@data
1.5, 'it\\'s', "31.01.2024 10:30", 'grey, wet'
?,?,?,'?', {2.5}
{0 3, 1 "a b", 2 '01.02.2024 00:00'}
"""
NAMES = """| A comment
yes, no.
size: continuous.
colour: red, dark  blue,
        a\\, b.
who: ignore.
shop: discrete 3.
"""
DATA = "1.5, red, Ann, s2, yes.\n?,dark blue,Bob,s1,no | a comment\n\n3,a\\, b,?,?,no\n"


def test_arff_with_quotes_dates_weights_and_sparse_rows():
    assert columns_of(saved(ARFF, "t.arff")) == {
        "wind speed": [1.5, None, 3],
        "note": ["it's", None, "a b"],
        "seen": [datetime(2024, 1, 31, 10, 30), None, datetime(2024, 2, 1)],
        "sky": ["grey, wet", "?", "clear"],
        "row_weight": [1, 2.5, 1],
    }
    assert training("t.arff").cases.weights.tolist() == pytest.approx([2 / 3, 5 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1.5,", "1.5x,", "line 8, column 'wind speed': '1.5x' is not a number"),
        ("'?', {", "dark, {", "line 9, column 'sky': 'dark' is not a declared value"),
        ("?,?,?,", "?,?,", "line 9: the row has 3 values, not 4"),
        ("31.01", "31.02", "line 8, column 'seen'"),
        ("{2.5}", "{-1}", "line 9: the weight '-1'"),
        ("{0 3,", "{7 3,", "line 10: index '7'"),
        ("note string", "bag relational", "line 4: attributes of type 'relational'"),
        ("@data", "", "line 8: expected '@attribute name type'"),
    ],
)
def test_faults_in_arff(old, new, cause):
    assert cause in refusal(saved(ARFF.replace(old, new), "t.arff"))


@pytest.mark.parametrize("path", ["t", "t.names", "t.data.gz"])
def test_c45_files_by_any_of_their_names(path):
    saved(NAMES, "t.names"), saved(gzip.compress(DATA.encode()), "t.data.gz")
    assert columns_of(path) == {
        "size": [1.5, None, 3],
        "colour": ["red", "dark blue", "a, b"],
        "shop": ["s2", "s1", None],
        "class": ["yes", "no", "no"],
    }


def test_a_short_c45_file_is_read_without_polars():
    saved(NAMES, "t.names"), saved(DATA, "t.data")
    code = (
        "import sys; from gainratio.io.formats.c45 import read_cases; "
        "print(read_cases('t').n_rows, 'polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"3", b"False"]


def test_c50_names_its_class_and_has_labels_and_dates():
    saved("sold.\nid: label.\nsold: y, n.\nday: date.\n", "t.names")
    path = saved("A1,y,2024/01/31\nA2,n,?\n", "t.data")
    schema = training(path).cases.schema
    assert (schema.target.name, schema.attributes[0].kind) == ("sold", Kind.IGNORED)
    assert columns_of(path)["day"] == [date(2024, 1, 31), None]


@pytest.mark.parametrize(
    ("line", "feature"),
    [
        ("double := size * 2.", "formula"),
        ("at: timestamp.", "'timestamp'"),
        ("case weight: continuous.", "'case weight'"),
        ("attributes excluded: size.", "'attributes excluded'"),
    ],
)
def test_a_c50_feature_that_we_lack_is_named(line, feature):
    saved(NAMES + line, "t.names")
    said = refusal(saved(DATA, "t.data"))
    assert "t.names, line 8: C5.0's" in said
    assert feature in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,green,A,s1,no", ", attribute 'colour': 'green' is not a declared value"),
        ("1,red,A,s1", ", attribute 'class': no value"),
        ("1,red,A,s1,no,no", ": the line has 6 values, not 5"),
        (",red,A,s1,no", ", attribute 'size': '' is not a number"),
        ("nan,red,A,s1,no", ", attribute 'size': 'nan' is not a number"),
        ("N/A,red,A,s1,no", ", attribute 'size': C5.0's N/A"),
        ("1,red,A,s1,?", ", attribute 'class': the class must be known"),
    ],
)
def test_a_fault_in_a_long_data_file_has_its_line(small_blocks, line, cause):
    saved(NAMES, "t.names"), saved("1,red,A,s1,no\n" * 200 + line + "\n", "t.data")
    with pytest.raises(GainratioError, match=re.escape(f"t.data, line 201{cause}")):
        read_cases("t")


@st.composite
def tables(draw, words):
    """Names, each column's values (None for numbers), and rows. The last column is the class."""
    values = st.lists(words, min_size=2, max_size=4, unique=True)
    kinds = [*draw(st.lists(values | st.none(), min_size=1, max_size=4)), draw(values)]
    names = draw(st.lists(words, min_size=len(kinds), max_size=len(kinds), unique=True))
    cells = [st.sampled_from(kind) if kind else st.floats(-1e9, 1e9) for kind in kinds]
    row = st.tuples(*(cell | st.none() for cell in cells[:-1]), cells[-1])
    return names, kinds, draw(st.lists(row, min_size=1, max_size=6))


def written(rows, spelled):
    cells = (
        ["?" if v is None else spelled(v) if isinstance(v, str) else repr(v) for v in row]
        for row in rows
    )
    return "".join(",".join(row) + "\n" for row in cells)


def assert_schema(schema, names, kinds):
    assert [each.name for each in schema.attributes] == names[:-1]
    assert [list(each.values) or None for each in (*schema.attributes, schema.target)] == kinds


@given(tables(st.text("ab?, '\"\\%{}\né", min_size=1, max_size=4) | st.sampled_from("abcde")))
def test_any_arff_table_is_read_back(table):
    def quoted(text):
        escaped = re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", "\\n")
        return text if text.isalpha() else f"'{escaped}'"

    names, kinds, rows = table
    types = ["{" + ",".join(map(quoted, kind)) + "}" if kind else "numeric" for kind in kinds]
    header = "".join(f"@attribute {quoted(n)} {t}\n" for n, t in zip(names, types, strict=True))
    path = saved(f"@relation r\n{header}@data\n{written(rows, quoted)}", "t.arff")
    assert frame_of(path).rows() == rows
    assert_schema(training(path).cases.schema, names, kinds)


C45_WORDS = st.text('ab,:|.\\ é"', min_size=1, max_size=4).map(lambda text: " ".join(text.split()))


@pytest.mark.parametrize("in_bulk", [False, True])
def test_any_c45_table_is_read_back(request, in_bulk):
    def escaped(text):
        return re.sub(r"[,:|.\\]", r"\\\g<0>", text)

    @given(tables(C45_WORDS.filter(bool) | st.sampled_from("abcde")))
    def check(table):
        names, kinds, rows = table
        types = [", ".join(map(escaped, kind)) if kind else "continuous" for kind in kinds]
        lines = [f"{escaped(n)}: {t}.\n" for n, t in zip(names, types[:-1], strict=False)]
        saved(f"{types[-1]}.\n{''.join(lines)}", "t.names")
        path = saved(written(rows, escaped) * 8, "t.data")
        assert frame_of(path).rows() == rows * 8
        assert_schema(read_cases("t").schema, names, kinds)
        with opened(path) as source:
            texts = [row for part in batches(source, Reading(), None) for row in part.frame.rows()]
        assert texts == [tuple(v if v is None else str(v) for v in row) for row in rows * 8]

    if in_bulk:
        request.getfixturevalue("small_blocks")
    check()


def damaged(text):
    def edited(edits):
        result = text
        for at, length, new in edits:
            result = result[:at] + new + result[at + length :]
        return result

    new = st.text(",.:|\\?'\"{}%@ \n0a", max_size=3)
    edit = st.tuples(st.integers(0, len(text)), st.sampled_from([0, 1, 2, 9, 999]), new)
    return st.lists(edit, min_size=1, max_size=3).map(edited)


def outcome(read):
    try:
        cases = read()
    except GainratioError as error:
        assert "\n" not in str(error)
        return str(error)
    assert cases.n_rows > 0
    return [cases.schema, *cases.columns, cases.classes]


@given(damaged(ARFF))
def test_damaged_arff_meets_our_own_error(text):
    outcome(lambda: training(saved(text, "t.arff")).cases)


@given(damaged(NAMES))
def test_damaged_names_meet_our_own_error(text):
    saved(text, "t.names"), saved(DATA, "t.data")
    outcome(lambda: read_cases("t"))
    outcome(lambda: training("t.data").cases)


@given(damaged("1.5, red, Ann, s2, yes.\n?,dark blue,Bob,s1,no\n3,red,?,?,no\n"))
def test_damaged_data_is_read_alike_by_line_and_in_bulk(text):
    saved(NAMES, "t.names"), saved(text, "t.data")
    by_line = outcome(lambda: read_cases("t"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gainratio.io.formats.c45.BULK_CHARACTERS", 1)
        np.testing.assert_equal(outcome(lambda: read_cases("t")), by_line)


@pytest.mark.parametrize("line", ["1,why?,u,a", "1,z,? ,a", "1,z,u,a|why?", "|why?"])
def test_a_question_mark_elsewhere_excuses_no_empty_value(small_blocks, line):
    saved("a,b.\nx: continuous.\nnote: ignore.\nk: u,v.\n", "t.names")
    assert "the value is empty" in refusal(saved(f"{line}\n2,z,,b\n", "t.data"))
