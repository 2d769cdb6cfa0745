"""The Parquet files that make up one table, and the columns that their folders' names give."""

import glob
import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from gainratio.errors import GainratioError
from gainratio.io.source import Source

_WILDCARD = re.compile(r"[*?[]")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_in_parts(path: Path) -> bool:
    """Tell a folder, or a pattern for Parquet files, from a single file."""
    is_pattern = "*" in str(path) and path.suffix == ".parquet" and not path.exists()
    return is_pattern or path.is_dir()


def top_folder(pattern: Path) -> Path:
    """Find the folder below which the parts are named."""
    if pattern.exists():
        return (pattern if pattern.is_dir() else pattern.parent).absolute()
    folders = pattern.expanduser().parent.parts
    return Path(*takewhile(lambda name: not _WILDCARD.search(name), folders)).absolute()


def find_files(pattern: Path) -> list[Source]:
    """Find a file, the Parquet files anywhere in a folder, or the files that a pattern matches."""
    top = top_folder(pattern)
    if pattern.is_file():
        return [Source(pattern.absolute(), str(pattern))]
    if (top / "_delta_log").is_dir():
        raise GainratioError(
            f"{pattern} is a Delta table, whose files also hold deleted rows; export it as Parquet"
        )
    if pattern.is_dir():
        matches = pattern.rglob("*")
        found = [path for path in matches if _is_data(path, top) and _is_parquet(path)]
    else:
        names = glob.glob(str(pattern.expanduser()), recursive=True)  # noqa: PTH207
        found = [path for path in map(Path, names) if _is_data(path, top)]
    if not found:
        raise GainratioError(f"there are no Parquet files at {pattern}")
    files = [Source(path.absolute(), str(path)) for path in sorted(found)]
    cells = [_folder_cells(file.path.parent.relative_to(top)) for file in files]
    texts = {key for own in cells for key in own if not _WHOLE.fullmatch(own[key] or "0")}
    return [
        replace(file, folder_cells={k: v if k in texts else v and int(v) for k, v in own.items()})
        for file, own in zip(files, cells, strict=True)
    ]


def _is_data(path: Path, top: Path) -> bool:
    """Tell data from the records that Spark and Dask keep beside it, such as _SUCCESS."""
    names = path.absolute().relative_to(top).parts
    is_record = any(name.startswith(("_", ".")) and "=" not in name for name in names)
    return not is_record and path.is_file()


def _is_parquet(path: Path) -> bool:
    if path.suffix == ".parquet":
        return True
    with path.open("rb") as file:  # Hive gives its files no suffix
        return file.read(4) == b"PAR1"


def _folder_cells(folder: Path) -> dict[str, str | None]:
    pairs = (name.split("=", 1) for name in folder.parts if "=" in name[1:])
    return {unquote(key): None if text in (_NULL, "") else unquote(text) for key, text in pairs}
