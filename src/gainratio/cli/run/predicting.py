"""The commands that apply a model to a table: `predict`, `evaluate`, `explain`, `drift`."""

import json
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.cli.checks import check_output, check_scheduler
from gainratio.cli.flags import reading_from
from gainratio.cli.progress import progress_bar
from gainratio.cli.terminal import notify, on_terminal, say_json, say_sections, say_text, tell
from gainratio.cli.views.evaluation import Measured, error_lines, evaluation_record
from gainratio.cli.views.ranking import detail_sections
from gainratio.data.cases import Rows
from gainratio.data.categories import class_named
from gainratio.errors import CheckFailed, GainratioError, UsageError
from gainratio.export.explanation import Explanations
from gainratio.export.reasons import require_reasons
from gainratio.io.model_file import load_model
from gainratio.io.write import require_sheet_room, write_table
from gainratio.model.fitted import Model
from gainratio.model.frequencies import DRIFT_THRESHOLD
from gainratio.model.wording import counted, file_name
from gainratio.predict.evaluation import evaluate
from gainratio.workflow.loading import load_labelled, load_rows
from gainratio.workflow.scoring import score_file


def run_predict(args: Namespace) -> None:
    if args.scheduler:
        _predict_on_cluster(args)
        return
    check_output(args.output, args.model, args.data)
    model, reading = _model_to_predict(args), reading_from(args)
    # A bar would be drawn among the rows.
    rows_on_screen = args.output is None and on_terminal()
    quiet = nullcontext(Workers(args.jobs))
    with quiet if rows_on_screen else progress_bar("Predicting", args.jobs) as workers:
        notices = score_file(model, args.data, args.output, reading, workers, args.reasons)
    notify(*notices)
    if args.output:
        tell(f"Wrote {args.output}")


def _model_to_predict(args: Namespace) -> Model:
    model = load_model(args.model)
    if args.reasons:
        require_reasons(model, args.reasons)
    return model


def _predict_on_cluster(args: Namespace) -> None:
    check_scheduler(args)
    if args.output is None:
        raise UsageError("with --scheduler, give -o a folder for the Parquet files")
    from gainratio.workflow.on_cluster import score_parts

    model, reading = _model_to_predict(args), reading_from(args)
    with progress_bar("Predicting"):
        notices = score_parts(
            model, args.data, args.output, reading, args.scheduler, args.jobs, args.reasons
        )
    notify(*notices)
    tell(f"Wrote {args.output}")


def run_evaluate(args: Namespace) -> None:
    model = load_model(args.model)
    positive = None if args.positive is None else class_named(model.schema, args.positive)
    with progress_bar("Evaluating", args.jobs) as workers:
        used = model.predictor.used_attributes
        loaded = load_labelled(args.data, model.schema, reading_from(args), used, new_classes=True)
        evaluation = evaluate(model, loaded.cases, workers, positive)
    notify(*loaded.notices)
    if args.json:
        say_json({**evaluation_record(model, evaluation), "notices": loaded.notices})
    else:
        measures = [Measured(file_name(args.data), evaluation)]
        details = detail_sections(model, measures, full=args.full, asked=positive is not None)
        say_sections(error_lines(model.schema, measures), *details)


def run_explain(args: Namespace) -> None:
    if args.json and args.output:
        raise UsageError("--json prints to stdout and -o writes a table: give one of them")
    check_output(args.output, args.model, args.data)
    model = load_model(args.model)
    with progress_bar("Explaining"):
        rows, notices = load_rows(args.data, model, reading_from(args))
        numbers = args.row or range(1, rows.n_rows + 1)
        if args.row:
            rows = _chosen(rows, args.row, args.data)
        if args.output and args.output.suffix.lower() == ".xlsx":
            require_sheet_room(rows.n_rows, 1)
        explanations = Explanations(model, rows, Workers(args.jobs), numbers)
    notify(*notices)
    if args.output:
        write_table(explanations.to_frame(), args.output)
        tell(f"Wrote {args.output}")
    elif args.json:
        _print_json(explanations)
    else:
        for index, explanation in enumerate(explanations):
            print(f"\n{explanation}" if index else explanation)


def run_drift(args: Namespace) -> None:
    from gainratio.export.drift import Drift
    from gainratio.predict.drift import DriftCheck
    from gainratio.workflow.monitoring import sample_of_file

    threshold = DRIFT_THRESHOLD if args.fail_above is None else args.fail_above
    if not 0 <= threshold < np.inf:
        raise UsageError(f"--fail-above must be 0 or more, such as 0.25, not {threshold:g}")
    model = load_model(args.model)
    with progress_bar("Comparing", args.jobs) as workers:
        sample, notices = sample_of_file(model, args.data, reading_from(args), workers)
        drift = Drift.of(DriftCheck(model, sample, threshold))
    notify(*notices)
    if args.json:
        say_json({**drift.to_dict(), "notices": notices})
    else:
        say_text(str(drift))
    if drift.has_drifted and args.fail_above is not None:
        raise CheckFailed(f"{file_name(args.data)} has drifted by more than {threshold:g}")


def _chosen(rows: Rows, numbers: list[int], path: Path) -> Rows:
    if max(numbers) > rows.n_rows:
        raise GainratioError(
            f"there is no row {max(numbers)}: {file_name(path)} has {counted(rows.n_rows, 'row')}"
        )
    places = np.array(numbers) - 1
    columns = [None if column is None else column[places] for column in rows.columns]
    return Rows(rows.schema, columns, len(places))


def _print_json(explanations: Explanations) -> None:
    """A list with a row on each line, so that a long one is never held as text."""
    print("[")
    for number, explanation in enumerate(explanations, 1):
        print(json.dumps(explanation.to_dict()) + ("," if number < len(explanations) else ""))
    print("]")
