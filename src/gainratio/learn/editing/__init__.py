"""Editing a tree by hand. Each edit puts a subtree at a node, and counts the cases in it."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.data.categories import class_named
from gainratio.data.columns import as_label
from gainratio.data.weights import rounded_if_whole
from gainratio.errors import GainratioError
from gainratio.learn import monotone
from gainratio.learn.costs import with_real_counts
from gainratio.learn.editing.candidates import TWO_WAY, Examiner
from gainratio.learn.editing.descent import Descent, Reach
from gainratio.learn.editing.given_tests import (
    attribute_named,
    given_stump,
    with_gaps_placed,
    within,
)
from gainratio.learn.editing.new_classes import with_known_classes, with_new_classes
from gainratio.learn.editing.recovery import editable_tree, recovered_options
from gainratio.learn.train import Training, with_yes_no
from gainratio.model.fitted import Cutoff, Model
from gainratio.model.options import OptionSetting
from gainratio.model.schema import Label
from gainratio.model.trace import Verdict
from gainratio.model.tree import NONE, Tree
from gainratio.model.tree.by_hand import Action, ByHand, Edit, Mark
from gainratio.model.tree.edit import cut, graft
from gainratio.model.wording import (
    amount,
    condition_text,
    conditions_text,
    counted,
    label_text,
    listed,
)

Address = tuple[int, ...]
"""The branches that lead to a node. Unlike its number, they outlast edits elsewhere."""
Marks = Mapping[Address, tuple[Action, Label | None]]

MOST_TEST_TEXT = 60


class CandidateRow(NamedTuple):
    column: str
    test: str
    gain: float
    gain_ratio: float
    verdict: Verdict


class _Stage(NamedTuple):
    tree: Tree
    """With the counts of the editor's cases, and the classes of the data alone."""
    marks: Marks
    model: Model
    """What is shown. Its node numbers are the ones that the next edit takes."""


