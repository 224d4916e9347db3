"""Labels: which are the same, which are missing, and which class each belongs to."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, UndefinedError, counted, listing
from rocwise.core.folding import fold
from rocwise.data.column import Column
from rocwise.data.names import BLANK, MISSING_WORDS, NOBODY

# Negative and positive, folded.
_PLAIN_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("negative", "positive"))
# The two results of a test, likewise.
_TEST_RESULTS = (
    ("no", "yes"),
    ("neg", "pos"),
    ("negative", "positive"),
    ("absent", "present"),
    ("non-reactive", "reactive"),
    ("not detected", "detected"),
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")

# Names of columns in which 1 may mean that there was no event. CDISC's CNSR is one.
_CENSORING = re.compile(r"cnsr|(?<!li)[cz]ens(?!us)")
_SURVIVING = re.compile(
    r"alive|living|surviv(e|or|ing)|\b(lived?|vivo|vivant|remission)\b|\bno ?event"
    r"|surv(ival)?( (y|yrs?|years?|m|months?|d|days?))?$|^(not?|without) "
    r"|(\b|event|disease|relapse|recurrence|progression)free\b(?!.*\bevent$)"
)


def names_no_event(name: str, *, followed: bool) -> bool:
    """Return whether a column's name says that 1 marks those who had no event.

    Without follow-up, survival may well be the outcome to detect, but censoring is not.
    """
    words = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    return bool(_CENSORING.search(words) or (followed and _SURVIVING.search(words)))


def shown(label: object) -> str:
    return repr(label + 0).removesuffix(".0") if isinstance(label, float) else str(label).strip()


def natural_order(label: str) -> tuple[Any, ...]:
    """Return a sort key that puts numbers in order, also inside names such as `site 10`."""
    if _NUMBER.fullmatch(label):
        return ("", Decimal(label))
    parts = re.split(r"(\d{1,18})", label.casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts))


def distinct(values: Array) -> tuple[Array, Array]:
    """Return the distinct values and their counts."""
    if len(values):
        # Most outcomes have two values, which two comparisons confirm far faster than a sort.
        is_first = values == values[0]
        places = [0, int(is_first.argmin())]
        counts = np.array(
            [np.count_nonzero(is_first), np.count_nonzero(values == values[places[1]])]
        )
        if places[1] and counts.sum() == len(values):
            return values[places], counts
    if values.dtype == np.uint8:
        counts = np.bincount(values)
        return counts.nonzero()[0], counts[counts > 0]
    return np.unique(values, return_counts=True)


JOINED_FIX = "Give each label a 0/1 column of its own, and use `multilabel`."


class Label(NamedTuple):
    """One label: its first spelling, its rows, and the raw values of all its spellings."""

    text: str
    n_rows: int
    raw: tuple[Any, ...]


def merge_spellings(tally: Sequence[tuple[Any, object, int]]) -> dict[str, Label]:
    """Merge (raw value, label, count) entries into labels, keyed by their folded text."""
    merged: dict[str, Label] = {}
    for raw, label, count in tally:
        key = fold(label)
        text, before, raws = merged.get(key) or (shown(label), 0, ())
        merged[key] = Label(text, before + count, (*raws, raw))
    return merged


def distinct_in(column: Column, repeats: Array | None = None) -> tuple[Array, Array]:
    """Return the distinct values of a column, and their rows. See `Columns` for `repeats`."""
    filled = slice(None) if column.missing is None else ~column.missing
    if repeats is None:
        return distinct(column.values[filled])
    values, codes = np.unique(column.values[filled], return_inverse=True)
    return values, np.bincount(codes, repeats[filled]).astype(np.int64)


def labels_of(column: Column, found: tuple[Array, Array] | None = None) -> dict[str, Label]:
    """Return the labels in a column's rows, including words such as NA.

    `found` is the column's `distinct_in`, if that is at hand.
    """
    raws, counts = (each.tolist() for each in found or distinct_in(column))
    labels = raws if column.labels is None else [column.labels[raw] for raw in raws]
    return merge_spellings(list(zip(raws, labels, counts, strict=True)))


def rows_with(column: Column, labels: Collection[Label]) -> Mask:
    raws = [raw for label in labels for raw in label.raw]
    values = column.values
    mask: Mask = values == raws[0] if len(raws) == 1 else np.isin(values, raws)
    if any(raw != raw for raw in raws):
        mask |= np.isnan(values)
    return mask if column.missing is None else mask & ~column.missing


def tally_text(labels: Collection[Label]) -> str:
    ordered = sorted(labels, key=lambda label: natural_order(label.text))
    return listing(f"{label.text!r} ({counted(label.n_rows, 'row')})" for label in ordered)


class ManyLabelsError(InputError):
    """An outcome has more than two labels, and the classes were not named."""


class Classes(NamedTuple):
    """The labels of an outcome, by what becomes of their rows."""

    positive: list[Label]
    negative: list[Label]
    missing: list[Label]
    other: list[Label]


def named_keys(
    given: Iterable[Any], labels: Mapping[str, Label], aliases: Mapping[str, str]
) -> list[str]:
    """Return the key of each label that was named by its text, or by the code behind it."""
    by_code = {fold(code): fold(label) for label, code in aliases.items()}
    keys = (fold(label) or BLANK for label in given)
    return [key if key in labels else by_code.get(key, key) for key in keys]


def _named(
    option: str,
    given: list[Any],
    labels: Mapping[str, Label],
    aliases: Mapping[str, str],
    name: str,
) -> list[str]:
    keys = named_keys(given, labels, aliases)
    for label, key in zip(given, keys, strict=True):
        if key in labels:
            continue
        if all(fold(each.text) in MISSING_WORDS for each in labels.values()):
            raise InputError(f"{name} is missing in every row. Check that it is the right column.")
        raise InputError(
            f"`{option}` is {label!r}, but {name} holds only {tally_text(labels.values())}. "
            f"Set `{option}` to one of them"
            + (f', or to "{NOBODY}" if nobody was.' if option == "censored" else "."),
            option,
        )
    return list(dict.fromkeys(keys))


def plain_positive(keys: Collection[str], aliases: Mapping[str, str]) -> list[str] | None:
    """Return the positive label, if the labels or the codes behind them leave no doubt."""
    codes = {fold(label): fold(code) for label, code in aliases.items()}
    for meaning in ({key: key for key in keys}, {codes.get(key, key): key for key in keys}):
        for pair in _PLAIN_PAIRS:
            if meaning.keys() <= set(pair):
                return [meaning[pair[1]]] if pair[1] in meaning else []
    return None


def yes_no_order(labels: Iterable[object]) -> tuple[str, str] | None:
    """Return the order of a text score's labels, if they are the results of a yes/no test."""
    keys = set(map(fold, labels)) - MISSING_WORDS
    return next((pair for pair in _TEST_RESULTS if keys and keys <= set(pair)), None)


