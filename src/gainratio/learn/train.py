"""From cases and options to a model, for every algorithm."""

from gainratio.data.cases import Cases
from gainratio.errors import GainratioError
from gainratio.kernels.threads import Workers
from gainratio.learn.trees import grow_trials, learn_trees
from gainratio.model.fitted import Model, Predictor
from gainratio.model.options import Options


def train(
    cases: Cases, options: Options, workers: Workers, *, validation: Cases | None = None
) -> Model:
    if not cases.n_rows:
        raise GainratioError("there are no cases to learn from")
    predictor: Predictor
    if options.algorithm == "rules":
        from gainratio.learn.rules import learn_rules

        trees = [draft.to_tree() for draft, _ in grow_trials(cases, options, workers)]
        predictor = learn_rules(cases, trees, options, workers)
    elif options.algorithm in ("c45", "id3"):
        learned = learn_trees(cases, options, workers, validation)
        predictor = learned.trials[learned.best].pruned
    else:
        raise GainratioError(f"there is no {options.algorithm} learner")
    return Model(cases.schema, predictor, options, _class_weights(cases))


def _class_weights(cases: Cases) -> tuple[float, ...]:
    # Rounded, as the last bits of a sum of fractions depend on the order of the rows.
    return tuple(float(f"{weight:.12g}") for weight in cases.class_weights())
