"""A compiled entry point takes and gives what the interpreted one does."""

import pickle
import sys
from typing import NamedTuple

import numpy as np
import pytest

from gainratio._runtime.jit import EntryPoint, forced, read_only

RECORD = np.dtype([("small", np.int8), ("large", np.float64)], align=True)


class Parts(NamedTuple):
    records: np.ndarray
    bounds: tuple[int, int]
    negate: bool


@pytest.fixture(autouse=True, scope="module")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAINRATIO_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


def compiled(entry, *arguments):
    with forced("compiled"):
        return entry.for_steps(0)(*arguments)


@EntryPoint
def weighted_sum(matrix, factor):
    total = 0.0
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            total += matrix[row, column] * (row + factor * column)
    return total


@EntryPoint
def summary(parts, out):
    for place in range(parts.bounds[0], parts.bounds[1]):
        out[0] += parts.records[place]["small"] * parts.records[place]["large"]
    return not parts.negate, -parts.bounds[1], out[0]


@EntryPoint
def steps_taken(step):
    return len(range(0, 10, step))


def test_each_change_of_type_layout_or_number_gets_its_own_code():
    matrix = np.arange(12.0).reshape(3, 4)
    unpickled = pickle.loads(pickle.dumps(matrix))
    kinds = [matrix.T, matrix[::-1, ::2], read_only(matrix), matrix.astype(np.int64), unpickled]
    calls = [(kind, 2) for kind in kinds] + [(matrix, 2.5), (matrix, np.int32(3))]
    for arguments in calls:
        assert compiled(weighted_sum, matrix, 2) == weighted_sum.function(matrix, 2)
        assert compiled(weighted_sum, *arguments) == weighted_sum.function(*arguments)


def test_tuples_records_and_results_arrive_whole():
    records, out = np.array([(1, 0.5), (-2, 4.0), (3, 8.0)], RECORD), np.zeros(1)
    result = compiled(summary, Parts(records, (1, np.int64(3)), np.False_), out)
    assert result == (True, -3, 16.0)
    assert list(map(type, result)) == [bool, int, float]
    assert out[0] == 16


def test_a_failure_is_an_exception():
    assert compiled(steps_taken, 3) == 4
    with pytest.raises(RuntimeError, match="steps_taken failed"):
        compiled(steps_taken, 0)
    with pytest.raises(OverflowError):
        compiled(steps_taken, 1 << 70)
    with pytest.raises(TypeError, match="numbers, arrays and tuples"):
        compiled(steps_taken, "3")


def test_a_call_keeps_no_argument_alive():
    matrix = np.ones((2, 2))
    before = sys.getrefcount(matrix)
    for factor in (1, 1, 1.0, 1):
        compiled(weighted_sum, matrix, factor)
    assert sys.getrefcount(matrix) == before


def test_a_forced_form_holds_whatever_the_size_and_only_inside_its_block():
    compiled(steps_taken, 1)
    with forced("interpreted"), pytest.raises(ValueError, match="must not be zero"):
        steps_taken.for_steps(1e12)(0)
    with pytest.raises(RuntimeError):
        steps_taken.for_steps(1e12)(0)
