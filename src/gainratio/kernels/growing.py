"""The grower: each pending node goes through four stages."""

from gainratio.kernels.examining import collect_offers, take_up
from gainratio.kernels.growth import Growth, node_at_hand, room_needed
from gainratio.kernels.jit import EntryPoint, inline_kernel
from gainratio.kernels.layout import RankTable, Scratch, Settings
from gainratio.kernels.offers import average_gain, choose
from gainratio.kernels.splitting import divide_cases, divide_lists, is_final, write_test
from gainratio.model.tree import NONE

TAKE_UP, OFFER, SPLIT, PARTITION = range(4)
NODE_STEPS = 8
"""The fixed cost of a node, in cases."""


@EntryPoint
def grow(
    growth: Growth,
    table: RankTable,
    settings: Settings,
    scratch: Scratch,
    stages: tuple[int, int],
    attributes: tuple[int, int],
    budget: int,
) -> None:
    """Run some stages on a range of attributes, and again while the budget of cases and room last.

    With all stages and attributes, this grows node after node. With one stage and no budget,
    threads can share the OFFER and PARTITION stages of a large node.
    """
    state, entry = growth.state[0], growth.current[0]
    while True:
        if stages[0] == TAKE_UP:
            take_up(growth, table, settings)
        node = node_at_hand(growth, table, settings)
        is_new = not entry["next_way"]
        is_open = not (is_new and is_final(node.class_counts, entry["depth"], 0, settings))
        if stages[0] <= OFFER <= stages[1] and is_new and is_open:
            collect_offers(growth, table, settings, node, scratch, attributes[0], attributes[1])
        if stages[0] <= SPLIT <= stages[1]:
            state["divides"] = 0
            if is_new and is_open:
                average = average_gain(growth.offers, table.averaged)
                winner = choose(growth.offers, average, settings.by_ratio)
                if winner != NONE:
                    write_test(growth, table, settings, node, scratch, winner)
            if growth.nodes.tests.attribute[entry["node"]] == NONE:
                state["finished"] += node.weight
            else:
                divide_cases(growth, table, settings, node, scratch.cursor)
        if stages[1] == PARTITION and state["divides"]:
            divide_lists(growth, table, scratch, attributes[0], attributes[1])
        budget -= entry["size"] + NODE_STEPS
        if budget <= 0 or not state["n_pending"] or not _has_room(growth, settings):
            return


@inline_kernel
def _has_room(growth: Growth, settings: Settings) -> bool:
    nodes, groups, pending, spill = room_needed(growth, settings)
    return (
        nodes <= len(growth.nodes.counts)
        and groups <= len(growth.nodes.tests.group_branch)
        and pending <= len(growth.pending)
        and spill <= len(growth.spill)
    )
