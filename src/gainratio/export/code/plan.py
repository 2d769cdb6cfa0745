"""A model in the neutral form that the SQL, Python and ONNX writers read."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainratio.data.categories import codes_of
from gainratio.errors import GainratioError
from gainratio.export.segments import Branches, soft_bounds, taken_branches
from gainratio.export.text import class_text, printable
from gainratio.model.answers import Answers
from gainratio.model.by_class import ClassRow
from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.rules import RuleSet
from gainratio.model.schema import CLOCK_KINDS, DATE_KINDS, Attribute, Label, Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import amount, label_text, value_text
from gainratio.version import __version__


class Step(NamedTuple):
    """If the conditions hold, stop at `node`, or without one enter the block of steps that follows.

    Each block ends with a step that has no conditions.
    """

    level: int
    conditions: tuple[Condition, ...]
    node: int | None
    negated: bool = False
    """Whether the step is taken when its one condition does not hold, as on an unknown value."""
    divides: bool = False
    """Whether `node` is the test that the row could not pass whole."""


class CodeLimits(NamedTuple):
    """How much plain code a target language takes. The rest of a tree is left to the tables."""

    levels: int
    branches: float = math.inf


def tree_steps(tree: Tree, limits: CodeLimits) -> list[Step]:
    """Steps that end at a row's leaf, at the test that divides it, or where the room runs out."""
    nesting = _Nesting(tree, limits)
    steps: list[Step] = []
    pending: list[Step | _Unwritten] = [_Unwritten(0, 0)]
    while pending:
        item = pending.pop()
        if isinstance(item, Step):
            steps.append(item)
        else:
            pending += reversed(nesting.contents(item))
    return steps


class _Unwritten(NamedTuple):
    """The steps of a subtree, yet to be written."""

    level: int
    node: int


class _Nesting:
    """Which tests are written out, and which branches go on in their parent's block.

    Where a tree is deeper than blocks may nest, the largest subtree goes on after a guard, so that
    a chain of any length stays flat and the nesting grows with the logarithm of the size.
    """

    def __init__(self, tree: Tree, limits: CodeLimits) -> None:
        self.tree, self.levels, self.taken = tree, limits.levels, taken_branches(tree)
        heaviest = np.argsort(-tree.weight, kind="stable")
        n_branches = np.bincount(tree.parent[1:], tree.weight[1:] > 0, tree.size)
        written = np.empty(tree.size, bool)
        written[heaviest] = np.cumsum(n_branches[heaviest]) <= limits.branches
        written &= tree.tests.attribute != NONE
        # Of the tests written out in each subtree: their number, and the most on one path.
        self.tests, self.height = written.astype(int).tolist(), written.astype(int).tolist()
        for node in np.flatnonzero(written)[:0:-1].tolist():
            parent = tree.parent[node]
            self.tests[parent] += self.tests[node]
            self.height[parent] = max(self.height[parent], self.height[node] + 1)

    def contents(self, block: _Unwritten) -> list[Step | _Unwritten]:
        level, node = block
        if not self.tests[node]:
            return [Step(level, (), node)]
        branches, rest = self.taken(node), self._catch_all(node)
        last = rest
        if self.height[node] > 1 and level + self.height[node] > self.levels:
            last = max(branches, key=self.tests.__getitem__)
        contents: list[Step | _Unwritten] = []
        for child, condition in branches.items():
            if child not in (last, rest):
                contents += self._enter(Step(level, (self._asked(node, condition),), child))
        if last is None:
            return [*contents, Step(level, (), node, divides=True)]
        if rest is None:
            guard = self._guard(node, branches[last])
            contents.append(Step(level, (guard,), node, negated=True, divides=True))
        elif rest != last and branches[rest].values is None:
            contents += self._enter(Step(level, (branches[rest],), rest))
        elif rest != last:
            contents += self._enter(Step(level, (branches[last],), rest, negated=True))
        return [*contents, _Unwritten(level, last)]

    def _enter(self, step: Step) -> list[Step | _Unwritten]:
        """The step, opened into a block if there is room for its node's tests."""
        if step.node is not None and self.tests[step.node] and step.level + 1 < self.levels:
            return [step._replace(node=None), _Unwritten(step.level + 1, step.node)]
        return [step]

    def _catch_all(self, node: int) -> int | None:
        """The child that gets every row that no other does, so that none is divided."""
        branch = self.tree.tests.unknown_branch[node]
        if branch == NONE or soft_bounds(self.tree, node):
            return None
        return self.tree.children(node)[branch]

    def _asked(self, node: int, condition: Condition) -> Condition:
        """What a value must meet to take a branch whole."""
        condition = replace(condition, or_unknown=False)
        if bounds := soft_bounds(self.tree, node):
            if condition.up_to is None:
                return replace(condition, above=bounds[1])
            return replace(condition, up_to=bounds[0])
        return condition

    def _guard(self, node: int, last: Condition) -> Condition:
        """What is left to ask for the last branch: at a hard threshold, a known value."""
        if last.values is None and not soft_bounds(self.tree, node):
            return Condition(last.attribute)
        return self._asked(node, last)


class Voter(NamedTuple):
    """One tree, or the rule set."""

    vote: float
    steps: list[Step]
    root: int = 0


@dataclass
class LeafEntry:
    label: int
    answer: ClassRow
    remark: str

    @cached_property
    def probabilities(self) -> tuple[float, ...]:
        """The answer with its zeros."""
        return tuple(self.answer)


