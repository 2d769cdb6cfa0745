"""Fitting a rule set, from data frame to rules, beside C5.0's rules."""

from collections.abc import Iterator

from benchmarks import peers, tables
from benchmarks.harness import Table, command_megabytes, geometric_mean, seconds
from gainratio import C45RulesClassifier

BESIDE_C50 = ("letter", "adult", "census-income", "floats", "integers", "mixed")
LARGE = ("census-income", "flights")
GENERATED_ROWS = 40_000


def run() -> Iterator[Table]:
    columns = ["Table", "Rows", "Rules", "gainratio", "C5.0", "Ratio"]
    table = Table("Rule sets: seconds to fit", columns)
    for name in BESIDE_C50:
        frame, labels = tables.load(name, GENERATED_ROWS)
        n_rules, ours = _fit(frame, labels)
        theirs = peers.c50_seconds(frame, labels, rules=True)
        table.rows.append([name, len(frame), n_rules, ours, theirs, theirs / ours])
    mean = geometric_mean(row[-1] for row in table.rows)
    table.note = (
        f"The geometric mean of the ratios is {mean:.1f}. C5.0 makes other rules than C4.5."
    )
    yield table

    table = Table("Rule sets of large tables", ["Table", "Rows", "Rules", "Seconds", "Peak MB"])
    table.note = "The peak is that of the whole `gainratio train` process, from the file."
    for name in LARGE:
        frame, labels = tables.load(name)
        table.rows.append([name, len(frame), *_fit(frame, labels), _peak_megabytes(name)])
    yield table


def _fit(frame, labels) -> tuple[int, float]:
    model = C45RulesClassifier().fit(frame, labels)  # loads the kernels
    return len(model.rules_), seconds(lambda: model.fit(frame, labels))


def _peak_megabytes(name: str) -> float:
    train = ["train", str(tables.SHARED / "data" / f"{name}.data.gz"), "--algorithm", "rules"]
    return command_megabytes(train)
