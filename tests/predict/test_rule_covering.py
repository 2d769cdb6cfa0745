"""Which rule decides a row, against trying each condition in turn."""

import numpy as np
import pytest

from gainratio._runtime.threads import Workers
from gainratio.data.cases import Rows
from gainratio.model.conditions import Condition
from gainratio.model.rules import Rule, RuleSet
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.predict.probabilities import probabilities
from gainratio.predict.rules import RULES_PER_MATCHER, deciding_rules

SCHEMA = Schema(
    (
        Attribute("x", Kind.NUMBER),
        Attribute("colour", Kind.CATEGORY, tuple("rgbyk")),
        Attribute("y", Kind.NUMBER),
    ),
    Attribute("class", Kind.CATEGORY, ("no", "yes")),
)


def random_conditions(random, width):
    low, high = random.integers(-50, 50, 2).tolist()
    choices = [
        Condition(0, above=low, or_unknown=random.random() < 0.1),
        Condition(0, up_to=low + width),
        Condition(1, values=tuple(random.choice(5, 2, replace=False).tolist())),
        Condition(2, above=high, up_to=high + width),
        Condition(2),
    ]
    return tuple(choices[place] for place in random.permutation(5)[:4])


@pytest.mark.parametrize(
    ("n_rules", "width"), [(0, 1), (1, 60), (64, 9), (65, 9), (RULES_PER_MATCHER + 70, 1)]
)
def test_the_first_covering_rule_decides(n_rules, width):
    random = np.random.default_rng(n_rules)
    rules = [
        Rule(n, random_conditions(random, width) if n else (), 0, 0.1, (1, 1), (1 - p, p))
        for n, p in enumerate(random.random(n_rules + 1))
    ]
    rule_set = RuleSet(tuple(rules[1:]), rules[0])
    x, y = random.choice([*range(-50, 50), np.inf, -np.inf, *[np.nan] * 9], (2, 200))
    rows = Rows(SCHEMA, [x, random.integers(-1, 5, 200), y], 200)

    def first(row):
        covers = (all(c.holds(row[c.attribute]) for c in r.conditions) for r in rule_set.rules)
        return next((place for place, covered in enumerate(covers) if covered), n_rules)

    places = [first(row) for row in rows.values([0, 1, 2], 0, 200).T.tolist()]
    assert deciding_rules(rule_set, rows, Workers()).tolist() == places
    answers = [list([*rule_set.rules, rules[0]][place].probabilities) for place in places]
    assert probabilities(rule_set, rows, Workers()).tolist() == answers
