"""`gainratio export`: a saved model as code, a picture or a table of its leaves."""

from argparse import Namespace

from gainratio.cli.commands import DIALECTS, EXPORTS
from gainratio.cli.outputs import check_output, write_text
from gainratio.cli.terminal import tell
from gainratio.errors import UsageError
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Model

_FORMATS_BY_FLAG = {
    "table": ("sql",),
    "dialect": ("sql",),
    "depth": ("svg", "dot"),
    "node": ("svg", "dot"),
}


def run(args: Namespace) -> None:
    form = _format(args)
    for flag, forms in _FORMATS_BY_FLAG.items():
        if getattr(args, flag) is not None and form not in forms:
            raise UsageError(f"--to {form} does not use --{flag}, which is for {', '.join(forms)}")
    check_output(args.output, args.model, suffix=EXPORTS[form])
    model = load_model(args.model)
    if form == "xlsx":
        from gainratio.export.leaf_table import leaf_table
        from gainratio.io.write import write_table

        write_table(leaf_table(model), args.output)
    else:
        write_text(_text(model, form, args), args.output)
    if args.output:
        tell(f"Wrote {args.output}")


def _format(args: Namespace) -> str:
    suffix = args.output.suffix.lower() if args.output else ""
    implied = next((form for form, usual in EXPORTS.items() if usual == suffix), None)
    form = args.to or implied
    if form is None:
        raise UsageError(f"say what to export with --to: {', '.join(EXPORTS)}")
    if form == "xlsx" and implied is None:
        raise UsageError("--to xlsx needs a file to write, such as -o leaves.xlsx")
    return form


def _text(model: Model, form: str, args: Namespace) -> str:
    match form:
        case "sql":
            from gainratio.export.code.sql import to_sql

            return to_sql(model, args.table or "data", args.dialect or DIALECTS[0])
        case "python":
            from gainratio.export.code.python import to_python

            return to_python(model)
        case "svg":
            from gainratio.export.picture.svg import to_svg

            return to_svg(model, max_depth=args.depth, node=args.node or 0)
        case "dot":
            from gainratio.export.picture.dot import to_dot

            return to_dot(model, max_depth=args.depth, node=args.node or 0)
        case _:
            from gainratio.export.leaf_table import leaf_table_csv

            return leaf_table_csv(model)
