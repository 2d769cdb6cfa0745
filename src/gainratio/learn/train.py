"""From cases and options to a model, for every algorithm."""

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.data.costs import usual_costs
from gainratio.errors import GainratioError
from gainratio.learn.costs import CostWeighting
from gainratio.learn.folds import Cv
from gainratio.learn.trees import grow_trials, learn_trees
from gainratio.model.fitted import Model, Predictor
from gainratio.model.numeric import Floats
from gainratio.model.options import Options


def train(
    cases: Cases,
    options: Options,
    workers: Workers,
    *,
    validation: Cases | None = None,
    costs: Floats | None = None,
    cv: Cv = None,
) -> Model:
    """`costs` is by true class, then predicted class. `cv` is for compact trees and boosting."""
    if not cases.n_rows:
        raise GainratioError("there are no cases to learn from")
    weighting = None if costs is None else CostWeighting.of(costs, cases)
    weighted = weighting.weighted(cases) if weighting else cases
    predictor: Predictor
    curve: tuple[tuple[int, float], ...] = ()
    if options.algorithm == "rules":
        from gainratio.learn.rules import learn_rules

        trees = [draft.to_tree() for draft, _ in grow_trials(weighted, options, workers)]
        predictor = learn_rules(weighted, trees, options, workers)
    elif options.algorithm == "boost":
        from gainratio.learn.boosting import learn_boosted

        predictor = learn_boosted(weighted, options, workers, _losses(cases, weighting), cv)
    elif options.algorithm == "compact":
        from gainratio.learn.compact import learn_compact

        predictor, curve = learn_compact(weighted, options, workers, _losses(cases, weighting), cv)
    else:
        if weighting and validation:
            validation = weighting.weighted(validation)
        learned = learn_trees(weighted, options, workers, validation)
        predictor = learned.trials[learned.best].pruned
    if weighting:
        predictor = weighting.unweighted(predictor, options)
    return Model(
        cases.schema, predictor, options, rounded_class_weights(cases), costs, size_curve=curve
    )


def _losses(cases: Cases, weighting: CostWeighting | None) -> Floats:
    return weighting.losses if weighting else usual_costs(cases.schema)


def rounded_class_weights(cases: Cases) -> tuple[float, ...]:
    # Rounded, as the last bits of a sum of fractions depend on the order of the rows.
    return tuple(float(f"{weight:.12g}") for weight in cases.class_weights())
