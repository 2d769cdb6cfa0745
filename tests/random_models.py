"""Seeded models of every shape, and rows that probe each of their thresholds."""

import math
import random
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
from made_models import COLOUR, DAY, FLAG, MOMENT, Split, X, made_model, made_rules, made_tree

from gainratio.model.conditions import Condition
from gainratio.model.fitted import Ensemble
from gainratio.model.schema import Attribute, Kind
from gainratio.model.tree import NONE

ATTRIBUTES = (
    X,
    Attribute("weight", Kind.NUMBER),
    DAY,
    MOMENT,
    FLAG,
    COLOUR,
    Attribute("region", Kind.CATEGORY, (1, 2, 3, 10, 200)),
    Attribute("node", Kind.CATEGORY, ("it's", "a\\b", "<=", "", "日本", "A", "a")),
)
SHAPES = ("plain", "groups", "soft", "id3", "compact", "deep", "rules", "boosted", "mixed")
EPOCH = datetime(1970, 1, 1)


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.n_classes = self.random.choice([2, 2, 3, 5])
        self.cuts = {a: {0.0} for a, it in enumerate(ATTRIBUTES) if it.is_continuous}

    def model(self, shape):
        if shape == "rules":
            self.n_classes = 2
            predictor = made_rules(*(self.rule() for _ in range(self.random.randrange(12))))
        elif shape in ("boosted", "mixed"):
            votes = np.array([self.random.choice([1, 1, 2.5]) for _ in range(3)])
            shapes = ["plain"] * 3 if shape == "boosted" else self.random.choices(SHAPES[:5], k=3)
            predictor = Ensemble(tuple(map(self.tree, shapes)), tuple(votes / votes.sum()))
        else:
            predictor = self.tree(shape)
        costs = [self.random.choice([1, 1, 2, 0.1, 10]) for _ in range(self.n_classes**2)]
        costs = np.reshape(costs, (self.n_classes, -1)) * (1 - np.eye(self.n_classes))
        classes = self.random.choice([("no", "yes", "R&D", "o'k", "%s"), (3, -10, 200, 0, 7)])
        return made_model(
            ATTRIBUTES,
            predictor,
            classes[: self.n_classes],
            costs=costs if self.random.random() < 0.4 else None,
        )

    def tree(self, shape):
        return made_tree(self.split(shape, 25 if shape == "deep" else 4), shape == "id3")

    def split(self, shape, depth):
        number = self.random.randrange(len(ATTRIBUTES))
        attribute, split = ATTRIBUTES[number], Split(number, [])
        test = self.random.choice([*SHAPES[:3], "compact"]) if shape == "deep" else shape
        n_branches = len(attribute.values) or 2
        if attribute.is_continuous:
            lower, split.threshold, upper = sorted(self.cut(number) for _ in range(3))
            if test == "soft":
                sides = [(lower, upper), (split.threshold, upper), (lower, split.threshold)]
                split.bounds = self.random.choice([*sides, (split.threshold,) * 2])
        elif test in ("groups", "compact"):
            n_branches = self.random.randint(2, min(3, n_branches))
            # A learned compact tree has a branch for every value that can reach the test.
            places = range(0 if shape == "compact" else NONE, n_branches)
            spare = self.random.choices(places, k=len(attribute.values))
            split.groups = [*range(n_branches), *spare[n_branches:]]
            self.random.shuffle(split.groups)
        if test == "compact":
            split.unknown = self.random.randrange(n_branches)
        long = self.random.randrange(n_branches)
        for branch in range(n_branches):
            if branch == long and shape == "deep" and depth:
                split.children.append(self.split(shape, depth - 1))
            elif depth and self.random.random() < (0.15 if shape == "deep" else 0.5):
                split.children.append(self.split(shape, min(depth - 1, 3)))
            else:
                may_be_empty = attribute.is_categorical and branch not in (long, split.unknown)
                split.children.append(self.leaf(may_be_empty and self.random.random() < 0.3))
        return split

    def leaf(self, is_empty):
        """Small whole counts, so that ties are common."""
        counts = [self.random.choice([0, 1, 1, 2, 0.3]) for _ in range(self.n_classes)]
        counts[0] += not any(counts)
        return tuple(count * (not is_empty) for count in counts)

    def rule(self):
        conditions = [self.condition() for _ in range(self.random.randint(1, 4))]
        return conditions, self.random.randrange(2), self.random.random() / 2

    def condition(self):
        number = self.random.randrange(len(ATTRIBUTES))
        if n_values := len(ATTRIBUTES[number].values):
            codes = self.random.sample(range(n_values), self.random.randrange(1, n_values))
            return Condition(number, values=tuple(sorted(codes)))
        return Condition(number, **{self.random.choice(["above", "up_to"]): self.cut(number)})

    def cut(self, number):
        kind, draw = ATTRIBUTES[number].kind, self.random
        if kind is Kind.NUMBER:
            cut = draw.gauss(0, 1) * 10.0 ** draw.choice([0, 0, 0, 2, -6, 17, -30])
            cut = float(f"{cut:.{draw.choice([1, 3, 15, 17])}g}")
        else:
            cut = float(draw.randint(-2000, 20000))
            cut = cut if kind is Kind.DATE else cut * 86400e6 + draw.randrange(86400 * 10**6)
        self.cuts[number].add(cut)
        return cut

    def rows(self, n_rows=120):
        """A third are complete; the others have gaps and values never seen."""
        gaps = [self.random.choice([0, 0.1, 0.5]) for _ in range(n_rows - 1)] + [1]
        return pl.DataFrame(
            pl.Series(it.name, [self.value(number, gap) for gap in gaps])
            for number, it in enumerate(ATTRIBUTES)
        )

    def value(self, number, gap):
        attribute, draw = ATTRIBUTES[number], self.random
        if draw.random() < gap:
            strange = {"x": math.nan, "colour": "Red", "region": 4, "node": "a "}
            return draw.choice([None, strange.get(attribute.name)])
        if attribute.is_categorical:
            return draw.choice([*attribute.values, *attribute.aliases])
        cut, step = draw.choice(sorted(self.cuts[number])), draw.choice([-1, 0, 1])
        if attribute.kind is Kind.DATE:
            return date(1970, 1, 1) + timedelta(cut + step)
        if attribute.kind is Kind.TIMESTAMP:
            return EPOCH + timedelta(microseconds=int(cut) + step)
        near = math.nextafter(cut, step * math.inf) if step and cut else cut
        return draw.choice([near, near, near, cut * draw.random(), draw.choice([-1, 1]) * math.inf])
