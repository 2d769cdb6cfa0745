"""`gainratio consult`: a saved model's questions, put to a person."""

import sys
from argparse import Namespace
from contextlib import suppress

from gainratio.cli.terminal import BOLD, DIM, RED, Line, Span, notify, say, say_text
from gainratio.errors import GainratioError
from gainratio.export.text import part_text
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Model
from gainratio.model.wording import cutoff_text, label_text, listed, percent
from gainratio.predict.consult import Consultation, Question
from gainratio.predict.consult.answers import example_text, is_value
from gainratio.predict.consult.flows import ClassEstimate, Decision

HELP = """\
A value         in any case; its first letters are enough
? or nothing    unknown
10 - 20         a number or date that is somewhere in this range
a: 0.6, b: 0.3  probabilities; values that are not named share the rest
back or <       take back the last answer
why or ?t       show the test or rule that is asking
list            show every allowed value
quit            stop"""
ROOM_FOR_VALUES = 240
WHY_DEPTH = 2
LEAST_SHOWN = 0.01


def run_consultation(model: Model) -> None:
    consultation = Consultation(model)
    interactive = sys.stdin.isatty() and sys.stdout.isatty()
    if interactive:
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` line editing)
    say([Span("Type ? if you do not know, back to change an answer, or help.", DIM)])
    try:
        while True:
            while question := consultation.question:
                _ask(consultation, question)
            if decision := consultation.decision:
                say(_verdict(model, decision))
            if not (interactive and consultation.answers and _goes_on(consultation)):
                return
    except EOFError:
        if consultation.question:
            notify("stopped before there was a decision")


def _ask(consultation: Consultation, question: Question) -> None:
    """Until an answer is given or taken back."""
    values = [label_text(value) for value in question.values]
    allowed = listed(values, ROOM_FOR_VALUES) if values else example_text(question.attribute)
    say(["", [Span(f"{question.name}?", BOLD), Span(f"  ({allowed})", DIM)]])
    while True:
        text = _read("> ")
        try:
            match "" if is_value(question.attribute, text) else text.lower():
                case "help":
                    say_text(HELP)
                case "list":
                    say(values or [allowed])
                case "why" | "?t":
                    say_text(part_text(consultation.model, question.index, max_depth=WHY_DEPTH))
                case "quit" | "exit":
                    raise EOFError
                case "back" | "<":
                    return consultation.undo()
                case _:
                    consultation.answer(text, forgiving=True)
                    understood = consultation.answers[question.name]
                    return say([Span(f"  = {understood}", DIM)] if understood != text else [])
        except GainratioError as error:
            say([Span(f"  {error}", RED)])


def _goes_on(consultation: Consultation) -> bool:
    while True:
        match _read("\nType back, new, or nothing to finish: ").lower():
            case "back" | "b" | "<":
                consultation.undo()
                return True
            case "new" | "n":
                consultation.restart()
                return True
            case "" | "quit" | "q" | "exit":
                return False


def _read(prompt: str) -> str:
    try:
        text = input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        say([""])
        raise
    if not sys.stdin.isatty():  # no terminal has echoed it
        say([text])
    return text


def _verdict(model: Model, decision: Decision) -> list[Line]:
    def figures(outcome: ClassEstimate) -> str:
        bounds = f"{percent(outcome.low)} to {percent(outcome.high)}"
        return f"certainty {percent(outcome.certainty)} ({bounds})"

    lines: list[Line] = [
        "",
        ["Decision: ", Span(label_text(decision.label), BOLD), f", {figures(decision)}"],
    ]
    if model.costs is not None:
        lines.append("  This class has the lowest expected cost.")
    if model.cutoff:
        lines.append(f"  Cut-off: {cutoff_text(model)}.")
    likely = (other for other in decision.others if other.certainty >= LEAST_SHOWN)
    lines += [f"  or {label_text(other.label)}, {figures(other)}" for other in likely]
    return [*lines, "Because:", *(f"  {line}" for line in decision.reason_lines)]


def run_consult(args: Namespace) -> None:
    run_consultation(load_model(args.model))
