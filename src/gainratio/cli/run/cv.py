"""`gainratio cv`: the error to expect on new rows."""

from argparse import Namespace

from gainratio.cli.evaluation_view import (
    class_lines,
    error_lines,
    folds_record,
    never_predicted_notices,
    on_folds,
)
from gainratio.cli.learning_flags import options_from
from gainratio.cli.progress import progress_bar
from gainratio.cli.reading_flags import reading_from
from gainratio.cli.table_view import table_lines, table_record
from gainratio.cli.terminal import BOLD, Line, Span, notify, say, say_json, say_sections, table
from gainratio.export.phrases import percent
from gainratio.model.options import ALGORITHMS
from gainratio.model.wording import amount
from gainratio.workflow.cross_validation import Folds
from gainratio.workflow.training import Tables


def run(args: Namespace) -> None:
    options = options_from(args)
    with progress_bar("Reading"):
        tables = Tables.load(args.data, reading_from(args), args.validation, costs=args.costs)
    if not args.json:
        say([*table_lines(args.data, tables.overview, every_column=False), ""])
    notify(*tables.notices)
    with progress_bar("Cross-validating", args.jobs) as workers:
        folds = tables.cross_validate(options, args.folds, workers)
    schema, pooled = tables.training.schema, folds.pooled()
    warnings = never_predicted_notices(schema, pooled, options.class_weight is not None)
    if args.json:
        say_json(
            {
                "table": table_record(args.data, tables.overview),
                "algorithm": options.algorithm,
                "seed": options.random_state,
                **folds_record(schema, folds),
                "notices": [*tables.notices, *warnings],
            }
        )
    else:
        measured = on_folds(pooled, folds.summary())
        say_sections(
            _fold_lines(options.algorithm, folds),
            error_lines(schema, [measured]),
            class_lines(schema, measured),
        )
    notify(*warnings)


def _fold_lines(algorithm: str, folds: Folds) -> list[Line]:
    unit = "rules" if algorithm == "rules" else "leaves"
    rows = (
        [str(number), amount(fold.weight), percent(fold.error), amount(size)]
        for number, (fold, size) in enumerate(zip(folds.evaluations, folds.sizes, strict=True), 1)
    )
    size = f": {amount(folds.summary().mean_size)} {unit} on average"
    return [
        [Span(ALGORITHMS[algorithm].title, BOLD), size],
        *table(["fold", "rows", "error", unit], rows, ">"),
    ]
