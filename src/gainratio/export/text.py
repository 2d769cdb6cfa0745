"""Trees and rules in the classic printed form. No text ends with a line break."""

import math
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from gainratio.export.segments import leaves_below
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble, Model
from gainratio.model.numeric import TIE
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.tree import NONE, Branch, Tree
from gainratio.model.tree.by_hand import Mark
from gainratio.model.wording import (
    amount,
    as_cut,
    condition_text,
    constraint_texts,
    counted,
    cutoff_text,
    label_text,
    percent,
    value_text,
)
from gainratio.parsing.numbers import plain_number

PAGE_WIDTH = 80
INDENT = "|   "
_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def printable(text: str) -> str:
    """Spell out line breaks and other control characters, so that none acts on a terminal."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def class_text(schema: Schema, label: int) -> str:
    return printable(label_text(schema.classes[label]))


def bound_text(attribute: Attribute, bound: float) -> str:
    """A bound of a soft threshold, which need not read back exactly."""
    return f"{bound:g}" if attribute.kind is Kind.NUMBER else value_text(attribute, bound)


def size_text(model: Model) -> str:
    predictor = model.predictor
    if isinstance(predictor, RuleSet):
        return counted(predictor.size, "rule")
    leaves = counted(model.n_leaves, "leaf", "leaves")
    if isinstance(predictor, Ensemble):
        return f"{counted(len(predictor.trees), 'tree')}, {leaves}"
    return f"{leaves}, depth {predictor.depth}"


def model_text(model: Model, *, max_depth: int | None = None, numbers: bool = False) -> str:
    """Print any model. Leaves and rules show the class that the model gives them.

    With `numbers`, each line of a single tree names the node that it leads to.
    """
    schema = model.schema
    if isinstance(model.predictor, Ensemble):
        text = "\n\n\n".join(
            f"Tree {number} of {len(model.voters)} (vote {voter.vote:.3f}):\n\n"
            + tree_text(schema, voter.tree, max_depth=max_depth)
            for number, voter in enumerate(model.voters, 1)
        )
    elif isinstance(model.predictor, RuleSet):
        *rules, default = model.answers.rules
        ending = f"Default class: {class_text(schema, default.label)}"
        text = "\n\n".join([*(rule_text(schema, rule) for rule in rules), ending])
    else:
        text = part_text(model, 0, max_depth=max_depth, numbers=numbers)
    if model.options.is_constrained and (guarantees := constraint_texts(model)):
        text = "\n".join((text, "", *map(printable, guarantees)))
    if cutoff := model.cutoff:
        text = f"{text}\n\nCut-off: {printable(cutoff_text(model))}"
        if cutoff.recall is None or cutoff.precision is None:
            return f"{text} (chosen before the edits)."
        found = f"recall {percent(cutoff.recall)}, precision {percent(cutoff.precision)}"
        return f"{text} (held-out {found})."
    if model.costs is None:
        return text
    return f"{text}\n\nThe class with the lowest expected cost is chosen."


def part_text(
    model: Model, index: int, *, max_depth: int | None = None, numbers: bool = False
) -> str:
    """Print the subtree at a node of a tree, or the rule at an index of a rule set."""
    if isinstance(model.predictor, RuleSet):
        return rule_text(model.schema, model.answers.rules[index])
    printer = (
        _RiskPrinter(model, max_depth)
        if model.options.algorithm == "risk"
        else _TreePrinter(model.schema, model.answers.tree, max_depth)
    )
    printer.marks, printer.numbers = model.by_hand.marks, numbers
    return "\n".join(printer.lines(index))


def rule_text(schema: Schema, rule: Rule) -> str:
    conditions = (f"    \t{printable(condition_text(schema, c))}" for c in rule.conditions)
    outcome = f"\t->  class {class_text(schema, rule.label)}  [{1 - rule.error:.1%}]"
    return "\n".join((f"Rule {rule.number}:", *conditions, outcome))


def tree_text(schema: Schema, tree: Tree, *, root: int = 0, max_depth: int | None = None) -> str:
    """The tree from `root` down. What lies more than `max_depth` tests below it is folded away."""
    return "\n".join(_TreePrinter(schema, tree, max_depth).lines(root))


class _TreePrinter:
    def __init__(self, schema: Schema, tree: Tree, max_depth: int | None) -> None:
        self.schema, self.tree = schema, tree
        self.max_depth = math.inf if max_depth is None else max_depth
        self.classes = [class_text(schema, label) for label in range(len(schema.classes))]
        # Lists, since reading NumPy arrays an element at a time is several times as slow.
        self.tested: list[int] = tree.tests.attribute.tolist()
        self.label: list[int] = tree.label.tolist()
        self.weight: list[float] = tree.weight.tolist()
        self.errors: list[float] = tree.errors.tolist()
        self.marks: Mapping[int, Mark] = {}
        self.numbers = False
        self.leaves_below = cache(lambda: leaves_below(tree))
        self.wording = cache(self._wording)
        self.branch_widths = cache(self._branch_widths)

    def lines(self, root: int) -> Iterator[str]:
        if self._ends_at(root, 0):
            yield f"{self._number(root)}{self._ending(root)}{self._mark(root)}"
            return
        if self.numbers or root in self.marks:
            yield f"{self._number(root)}{'subtree' if root else 'all rows'}:{self._mark(root)}"
        parts = [(root, 0)]
        for number, (top, depth) in enumerate(parts):  # printing a part may add further ones
            if number:
                yield f"\n\nSubtree [S{number}]\n"
            yield from self._part(top, depth, parts)

    def _part(self, top: int, top_depth: int, parts: list[tuple[int, int]]) -> Iterator[str]:
        follow = True

        def arrange(_: Branch, branches: list[Branch]) -> list[Branch]:
            if not follow:  # the walk asks just after it has yielded the test
                return []
            return sorted(branches, key=lambda branch: self.tested[branch.node] != NONE)

        for node, parent, condition, _, level in self.tree.walk(top, arrange):
            if condition is None:
                continue
            follow = False
            if not condition.can_hold:
                continue
            if self._ends_at(node, top_depth + level):
                ending = f" {self._ending(node)}"
            elif len(INDENT) * level + self._width(node) > PAGE_WIDTH:
                ending = f"[S{len(parts)}]"
                parts.append((node, top_depth + level))
            else:
                ending, follow = "", True
            indent, number = INDENT * (level - 1), self._number(node)
            test = f"\n{indent}{' ' * len(number)}".join(self.wording(condition))
            yield f"{indent}{number}{test}{self._bounds(parent)}:{ending}{self._mark(node)}"

    def _number(self, node: int) -> str:
        return f"[{node}] " if self.numbers else ""

    def _mark(self, node: int) -> str:
        return f"  <- {self.marks[node]}" if node in self.marks else ""

    def _ends_at(self, node: int, depth: int) -> bool:
        return self.tested[node] == NONE or depth >= self.max_depth

    def _ending(self, node: int) -> str:
        name, weight, errors = self.classes[self.label[node]], self.weight[node], self.errors[node]
        if self.tested[node] != NONE:
            return f"[{self.leaves_below()[node]} leaves folded: {weight:.1f} cases, class {name}]"
        text = f"{name} ({weight:.1f}/{errors:.1f})" if errors > TIE else f"{name} ({weight:.1f})"
        if not self.tree.skips_empty:
            return text
        held = [
            f"{self.classes[label]} {self.tree.counts[node, label]:g}"
            for label in np.flatnonzero(self.tree.counts[node])
        ]
        if not held:
            return "(no cases)"
        return f"{text} [{', '.join(held)}]" if len(held) > 1 else text

    def _wording(self, condition: Condition) -> list[str]:
        """A branch's condition, on one line unless it is a long group."""
        condition = as_cut(self.schema.attributes[condition.attribute], condition)
        if condition.values is None and not self.schema.attributes[condition.attribute].is_yes_no:
            return [f"{printable(condition_text(self.schema, condition))} "]
        if condition.values is None or len(condition.values) <= 1:
            return [printable(condition_text(self.schema, condition))]
        attribute = self.schema.attributes[condition.attribute]
        lines = [f"{printable(attribute.name)} in {{"]
        margin = len(lines[0])
        for code in condition.values:
            value = printable(value_text(attribute, code))
            if len(lines[-1]) > margin and len(lines[-1]) + len(value) + 11 > PAGE_WIDTH:
                lines.append(" " * margin)
            lines[-1] += f"{value},"
        lines[-1] = lines[-1][:-1] + ("} or unknown" if condition.or_unknown else "}")
        return lines

    def _bounds(self, node: int) -> str:
        if self.tree.soft_bounds is None or math.isnan(self.tree.soft_bounds[node, 0]):
            return ""
        attribute = self.schema.attributes[self.tested[node]]
        return f"[{','.join(bound_text(attribute, b) for b in self.tree.soft_bounds[node])}]"

    def _width(self, node: int) -> int:
        """The classic estimate of a test's widest line, which decides whether it is broken off."""
        widths = self.branch_widths(self.tested[node])
        return max(
            width + (len(self.classes[self.label[child]]) + 6 if self.tested[child] == NONE else 0)
            for child, width in zip(self.tree.children(node), widths, strict=False)
        )

    def _branch_widths(self, tested: int) -> list[int]:
        attribute = self.schema.attributes[tested]
        lengths = [len(label_text(value)) for value in attribute.values] or [4, 4]
        return [len(attribute.name) + 5 + length for length in lengths]


