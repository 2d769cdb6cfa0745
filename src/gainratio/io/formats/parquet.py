"""Parquet files, one or many, as one table."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import polars as pl

from gainratio.errors import GainratioError
from gainratio.io.source import GZIP_MAGIC, Source
from gainratio.io.table import Table, batch_rows, require_plain_names
from gainratio.model.wording import shown

Shape = tuple[pl.Schema, int]
"""A file's columns, and its number of rows."""
_NAMELESS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_TELLING_ROWS = 100_000
_DISTINCT_IN_AN_ID = 0.9


def parquet_batches(name: str, files: Sequence[Source], *, whole: bool) -> Iterator[Table]:
    shapes = list(map(shape_of, files))
    header = parquet_header(name, files, shapes)
    types, n_read = header.frame.schema, 0
    for file, (_, n_rows) in zip(files, shapes, strict=True):
        size = max(1, n_rows if whole else 4 * batch_rows(len(types)))
        for start in range(0, n_rows, size):
            frame = parquet_rows(file, types, start, size)
            yield replace(header, frame=frame, numbers=np.arange(frame.height) + n_read + 1)
            n_read += frame.height
    if not n_read:
        yield header


def parquet_header(name: str, files: Sequence[Source], shapes: Sequence[Shape]) -> Table:
    """Make a table of no rows with the columns, which all the files with rows must share."""
    filled = [(file, own) for file, (own, n_rows) in zip(files, shapes, strict=True) if n_rows]
    first, types = filled[0] if filled else (files[0], shapes[0][0])
    for file, own in filled[1:]:
        if odd := own.keys() ^ types.keys():
            raise GainratioError(
                f"only one of {first.name} and {file.name} has the column {shown(min(odd))}"
            )
        for key in types:
            types[key] = _common_type(types[key], own[key], f"{file.name}: column {shown(key)}")
    saved, ordered = _saved_by_pandas(first)
    index = tuple(key for key in types if key in saved or _NAMELESS_INDEX.fullmatch(key))
    ids = _ids([file for file, _ in filled], pl.Schema({key: types[key] for key in index}))
    left_out = dict.fromkeys(ids, "it is a data frame's index")
    frame = pl.DataFrame(schema=types)
    return Table(
        name, frame, np.empty(0, np.int64), index=index, lost_orders=ordered, left_out=left_out
    )


def parquet_rows(file: Source, types: pl.Schema, start: int, size: int) -> pl.DataFrame:
    with _scanned(file) as scan:
        if scan.collect_schema() != types:
            scan = scan.select(map(pl.col, types)).cast(types)
        return scan.slice(start, size).collect()


def shape_of(file: Source) -> Shape:
    with _scanned(file) as scan:
        return scan.collect_schema(), scan.select(pl.len()).collect().item()


@contextmanager
def _scanned(file: Source) -> Iterator[pl.LazyFrame]:
    """Open a file without reading it. Its folders' columns go first, away from the target."""
    try:
        scan = pl.scan_parquet(_content(file), glob=False, hive_partitioning=False)
        own = scan.collect_schema()
        require_plain_names(file.name, [*own, *file.folder_cells])
        if cells := {key: cell for key, cell in file.folder_cells.items() if key not in own}:
            constants = (
                pl.lit(cell, pl.Int64 if isinstance(cell, int) else None).alias(key)
                for key, cell in cells.items()
            )
            scan = scan.select(*constants, pl.all())
        yield scan
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise GainratioError(f"{file.name} is not a sound Parquet file: {cause}") from None


def _content(file: Source) -> bytes | str:
    with file.path.open("rb") as stream:
        is_packed = stream.read(2) == GZIP_MAGIC
    return file.read() if is_packed else str(file.path.resolve())


def _saved_by_pandas(file: Source) -> tuple[list[object], tuple[str, ...]]:
    """Find the columns that pandas has marked as its index, and those marked as ordered."""
    try:
        saved = json.loads(pl.read_parquet_metadata(_content(file))["pandas"])
        ordered = (it for it in saved.get("columns", ()) if (it["metadata"] or {}).get("ordered"))
        return list(saved["index_columns"]), tuple(it["field_name"] for it in ordered)
    except (AttributeError, KeyError, TypeError, ValueError):
        return [], ()


def _ids(files: Sequence[Source], index: pl.Schema) -> list[str]:
    """Find the levels of an index that have no name, or hardly repeat."""
    if not (index and files):
        return list(index)
    parts, n_wanted = [], _TELLING_ROWS
    for file in files:
        if n_wanted:
            parts.append(parquet_rows(file, index, 0, n_wanted))
            n_wanted -= parts[-1].height
    return [
        level.name
        for level in pl.concat(parts)
        if _NAMELESS_INDEX.fullmatch(level.name)
        or level.n_unique() >= _DISTINCT_IN_AN_ID * len(level)
    ]


def _common_type(earlier: pl.DataType, own: pl.DataType, subject: str) -> pl.DataType:
    """Find the type that holds both, as a writer may type a column by each file's own values."""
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
