"""A whole model: what is saved, shown, exported and asked for predictions."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gainratio.model import float32
from gainratio.model.answers import Answers, decide
from gainratio.model.evaluation import CrossValidation, Evaluation, Tested
from gainratio.model.frequencies import Frequencies
from gainratio.model.numeric import TIE, Floats, Ints
from gainratio.model.options import Options
from gainratio.model.rules import RuleSet
from gainratio.model.schema import Schema
from gainratio.model.tree import Tree
from gainratio.model.tree.by_hand import ByHand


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


def trees_in(predictor: Tree | Ensemble) -> tuple[Tree, ...]:
    return predictor.trees if isinstance(predictor, Ensemble) else (predictor,)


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


def rarest_class(class_weights: Floats) -> int:
    """The last of equals, as `yes`, `true` and 1 are. A class without cases is passed over."""
    weights = np.where(class_weights > 0, class_weights, np.inf)
    return int(np.flatnonzero(weights <= weights.min() * (1 + TIE))[-1])


class Cutoff(NamedTuple):
    """A class is predicted from this probability up, measured against its likeliest rival alone."""

    label: int
    probability: float
    recall: float | None = None
    precision: float | None = None
    """What it gave on the held-out folds, unless the tree has been edited since."""

    @property
    def figures(self) -> dict[str, float]:
        pairs = zip(self._fields[1:], self[1:], strict=True)
        return {name: figure for name, figure in pairs if figure is not None}


@dataclass(frozen=True, eq=False)
class Model:
    schema: Schema
    predictor: Predictor
    options: Options
    class_weights: tuple[float, ...]
    """The training weight of each class."""
    costs: Floats | None = None
    """By true class, then predicted class. With costs, the cheapest class is predicted."""
    training: Evaluation | None = None
    """Its results on the training cases, if they were evaluated."""
    cross_validation: CrossValidation | None = None
    size_curve: tuple[tuple[int, float], ...] = ()
    """A compact tree's cross-validated error at each number of leaves."""
    class_factors: tuple[float, ...] | None = None
    """With `class_weight`, how much a row of each class counts in the probabilities."""
    test: Tested | None = None
    cutoff: Cutoff | None = None
    by_hand: ByHand = field(default_factory=ByHand)
    frequencies: Frequencies | None = None
    """Those of the training rows, as this predictor divides them."""

    @property
    def positive(self) -> int:
        """The class of interest: the one that was named, or else the rarest in training."""
        if self.options.positive in self.schema.classes:
            return self.schema.classes.index(self.options.positive)
        return rarest_class(np.array(self.class_weights))

    @property
    def learned_schema(self) -> Schema:
        """The schema without the classes that were only set by hand."""
        classes = self.schema.classes[: len(self.schema.classes) - self.by_hand.n_new_classes]
        return replace(self.schema, target=replace(self.schema.target, values=classes))

    @cached_property
    def decision_costs(self) -> Floats | None:
        """The matrix by which a class is chosen, here and in exported code that mixes leaves."""
        if self.cutoff is None:
            return self.costs
        miss_costs = np.full(len(self.schema.classes), self.cutoff.probability)
        miss_costs[self.cutoff.label] = 1 - self.cutoff.probability
        return miss_costs[:, None] * (1 - np.eye(len(miss_costs)))

    def costs_for(self, n_classes: int) -> Floats | None:
        """The costs, with a row for each further true class, whose every error costs 1."""
        if self.costs is None:
            return None
        return np.pad(self.costs, ((0, n_classes - len(self.costs)), (0, 0)), constant_values=1)

    def decide(self, probabilities: Floats) -> Ints:
        """The class that the model gives for each row of probabilities."""
        return decide(probabilities, self.decision_costs)

    @cached_property
    def voters(self) -> list[Answers]:
        """The answers of each tree, or of the rule set. All that shows or predicts asks here."""
        if self.class_factors and isinstance(self.predictor, Tree):
            voters = [Answers(self.predictor, 1.0, self.costs, np.array(self.class_factors))]
        else:
            voters = voters_of(self.predictor, self.costs)
        if set_labels := self.by_hand.labels:
            voters = [replace(voters[0], set_labels=set_labels)]
        if self.cutoff is None:
            return voters
        return [replace(voter, cutoff_costs=self.decision_costs) for voter in voters]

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
    def segment_numbers(self) -> list[int]:
        """What each node or rule is called, in the order of `answers`. An ensemble has none."""
        if isinstance(self.predictor, RuleSet):
            return [rule.number for rule in self.predictor.with_default]
        return list(range(self.predictor.size)) if isinstance(self.predictor, Tree) else []

    @property
    def n_leaves(self) -> int:
        """Leaves that hold cases, in all trees; for a rule set, its rules."""
        if isinstance(self.predictor, RuleSet):
            return self.predictor.size
        return sum(tree.n_leaves for tree in trees_in(self.predictor))
