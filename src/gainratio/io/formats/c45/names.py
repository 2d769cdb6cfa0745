"""The syntax that C4.5's files share, and the declarations in a names file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from gainratio.errors import GainratioError
from gainratio.io.source import MAX_COLUMNS, Source
from gainratio.model.schema import Attribute, Kind, Schema
from gainratio.model.wording import shown

_FIELD = re.compile(r"((?:[^\\,:|.]++|\\.?|\.(?=[^\s|]))*+)([,:|.]?)")
_ESCAPE_OR_SPACES = re.compile(r"\\(.?)|(^\s+|\s+$)|\s+")
_DISCRETE = re.compile(r"discrete (\d{1,18})")
_MOST_PROSE_LINES = 500
_KINDS = {
    "continuous": Kind.NUMBER,
    "date": Kind.DATE,
    "ignore": Kind.IGNORED,
    "label": Kind.IGNORED,
}


@dataclass(frozen=True)
class Names:
    """What a names file declares."""

    columns: tuple[Attribute, ...]
    """In the order of a case's values, the class among them."""
    target: int
    limits: Mapping[str, float] = field(default_factory=dict)
    """For each `discrete n` attribute, its n. The data gives its values."""

    @property
    def schema(self) -> Schema:
        attributes = self.columns[: self.target] + self.columns[self.target + 1 :]
        return Schema(attributes, self.columns[self.target])


def fields(line: str) -> Iterator[tuple[str, str]]:
    """Each name as written, with the mark that ends it: a comma, a colon, a period or nothing."""
    for text, mark in _FIELD.findall(line):
        if text.strip() or mark in (",", ":", "."):
            yield text, mark.strip("|")
        if mark in ("|", ""):
            return


def name_of(text: str) -> str:
    """Without escapes, with one space for each run of them, and none at the ends."""
    if "\\" not in text:
        return " ".join(text.split())
    return _ESCAPE_OR_SPACES.sub(lambda m: m[1] or ("" if m[2] or m[1] == "" else " "), text)


@dataclass
class _Entry:
    """`name: values`, or the list of classes, which has no name."""

    line: int
    name: str | None = None
    values: list[str] = field(default_factory=list)


def names_below_prose(source: Source, width: int) -> Names | None:
    """Find declarations that follow a description, and fit cases of `width` values."""
    lines = enumerate(islice(source.lines(), _MOST_PROSE_LINES))
    filled = [(at, text) for at, line in lines if (text := line.partition("|")[0].strip())]
    above = ""
    for at, text in filled:
        if re.search(r"(?<!\\):\s*continuous\b", text):
            break
        # The list of classes, which comes first, has no colon.
        if ":" not in text.replace("\\:", "") and not above.endswith(","):
            with suppress(GainratioError):
                if len((names := parse_names(source, at)).columns) == width:
                    return names
        above = text
    return None


def parse_names(source: Source, n_skipped_lines: int = 0) -> Names:
    entries = list(_entries(source, n_skipped_lines))
    if len(entries) < 2:
        raise GainratioError(f"{source.name} must list the classes, and then the attributes")
    if len(entries) > MAX_COLUMNS:
        raise GainratioError(f"{source.name} has over {MAX_COLUMNS:,} attributes")
    first, *declarations = entries
    columns: dict[str, Attribute] = {}
    limits = {}
    for entry in declarations:
        where = f"{source.name}, line {entry.line}"
        if not entry.name:
            raise GainratioError(f"{where}: expected 'name: kind', not {shown(entry.values[0])}")
        if entry.name in columns:
            raise GainratioError(f"{where}: attribute {shown(entry.name)} is declared twice")
        columns[entry.name] = _attribute(entry.name, entry.values, where)
        if len(entry.values) == 1 and (limit := _DISCRETE.fullmatch(entry.values[0])):
            limits[entry.name] = int(limit[1])
            columns[entry.name] = Attribute(entry.name, Kind.CATEGORY)

    where = f"{source.name}, line {first.line}"
    if first.name in columns:
        raise _lacking(where, "classes made from thresholds on a continuous attribute")
    if first.name is not None:
        raise GainratioError(f"{where}: the list of classes must come before the attributes")
    if len(first.values) == 1 and (target := first.values[0]) in columns:
        if columns[target].kind is not Kind.CATEGORY:
            raise GainratioError(f"{where}: the class attribute {shown(target)} is not discrete")
    else:
        target = "class"
        while target in columns:
            target += "_"
        columns[target] = _categories(target, first.values, where)
    return Names(tuple(columns.values()), list(columns).index(target), limits)


def _entries(source: Source, n_skipped_lines: int) -> Iterator[_Entry]:
    entry = None
    for number, line in islice(enumerate(source.lines(), 1), n_skipped_lines, None):
        where = f"{source.name}, line {number}"
        if re.match(r"[^:|\\]*:=", line):
            raise _lacking(where, "attributes defined by a formula (:=)")
        for text, mark in fields(line):
            name = name_of(text)
            if entry is None and not name and mark == ".":
                continue
            entry = entry or _Entry(number)
            if mark == ":":
                if entry.name is not None or entry.values:
                    raise GainratioError(
                        f"{where}: unexpected colon after {shown(name)}; end the list before it "
                        "with a period, or write \\: for a colon in a name"
                    )
                entry.name = name
            elif name:
                entry.values.append(name)
            else:
                raise GainratioError(f"{where}: a name is missing before {mark!r}")
            if mark in (".", ""):
                yield entry
                entry = None
    if entry is not None:
        raise GainratioError(f"{source.name}, line {entry.line}: the file ends inside this list")


def _attribute(name: str, values: list[str], where: str) -> Attribute:
    word = values[0] if len(values) == 1 else ""
    if name in ("attributes included", "attributes excluded"):
        raise _lacking(where, f"'{name}' lists")
    if values[0].startswith("[ordered]"):
        first = values[0].removeprefix("[ordered]").strip()
        rising = [first, *values[1:]] if first else values[1:]
        if not rising:
            raise GainratioError(f"{where}: [ordered] needs the values, from the lowest up")
        return replace(_categories(name, rising, where), is_ordered=True)
    if word in ("time", "timestamp"):
        raise _lacking(where, f"'{word}' attributes")
    if name == "case weight" and word == "continuous":
        raise _lacking(where, "'case weight' attributes")
    if word == "discrete":
        raise GainratioError(f"{where}: 'discrete' needs the most values, as in 'discrete 20'")
    if word in _KINDS:
        note = f"declared '{word}'" if _KINDS[word] is Kind.IGNORED else ""
        return Attribute(name, _KINDS[word], note=note)
    return _categories(name, values, where)


def _categories(name: str, values: list[str], where: str) -> Attribute:
    value, times = Counter(values).most_common(1)[0]
    if times > 1:
        raise GainratioError(f"{where}: {shown(name)} lists the value {shown(value)} twice")
    return Attribute(name, Kind.CATEGORY, tuple(values))


def _lacking(where: str, feature: str) -> GainratioError:
    return GainratioError(f"{where}: C5.0's {feature} are not supported")
