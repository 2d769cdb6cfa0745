"""Uses an installed gainratio for the first time, on a table too large to interpret.

It fails if anything is compiled or, with `--compiling`, if nothing is. It prints the predictions.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from gainratio.model.options import ALGORITHMS

N_ROWS = 7000
IN_PYTHON = """
import sys, gainratio, polars
from gainratio.model.options import ALGORITHMS
frame = polars.read_csv("table.csv")
tables, y = [gainratio.read_table("table.csv").drop("class"), frame.drop("class")], frame["class"]
if "pandas" in sys.argv:
    import pandas
    tables.append(pandas.read_csv("table.csv").drop(columns="class"))
for X in tables:
    for algorithm in ALGORITHMS.values():
        print(getattr(gainratio, algorithm.estimator)().fit(X, y).predict(X).tolist())
    print(gainratio.load("c45.json").predict(X).tolist())
assert "--compiling" in sys.argv or "numba" not in sys.modules
"""


def write_table(path: Path) -> None:
    draw, lines = random.Random(0), ["size,count,colour,class"]
    for _ in range(N_ROWS):
        size, count = round(draw.gauss(0, 1), 4), draw.randrange(5)
        colour = draw.choice(["red", "green", "blue", ""])
        is_high = abs(size) + count / 4 + (colour == "red") + draw.gauss(0, 0.3) > 1.5
        lines.append(f"{size},{count},{colour},{'high' if is_high else 'low'}")
    path.write_text("\n".join(lines))


def use(home: Path) -> None:
    environment = os.environ | {"HOME": str(home), "GAINRATIO_CACHE_DIR": str(home / "kernels")}

    def run(*command: str | Path, shown: bool = False) -> None:
        output = None if shown else subprocess.DEVNULL
        subprocess.run(command, cwd=home, env=environment, stdout=output, check=True)

    gainratio = Path(sys.executable).with_name("gainratio")
    write_table(home / "table.csv")
    for algorithm in ALGORITHMS:
        run(gainratio, "train", "table.csv", "-a", algorithm, "-o", f"{algorithm}.json")
        run(gainratio, "predict", f"{algorithm}.json", "table.csv", shown=True)
    run(sys.executable, "-c", IN_PYTHON, *sys.argv[1:], shown=True)
    run(gainratio, "examples", "examples")
    run(gainratio, "train", "examples/tennis.csv")
    run(gainratio, "report", "c45.json", "-o", "report.html")
    run(gainratio, "export", "c45.json", "--to", "python")
    # The other libraries that read and write files.
    run(gainratio, "predict", "c45.json", "table.csv", "-o", "scored.xlsx")
    run(gainratio, "evaluate", "c45.json", "scored.xlsx")
    (home / "german.csv").write_bytes("Größe;Tür\n1,5;grün\n2,5;weiß\n".encode("cp1252"))
    run(gainratio, "train", "german.csv")


with tempfile.TemporaryDirectory() as folder:
    use(Path(folder))
    compiled = [path.name for path in Path(folder).glob("kernels/*")]
    if bool(compiled) != ("--compiling" in sys.argv):
        sys.exit(f"These kernels were compiled on first use: {compiled}")