class TreeEditor:
    """Edits one model by one table. An edit that is refused changes nothing."""

    def __init__(self, model: Model, cases: Cases, workers: Workers) -> None:
        """The cases have the schema that `completed_schema` gives."""
        stored, n_classes = editable_tree(model), len(cases.schema.classes)
        costs = None if model.costs is None else model.costs[:n_classes, :n_classes]
        if model.options.algorithm == "risk":
            usable = [at for at, column in enumerate(cases.columns) if column is not None]
            cases = replace(cases, schema=with_yes_no(cases, usable))
        self._training = Training(cases, recovered_options(model, cases), workers, costs=costs)
        self._cases, self._examiner = self._training.weighted, Examiner(self._training)
        cutoff = model.cutoff and Cutoff(model.cutoff.label, model.cutoff.probability)
        recounted = self._counted(stored, Reach.whole(self._cases))
        self._base = replace(recounted, cutoff=cutoff)
        tree = editable_tree(monotone.repaired(recounted))
        marks = {
            _address(stored, node): (action, None if label is None else model.schema.classes[label])
            for node, (action, label) in model.by_hand.marks.items()
        }
        self._opened = self._stage(tree, marks, model.by_hand.edits)
        # Until the first edit, the numbers must be those that the user read from the model.
        shown = self._opened.model if tree.size == stored.size else model
        self._stages = [self._opened._replace(model=shown)]
        self.notices = _about_data(model, recounted, stored.size - tree.size)

    @property
    def shown(self) -> Model:
        """The model whose node numbers the next edit takes."""
        return self._stages[-1].model

    def finish(self) -> Model:
        model = self.shown if len(self._stages) > 1 else self._opened.model
        _require_monotone(model)
        return self._training.with_frequencies(model)

    def undo(self) -> None:
        if len(self._stages) == 1:
            raise GainratioError("there is no edit to take back")
        self._stages.pop()

    def candidates(self, node: Any) -> list[CandidateRow]:
        address, attributes = self._address_of(node), self._base.schema.attributes
        return [
            CandidateRow(
                attributes[offer.attribute].name,
                self._test_text(self._below(address, offer.stump)),
                *offer[2:],
            )
            for offer in self._examiner.offers(self._reach(address, node))
        ]

    def split(self, node: Any, column: Any, at: Any = None, groups: Any = None) -> None:
        address, schema = self._address_of(node), self._base.schema
        tested, reach = attribute_named(schema, column), self._reach(address, node)
        attribute, options = schema.attributes[tested], self._base.options
        groups_values = options.group_values or options.algorithm in TWO_WAY
        is_by_value = attribute.is_categorical and not attribute.is_ordered
        is_chosen = at is not None or groups is not None
        if is_chosen or (is_by_value and not (groups_values and len(attribute.values) > 2)):
            stump = given_stump(schema, tested, at, groups)
            if self._examiner.has_telling_gaps(tested):
                stump = with_gaps_placed(stump, self._cases, reach)
        elif offers := self._examiner.offers(reach, tested):
            stump = offers[0].stump
        else:
            wanted = "groups" if is_by_value else "threshold"
            raise GainratioError(
                f"the learner finds no test on {attribute.name} at node {node}; name the {wanted}"
            )
        subtree = editable_tree(self._counted(self._below(address, stump), reach))
        if subtree.n_leaves < 2:
            raise GainratioError(
                f"that test on {attribute.name} does not divide the rows of node {node}"
            )
        self._put(address, subtree, self._edit(Action.SPLIT, node, self._test_text(subtree)))

    def prune(self, node: Any) -> None:
        address, stage = self._address_of(node), self._stages[-1]
        edit, is_set = self._edit(Action.PRUNE, node), node in self.shown.by_hand.labels
        if is_set:  # it may be empty, and there is nothing to count
            marks = {it: mark for it, mark in stage.marks.items() if it != address}
            self._push(stage.tree, marks, edit)
        elif editable_tree(self.shown).is_leaf(node):
            raise GainratioError(f"node {node} is a leaf already")
        else:
            leaf = self._counted(cut(stage.tree, [0]), self._reach(address, node))
            self._put(address, editable_tree(leaf), edit)

    def grow(self, node: Any) -> None:
        address, options, tree = self._address_of(node), self._base.options, self._stages[-1].tree
        reach = self._reach(address, node)
        room: dict[str, Any] = {}
        if options.max_depth is not None:
            room["max_depth"] = options.max_depth - len(address)
        if options.max_leaves is not None:
            elsewhere = cut(tree, [_node_at(tree, address)]).n_leaves - 1
            room["max_leaves"] = options.max_leaves - elsewhere
        for name, least in ("max_depth", 1), ("max_leaves", 2):
            if room.get(name, least) < least:
                limit = OptionSetting(name, getattr(options, name))
                raise GainratioError("the model's ", limit, f" leaves node {node} no room to grow")
        grown = self._training.subtree(reach.of(self._cases), replace(options, **room))
        assert isinstance(grown, Tree)
        subtree = editable_tree(self._counted(self._below(address, grown), reach))
        self._put(address, subtree, self._edit(Action.GROW, node))

    def set_class(self, node: Any, name: Any) -> None:
        address, stage, shown = self._address_of(node), self._stages[-1], editable_tree(self.shown)
        if not shown.is_leaf(node):
            raise GainratioError(f"node {node} is a test: prune it before you set its class")
        at = _node_at(stage.tree, address)
        if at == NONE or (stage.tree.skips_empty and not stage.tree.weight[at]):
            raise _without_rows(node)
        try:
            label: Label | None = self.shown.schema.classes[class_named(self.shown.schema, name)]
        except GainratioError:
            label = as_label(name) if np.isscalar(name) else None
        if label is None or not str(label).strip():
            raise GainratioError(f"{name!r} cannot be the name of a class")
        marks = {**stage.marks, address: (Action.SET_CLASS, label)}
        self._push(stage.tree, marks, self._edit(Action.SET_CLASS, node, label_text(label)))

    def _address_of(self, node: Any) -> Address:
        tree = editable_tree(self.shown)
        if not (isinstance(node, Integral) and 0 <= int(node) < tree.size):
            known = f"its nodes are 0 to {tree.size - 1}" if tree.size > 1 else "it has only node 0"
            raise GainratioError(f"the tree has no node {node!r}: {known}")
        return _address(tree, int(node))

    def _reach(self, address: Address, node: int) -> Reach:
        tree = self._stages[-1].tree
        is_kept = _node_at(tree, address) != NONE
        if not is_kept or (reach := Descent(tree, self._cases).along(address)) is None:
            raise _without_rows(node)
        return reach

    def _below(self, address: Address, subtree: Tree) -> Tree:
        tree = self._stages[-1].tree
        return within(subtree, self._base.schema, tree.path(_node_at(tree, address)))

    def _counted(self, tree: Tree, reach: Reach) -> Model:
        """What the pipeline makes of a tree with these tests and these cases."""
        tree, ones = (
            Descent(tree, self._cases).counted(reach),
            np.ones(len(self._cases.schema.classes)),
        )
        # This gives each leaf its estimated errors, where the learner prints them.
        estimated = with_real_counts(tree, ones, self._training.options, real_odds=True)
        return self._training.model_of(estimated)

    def _test_text(self, stump: Tree) -> str:
        schema, conditions = self._base.schema, stump.conditions(0)
        if len(conditions) > 2 and not conditions[0].grouped:
            name = schema.attributes[conditions[0].attribute].name
            return f"{name} by its {len(conditions):,} values"
        texts = [condition_text(schema, it) for it in conditions if it.can_hold]
        return texts[0] if len(texts) == 2 else listed(texts, MOST_TEST_TEXT)

    def _edit(self, action: Action, node: int, what: str = "") -> Edit:
        where = conditions_text(self.shown.schema, editable_tree(self.shown).path(int(node)))
        return Edit(action, int(node), where, what)

    def _put(self, address: Address, subtree: Tree, edit: Edit) -> None:
        stage = self._stages[-1]
        tree = graft(stage.tree, {_node_at(stage.tree, address): subtree})
        tree = replace(tree, counts=tree.counts.with_values(rounded_if_whole(tree.counts.value)))
        marks = {it: mark for it, mark in stage.marks.items() if it[: len(address)] != address}
        if edit.action is not Action.GROW:
            marks[address] = edit.action, None
        elif self._base.options.is_constrained:  # the learner knew no limits from the tests above
            model = with_known_classes(self._stage(tree, marks, ()).model)
            tree = editable_tree(monotone.repaired(model, below=_node_at(tree, address)))
        self._push(tree, marks, edit)

    def _push(self, tree: Tree, marks: Marks, edit: Edit) -> None:
        stage = self._stage(tree, marks, (*self.shown.by_hand.edits, edit))
        model = stage.model
        for node, label in model.by_hand.labels.items():
            if model.answers.labels[node] != label:
                name = label_text(model.schema.classes[label])
                raise GainratioError(f"the model's costs never choose {name}, however sure it is")
        _require_monotone(model)
        self._stages.append(stage)

    def _stage(self, tree: Tree, marks: Marks, edits: tuple[Edit, ...]) -> _Stage:
        model, nodes = replace(self._base, predictor=tree), {it: _node_at(tree, it) for it in marks}
        marks = {
            address: marks[address]
            for address, node in nodes.items()
            if node != NONE and tree.is_leaf(node) != (marks[address][0] is Action.SPLIT)
        }
        named = dict.fromkeys(label for _, label in marks.values() if label is not None)
        new = [label for label in named if label not in model.schema.classes]
        model = with_new_classes(model, new) if new else model
        by_node = {
            nodes[address]: Mark(
                action, None if label is None else model.schema.classes.index(label)
            )
            for address, (action, label) in marks.items()
        }
        return _Stage(tree, marks, replace(model, by_hand=ByHand(edits, by_node, len(new))))


