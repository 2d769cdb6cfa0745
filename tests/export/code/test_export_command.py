"""From a file as people save it, through `train` and `export`, to what `predict` writes."""

from pathlib import Path
from runpy import run_path

import polars as pl
import pytest
from engines import DATABASES
from onnx_engine import session_of

from gainratio.cli.main import main

ROWS = pl.DataFrame(
    {
        "sky": ["Sunny", "sunny", "Rain", "Rain", "Rain", "Fog", None],
        "depth": [1.0, 30.0, 2.5, 30.0, -999.0, 30.0, None],
    }
)


def command(line):
    assert main(line.split()) == 0


@pytest.fixture
def predicted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = ["Sunny;2,5;go", "Sunny;30;go", "Rain;2,5;go", "Rain;30;stay", "Rain;31;stay"] * 20
    lines = ["sky;depth;plan", *lines, "sunny;30;go", "Rain;-999;stay"]
    Path("trips.csv").write_text("\n".join(lines))
    ROWS.write_parquet("new.parquet")
    command("train trips.csv --unknown=-999 -o model.json")
    command("predict model.json new.parquet -o scored.parquet")
    scored = pl.read_parquet("scored.parquet")
    assert scored["prediction"][:5].to_list() == ["go", "go", "go", "stay", "stay"]
    return scored


def test_sql_gives_the_table_that_predict_writes(predicted, dialect):
    command(f"export model.json --table t --dialect {dialect} -o model.sql")
    with DATABASES[dialect](ROWS) as database:
        cursor = database.execute(Path("model.sql").read_text(encoding="utf-8"))
        assert [column[0] for column in cursor.description] == predicted.columns
        assert cursor.fetchall() == [pytest.approx(row, abs=1e-9) for row in predicted.rows()]


def test_python_gives_the_classes_that_predict_writes(predicted):
    command("export model.json -o model.py")
    predict = run_path("model.py")["predict"]
    assert list(map(predict, ROWS.to_dicts())) == predicted["prediction"].to_list()


@pytest.mark.parametrize("flags", ["-o model.onnx", "--to onnx -o model.bin"])
def test_onnx_gives_the_classes_that_predict_writes(predicted, flags):
    command(f"export model.json {flags}")
    feed = {"sky": ROWS["sky"].fill_null("").to_numpy(), "depth": ROWS["depth"].to_numpy()}
    label, chances = session_of(flags.split()[-1]).run(None, feed)
    assert label.tolist() == predicted["prediction"].to_list()
    assert chances[:, 0].tolist() == pytest.approx(predicted["probability_go"].to_list(), abs=1e-9)


@pytest.mark.parametrize("flags", ["--to onnx", "--to onnx -o model.py"])
def test_onnx_needs_a_file_of_its_own(predicted, flags, capsys):
    assert main(f"export model.json {flags}".split()) == 2
    assert "model.onnx" in capsys.readouterr().err
