"""The record of edits in a model file."""

from gainratio.io.model_file.records import (
    JsonBlock,
    Lines,
    Record,
    field,
    items,
    looked_up,
    require,
)
from gainratio.io.model_file.schema import indices_of
from gainratio.model.fitted import Predictor
from gainratio.model.schema import Schema
from gainratio.model.tree import Tree
from gainratio.model.tree.by_hand import Action, ByHand, Edit, Mark


def by_hand_record(schema: Schema, by_hand: ByHand) -> JsonBlock:
    marks = Lines()
    for node, (action, label) in sorted(by_hand.marks.items()):
        chosen = {} if label is None else {"class": schema.classes[label]}
        marks.append({"node": node, "action": action, **chosen})
    edits = Lines(edit._asdict() for edit in by_hand.edits)
    return JsonBlock(edits=edits, marks=marks, new_classes=by_hand.n_new_classes)


def read_by_hand(schema: Schema, tree: Predictor, record: Record | None) -> ByHand:
    if record is None:
        return ByHand()
    require(isinstance(tree, Tree), "'by_hand' needs a single tree")
    assert isinstance(tree, Tree)
    edits = tuple(
        Edit(_action(it), field(it, "node", int), field(it, "where", str), field(it, "what", str))
        for it in items(record, "edits", dict)
    )
    marks = {}
    for each in items(record, "marks", dict):
        node, action, label = field(each, "node", int), _action(each), None
        suits = 0 <= node < tree.size and tree.is_leaf(node) != (action is Action.SPLIT)
        require(suits and action is not Action.GROW, f"node {node} cannot have the mark '{action}'")
        if action is Action.SET_CLASS:
            [label] = looked_up([each.get("class")], "class", indices_of(schema.classes))
        marks[node] = Mark(action, label)
    n_new = field(record, "new_classes", int, default=0)
    n_learned = len(schema.classes) - n_new
    require(n_new >= 0 and tree.counts.label.max() < n_learned, "'new_classes' is out of range")
    return ByHand(edits, marks, n_new)


def _action(record: Record) -> Action:
    action = field(record, "action", str)
    require(action in list(Action), f"there is no edit {action!r}")
    return Action(action)
