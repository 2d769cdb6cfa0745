"""What `--scheduler` needs before any work starts."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from gainratio.errors import GainratioError, UsageError

_TEXT_FILE_FLAGS = ("sheet", "header_row", "separator", "encoding")


def require_one_file(data: Path) -> None:
    is_pattern = "*" in str(data) and data.suffix == ".parquet" and not data.exists()
    if is_pattern or (data.is_dir() and any(data.glob("*.parquet"))):
        raise UsageError(f"to read the Parquet files in {data} as one table, add --scheduler local")


def check_scheduler(args: Namespace) -> None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise GainratioError("--scheduler needs Dask: install gainratio's dask extra")
    if args.jobs and args.scheduler != "local":
        raise UsageError("--jobs sets the workers of --scheduler local; a cluster has its own")
    # A test file is read by this process, and may be of any format.
    refused = ("cv", "validation", *(() if getattr(args, "test", None) else _TEXT_FILE_FLAGS))
    for field in refused:
        if getattr(args, field, None) is not None:
            raise UsageError(f"--{field.replace('_', '-')} is not supported on a cluster")
