"""What a saved model does not keep of its training, and the editor finds again in the table."""

from dataclasses import replace

import numpy as np

from gainratio.data.cases import Cases
from gainratio.data.weights import with_class_weight
from gainratio.errors import GainratioError
from gainratio.learn.editing.descent import Descent, Reach
from gainratio.model.fitted import Model
from gainratio.model.options import ALGORITHMS, Options
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.tree import Tree


def editable_tree(model: Model) -> Tree:
    if not isinstance(model.predictor, Tree):
        title = ALGORITHMS[model.options.algorithm].title
        raise GainratioError(f"only a single tree can be edited, and this model holds {title}")
    return model.predictor


def is_bare(attribute: Attribute) -> bool:
    """Whether it says nothing but a name and a kind, as an untested column of a file does."""
    return attribute.kind is not Kind.IGNORED and not (attribute.values or attribute.reading)


def unknown_spellings(model: Model) -> list[str]:
    """The spellings of unknown that training was told of. Only tested columns remember them."""
    tested = [model.schema.attributes[at] for at in model.predictor.used_attributes]
    # A category also remembers those that it found by itself.
    witnesses = [it for it in tested if it.is_continuous] or tested
    found = [set(it.reading.get("unknown", ())) for it in witnesses]
    return sorted(set.intersection(*found)) if found else []


def recovered_options(model: Model, cases: Cases) -> Options:
    """The model's options, with any class weights that release 0.1.0 kept only in the counts."""
    stored, totals = (
        np.array(model.class_weights[: len(cases.schema.classes)]),
        cases.class_weights(),
    )
    if model.schema.has_twins or model.options.class_weight or np.allclose(stored, totals):
        return model.options
    factors = np.divide(stored, totals, out=np.zeros_like(stored), where=totals > 0)
    class_weight, tree = (
        dict(zip(cases.schema.classes, factors.tolist(), strict=True)),
        editable_tree(model),
    )
    if not np.isclose(factors @ totals, totals.sum()):  # class weights keep the total
        return model.options
    weighted = with_class_weight(cases, class_weight)
    counts = Descent(tree, weighted).counted(Reach.whole(weighted)).counts
    fits = counts.shape == tree.counts.shape and np.allclose(counts, tree.counts, atol=1e-6)
    return replace(model.options, class_weight=class_weight) if fits else model.options


def completed_schema(model: Model, fresh: Cases) -> Schema:
    """The model's schema, with the values, spellings and widths that these cases were found in."""
    schema, tested = model.learned_schema, model.predictor.used_attributes
    unknown = unknown_spellings(model)
    by_name = {attribute.name: attribute for attribute in fresh.schema.attributes}
    if not (schema.named and fresh.schema.named):
        pairs = zip(schema.attributes, fresh.schema.attributes, strict=False)
        by_name = {own.name: found for own, found in pairs}

    def completed(at: int, own: Attribute) -> Attribute:
        found = by_name.get(own.name)
        if found is None or found.kind is not own.kind or not is_bare(own):
            return own
        # Without twins, a shortened threshold would send its own value down the other branch.
        is_float32 = found.is_float32 and schema.has_twins
        if at not in tested:
            own = replace(own, values=found.values, aliases=found.aliases, reading=found.reading)
        if at not in tested and unknown and own.is_continuous:
            own = replace(own, reading={"unknown": unknown, **own.reading})
        return replace(own, is_float32=is_float32)

    attributes = tuple(completed(*pair) for pair in enumerate(schema.attributes))
    return replace(schema, attributes=attributes)
