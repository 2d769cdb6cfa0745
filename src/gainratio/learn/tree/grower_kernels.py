"""The grower's loop: each pending node goes through four stages, to its test and its children."""

from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel
from gainratio.learn.tree.draft_kernels import make_leaf
from gainratio.learn.tree.examining import collect_offers, find_runs, is_grouped, take_up
from gainratio.learn.tree.growth import (
    NEVER,
    WAVE,
    Growth,
    copy_entry,
    line_of,
    node_at_hand,
    room_needed,
)
from gainratio.learn.tree.layout import WEIGHTS, WORDS, RankTable, Record, Scratch, Settings
from gainratio.learn.tree.partition import (
    DIVIDED,
    DROPPED,
    MOVES,
    STAYS,
    errors_of,
    keep_cases,
    keep_listed,
    move_cases,
    move_listed,
    note_by_row,
    share_out,
    tally_cases,
    total_of,
)
from gainratio.learn.tree.splits.candidates import average_gain, choose
from gainratio.learn.tree.splits.counting import Node
from gainratio.learn.tree.splits.groups import group_values, write_groups
from gainratio.learn.tree.splits.halves import write_halves
from gainratio.model.numeric import Longs
from gainratio.model.tree import NONE

COLLAPSE_SLACK = 0.001


@inline_kernel
def is_final(counts: Longs, depth: int, tolerated_errors: int, settings: Settings) -> bool:
    return (
        errors_of(counts) <= tolerated_errors + settings.tie
        or total_of(counts) < 2 * settings.min_cases - settings.tie
        or depth >= settings.max_depth
    )


@kernel
def write_test(
    growth: Growth,
    table: RankTable,
    settings: Settings,
    node: Node,
    scratch: Scratch,
    attribute: int,
) -> None:
    state, tests, at = growth.state[0], growth.nodes.tests, growth.current[0]["node"]
    n_branches = table.n_values[attribute]
    if table.continuous[attribute]:
        tests.threshold[at] = growth.offers[attribute]["low"]
        growth.nodes.rank_above[at] = growth.offers[attribute]["high"]
        n_branches = 2
    elif is_grouped(table, settings, attribute):
        n_runs = find_runs(growth, table, node, scratch, attribute)
        tests.group_start[at] = start = state["n_groups"]
        state["n_groups"] += n_branches
        branches = tests.group_branch[start : state["n_groups"]]
        if settings.two_way:
            offer = growth.offers[attribute]
            write_halves(offer, scratch.runs, n_runs, scratch.merging, settings, branches)
            n_branches = 2
        else:
            n_blocks = group_values(scratch.runs, n_runs, scratch.merging, node, settings)[0]
            n_branches = write_groups(scratch.runs, n_runs, n_blocks, scratch.merging, branches)
    else:
        growth.spent_at[attribute] = growth.current[0]["depth"]
    tests.attribute[at], tests.n_branches[at] = attribute, n_branches
    tests.first_child[at] = state["n_nodes"]
    for child in range(state["n_nodes"], state["n_nodes"] + n_branches):
        make_leaf(tests, child)
    state["n_nodes"] += n_branches


@kernel
def divide_cases(
    growth: Growth, table: RankTable, settings: Settings, node: Node, cursor: Longs
) -> None:
    """Count the children's cases, and queue those children that need growing."""
    state, entry, family = growth.state[0], growth.current[0], growth.current[1]
    tests, tally, plan = growth.nodes.tests, growth.tally, growth.plan
    n_branches = tests.n_branches[entry["node"]]
    tally_cases(tests, entry["node"], table, node.words, node.weights, tally)
    share_out(n_branches, tally)
    hopeless = hopeless_errors(growth.spent_at, table, settings)
    staying = _sort_out_children(growth, hopeless, settings)
    if staying == NONE:
        return
    next_way = _pick_movers(growth, staying, n_branches)
    movers, share = plan.movers[: state["n_movers"]], tally.share[staying]
    kept = tally.size[staying] + tally.size[DIVIDED]
    if next_way:  # the node keeps all its cases for the next wave
        staying, share, kept = NONE, 1.0, entry["size"]
        for way in range(n_branches + 1):
            plan.fate[way] |= STAYS
        _push(growth, entry)["next_way"] = next_way
    _place_family(entry, family, kept, growth.spill_lines)
    if len(growth.weight_by_row):
        note_by_row(node.words, tally.way, table.packing, len(movers) > 1, plan)
    state["n_changed"] = keep_cases(node.words, node.weights, staying, share, tally.way, plan)
    words, weights = line_of(growth, family, WORDS), line_of(growth, family, WEIGHTS)
    move_cases(state["n_changed"], share, movers, tally, plan, cursor, words, weights)
    state["divides"], state["heir"] = 1, NONE
    for way in movers:
        _push_child(growth, family, way)["start"] += plan.offset[way]
    if staying != NONE:
        heir = _push_child(growth, entry, staying)
        # An earlier wave's subtrees have overwritten the count table.
        if state["n_changed"] < kept and not entry["next_way"]:
            state["heir"] = heir["node"]


