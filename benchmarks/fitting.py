"""Fitting a tree, from data frame to pruned tree, beside the peers."""

from collections.abc import Iterator

import pandas as pd

from benchmarks import peers, tables
from benchmarks.harness import Table, geometric_mean, seconds
from gainratio import C45Classifier

LARGE = ("census-income", "flights", "skin", "floats", "integers", "mixed")
MEDIUM = ("adult", "letter", "shuttle", "bank-marketing", "waveform")
SMALL = ("iris", "sonar", "heart-c", "vote", "credit-a", "diabetes", "vehicle", "credit-g")
PEERS = {"scikit-learn": peers.sklearn_seconds, "YDF": peers.ydf_seconds, "C5.0": peers.c50_seconds}
LOOP = 50


def run() -> Iterator[Table]:
    yield beside_peers("Large tables", LARGE)
    yield beside_peers("Medium tables", MEDIUM)
    yield small_fits()


def fit_seconds(model, frame, labels, sample_weight=None) -> float:
    model.fit(frame, labels, sample_weight)  # loads the kernels
    return seconds(lambda: model.fit(frame, labels, sample_weight))


def beside_peers(title: str, names: tuple[str, ...]) -> Table:
    table = Table(f"{title}: seconds to fit", ["Table", "Rows", "gainratio", *PEERS, "Ratio"])
    for name in names:
        frame, labels = tables.load(name)
        ours = fit_seconds(C45Classifier(), frame, labels)
        theirs = [peer(frame, labels) for peer in PEERS.values()]
        table.rows.append([name, len(frame), ours, *theirs, min(theirs) / ours])
    mean = geometric_mean(row[-1] for row in table.rows)
    table.note = f"The ratio is to the fastest peer. Its geometric mean is {mean:.1f}."
    return table


def small_fits() -> Table:
    pair = ["gainratio", "scikit-learn", "Ratio"]
    columns = ["Table", "Rows", *(f"{kind}: {it}" for kind in ("Frame", "Matrix") for it in pair)]
    table = Table("Small tables: milliseconds a fit, in a loop", columns)
    table.note = (
        "Frame: ours has text, and scikit-learn's has codes. Matrix: both get the same codes."
    )
    for name in SMALL:
        frame, labels = tables.load(name)
        matrix, classes = peers.ordinal(frame, labels)
        row = [name, len(frame)]
        coded = pd.DataFrame(matrix, columns=frame.columns)
        for own, peer, y in (frame, coded, labels), (matrix, matrix, classes):
            ours = _milliseconds_each(C45Classifier, own, y)
            theirs = _milliseconds_each(peers.sklearn_tree, peer, y)
            row += [ours, theirs, theirs / ours]
        table.rows.append(row)
    return table


def _milliseconds_each(learner, frame, labels) -> float:
    def loop() -> None:
        for _ in range(LOOP):
            learner().fit(frame, labels)

    loop()  # a loop of small fits switches to the compiled kernels on the way
    return 1000 / LOOP * seconds(loop)
