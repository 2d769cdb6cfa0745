"""The grower's loop: each pending node goes through four stages, to its test and its children."""

from gainratio._runtime.jit import EntryPoint, inline_kernel, kernel
from gainratio.learn.tree.examining import (
    CELLS_PER_CASE,
    find_candidates,
    find_runs,
    is_grouped,
    start_node,
)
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
from gainratio.learn.tree.node_counts import store_counts
from gainratio.learn.tree.partition import (
    DIVIDED,
    DROPPED,
    MOVES,
    STAYS,
    errors_of,
    keep_cases,
    keep_listed,
    known_weight,
    move_cases,
    move_listed,
    note_by_row,
    order_by_outcome,
    part_of,
    share_out,
    tally_cases,
    total_of,
)
from gainratio.learn.tree.splits.candidates import choose_test, mark_halves
from gainratio.learn.tree.splits.counting import Node
from gainratio.learn.tree.splits.groups import group_values, mark_groups, write_groups
from gainratio.learn.tree.splits.monotone import narrow_limits
from gainratio.model.numeric import Ints, Longs
from gainratio.model.tree import NONE, Tests
from gainratio.model.tree.edit import make_leaf

COLLAPSE_SLACK = 0.001
"""The errors that a test must save to stay in the grown tree (C4.5 Release 8)."""
LIGHT_CHILD = 4
"""A child of up to this many times the weight that a test needs may have too little of it known."""


