import numpy as np
import openpyxl
import polars as pl
import pytest

import gainratio
from gainratio.workflow import scoring

pytestmark = pytest.mark.filterwarnings("ignore::gainratio.GainratioWarning")
ADDED = [f"{stem}_{n}" for n in (1, 2, 3, 4) for stem in ("reason", "contribution")]


@pytest.mark.parametrize("flags", ["-a c45", "-a compact", "-a boost", "--min-recall 0.7"])
def test_reasons_are_the_largest_contributions_to_the_class(run, noisy, flags, monkeypatch):
    run(f"train noisy.csv {flags} -o m.json")
    monkeypatch.setattr(scoring, "BATCH_CELLS", 40)
    run("predict m.json held.csv --reasons 4 -o out.parquet")
    scored, held = pl.read_parquet("out.parquet"), pl.read_csv("held.csv")
    model = gainratio.load("m.json")
    assert scored.columns[-8:] == ADDED
    explained = run("explain m.json held.csv --json").json
    by_row = zip(scored.iter_rows(named=True), model.contributions(held), explained, strict=True)
    for row, parts, explanation in by_row:
        own = parts[:, list(model.classes_).index(row["prediction"])]
        order = [at for at in np.argsort(-own, kind="stable") if own[at] > 1e-12]
        texts, sizes = ([row[name] for name in ADDED[first::2]] for first in (0, 1))
        assert sizes == pytest.approx([*own[order], *[None] * (4 - len(order))])
        for at, text in zip(order, texts, strict=False):
            name, value = held.columns[at], row[held.columns[at]]
            said = f"{name} is unknown" if value is None else f"{name} = {value}".removesuffix(".0")
            assert text.startswith(said)
        assert [each["text"] for each in explanation["reasons"]] == texts[: len(order)]
    assert model.explain(held).to_frame(4).unique("row").sort("row")[ADDED].equals(scored[ADDED])


def test_reasons_stay_text_and_take_no_column_of_the_table(run):
    table = {"=1+1": [1e-7, 2e7] * 9, "reason_1": ["mine"] * 18, "y": ["a", "b"] * 9}
    pl.DataFrame(table).write_csv("odd.csv")
    run("train odd.csv -o m.json")
    lines = run("predict m.json odd.csv --reasons 1").out.splitlines()
    assert lines[0].endswith(",reason_1_2,contribution_1")
    assert ",'=1+1 = 1e-07," in lines[1] and ",'=1+1 = 2e+07," in lines[2]
    run("predict m.json odd.csv --reasons 1 -o out.xlsx")
    cell = openpyxl.load_workbook("out.xlsx").active["H2"]
    assert (cell.value, cell.data_type) == ("=1+1 = 1e-07", "s")


def test_a_table_without_rows_gets_the_columns(run, tennis):
    pl.read_csv("tennis.csv").clear().write_csv("none.csv")
    assert run("predict tennis.json none.csv --reasons 1").out.endswith("contribution_1\n")


def test_a_boosted_model_is_explained_by_its_reasons(run, noisy):
    run("train noisy.csv -a boost -o m.json")
    text = run("explain m.json held.csv --row 1").out
    assert "points  size" in text and "-> the vote of" in text
    run("explain m.json held.csv -o why.csv")
    assert pl.read_csv("why.csv").shape == (100, 13)


def test_refusals(run, refusal, tennis):
    run("train tennis.csv -a rules -o rules.json")
    assert "a rule set has no" in refusal("predict rules.json tennis.csv --reasons 3")
    too_many = refusal("predict tennis.json tennis.csv --reasons 101")
    assert "--reasons must be from 1 to 100" in too_many
