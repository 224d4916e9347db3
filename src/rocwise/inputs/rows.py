"""Columns in memory, checked: who is analysed, who is left out, and how they were sampled."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocwise.arrays import Array, Mask
from rocwise.errors import InputError, counted, listing
from rocwise.inputs import labels as labelling
from rocwise.inputs.codes import absent, recoded
from rocwise.inputs.column import Column, Columns, explaining
from rocwise.inputs.gather import gather
from rocwise.inputs.labels import Label, labels_of, rows_with
from rocwise.inputs.request import Request, several
from rocwise.inputs.series import MISSING_WORDS
from rocwise.inputs.weights import checked_weights
from rocwise.results.base import read_only
from rocwise.results.sample import Exclusion, Sample
from rocwise.scale import Scale
from rocwise.source import Stratum

MOST_GROUPS = 10_000
COUNTS = ("positive_counts", "negative_counts")


class Score(NamedTuple):
    values: Array
    scale: Scale


class Grouping(NamedTuple):
    """Each row's group as a code into `names`."""

    column: str
    codes: Array
    names: list[str]


def missing_reason(name: str) -> str:
    return f"{name} is missing"


def other_reason(name: str, labels: list[Label]) -> str:
    return f"{name} is neither positive nor negative: {listing(repr(x.text) for x in labels)}"


def missing_error(found: Mapping[str, int], where: str = "") -> InputError:
    counts = listing(f"{name} has {counted(n, 'missing value')}" for name, n in found.items())
    return InputError(
        f'{counts}{where}. Fill them in, or set missing="drop" to leave those rows out.', "missing"
    )


