"""A column of text as categories: which spellings are one value, and which mean unknown."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Literal

import polars as pl

from gainratio.data.categories import looks_like_id
from gainratio.data.identifiers import ID_NOTE
from gainratio.errors import Message, Setting
from gainratio.io.inference import Typed, with_remedy
from gainratio.io.reading import Reading
from gainratio.io.table import Table, listed
from gainratio.model.schema import Label
from gainratio.model.wording import counted, shown
from gainratio.parsing import missing
from gainratio.parsing.cells import distinct, sample_of
from gainratio.parsing.folding import class_form, folded, visible

COMMON_SHARE = 0.2
"""A repeated spelling is common if it is this frequent, beside the most frequent one."""
RARE_SHARE = 0.01
"""Of the rows. Rival spellings that are rarer matter too little to stop for, and stay apart."""
FEW_CELLS, GAPS_PER_GAP, RARE_CLASS_SHARE = 2, 5, 0.05
_SHORT_WORDS = ("no", "ok", "on", "up", "ja", "si", "sí")
_LETTERS = re.compile(r"\b[^\W\d_]+(?![^\W_])|(?<=_)[^\W\d_]+(?![^\W_])")
_ALLELES = re.compile(r"((.)\2+)+")
Policy = Literal["merge", "keep"] | None


def as_categories(
    table: Table,
    column: pl.Series,
    reading: Reading,
    marking_gaps: Counter[str],
    policy: Policy,
    *,
    may_be_id: bool,
    is_target: bool = False,
) -> Typed:
    """Read text as categories. `marking_gaps` counts the gaps in the file's numbers and dates."""
    name, certain = column.name, missing.in_text(reading.unknown, reading.known)
    marks = set(marking_gaps).difference(reading.known, certain)
    sample = sample_of(column)
    if may_be_id and (ids := _as_ids(column, sample, certain | marks)) is not None:
        return Typed(
            ids, (with_remedy(ID_NOTE, "categorical", name, "keeps it"),), is_left_out=True
        )

    cells = distinct(column, pl.Enum(sorted(sample)))
    texts = cells.texts.to_list()
    borrowed = {
        mark
        for mark in marks.intersection(map(str.strip, texts))
        if _is_gap_too(table, column, mark, marking_gaps[mark], is_target=is_target)
    }
    unknown = sorted(certain.union(borrowed).intersection(map(str.strip, texts)))
    have_rivals = is_target or len(set(map(folded, texts))) < len(texts)
    pairs = zip(texts, cells.counts.tolist() if have_rivals else [1] * len(texts), strict=True)
    counts = {text: count for text, count in pairs if text.strip() not in unknown}
    if tally := table.tallies.get(name):
        counts = {text: tally[text] for text in counts}
    are_flags = bool(counts) and all(folded(text) in ("true", "false") for text in counts)
    labels: Mapping[str, Label]
    aliases: Mapping[str, Label]
    if are_flags and policy != "keep":
        labels = {text: folded(text) == "true" for text in counts}
        aliases = {text: label for text, label in labels.items() if text not in ("true", "false")}
        dtype: pl.DataType = pl.Boolean()
    else:
        labels = _labels(table, column, counts, policy, is_target=is_target)
        aliases = {text: label for text, label in labels.items() if text != label}
        dtype = pl.Enum(sorted(set(map(str, labels.values()))))
    if cells.coded.dtype == dtype:
        values = cells.coded
    else:
        values = cells.spread(pl.Series(name, [labels.get(text) for text in texts], dtype))

    notes: list[str] = []
    # Spaces around every cell are a way to lay out the file, not spellings.
    if not are_flags and len(set(labels.values())) < len(labels):
        spelled = Counter(labels.values())
        merged = [(text, label) for text, label in aliases.items() if spelled[label] > 1]
        first = ", ".join(f"{shown(text)} as {shown(label)}" for text, label in merged[:3])
        more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        finding = f"merged spellings: {first}{more}"
        notes.append(with_remedy(finding, "keep_spellings", name, "parts them"))
    unknown = [text for text in unknown if text not in missing.ALWAYS]
    notes += [
        with_remedy(
            f"{shown(text)} is unknown, as in the number columns", "known", text, "keeps it"
        )
        for text in unknown
        if text in borrowed
    ]
    is_changed = bool(notes)
    if not are_flags and policy is None:
        notes += _about_rivals(name, labels)
    if real := sorted({t.strip() for t in counts if t.strip().lower() in missing.USUAL}):
        notes.append(
            with_remedy(f"{listed(real)} is a value", "unknown", real[0], "makes it unknown")
        )
    remembered: dict[str, str | list[str]] = {"unknown": unknown} if unknown else {}
    if policy == "keep":
        remembered["spellings"] = "keep"
    return Typed(values, tuple(notes), remembered, aliases, is_changed=is_changed)


