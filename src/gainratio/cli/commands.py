"""The commands: their arguments, help and examples. Nothing heavy may be imported here."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import NamedTuple

from gainratio.cli.flags import add_learning_flags, add_reading_flags
from gainratio.cli.parser import InOrder, Parser, whole_from
from gainratio.errors import did_you_mean
from gainratio.version import __version__

_TABLE = "CSV, TSV, Excel, Parquet, ARFF or C4.5 files; - is standard input"


class Command(NamedTuple):
    module: str
    operands: str
    summary: str
    examples: Sequence[str]
    add_arguments: Callable[[ArgumentParser], None]


COMMANDS: dict[str, Command] = {}
_Declaration = Callable[[ArgumentParser], None]


def _command(
    module: str, summary: str, operands: str, *examples: str
) -> Callable[[_Declaration], _Declaration]:
    """Declare the command of the function's name, which `run_<name>` in `cli.run.<module>` does."""

    def declare(function: _Declaration) -> _Declaration:
        name = function.__name__.lstrip("_")
        COMMANDS[name] = Command(module, operands, summary, examples, function)
        return function

    return declare


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a file saved by train -o")


def _data(parser: ArgumentParser, nargs: str | None = None) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, nargs=nargs, help=_TABLE)


def _output(parser: ArgumentParser, what: str, default: Path | None = None) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, default=default, help=what)


def _output_or_stdout(parser: ArgumentParser, what: str) -> None:
    def file(text: str) -> Path | None:
        return None if text == "-" else Path(text)

    parser.add_argument("-o", "--output", metavar="FILE", type=file, help=what)


def _json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _full(parser: ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="show every figure, for any model")


def _jobs(parser: ArgumentParser) -> None:
    text = "threads to use (default: one for each core)"
    parser.add_argument("-j", "--jobs", metavar="N", type=whole_from(1), help=text)


def _costs(parser: ArgumentParser) -> None:
    text = "what each error costs: a table of true, predicted and cost, or a C5.0 costs file"
    parser.add_argument("--costs", metavar="FILE", type=Path, help=text)


def _scheduler(parser: ArgumentParser) -> None:
    text = (
        "work on a Dask cluster, or on a new one if local; DATA is then a folder of Parquet files "
        "or a quoted pattern such as 'parts/*.parquet'"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help=text)


def _depth(parser: ArgumentParser, default: str) -> None:
    either = parser.add_mutually_exclusive_group()
    text = f"show this many levels of tests (default: {default})"
    either.add_argument("--depth", metavar="N", type=whole_from(1), help=text)
    either.add_argument("--full", action="store_true", help="show everything, however long")


@_command(
    "learning",
    "Learn a tree or rules from a table, and show its errors",
    "DATA",
    "tennis.csv",
    "churn.xlsx --target churned --ignore phone --cv 10 -o model.json",
    "loans.csv --positive bad --min-recall 0.8 --group customer --cv 5",
    "adult.data --test adult.test --algorithm rules",
)
def _train(parser: ArgumentParser) -> None:
    _data(parser)
    _output(parser, "save the model here, as JSON")
    parser.add_argument("--test", metavar="FILE", type=Path, help="also evaluate on these rows")
    text = "also cross-validate with N folds; the model keeps the result"
    parser.add_argument("--cv", metavar="N", type=whole_from(2), help=text)
    _costs(parser)
    _depth(parser, "what fits a terminal")
    _json(parser)
    _jobs(parser)
    _scheduler(parser)
    add_reading_flags(parser, "training")
    add_learning_flags(parser)


@_command(
    "predicting",
    "Add a prediction and probabilities to each row of a table",
    "MODEL DATA",
    "model.json new.csv",
    "model.json new.parquet -o scored.xlsx",
    "model.json new.csv --reasons 3",
)
def _predict(parser: ArgumentParser) -> None:
    _model(parser)
    _data(parser)
    text = "a .csv, .parquet or .xlsx file (default: CSV on stdout); with --scheduler, a folder"
    _output_or_stdout(parser, text)
    text = "add the N columns that pushed each row most toward its class"
    parser.add_argument("--reasons", metavar="N", type=whole_from(1), default=0, help=text)
    _jobs(parser)
    _scheduler(parser)
    add_reading_flags(parser, "rows")


