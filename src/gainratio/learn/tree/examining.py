"""Starting a node, and finding each attribute's candidate split there."""

from gainratio._runtime.jit import inline_kernel, kernel
from gainratio.learn.tree.growth import NEVER, Growth, copy_entry, line_of
from gainratio.learn.tree.layout import (
    WEIGHTS,
    WORDS,
    RankTable,
    Scratch,
    Settings,
    class_of,
    clear,
    row_of,
)
from gainratio.learn.tree.node_counts import store_counts
from gainratio.learn.tree.splits.candidates import (
    ELIGIBLE,
    EXHAUSTED,
    NO_GROUPING,
    measure_cut,
    measure_halves,
    measure_values,
)
from gainratio.learn.tree.splits.counting import (
    Node,
    count_cases,
    runs_from_cases,
    runs_from_list,
    runs_from_table,
)
from gainratio.learn.tree.splits.cuts import cut_in_list, cut_in_runs
from gainratio.learn.tree.splits.groups import group_values
from gainratio.model.information import TABULATED

CELLS_PER_CASE = 4
"""Scanning this many cells of the count table costs about as much as visiting one case."""


@inline_kernel
def start_node(growth: Growth, table: RankTable, settings: Settings) -> None:
    """Make the top pending entry the node at hand."""
    state, entry = growth.state[0], growth.current[0]
    state["n_pending"] -= 1
    copy_entry(growth.pending[state["n_pending"]], entry)
    for attribute in range(len(growth.exhausted_at)):
        if growth.exhausted_at[attribute] >= entry["depth"] + (1 if entry["next_outcome"] else 0):
            growth.exhausted_at[attribute] = NEVER
    words, weights = line_of(growth, entry, WORDS), line_of(growth, entry, WEIGHTS)
    counts = growth.class_counts
    clear(counts)
    any_bits, all_bits = 0, -1
    for case in range(len(words)):
        counts[class_of(words[case], table.packing)] += weights[case]
        any_bits |= weights[case]
        all_bits &= weights[case]
    store_counts(growth.nodes.counts, entry["node"], counts)
    state["weight"] = state["n_present"] = 0
    for label in range(len(counts)):
        if counts[label]:
            growth.present[state["n_present"]] = label
            state["n_present"] += 1
            state["weight"] += counts[label]
    state["uniform"] = any_bits if any_bits == all_bits else 0
    whole = settings.shift < 63 and any_bits & ((1 << settings.shift) - 1) == 0
    state["tabulated"] = 1 if whole and state["weight"] >> settings.shift < TABULATED else 0
    if len(growth.weight_by_row) and not state["uniform"]:
        for case in range(len(words)):
            growth.weight_by_row[row_of(words[case], table.packing)] = weights[case]


@kernel
def find_candidates(
    growth: Growth,
    table: RankTable,
    settings: Settings,
    node: Node,
    scratch: Scratch,
    first: int,
    stop: int,
) -> None:
    """Fill in the candidates of a range of attributes. Threads may do different ranges at once."""
    _fill_count_table(growth, table, node, scratch, first, stop)
    entry, runs = growth.current[0], scratch.runs
    for attribute in range(first, stop):
        candidate, direction = growth.candidates[attribute], table.direction[attribute]
        candidate["verdict"] = EXHAUSTED
        if growth.exhausted_at[attribute] != NEVER:
            continue
        if table.continuous[attribute] and table.listed[attribute]:
            words = line_of(growth, entry, table.line[attribute])
            if words[0] >> table.packing.rank_shift != words[-1] >> table.packing.rank_shift:
                left, terms, blocks = scratch.left, scratch.terms, scratch.blocks
                cut = cut_in_list(words, runs.known, left, terms, blocks, direction, node, settings)
                measure_cut(candidate, cut, node, settings)
        else:
            n_runs = find_runs(growth, table, node, scratch, attribute)
            if n_runs >= 2 and table.continuous[attribute]:
                cut = cut_in_runs(runs, n_runs, scratch.left, direction, node, settings)
                measure_cut(candidate, cut, node, settings)
            elif n_runs >= 2 and not is_grouped(table, settings, attribute):
                measure_values(candidate, runs, n_runs, node, settings)
            elif n_runs >= 2 and settings.two_way:
                measure_halves(
                    candidate, runs, n_runs, scratch.merging, scratch.left, node, settings
                )
            elif n_runs >= 2:
                n_blocks, gain, split = group_values(runs, n_runs, scratch.merging, node, settings)
                candidate["verdict"] = ELIGIBLE if n_blocks else NO_GROUPING
                candidate["gain"], candidate["split_info"] = gain, split
        if candidate["verdict"] == EXHAUSTED:
            growth.exhausted_at[attribute] = entry["depth"]


@inline_kernel
def is_grouped(table: RankTable, settings: Settings, attribute: int) -> bool:
    return settings.grouping and not table.continuous[attribute] and table.n_values[attribute] > 2


@inline_kernel
def find_runs(
    growth: Growth, table: RankTable, node: Node, scratch: Scratch, attribute: int
) -> int:
    line, n_slots = table.line[attribute], table.n_values[attribute] + 1
    if table.listed[attribute]:
        words = line_of(growth, growth.current[0], line)
        return runs_from_list(words, scratch.counts, node, scratch.runs)
    if _is_tabled(table, node, attribute):
        start = table.first_slot[attribute]
        return runs_from_table(growth.counts[start : start + n_slots], node, scratch.runs)
    marks = scratch.marks[: (n_slots + 63) >> 6]
    return runs_from_cases(table.slots, line, scratch.counts, marks, node, scratch.runs)


@inline_kernel
def _is_tabled(table: RankTable, node: Node, attribute: int) -> bool:
    """Whether to use the count table. Nodes only shrink, so if a child does, its parent did."""
    cells = (table.n_values[attribute] + 1) * len(node.class_counts)
    return not table.listed[attribute] and cells <= CELLS_PER_CASE * len(node.words)


@inline_kernel
def _fill_count_table(
    growth: Growth, table: RankTable, node: Node, scratch: Scratch, first: int, stop: int
) -> None:
    state = growth.state[0]
    inherits = state["updated_node"] == growth.current[0]["node"]
    n_tabled = 0
    for attribute in range(first, stop):
        if growth.exhausted_at[attribute] == NEVER and _is_tabled(table, node, attribute):
            start = table.first_slot[attribute]
            scratch.tabled[n_tabled, 0], scratch.tabled[n_tabled, 1] = table.line[attribute], start
            n_tabled += 1
            if not inherits:
                for slot in range(start, start + table.n_values[attribute] + 1):
                    clear(growth.counts[slot])
    if n_tabled:
        words = growth.moves.changed_words[: state["n_changed"]] if inherits else node.words
        weights = growth.moves.changed_weights if inherits else node.weights
        tabled = scratch.tabled[:n_tabled]
        count_cases(words, weights, table.packing, table.slots, tabled, growth.counts)
