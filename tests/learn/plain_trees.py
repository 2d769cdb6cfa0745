"""C4.5 and ID3 written the slow, obvious way, to check the real learner against.

A case is `(values, class, weight)`. An unknown value is None, and a category is a code.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

TIE = 1e-9


@dataclass
class Node:
    counts: list
    attribute: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)


def info(counts):
    total = sum(counts)
    return sum(count * math.log2(total / count) for count in counts if count > 0)


def weight(cases):
    return sum(case[2] for case in cases)


def errors(counts):
    return sum(counts) - max(counts)


def first_best(items, score):
    best = None
    for item in items:
        if best is None or score(item) > score(best) + TIE:
            best = item
    return best


def extra_errors(n, e, level):
    levels = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
    z = np.interp(level, levels, (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0))
    if e < 1e-6:
        return n * (1 - level ** (1 / n))
    if e < 0.9999:
        return (1 - e) * extra_errors(n, 0, level) + e * extra_errors(n, 1, level)
    h = e + 0.5
    if h >= n - TIE:
        return 0.67 * (n - e)
    return n * (h + z * z / 2 + z * math.sqrt(h * (1 - h / n) + z * z / 4)) / (n + z * z) - e


@dataclass
class Plain:
    cases: list
    n_values: list
    """For each attribute; None if it is continuous."""
    n_classes: int
    min_cases: float = 2
    criterion: str = "gain_ratio"
    confidence: float = 0.25
    subtree_raising: bool = True
    max_depth: int | None = None
    id3: bool = False

    def counts(self, cases):
        return [weight(c for c in cases if c[1] == label) for label in range(self.n_classes)]

    def known_parts(self, cases, attribute, threshold):
        parts = [[] for _ in range(self.n_values[attribute] or 2)]
        for case in cases:
            if (value := case[0][attribute]) is not None:
                parts[value if threshold is None else int(value > threshold)].append(case)
        return parts

    def descend(self, cases, node):
        parts = self.known_parts(cases, node.attribute, node.threshold)
        unknown = [case for case in cases if case[0][node.attribute] is None]
        known = sum(map(weight, parts))
        return [
            part + [(v, c, w * weight(part) / known) for v, c, w in unknown if part]
            for part in parts
        ]

    def measure(self, cases, parts):
        """The gain and the split information."""
        known, total = [case for part in parts for case in part], weight(cases)
        gain = info(self.counts(known)) - sum(info(self.counts(part)) for part in parts)
        return gain / total, info([*map(weight, parts), total - weight(known)]) / total

    def offer(self, cases, attribute):
        """The gain, the split information and the threshold, or None."""
        least = 1e-300 + TIE if self.id3 else self.min_cases
        if self.n_values[attribute] is not None:
            parts = self.known_parts(cases, attribute, None)
            big = sum(bool(part) and weight(part) >= least - TIE for part in parts)
            return (*self.measure(cases, parts), None) if big >= 2 else None
        known = [case for case in cases if case[0][attribute] is not None]
        side = 0.1 * weight(known) / self.n_classes
        side = least if self.id3 or side <= least + TIE else min(side, 25)
        cuts = []
        for low, high in pairwise(sorted({case[0][attribute] for case in known})):
            parts = self.known_parts(cases, attribute, low)
            if min(map(weight, parts)) >= side - TIE:
                cuts.append((*self.measure(cases, parts), low, high))
        if not cuts or weight(known) < 2 * least - 2 * TIE:
            return None
        gain, split_info, low, high = first_best(cuts, lambda cut: cut[0])
        gain -= 0 if self.id3 else math.log2(len(cuts)) / weight(cases)
        limit = (low + high) / 2 + 1e-9 * (high - low)
        values = (case[0][attribute] for case in self.cases)
        threshold = max(v for v in values if v is not None and v <= limit)
        return (gain, split_info, threshold) if self.id3 or gain > TIE else None

    def choose(self, offers):
        if self.id3 or self.criterion == "gain":
            return first_best(offers, lambda a: offers[a][0])
        many = [n is not None and n >= 0.3 * weight(self.cases) - TIE for n in self.n_values]
        gains = [offers[a][0] for a in offers if all(many) or not many[a]]
        if not gains:
            return None
        floor = sum(gains) / len(gains) - 0.001 - TIE
        able = [a for a in offers if offers[a][0] >= floor and offers[a][1] > 0.001 + TIE]
        return first_best(able, lambda a: offers[a][0] / offers[a][1])

    def grow(self, cases, depth=0):
        node = Node(self.counts(cases))
        one_case = min(1, *(case[2] for case in self.cases))
        too_few = weight(cases) < (one_case if self.id3 else 2 * self.min_cases) - TIE
        if errors(node.counts) <= TIE or too_few or depth == self.max_depth:
            return node
        offers = {a: offer for a in range(len(self.n_values)) if (offer := self.offer(cases, a))}
        if (attribute := self.choose(offers)) is None:
            return node
        test = Node(node.counts, attribute, offers[attribute][2])
        test.children = [self.grow(part, depth + 1) for part in self.descend(cases, test)]
        collapses = self.leaf_errors(test) >= errors(node.counts) - 0.001 - TIE
        return node if collapses and not self.id3 else test

    def leaf_errors(self, node):
        return sum(map(self.leaf_errors, node.children)) if node.children else errors(node.counts)

    def estimate(self, node, cases):
        if node.children and cases:
            return sum(map(self.estimate, node.children, self.descend(cases, node)))
        e = errors(self.counts(cases))
        return e + extra_errors(weight(cases), e, self.confidence) if cases else 0

    def prune(self, node, cases):
        leaf = Node(self.counts(cases))
        if not node.children:
            return leaf
        parts = self.descend(cases, node)
        children = list(map(self.prune, node.children, parts))
        tree = Node(leaf.counts, node.attribute, node.threshold, children)
        largest = first_best(reversed(children), lambda child: sum(child.counts))
        as_leaf, as_tree = self.estimate(leaf, cases), self.estimate(tree, cases)
        as_branch = self.estimate(largest, cases) if self.subtree_raising else as_leaf
        if as_leaf <= min(as_branch, as_tree) + 0.1 + TIE:
            return leaf
        return self.prune(largest, cases) if as_branch <= as_tree + 0.1 + TIE else tree
