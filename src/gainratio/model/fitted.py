"""A whole model: what is saved, shown, exported and asked for predictions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gainratio.model import float32
from gainratio.model.answers import Answers, decide
from gainratio.model.numeric import Floats, Ints
from gainratio.model.options import Options
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Schema
from gainratio.model.tree import Tree


@dataclass(frozen=True)
class Ensemble:
    """Trees whose answers are summed, each times its vote. The votes sum to 1."""

    trees: tuple[Tree, ...]
    votes: tuple[float, ...]

    @property
    def size(self) -> int:
        return sum(tree.size for tree in self.trees)

    @cached_property
    def used_attributes(self) -> tuple[int, ...]:
        return tuple(sorted({a for tree in self.trees for a in tree.used_attributes}))


Predictor = Tree | RuleSet | Ensemble


def as_printed(predictor: Predictor, schema: Schema) -> Predictor:
    """The predictor with short thresholds, such as 0.7, where it learned from 32-bit floats."""
    narrow = [at for at, attribute in enumerate(schema.attributes) if attribute.is_float32]
    if not narrow:
        return predictor
    if isinstance(predictor, Ensemble):
        trees = tuple(float32.tree_as_printed(tree, narrow) for tree in predictor.trees)
        return replace(predictor, trees=trees)
    if isinstance(predictor, RuleSet):
        return float32.rules_as_printed(predictor, narrow)
    return float32.tree_as_printed(predictor, narrow)


def voters_of(predictor: Predictor, costs: Floats | None = None) -> list[Answers]:
    """The answers of each tree of an ensemble, or else of the one tree or rule set."""
    if not isinstance(predictor, Ensemble):
        return [Answers(predictor, 1.0, costs)]
    pairs = zip(predictor.trees, predictor.votes, strict=True)
    return [Answers(tree, float(vote), costs) for tree, vote in pairs]


@dataclass(frozen=True)
class CrossValidation:
    """The outcome of cross-validating a model's settings."""

    folds: int
    error: float
    standard_error: float
    mean_size: float
    """Leaves that hold cases, or rules."""
    confusion: tuple[tuple[float, ...], ...]
    """Pooled weight by true class, then predicted class."""


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    predictor: Predictor
    options: Options
    class_weights: tuple[float, ...]
    """The training weight of each class."""
    costs: Floats | None = None
    """By true class, then predicted class. With costs, the cheapest class is predicted."""
    training_confusion: tuple[tuple[float, ...], ...] | None = None
    """Weight by true class, then predicted class, if the training cases were evaluated."""
    cross_validation: CrossValidation | None = None
    size_curve: tuple[tuple[int, float], ...] = ()
    """A compact tree's cross-validated error at each number of leaves."""
    class_factors: tuple[float, ...] | None = None
    """With `class_weight`, how much a row of each class counts in the probabilities."""

    @property
    def decision_costs(self) -> Floats | None:
        """The matrix by which a class is chosen, here and in exported code that mixes leaves."""
        return self.costs

    def decide(self, probabilities: Floats) -> Ints:
        """The class that the model gives for each row of probabilities."""
        return decide(probabilities, self.decision_costs)

    @cached_property
    def voters(self) -> list[Answers]:
        """The answers of each tree, or of the rule set. All that shows or predicts asks here."""
        if self.class_factors and isinstance(self.predictor, Tree):
            return [Answers(self.predictor, 1.0, self.decision_costs, np.array(self.class_factors))]
        return voters_of(self.predictor, self.decision_costs)

    def without_untested_values(self) -> "Model":
        """The model as it is saved and reported. It predicts the same."""
        used = set(self.predictor.used_attributes)
        attributes = tuple(
            attribute if at in used else attribute.without_values()
            for at, attribute in enumerate(self.schema.attributes)
        )
        return replace(self, schema=replace(self.schema, attributes=attributes))

    @cached_property
    def twins(self) -> dict[int, dict[float, float]]:
        """By attribute, then threshold: the 32-bit float above it that counts as equal to it."""
        return float32.twins_by_attribute(self.schema, (voter.predictor for voter in self.voters))

    @property
    def answers(self) -> Answers:
        """The answers of a model that is not an ensemble."""
        [answers] = self.voters
        return answers

    @property
    def n_leaves(self) -> int:
        """Leaves that hold cases, in all trees; for a rule set, its rules."""
        predictor = self.predictor
        if isinstance(predictor, Ensemble):
            return sum(tree.n_leaves for tree in predictor.trees)
        return predictor.n_leaves if isinstance(predictor, Tree) else predictor.size