_ROWS_PER_RARE_ROW = 4
"""Beside so many rows of the commonest class, a class would seldom be any leaf's own."""


class _RiskPrinter(_TreePrinter):
    """Prints a leaf as the rate of the class of interest, or of its own among many classes."""

    def __init__(self, model: Model, max_depth: int | None) -> None:
        super().__init__(model.schema, model.answers.tree, max_depth)
        is_named = model.options.positive is not None or model.cutoff is not None
        has_two = len(self.classes) - model.by_hand.n_new_classes == 2
        self.positive = model.positive if is_named or has_two else None
        weights = model.class_weights
        self.commonest = int(np.argmax(weights))
        is_rare = 0 < _ROWS_PER_RARE_ROW * weights[model.positive] <= weights[self.commonest]
        self.rare = model.positive if is_rare else None

    def _ending(self, node: int) -> str:
        label, weight = self.label[node], self.weight[node]
        shown = label if self.positive is None else self.positive
        is_set = node in self.marks and self.marks[node].label is not None
        if is_set and self.positive is None:
            shown = int(self.tree.distribution[node].argmax())
        text = f"{self._rate(node, shown)} of {amount(weight)}"
        if self.rare is not None and self.rare != shown and self.positive is None:
            text += f" ({self._rate(node, self.rare)})"
        if self.tested[node] != NONE:
            return f"[{self.leaves_below()[node]} leaves folded: {text}]"
        is_plain = not is_set and (self.positive is None or label == self.commonest)
        return text if is_plain else f"{text} -> {self.classes[label]}"

    def _rate(self, node: int, label: int) -> str:
        name = self.classes[label]
        if plain_number(name) is not None:  # "40.0% 1 of 1,000" would not read
            name = f"{printable(self.schema.target.name)}={name}"
        return f"{percent(self.tree.distribution[node, label])} {name}"

    def _width(self, node: int) -> int:
        """None, so that a subtree is broken off only when its indentation fills the page."""
        return 0