def _address(tree: Tree, node: int) -> Address:
    branches = []
    while node:
        parent = int(tree.parent[node])
        branches.append(node - tree.children(parent).start)
        node = parent
    return tuple(branches[::-1])


def _node_at(tree: Tree, address: Address) -> int:
    """NONE if the tree ends above it."""
    node = 0
    for branch in address:
        if tree.is_leaf(node):
            return NONE
        node = tree.children(node)[branch]
    return node


def _without_rows(node: int) -> GainratioError:
    return GainratioError(f"no row of the data reaches node {node}")


def _require_monotone(model: Model) -> None:
    if model.options.is_constrained and (line := monotone.breach(with_known_classes(model))):
        raise GainratioError(line)


def _about_data(model: Model, recounted: Model, n_lost: int) -> list[str]:
    notices, now = [], recounted.class_weights
    then = model.class_weights[: len(now)]
    if recounted.options.class_weight == model.options.class_weight and not np.allclose(then, now):
        here, before = (listed(list(map(amount, totals))) for totals in (now, then))
        notices.append(
            f"these are not the cases that the model learned from (by class, {here} against "
            f"{before}); the edited tree takes its counts from these"
        )
    if n_lost:
        cause = "no row here reaches or the constraints do not allow"
        notices.append(f"the edited tree loses {counted(n_lost, 'node')} that {cause}")
    return notices
