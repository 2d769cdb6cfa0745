"""What a saved model does not keep of its columns, and learns again from the table to edit by."""

from dataclasses import replace

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.model.fitted import Model
from gainratio.model.options import ALGORITHMS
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


def completed_schema(model: Model, fresh: Cases) -> Schema:
    """The model's schema, with the values, spellings and widths that these cases were found in."""
    schema, tested = model.learned_schema, model.predictor.used_attributes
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
        return replace(own, is_float32=is_float32)

    attributes = tuple(completed(*pair) for pair in enumerate(schema.attributes))
    return replace(schema, attributes=attributes)