@_command(
    "predicting",
    "Measure a model on rows whose classes are known",
    "MODEL DATA",
    "model.json held-out.csv",
    "model.json held-out.csv --json",
)
def _evaluate(parser: ArgumentParser) -> None:
    _model(parser)
    _data(parser)
    text = "the class to rank the rows for (default: the model's, or else the rarest)"
    parser.add_argument("--positive", metavar="CLASS", help=text)
    _full(parser)
    _json(parser)
    _jobs(parser)
    add_reading_flags(parser, "labelled")


@_command(
    "learning",
    "Estimate the error on new rows by cross-validation",
    "DATA",
    "churn.csv",
    "churn.csv --folds 5 --algorithm rules --seed 1",
)
def _cv(parser: ArgumentParser) -> None:
    _data(parser)
    text = "how many folds (default 10)"
    parser.add_argument("-k", "--folds", metavar="N", type=whole_from(2), default=10, help=text)
    _full(parser)
    _costs(parser)
    _json(parser)
    _jobs(parser)
    add_reading_flags(parser, "training")
    add_learning_flags(parser)


@_command(
    "learning",
    "Show the working: entropies, gains and each pruning decision",
    "DATA",
    "tennis.csv --algorithm id3",
    "churn.csv --depth 1",
)
def _steps(parser: ArgumentParser) -> None:
    _data(parser)
    _depth(parser, "all for up to 100 rows, else 2")
    _costs(parser)
    _jobs(parser)
    add_reading_flags(parser, "training")
    add_learning_flags(parser, only_traced=True)


@_command(
    "showing",
    "Print a model, or its exact condition for one class",
    "MODEL",
    "model.json",
    "model.json --depth 2",
    "model.json --class Yes",
)
def _show(parser: ArgumentParser) -> None:
    _model(parser)
    text = "print the exact condition for this class instead"
    parser.add_argument("--class", dest="class_name", metavar="NAME", help=text)
    text = "print each node's number, which edit takes"
    parser.add_argument("--numbers", action="store_true", help=text)
    _depth(parser, "what fits a terminal")


@_command(
    "editing",
    "Change a tree by hand: split, prune, grow or set a class",
    "MODEL DATA",
    "model.json loans.csv --candidates 0",
    "model.json loans.csv --split 0 debt 45 --grow 1 --grow 2 -o new.json",
    "model.json loans.csv --split 2 purpose car,home study",
    "model.json loans.csv --prune 4 --set-class 4 refer -o new.json",
)
def _edit(parser: ArgumentParser) -> None:
    _model(parser)
    _data(parser)
    _output(parser, "save the edited model here (default: only show it)")
    _depth(parser, "what fits a terminal")
    _jobs(parser)
    group = parser.add_argument_group("edits (made in order; nodes are renumbered after each)")
    add = partial(group.add_argument, action=InOrder, dest="steps", default=[], metavar="NODE")
    add("--candidates", nargs=1, help="list each column's best test at a node")
    text = "test a column, at a threshold or on groups such as a,b c (default: the best)"
    add("--split", nargs="+", metavar=("NODE COLUMN", "WHERE"), help=text)
    add("--prune", nargs=1, help="make a node a leaf")
    add("--grow", nargs=1, help="let the learner grow and prune below a node")
    text = "make a leaf answer this class, which may be a new one"
    add("--set-class", nargs=2, metavar=("NODE", "CLASS"), help=text)
    add_reading_flags(parser, "labelled")


@_command(
    "predicting",
    "Say why a row gets its prediction",
    "MODEL DATA",
    "model.json new.csv --row 3",
    "model.json new.csv --row 3 --row 8 --json",
    "model.json new.csv -o reasons.csv",
)
def _explain(parser: ArgumentParser) -> None:
    _model(parser)
    _data(parser)
    text = "the row, from 1, not counting the header; may be repeated (default: all)"
    parser.add_argument("--row", metavar="N", type=whole_from(1), action="append", help=text)
    _output(parser, "write a table instead, to a .csv, .parquet or .xlsx file")
    _json(parser)
    _jobs(parser)
    add_reading_flags(parser, "rows")


