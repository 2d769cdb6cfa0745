"""A learner's trace as text, laid out to be checked by hand."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from gainratio.export.text import model_text, printable
from gainratio.model.options import Options
from gainratio.model.schema import Label
from gainratio.model.trace import (
    Candidate,
    NodeStep,
    Outcome,
    PruningStep,
    Stop,
    Subset,
    Trace,
    Verdict,
)
from gainratio.model.wording import amount, counted, label_text, listed

MOST_CLASS_COLUMNS = 8
MOST_BRANCHES = 12
"""With a depth limit, a test shows only its heaviest branches, and only the nodes they lead to."""
LONGEST_CONDITION = 90
"""With a depth limit, a longer list of values is cut short."""
WIDEST_ALIGNED = 44
"""A longer cell, such as a large group of values, does not widen its whole column."""

_VERDICTS = {
    Verdict.CHOSEN: "chosen",
    Verdict.BEATEN: "lower {worth}",
    Verdict.TIED: "ties, but {test} comes first",
    Verdict.BELOW_AVERAGE: "gain below the average",
    Verdict.NO_AVERAGE: "no gain entered the average",
    Verdict.TINY_SPLIT: "split info too near 0",
    Verdict.CUT_COST: "the cut costs all that it gains",
    Verdict.NO_CUT: "no cut leaves enough cases on both sides",
    Verdict.NO_GROUPING: "no grouping with a gain has two branches of {least}",
    Verdict.SMALL_BRANCHES: "needs two branches of {least}",
    Verdict.TESTED_ABOVE: "tested above",
    Verdict.ONE_VALUE: "has only one value here",
    Verdict.ALL_UNKNOWN: "has no known value here",
}
_STOPS = {
    Stop.EMPTY: "it has no cases, so it takes its parent's class",
    Stop.PURE: "all its cases have that class",
    Stop.FEW_CASES: "too few cases for two branches of {least}",
    Stop.FRACTIONS: "it holds only small parts of divided cases",
    Stop.MAX_DEPTH: "the tree may grow no deeper",
    Stop.NO_TEST: "no test qualifies",
}
_OUTCOMES = {Outcome.LEAF: "make a leaf", Outcome.RAISED: "raise branch", Outcome.KEPT: "keep"}


def trace_text(trace: Trace) -> str:
    hidden = set() if trace.depth is None else _light_nodes(trace.nodes)
    nodes = (node for index, node in enumerate(trace.nodes) if index not in hidden)
    sections = [_legend(trace), *(_node(node, trace) for node in nodes)]
    if hidden:
        sections.append(iter([f"Not shown: {counted(len(hidden), 'node')} on lighter branches."]))
    if trace.model.options.pruning:
        unseen = {trace.nodes[index].conditions for index in hidden}
        sections.append(_pruning(trace, [s for s in trace.pruning if s.conditions not in unseen]))
    text = "\n\n".join("\n".join(printable(line).rstrip() for line in s) for s in sections)
    return f"{text}\n\nThe tree\n\n{model_text(trace.model, max_depth=trace.depth)}"


def verdict_text(candidate: Candidate, node: NodeStep, options: Options) -> str:
    """Why an attribute won or lost."""
    least = counted(options.min_cases, "case")
    worth = "gain ratio" if _by_ratio(options) else "gain"
    text = _VERDICTS[candidate.verdict].format(worth=worth, test=node.test, least=least)
    in_play = (Verdict.CHOSEN, Verdict.BEATEN, Verdict.TIED, Verdict.BELOW_AVERAGE)
    if candidate.many_valued and candidate.verdict in in_play:
        return f"{text} (too many values to enter the average)"
    return text


def path_text(conditions: Sequence[str]) -> str:
    return " and ".join(conditions) or "Root"


def _brief(conditions: Sequence[str], trace: Trace) -> str:
    if trace.depth is None:
        return path_text(conditions)
    limit = LONGEST_CONDITION
    return path_text([c if len(c) <= limit else f"{c[: limit - 4]}...{c[-1]}" for c in conditions])


def _lighter(subsets: Sequence[Subset]) -> set[int]:
    """The indices of all but the heaviest, unless that is just one."""
    by_weight = sorted(range(len(subsets)), key=lambda index: -subsets[index].cases)
    return set(by_weight[MOST_BRANCHES:] if len(subsets) > MOST_BRANCHES + 1 else ())


def _light_nodes(nodes: Sequence[NodeStep]) -> set[int]:
    children: dict[int, list[int]] = {}
    path: list[int] = []
    for index, node in enumerate(nodes):
        path[node.depth :] = [index]
        if node.depth:
            children.setdefault(path[-2], []).append(index)
    hidden: set[int] = set()
    for parent, indices in children.items():  # parents come first
        light = range(len(indices)) if parent in hidden else _lighter([nodes[at] for at in indices])
        hidden.update(indices[at] for at in light)
    return hidden


def _by_ratio(options: Options) -> bool:
    return options.criterion == "gain_ratio" and options.algorithm != "id3"


def _legend(trace: Trace) -> Iterator[str]:
    candidates = [c for node in trace.nodes for c in node.candidates.values()]
    cost = " - cut cost" if any(c.cut_cost for c in candidates) else ""
    yield "Growing"
    yield ""
    yield "  remainder  = the mean entropy of the branches, each by its cases (conditional entropy)"
    if any(c.known for c in candidates):
        yield f"  gain       = known share * (entropy of the known cases - remainder){cost}"
        yield "  split info = the entropy of the sizes of the branches and of the unknown part"
    else:
        yield f"  gain       = entropy - remainder{cost}"
        yield "  split info = the entropy of the sizes of the branches"
    yield "  ratio      = gain / split info"
    if cost:
        yield "  cut cost   = log2(cuts to choose from) / cases"
    if _by_ratio(trace.model.options):
        yield "  The best ratio wins, among the tests with at least the average gain."
    else:
        yield "  The best gain wins."
    if trace.model.costs is not None:
        yield "  Until the final tree, each case is weighted by what it costs to miss its class."
    if trace.validation_cases is not None:
        yield f"  Pruning has its own {counted(trace.validation_cases, 'validation case')}."


def _node(node: NodeStep, trace: Trace) -> Iterator[str]:
    options, label = trace.model.options, label_text(node.label)
    figures = f" ({_counts_text(node)}), entropy {node.entropy:.4f}" if node.counts else ""
    unit = "case" if _weight(node.cases) == "1" else "cases"
    yield f"{_brief(node.conditions, trace)}: {_weight(node.cases)} {unit}{figures}"
    if any(candidate.branches for candidate in node.candidates.values()):
        yield from ("", *_branches(node, trace))
    if node.candidates:
        yield from ("", *_comparison(node, options), "")
    if node.stop is Stop.EMPTY and options.algorithm == "id3":
        yield "  An empty branch: a case that comes here goes down all the others."
    elif node.stop:
        reason = _STOPS[node.stop].format(least=counted(options.min_cases, "case"))
        yield f"  Leaf {label}: {reason}."
    elif node.test is None:
        yield "  Its working lies below the levels shown."
    else:
        average = "" if node.average_gain is None else f"Average gain {node.average_gain:.4f}. "
        yield f"  {average}Test {node.test}."
    if node.collapsed:
        yield (
            f"  Collapsed afterwards to leaf {label}: the leaves below make no fewer errors "
            f"than its {_weight(node.errors)}."
        )


def _branches(node: NodeStep, trace: Trace) -> Iterator[str]:
    classes: list[Label] = list(node.counts)
    wide = len(classes) > MOST_CLASS_COLUMNS

    def row(subset: Subset) -> list[str]:
        figures = [_brief(subset.conditions, trace), _weight(subset.cases)]
        if wide:
            return [*figures, f"{subset.entropy:.4f}", _counts_text(subset)]
        counts = (_weight(subset.counts.get(label, 0)) for label in classes)
        return [*figures, *counts, f"{subset.entropy:.4f}"]

    rows = []
    for candidate in node.candidates.values():
        branches = candidate.branches
        light = set() if trace.depth is None else _lighter(branches)
        rows += [row(candidate.known)] if candidate.known else []
        rows += [row(branch) for index, branch in enumerate(branches) if index not in light]
        if lighter := [branches[index].cases for index in light]:
            rows.append([f"{candidate.attribute}: {len(lighter):,} more", _weight(sum(lighter))])
    titles = ["entropy", "classes"] if wide else [*map(label_text, classes), "entropy"]
    return _table(["branch", "cases", *titles], rows, (0, 3) if wide else (0,))


def _comparison(node: NodeStep, options: Options) -> Iterator[str]:
    candidates = node.candidates.values()
    has_costs = options.algorithm != "id3" and any(c.n_cuts for c in candidates)
    cut_titles = ["cuts", "cut cost"] if has_costs else []
    header = ["attribute", "remainder", *cut_titles, "gain", "split info"]
    rows = [
        [
            c.attribute,
            _figure(c.conditional_entropy),
            *([_figure(c.n_cuts, ","), _figure(c.cut_cost)] if has_costs else []),
            *map(_figure, (c.gain, c.split_information, c.gain_ratio)),
            verdict_text(c, node, options),
        ]
        for c in candidates
    ]
    return _table([*header, "ratio", ""], rows, (0, len(header) + 1))


def _pruning(trace: Trace, steps: Sequence[PruningStep]) -> Iterator[str]:
    options = trace.model.options
    if options.pruning == "pessimistic":
        yield f"Pruning by estimated errors, at confidence {options.confidence:g}"
        titles = ["errors", "as leaf", "as subtree", "as branch"]
        notes = ["The lowest estimate wins; a leaf, then the largest branch, may be 0.1 higher."]
        if any(step.outcome is Outcome.RAISED for step in steps):
            notes.append("A raised branch takes the test's place, and is pruned again there.")
    elif options.pruning == "reduced_error":
        yield "Pruning by errors on the validation cases"
        titles = ["as leaf", "as subtree"]
        notes = ["A test becomes a leaf where that makes no more errors."]
    else:
        yield f"Pruning by chi-square, at significance {options.significance:g}"
        titles = ["chi-square", "freedom", "p"]
        notes = ["A test whose branches are all leaves becomes a leaf if p is above that level."]
    yield ""
    if not steps:
        unjudged = trace.validation_cases == 0
        yield f"  There is no {'validation case to prune by' if unjudged else 'test to prune'}."
        return
    yield from (*(f"  {note}" for note in notes), "")
    rows = [
        [
            step.test,
            _weight(step.cases),
            *_pruning_figures(step, options),
            _OUTCOMES[step.outcome],
            _brief(step.conditions, trace),
        ]
        for step in steps
    ]
    last = len(titles) + 3
    yield from _table(["test", "cases", *titles, "decision", "at"], rows, (0, last - 1, last))


def _pruning_figures(step: PruningStep, options: Options) -> list[str]:
    if options.pruning == "pessimistic":
        estimates = (step.as_leaf, step.as_subtree, step.as_branch)
        return [_weight(step.errors), *(_figure(estimate, ",.2f") for estimate in estimates)]
    if options.pruning == "reduced_error":
        return [_weight(step.errors), _weight(step.as_subtree or 0)]
    return [_figure(step.chi_square), _figure(step.freedom, "d"), _figure(step.p_value)]


def _weight(weight: float) -> str:
    """A weight to two decimals, which is enough to follow a divided case by hand."""
    return f"{weight:,.2f}".removesuffix(".00") if weight >= 0.01 else amount(round(weight, 12))


def _figure(figure: float | None, form: str = ".4f") -> str:
    return "-" if figure is None else format(figure, form)


def _counts_text(subset: Subset) -> str:
    counts = list(subset.counts.items())
    if len(counts) > MOST_CLASS_COLUMNS:
        counts.sort(key=lambda pair: -pair[1])
    parts = [f"{label_text(label)} {_weight(weight)}" for label, weight in counts]
    return listed(parts) if len(counts) > MOST_CLASS_COLUMNS else ", ".join(parts)


def _table(header: list[str], rows: list[list[str]], left: Sequence[int]) -> Iterator[str]:
    """Lay out a table, aligned right but for the columns in `left`. A row may end early."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    sizes = [[cell_len(cell) for cell in line] for line in lines]
    widths = [0] * len(header)
    for line_sizes in sizes:
        for column, size in enumerate(line_sizes):
            if widths[column] < size <= WIDEST_ALIGNED:
                widths[column] = size
    for line, line_sizes in zip(lines, sizes, strict=True):
        if line_sizes[0] > widths[0]:
            yield f"  {line[0]}"
            line[0], line_sizes[0] = "", 0
        gaps = (" " * (width - size) for width, size in zip(widths, line_sizes, strict=False))
        pairs = enumerate(zip(line, gaps, strict=True))
        yield "".join(f"  {c}{gap}" if at in left else f"  {gap}{c}" for at, (c, gap) in pairs)
