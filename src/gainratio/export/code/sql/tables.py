"""A large model as tables, which a recursive query walks with the rows that need them."""

from gainratio.export.code.plan import TestEntry
from gainratio.export.code.sql.dialects import SQLITE
from gainratio.export.code.sql.inputs import SOURCE
from gainratio.export.code.sql.layout import bracketed, case, named, select
from gainratio.export.code.sql.routing import Routing
from gainratio.model.wording import label_text

NEGLIGIBLE = 1e-100
"""Lighter parts of a row are dropped, since PostgreSQL fails where a product underflows."""
LONGEST_LIST = 1000
MOST_IN_A_ROW = 8
"""Engines take a kilobyte or more for each constant, so more probabilities go in an array."""
_DOUBLES = frozenset({"vote", "threshold", "low", "high", "span", "share"})
_SQLITE_JOIN = "CROSS JOIN json_each(0)  -- one row; makes SQLite index what follows\nCROSS JOIN"
"""Expecting one row, SQLite may scan a table for each. It expects 25 from json_each."""


class ModelTables:
    def __init__(self, routing: Routing) -> None:
        self.routing, self.plan, self.dialect = routing, routing.plan, routing.dialect
        self.columns, self.probabilities = routing.columns, routing.probabilities
        self.attributes, self.is_soft = routing.schema.attributes, self.plan.is_soft()
        self.is_vote = len(self.plan.voters) > 1
        self.join = _SQLITE_JOIN if self.dialect is SQLITE else "JOIN"

    def parts(self, inputs: str, remark: str) -> list[str]:
        """From the query for the numbered inputs to `mixed`, which has the probabilities."""
        once = "NOT MATERIALIZED" if self.dialect is SQLITE else "MATERIALIZED"
        nodes = [self.routing.node(voter.steps) for voter in self.plan.voters]
        parts = [named("inputs", inputs, remark, hint=once if self.is_vote else "")]
        remark = "Each row's leaf, or the node from which it goes on by the tables."
        if self.is_vote:
            votes = [[str(n), repr(voter.vote)] for n, voter in enumerate(self.plan.voters, 1)]
            node = case([f"WHEN {n} THEN {node}" for n, node in enumerate(nodes, 1)], "tree")
            columns = ["row_id", *self.columns.values(), "vote AS weight", f"{node} AS node"]
            parts.append(self._table("trees", ["tree", "vote"], votes, "Each tree's vote."))
            parts.append(named("routed", select(columns, "FROM inputs CROSS JOIN trees"), remark))
        else:
            routed = select(["*", f"{nodes[0]} AS node"], "FROM inputs")
            parts.append(named("routed", routed, remark, hint=once))
        parts.append(self._leaves())
        if self.plan.tests:
            parts += [self._tests(), self._branches(), self._shares()]
        if self.plan.tests or self.is_vote:
            remark = "The parts of a row go down a level at a time, and their leaves are mixed."
            parts.append(named("summed", self._summed(), remark))
        return [*parts, named("mixed", self._mixed(), "The probability of each class.")]

    def _mixed(self) -> str:
        """A full join is never run as nested loops."""
        chances = self.probabilities
        if self.dialect is SQLITE:
            sources = [] if self.is_vote else [f"routed\n{self.join} leaves USING (node)"]
            sources += ["summed"] if self.is_vote or self.plan.tests else []
            either = "\nUNION ALL\n".join(select(chances, f"FROM {it}") for it in sources)
            return f"{either}\nLIMIT 1 OFFSET 0"
        source = "routed JOIN leaves USING (node)"
        if self.is_vote:
            source = "inputs FULL JOIN summed USING (row_id)"
        elif self.plan.tests:
            source = "routed\nLEFT JOIN leaves USING (node)\nFULL JOIN summed USING (row_id)"
            chances = [f"COALESCE(leaves.{p}, summed.{p}) AS {p}" for p in chances]
        return select(["row_id", SOURCE, *chances], f"FROM {source}")

    def _leaves(self) -> str:
        remark, array = "Each leaf's probability for each class.", self.dialect.array
        rows = [[str(n), *map(repr, leaf.probabilities)] for n, leaf in self.plan.leaves.items()]
        if not array or len(self.probabilities) <= MOST_IN_A_ROW:
            return self._table("leaves", ["node", *self.probabilities], rows, remark)
        arrays = self._values([f"({node}, {array.format(', '.join(p))})" for node, *p in rows])
        columns = [f"chances[{k}] AS {p}" for k, p in enumerate(self.probabilities, 1)]
        query = select(["node", *columns], f"FROM {bracketed(arrays)} AS listed (node, chances)")
        return named("leaves", query, remark, hint="MATERIALIZED")

    def _table(self, name: str, columns: list[str], rows: list[list[str]], remark: str) -> str:
        doubles = () if self.dialect is SQLITE else _DOUBLES.union(self.probabilities)
        first = [  # which makes the whole column doubles
            f"CAST({cell} AS FLOAT8)" if column in doubles else cell
            for column, cell in zip(columns, rows[0], strict=True)
        ]
        query = self._values([f"({', '.join(row)})" for row in [first, *rows[1:]]])
        return named(f"{name} ({', '.join(columns)})", query, remark)

    def _values(self, rows: list[str]) -> str:
        if self.dialect is not SQLITE or len(rows) <= LONGEST_LIST:
            return "VALUES\n" + ",\n".join(rows)
        # SQLite misjudges the size of a long list, and then scans it for each row it looks up.
        size = max(LONGEST_LIST, len(rows) // 400)  # a union has at most 500 parts
        lists = [",\n".join(rows[at : at + size]) for at in range(0, len(rows), size)]
        union = "\nUNION ALL ".join(f"SELECT * FROM (VALUES\n{values})" for values in lists)
        return f"{union}\nLIMIT {len(rows)}  -- all of them; tells the planner how many"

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

    def _summed(self) -> str:
        sums = ["row_id", *(f"SUM(weight * {p}) AS {p}" for p in self.probabilities)]
        source = "FROM walk" if self.plan.tests else "FROM routed"
        query = select(sums, source, f"{self.join} leaves USING (node)", "GROUP BY row_id")
        if not self.plan.tests:
            return query
        carried = ["row_id", *self.columns.values()]
        if self.is_vote:
            start = select([*carried, "node", "weight"], "FROM routed")
        else:
            whole = f"{self.dialect.double(1)} AS weight"
            unfinished = "WHERE node IN (SELECT node FROM tests)"
            start = select([*carried, "node", whole], "FROM routed", unfinished)
        # In a scope of its own, the name hides no user's table.
        walk = named("walk", f"{start}\nUNION ALL\n{self._walk(carried)}")
        return f"WITH RECURSIVE {walk}\n{query}"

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
            f"{self.join} tests ON tests.node = walk.node",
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
