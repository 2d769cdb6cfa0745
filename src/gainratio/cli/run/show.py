"""`gainratio show`: a saved model as text."""

from argparse import Namespace

from gainratio.cli.evaluation_view import error_lines, on_folds, on_training
from gainratio.cli.model_view import importance_lines, model_lines
from gainratio.cli.terminal import Line, say_sections, say_text
from gainratio.errors import UsageError
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Model
from gainratio.predict.evaluation import Evaluation


def run(args: Namespace) -> None:
    model = load_model(args.model)
    if args.class_name is None:
        lines = model_lines(model, args.depth, args.full)
        say_sections(lines, importance_lines(model), _kept_errors(model))
        return
    if args.depth:
        raise UsageError("--class prints an exact condition, which --depth cannot shorten")
    from gainratio.export.statements import class_statement

    say_text(class_statement(model, args.class_name))


def _kept_errors(model: Model) -> list[Line]:
    measures = []
    if model.training_confusion:
        measures.append(
            on_training(Evaluation.from_confusion(model.training_confusion, model.costs))
        )
    if folds := model.cross_validation:
        measures.append(on_folds(Evaluation.from_confusion(folds.confusion, model.costs), folds))
    return error_lines(model.schema, measures) if measures else []
