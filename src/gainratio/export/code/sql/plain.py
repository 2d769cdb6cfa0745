"""A model in CASE and arithmetic alone.

A divided row's probability is a sum over the leaves of products of shares. Each share is taken
out of the sum as a factor, so that the sum has one term for each branch.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

from gainratio.export.code.plan import CodePlan, TestEntry, Voter
from gainratio.export.code.sql.dialects import Form
from gainratio.export.code.sql.layout import Stage, bracketed, case, filled, one_of, total
from gainratio.export.code.sql.routing import Routing
from gainratio.model.schema import Label
from gainratio.model.wording import label_text

MOST_JSON_SHARES = 24
"""MariaDB reads the JSON again for each column, so more shares are written where they are used."""
LONGEST_SEARCH = 16
"""Among more leaves than this, a value is found in an array, or else in groups."""


def heights(plan: CodePlan) -> dict[int, int]:
    """For each test, the most tests on one path down from it."""
    found: dict[int, int] = {}
    for node, test in reversed(plan.tests.items()):
        found[node] = 1 + max(found.get(child, 0) for child in _children(test))
    return found


def _children(test: TestEntry) -> list[int]:
    return sorted({*test.children.values(), *test.shares})


class Plain:
    def __init__(self, routing: Routing) -> None:
        self.routing, self.plan, self.dialect = routing, routing.plan, routing.dialect
        self.heights = heights(self.plan)
        self.known: dict[str, str] = {}
        """The name of each expression that tells whether a test has a branch for a value."""
        self.shares: dict[str, str] = {}
        self.factors: dict[int, str] = {}
        """By node: the part of a row at its parent that goes on to it."""

    def routed(self) -> Stage:
        """The one stage of a model that takes each row to one leaf."""
        leaf = self.routing.node(self.plan.voters[0].steps)
        return Stage("routed", "Each row's leaf.", {"leaf_": leaf})

    def outputs(self, leaf: str) -> list[str]:
        """That leaf's class, its probability, and that of each class."""
        leaves, classes = self.plan.leaves, self.routing.schema.classes
        by_class = defaultdict(list)
        for node, entry in leaves.items():
            by_class[self.dialect.label(classes[entry.label])].append(str(node))
        chosen = case([f"WHEN {one_of(leaf, nodes)} THEN {k}" for k, nodes in by_class.items()])
        own = {node: entry.probabilities[entry.label] for node, entry in leaves.items()}
        each = [{n: e.probabilities[k] for n, e in leaves.items()} for k in range(len(classes))]
        return [chosen, *(self._look_up(leaf, values) for values in (own, *each))]

    def stages(self) -> list[Stage]:
        """The stages from the inputs to the probabilities of any model."""
        voters, names = self.plan.voters, self.routing.probabilities
        routed: dict[str, str] = {}
        terms: list[list[str]] = [[] for _ in names]
        for number, voter in enumerate(voters, 1):
            leaf = f"leaf{number}_" if len(voters) > 1 else "leaf_"
            routed[leaf] = self.routing.node(voter.steps, leaves_only=True)
            vote = f" * {self.dialect.double(voter.vote)}" if len(voters) > 1 else ""
            for of_class, chance in zip(terms, self._probabilities(voter, leaf), strict=True):
                of_class.append(chance + vote)
        known = {name: among for among, name in self.known.items()}
        remark = "For a divided row: the part that takes the branch into the node of that number."
        mixed = dict(zip(names, map(total, terms), strict=True))
        shares = self.shares
        if self.dialect.form is Form.JSON_TABLE and len(shares) > MOST_JSON_SHARES:
            mixed = {p: re.sub(r"\bs\d+_", lambda s: shares[s[0]], it) for p, it in mixed.items()}
            shares = {}
        return [
            Stage("routed", "Each row's leaf, or 0 if the row is divided.", routed),
            Stage("seen", "Whether a value has a branch.", known, is_for_all=False),
            Stage("shares", remark, shares, is_for_all=False),
            Stage("mixed", "The probability of each class.", mixed),
        ]

    def _probabilities(self, voter: Voter, leaf: str) -> list[str]:
        stops = [step.node for step in voter.steps if step.node is not None]
        reached = {node: self.plan.leaves[node] for node in stops if node in self.plan.leaves}
        divides = any(node in self.plan.tests for node in stops)
        pending = [voter.root] if divides else []
        for node in pending:
            self._add_shares(self.plan.tests[node], leaf)
            pending += [c for c in _children(self.plan.tests[node]) if c in self.plan.tests]
        return [
            self._look_up(
                leaf,
                {node: entry.probabilities[k] for node, entry in reached.items()},
                filled(re.split(r" (?=\+)", self._mix(voter.root, k))) if divides else "",
            )
            for k in range(len(self.routing.probabilities))
        ]

    def _look_up(self, leaf: str, values: Mapping[int, float], divided: str = "") -> str:
        otherwise = [f"ELSE {bracketed(divided)}"] if divided else []
        if self.dialect.array and len(values) > LONGEST_SEARCH:
            before = min(values) - 1
            cells = [repr(values.get(node, 0)) for node in range(before + 1, max(values) + 1)]
            value = f"{self.dialect.array.format(filled(cells, ','))}[{leaf} - {before}]"
            return case([f"WHEN {leaf} > 0 THEN {value}", *otherwise]) if divided else value
        nodes = sorted(values)
        clauses = [f"WHEN {node} THEN {self.dialect.double(values[node])}" for node in nodes]
        if len(nodes) > LONGEST_SEARCH:
            size = math.isqrt(len(nodes))
            groups = [
                f"WHEN {leaf} >= {nodes[at]} THEN {case(clauses[at : at + size], leaf)}"
                for at in reversed(range(0, len(nodes), size))
            ]
            return case([*groups, *otherwise])
        return case([*clauses, *otherwise], leaf) if clauses else bracketed(divided)

    def _mix(self, node: int, label: int) -> str:
        """The deepest term comes first, where its brackets take least of a parser's stack."""
        terms = []
        for child in sorted(
            _children(self.plan.tests[node]), key=lambda c: -self.heights.get(c, 0)
        ):
            if child in self.plan.tests:
                terms.append(f"({self._mix(child, label)}) * {self.factors[child]}")
            elif chance := self.plan.leaves[child].probabilities[label]:
                terms.append(f"{self.dialect.double(chance)} * {self.factors[child]}")
        return " ".join(total(terms).split())

    def _add_shares(self, test: TestEntry, leaf: str) -> None:
        children = _children(test)
        if len(children) == 2:
            self.factors[children[1]] = f"(1 - s{children[0]}_)"
            del children[1]
        for child in children:
            clauses = (
                self._by_value(test, child, leaf) if test.threshold is None else self._by_side(test)
            )
            unknown = self.dialect.double(test.shares.get(child, 0))
            self.factors[child] = name = f"s{child}_"
            self.shares[name] = case([*self._if_whole(leaf), *clauses, f"ELSE {unknown}"])

    def _if_whole(self, leaf: str) -> list[str]:
        """Spares an undivided row the work, in engines that would do it for every row."""
        return [] if self.dialect.fence else [f"WHEN {leaf} > 0 THEN 0"]

    def _by_value(self, test: TestEntry, child: int, leaf: str) -> list[str]:
        def among(values: list[Label]) -> str:
            texts = [self.dialect.text(label_text(value)) for value in values]
            return one_of(self.routing.columns[test.attribute], texts)

        own = among([value for value, to in test.children.items() if to == child])
        if len(_children(test)) <= 3:
            other = among([value for value, to in test.children.items() if to != child])
        else:  # a list for each branch would grow with the square of their number
            listed = among(sorted(test.children, key=str))
            known = case([*self._if_whole(leaf), f"WHEN {listed} THEN 1"])
            other = self.known.setdefault(known, f"known{len(self.known) + 1}_") + " = 1"
        return [f"WHEN {own} THEN 1", f"WHEN {other} THEN 0"]

    def _by_side(self, test: TestEntry) -> list[str]:
        """The part of a known value that takes the `<=` branch."""
        assert test.threshold is not None
        name, number, cut = (
            self.routing.columns[test.attribute],
            self.dialect.number,
            test.threshold,
        )
        low, high = test.soft_bounds or (cut, cut)
        clauses = [f"WHEN {name} <= {number(low)} THEN 1", f"WHEN {name} > {number(high)} THEN 0"]
        for side, span in (("<=", cut - low), (">", high - cut)):
            if span > 0:
                width = self.dialect.double(span)
                part = f"({width} + ({number(cut)} - {name})) / {width} / 2"
                clauses.append(f"WHEN {name} {side} {number(cut)} THEN {part}")
        return clauses
