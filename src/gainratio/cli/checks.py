"""What a command refuses before any work starts: a harmful output, or a misplaced flag."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from gainratio.errors import GainratioError, Setting, UsageError
from gainratio.io.parts import find_files, is_in_parts

_COMPANIONS = (".names", ".data", ".test", ".cases", ".costs")
_FORMATS = (
    *_COMPANIONS,
    *(".csv", ".tsv", ".xls", ".xlsx", ".xlsm", ".ods", ".parquet", ".arff", ".gz", ".json"),
    *(".html", ".sql", ".py", ".onnx", ".ipynb", ".svg", ".dot", ".png", ".jpg", ".pdf", ".docx"),
)


def check_output(output: Path | None, *inputs: Path | None, suffix: str | None = None) -> None:
    """Refuse now what could not, or must not, be written once the work is done.

    `suffix` is that of the format to be written. A name in another format is a slip, which
    could cost the user a table or a model.
    """
    files = [file for path in inputs if path for file in _files_read(path)]
    if output is None:
        if _is_among(Path("/dev/stdout"), files):
            raise GainratioError("standard output goes to an input of this command")
        return
    if str(output) == "-":
        raise UsageError("-o needs the name of a file here, not -")
    if output.is_dir():
        raise GainratioError(f"{output} is a folder; give -o the name of a file")
    if not output.parent.is_dir():
        raise GainratioError(f"cannot write {output}: there is no folder {output.parent}")
    if _is_among(output, files):
        raise GainratioError(f"{output} is an input of this command; give -o another name")
    if suffix and (given := output.suffix.lower()) != suffix and given in _FORMATS:
        raise UsageError(
            f"this writes a {suffix} file, not {given}; "
            f"give -o a name such as {output.with_suffix(suffix)}"
        )


def _is_among(output: Path, files: list[Path]) -> bool:
    return output.is_file() and any(file.exists() and file.samefile(output) for file in files)


def _files_read(path: Path) -> list[Path]:
    """C4.5's files come as a set, named by any one of them or by their stem."""
    if str(path) == "-":
        return [Path("/dev/stdin")]
    if is_in_parts(path) and not Path(f"{path}.names").exists():
        return [file.path for file in find_files(path)]
    plain = Path(str(path).removesuffix(".gz"))
    if plain.suffix.lower() in _COMPANIONS:
        plain = plain.with_suffix("")
    endings = (ending for each in _COMPANIONS for ending in (each, f"{each}.gz", each.upper()))
    return [path, *(Path(f"{plain}{ending}") for ending in endings)]


_TEXT_FILE_FLAGS = ("sheet", "header_row", "data_row", "separator", "encoding")


def check_scheduler(args: Namespace) -> None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise GainratioError("--scheduler needs Dask: install gainratio's dask extra")
    if args.jobs and args.scheduler != "local":
        raise UsageError("--jobs sets the workers of --scheduler local; a cluster has its own")
    # A test file is read by this process, and may be of any format.
    refused = ("cv", "validation", *(() if getattr(args, "test", None) else _TEXT_FILE_FLAGS))
    for field in refused:
        if getattr(args, field, None) is not None:
            raise UsageError(Setting(field), " is not supported on a cluster")
