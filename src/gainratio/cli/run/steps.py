"""`gainratio steps`: the learner's working."""

from argparse import Namespace

from gainratio.cli.learning_flags import options_from
from gainratio.cli.progress import working
from gainratio.cli.reading_flags import reading_from
from gainratio.cli.table_view import table_lines
from gainratio.cli.terminal import notify, say, say_text
from gainratio.data.cases import Overview
from gainratio.export.trace import trace_text
from gainratio.learn.trace import readable_depth, trace
from gainratio.workflow.training import Tables


def run(args: Namespace) -> None:
    options = options_from(args)
    with working("Working", args.jobs) as workers:
        tables = Tables.load(args.data, reading_from(args), getattr(args, "validation", None))
        tables = tables.with_costs(args.data, args.costs)
        cases, validation = tables.training, tables.validation
        depth = args.depth if args.depth or args.full else readable_depth(cases.n_rows)
        held_out = validation and tables.weighted(validation)
        found = trace(tables.weighted(cases), options, workers, depth, held_out, tables.costs)
    say([*table_lines(args.data, Overview.of(cases), every_column=args.full), ""])
    notify(*tables.notices)
    say_text(trace_text(found))
    if not args.depth and any(node.test is None and node.stop is None for node in found.nodes):
        notify(f"this is the working of the first {depth} levels; --depth N or --full shows more")
