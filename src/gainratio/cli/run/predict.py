"""`gainratio predict`: a table with predictions added."""

from argparse import Namespace
from contextlib import nullcontext

from gainratio._runtime.threads import Workers
from gainratio.cli.outputs import check_output
from gainratio.cli.progress import progress_bar
from gainratio.cli.reading_flags import reading_from
from gainratio.cli.scheduler import check_scheduler, require_one_file
from gainratio.cli.terminal import notify, on_terminal, tell
from gainratio.errors import UsageError
from gainratio.io.model_file import load_model
from gainratio.workflow.scoring import score_file


def run(args: Namespace) -> None:
    if args.scheduler:
        _on_cluster(args)
        return
    require_one_file(args.data)
    check_output(args.output, args.model, args.data)
    model = load_model(args.model)
    # A bar would be drawn among the rows.
    rows_on_screen = args.output is None and on_terminal()
    quiet = nullcontext(Workers(args.jobs))
    with quiet if rows_on_screen else progress_bar("Predicting", args.jobs) as workers:
        notices = score_file(model, args.data, args.output, reading_from(args), workers)
    notify(*notices)
    if args.output:
        tell(f"Wrote {args.output}")


def _on_cluster(args: Namespace) -> None:
    check_scheduler(args)
    if args.output is None:
        raise UsageError("with --scheduler, give -o a folder for the Parquet files")
    from gainratio.workflow.on_cluster import score_parts

    model, reading = load_model(args.model), reading_from(args)
    with progress_bar("Predicting"):
        notices = score_parts(model, args.data, args.output, reading, args.scheduler, args.jobs)
    notify(*notices)
    tell(f"Wrote {args.output}")
