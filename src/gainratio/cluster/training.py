"""From cases in partitions to the model that one machine would learn."""

import numpy as np

from gainratio._runtime.threads import ONE_THREAD, Workers
from gainratio.cluster.connection import handoff_rows
from gainratio.cluster.partitions import Partitions
from gainratio.cluster.tasks import each, merged
from gainratio.cluster.tree import learn_tree
from gainratio.data.cases import Cases
from gainratio.errors import GainratioError, Setting
from gainratio.learn.train import Training
from gainratio.model.fitted import Model
from gainratio.model.frequencies import Frequencies
from gainratio.model.numeric import Floats
from gainratio.model.options import ALGORITHMS, OPTIONS, Options, OptionSetting
from gainratio.predict.drift.counting import RowCounter, with_frequencies


def require_supported(options: Options) -> None:
    if not ALGORITHMS[options.algorithm].on_cluster:
        raise unsupported(OptionSetting("algorithm", options.algorithm))
    for name, value in options.changed().items():
        allowed = OPTIONS[name].on_cluster
        if allowed is not True and value not in (allowed or ()):
            raise unsupported(OptionSetting(name, value))


def unsupported(what: str | Setting) -> GainratioError:
    return GainratioError(what, " is not supported on a cluster")


def train(table: Partitions, options: Options, workers: Workers, costs: Floats | None) -> Model:
    """Run the one pipeline on a case for each class, and let the workers apply its weights."""
    schema, totals = table.overview.schema, table.overview.class_weights
    by_class = Cases(schema, [], len(totals), np.arange(len(totals), dtype=np.int32), totals)
    training, factors = Training(by_class, options, workers, costs=costs), []
    if training.class_factors is not None:
        factors.append(training.class_factors)
    if training.cost_weighting:
        factors.append(training.cost_weighting.factors)
    store = table.stored(factors, options, handoff_rows(table.overview), workers)
    model = training.model_of(learn_tree(store))
    return with_frequencies(
        model, lambda counter: merged(Frequencies.merged, each(_count, table.parts, counter))
    )


def _count(cases: Cases, counter: RowCounter) -> Frequencies:
    return counter.count(cases, cases.weights, ONE_THREAD)