class Rows:
    """The rows of a request. Read the parts needed, then call `describe` for who remains."""

    def __init__(
        self, request: Request, gathered: tuple[dict[Hashable, Column], Columns] | None = None
    ) -> None:
        self.request = request if gathered else _settled(request)
        self.columns, self._table = gathered or gather(self.request)
        self.n_rows = len(next(iter(self.columns.values())).values)
        self._missing: dict[str, Mask] = {}
        self._others: dict[str, Mask] = {}
        self.assumed = self._table.assumed
        self._remarks = list(self._table.notes)
        # Every row that is not analysed, and then by reason those that are counted as dropped.
        self.left_out: Mask | None = None
        self.dropped: dict[str, Array] = {}

    def numbers(self, positions: Array) -> Array:
        """Return the row numbers that the user sees."""
        return np.array(self._table.row_numbers(positions))

    def place(self, mask: Mask) -> str:
        return f"row {self.numbers(np.array([mask.argmax()]))[0]}"

    def mark_missing(self, name: str, mask: Mask | None) -> None:
        if mask is not None and mask.any():
            self._missing[name] = mask | self._missing.get(name, False)

    def _leave_out(self, mask: Mask) -> None:
        self.left_out = mask if self.left_out is None else self.left_out | mask

    def classes(self) -> tuple[Mask, Mask, str, str]:
        """Return the positive and the negative rows, and the names of the two classes."""
        column, options = self.columns["truth"], self.request.options
        found = labelling.distinct_in(column)
        self._refuse_swapped(column, len(found[0]))

        def hint(rarest: Label) -> str:
            return f"{rarest.text!r} is first in {self.place(rows_with(column, [rarest]))}."

        with explaining(self.assumed):
            classes = labelling.choose_classes(
                column.name,
                labels_of(column, found),
                several(options.get("positive")),
                several(options.get("negative")),
                column.aliases,
                hint,
            )
        self.mark_missing(column.name, column.missing)
        if classes.missing:
            self.mark_missing(column.name, rows_with(column, classes.missing))
        if classes.other:
            reason = other_reason(column.name, classes.other)
            self._others[reason] = rows_with(column, classes.other)
        positive = rows_with(column, classes.positive)
        rest_is_negative = column.missing is None and not classes.missing and not classes.other
        return (
            positive,
            ~positive if rest_is_negative else rows_with(column, classes.negative),
            labelling.class_name(classes.positive),
            labelling.class_name(classes.negative),
        )

    def _refuse_swapped(self, truth: Column, n_values: int) -> None:
        """Refuse an outcome that looks like a score, before naming each of its values."""
        if n_values <= 2:
            return
        score = self.columns["score", next(iter(self.request.scores))]
        options = self.request.options
        named = options.get("positive") is not None and options.get("negative") is not None

        def n_labels(column: Column) -> int:
            head = replace(column, values=column.values[:MOST_GROUPS], missing=None)
            return len(labels_of(head).keys() - MISSING_WORDS)

        # Three whole numbers are more likely an outcome with a stray code.
        fractions = truth.values.dtype.kind == "f" and (np.modf(truth.values)[0] > 0).any()
        if not named and n_labels(truth) > (2 if fractions else 3) and n_labels(score) == 2:
            raise InputError(
                f"{truth.name} has {n_values:,} distinct values and {score.name} has 2, so they "
                "may be swapped. Give the outcome as truth, and the measurement as the score.",
                "truth",
            )
        if n_values > MOST_GROUPS:
            raise InputError(
                f"{truth.name} has {n_values:,} distinct values, but an outcome has two.", "truth"
            )

    def score(self, name: str) -> Score:
        column = self.columns["score", name]
        direction, order = self.request.direction(name), self.request.order(name)
        if order is None and column.labels is None:
            self.mark_missing(column.name, absent(column))
            return Score(column.values, Scale(direction, limits=dict(column.limits)))
        if order is None and not column.ordered:
            raise InputError(
                f"{column.name} is text, so its order is needed. Set score_order to its labels, "
                "lowest first.",
                "score_order",
            )
        if order is None:
            order = [
                each for each in column.labels or () if labelling.fold(each) not in MISSING_WORDS
            ]
        labels = labels_of(column)
        with explaining(self.assumed):
            ranks = recoded(column, labelling.ranks_in_order(column.name, labels, order), labels)
        self.mark_missing(column.name, ranks < 0)
        names = tuple(each.item() if isinstance(each, np.generic) else each for each in order)
        return Score(ranks, Scale(direction, names))

    def grouping(self, slot: Hashable) -> Grouping:
        """Return the groups of a column of labels, in their own order or else a natural one."""
        column = self.columns[slot]
        found = labelling.distinct_in(column)
        if (n_values := len(found[0])) > MOST_GROUPS:
            raise InputError(
                f"{column.name} has {n_values:,} distinct values, and the limit is "
                f"{MOST_GROUPS:,} groups. Use a column of categories.",
                slot if isinstance(slot, str) else None,
            )
        labels = labels_of(column, found)
        keys = sorted(
            labels.keys() - MISSING_WORDS,
            key=lambda key: labels[key].raw if column.ordered else labelling.natural_order(key),
        )
        codes = recoded(column, {key: code for code, key in enumerate(keys)}, labels)
        self.mark_missing(column.name, codes < 0)
        return Grouping(column.name, codes, [labels[key].text for key in keys])

    def weights(self, option: str) -> Array | None:
        """Return counts as int64 or sampling weights as float64, if that option was given."""
        if option not in self.columns:
            return None
        return checked_weights(self.columns[option], option, self.place)

    def _clusters(self) -> Array | None:
        if "cluster" not in self.columns:
            return None
        column = self.columns["cluster"]
        self.mark_missing(column.name, absent(column))
        if not column.labels:
            return column.values
        places: dict[str, int] = {}
        texts = map(labelling.fold_text, column.labels)
        lookup = [
            -1 if text in MISSING_WORDS else places.setdefault(text, len(places)) for text in texts
        ]
        codes: Array = np.array(lookup).take(column.values)
        self.mark_missing(column.name, codes < 0)
        return codes

    def design(self) -> Stratum:
        """Return how all rows were sampled. Cluster codes are not yet dense."""
        design = Stratum(
            self.n_rows, self.weights("frequency"), self.weights("sample_weight"), self._clusters()
        )
        if design.frequency is not None and not design.frequency.all():
            self._leave_out(design.frequency == 0)
        if design.weight is not None and not design.weight.all():
            self._leave_out(design.weight == 0)
            zeros = counted(int(np.count_nonzero(design.weight == 0)), "row")
            self._remarks.append(f"A sampling weight of zero leaves {zeros} out of the analysis.")
        return design

    def describe(self, truth: str, positive: str, negative: str) -> Sample:
        """Drop or refuse the missing rows, and describe the sample."""
        for reason, mask in self._others.items():
            self.dropped[reason] = mask.nonzero()[0]
        gone = np.logical_or.reduce([*self._others.values(), np.zeros(self.n_rows, dtype=bool)])
        missing = {name: mask & ~gone for name, mask in self._missing.items()}
        missing = {name: mask for name, mask in missing.items() if mask.any()}
        if missing and not self.request.drops_missing:
            found = {name: int(np.count_nonzero(mask)) for name, mask in missing.items()}
            raise missing_error(found, f" (first in {self.place(next(iter(missing.values())))})")
        if empty := [name for name, mask in missing.items() if mask.all()]:
            raise InputError(
                f"{empty[0]} is missing in every row. Check that it is the right column."
            )
        for name, mask in missing.items():
            self.dropped[missing_reason(name)] = (mask & ~gone).nonzero()[0]
            gone |= mask
        if self.dropped:
            self._leave_out(gone)
        names = {
            option: self.columns[option].name
            for option in ("frequency", "sample_weight", "cluster")
            if option in self.columns
        }
        return Sample(
            truth,
            positive,
            negative,
            self.exclusions(self.dropped),
            tuple(self._remarks),
            files=() if self._table.path is None else (self._table.path,),
            **names,
        )

    def exclusions(self, dropped: Mapping[str, Array]) -> tuple[Exclusion, ...]:
        return tuple(
            Exclusion(reason, len(rows), read_only(self.numbers(rows)))
            for reason, rows in dropped.items()
            if len(rows)
        )


def _settled(request: Request) -> Request:
    """Apply one `score_order` for several scores to those that use its labels."""
    order = request.options.get("score_order")
    if order is None or isinstance(order, Mapping) or len(request.scores) == 1:
        return request
    columns, _ = gather(request)
    keys = set(map(labelling.fold, order))
    using = {}
    for name in request.scores:
        found = labels_of(columns["score", name]).keys() - MISSING_WORDS
        if found <= keys or any(key[0].isalpha() for key in found & keys):
            using[name] = order
    options = request.options | {"score_order": using} if using else request.options
    return replace(request, options=options)
