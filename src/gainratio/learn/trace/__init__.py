"""The working: the real grower and pruners, watched as they go."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Cases
from gainratio.learn.costs import CostWeighting
from gainratio.learn.trace.growing import Examiner, Part, Watched, subset_of, watch_growing
from gainratio.learn.trace.pruning import watch_pruning
from gainratio.learn.tree.draft import trim_groups
from gainratio.learn.tree.grower import grow_tree, settings_for
from gainratio.learn.tree.ranks import rank
from gainratio.learn.trees import set_aside_validation
from gainratio.model.conditions import Condition, merged
from gainratio.model.fitted import Model
from gainratio.model.numeric import Floats, weight_tie
from gainratio.model.options import Options
from gainratio.model.trace import NodeStep, PruningStep, Stop, Trace
from gainratio.model.tree import Tree

TEXTBOOK_ROWS = 100
DEFAULT_DEPTH = 2


def readable_depth(n_rows: int) -> int | None:
    """How many levels to show if the user has not said."""
    return None if n_rows <= TEXTBOOK_ROWS else DEFAULT_DEPTH


def trace(
    cases: Cases,
    options: Options,
    workers: Workers,
    max_depth: int | None,
    validation: Cases | None = None,
    costs: Floats | None = None,
) -> Trace:
    """The first `max_depth` levels of the tree that is grown at once, with hard thresholds."""
    options = replace(options, trials=None, window=None, increment=None, soft_thresholds=False)
    class_weights = tuple(cases.class_weights().tolist())
    weighting = None if costs is None else CostWeighting.of(costs, cases)
    if weighting:
        cases, validation = weighting.weighted(cases), validation and weighting.weighted(validation)
    tree, nodes, pruning, validation_weight = trace_tree(
        cases, options, workers, max_depth, validation
    )
    predictor = weighting.unweighted(tree, options) if weighting else tree
    model = Model(cases.schema, predictor, options, class_weights, costs)
    return Trace(nodes, pruning, model, max_depth, validation_weight)


class TracedTree(NamedTuple):
    """A whole tree, pruned, and the steps that made its first levels."""

    tree: Tree
    nodes: tuple[NodeStep, ...]
    pruning: tuple[PruningStep, ...]
    validation_weight: float | None


def trace_tree(
    cases: Cases,
    options: Options,
    workers: Workers,
    max_depth: int | None,
    validation: Cases | None,
) -> TracedTree:
    """Learn a tree and record its first `max_depth` levels, with no windows or soft thresholds."""
    cases, validation = set_aside_validation(cases, options, validation)
    ranked = rank(cases, workers)
    settings = settings_for(ranked, options)
    shown = settings.max_depth if max_depth is None else min(max_depth, settings.max_depth)
    # Watching is slow for small nodes, so only the levels shown are watched, in a run of their own.
    watched = watch_growing(ranked, settings._replace(max_depth=shown), workers)
    draft = grow_tree(ranked, ranked.arena, settings, workers)
    grown = draft.to_tree(settings.id3)
    pruned, decisions = watch_pruning(draft, grown, options, workers, validation, shown)
    tree = grown if options.pruning is None else trim_groups(pruned).to_tree(settings.id3)
    return TracedTree(
        tree,
        tuple(_node_steps(Examiner(ranked, options, workers), watched, grown, options)),
        tuple(decisions),
        None if validation is None else float(validation.weights.sum()),
    )


def _node_steps(
    examiner: Examiner, watched: Watched, grown: Tree, options: Options
) -> Iterator[NodeStep]:
    schema, tree = examiner.schema, watched.tree
    paths: dict[int, tuple[Condition, ...]] = {0: ()}
    parts = {0: Part.whole(examiner.ranked.cases)}
    twins = {0: 0}  # each node's number in the collapsed tree, if it is still there
    for node, *_, depth in tree.walk():
        path, part, twin = paths.pop(node), parts.pop(node, None), twins.pop(node, None)
        step = NodeStep(
            **vars(subset_of(schema, path, tree.counts[node])),
            depth=depth,
            label=schema.classes[tree.label[node]],
            stop=_stop(tree, node, depth, options),
        )
        if step.stop is None and part is not None:
            candidates, average = examiner.candidates(part, watched, node, path)
            step = replace(step, candidates=candidates, average_gain=average, stop=Stop.NO_TEST)
        if part is not None and not tree.is_leaf(node):
            children, conditions = tree.children(node), tree.conditions(node)
            for child, condition in zip(children, conditions, strict=True):
                paths[child] = merged((*path, condition))
            examined = [child in watched.offers for child in children]
            parts.update(part.divided(conditions, children, examined))
            kept = grown.children(twin) if twin is not None else ()
            twins.update(zip(children, kept, strict=False))
            test = schema.attributes[tree.tests.attribute[node]].name
            step = replace(step, test=test, stop=None, collapsed=not kept)
        yield step


def _stop(tree: Tree, node: int, depth: int, options: Options) -> Stop | None:
    weight, tie = tree.weight[node], weight_tie(tree.weight[0])
    if not weight:
        return Stop.EMPTY
    if weight - tree.counts[node].max() <= tie:
        return Stop.PURE
    if options.algorithm != "id3" and weight < 2 * options.min_cases - tie:
        return Stop.FEW_CASES
    return Stop.MAX_DEPTH if depth == options.max_depth else None
