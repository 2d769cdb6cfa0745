"""A column of text as categories: which spellings are one value, and which mean unknown."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Literal

import polars as pl

from gainratio.data.attributes import ID_NOTE
from gainratio.data.categories import looks_like_id
from gainratio.io import gaps
from gainratio.io.cells import distinct
from gainratio.io.reading import Reading
from gainratio.io.source import shown
from gainratio.io.table import Table, flag, folded, listed
from gainratio.io.typed import Typed
from gainratio.model.schema import Label

COMMON_SHARE = 0.2
"""A repeated spelling is common if it is this frequent, beside the most frequent one."""
Policy = Literal["merge", "keep"] | None


def as_categories(
    table: Table,
    column: pl.Series,
    reading: Reading,
    marking_gaps: Collection[str],
    policy: Policy,
    *,
    may_be_id: bool,
) -> Typed:
    """`marking_gaps` are the spellings of unknown in the file's numbers and dates."""
    name, cells = column.name, distinct(column)
    certain = gaps.certain(reading)
    borrowed = set(marking_gaps).difference(reading.known, certain)
    is_gap = cells.texts.str.strip_chars().is_in([*certain, *borrowed])
    is_value = ~is_gap.to_numpy()
    if may_be_id and looks_like_id(int(is_value.sum()), int(cells.counts[is_value].sum())):
        note = f"{ID_NOTE} ({flag('categorical', name)} keeps it)"
        return Typed(cells.spread(cells.texts.set(is_gap, None)), (note,), is_left_out=True)

    counts = dict(zip(cells.texts.filter(~is_gap), cells.counts[is_value].tolist(), strict=True))
    are_flags = bool(counts) and all(folded(text) in ("true", "false") for text in counts)
    labels: Mapping[str, Label]
    if are_flags and policy != "keep":
        labels = {text: folded(text) == "true" for text in counts}
        aliases = {text: label for text, label in labels.items() if text not in ("true", "false")}
        dtype: pl.DataType = pl.Boolean()
    else:
        labels = _labels(table, column, counts, policy)
        aliases = {text: label for text, label in labels.items() if text != label}
        dtype = pl.Enum(sorted(set(map(str, labels.values()))))
    values = cells.spread(pl.Series(name, [labels.get(text) for text in cells.texts], dtype))

    notes = []
    # Spaces around every cell are a way to lay out the file, not spellings.
    if not are_flags and len(set(labels.values())) < len(labels):
        spelled = Counter(labels.values())
        merged = [(text, label) for text, label in aliases.items() if spelled[label] > 1]
        pairs = ", ".join(f"{shown(text)} as {shown(label)}" for text, label in merged[:3])
        more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        notes.append(f"merged spellings: {pairs}{more} ({flag('keep-spellings', name)} parts them)")
    unknown = sorted(set(cells.texts.filter(is_gap).str.strip_chars()) - gaps.ALWAYS)
    notes += [
        f"{shown(text)} is unknown, as in the number columns ({flag('known', text)} keeps it)"
        for text in unknown
        if text in borrowed
    ]
    is_changed = bool(notes)
    if real := sorted({t.strip() for t in counts if t.strip().lower() in gaps.USUAL}):
        notes.append(f"{listed(real)} is a value ({flag('unknown', real[0])} makes it unknown)")
    remembered: dict[str, str | list[str]] = {"unknown": unknown} if unknown else {}
    if policy == "keep":
        remembered["spellings"] = "keep"
    return Typed(values, tuple(notes), remembered, aliases, is_changed=is_changed)


def _labels(
    table: Table, column: pl.Series, counts: Mapping[str, int], policy: Policy
) -> Mapping[str, str]:
    """The value that each spelling stands for."""
    if policy == "keep":
        return {text: text for text in counts}
    groups = defaultdict(list)
    for text in counts:
        groups[folded(text)].append(text)
    labels = {}
    for texts in groups.values():
        totals = Counter[str]()
        for text in sorted(texts):
            totals[_trimmed(text)] += counts[text]
        (label, times), *rivals = totals.most_common()
        if rivals and policy != "merge":
            least = max(2, COMMON_SHARE * max(counts[text] for text in texts))
            common = {_trimmed(text) for text in texts if counts[text] >= least}
            if len(common) > 1 or 2 * times <= totals.total():
                rival, rival_times = rivals[0]
                spelled = [text for text in texts if _trimmed(text) == rival]
                raise table.fault(
                    column.name,
                    column.is_in(spelled).fill_null(False),
                    f"({rival_times:,} rows) and {shown(label)} ({times:,}) differ only in case or "
                    f"spaces; give {flag('merge-spellings', column.name)} if they are one value, "
                    f"or {flag('keep-spellings', column.name)}",
                )
        labels.update(dict.fromkeys(texts, label))
    return labels


def _trimmed(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip())