def _is_gap_too(
    table: Table, column: pl.Series, mark: str, n_gaps: int, *, is_target: bool
) -> bool:
    """Whether a spelling that marks `n_gaps` gaps among numbers marks them in this text too."""
    has_mark = (column.str.strip_chars() == mark).fill_null(False)
    count, n_rows = int(has_mark.sum()), len(column)
    if tally := table.tallies.get(column.name):
        count = sum(tally[text] for text in column.filter(has_mark).unique())
        n_rows = sum(tally.values())
    # One gap may be a stray cell, and proves nothing of a frequent value.
    is_borne_out = count <= max(FEW_CELLS, GAPS_PER_GAP * (n_gaps - 1))
    if not is_target:
        return is_borne_out
    if not (is_borne_out and missing.is_gap_among_classes(mark)) or n_gaps == 1 < count:
        return False
    if count > max(FEW_CELLS, RARE_CLASS_SHARE * n_rows):
        cause = f"({count:,} rows) may be a class, or a gap as in the number columns; give "
        choices = Setting("known", mark), " or ", Setting("unknown", mark)
        raise table.fault(column.name, has_mark, cause, *choices)
    return True


def _as_ids(column: pl.Series, sample: Counter[str], unknown: Collection[str]) -> pl.Series | None:
    """The column with its gaps as nulls, if its values are mostly distinct."""
    counts = [count for text, count in sample.items() if text.strip() not in unknown]
    if 2 * len(counts) < sum(counts):  # so far from an id that the rest need not be counted
        return None
    ids = column.set(column.str.strip_chars().is_in(list(unknown)).fill_null(False), None)
    return ids if looks_like_id(ids.drop_nulls().n_unique(), ids.count()) else None


def _labels(
    table: Table, column: pl.Series, counts: Mapping[str, int], policy: Policy, *, is_target: bool
) -> Mapping[str, str]:
    """The value that each spelling stands for."""
    if policy == "keep":
        return {text: text for text in counts}
    groups = defaultdict(list)
    for text in counts:
        groups[class_form(text) if is_target else folded(text)].append(text)
    labels, n_rows = {}, sum(table.tallies.get(column.name, {}).values()) or len(column)
    for texts in groups.values():
        totals = _totals(texts, counts)
        (label, times), *rivals = totals.most_common()
        labels.update(dict.fromkeys(texts, label))
        if not rivals or policy == "merge" or _are_one_word(totals):
            continue
        # A column of AA, Aa and aa has nothing but case to tell its values apart.
        share = COMMON_SHARE if len(groups) > 1 else 0
        least = max(2, share * max(counts[text] for text in texts))
        common = {visible(text) for text in texts if counts[text] >= least}
        if len(common) < 2 and 2 * times > totals.total():
            continue
        rival, rival_times = rivals[0]
        if len(groups) > 1 and rival_times < RARE_SHARE * n_rows:
            labels.update({text: visible(text) for text in texts})
            continue
        cause = Message(
            f"({counted(rival_times, 'row')}) and {shown(label)} ({times:,}) differ only in case "
            "or spaces; give ",
            Setting("merge_spellings", column.name),
            " if they are one value, or ",
            Setting("keep_spellings", column.name),
        )
        is_rival = column.is_in([text for text in texts if visible(text) == rival])
        raise table.fault(column.name, is_rival.fill_null(False), cause)
    return labels


def _totals(texts: Collection[str], counts: Mapping[str, int]) -> Counter[str]:
    totals = Counter[str]()
    for text in sorted(texts):
        totals[visible(text)] += counts[text]
    return totals


def merged_words(counts: Mapping[str, int]) -> dict[str, str]:
    """The value for each text that is, beyond doubt, one of several spellings of it."""
    groups = defaultdict(list)
    for text in counts:
        groups[folded(text)].append(text)
    labels = {}
    for texts in groups.values():
        if len(texts) > 1 and _are_one_word(totals := _totals(texts, counts)):
            labels.update(dict.fromkeys(texts, totals.most_common(1)[0][0]))
    return labels


def _are_one_word(spellings: Collection[str]) -> bool:
    """Whether they differ in the case of a whole word, or not in case at all: unlike AA and Aa."""
    by_place = zip(*map(_LETTERS.findall, spellings), strict=False)
    differing = [forms for forms in map(set, by_place) if len(forms) > 1]
    if not differing:
        return len({"".join(text.split()).removesuffix(".") for text in spellings}) == 1
    return any(map(_is_word, differing))


def _is_word(forms: set[str]) -> bool:
    word = min(forms).casefold()
    n_irregular = sum(not (form.islower() or form.isupper() or form.istitle()) for form in forms)
    if n_irregular > (len(word) > 4):  # McDonald is a word, and AbC is not
        return False
    return word in _SHORT_WORDS or (len(word) > 2 and not _ALLELES.fullmatch(word))


def _about_rivals(name: str, labels: Mapping[str, Label]) -> list[str]:
    first: dict[str, str] = {}
    for label in sorted(set(map(str, labels.values()))):
        if (other := first.setdefault(folded(label).removesuffix("."), label)) != label:
            finding = f"spellings such as {shown(other)} and {shown(label)} stay apart"
            if folded(other) != folded(label):
                return [f"{finding} (is one a typo?)"]
            return [with_remedy(finding, "merge_spellings", name, "joins them")]
    return []
