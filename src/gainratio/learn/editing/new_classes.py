"""Classes that no case has, such as "refer", which a leaf can only be given by hand."""

from dataclasses import replace

import numpy as np

from gainratio.learn.editing.recovery import editable_tree
from gainratio.model.fitted import Model
from gainratio.model.schema import Kind, Label
from gainratio.model.tree.by_hand import ByHand


def with_new_classes(model: Model, new: list[Label]) -> Model:
    """Add classes that no case has. Predicting one costs as much as any error can."""
    tree, costs, factors, n_new = editable_tree(model), model.costs, model.class_factors, len(new)
    schema = model.schema.with_classes(new)
    if costs is not None:
        costs = np.pad(costs, ((0, 0), (0, n_new)), "maximum")
        costs = np.vstack((costs, costs.max() * (1 - np.eye(len(schema.classes))[-n_new:])))
    return replace(
        model,
        schema=replace(schema, target=replace(schema.target, kind=Kind.CATEGORY)),
        predictor=replace(tree, counts=replace(tree.counts, n_classes=len(schema.classes))),
        class_weights=(*model.class_weights, *[0.0] * n_new),
        class_factors=factors and (*factors, *[1.0] * n_new),
        costs=costs,
    )


def with_known_classes(model: Model) -> Model:
    """The model that constraints judge, in which a leaf with a new class answers by its counts."""
    tree, schema = editable_tree(model), model.learned_schema
    n_known, marks = len(schema.classes), model.by_hand.marks
    return replace(
        model,
        schema=schema,
        predictor=replace(tree, counts=replace(tree.counts, n_classes=n_known)),
        class_weights=model.class_weights[:n_known],
        class_factors=model.class_factors and model.class_factors[:n_known],
        costs=None if model.costs is None else model.costs[:n_known, :n_known],
        by_hand=ByHand(marks={at: it for at, it in marks.items() if (it.label or 0) < n_known}),
    )