@_command(
    "predicting",
    "Say whether new rows have moved away from those of training",
    "MODEL DATA",
    "model.json this-month.csv",
    "model.json this-month.parquet --fail-above 0.25 --json",
)
def _drift(parser: ArgumentParser) -> None:
    _model(parser)
    _data(parser)
    text = (
        "exit with status 3 if anything moved by more than this population stability index "
        "(default: report what is above 0.1, and exit with 0)"
    )
    parser.add_argument("--fail-above", metavar="PSI", type=float, help=text)
    _json(parser)
    _jobs(parser)
    add_reading_flags(parser, "sample")


@_command("consult", "Answer a model's questions and get its decision", "MODEL", "model.json")
def _consult(parser: ArgumentParser) -> None:
    _model(parser)


@_command(
    "showing",
    "Write one self-contained web page about a model",
    "MODEL [DATA]",
    "model.json",
    "model.json held-out.csv -o churn.html --title Churn",
)
def _report(parser: ArgumentParser) -> None:
    _model(parser)
    _data(parser, "?")
    _output(parser, "the page (default report.html)", Path("report.html"))
    parser.add_argument("--title", metavar="TEXT", help="the page's heading")
    _jobs(parser)
    add_reading_flags(parser, "labelled")


@_command(
    "export",
    "Write a model as SQL, Python, ONNX, a picture or a spreadsheet",
    "MODEL",
    "model.json --to sql --table customers --dialect sqlite",
    "model.json -o tree.svg --depth 3",
    "model.json -o leaves.xlsx",
)
def _export(parser: ArgumentParser) -> None:
    from gainratio.cli.run.export import add_arguments

    _model(parser)
    _output_or_stdout(parser, "the file to write (default: stdout)")
    add_arguments(parser)


@_command("examples", "Copy the example tables into a folder", "[FOLDER]", "", "tables")
def _examples(parser: ArgumentParser) -> None:
    text = "where to put them (default: here)"
    parser.add_argument("folder", metavar="FOLDER", type=Path, nargs="?", default=Path(), help=text)


def parse(argv: Sequence[str]) -> Namespace:
    """The arguments, with the command's name as `command`. Help ends in SystemExit."""
    name, *rest = argv or ["--help"]
    if name == "help":
        return parse([*rest[:1], "--help"])
    if name not in COMMANDS:
        overview = _overview()
        overview.parse_known_args([name])
        overview.error(f"there is no command {name}{did_you_mean(name, COMMANDS)}")
    command, prog = COMMANDS[name], f"gainratio {name}"
    examples = _lines("examples", [f"{prog} {example}".strip() for example in command.examples])
    parser = Parser(
        prog, f"{command.operands} [options]", fill(f"{command.summary}.", 80), examples
    )
    parser.set_defaults(command=name)
    command.add_arguments(parser)
    args = parser.parse(rest)
    model, data = getattr(args, "model", None), getattr(args, "data", None)
    if model and data and model.suffix != data.suffix == ".json":
        parser.error(f"the model comes first: {prog} {data} {model}")
    return args


def _overview() -> Parser:
    about = "Learn decision trees and rules that you can read, question and deploy (ID3, C4.5)."
    commands = _lines("commands", [f"{name:10}{it.summary}" for name, it in COMMANDS.items()])
    first_steps = [
        "gainratio examples",
        "gainratio train tennis.csv -o model.json",
        "gainratio predict model.json tennis.csv",
        "gainratio train --help",
    ]
    parser = Parser(
        "gainratio", "COMMAND ...", f"{about}\n\n{commands}", _lines("examples", first_steps)
    )
    parser.add_argument("--version", action="version", version=f"gainratio {__version__}")
    return parser


def _lines(title: str, lines: Sequence[str]) -> str:
    return "\n  ".join([f"{title}:", *lines])
