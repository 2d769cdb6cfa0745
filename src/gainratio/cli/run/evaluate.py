"""`gainratio evaluate`: a saved model's errors on labelled rows."""

from argparse import Namespace

from gainratio.cli.evaluation_view import Measured, class_lines, error_lines, evaluation_record
from gainratio.cli.progress import progress_bar
from gainratio.cli.reading_flags import reading_from
from gainratio.cli.terminal import notify, say_json, say_sections
from gainratio.export.phrases import file_name
from gainratio.io.model_file import load_model
from gainratio.predict.evaluation import evaluate
from gainratio.workflow.loading import load_labelled


def run(args: Namespace) -> None:
    model = load_model(args.model)
    with progress_bar("Evaluating", args.jobs) as workers:
        used = model.predictor.used_attributes
        loaded = load_labelled(args.data, model.schema, reading_from(args), used)
        evaluation = evaluate(model, loaded.cases, workers)
    notify(*loaded.notices)
    if args.json:
        say_json({**evaluation_record(model.schema, evaluation), "notices": loaded.notices})
    else:
        measured = Measured(file_name(args.data), evaluation)
        say_sections(error_lines(model.schema, [measured]), class_lines(model.schema, measured))
