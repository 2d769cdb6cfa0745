"""`gainratio edit`: a model's edits, made in the order of their flags."""

from argparse import Namespace
from shlex import join

from gainratio.cli.checks import check_output
from gainratio.cli.flags import reading_from
from gainratio.cli.progress import progress_bar
from gainratio.cli.terminal import BOLD, DIM, Line, Span, notify, say_sections, table, tell
from gainratio.cli.views.model import edit_lines, model_lines
from gainratio.errors import GainratioError
from gainratio.io.model_file import load_model, save_model
from gainratio.io.reading import split_names
from gainratio.learn.editing import TreeEditor
from gainratio.learn.editing.given_tests import attribute_named
from gainratio.model.wording import label_text
from gainratio.workflow.editing import open_editor


def run_edit(args: Namespace) -> None:
    check_output(args.output, args.model, args.data, suffix=".json")
    first, sections = load_model(args.model), []
    with progress_bar("Editing", args.jobs) as workers:
        editor, notices = open_editor(first, args.data, reading_from(args), workers)
        for flag, node, words in args.steps:
            try:
                sections.append(_step(editor, flag, node, words))
            except GainratioError as error:
                raise GainratioError(
                    f"{join([flag, str(node), *words])}: ", error.message
                ) from None
    model = editor.finish() if args.output else editor.shown
    if args.output:
        save_model(model, args.output)
    is_edited = model.by_hand.edits != first.by_hand.edits
    if is_edited or not args.steps:
        sections += [model_lines(model, args.depth, args.full, numbers=True), edit_lines(model)]
    say_sections(*sections)
    new = (label for label in model.schema.classes if label not in first.schema.classes)
    notify(*notices, *(f"{label_text(label)} is a new class, which no row has" for label in new))
    if args.output:
        tell(f"Saved the model to {args.output}")
    elif is_edited:
        notify("nothing was saved; -o FILE keeps these edits")


def _step(editor: TreeEditor, flag: str, node: int, words: list[str]) -> list[Line]:
    if flag == "--candidates":
        return _candidate_lines(editor, node)
    if flag == "--split":
        _split(editor, node, *words)
    elif flag == "--set-class":
        editor.set_class(node, *words)
    elif flag == "--prune":
        editor.prune(node)
    else:
        editor.grow(node)
    return []


def _split(editor: TreeEditor, node: int, column: str, *where: str) -> None:
    schema = editor.shown.schema
    attribute = schema.attributes[attribute_named(schema, column)]
    if attribute.is_continuous or attribute.is_ordered:
        editor.split(node, column, at=" ".join(where) or None)  # a date and its time are two words
    else:
        editor.split(node, column, groups=list(map(split_names, where)) or None)


def _candidate_lines(editor: TreeEditor, node: int) -> list[Line]:
    title = Span(f"Candidates at node {node}", BOLD)
    rows = [
        (
            row.test,
            f"{row.gain:.4f}",
            f"{row.gain_ratio:.4f}",
            Span(row.verdict.replace("_", " "), DIM),
        )
        for row in editor.candidates(node)
    ]
    if not rows:
        return [title, "  None: its rows have one class, are too few, or are all alike."]
    return [title, *table(["test", "gain", "gain ratio", "verdict"], rows, "<>><")]