@kernel
def divide_lists(growth: Growth, table: RankTable, scratch: Scratch, first: int, stop: int) -> None:
    """Partition the sorted lists of a range of attributes. Threads may do different ranges."""
    entry, family, plan = growth.current[0], growth.current[1], growth.plan
    movers, moved = plan.movers[: growth.state[0]["n_movers"]], scratch.moved
    for attribute in range(first, stop):
        if table.listed[attribute] and growth.spent_at[attribute] == NEVER:
            words = line_of(growth, entry, table.line[attribute])
            n_moved = keep_listed(words, plan.fate_by_row, table.packing, moved)
            target = line_of(growth, family, table.line[attribute])
            move_listed(moved[:n_moved], table.packing, movers, plan, scratch.cursor, target)


@inline_kernel
def hopeless_errors(spent_at: Longs, table: RankTable, settings: Settings) -> int:
    """A child with no more errors than this would collapse, whatever was grown below it."""
    if settings.id3 or settings.thorough:
        return 0
    for attribute in range(len(spent_at)):
        many_ways = not table.continuous[attribute] and table.n_values[attribute] > 2
        if many_ways and not settings.two_way and spent_at[attribute] == NEVER:
            return int(min(COLLAPSE_SLACK / settings.tick, 2.0**61))
    # Two-way tests leave `min_cases` in each leaf, where half that many cannot be a majority.
    return settings.min_cases // 2


@inline_kernel
def _sort_out_children(growth: Growth, hopeless: int, settings: Settings) -> int:
    """Mark the ways that need growing as moving, and return the largest of them, or NONE."""
    entry, nodes, tally, fate = growth.current[0], growth.nodes, growth.tally, growth.plan.fate
    largest = NONE
    for way in range(1, nodes.tests.n_branches[entry["node"]] + 1):
        counts = tally.counts[way]
        final = is_final(counts, entry["depth"] + 1, hopeless, settings)
        fate[way] = DROPPED if final else MOVES
        if not final and (largest == NONE or tally.size[way] > tally.size[largest]):
            largest = way
        if final and not entry["next_way"]:
            growth.state[0]["finished"] += total_of(counts)
            for label in range(len(counts)):
                nodes.counts[nodes.tests.first_child[entry["node"]] + way - 1, label] = counts[
                    label
                ]
    return largest


@inline_kernel
def _pick_movers(growth: Growth, staying: int, n_branches: int) -> int:
    """List this wave's movers and size their lines. Returns the next wave's first way, or 0."""
    entry, tally, plan = growth.current[0], growth.tally, growth.plan
    n_movers = size = next_way = 0
    plan.fate[staying] = STAYS
    for way in range(1, n_branches + 1):
        if plan.fate[way] != MOVES:
            continue
        cases = tally.size[way] + tally.size[DIVIDED]
        if way >= entry["next_way"] and not next_way and size + cases > WAVE * entry["size"]:
            next_way = way
        if way < entry["next_way"] or next_way:
            plan.fate[way] = DROPPED
        else:
            plan.movers[n_movers], plan.offset[way] = way, size
            n_movers += 1
            size += cases
    plan.fate[DIVIDED] = STAYS | MOVES if n_movers else STAYS
    growth.state[0]["n_movers"], growth.current[1]["size"] = n_movers, size
    return next_way


@inline_kernel
def _place_family(entry: Record, family: Record, kept: int, n_lines: int) -> None:
    size = family["size"]
    copy_entry(entry, family)
    family["size"] = size
    if kept + size <= entry["size"]:
        family["start"] += kept
    else:
        family["spilled"], family["start"], family["stride"] = 1, entry["spill_top"], size
        family["spill_top"] += size * n_lines


@inline_kernel
def _push(growth: Growth, entry: Record) -> Record:
    pushed = growth.pending[growth.state[0]["n_pending"]]
    growth.state[0]["n_pending"] += 1
    copy_entry(entry, pushed)
    return pushed


@inline_kernel
def _push_child(growth: Growth, lines: Record, way: int) -> Record:
    child = _push(growth, lines)
    child["node"] = growth.nodes.tests.first_child[lines["node"]] + way - 1
    child["depth"], child["next_way"] = lines["depth"] + 1, 0
    child["size"] = growth.tally.size[way] + growth.tally.size[DIVIDED]
    child["spill_top"] = growth.current[1]["spill_top"]
    return child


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
