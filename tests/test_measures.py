import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gainratio import (
    GainratioError,
    conditional_entropy,
    entropy,
    gain_ratio,
    information_gain,
    split_information,
)


def to_four_places(expected):
    return pytest.approx(expected, abs=5e-5)


def test_the_worked_probabilities():
    assert entropy([1 / 8, 1 / 8, 1 / 4, 1 / 2]) == 1.75
    assert [entropy([1 / 8, 1 / 4]), entropy([1 / 8, 1 / 2])] == to_four_places([0.9183, 0.7219])
    split = [[1 / 8, 0, 1 / 4, 0], [0, 1 / 8, 0, 1 / 2]]
    assert conditional_entropy(split) == to_four_places(0.7956)
    assert information_gain(split) == to_four_places(0.9544)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_worked_tables(examples, library):
    tennis = library.read_csv(examples / "tennis.csv")
    play = tennis["PlayTennis"]
    assert entropy(play) == entropy([9, 5]) == to_four_places(0.9403)
    gains = [information_gain(tennis[name], play) for name in tennis.columns[:-1]]
    assert gains == to_four_places([0.2467, 0.0292, 0.1518, 0.0481])
    assert split_information(tennis["Outlook"], play) == to_four_places(1.5774)
    assert gain_ratio(tennis["Outlook"], play) == to_four_places(0.1564)

    stock = library.read_csv(examples / "stock.csv")
    *columns, profit = (stock[name] for name in stock.columns)
    assert entropy(profit) == 1
    assert [information_gain(c, profit) for c in columns] == to_four_places([0.6, 0.1245, 0])


def test_counts_come_in_many_forms():
    column = pd.Series([1, 0, 0, 0], name="churn")
    forms = [(1, 3), np.array([0.25, 0.75]), Counter(column), column.value_counts(), [1e300, 3e300]]
    assert [entropy(form) for form in forms] == to_four_places([0.8113] * 5)
    columns = [entropy(classes=column), entropy(column == 1), entropy(column.astype("category"))]
    assert columns == to_four_places([0.8113] * 3)
    assert information_gain(pd.crosstab(column, column)) == to_four_places(0.8113)
    assert split_information([5, 4, 5]) == to_four_places(1.5774)


def test_nothing_to_gain_is_exactly_zero():
    assert str(entropy([7, 0])) == str(information_gain([[1, 2], [3, 6]])) == "0.0"
    assert gain_ratio(["a", "a"], [0, 1]) == gain_ratio([None, None], [0, 1]) == 0


def test_two_id_columns_need_no_square_table():
    ids = np.arange(1 << 16)
    assert information_gain(ids, ids) == pytest.approx(16)


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "b", 2, None]), st.integers(0, 2), st.integers(1, 3)),
        min_size=1,
    )
)
def test_columns_with_gaps_and_weights_follow_the_definitions(rows):
    def info(items):
        return sum(n * math.log2(len(items) / n) for n in Counter(items).values())

    repeated = [(value, label) for value, label, weight in rows for _ in range(weight)]
    branches = [[label for value, label in repeated if value == v] for v in ("a", "b", 2)]
    known = [label for branch in branches for label in branch]
    gain = (info(known) - sum(map(info, branches))) / len(repeated)
    split = info([value for value, _ in repeated]) / len(repeated)

    values, classes, weights = zip(*rows, strict=True)
    assert information_gain(values, classes, sample_weight=weights) == pytest.approx(gain)
    assert split_information(values, classes, sample_weight=weights) == pytest.approx(split)
    if known:
        table = [[branch.count(label) for label in range(3)] for branch in branches]
        ratio = gain_ratio(table, unknown=len(repeated) - len(known))
        assert ratio == pytest.approx(gain / split if split else 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entropy([1, -1]), "from 0 up"),
        (lambda: entropy([0, 0]), "not all 0"),
        (lambda: entropy([1, math.nan]), "finite"),
        (lambda: entropy(0.5), "as a list"),
        (lambda: entropy(), "either counts or classes"),
        (lambda: entropy(pd.Series([0, 1], name="churn")), "'churn' could hold counts or classes"),
        (lambda: entropy(["a", None]), "unknown in 1 of 2 rows"),
        (lambda: entropy(["a"], sample_weight=[-1]), "sample_weight must"),
        (lambda: information_gain([9, 5]), "a row for each branch"),
        (lambda: information_gain([[1, 2], [3]]), "a row for each branch"),
        (lambda: information_gain(["a"], [0, 1]), "1 values for 2 classes"),
        (lambda: information_gain([], []), "no cases"),
        (lambda: gain_ratio([[1, 2]], unknown=-1), "unknown must"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(GainratioError, match=message):
        call()
