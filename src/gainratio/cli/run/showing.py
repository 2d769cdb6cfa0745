"""The commands that present a saved model: `show` and `report`."""

from argparse import Namespace

from gainratio.cli.checks import check_output
from gainratio.cli.flags import reading_from, reading_given
from gainratio.cli.terminal import Line, notify, say_sections, say_text, tell, write_text
from gainratio.cli.views.evaluation import error_lines, kept_measures
from gainratio.cli.views.model import edit_lines, importance_lines, model_lines
from gainratio.cli.views.ranking import is_about_ranking, ranking_sections
from gainratio.errors import Setting, UsageError
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Model
from gainratio.model.tree import Tree
from gainratio.model.wording import file_name
from gainratio.predict.evaluation import evaluate


def run_show(args: Namespace) -> None:
    model = load_model(args.model)
    if args.numbers and (args.class_name or not isinstance(model.predictor, Tree)):
        raise UsageError("--numbers is for printing the nodes of a single tree")
    if args.class_name is None:
        lines = model_lines(model, args.depth, args.full, args.numbers)
        kept = _kept_sections(model, full=args.full)
        say_sections(lines, edit_lines(model), importance_lines(model), *kept)
        return
    if args.depth:
        raise UsageError("--class prints an exact condition, which --depth cannot shorten")
    from gainratio.export.statements import class_statement

    say_text(class_statement(model, args.class_name))


def _kept_sections(model: Model, *, full: bool) -> list[list[Line]]:
    if not (measures := kept_measures(model)):
        return []
    ranks = is_about_ranking(model.options, model.class_weights)
    details = ranking_sections(model, measures, full=full) if ranks else []
    return [error_lines(model.schema, measures), *details]


def run_report(args: Namespace) -> None:
    from gainratio.cli.progress import progress_bar
    from gainratio.export.report import to_html

    if args.data is None and (fields := list(reading_given(args))):
        raise UsageError(Setting(fields[0]), " is for reading DATA, and none was given")
    check_output(args.output, args.model, args.data, suffix=".html")
    model, evaluation, notices = load_model(args.model), None, []
    with progress_bar("Writing the report", args.jobs) as workers:
        if args.data:
            from gainratio.workflow.loading import load_labelled

            used = model.predictor.used_attributes
            loaded = load_labelled(
                args.data, model.schema, reading_from(args), used, new_classes=True
            )
            evaluation, notices = evaluate(model, loaded.cases, workers), loaded.notices
        source = args.data and file_name(args.data)
        write_text(to_html(model, evaluation, title=args.title, evaluated_on=source), args.output)
    notify(*notices)
    tell(f"Wrote {args.output}")
