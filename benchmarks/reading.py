"""Reading a large file into typed, checked columns, and the memory that scoring one takes."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.harness import Table, command_megabytes, seconds
from benchmarks.tables import load
from gainratio.workflow.loading import Reading, load_training

ROWS = 1_000_000
WIDE_ROWS, WIDE_COLUMNS = 1_000, 2_000
STYLES = {
    # How Polars writes each style, and what it must be told to read it.
    "CSV": ({}, {}),
    "CSV, quoted text, NA, CRLF": (
        {"quote_style": "non_numeric", "null_value": "NA", "line_terminator": "\r\n"},
        {"null_values": "NA"},
    ),
    "CSV, semicolons, decimal commas": ({"separator": ";", "decimal_comma": True},) * 2,
    ".names/.data": (
        {"include_header": False, "null_value": "?"},
        {"has_header": False, "null_values": "?"},
    ),
}


def run() -> Iterator[Table]:
    with tempfile.TemporaryDirectory() as folder:
        mixed = _generated("mixed", ROWS)
        yield _reading(Path(folder), mixed)
        yield _scoring(Path(folder), mixed)


def _generated(name: str, n_rows: int) -> pl.DataFrame:
    frame, labels = load(name, n_rows)
    return pl.from_pandas(frame.round(5).assign(**{"class": labels}))


def _reading(folder: Path, mixed: pl.DataFrame) -> Table:
    table = Table(
        "Reading a file into typed, checked columns",
        ["Table", "File", "MB", "Seconds", "`polars.read_csv`", "Ratio"],
        note="Polars is told each file's separator, decimal mark and unknown; gainratio is not.",
    )
    copies = range(WIDE_COLUMNS // (mixed.width - 1))
    parts = (mixed.slice(at * WIDE_ROWS, WIDE_ROWS).drop("class") for at in copies)
    wide = [c.alias(f"{c.name}_{at}") for at, part in enumerate(parts) for c in part]
    for name, frame, styles in (
        ("floats", _generated("floats", ROWS), ["CSV", ".names/.data"]),
        ("mixed", mixed, list(STYLES)),
        ("mixed", pl.DataFrame([*wide, mixed["class"].head(WIDE_ROWS)]), ["CSV"]),
    ):
        for style in styles:
            writing, reading = STYLES[style]
            path = folder / ("table.csv" if style.startswith("CSV") else "table.data")
            frame.write_csv(path, **writing)
            if path.suffix == ".data":
                path.with_suffix(".names").write_text(_names(frame))
            ours = seconds(partial(load_training, path, Reading()))
            theirs = seconds(partial(pl.read_csv, path, **reading))
            shape = f"{name}, {frame.height:,} x {frame.width - 1:,}"
            table.rows.append(
                [shape, style, path.stat().st_size / 1e6, ours, theirs, ours / theirs]
            )
    return table


def _names(frame: pl.DataFrame) -> str:
    def kind(column: pl.Series) -> str:
        is_text = column.dtype == pl.String
        return ", ".join(column.drop_nulls().unique().sort()) if is_text else "continuous"

    *attributes, classes = frame
    return f"{kind(classes)}.\n" + "".join(f"{c.name}: {kind(c)}.\n" for c in attributes)


def _scoring(folder: Path, mixed: pl.DataFrame) -> Table:
    def peak_megabytes(line: str) -> float:
        return command_megabytes(line.split(), folder)

    mixed.head(20_000).write_csv(folder / "train.csv")
    for name, frame in (("small", mixed.head(ROWS // 10)), ("large", mixed)):
        frame.write_csv(folder / f"{name}.csv")
        frame.write_parquet(folder / f"{name}.parquet")
    # Compiling takes memory too, so it is done first.
    peak_megabytes("train train.csv -o model.json")
    peak_megabytes("predict model.json small.csv")
    table = Table(
        "Peak memory of `gainratio predict`, in MB",
        ["From", "To", f"{ROWS // 10:,} rows", f"{ROWS:,} rows", "Ratio"],
    )
    for source, output in (("csv", "csv"), ("csv", "parquet"), ("parquet", "parquet")):
        small, large = (
            peak_megabytes(f"predict model.json {name}.{source} -o scored.{output}")
            for name in ("small", "large")
        )
        table.rows.append([source, output, small, large, large / small])
    return table