class TestEntry(NamedTuple):
    attribute: int
    threshold: float | None
    soft_bounds: tuple[float, float] | None
    children: dict[Label, int]
    """By outcome: a categorical attribute's value, or else `<=` and `>`."""
    shares: dict[int, float]
    """By child: its part of a row whose outcome is not among `children`."""


@dataclass
class CodePlan:
    """A model's steps and tables. An ensemble's nodes are numbered on from tree to tree."""

    voters: list[Voter] = field(default_factory=list)
    leaves: dict[int, LeafEntry] = field(default_factory=dict)
    tests: dict[int, TestEntry] = field(default_factory=dict)
    """Empty if the steps take every row to a leaf."""

    def is_soft(self) -> bool:
        return any(test.soft_bounds for test in self.tests.values())

    def remark(self, step: Step) -> str:
        """A few words on where a step stops, to stand beside it as a comment."""
        if step.node is None:
            return ""
        if step.node in self.leaves:
            return self.leaves[step.node].remark
        return "divided" if step.divides else "goes on by the tables"


def make_plan(model: Model, limits: CodeLimits) -> CodePlan:
    if isinstance(model.predictor, RuleSet):
        return _plan_of_rules(model)
    limits = limits._replace(branches=limits.branches / len(model.voters))
    plan, root = CodePlan(), 0
    for answers in model.voters:
        tree = answers.tree
        steps = [
            step if step.node is None else step._replace(node=root + step.node)
            for step in tree_steps(tree, limits)
        ]
        plan.voters.append(Voter(answers.vote, steps, root))
        _add_tables(plan, model.schema, answers, root)
        root += tree.size
    if not any(step.node in plan.tests for voter in plan.voters for step in voter.steps):
        plan.tests.clear()
    return plan


def title(model: Model) -> str:
    """One line that says what the exported code is."""
    predictor = model.predictor
    if isinstance(predictor, Ensemble):
        what = f"{len(predictor.trees)} boosted trees"
    else:
        what = "a decision tree" if isinstance(predictor, Tree) else "a rule set"
    target = printable(model.schema.target.name)
    return f"A model of {target}: {what}, exported by gainratio {__version__}."


def dates_text(schema: Schema, step: Step) -> str:
    """A step's thresholds that are counts of days or microseconds, as a reader would write them."""
    return ", ".join(
        value_text(schema.attributes[condition.attribute], bound)
        for condition in step.conditions
        if schema.attributes[condition.attribute].kind in (*DATE_KINDS, *CLOCK_KINDS)
        for bound in (condition.above, condition.up_to)
        if bound is not None
    )


def spellings(attribute: Attribute) -> dict[Label, Label]:
    """Everything that is read as one of a category's values, with that value."""
    values = attribute.values
    keys = [*values, *map(label_text, values), *map(str, values), *attribute.aliases]
    return {key: values[code] for key, code in zip(keys, codes_of(attribute, keys), strict=True)}


def require_distinct_texts(attribute: Attribute, holder: str) -> None:
    """Refuse a category with both 1 and "1". `holder` is what would have to tell them apart."""
    if len(set(map(label_text, attribute.values))) < len(attribute.values):
        raise GainratioError(
            f"column {attribute.name!r} has a value both as text and as a number, "
            f"which no {holder} can tell apart"
        )


def _plan_of_rules(model: Model) -> CodePlan:
    """Make each rule a leaf, numbered from 1."""
    plan, steps, answers = CodePlan(), [], model.answers
    chances = answers.probabilities.rows()
    for node, rule in enumerate(answers.rules, 1):
        name = f"rule {rule.number}" if node < len(answers.rules) else "default"
        remark = f"{name}: {class_text(model.schema, rule.label)}"
        plan.leaves[node] = LeafEntry(rule.label, chances[node - 1], remark)
        steps.append(Step(0, merged(rule.conditions), node))
        if not rule.conditions:
            break
    plan.voters.append(Voter(1.0, steps))
    return plan


def _add_tables(plan: CodePlan, schema: Schema, answers: Answers, root: int) -> None:
    tree, reachable, taken = answers.tree, [0], taken_branches(answers.tree)
    chances = answers.probabilities.rows()
    for node in reachable:
        if tree.is_leaf(node):
            label, weight = answers.labels[node], tree.weight[node]
            held = f"{amount(tree.counts[node, label])} of {amount(weight)}"
            remark = f"{class_text(schema, label)} ({held if weight else 'no cases'})"
            plan.leaves[root + node] = LeafEntry(label, chances[node], remark)
        else:
            test = plan.tests[root + node] = _test(schema, tree, node, taken(node), root)
            reachable += sorted(child - root for child in {*test.children.values(), *test.shares})


def _test(schema: Schema, tree: Tree, node: int, branches: Branches, root: int) -> TestEntry:
    attribute, threshold = int(tree.tests.attribute[node]), float(tree.tests.threshold[node])
    unknown, bounds = int(tree.tests.unknown_branch[node]), soft_bounds(tree, node)
    shares = {root + c: float(tree.share[c]) for c in tree.children(node) if tree.share[c]}
    if unknown != NONE:
        shares = {root + tree.children(node)[unknown]: 1.0}
    if not math.isnan(threshold):
        low, high = tree.children(node)
        return TestEntry(attribute, threshold, bounds, {"<=": root + low, ">": root + high}, shares)
    values = schema.attributes[attribute].values
    children = {values[code]: root + at for at, c in branches.items() for code in c.values or ()}
    return TestEntry(attribute, None, None, children, shares)
