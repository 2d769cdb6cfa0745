"""Ordered categories give one machine's tree on a cluster."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from made_tables import handoff

from gainratio import C45Classifier, GainratioError, load
from gainratio.cli.main import main

GRADES = ["poor", "fair", "unused", "good", "great"]


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    codes, x = random.choice([-1, 0, 1, 3, 4], 600), random.normal(size=600)
    grades = pd.Categorical.from_codes(codes, GRADES, ordered=True)
    return pd.DataFrame({"grade": grades, "x": x, "class": codes + x + random.normal(size=600) > 2})


@pytest.mark.parametrize("as_text", [False, True])
def test_a_frame(table, as_text, in_this_process):
    model = C45Classifier(ordered_features={"grade": GRADES} if as_text else None)
    expected = C45Classifier().fit(table[["grade", "x"]], table["class"]).to_text()
    parts = dd.from_pandas(table.astype({"grade": "str"}) if as_text else table, npartitions=3)
    with handoff(100):
        assert model.fit(parts[["grade", "x"]], parts["class"]).to_text() == expected
    assert "grade <= fair" in expected


def test_partitions_that_disagree_on_the_order_are_refused(table, in_this_process):
    other = table.assign(grade=table["grade"].cat.reorder_categories(GRADES[::-1]))
    parts = dd.from_map(pd.DataFrame.copy, [table, other], meta=table[:0], enforce_metadata=False)
    with pytest.raises(GainratioError, match="different orders"):
        C45Classifier().fit(parts[["grade", "x"]], parts["class"])


def test_parquet_parts(table, cluster, tmp_path):
    table[:250].to_parquet(tmp_path / "0.parquet", index=False)
    table[250:].to_parquet(tmp_path / "1.parquet", index=False)
    flags = ["--ordered", f"grade={','.join(GRADES)}", "--scheduler", cluster.scheduler_address]
    with handoff(100):
        assert main(["train", f"{tmp_path}/*.parquet", "-o", f"{tmp_path}/m.json", *flags]) == 0
    expected = C45Classifier().fit(table[["grade", "x"]], table["class"])
    assert load(tmp_path / "m.json").to_text() == expected.to_text()
