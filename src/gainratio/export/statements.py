"""The condition for one class, as an OR of ANDs."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from gainratio.data.categories import class_named
from gainratio.export.segments import (
    Branches,
    Segment,
    leaf_segments,
    pooled,
    rule_segments,
    taken_branches,
)
from gainratio.export.text import class_text, printable
from gainratio.model.fitted import Model
from gainratio.model.schema import Label
from gainratio.model.tree import Tree
from gainratio.predict.explain import readable_predictor


def class_statement(model: Model, class_name: Label) -> str:
    """When the model predicts a class. For a tree, that is of the rows that it does not divide."""
    predictor, schema = readable_predictor(model, "state a class's condition"), model.schema
    label = class_named(schema, class_name)
    claim = f"{printable(schema.target.name)} = {class_text(schema, label)}"
    if isinstance(predictor, Tree):
        return "\n".join(_tree_lines(model, predictor, label, claim))
    return "\n".join(_rule_lines(model, label, claim)) or f"{claim} for no row"


def _tree_lines(model: Model, tree: Tree, label: int, claim: str) -> Iterator[str]:
    is_ours = [answer == label for answer in model.answers.labels]
    if tree.is_leaf(0):
        yield f"{claim} for {'every' if is_ours[0] else 'no'} row"
        return

    taken = taken_branches(tree)

    def follow(node: int) -> Branches:
        """Pool the class's leaves under one test, so that they are stated together."""
        ours = {at: c for at, c in taken(node).items() if is_ours[at] or not tree.is_leaf(at)}
        return pooled(ours, tree.is_leaf)

    segments = leaf_segments(model, tree, follow)
    leaves = [leaf for leaf in segments if all(c.can_hold for c in leaf.conditions)]
    yield f"{claim} if" if leaves else f"{claim} at no leaf"
    yield from _any_of(leaves)
    if (tree.tests.unknown_branch[tree.tests.n_branches > 0] < 0).any():
        yield "\nA row whose tested value is unknown or has no branch is divided among the leaves."
    if tree.soft_bounds is not None:
        yield "So is a row near a soft threshold."


def _rule_lines(model: Model, label: int, claim: str) -> Iterator[str]:
    """State the class's rules, with the earlier rules for other classes as exceptions."""
    exceptions: list[Segment] = []
    stated = excepted = False
    for is_ours, run in groupby(rule_segments(model), lambda rule: rule.label == label):
        rules = list(run)
        if not is_ours:
            exceptions = rules
            continue
        if all(rule.conditions for rule in rules):
            yield "\nand also if" if stated else f"{claim} if"
            yield from _any_of(rules)
        else:
            yield "\nand for every other row" if stated else f"{claim} for every row"
        if exceptions:
            yield "unless an exception above holds, or" if excepted else "unless"
            yield from _any_of(exceptions)
        stated, excepted = True, excepted or bool(exceptions)


def _any_of(segments: Iterable[Segment]) -> Iterator[str]:
    for index, segment in enumerate(segments):
        yield f"  {'OR' if index else '  '} ({printable(' AND '.join(segment.wording))})"
