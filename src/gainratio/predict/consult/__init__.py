"""Questioning a model one answer at a time. Nothing here reads or prints."""

from dataclasses import dataclass
from typing import Any

from gainratio.errors import GainratioError
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.schema import Attribute, Kind, Label
from gainratio.model.tree import Tree
from gainratio.predict.consult.answers import Answer, Interval, answer_text, read_answer
from gainratio.predict.consult.flows import Decision, RuleFlow, TreeFlow


@dataclass(frozen=True)
class Question:
    attribute: Attribute
    index: int
    """The node that asks or, in a rule set, the rule's index in the list."""

    @property
    def name(self) -> str:
        return self.attribute.name

    @property
    def kind(self) -> Kind:
        return self.attribute.kind

    @property
    def values(self) -> tuple[Label, ...]:
        """The allowed values; none for a number, date or timestamp."""
        return self.attribute.values

    def __repr__(self) -> str:
        return f"Question({self.name!r}, {self.values or self.kind.value!r})"


class Consultation:
    """Asks only for the attributes that a tree or rule set needs, each once, and then decides.

    `model` is a fitted estimator or a `Model`. Given a row's exact values and gaps, the decision
    is that of `predict`. With `classic`, the cut-offs of `consult` and `consultr` apply instead.
    """

    _flow: TreeFlow | RuleFlow
    _needed: int | None
    _decision: Decision | None

    def __init__(self, model: Any, *, classic: bool = False) -> None:
        fitted = getattr(model, "model_", model)
        if not isinstance(fitted, Model):
            raise GainratioError(
                f"a consultation needs a fitted gainratio model; this {type(model).__name__} is not"
            )
        if isinstance(fitted.predictor, Ensemble):
            raise GainratioError(
                "a boosted model cannot be consulted: its trees vote, so it would ask for nearly "
                "every column and have no single reason; train a tree or a rule set instead"
            )
        self.model, self._predictor, self._classic = fitted, fitted.predictor, classic
        self._answers: dict[int, Answer] = {}
        self._replay()

    @property
    def question(self) -> Question | None:
        """What to answer next, or None once there is a decision."""
        if self._needed is None:
            return None
        return Question(self.model.schema.attributes[self._needed], self._flow.index)

    @property
    def decision(self) -> Decision | None:
        """None while there is a question."""
        if self._needed is None and self._decision is None:
            self._decision = self._flow.decision()
        return self._decision

    @property
    def answers(self) -> dict[str, str]:
        """The answers so far as they were understood, in order, by attribute name."""
        attributes = self.model.schema.attributes
        return {
            attributes[index].name: answer_text(attributes[index], answer)
            for index, answer in self._answers.items()
        }

    def answer(self, value: Any, *, forgiving: bool = False) -> None:
        """Answer the question. An answer that is refused changes nothing.

        `value` is a value; None for unknown; a `(low, high)` range; a dict of probabilities by
        value; or any of these as text: `?`, `10 - 20`, `sunny: 0.5, rain: 0.25`. With `forgiving`,
        a category may be in another case, or cut short as long as only one fits.
        """
        if self._needed is None:
            raise GainratioError("there is no question left: read the decision, undo or restart")
        attribute = self.model.schema.attributes[self._needed]
        answer = read_answer(attribute, value, forgiving=forgiving)
        for threshold, twin in self.model.twins.get(self._needed, {}).items():
            if answer == Interval(twin, twin):
                answer = Interval(threshold, threshold)
        self._answers[self._needed] = answer
        self._needed = self._flow.advance(self._answers)

    def undo(self) -> None:
        """Take back the last answer, so that its question comes again."""
        if not self._answers:
            raise GainratioError("there is no answer to take back")
        self._answers.popitem()
        self._replay()

    def restart(self) -> None:
        """Forget all the answers."""
        self._answers.clear()
        self._replay()

    def _replay(self) -> None:
        predictor = self._predictor
        self._flow = (
            TreeFlow(self.model, predictor, self._classic)
            if isinstance(predictor, Tree)
            else RuleFlow(self.model, predictor, self._classic)
        )
        self._needed = self._flow.advance(self._answers)
        self._decision = None