@inline_kernel
def is_final(counts: Longs, depth: int, tolerated_errors: int, settings: Settings) -> bool:
    return (
        errors_of(counts) <= tolerated_errors + settings.tie
        or total_of(counts) < settings.least_split - settings.tie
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
    """Make an attribute's candidate the test of the node at hand, with leaves for children."""
    state, tests, at = growth.state[0], growth.nodes.tests, growth.current[0]["node"]
    n_branches = table.n_values[attribute]
    if table.continuous[attribute]:
        tests.threshold[at] = growth.candidates[attribute]["low"]
        growth.nodes.rank_above[at] = growth.candidates[attribute]["high"]
        n_branches = 2
    elif is_grouped(table, settings, attribute):
        n_runs = find_runs(growth, table, node, scratch, attribute)
        runs, merging, branches = scratch.runs, scratch.merging, scratch.cursor[:n_runs]
        n_values = table.n_values[attribute]
        if settings.two_way:
            mark_halves(growth.candidates[attribute], runs, n_runs, merging, settings, branches)
            others, n_branches = 1, 2
        else:
            others = group_values(runs, n_runs, merging, node, settings)[0]
            n_present = mark_groups(n_runs, others, merging, branches)
            n_branches = others + (1 if n_present < n_values else 0)
        tests.group_start[at] = start = state["n_groups"]
        state["n_groups"] += write_groups(
            runs, branches, others, n_values, tests.group_branch[start:]
        )
    else:
        growth.exhausted_at[attribute] = growth.current[0]["depth"]
    tests.attribute[at], tests.n_branches[at] = attribute, n_branches
    tests.first_child[at] = state["n_nodes"]
    for child in range(state["n_nodes"], state["n_nodes"] + n_branches):
        make_leaf(tests, child)
        row = growth.nodes.counts.rows[child]
        row["start"] = row["size"] = row["room"] = 0
    state["n_nodes"] += n_branches


@kernel
def divide_cases(
    growth: Growth, table: RankTable, settings: Settings, node: Node, cursor: Longs
) -> None:
    """Count the children's cases, and queue those children that need growing."""
    state, entry, moved_entry = growth.state[0], growth.current[0], growth.current[1]
    tests, tally, moves = growth.nodes.tests, growth.tally, growth.moves
    n_branches = tests.n_branches[entry["node"]]
    tally_cases(tests, entry["node"], table, node.words, node.weights, tally)
    share_out(n_branches, tally)
    _mark_children(growth, collapsing_errors(growth.exhausted_at, table, settings), settings)
    if tally.size[DIVIDED] and not (entry["next_outcome"] or settings.thorough):
        _drop_untestable(growth, table, settings, node, cursor)
    staying = _finish_leaves(growth)
    if staying == NONE:
        return
    next_outcome = _pick_movers(growth, staying, n_branches)
    movers, share = moves.movers[: state["n_movers"]], tally.share[staying]
    kept = tally.size[staying] + tally.size[DIVIDED]
    if next_outcome:  # the node keeps all its cases for the next wave
        staying, share, kept = NONE, 1.0, entry["size"]
        for outcome in range(n_branches + 1):
            moves.destination[outcome] |= STAYS
        _push(growth, entry)["next_outcome"] = next_outcome
    _allocate_moved(entry, moved_entry, kept, growth.spill_lines)
    if len(growth.weight_by_row):
        note_by_row(node.words, tally.outcome, table.packing, len(movers) > 1, moves)
    state["n_changed"] = keep_cases(node.words, node.weights, staying, share, tally.outcome, moves)
    words, weights = line_of(growth, moved_entry, WORDS), line_of(growth, moved_entry, WEIGHTS)
    move_cases(state["n_changed"], share, movers, tally, moves, cursor, words, weights)
    state["divides"], state["updated_node"] = 1, NONE
    for outcome in movers:
        _push_child(growth, table, moved_entry, outcome)["start"] += moves.offset[outcome]
    if staying != NONE:
        child = _push_child(growth, table, entry, staying)
        # An earlier wave's subtrees have overwritten the count table.
        if state["n_changed"] < kept and not entry["next_outcome"]:
            state["updated_node"] = child["node"]


@kernel
def divide_lists(growth: Growth, table: RankTable, scratch: Scratch, first: int, stop: int) -> None:
    """Partition the sorted lists of a range of attributes. Threads may do different ranges."""
    entry, moved_entry, moves = growth.current[0], growth.current[1], growth.moves
    movers, moved = moves.movers[: growth.state[0]["n_movers"]], scratch.moved
    for attribute in range(first, stop):
        if table.listed[attribute] and growth.exhausted_at[attribute] == NEVER:
            words = line_of(growth, entry, table.line[attribute])
            n_moved = keep_listed(words, moves.destination_by_row, table.packing, moved)
            target = line_of(growth, moved_entry, table.line[attribute])
            move_listed(moved[:n_moved], table.packing, movers, moves, scratch.cursor, target)


@inline_kernel
def collapsing_errors(exhausted_at: Longs, table: RankTable, settings: Settings) -> int:
    """The most errors at which a child would collapse, whatever was grown below it."""
    if not settings.collapses or settings.thorough:
        return 0
    for attribute in range(len(exhausted_at)):
        is_multiway = not table.continuous[attribute] and table.n_values[attribute] > 2
        if is_multiway and not settings.two_way and exhausted_at[attribute] == NEVER:
            return int(min(COLLAPSE_SLACK / settings.tick, 2.0**61))
    # Two-way tests leave `min_cases` in each leaf, where half that many cannot be a majority.
    return settings.min_cases // 2


@inline_kernel
def _mark_children(growth: Growth, collapsing: int, settings: Settings) -> None:
    """Mark the outcomes that need growing as moving. One that has counts is an earlier wave's."""
    entry, nodes = growth.current[0], growth.nodes
    for outcome in range(1, nodes.tests.n_branches[entry["node"]] + 1):
        child = nodes.tests.first_child[entry["node"]] + outcome - 1
        is_done = nodes.counts.rows[child]["size"] > 0 or is_final(
            growth.tally.counts[outcome], entry["depth"] + 1, collapsing, settings
        )
        growth.moves.destination[outcome] = DROPPED if is_done else MOVES


@kernel
def _drop_untestable(
    growth: Growth, table: RankTable, settings: Settings, node: Node, ends: Longs
) -> None:
    """Drop the children in which no attribute has the known weight that a test needs.

    Looking pays only where they would get many copies of divided cases.
    """
    tally, moves, n_divided = growth.tally, growth.moves, growth.tally.size[DIVIDED]
    # The margin is for the ties of two branches, and for rounding each divided case.
    needed = 2 * settings.min_cases - 3 * settings.tie - n_divided
    doubtful, n_doubtful, ends[DIVIDED] = moves.movers, 0, 0
    for outcome in range(1, growth.nodes.tests.n_branches[growth.current[0]["node"]] + 1):
        ends[outcome] = ends[outcome - 1] + tally.size[outcome - 1]
        is_light = total_of(tally.counts[outcome]) // LIGHT_CHILD < needed
        if is_light and moves.destination[outcome] == MOVES:
            doubtful[n_doubtful] = outcome
            n_doubtful += 1
    if 2 * n_doubtful * n_divided < len(node.words):
        return
    words, weights = moves.changed_words, moves.changed_weights
    order_by_outcome(node.words, node.weights, tally, ends, words, weights)
    for attribute in range(len(growth.exhausted_at)):
        if not n_doubtful or growth.exhausted_at[attribute] != NEVER:
            continue
        divided, kept = known_weight(table, attribute, words[:n_divided], weights), 0
        for outcome in doubtful[:n_doubtful]:
            start, stop = ends[outcome - 1], ends[outcome]
            own = known_weight(table, attribute, words[start:stop], weights[start:stop])
            doubtful[kept] = outcome
            kept += 1 if own + part_of(divided, tally.share[outcome]) < needed else 0
        n_doubtful = kept
    for outcome in doubtful[:n_doubtful]:
        moves.destination[outcome] = DROPPED


@inline_kernel
def _finish_leaves(growth: Growth) -> int:
    """Store the counts of the dropped children, and return the largest other outcome, or NONE."""
    entry, nodes, tally = growth.current[0], growth.nodes, growth.tally
    largest = NONE
    for outcome in range(1, nodes.tests.n_branches[entry["node"]] + 1):
        if growth.moves.destination[outcome] == MOVES:
            if largest == NONE or tally.size[outcome] > tally.size[largest]:
                largest = outcome
        elif not entry["next_outcome"]:
            growth.state[0]["finished"] += total_of(tally.counts[outcome])
            child = nodes.tests.first_child[entry["node"]] + outcome - 1
            store_counts(nodes.counts, child, tally.counts[outcome])
    return largest


@inline_kernel
def _pick_movers(growth: Growth, staying: int, n_branches: int) -> int:
    """List this wave's movers and size their lines. Returns the next wave's first outcome, or 0."""
    entry, tally, moves = growth.current[0], growth.tally, growth.moves
    n_movers = size = next_outcome = 0
    moves.destination[staying] = STAYS
    for outcome in range(1, n_branches + 1):
        if moves.destination[outcome] != MOVES:
            continue
        cases = tally.size[outcome] + tally.size[DIVIDED]
        overflows = size + cases > WAVE * entry["size"]
        if overflows and outcome >= entry["next_outcome"] and not next_outcome:
            next_outcome = outcome
        if outcome < entry["next_outcome"] or next_outcome:
            moves.destination[outcome] = DROPPED
        else:
            moves.movers[n_movers], moves.offset[outcome] = outcome, size
            n_movers += 1
            size += cases
    moves.destination[DIVIDED] = STAYS | MOVES if n_movers else STAYS
    growth.state[0]["n_movers"], growth.current[1]["size"] = n_movers, size
    return next_outcome


@inline_kernel
def _allocate_moved(entry: Record, moved_entry: Record, kept: int, n_lines: int) -> None:
    """Find room for the children that move: after the cases that stay, or in the spill area."""
    size = moved_entry["size"]
    copy_entry(entry, moved_entry)
    moved_entry["size"] = size
    if kept + size <= entry["size"]:
        moved_entry["start"] += kept
    else:
        moved_entry["spilled"] = 1
        moved_entry["start"], moved_entry["stride"] = entry["spill_top"], size
        moved_entry["spill_top"] += size * n_lines


@inline_kernel
def _push(growth: Growth, entry: Record) -> Record:
    pushed = growth.pending[growth.state[0]["n_pending"]]
    growth.state[0]["n_pending"] += 1
    copy_entry(entry, pushed)
    return pushed


@inline_kernel
def _push_child(growth: Growth, table: RankTable, lines: Record, outcome: int) -> Record:
    child = _push(growth, lines)
    child["node"] = growth.nodes.tests.first_child[lines["node"]] + outcome - 1
    child["depth"], child["next_outcome"] = lines["depth"] + 1, 0
    child["size"] = growth.tally.size[outcome] + growth.tally.size[DIVIDED]
    child["spill_top"] = growth.current[1]["spill_top"]
    direction = table.direction[growth.nodes.tests.attribute[lines["node"]]]
    if direction:
        counts, is_higher = growth.tally.counts, (outcome == 2) == (direction > 0)
        narrow_limits(child, counts[outcome], counts[3 - outcome], is_higher)
    return child


START, EXAMINE, SPLIT, PARTITION = range(4)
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
    threads can share the EXAMINE and PARTITION stages of a large node.
    """
    state, entry = growth.state[0], growth.current[0]
    while True:
        if stages[0] == START:
            start_node(growth, table, settings)
        node = node_at_hand(growth, table, settings)
        is_new = not entry["next_outcome"]
        is_open = not (is_new and is_final(node.class_counts, entry["depth"], 0, settings))
        if stages[0] <= EXAMINE <= stages[1] and is_new and is_open:
            find_candidates(growth, table, settings, node, scratch, attributes[0], attributes[1])
        if stages[0] <= SPLIT <= stages[1]:
            state["divides"] = 0
            if is_new and is_open:
                winner = choose_test(growth.candidates, table, settings)
                if winner != NONE:
                    write_test(growth, table, settings, node, scratch, winner)
            if growth.nodes.tests.attribute[entry["node"]] == NONE:
                state["finished"] += node.weight
            else:
                divide_cases(growth, table, settings, node, scratch.cursor)
        if stages[1] == PARTITION and state["divides"]:
            divide_lists(growth, table, scratch, attributes[0], attributes[1])
        cells = len(node.class_counts) * (1 + growth.nodes.tests.n_branches[entry["node"]])
        budget -= entry["size"] + NODE_STEPS + cells // CELLS_PER_CASE
        if budget <= 0 or not state["n_pending"] or not _has_room(growth, settings):
            return


@inline_kernel
def _has_room(growth: Growth, settings: Settings) -> bool:
    nodes, cells, groups, pending, spill = room_needed(growth, settings)
    return (
        nodes <= len(growth.nodes.rank_above)
        and cells <= len(growth.nodes.counts.label)
        and groups <= len(growth.nodes.tests.group_branch)
        and pending <= len(growth.pending)
        and spill <= len(growth.spill)
    )


@EntryPoint
def collapse(tests: Tests, errors: Longs, slack: int) -> None:
    """Make a leaf of each test that saves no errors. Children must come after their parents."""
    for node in range(len(errors) - 1, -1, -1):
        if tests.attribute[node] != NONE:
            first = tests.first_child[node]
            below = total_of(errors[first : first + tests.n_branches[node]])
            if below >= errors[node] - slack:
                tests.attribute[node] = NONE
            else:
                errors[node] = below


@EntryPoint
def label_nodes(
    parent: Ints, start: Longs, classes: Ints, weights: Longs, tie: int, label: Ints, errors: Longs
) -> None:
    """Give each node its class and its errors as a leaf. An empty one has its parent's class."""
    for node in range(len(label)):
        best = total = 0
        label[node] = label[parent[node]] if node and start[node] == start[node + 1] else 0
        for cell in range(start[node], start[node + 1]):
            total += weights[cell]
            if classes[cell] == 0 or weights[cell] > best + tie:
                label[node], best = classes[cell], weights[cell]
        errors[node] = total - best
