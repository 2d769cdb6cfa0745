"""The CASE that takes a row to its leaf, and the choice of a class from probabilities."""

import math

from gainratio.export.code.plan import CodePlan, Step, dates_text
from gainratio.export.code.sql.dialects import Dialect
from gainratio.export.code.sql.inputs import working_names
from gainratio.export.code.sql.layout import Stage, case, one_of, total
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE
from gainratio.model.wording import label_text

CLASS = "class_"
MOST_IN_TURN = 4
"""Comparing each class with the best so far takes twice the code for each further class."""


class Routing:
    def __init__(self, model: Model, plan: CodePlan, dialect: Dialect) -> None:
        self.model, self.schema, self.plan, self.dialect = model, model.schema, plan, dialect
        self.columns = working_names(model)
        self.probabilities = [f"p{k}_" for k in range(1, len(self.schema.classes) + 1)]

    def node(self, steps: list[Step], *, leaves_only: bool = False) -> str:
        """An expression for the node at which a row stops, or for 0 if it must be a leaf."""

        def stop(step: Step) -> str:
            if step.node is None:
                return "CASE"
            return "0" if leaves_only and step.node not in self.plan.leaves else str(step.node)

        if len(steps) == 1:
            return stop(steps[0])
        lines = ["CASE"]
        for step in steps:
            margin = "  " * step.level
            clause = f"WHEN {self._asked(step)} THEN" if step.conditions else "ELSE"
            remarks = filter(None, [dates_text(self.schema, step), self.plan.remark(step)])
            comment = "; ".join(remarks).replace("${", "$ {")  # which Spark would fill in
            line = f"{margin}  {clause} {stop(step)}"
            lines.append(f"{line}  -- {comment}" if comment else line)
            if not step.conditions:
                lines.append(f"{margin}END")
        return "\n".join(lines)

    def decision(self) -> list[Stage]:
        """The stages from the probabilities to the number of the class, which counts from 1."""
        stages, scores, costs = [], self.probabilities, self.model.decision_costs
        if costs is not None:
            scores = [f"score{k}_" for k in range(1, len(scores) + 1)]
            columns = dict(zip(scores, map(self._saving, costs.T.tolist()), strict=True))
            stages.append(Stage("scored", "Each class's expected cost, negated.", columns))
        if len(scores) <= MOST_IN_TURN:
            chosen = _first_best(scores, 0, 1)
        else:
            stages.append(Stage("ranked", "", {"best_": self.dialect.largest(scores)}))
            near = [f"WHEN {score} + {TIE} >= best_ THEN {k}" for k, score in enumerate(scores, 1)]
            chosen = case(near)
        remark = f"The best class. A later one wins only by more than {TIE}."
        return [*stages, Stage("decided", remark, {CLASS: chosen})]

    def _saving(self, costs: list[float]) -> str:
        pairs = zip(self.probabilities, costs, strict=True)
        return total([f"{p} * {self.dialect.double(-cost)}" for p, cost in pairs if cost])

    def _asked(self, step: Step) -> str:
        if not step.negated:
            return " AND ".join(map(self._condition, step.conditions))
        [condition] = step.conditions
        name = self.columns[condition.attribute]
        if condition == Condition(condition.attribute):
            return f"{name} IS NULL"
        return _unless(name, self._condition(condition))

    def _condition(self, condition: Condition) -> str:
        name, codes = self.columns[condition.attribute], condition.values
        if codes is None:
            up_to = None if condition.up_to == math.inf else condition.up_to
            bounds = [(">", condition.above), ("<=", up_to)]
            asked = [f"{name} {op} {self.dialect.number(b)}" for op, b in bounds if b is not None]
            known = " AND ".join(asked) or f"{name} IS NOT NULL"
            return f"({known} OR {name} IS NULL)" if condition.or_unknown else known
        values = self.schema.attributes[condition.attribute].values
        if condition.or_unknown:  # which a value never seen is too
            codes = tuple(sorted(set(range(len(values))) - set(codes)))
        among = one_of(name, [self.dialect.text(label_text(values[code])) for code in codes])
        return _unless(name, among) if condition.or_unknown else among


def _unless(name: str, asked: str) -> str:
    """Not every engine has IS NOT TRUE."""
    return f"({name} IS NULL OR NOT ({asked}))"


def _first_best(scores: list[str], best: int, rival: int) -> str:
    if rival == len(scores):
        return str(best + 1)
    won, lost = _first_best(scores, rival, rival + 1), _first_best(scores, best, rival + 1)
    return case([f"WHEN {scores[rival]} > {scores[best]} + {TIE} THEN {won}", f"ELSE {lost}"])
