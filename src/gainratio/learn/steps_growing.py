"""Running the grower a stage at a time, to keep what each attribute offers at each node."""

from typing import NamedTuple

from gainratio.kernels.crew import Crew
from gainratio.kernels.growing import OFFER, PARTITION, SPLIT, TAKE_UP
from gainratio.kernels.layout import Records, Settings
from gainratio.kernels.offers import average_gain
from gainratio.kernels.threads import Workers
from gainratio.learn.draft import tidy
from gainratio.learn.grower import STEPS_PER_VALUE, Grower, Job, finished_draft
from gainratio.learn.ranks import Ranked
from gainratio.model.arrays import Flags
from gainratio.model.tree import Tree


class Watched(NamedTuple):
    tree: Tree
    """Before collapse."""
    offers: dict[int, tuple[Records, float]]
    """For each node that was taken up: the offers, with their verdicts, and their average gain."""
    averaged: Flags


def watch_growing(ranked: Ranked, settings: Settings, workers: Workers) -> Watched:
    steps = ranked.cases.n_rows * len(ranked.attributes) * STEPS_PER_VALUE
    seen: dict[int, tuple[Records, float]] = {}
    with Crew(workers.threads_for(steps / 2)) as crew:
        job = Job.of(ranked, settings._replace(thorough=True), crew, workers, steps)
        grower = Grower.at_root(job, ranked.arena.copy())
        while grower.growth.state[0]["n_pending"]:
            grower.make_room()
            grower.run_stage(TAKE_UP)
            grower.run_stage(OFFER)
            node, offers = int(grower.growth.current[0]["node"]), grower.growth.offers
            average = float(average_gain(offers, job.table.averaged))
            grower.run_stage(SPLIT)
            # A test with very many branches is taken up again for each wave of its children.
            seen.setdefault(node, (offers.copy(), average))
            grower.run_stage(PARTITION)
    nodes = grower.nodes()
    order = tidy(ranked, nodes.tests, nodes.counts)[0].tolist()
    uncollapsed = finished_draft(ranked, nodes, settings._replace(id3=True), workers)
    by_node = {node: seen[old] for node, old in enumerate(order) if old in seen}
    return Watched(uncollapsed.to_tree(), by_node, job.table.averaged)
