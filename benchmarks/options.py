"""Each option of the tree learner, on a small and on two large tables."""

from collections.abc import Iterator

from benchmarks import tables
from benchmarks.fitting import fit_seconds
from benchmarks.harness import Table
from gainratio import C45Classifier, ID3Classifier

NAMES = ("credit-g", "census-income", "floats")
OPTIONS = {
    "Plain": {},
    "Gain criterion (`-g`)": {"criterion": "gain"},
    "Value groups (`-s`)": {"group_values": True},
    "Soft thresholds (`-p`)": {"soft_thresholds": True},
    "Windowing, one trial (`-t 1`)": {"trials": 1},
    "No pruning": {"pruning": None},
    "Reduced-error pruning": {"pruning": "reduced_error"},
    "Chi-square pruning": {"pruning": "chi_square"},
    "Balanced class weights": {"class_weight": "balanced"},
}


def run() -> Iterator[Table]:
    loaded = [tables.load(name) for name in NAMES]
    models = {name: C45Classifier(**settings) for name, settings in OPTIONS.items()}
    table = Table("Options: milliseconds to fit", ["Option", *NAMES])
    for name, model in (models | {"ID3": ID3Classifier()}).items():
        table.rows.append([name, *(1000 * fit_seconds(model, *given) for given in loaded)])
    yield table
