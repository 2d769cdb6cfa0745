"""A table's group and time columns, and any column that looks as if it should be the group."""

from dataclasses import dataclass, replace

import polars as pl

from gainratio.data.cases import Cases
from gainratio.data.groups import NOTES, set_apart
from gainratio.data.identifiers import is_named_as_group
from gainratio.errors import Message, Setting, UsageError
from gainratio.io.inference import Typed, whole_if_possible
from gainratio.io.reading import Reading
from gainratio.io.table import Table
from gainratio.model.options import Options
from gainratio.model.wording import shown

LEAST_GROUPS, MOST_DISTINCT = 10, 0.9
LEAST_RUNS, MOST_RUN_LENGTH, SAMPLED_ROWS = 30, 50, 10_000
_NEEDED = ", and every row needs one"


@dataclass(frozen=True)
class FoldColumns:
    """The columns that folds must obey, as the table names them."""

    group: str | None = None
    time: str | None = None

    @classmethod
    def of(cls, table: Table, options: Options | None) -> "FoldColumns":
        given = {option: getattr(options, option, None) for option in ("group", "time")}
        found = cls(
            **{
                option: table.column_named(str(name), "for ", Setting(option))
                for option, name in given.items()
                if name is not None
            }
        )
        if found.group is not None and found.group == found.time:
            raise UsageError(f"{shown(found.group)} cannot be both the group and the time")
        return found

    @property
    def names(self) -> list[str]:
        return [name for name in (self.group, self.time) if name is not None]

    def reading(self, table: Table, reading: Reading, target: str) -> Reading:
        """How to read the table: the group as it stands, and the time even if it is ignored."""
        if target in self.names:
            option = Setting("group" if target == self.group else "time")
            raise UsageError(f"{shown(target)} cannot be both the target and the ", option)
        ignore = [name for name in reading.ignore if table.find(name) not in self.names]
        return replace(reading, ignore=(*ignore, *filter(None, [self.group])))

    def check(self, table: Table, typed: dict[str, Typed]) -> None:
        """Refuse a row that has no group or no time, since any fold for it might leak."""
        if self.group is not None:
            typed[self.group] = replace(typed[self.group], notes=(NOTES["group"],))
            if (gaps := _ids(table, self.group).fill_null("") == "").any():
                raise table.fault(self.group, gaps, "is no ", Setting("group"), _NEEDED)
        if self.time is not None:
            typed[self.time] = replace(typed[self.time], is_left_out=False)
            times = typed[self.time].values
            if (
                gaps := (times.fill_nan(None) if times.dtype.is_float() else times).is_null()
            ).any():
                raise table.fault(self.time, gaps, "is no ", Setting("time"), _NEEDED)

    def applied(self, table: Table, cases: Cases) -> Cases:
        if self.group is not None:
            cases = replace(cases, groups=_ids(table, self.group).hash().to_numpy())
        return cases if self.time is None else set_apart(cases, "time", self.time)


def _ids(table: Table, name: str) -> pl.Series:
    """Case and outer spaces are dropped: joining two groups is safe, and dividing one is not."""
    if table.frame[name].dtype.is_nested():
        raise UsageError(f"{shown(name)} holds lists or records, so it is no ", Setting("group"))
    return table.frame[name].cast(pl.String).str.strip_chars().str.to_lowercase()


def about_repeated_ids(columns: dict[str, Typed]) -> list[str]:
    """A notice for the first such column, whether or not it is learned from."""
    for name, column in columns.items():
        is_named = is_named_as_group(name)
        if not (_can_be_ids(column.values) if is_named else _comes_in_runs(column.values)):
            continue
        values = column.values.drop_nulls()
        if LEAST_GROUPS <= (n_groups := values.n_unique()) <= MOST_DISTINCT * len(values):
            finding = (
                f"{shown(name)} looks like a repeated id ({n_groups:,} values in {len(values):,} "
                "rows), which makes errors look too low; "
            )
            return [Message(finding, Setting("group", name), " keeps each one's rows in one fold")]
    return []


def _can_be_ids(values: pl.Series) -> bool:
    return _is_text(values) or whole_if_possible(values).dtype.is_integer()


def _is_text(values: pl.Series) -> bool:
    return values.dtype in (pl.String, pl.Enum, pl.Categorical)


def _comes_in_runs(values: pl.Series) -> bool:
    """Whether text has many values, each in a few neighbouring rows, as visits are listed."""
    if values.dtype not in (pl.Enum, pl.Categorical) or len(values) < 2 * LEAST_RUNS:
        return False
    sample = values.head(SAMPLED_ROWS).to_physical()
    n_runs = len(sample.rle())
    is_short = 2 <= len(sample) / n_runs <= MOST_RUN_LENGTH
    return n_runs >= LEAST_RUNS and is_short and n_runs == sample.n_unique()
