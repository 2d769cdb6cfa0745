"""The classic dialogue with a saved tree or rule set."""

from contextlib import suppress
from pathlib import Path

from gainratio.errors import GainratioError
from gainratio.export.text import model_text, part_text, printable
from gainratio.io.model_file import load_model
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE
from gainratio.model.rules import RuleSet
from gainratio.model.tree import Tree
from gainratio.model.wording import label_text
from gainratio.predict.consult import Consultation, Question
from gainratio.predict.consult.answers import Answer, answer_text, is_value, read_answer
from gainratio.predict.consult.flows import ClassEstimate, Decision

FUZZ = 0.01
"""A certainty or a gap between bounds that is too small to show."""
RULE_OFF = "-" * 43


def consult(stem: str, suffix: str, prints_model: bool) -> None:
    path, kind = Path(stem + suffix), Tree if suffix == ".tree" else RuleSet
    wanted, maker = ("tree", "c4.5") if kind is Tree else ("rule set", "c4.5rules")
    if not path.exists():
        raise GainratioError(f"{path} does not exist: {maker} makes it")
    model = load_model(path)
    consultation = Consultation(model, classic=True)
    if not isinstance(model.predictor, kind):
        raise GainratioError(f"{path} does not hold a {wanted}")
    if prints_model:
        print(f"\n{_title(model)}\n\n{model_text(model)}")
    with suppress(EOFError):
        _dialogue(consultation)
    print()


def _dialogue(consultation: Consultation) -> None:
    earlier: dict[str, Answer] = {}
    while True:
        print()
        while question := consultation.question:
            earlier[question.name] = _ask(consultation.model, question, earlier.get(question.name))
            consultation.answer(earlier[question.name])
        if decision := consultation.decision:
            print("\nDecision:", *_verdict(decision), sep="\n\t")
        choice = ""
        while choice not in ("r", "n", "q"):
            choice = input("\nRetry, new case or quit [r,n,q]: ").strip()[:1].lower()
        if choice == "q":
            return
        if choice == "n":
            earlier.clear()
        consultation.restart()
        print(f"\n{RULE_OFF}")


def _ask(model: Model, question: Question, earlier: Answer) -> Answer:
    attribute = question.attribute
    shown = "" if earlier is None else f" [ {answer_text(attribute, earlier)} ]"
    while True:
        text = input(printable(f"{question.name}{shown}: ")).strip()
        if not text:
            return earlier
        if text == "?t" and not is_value(attribute, text):
            print(_title(model), part_text(model, question.index), sep="\n\n", end="\n\n")
            continue
        try:
            return read_answer(attribute, text)
        except GainratioError as error:
            print(f"\t{printable(str(error))}")
            if question.values:
                print(
                    "\tPermissible values are",
                    printable(", ".join(map(label_text, question.values))),
                )


def _title(model: Model) -> str:
    return "Decision Tree:" if isinstance(model.predictor, Tree) else "Rules:"


def _verdict(decision: Decision) -> list[str]:
    rule = decision.reasons[0].rule
    if rule is not None:
        name = printable(label_text(decision.label))
        return [f"{name}  CF = {decision.low:.2f}" if rule else f"{name} (default class)"]
    others = decision.others if len(decision.others) > 1 else ()
    return [_line(o) for o in (decision, *others) if o is decision or o.certainty >= FUZZ - TIE]


def _line(outcome: ClassEstimate) -> str:
    text = printable(label_text(outcome.label))
    wide = outcome.high - outcome.low > FUZZ + TIE
    if wide or outcome.certainty < 1 - FUZZ - TIE:
        text += f"  CF = {outcome.certainty:.2f}"
    return f"{text}  [ {outcome.low:.2f} - {outcome.high:.2f} ]" if wide else text
