"""`gainratio steps`: the learner's working."""

from argparse import Namespace

from gainratio.cli.learning_flags import options_from
from gainratio.cli.progress import progress_bar
from gainratio.cli.reading_flags import reading_from
from gainratio.cli.table_view import table_lines
from gainratio.cli.terminal import notify, say, say_text
from gainratio.export.trace import trace_text
from gainratio.learn.trace import readable_depth
from gainratio.workflow.training import Tables


def run(args: Namespace) -> None:
    options = options_from(args)
    with progress_bar("Working", args.jobs) as workers:
        tables = Tables.load(args.data, reading_from(args), args.validation, costs=args.costs)
        depth = args.depth if args.depth or args.full else readable_depth(tables.training.n_rows)
        found = tables.training_on(tables.training, options, workers).trace(depth)
    say([*table_lines(args.data, tables.overview, every_column=args.full), ""])
    notify(*tables.notices)
    say_text(trace_text(found))
    if not args.depth and any(node.test is None and node.stop is None for node in found.nodes):
        notify(f"this is the working of the first {depth} levels; --depth N or --full shows more")
