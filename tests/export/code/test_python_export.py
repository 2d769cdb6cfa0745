import subprocess
import sys
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from engines import module_of
from made_models import COLOUR, DAY, FLAG, Split, X, made_model

from gainratio.export.code.python import to_python

NO, YES = (1, 0), (0, 1)
ON_DAY = Split(3, [NO, YES], threshold=18262)
TREE = Split(0, [(3, 0), Split(1, [Split(2, [NO, ON_DAY]), NO, NO])], threshold=0.5)
MODEL = made_model([X, COLOUR, FLAG, DAY], TREE)
ROW = {"x": 1, "colour": "red", "flag": True, "day": "2020-01-02"}


@pytest.fixture(scope="module")
def module():
    return module_of(MODEL)


def test_it_runs_with_the_standard_library_alone(tmp_path):
    script = tmp_path / "model.py"
    script.write_text(f"{to_python(MODEL)}\nprint(predict({ROW}))", encoding="utf-8")
    assert subprocess.check_output([sys.executable, "-I", "-S", script], text=True) == "yes\n"


def test_a_complete_row_takes_plain_ifs():
    source = to_python(MODEL)
    assert '    if x["x"] <= 0.5:\n        return 1  # no (3 of 3)\n' in source
    assert 'if x["day"] > 18262.0:  # 2020-01-01\n' in source


def test_a_row_may_be_a_mapping_a_sequence_or_a_record(module):
    backwards = namedtuple("Row", list(ROW)[::-1])(**ROW)
    for row in (ROW, list(ROW.values()), backwards, pd.Series(ROW), {**ROW, "extra": 0}):
        assert module["predict_proba"](row) == {"no": 0, "yes": 1}


def test_values_of_numpy_and_pandas(module):
    row = [np.float32(1), np.str_("red"), np.True_, pd.Timestamp("2020-01-02 03:04")]
    assert module["predict"](row) == "yes"
    assert module["predict"]([*row[:3], np.datetime64("2020-01-02", "ns")]) == "yes"
    for gap in (None, np.nan, pd.NA, pd.NaT, "", "?"):
        assert module["predict_proba"]([gap] * 4) == pytest.approx({"no": 7 / 8, "yes": 1 / 8})


def test_a_bad_row_is_refused_by_its_column(module):
    with pytest.raises(ValueError, match=r"column 'x'.*12O"):
        module["predict"]({**ROW, "x": "12O"})
    with pytest.raises(KeyError, match="colour"):
        module["predict"]({"x": 0})
    with pytest.raises(ValueError, match="2 values for 4 columns"):
        module["predict"]([1, "red"])
