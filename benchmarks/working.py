"""What it costs to see the working of a tree, to print it, and to consult it."""

from collections.abc import Iterator

from benchmarks.harness import Table, seconds
from benchmarks.tables import load
from gainratio import C45Classifier, Consultation, steps

NAMES = ("adult", "census-income", "flights", "floats", "mixed")


def run() -> Iterator[Table]:
    yield Table(
        "The working, printing and consulting (seconds)",
        ["Table", "Nodes", "fit", "steps", "steps / fit", "to_text", "consultation"],
        [measured(name) for name in NAMES],
        "`steps` shows two levels, as text. The consultation answers every question with unknown, "
        "so it visits the whole tree.",
    )


def measured(name: str) -> list[object]:
    frame, labels = load(name)
    model = C45Classifier().fit(frame, labels)
    fit = seconds(lambda: C45Classifier().fit(frame, labels))
    working = seconds(lambda: str(steps(frame, labels, depth=2)))
    printing, consulting = seconds(model.to_text), seconds(lambda: knowing_nothing(model))
    return [name, model.model_.predictor.size, fit, working, working / fit, printing, consulting]


def knowing_nothing(model: C45Classifier) -> object:
    consultation = Consultation(model)
    while consultation.question:
        consultation.answer(None)
    return consultation.decision
