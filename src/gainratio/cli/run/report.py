"""`gainratio report`: a saved model as one web page."""

from argparse import Namespace

from gainratio.cli.outputs import check_output, write_text
from gainratio.cli.progress import progress_bar
from gainratio.cli.reading_flags import reading_from, reading_given
from gainratio.cli.terminal import notify, tell
from gainratio.errors import UsageError
from gainratio.export.phrases import file_name
from gainratio.export.report import to_html
from gainratio.io.model_file import load_model
from gainratio.predict.evaluation import evaluate


def run(args: Namespace) -> None:
    if args.data is None and (fields := list(reading_given(args))):
        raise UsageError(f"--{fields[0].replace('_', '-')} is for reading DATA, and none was given")
    check_output(args.output, args.model, args.data, suffix=".html")
    model, evaluation, notices = load_model(args.model), None, []
    with progress_bar("Writing the report", args.jobs) as workers:
        if args.data:
            from gainratio.workflow.loading import load_labelled

            used = model.predictor.used_attributes
            loaded = load_labelled(args.data, model.schema, reading_from(args), used)
            evaluation, notices = evaluate(model, loaded.cases, workers), loaded.notices
        source = args.data and file_name(args.data)
        write_text(to_html(model, evaluation, title=args.title, evaluated_on=source), args.output)
    notify(*notices)
    tell(f"Wrote {args.output}")
