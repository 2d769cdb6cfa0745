"""The test that each attribute offers at a node, and the choice among them."""

import math

import numpy as np

from gainratio._runtime.jit import inline_kernel
from gainratio.learn.tree.layout import Record, Records, Runs, Settings
from gainratio.learn.tree.splits.counting import Node
from gainratio.learn.tree.splits.cuts import Cut, cut_cost
from gainratio.learn.tree.splits.groups import LEAST_SPLIT_INFO
from gainratio.model.information import ticks_info, ticks_log
from gainratio.model.numeric import TIE, Flags
from gainratio.model.tree import NONE

OFFER = np.dtype(
    [
        ("verdict", np.int64),
        ("gain", np.float64),
        ("split_info", np.float64),
        ("n_cuts", np.int64),
        ("low", np.int64),
        ("high", np.int64),
    ],
    align=True,
)
(
    OFFERED,
    SPENT,  # it can offer nothing here or anywhere below
    NO_CUT,
    COST_EXCEEDS_GAIN,
    NO_GROUPING,
    BELOW_AVERAGE,
    TINY_SPLIT,
    NO_AVERAGE,
) = range(8)
AVERAGE_SLACK = 0.001


@inline_kernel
def offer_cut(offer: Record, cut: Cut, node: Node, settings: Settings) -> None:
    offer["n_cuts"], offer["low"], offer["high"] = cut.n_cuts, cut.low, cut.high
    if cut.n_cuts == 0 or (not settings.id3 and cut.known < 2 * settings.min_cases - settings.tie):
        offer["verdict"] = NO_CUT
        return
    scale, weight = node.scale, node.weight * settings.tick
    offer["gain"] = (cut.gain - cut_cost(cut.n_cuts, settings)) / weight
    offer["verdict"] = OFFERED if settings.id3 or offer["gain"] > TIE else COST_EXCEEDS_GAIN
    parts = ticks_log(cut.left, scale) + ticks_log(cut.known - cut.left, scale)
    parts += ticks_log(node.weight - cut.known, scale)
    offer["split_info"] = (ticks_log(node.weight, scale) - parts) / weight


@inline_kernel
def offer_values(offer: Record, runs: Runs, n_runs: int, node: Node, settings: Settings) -> None:
    """A branch for each value."""
    scale, n_classes = node.scale, len(node.present)
    big, unknown = 0, node.weight
    for run in range(n_runs):
        big += 1 if runs.weight[run] >= settings.min_cases - settings.tie else 0
        unknown -= runs.weight[run]
    offer["verdict"] = OFFERED if big >= 2 else SPENT
    if big < 2:
        return
    by_branch = by_cell = 0.0
    for run in range(n_runs):
        by_branch += ticks_log(runs.weight[run], scale)
        for label in range(n_classes):
            by_cell += ticks_log(runs.counts[run, label], scale)
    weight = node.weight * settings.tick
    offer["gain"] = (ticks_info(runs.known, n_classes, scale) - (by_branch - by_cell)) / weight
    split_info = ticks_log(node.weight, scale) - by_branch - ticks_log(unknown, scale)
    offer["split_info"] = split_info / weight


@inline_kernel
def average_gain(offers: Records, averaged: Flags) -> float:
    """NaN if no offer enters the average."""
    total, count = 0.0, 0
    for attribute in range(len(offers)):
        if offers[attribute]["verdict"] == OFFERED and averaged[attribute]:
            total += offers[attribute]["gain"]
            count += 1
    return total / count if count else math.nan


@inline_kernel
def choose(offers: Records, average: float, by_ratio: bool) -> int:
    """The winning attribute, or NONE. An offer that is ruled out gets the reason as its verdict."""
    best, best_worth = NONE, -math.inf
    for attribute in range(len(offers)):
        offer = offers[attribute]
        if by_ratio and offer["verdict"] == OFFERED:
            if math.isnan(average):
                offer["verdict"] = NO_AVERAGE
            elif offer["gain"] < average - AVERAGE_SLACK - TIE:
                offer["verdict"] = BELOW_AVERAGE
            elif offer["split_info"] <= LEAST_SPLIT_INFO + TIE:
                offer["verdict"] = TINY_SPLIT
        if offer["verdict"] == OFFERED:
            worth = offer["gain"] / offer["split_info"] if by_ratio else offer["gain"]
            if worth > best_worth + TIE:
                best, best_worth = attribute, worth
    return best
