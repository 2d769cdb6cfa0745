"""A model in the neutral form that the SQL and Python writers print.

The steps take a row to a node. If that is a leaf, its answer is the row's. If it is a test, the
row goes on by the table of tests, which holds what `kernels.routing` decides: the outcome of the
test picks the row's child, and a row whose outcome has none is divided by the shares.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from gainratio.data.categories import codes_of
from gainratio.errors import GainratioError
from gainratio.export.fast_path import Room, Step, tree_steps
from gainratio.export.segments import rule_segments
from gainratio.export.text import class_text, printable
from gainratio.export.ways import soft_bounds, ways_out
from gainratio.infer.predict import decide
from gainratio.model.ensemble import Ensemble
from gainratio.model.fitted import Model
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Attribute, Kind, Label, Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.wording import amount, label_text, value_text
from gainratio.version import __version__


class Voter(NamedTuple):
    """One tree, or the rule set."""

    vote: float
    steps: list[Step]


class Leaf(NamedTuple):
    label: int
    probabilities: tuple[float, ...]
    remark: str


class Test(NamedTuple):
    attribute: int
    threshold: float | None
    soft_bounds: tuple[float, float] | None
    children: dict[Label, int]
    """By outcome: a categorical attribute's value, or else `<=` and `>`."""
    shares: dict[int, float]
    """By child: its part of a row whose outcome is not among `children`."""


@dataclass
class Plan:
    """Nodes are numbered as in the tree; an ensemble's follow on from one tree to the next."""

    voters: list[Voter] = field(default_factory=list)
    leaves: dict[int, Leaf] = field(default_factory=dict)
    tests: dict[int, Test] = field(default_factory=dict)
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


def make_plan(model: Model, room: Room) -> Plan:
    predictor, plan = model.predictor, Plan()
    if isinstance(predictor, RuleSet):
        return _plan_of_rules(model, predictor)
    ensemble = predictor if isinstance(predictor, Ensemble) else Ensemble((predictor,), (1.0,))
    room = room._replace(branches=room.branches / len(ensemble.trees))
    root = 0
    for tree, vote in zip(ensemble.trees, ensemble.votes, strict=True):
        steps = [
            step if step.node is None else step._replace(node=root + step.node)
            for step in tree_steps(tree, room)
        ]
        plan.voters.append(Voter(float(vote), steps))
        _add_tables(plan, model, tree, root)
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
        if schema.attributes[condition.attribute].kind in (Kind.DATE, Kind.TIMESTAMP)
        for bound in (condition.above, condition.up_to)
        if bound is not None
    )


def spellings(attribute: Attribute) -> dict[Label, Label]:
    """Everything that is read as one of a category's values, with that value."""
    values = attribute.values
    keys = [*values, *map(label_text, values), *map(str, values), *attribute.aliases]
    return {key: values[code] for key, code in zip(keys, codes_of(attribute, keys), strict=True)}


def _plan_of_rules(model: Model, rule_set: RuleSet) -> Plan:
    """Each rule is a leaf, numbered by its place from 1."""
    plan, steps = Plan(), []
    pairs = zip([*rule_set.rules, rule_set.default], rule_segments(model, rule_set), strict=True)
    for node, (rule, segment) in enumerate(pairs, 1):
        name = "default" if rule is rule_set.default else f"rule {rule.number}"
        remark = f"{name}: {class_text(model.schema, segment.label)}"
        plan.leaves[node] = Leaf(segment.label, tuple(map(float, rule.probabilities)), remark)
        steps.append(Step(0, segment.conditions, node))
        if not rule.conditions:
            break
    plan.voters.append(Voter(1.0, steps))
    return plan


def _add_tables(plan: Plan, model: Model, tree: Tree, root: int) -> None:
    labels = decide(tree.distribution, model.costs).tolist()
    reachable = [0]
    for node in reachable:
        if tree.is_leaf(node):
            plan.leaves[root + node] = _leaf(model.schema, tree, node, labels[node])
        else:
            test = plan.tests[root + node] = _test(model.schema, tree, node, root)
            reachable += sorted(child - root for child in {*test.children.values(), *test.shares})


def _leaf(schema: Schema, tree: Tree, node: int, label: int) -> Leaf:
    weight = tree.weight[node]
    support = f"{amount(tree.counts[node, label])} of {amount(weight)}" if weight else "no cases"
    remark = f"{class_text(schema, label)} ({support})"
    return Leaf(label, tuple(tree.distribution[node].tolist()), remark)


def _test(schema: Schema, tree: Tree, node: int, root: int) -> Test:
    attribute, threshold = int(tree.tests.attribute[node]), float(tree.tests.threshold[node])
    unknown, bounds = int(tree.tests.unknown_branch[node]), soft_bounds(tree, node)
    shares = {root + c: float(tree.share[c]) for c in tree.children(node) if tree.share[c]}
    skips = tree.skips_empty and len(shares) < tree.tests.n_branches[node]
    if skips and (unknown != NONE or not math.isnan(threshold)):
        raise GainratioError(f"cannot export node {node}: no learner makes such an ID3 test")
    if unknown != NONE:
        shares = {root + tree.children(node)[unknown]: 1.0}
    if not math.isnan(threshold):
        low, high = tree.children(node)
        return Test(attribute, threshold, bounds, {"<=": root + low, ">": root + high}, shares)
    values = schema.attributes[attribute].values
    children = {
        values[code]: root + way.node
        for way in ways_out(tree, node)
        for code in way.condition.values or ()
    }
    return Test(attribute, None, None, children, shares)
