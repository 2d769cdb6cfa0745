"""The export formats, each named once. Importing this loads no writer, and so no NumPy.

A new format is a writer, which takes a model and its options as keywords, and an entry here.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from gainratio.model.fitted import Model

SQL_DIALECTS = (
    "duckdb",
    "sqlite",
    "postgresql",
    "ansi",
    "mysql",
    "sqlserver",
    "snowflake",
    "bigquery",
    "spark",
)
"""The first is the default."""


class ExportOption(NamedTuple):
    keyword: str
    flag: str
    help: str
    default: str | int | None
    choices: tuple[str, ...] | None = None
    least: int | None = None
    """If there is one, the option is a whole number from here up; otherwise it is a name."""


class ExportFormat(NamedTuple):
    suffix: str
    summary: str
    writer: str
    """As `module:function`, within this package."""
    options: tuple[ExportOption, ...] = ()
    gives: Literal["text", "bytes", "frame"] = "text"
    """Only text can go to standard output."""

    def write(self, model: "Model", **options: Any) -> Any:
        """Export a model, with the defaults for the options that are not given."""
        defaults = {option.keyword: option.default for option in self.options}
        return resolve_name(f"{__package__}.{self.writer}")(model, **defaults | options)


_SQL = (
    ExportOption("table", "table", "the table to select from", "data"),
    ExportOption("dialect", "dialect", ", ".join(SQL_DIALECTS), SQL_DIALECTS[0], SQL_DIALECTS),
    ExportOption("prefix", "prefix", "put this before the name of each added column", None),
)
_DEPTH_HELP = "draw this many levels of tests (default: what stays readable)"
_PICTURE = (
    ExportOption("max_depth", "depth", _DEPTH_HELP, None, least=1),
    ExportOption("node", "node", "draw the subtree below this node; the root is 0", 0, least=0),
)

FORMATS = {
    "sql": ExportFormat(".sql", "one SELECT", "code.sql:to_sql", _SQL),
    "python": ExportFormat(".py", "a module that needs no library", "code.python:to_python"),
    "onnx": ExportFormat(".onnx", "a graph for ONNX Runtime", "code.onnx:to_onnx", gives="bytes"),
    "svg": ExportFormat(".svg", "a picture", "picture.svg:to_svg", _PICTURE),
    "dot": ExportFormat(".dot", "a picture for Graphviz", "picture.dot:to_dot", _PICTURE),
    "csv": ExportFormat(".csv", "a row for each leaf or rule", "segments:leaf_table_csv"),
    "xlsx": ExportFormat(".xlsx", "those rows for Excel", "segments:leaf_table", gives="frame"),
}
