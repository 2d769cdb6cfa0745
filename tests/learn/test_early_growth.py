"""With `max_leaves`, a large table's tree is not grown in full."""

import numpy as np
import pytest

from gainratio import CompactTreeClassifier, RiskTreeClassifier
from gainratio.learn.tree import two_way

ROWS = two_way.MOST_ROWS_GROWN_IN_FULL + 2000

pytestmark = pytest.mark.parametrize("estimator", [CompactTreeClassifier, RiskTreeClassifier])


def noisy_rows():
    random = np.random.default_rng(0)
    x = random.standard_normal((ROWS, 4))
    labels = x[:, 0] + x[:, 1] * (x[:, 2] > 0) + random.standard_normal(ROWS) > 1
    x[random.random(x.shape) < 0.03] = np.nan
    return x, labels


@pytest.mark.parametrize("max_leaves", [1, 2, 8])
def test_the_tree_is_the_one_that_full_growth_gives(estimator, max_leaves, monkeypatch):
    early = estimator(max_leaves=max_leaves).fit(*noisy_rows())
    monkeypatch.setattr(two_way, "MOST_ROWS_GROWN_IN_FULL", ROWS)
    assert max_leaves - 1 <= early.get_n_leaves() <= max_leaves
    assert early.to_text() == estimator(max_leaves=max_leaves).fit(*noisy_rows()).to_text()


def test_the_last_few_errors_of_a_clean_table_are_still_mended(estimator):
    x = np.random.default_rng(0).integers(0, 1000, (ROWS, 2))
    labels = (x[:, 0] < 500) | ((x[:, 0] >= 995) & (x[:, 1] < 500))
    assert estimator(max_leaves=6).fit(x, labels).score(x, labels) == 1


def test_threads_and_the_order_of_rows_play_no_part(estimator):
    x, labels = noisy_rows()
    one = estimator(max_leaves=12, n_jobs=1).fit(x, labels)
    other = estimator(max_leaves=12, n_jobs=3).fit(x[::-1], labels[::-1])
    assert one.to_text() == other.to_text()
