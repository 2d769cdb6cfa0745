"""A signal or a full disk leaves the old file, no partial one, and no traceback."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from saved_files import command, saved

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
GAINRATIO = [sys.executable, "-m", "gainratio"]


@pytest.fixture(autouse=True)
def model(folder, monkeypatch):
    command("train -o m.json " + saved("a,y\n" + "1,p\n2,q\n" * 20))
    for name in ("out", "scratch"):
        Path(name).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder / "scratch"))


def files():
    found = (*Path("out").rglob("*"), *Path("scratch").rglob("*"))
    return {path.name: path.read_text() for path in found}


@pytest.mark.parametrize(
    ("name", "suffix"), [("SIGTERM", "csv"), ("SIGHUP", "parquet"), ("SIGTERM", "xlsx")]
)
def test_a_signal_while_writing(name, suffix):
    saved("a\n" + "1\n2\n" * (200_000 if suffix == "xlsx" else 5_000_000), "n.csv")
    output = saved("old", f"out/o.{suffix}")
    line = [*GAINRATIO, "predict", "m.json", "n.csv", "-o", output]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and len(list(Path("out").iterdir())) < 2:
            time.sleep(0.005)
        time.sleep(0.05)
        process.send_signal(signal.Signals[name])
        said = process.communicate()[1]
    assert said.splitlines()[-1] == f"gainratio: stopped by {name}"
    assert process.returncode == 128 + signal.Signals[name]
    assert files() == {f"o.{suffix}": "old"}


@pytest.mark.parametrize(
    "line",
    [
        *(f"predict m.json n.csv -o out/o.{end}" for end in ("csv", "csv.gz", "parquet", "xlsx")),
        "explain m.json n.csv -o out/o.parquet",
        "export m.json -o out/o.xlsx",
        "export m.json -o out/o.py",
        "train t.csv -o out/o.json",
    ],
)
def test_a_disk_that_takes_no_more(line):
    import resource

    draw = random.Random(0).random
    saved("a\n" + "".join(f"{draw()}\n" for _ in range(3000)), "n.csv")
    output = saved("old", line.split()[-1])
    done = subprocess.run(
        [*GAINRATIO, *line.split()],
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
    )
    assert (done.returncode, done.stderr) == (
        1,
        f"gainratio: cannot write {output}: File too large\n",
    )
    assert files() == {Path(output).name: "old"}


@pytest.mark.parametrize(("n_rows", "n_columns"), [(1_048_576, 1), (1, 16_381)])
def test_a_table_too_large_for_a_sheet_is_refused_before_any_is_written(
    n_rows, n_columns, monkeypatch
):
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    names = ",".join(["a", *(f"c{at}" for at in range(1, n_columns))])
    saved(f"{names}\n" + (",".join("1" * n_columns) + "\n") * n_rows, "n.csv")
    assert "a sheet holds" in command("predict m.json n.csv -o out/o.xlsx", 1)[1]
