"""`gainratio explain`: why rows get their predictions."""

import json
from argparse import Namespace
from pathlib import Path

import numpy as np

from gainratio.cli.outputs import check_output
from gainratio.cli.progress import progress_bar
from gainratio.cli.reading_flags import reading_from
from gainratio.cli.terminal import notify, tell
from gainratio.data.cases import Rows
from gainratio.errors import GainratioError, UsageError
from gainratio.export.explanation import Explanations
from gainratio.export.phrases import file_name
from gainratio.io.model_file import load_model
from gainratio.model.wording import counted
from gainratio.predict.explain import readable_predictor
from gainratio.workflow.loading import load_rows


def run(args: Namespace) -> None:
    if args.json and args.output:
        raise UsageError("--json prints to stdout and -o writes a table: give one of them")
    check_output(args.output, args.model, args.data)
    model = load_model(args.model)
    readable_predictor(model, "explain a decision")
    with progress_bar("Explaining", args.jobs) as workers:
        rows, notices = load_rows(args.data, model, reading_from(args))
        numbers = args.row or range(1, rows.n_rows + 1)
        if args.row:
            rows = _chosen(rows, args.row, args.data)
        explanations = Explanations(model, rows, workers, numbers)
    notify(*notices)
    if args.output:
        from gainratio.io.write import write_table

        write_table(explanations.to_frame(), args.output)
        tell(f"Wrote {args.output}")
    elif args.json:
        _print_json(explanations)
    else:
        for index, explanation in enumerate(explanations):
            print(f"\n{explanation}" if index else explanation)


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
