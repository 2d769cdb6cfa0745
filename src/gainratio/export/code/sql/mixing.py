"""The second half of the SQL export: the model as tables, and the rows that need them."""

from textwrap import fill

from gainratio.export.code.plan import CodePlan, TestEntry
from gainratio.export.code.sql.dialects import case, named, recursive, select
from gainratio.export.code.sql.routing import Routing
from gainratio.export.text import class_text
from gainratio.model.fitted import Model
from gainratio.model.numeric import TIE
from gainratio.model.wording import label_text

NEGLIGIBLE = 1e-100
"""Lighter parts of a row are dropped, since PostgreSQL fails where a product underflows."""
_DOUBLES = frozenset({"vote", "threshold", "low", "high", "span", "share"})


class Mixing:
    """Writes the table `leaves`, and what leads from `routed` to `decided`."""

    def __init__(self, model: Model, plan: CodePlan, routing: Routing) -> None:
        self.model, self.plan, self.is_soft = model, plan, plan.is_soft()
        self.dialect, self.columns = routing.dialect, routing.columns
        self.attributes, self.probabilities = model.schema.attributes, routing.probabilities

    def trees(self) -> str:
        rows = [[str(n), repr(voter.vote)] for n, voter in enumerate(self.plan.voters, 1)]
        return self._table("trees", ["tree", "vote"], rows, "Each tree's vote.")

    def leaves(self) -> str:
        schema = self.model.schema
        key = ", ".join(f"{k + 1} = {class_text(schema, k)}" for k in range(len(schema.classes)))
        remark = fill(f"Each leaf's class, and the probability of each class: {key}.", 96)
        rows = [
            [str(node), str(leaf.label + 1), *map(repr, leaf.probabilities)]
            for node, leaf in self.plan.leaves.items()
        ]
        return self._table("leaves", ["node", "class", *self.probabilities], rows, remark)

    def parts(self) -> list[str]:
        """`decided` has the answers of the rows that do not end at one leaf."""
        tables = [self._tests(), self._branches(), self._shares()] if self.plan.tests else []
        return [*tables, self._mixed(), *self._decided()]

    def _table(self, name: str, columns: list[str], rows: list[list[str]], remark: str) -> str:
        doubles = _DOUBLES.union(self.probabilities)
        first = [
            self.dialect.typed(cell) if column in doubles else cell
            for column, cell in zip(columns, rows[0], strict=True)
        ]
        query = self.dialect.table([f"({', '.join(row)})" for row in [first, *rows[1:]]])
        return named(f"{name} ({', '.join(columns)})", query, remark)

    def _number(self, number: float | None) -> str:
        return "NULL" if number is None else self.dialect.number(number)

    def _tests(self) -> str:
        columns, remark = ["node", "tested", "threshold"], "What each node tests."
        if self.is_soft:
            columns += ["low", "high"]
            remark += " A value from low to high is divided."
        rows = []
        for node, test in self.plan.tests.items():
            numbers = (test.threshold, *(test.soft_bounds or (test.threshold, test.threshold)))
            tested = self.dialect.text(self.attributes[test.attribute].name)
            rows.append([str(node), tested, *map(self._number, numbers)][: len(columns)])
        return self._table("tests", columns, rows, remark)

    def _branches(self) -> str:
        columns, remark = ["node", "outcome", "child"], "Where each outcome of a test leads."
        if self.is_soft:
            columns.append("span")
            remark += " Near a soft threshold, a row takes both ways."
        rows = [
            [str(node), self.dialect.text(outcome), str(child), self._number(span)][: len(columns)]
            for node, test in self.plan.tests.items()
            for outcome, child, span in _branches_of(test)
        ]
        return self._table("branches", columns, rows, remark)

    def _shares(self) -> str:
        rows = [
            [str(node), str(child), repr(share)]
            for node, test in self.plan.tests.items()
            for child, share in test.shares.items()
        ]
        remark = "How a row is divided where its value is unknown or has no branch."
        return self._table("shares", ["node", "child", "share"], rows, remark)

    def _mixed(self) -> str:
        sums = ["row_id", *(f"SUM(weight * {p}) AS {p}" for p in self.probabilities)]

        def summed(source: str) -> str:
            leaves = f"{self.dialect.look_up} leaves USING (node)"
            return select(sums, f"FROM {source}", leaves, "GROUP BY row_id")

        if not self.plan.tests:
            return named("mixed", summed("routed"), "The trees' answers, mixed by their votes.")
        carried = ["row_id", *self.columns.values()]
        if len(self.plan.voters) > 1:
            start = select([*carried, "node", "weight"], "FROM routed")
        else:
            whole = f"{self.dialect.typed('1.0')} AS weight"
            unfinished = "WHERE node IN (SELECT node FROM tests)"
            start = select([*carried, "node", whole], "FROM routed", unfinished)
        query = recursive("walk", start, self._walk(carried), summed("walk"))
        remark = (
            "The parts of a row go down a level at a time, and their leaves are mixed by weight."
        )
        return named("mixed", query, remark)

    def _walk(self, carried: list[str]) -> str:
        outcomes, numbers = [], []
        for number, name in self.columns.items():
            attribute, value = self.attributes[number], f"walk.{name}"
            when = f"WHEN {self.dialect.text(attribute.name)} THEN"
            outcomes.append(f"{when} {self._side(value) if attribute.is_continuous else value}")
            if attribute.is_continuous:
                numbers.append(f"{when} {value}")
        share = "COALESCE(shares.share, 1)"
        if self.is_soft:
            distance = f"tests.threshold - {case(numbers, 'tests.tested')}"
            near = f"(branches.span + ({distance})) / branches.span / 2"
            share = case([f"WHEN branches.span IS NULL THEN {share}", f"ELSE {near}"])
        step = ["COALESCE(branches.child, shares.child)", f"walk.weight * {share}"]
        outcome = case(outcomes, "tests.tested")
        return select(
            [*(f"walk.{name}" for name in carried), *step],
            "FROM walk",
            f"{self.dialect.look_up} tests ON tests.node = walk.node",
            f"LEFT JOIN branches ON branches.node = walk.node AND branches.outcome = {outcome}",
            "LEFT JOIN shares ON shares.node = CASE WHEN branches.child IS NULL THEN walk.node END",
            *([f"WHERE walk.weight > {NEGLIGIBLE}"] if self.is_soft else []),
        )

    def _side(self, value: str) -> str:
        sides = [("<= tests.threshold", "<="), ("> tests.threshold", ">")]
        if self.is_soft:
            near = [(asked, f"near {side}") for asked, side in sides]
            sides = [("<= tests.low", "<="), ("> tests.high", ">"), *near]
        return case([f"WHEN {value} {asked} THEN '{side}'" for asked, side in sides])

    def _decided(self) -> list[str]:
        rule = f"A later class wins only if it is better by more than {TIE:.0e}."
        if self.model.decision_costs is None:
            best = self._first_best(self.probabilities, "mixed")
            return [named("decided", best, f"The most probable class. {rule}")]
        scores = [f"score{k}" for k in range(1, len(self.probabilities) + 1)]
        columns = [
            f"-({self._expected(costs)}) AS {score}"
            for score, costs in zip(scores, self.model.decision_costs.T.tolist(), strict=True)
        ]
        scored = select(["*", *columns], "FROM mixed")
        return [
            named("scored", scored, "Each class's expected cost, negated."),
            named("decided", self._first_best(scores, "scored"), f"The cheapest class. {rule}"),
        ]

    def _first_best(self, scores: list[str], source: str) -> str:
        if len(scores) <= 2:
            chosen = f"CASE WHEN {scores[-1]} > {scores[0]} + {TIE} THEN 2 ELSE 1 END"
            return select(["*", f"{chosen} AS class"], f"FROM {source}")
        # A tie within a tolerance is not transitive, so the lead is passed on as `decide` does it.
        carried = ", ".join(["row_id", *dict.fromkeys([*self.probabilities, *scores])])
        better = case([f"WHEN {score} > challenger + {TIE} THEN {score}" for score in scores[1:]])
        chosen = case([f"WHEN {score} THEN {k}" for k, score in enumerate(scores, 1)], "best")
        return recursive(
            "contest",
            select(
                [carried, f"{scores[0]} AS best", f"{scores[0]} AS challenger"], f"FROM {source}"
            ),
            select([carried, "challenger", better], "FROM contest WHERE challenger IS NOT NULL"),
            select(["*", f"{chosen} AS class"], "FROM contest WHERE challenger IS NULL"),
        )

    def _expected(self, costs: list[float]) -> str:
        pairs = zip(self.probabilities, costs, strict=True)
        return " + ".join(f"{p} * {self.dialect.number(float(c))}" for p, c in pairs if c) or "0"


def _branches_of(test: TestEntry) -> list[tuple[str, int, float | None]]:
    """Outcome, child and span. With a span, `(span + threshold - value) / span / 2` goes there."""
    branches: list[tuple[str, int, float | None]] = [
        (label_text(outcome), child, None) for outcome, child in test.children.items()
    ]
    if test.soft_bounds and test.threshold is not None:
        lower, upper = test.soft_bounds
        spans = {"near <=": test.threshold - lower, "near >": upper - test.threshold}
        for outcome, span in spans.items():
            if span > 0:
                branches += [
                    (outcome, test.children["<="], span),
                    (outcome, test.children[">"], -span),
                ]
    return branches