def one_class_error(
    subject: str, n_positive: int, n_negative: int, *, dropped: bool = False
) -> UndefinedError:
    subject += " after dropping rows" if dropped else ""
    if not n_positive and not n_negative:
        return UndefinedError(f"{subject} has no rows to analyse.")
    found = (
        f"{counted(n_positive, 'positive')} and no negatives"
        if n_positive
        else f"{counted(n_negative, 'negative')} and no positives"
    )
    return UndefinedError(f"{subject} has only one class: {found}. A ROC curve needs both.")


def refuse_joined(name: str, labels: Collection[str]) -> None:
    """Refuse a column that lists several of its own labels in one cell."""
    for label in labels:
        if "|" in label and any(part.strip() in labels for part in label.split("|")):
            raise InputError(
                f"{name} has labels that are joined by a bar, such as {label!r}. {JOINED_FIX}",
                "truth",
            )


def choose_classes(
    name: str,
    labels: Mapping[str, Label],
    positive: list[Any],
    negative: list[Any],
    aliases: Mapping[str, str],
    hint: Callable[[Label], str],
    negative_option: str = "negative",
    lacking: frozenset[str] = MISSING_WORDS,
) -> Classes:
    """Sort an outcome's labels into classes. `hint` words the place of the rarest of too many."""
    positives = _named("positive", positive, labels, aliases, name)
    negatives = _named(negative_option, negative, labels, aliases, name)
    if both := set(positives) & set(negatives):
        texts = listing(repr(labels[key].text) for key in both)
        raise InputError(
            f"{texts} is named as both positive and {negative_option}. Choose.", negative_option
        )
    absent = [key for key in labels if key in lacking and key not in positives + negatives]
    present = {key: label for key, label in labels.items() if key not in absent}
    if len(present) > 2 and not (positives and negatives):
        refuse_joined(name, present)
        texts = listing(sorted((label.text for label in present.values()), key=natural_order))
        rarest = min(present.values(), key=lambda label: label.n_rows)
        counts = f" That is {tally_text(present.values())}." if len(present) <= 10 else ""
        wanting = "negative" if positives else "positive"
        fix = "Set both `positive` and `negative`, each to one label or several"
        if named := positives or negatives:
            rest = (repr(label.text) for key, label in present.items() if key not in named)
            fix = f"Set `{wanting}` as well, to one or several of {listing(rest, 30)}"
        raise ManyLabelsError(
            f"{name} has {len(present):,} distinct values ({texts}), but an outcome has two."
            f"{counts} {hint(rarest)} {fix}; rows in neither class are left out. Or correct any "
            "mistyped label.",
            wanting,
        )
    if not positives and negatives:
        positives = [key for key in present if key not in negatives]
    elif not positives:
        plain = plain_positive(present, aliases)
        if plain is None and len(present) == 1:
            raise UndefinedError(
                f"{name} has only one class: {tally_text(present.values())}. A ROC curve needs two."
            )
        if plain is None:
            raise InputError(
                f"{name} holds {tally_text(present.values())}, and which is the positive class is "
                "never guessed. Set `positive` to the one you want to detect.",
                "positive",
            )
        positives = plain
    negatives = negatives or [key for key in present if key not in positives]
    other = [key for key in present if key not in positives + negatives]
    return Classes(
        *([labels[key] for key in keys] for keys in (positives, negatives, absent, other))
    )


def class_name(labels: Sequence[Label]) -> str:
    return " or ".join(label.text for label in labels)


def ranks_in_order(
    name: str, labels: Mapping[str, Label], order: Sequence[Any], lacking: frozenset[str]
) -> dict[str, int]:
    """Return the rank of each label of a text score. A word of `lacking` need have none."""
    ranks = {fold(label): rank for rank, label in enumerate(order)}
    if len(ranks) < len(order):
        raise InputError(f"`score_order` repeats a label: {listing(order, 30)}.", "score_order")
    strays = [each for key, each in labels.items() if key not in ranks and key not in lacking]
    if strays:
        raise InputError(
            f"{name} holds {tally_text(strays)}, which `score_order` ({listing(order, 30)}) lacks. "
            "Correct those cells, or add each label to the order.",
            "score_order",
        )
    return {key: ranks[key] for key in labels if key in ranks}
