"""Monotone constraints: what the options ask for, and the check that makes them a guarantee.

At each test on a constrained attribute, no leaf on the side of less risk may have more risk than
any leaf on the other. A divided row gets a weighted mean of leaves, so this holds for it too.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gainratio.data.categories import class_named, in_order
from gainratio.data.tables import chosen_indices
from gainratio.errors import GainratioError, Setting, UsageError
from gainratio.model.fitted import Model
from gainratio.model.information import info
from gainratio.model.numeric import Floats
from gainratio.model.options import Options
from gainratio.model.schema import Kind, Schema
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.edit import cut
from gainratio.model.wording import conditions_text, label_text


def with_named_columns(options: Options, schema: Schema) -> Options:
    """The options with each constrained column under its own name, as a model keeps them."""
    names = [attribute.name for attribute in schema.attributes]

    def name_of(column: str | int) -> str:
        alike = [name for name in names if name.casefold() == str(column).casefold()]
        [index] = chosen_indices(alike if len(alike) == 1 else [column], names)
        return names[index]

    signs = options.monotonic_cst
    if isinstance(signs, Mapping):
        signs = {name_of(column): int(sign) for column, sign in signs.items() if sign}
    elif signs is not None:
        if len(signs) != len(names):
            cause = f" has {len(signs):,} directions for {len(names):,} columns"
            raise UsageError(Setting("monotonic_cst"), cause)
        signs = {name: int(sign) for name, sign in zip(names, signs, strict=True) if sign}
    rising, falling = (
        None if columns is None else [name_of(column) for column in columns]
        for columns in (options.increasing, options.decreasing)
    )
    return replace(options, monotonic_cst=signs, increasing=rising, decreasing=falling)


def directions(options: Options, schema: Schema) -> dict[int, int]:
    """By attribute: 1 if it may only raise the share of the schema's second class, else -1."""
    options, classes = with_named_columns(options, schema), schema.classes
    assert isinstance(options.monotonic_cst, Mapping | None)
    of_interest = 1 if options.positive is None else class_named(schema, options.positive)
    last_sorted = classes.index(in_order(classes)[-1])
    asked = [
        *(("monotonic_cst", *pair, last_sorted) for pair in (options.monotonic_cst or {}).items()),
        *(("increasing", name, 1, of_interest) for name in options.increasing or ()),
        *(("decreasing", name, -1, of_interest) for name in options.decreasing or ()),
    ]
    found: dict[int, int] = {}
    indices = {attribute.name: at for at, attribute in enumerate(schema.attributes)}
    for option, name, sign, label in asked:
        at, direction = indices[str(name)], sign if label == 1 else -sign
        if len(classes) > 2:
            cause = f" needs two classes, and {schema.target.name!r} has {len(classes):,}"
            raise GainratioError(Setting(option), cause)
        if schema.attributes[at].kind is Kind.CATEGORY and not schema.attributes[at].is_ordered:
            cause = f" needs a column with an order, and the categories of {name!r} have none"
            raise GainratioError(Setting(option), cause, ": declare it as ordered")
        if found.setdefault(at, direction) != direction:
            raise UsageError(f"{name!r} cannot be both increasing and decreasing")
    return found


def with_directions(schema: Schema, options: Options) -> Schema:
    """The schema from which the grower reads the constraints."""
    found = directions(options, schema)
    attributes = (
        replace(it, direction=found.get(at, 0)) for at, it in enumerate(schema.attributes)
    )
    return replace(schema, attributes=tuple(attributes))


class Breach(NamedTuple):
    """A test, and a leaf on each side whose shares of the second class are the wrong way round."""

    test: int
    too_high: int
    too_low: int


def breach(model: Model) -> str | None:
    """Say how a model breaks its monotone constraints, if it does."""
    if not (found := _breaches(model)):
        return None
    (test, *leaves), schema, tree = found[0], model.schema, model.answers.tree
    if model.positive == 0:  # a breach is in terms of the second class
        leaves.reverse()
    higher, lower = (conditions_text(schema, tree.path(leaf)) for leaf in leaves)
    return (
        f"the constraint on {schema.attributes[tree.tests.attribute[test]].name!r} does not allow "
        f"{label_text(schema.classes[model.positive])} to be likelier where {higher} "
        f"than where {lower}"
    )


def repaired(model: Model, below: int = 0) -> Model:
    """The model, pruned at or below a node until it keeps its constraints, if that can be done.

    The grower keeps them in the shares that it sees. But a taught tree then counts the real cases,
    and smoothing stops short where it would change a class.
    """
    while found := _breaches(model):
        tree = model.predictor
        assert isinstance(tree, Tree)
        savings, allowed = _savings(tree), {branch.node for branch in tree.walk(below)}
        parents = (int(tree.parent[leaf]) for _, *leaves in found for leaf in leaves)
        if not (nodes := [node for node in parents if node in allowed]):
            break
        model = replace(model, predictor=cut(tree, [min(nodes, key=savings.__getitem__)]))
    return model


def _savings(tree: Tree) -> Floats:
    """The information that each node's subtree gains."""
    as_leaf = np.array([info(counts) for counts in np.asarray(tree.counts).tolist()])
    below = np.where(tree.tests.attribute == NONE, as_leaf, 0)
    for level in tree.levels[:0:-1]:
        np.add.at(below, tree.parent[level], below[level])
    return as_leaf - below


def _breaches(model: Model) -> list[Breach]:
    """Those in the probabilities, and those in the raw shares, which a reviewer is shown."""
    tree = model.predictor
    if not (model.options.is_constrained and isinstance(tree, Tree) and tree.size > 1):
        return []
    found = directions(model.options, model.schema)
    if not found:
        return []
    by_node = model.answers.probabilities, tree.distribution
    return [it for shares in by_node for it in _breaches_in(tree, np.asarray(shares)[:, 1], found)]


def _breaches_in(tree: Tree, shares: Floats, by_attribute: Mapping[int, int]) -> list[Breach]:
    share, found = shares.tolist().__getitem__, []
    lowest, highest = list(range(tree.size)), list(range(tree.size))
    for node in np.flatnonzero(tree.tests.attribute != NONE)[::-1].tolist():
        children = tree.children(node)
        lowest[node] = min((lowest[child] for child in children), key=share)
        highest[node] = max((highest[child] for child in children), key=share)
        if direction := by_attribute.get(int(tree.tests.attribute[node])):
            rising = _in_order_of_value(tree, node)[::direction]
            for lower, higher in pairwise(rising):
                if lower != higher and share(highest[lower]) > share(lowest[higher]):
                    found.append(Breach(node, highest[lower], lowest[higher]))
    return found


def _in_order_of_value(tree: Tree, node: int) -> list[int]:
    """The children that rising known values go to."""
    children = list(tree.children(node))
    if tree.tests.group_start[node] != NONE:
        return [children[branch] for branch in tree.tests.group_table(node) if branch != NONE]
    return children[:1] if tree.tests.threshold[node] == np.inf else children
