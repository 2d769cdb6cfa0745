"""Sparse tables by class, and the tables of group tests, against plain arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from gainratio.model.by_class import ByClass
from gainratio.model.tree.groups import group_of, packed, table_sizes, unpacked


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 0, 1, 2.5]))
)
def test_a_sparse_table_reads_as_its_dense_one(dense):
    table, (rows, labels) = ByClass.of(dense), np.indices(dense.shape)
    assert len(table.value) == np.count_nonzero(dense)
    assert_array_equal(table[rows, labels], dense)
    assert_array_equal(table[-1], dense[-1])
    assert_array_equal(table[::-1], dense[::-1])
    assert_array_equal(table.sums(), dense.sum(axis=1))
    assert_array_equal(table.maxima(), dense.max(axis=1))
    assert_array_equal(ByClass.joined([table, table]), np.vstack((dense, dense)))
    assert [list(row) for row in table.rows()] == dense.tolist()
    assert ByClass.of_rows(table.rows()) == table


@given(arrays(np.int32, st.integers(1, 200), elements=st.integers(-1, 3)))
def test_a_group_table_gives_each_value_its_branch(branches):
    tables = np.append(np.int32(7), packed(branches))
    assert [group_of(tables, 1, value) for value in range(len(branches))] == branches.tolist()
    assert_array_equal(unpacked(tables, 1), branches)
    assert table_sizes(tables, np.array([1])) == len(tables) - 1
