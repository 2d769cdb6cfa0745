"""The commands that learn from a table: `train`, `cv` and `steps`."""

from argparse import Namespace
from collections.abc import Callable

from gainratio._runtime.threads import Workers
from gainratio.cli.checks import check_output, check_scheduler
from gainratio.cli.flags import options_from, reading_from, risk_options_from
from gainratio.cli.progress import progress_bar
from gainratio.cli.terminal import (
    BOLD,
    DIM,
    Line,
    Span,
    notify,
    on_terminal,
    say,
    say_json,
    say_sections,
    say_text,
    table,
    tell,
)
from gainratio.cli.views.evaluation import (
    class_lines,
    error_lines,
    evaluation_record,
    folds_record,
    kept_measures,
    never_predicted_notices,
    on_folds,
)
from gainratio.cli.views.model import importance_lines, model_lines, model_record
from gainratio.cli.views.ranking import detail_sections, gains_lines, is_about_ranking
from gainratio.cli.views.table import table_lines, table_record
from gainratio.data.weights import starved_by_weights
from gainratio.errors import UsageError
from gainratio.io.model_file import save_model
from gainratio.model.options import ALGORITHMS, Options
from gainratio.model.wording import amount, counted, percent
from gainratio.workflow.cross_validation import Folds
from gainratio.workflow.training import AsRead, Tables, Trained


def run_train(args: Namespace) -> None:
    options = options_from(args)
    if args.depth and (args.json or options.algorithm == "rules"):
        raise UsageError("--depth folds a printed tree; to limit what is learned, use --max-depth")
    if args.scheduler:
        _on_cluster(args, options)
        return
    check_output(args.output, args.data, args.test, args.validation, args.costs, suffix=".json")
    with progress_bar("Reading"):
        files = args.validation, args.test, args.costs
        tables = Tables.load(args.data, reading_from(args), options, *files)
    risk = risk_options_from(args)
    _learn(args, tables, lambda workers: tables.train(options, risk, workers, args.cv))


def _on_cluster(args: Namespace, options: Options) -> None:
    check_scheduler(args)
    from gainratio.cluster.connection import connected
    from gainratio.cluster.training import require_supported
    from gainratio.io.parts import find_files
    from gainratio.workflow.on_cluster import ClusterTables

    require_supported(options)
    parts = (file.path for file in find_files(args.data))
    check_output(args.output, *parts, args.test, args.costs, suffix=".json")
    with connected(args.scheduler, args.jobs):
        with progress_bar("Reading"):
            tables = ClusterTables.load(args.data, reading_from(args), args.test, args.costs)
        _learn(args, tables, lambda workers: tables.train(options, workers))


def _learn(args: Namespace, tables: AsRead, learn: Callable[[Workers], Trained]) -> None:
    # With -o nothing is printed until the model is saved, lest a closed pipe cost the model.
    early = not args.json and (args.output is None or on_terminal())
    if early:
        _say_how_read(args, tables)
    with progress_bar("Learning", args.jobs) as workers:
        trained = learn(workers)
    if args.output:
        save_model(trained.model, args.output)
    if args.json:
        notify(*tables.notices)
        _say_record(args, tables, trained)
    else:
        if not early:
            _say_how_read(args, tables)
        _say_result(args, trained)
    notify(*trained.notices, *_warnings(tables, trained))
    if args.output:
        tell(f"Saved the model to {args.output}")


def _say_how_read(args: Namespace, tables: AsRead) -> None:
    say(table_lines(args.data, tables.overview, every_column=args.full))
    notify(*tables.notices)
    say([""])


def _say_result(args: Namespace, trained: Trained) -> None:
    model, measures = trained.model, kept_measures(trained.model)
    errors = error_lines(model.schema, measures)
    if len(measures) == 1:
        remedy = "--test FILE" if args.scheduler else "--cv 10 or --test FILE"
        errors.append(Span(f"  Training error is optimistic: add {remedy}.", DIM))
    say_sections(
        model_lines(model, args.depth, args.full),
        importance_lines(model),
        errors,
        *detail_sections(model, measures, full=args.full),
    )


def _say_record(args: Namespace, tables: AsRead, trained: Trained) -> None:
    model, folds = trained.model, trained.folds
    say_json(
        {
            "table": table_record(args.data, tables.overview),
            "model": model_record(model),
            "training": model.training and evaluation_record(model, model.training),
            "cross_validation": folds and folds_record(model.schema, folds, model.options),
            "test": model.test and evaluation_record(model, model.test.evaluation),
            "notices": [*tables.notices, *trained.notices, *_warnings(tables, trained)],
        }
    )


def _warnings(tables: AsRead, trained: Trained) -> list[str]:
    model, read = trained.model, tables.overview
    if starved_by_weights(model, read.n_rows):
        return [
            f"nothing was learned, as the {counted(read.n_rows, 'row')} count as only "
            f"{counted(read.class_weights.sum(), 'case')}; give relative weights with --weight, "
            f"which scales them to a mean of 1"
        ]
    assert model.training is not None
    return never_predicted_notices(model.schema, model.training, model.options)


def _tables(args: Namespace, options: Options) -> Tables:
    return Tables.load(args.data, reading_from(args), options, args.validation, costs=args.costs)


def run_cv(args: Namespace) -> None:
    options = options_from(args)
    with progress_bar("Reading"):
        tables = _tables(args, options)
    if not args.json:
        say([*table_lines(args.data, tables.overview, every_column=False), ""])
    notify(*tables.notices)
    with progress_bar("Cross-validating", args.jobs) as workers:
        risk = risk_options_from(args)
        folds, options, notices = tables.cross_validate(options, risk, workers, args.folds)
    schema, measured = tables.training.schema, on_folds(folds.summary(), options)
    warnings = [*notices, *never_predicted_notices(schema, measured.evaluation, options)]
    if args.json:
        say_json(
            {
                "table": table_record(args.data, tables.overview),
                "algorithm": options.algorithm,
                "seed": options.random_state,
                **folds_record(schema, folds, options),
                "notices": [*tables.notices, *warnings],
            }
        )
    else:
        ranks = args.full or is_about_ranking(options, tables.overview.class_weights.tolist())
        say_sections(
            _fold_lines(options.algorithm, folds),
            error_lines(schema, [measured]),
            class_lines(schema, measured, intervals=ranks),
            gains_lines(measured) if ranks else [],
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


def run_steps(args: Namespace) -> None:
    from gainratio.export.trace import trace_text
    from gainratio.learn.trace import readable_depth

    options = options_from(args)
    with progress_bar("Working", args.jobs) as workers:
        tables = _tables(args, options)
        depth = args.depth if args.depth or args.full else readable_depth(tables.training.n_rows)
        found = tables.training_on(tables.training, options, workers).trace(depth)
    say([*table_lines(args.data, tables.overview, every_column=args.full), ""])
    notify(*tables.notices)
    say_text(trace_text(found))
    if not args.depth and any(node.test is None and node.stop is None for node in found.nodes):
        notify(f"this is the working of the first {depth} levels; --depth N or --full shows more")
