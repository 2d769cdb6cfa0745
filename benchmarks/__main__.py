"""Runs the suites, and prints their tables as Markdown."""

import argparse
import platform
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from gainratio._runtime.threads import usable_cores

SUPPORT = {"__init__", "__main__", "harness", "peers", "plot", "tables"}
PACKAGES = ("gainratio", "numba", "numpy", "pandas", "polars", "scikit-learn")
PEERS = ("ydf", "lightgbm", "xgboost")


def main() -> None:
    suites = sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - SUPPORT)
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"some of {', '.join(suites)}; by default all")
    parser.add_argument("--plot", metavar="FILE", help="draw the times of `fitting` here")
    arguments = parser.parse_args()
    chosen = arguments.suites or suites
    if unknown := set(chosen) - set(suites):
        parser.error(f"there is no suite {unknown.pop()}")
    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES + PEERS)
    print(f"{usable_cores()} cores, Python {platform.python_version()}, {versions}")
    for suite in chosen:
        tables = []
        for table in import_module(f"benchmarks.{suite}").run():
            print(f"\n{table.markdown()}", flush=True)
            tables.append(table)
        if suite == "fitting" and arguments.plot:
            import_module("benchmarks.plot").draw(tables[:2], arguments.plot)


if __name__ == "__main__":
    main()
