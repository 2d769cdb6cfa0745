"""The one training pipeline: weigh the cases, run a learner, and make a model of what it found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.data.categories import class_named
from gainratio.data.weights import class_factors, with_class_weight
from gainratio.errors import GainratioError, Setting, UsageError
from gainratio.learn.costs import CostWeighting, with_real_counts
from gainratio.learn.folds import N_FOLDS, Cv, Fold, default_folds, inner_folds
from gainratio.learn.limits import out_of_memory
from gainratio.learn.monotone import repaired, with_directions, with_named_columns
from gainratio.learn.ordered import as_groups, as_numbers
from gainratio.learn.tree.ranks import rank
from gainratio.learn.trees import Trials, grow_trials, learn_trees
from gainratio.model.fitted import Ensemble, Model, Predictor, as_printed, rarest_class
from gainratio.model.numeric import Floats
from gainratio.model.options import Options, OptionSetting
from gainratio.model.schema import Kind, Schema
from gainratio.model.tree import Tree
from gainratio.model.tree.smoothing import with_smoothing
from gainratio.predict.drift.counting import with_frequencies

if TYPE_CHECKING:
    from gainratio.model.trace import Trace


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model is learned from. The cases come with their own weights alone."""

    cases: Cases
    options: Options
    workers: Workers
    validation: Cases | None = None
    """The cases that reduced-error pruning judges by."""
    costs: Floats | None = None
    """By true class, then predicted class."""
    folds: Sequence[Fold] | None = None
    """The user's own inner folds, for the learners that cross-validate."""
    is_fold: bool = False
    """Whether the model is only there to be measured, so that even a useless one will do."""

    def __post_init__(self) -> None:
        if not self.cases.n_rows:
            raise GainratioError("there are no cases to learn from")
        if self.options.min_recall is not None and self.costs is not None:
            both = OptionSetting("min_recall"), " and ", Setting("costs")
            raise UsageError(*both, " each decide which class is predicted; give only one")
        if self.options.is_constrained:
            named = with_named_columns(self.options, self.cases.schema)
            object.__setattr__(self, "options", named)
        if self.options.positive is not None or self.options.increasing or self.options.decreasing:
            label = self.cases.schema.classes[self.positive]
            object.__setattr__(self, "options", replace(self.options, positive=label))

    @property
    def positive(self) -> int:
        """The class of interest."""
        if self.options.positive is None:
            return rarest_class(self.cases.class_weights())
        return class_named(self.cases.schema, self.options.positive)

    def on_part(self, cases: Cases, workers: Workers) -> "Training":
        """The same training on a fold's cases, in which another class may be the rarest."""
        options = replace(self.options, positive=self.cases.schema.classes[self.positive])
        return replace(self, cases=cases, options=options, workers=workers, is_fold=True)

    def model(self) -> Model:
        """The finished model. One that is only to be measured needs no frequencies."""
        model = self._with_cutoff()
        return model if self.is_fold else self.with_frequencies(model)

    def with_frequencies(self, model: Model) -> Model:
        """A model of these cases, with what it needs to find drift from them."""
        cases, workers = self.cases, self.workers
        return with_frequencies(model, lambda it: it.count(cases, cases.weights, workers))

    def _with_cutoff(self) -> Model:
        """The learned model, with a cut-off if a recall is asked for."""
        if self.options.min_recall is None:
            return self.learned
        from gainratio.learn.cutoff import choose_cutoff, cutoff_scores

        cases, workers, positive, held_out = self.cases, self.workers, self.positive, []
        for fold in filter(lambda fold: fold.is_usable, self._cutoff_folds()):
            grown, tested = fold.divide(cases)
            inner = [each.among(fold.grown > 0) for each in self.folds or ()]
            usable = [each for each in inner if each.is_usable]
            part = replace(self.on_part(grown, workers), folds=usable or None)
            held_out.append(cutoff_scores(part.learned, tested, positive, workers))
        own = cutoff_scores(self.learned, cases, positive, workers)
        cutoff = choose_cutoff(self.learned, own, held_out, strict=not self.is_fold)
        return replace(self.learned, cutoff=cutoff)

    def _cutoff_folds(self) -> Sequence[Fold]:
        if self.folds is not None:
            return self.folds
        n_folds, seed = self.options.cv, self.options.random_state
        if self.cases.are_independent and self.cases.weights.sum() >= 2 * self.cases.n_rows:
            return inner_folds(rank(self.cases, self.workers), n_folds or N_FOLDS, seed)
        return default_folds(self.cases, n_folds, seed)

    @cached_property
    def learned(self) -> Model:
        """The model before any cut-off."""
        try:
            return repaired(self._learn(self.weighted))
        except MemoryError:
            raise out_of_memory(self.cases) from None

    def subtree(self, part: Cases, options: Options) -> Predictor:
        """What is learned from some of the weighted cases, which keep the weights of the whole."""
        return replace(self, options=options)._learn(part).predictor

    def _learn(self, cases: Cases) -> Model:
        """Learn by the algorithm of the options. Each learner is imported only when it is run."""
        options, workers = self.options, self.workers
        if options.algorithm == "rules":
            from gainratio.learn.rules import learn_rules

            trees = [draft.to_tree() for draft, _ in grow_trials(cases, options, workers)]
            return self.model_of(learn_rules(cases, trees, options, workers))
        if options.algorithm == "boost":
            from gainratio.learn.boosting import learn_boosted

            return self.model_of(learn_boosted(cases, options, workers, self._losses, self._cv))
        if options.algorithm == "compact":
            from gainratio.learn.compact import learn_compact

            tree, curve = learn_compact(cases, options, workers, self._losses, self._cv)
            return replace(self.model_of(tree), size_curve=curve)
        if options.algorithm == "risk":
            from gainratio.learn.risk import learn_risk

            tree = learn_risk(cases, options, workers, self._cv)
            schema = with_yes_no(self.cases, tree.used_attributes)
            return replace(self.model_of(tree), schema=schema)
        learned = learn_trees(cases, options, workers, self._weighted_validation)
        return self.model_of(learned.trials[learned.best].pruned)

    def trials(self) -> Trials:
        """The C4.5 or ID3 tree before and after pruning; with windowing, one for each trial."""
        return learn_trees(self.weighted, self.options, self.workers, self._weighted_validation)

    def trace(self, depth: int | None) -> "Trace":
        """The figures behind the first levels of the tree, grown at once with hard thresholds."""
        from gainratio.learn.trace import trace_tree
        from gainratio.model.trace import Trace

        options = replace(
            self.options, trials=None, window=None, increment=None, soft_thresholds=False
        )
        cases = self.weighted.as_printed()
        traced = trace_tree(cases, options, self.workers, depth, self._weighted_validation)
        model = replace(self.model_of(traced.tree), options=options)
        return Trace(traced.nodes, traced.pruning, model, depth, traced.validation_weight)

    def model_of(self, predictor: Predictor) -> Model:
        """The model around what a learner made of the weighted cases."""
        options, factors = self.options, self.class_factors
        if self.cost_weighting:
            predictor = with_real_counts(
                predictor, self.cost_weighting.factors, options, real_odds=True
            )
        if factors is not None:
            factors = np.where(factors > 0, factors, 1)  # a class of weight 0 has no cases left
            # Boosted trees hold weights of their own making, not rows.
            if not isinstance(predictor, Ensemble):
                predictor = with_real_counts(predictor, factors, options, real_odds=False)
        if isinstance(predictor, Tree) and self.options.smooths:
            predictor = with_smoothing(predictor)
        predictor = as_groups(as_printed(predictor, self.cases.schema), self.cases.schema)
        totals = _rounded(self.cases.class_weights())
        model = Model(self.cases.schema, predictor, options, totals, self.costs)
        return model if factors is None else replace(model, class_factors=_rounded(factors))

    @cached_property
    def class_factors(self) -> Floats | None:
        """What `class_weight` multiplies each class's cases by."""
        if (wanted := self.options.class_weight) is None:
            return None
        return class_factors(self.cases.schema.target, self.cases.class_weights(), wanted)

    @cached_property
    def weighted(self) -> Cases:
        """The cases as the learner sees them: scaled by the class weights, then by the costs.

        Their schema carries any constraints, and has ordered categories as numbers.
        """
        cases = self._with_costs(self._class_weighted)
        if self.options.is_constrained:
            cases = replace(cases, schema=with_directions(cases.schema, self.options))
        return as_numbers(cases)

    @cached_property
    def cost_weighting(self) -> CostWeighting | None:
        """A risk tree has none: it learns the true rates, and costs only choose its classes."""
        if self.costs is None or self.options.algorithm == "risk":
            return None
        return CostWeighting.of(self.costs, self._class_weighted)

    @cached_property
    def _class_weighted(self) -> Cases:
        return with_class_weight(self.cases, self.options.class_weight)

    @property
    def _weighted_validation(self) -> Cases | None:
        if self.validation is None:
            return None
        weighted = with_class_weight(self.validation, self.options.class_weight)
        return as_numbers(self._with_costs(weighted))

    def _with_costs(self, cases: Cases) -> Cases:
        return self.cost_weighting.weighted(cases) if self.cost_weighting else cases

    @property
    def _losses(self) -> Floats | None:
        return self.cost_weighting.losses if self.cost_weighting else None

    @property
    def _cv(self) -> Cv:
        if self.folds is None:
            return self.options.cv
        kept = (self._class_weighted.class_weights() > 0)[self.cases.classes]
        folds = [fold.among(kept) for fold in self.folds]
        if not (usable := [fold for fold in folds if fold.is_usable]):
            raise GainratioError("cv has no fold with rows both to learn from and to judge by")
        return usable


def with_yes_no(cases: Cases, tested: Sequence[int]) -> Schema:
    """The schema, with those of the tested numbers marked that are all 0 or 1."""
    attributes = list(cases.schema.attributes)
    for at in tested:
        values = cases.column(at)
        if attributes[at].kind is Kind.NUMBER:
            is_yes_no = bool(((values == 0) | (values == 1) | np.isnan(values)).all())
            attributes[at] = replace(attributes[at], is_yes_no=is_yes_no)
    return replace(cases.schema, attributes=tuple(attributes))


def _rounded(figures: Floats) -> tuple[float, ...]:
    """Without the last bits, which in a sum of fractions depend on the order of the rows."""
    return tuple(float(f"{figure:.12g}") for figure in figures)
