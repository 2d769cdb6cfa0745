"""The first half of the SQL export: reading a row's columns, and the CASE that routes it."""

from gainratio.export.code.plan import CodePlan, Step, dates_text
from gainratio.export.code.sql.dialects import Dialect, identifier, one_of
from gainratio.model.conditions import Condition
from gainratio.model.fitted import Model
from gainratio.model.wording import free_names, label_text

SOURCE = "gainratio_row"
"""The alias of the user's table. No column may have this name."""
_OWN_COLUMNS = (SOURCE, "row_id", "node", "weight", "tree", "vote", "class")
_NAME_BYTES = 56
"""PostgreSQL keeps 63 bytes of a name, and a suffix may be needed to tell two apart."""


class Routing:
    def __init__(self, model: Model, plan: CodePlan, dialect: Dialect) -> None:
        self.schema, self.plan, self.dialect = model.schema, plan, dialect
        used = model.predictor.used_attributes
        names = (self.schema.attributes[attribute].name for attribute in used)
        stems = [name.encode()[:_NAME_BYTES].decode(errors="ignore") for name in names]
        self.probabilities = [f"p{k}" for k in range(1, len(self.schema.classes) + 1)]
        free = free_names(stems, [*_OWN_COLUMNS, *self.probabilities])
        self.columns = dict(zip(used, map(identifier, free), strict=True))
        """For each tested attribute, its name within the query."""

    def inputs(self) -> list[str]:
        """The tested columns, read as the model reads them."""
        inputs = []
        for number, name in self.columns.items():
            attribute = self.schema.attributes[number]
            value = self.dialect.read(attribute, f"{SOURCE}.{identifier(attribute.name)}")
            inputs.append(f"{value} AS {name}")
        return inputs

    def node(self, steps: list[Step]) -> str:
        """An expression for the node at which a row stops."""
        if len(steps) == 1:
            return str(steps[0].node)
        lines = ["CASE"]
        for step in steps:
            margin, stop = "  " * step.level, "CASE" if step.node is None else step.node
            clause = f"WHEN {self._asked(step)} THEN" if step.conditions else "ELSE"
            remarks = filter(None, [dates_text(self.schema, step), self.plan.remark(step)])
            comment = "; ".join(remarks)
            line = f"{margin}  {clause} {stop}"
            lines.append(f"{line}  -- {comment}" if comment else line)
            if not step.conditions:
                lines.append(f"{margin}END")
        return "\n".join(lines)

    def _asked(self, step: Step) -> str:
        first = step.conditions[0]
        if step.negated and first == Condition(first.attribute):
            return f"{self.columns[first.attribute]} IS NULL"
        asked = " AND ".join(map(self._condition, step.conditions))
        return f"({asked}) IS NOT TRUE" if step.negated else asked

    def _condition(self, condition: Condition) -> str:
        name, codes = self.columns[condition.attribute], condition.values
        if codes is None:
            bounds = [(">", condition.above), ("<=", condition.up_to)]
            asked = [f"{name} {op} {self.dialect.number(b)}" for op, b in bounds if b is not None]
            known = " AND ".join(asked) or f"{name} IS NOT NULL"
            return f"({known} OR {name} IS NULL)" if condition.or_unknown else known
        values = self.schema.attributes[condition.attribute].values
        if condition.or_unknown:  # which a value never seen is too
            codes = tuple(sorted(set(range(len(values))) - set(codes)))
        texts = [self.dialect.text(label_text(values[code])) for code in codes]
        among = one_of(name, texts)
        return f"({among}) IS NOT TRUE" if condition.or_unknown else among
