"""The Parquet files of one table, which every worker must see under the same paths."""

import glob
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from gainratio.cluster.connection import rows_per_task
from gainratio.cluster.tasks import computed, each, shared
from gainratio.errors import GainratioError
from gainratio.io.formats import parquet_rows, scanned_parquet
from gainratio.io.source import Source, shown
from gainratio.io.table import Table


class FileSlice(NamedTuple):
    """Some rows of a file."""

    source: Source
    start: int
    n_rows: int

    def read(self, types: pl.Schema) -> Table:
        with scanned_parquet(self.source) as (scan, _):
            alike = scan.select(types.names()).cast(types)
            return parquet_rows(self.source, alike, self.start, self.n_rows)


def find_files(pattern: Path) -> list[Source]:
    """A file, the Parquet files anywhere in a folder, or the files that a pattern matches."""
    if pattern.is_dir():
        found = [path for path in pattern.rglob("*.parquet") if _is_data(path.relative_to(pattern))]
    elif pattern.exists():
        found = [pattern]
    else:
        matches = map(Path, glob.glob(str(pattern.expanduser()), recursive=True))  # noqa: PTH207
        found = [path for path in matches if _is_data(Path(path.name))]
    if not (files := sorted(path for path in found if path.is_file())):
        raise GainratioError(f"there are no Parquet files at {pattern}")
    return [Source(path.absolute(), str(path)) for path in files]


def _is_data(path: Path) -> bool:
    """Whether a path is data, and not a record of Spark's or Dask's such as _SUCCESS."""
    return not any(name.startswith(("_", ".")) for name in path.parts)


def common_folder(files: list[Source]) -> Path:
    return Path(os.path.commonpath([file.path.parent for file in files]))


def about_folders(files: list[Source]) -> list[str]:
    top = common_folder(files)
    folders = (name for file in files for name in file.path.parent.relative_to(top).parts)
    keyed = next((name for name in folders if "=" in name), None)
    return [f"folder names such as {shown(keyed)} are not read as columns"] if keyed else []


def find_parts(files: list[Source]) -> tuple[pl.Schema, list[FileSlice]]:
    """The columns, which all the files must share, and parts that each fit a task."""
    shapes = computed(each(_shape, map(shared, files)))
    filled = [(file, own, n) for file, (own, n) in zip(files, shapes, strict=True) if n]
    if not filled:
        raise GainratioError(f"{files[0].name} has no rows of data, nor has any other part")
    first, types, _ = filled[0]
    for file, own, _ in filled:
        if odd := own.keys() ^ types.keys():
            raise GainratioError(
                f"only one of {first.name} and {file.name} has the column {shown(min(odd))}"
            )
        for name in types:
            types[name] = _common_type(types[name], own[name], f"{file.name}: column {shown(name)}")
    size = rows_per_task(len(types))
    return types, [
        FileSlice(file, start, size)
        for file, _, n_rows in filled
        for start in range(0, n_rows, size)
    ]


def _shape(source: Source) -> tuple[pl.Schema, int]:
    with scanned_parquet(source) as (scan, n_rows):
        return scan.collect_schema(), n_rows


def _common_type(earlier: pl.DataType, own: pl.DataType, subject: str) -> pl.DataType:
    """The type that holds both, as a writer may type a column by each file's own values."""
    if earlier == own or pl.Null in (earlier, own):
        return own if earlier == pl.Null else earlier
    kinds = {earlier.base_type(), own.base_type()}
    if kinds <= {pl.String, pl.Categorical, pl.Enum}:
        return pl.String() if pl.String in kinds else pl.Categorical()
    if (earlier.is_numeric() and own.is_numeric()) or kinds <= {pl.Date, pl.Datetime}:
        blanks = [pl.DataFrame(schema={"": each}) for each in (earlier, own)]
        with suppress(pl.exceptions.PolarsError):
            return pl.concat(blanks, how="vertical_relaxed").dtypes[0]
    raise GainratioError(f"{subject} is {own}, but it is {earlier} in the files before it")
