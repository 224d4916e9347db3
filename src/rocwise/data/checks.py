"""What each role asks of a column, and what it makes of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, counted, listing
from rocwise.core.folding import fold
from rocwise.core.scale import Scale
from rocwise.data import labels as labelling
from rocwise.data.bands import are_bands, band_order
from rocwise.data.codes import absent, dense_codes, recoded
from rocwise.data.column import Column, Columns
from rocwise.data.identifiers import identifier_codes
from rocwise.data.labels import Classes, Label, distinct_in, labels_of, rows_with
from rocwise.data.names import BLANK, MISSING_WORDS, NO_GROUP, NOBODY
from rocwise.data.request import DataRequest, Need, several
from rocwise.data.weights import checked_weights

MOST_GROUPS = 10_000
MOST_STATUSES, _USUAL_STATUSES = 100, 10
MOST_DESCRIBED = 50
# A characteristic with at most this many whole numbers is one of categories, such as a stage.
MOST_CODES = 5
# The codes of a status.
CENSORED, EVENT, COMPETING = range(3)


class CheckedColumn(NamedTuple):
    """Numbers, or codes into `labels`, as `request.Role` says. `values` is never written to.

    `missing` is None if no value is. `unwanted` gives a reason to leave rows out, and those rows.
    """

    name: str
    values: Array
    missing: Mask | None = None
    labels: Sequence[Any] | None = None
    scale: Scale = Scale()
    unwanted: tuple[str, Mask] | None = None
    unit: str = ""

    def take(self, rows: Array) -> "CheckedColumn":
        missing = None if self.missing is None else self.missing.take(rows)
        return self._replace(values=self.values.take(rows), missing=missing, unwanted=None)

    def dense(self) -> "CheckedColumn":
        """Return codes from 0, into just the labels or identifiers that occur."""
        present, codes = dense_codes(self.values)
        labels = present.tolist()
        if self.labels is not None:
            labels = [self.labels[at] for at in labels]
        return self._replace(values=codes, labels=labels)


def _any_of(*masks: Mask | None) -> Mask | None:
    """Return the rows in any of the masks, or None if there are none."""
    found = None
    for mask in masks:
        if mask is not None and mask.any():
            found = mask if found is None else found | mask
    return found


class Checks(NamedTuple):
    """The checks on the columns of a request, with a method for each role."""

    request: DataRequest
    table: Columns

    def checked(self, at: int) -> CheckedColumn:
        need = self.request.all_needs[at]
        return _BY_ROLE[need.role](self, need, self.table.columns[at])

    def with_blanks(self, need: Need, column: Column) -> Column:
        """Return an outcome whose blank cells have the label `BLANK`, if a class is named so."""
        options = self.request.options
        named = (options.get("positive"), options.get("negative"), need.censored)
        if not any(fold(label) in ("", BLANK) for each in named for label in several(each)):
            return column
        gaps = absent(column)
        filled = np.ones(len(column.values), dtype=bool) if gaps is None else ~gaps
        raws, places = dense_codes(column.values[filled])
        texts = [
            labelling.shown(raw if column.labels is None else column.labels[raw]) or BLANK
            for raw in raws.tolist()
        ]
        codes = np.full(len(filled), len(texts))
        codes[filled] = places
        return replace(column, values=codes, missing=column.coded, labels=[*texts, BLANK])

    def outcome_labels(self, need: Need, column: Column) -> dict[str, Label]:
        """Return the labels of an outcome, unless it looks like a score."""
        found = distinct_in(column, self.table.repeats)
        if (n_values := len(found[0])) > 2:
            self._refuse_swapped(need, column, n_values)
        if n_values > MOST_GROUPS:
            raise InputError(
                f"{column.name} has {n_values:,} distinct values, but an outcome has two.",
                need.option,
            )
        return labels_of(column, found)

    def _refuse_swapped(self, need: Need, truth: Column, n_values: int) -> None:
        options = self.request.options
        named = options.get("positive") is not None and options.get("negative") is not None
        if named or need.role != "outcome" or not self.request.scores:
            return
        score = self.table.columns[next(iter(self.request.scores))]

        def n_labels(column: Column) -> int:
            head = replace(column, values=column.values[:MOST_GROUPS], missing=None)
            return len(labels_of(head).keys() - MISSING_WORDS)

        # Three whole numbers are more likely an outcome with a stray code.
        fractions = truth.values.dtype.kind == "f" and (np.modf(truth.values)[0] > 0).any()
        if n_labels(truth) > (2 if fractions else 3) and n_labels(score) == 2:
            raise InputError(
                f"{truth.name} has {n_values:,} distinct values and {score.name} has 2, so they "
                "may be swapped. Give the outcome as truth, and the measurement as the score.",
                need.option,
            )

    def _two_classes(
        self, column: Column, labels: dict[str, Label], negative: Any, negative_option: str
    ) -> tuple[CheckedColumn, Classes]:
        def hint(rarest: Label) -> str:
            return f"{rarest.text!r} is first in {self.table.place(rows_with(column, [rarest]))}."

        given = several(self.request.options.get("positive")), several(negative)
        classes = labelling.choose_classes(
            column.name,
            labels,
            *given,
            column.aliases,
            hint,
            negative_option,
            self.request.missing_words,
        )
        words = rows_with(column, classes.missing) if classes.missing else None
        followed = negative_option == "censored"
        if not any(given) and labelling.names_no_event(column.name, followed=followed):
            raise InputError(
                f"{column.name} holds {labelling.tally_text(labels.values())}, and its name "
                f"suggests that {labelling.class_name(classes.positive) or 1} means no event. "
                f"Which value is the event? Set `positive` to it, and `{negative_option}` to the "
                "other.",
                "positive",
            )
        names = [labelling.class_name(classes.negative), labelling.class_name(classes.positive)]
        positive = rows_with(column, classes.positive)
        return CheckedColumn(column.name, positive, _any_of(column.missing, words), names), classes

    def outcome(self, need: Need, column: Column) -> CheckedColumn:
        column = self.with_blanks(need, column)
        labels, negative = self.outcome_labels(need, column), self.request.options.get("negative")
        found, classes = self._two_classes(column, labels, negative, "negative")
        if not classes.other:
            return found
        others = listing(repr(label.text) for label in classes.other)
        reason = f"{column.name} is neither positive nor negative: {others}"
        return found._replace(unwanted=(reason, rows_with(column, classes.other)))

    def status(self, need: Need, column: Column) -> CheckedColumn:
        column = self.with_blanks(need, column)
        labels, options = self.outcome_labels(need, column), self.request.options
        if options.get("negative") is not None:
            raise InputError("A status has no negative class. Set censored instead.", "negative")
        present = labels.keys() - self.request.missing_words - {BLANK}
        if len(present) > MOST_STATUSES or (
            len(present) > _USUAL_STATUSES and options.get("positive") is None
        ):
            raise InputError(
                f"{column.name} has {len(present):,} distinct values, but a status has a few, and "
                f"at most {MOST_STATUSES}. Give how follow-up ended as `truth`, and when as `time`."
                " If it is the time of the event, and blank without one, name it first in `time` "
                "too, and then the column of the last contact.",
                need.option,
            )
        positive, censored = options.get("positive"), need.censored
        only_events = len(present) == 1 and set(map(fold, several(positive))) == present
        if only_events and not any((fold(each) or BLANK) in labels for each in several(censored)):
            censored = NOBODY
        if NOBODY not in labels and list(map(fold, several(censored))) == [NOBODY]:
            labels = labels | {NOBODY: Label("", 0, ())}
        given = {"positive": positive, "censored": censored}
        unnamed = [option for option, named in given.items() if not several(named)]
        if unnamed and not (present <= {"0", "1"} or present <= {"no", "yes"}):
            raise InputError(
                f"{column.name} holds {labelling.tally_text(labels.values())}, and their meaning "
                "is never guessed. Set `positive` to the event, and `censored` to the label of "
                "those who had none. Any other label is a competing event.",
                unnamed[0],
            )
        found, classes = self._two_classes(column, labels, censored, "censored")
        nobody_censored = present and not any(label.n_rows for label in classes.negative)
        if found.missing is not None and nobody_censored and not several(need.censored):
            blanks = counted(self.table.count(found.missing.nonzero()[0]), "row")
            raise InputError(
                f"{column.name} is missing in {blanks} (first in {self.table.place(found.missing)})"
                ", and every other row had the event. If a blank means no event, set `censored` to "
                f'"{BLANK}". If nobody was censored, set it to "{NOBODY}".',
                "censored",
            )
        codes = np.where(rows_with(column, classes.other), COMPETING, found.values)
        names = map(labelling.class_name, (classes.negative, classes.positive, classes.other))
        return found._replace(values=codes.astype(np.uint8), labels=list(names))

    def score(self, need: Need, column: Column) -> CheckedColumn:
        direction, order = self.request.direction(need.title), self.request.order(need.title)
        if order is None and column.labels is None:
            scale = Scale(direction, limits=dict(column.limits))
            return CheckedColumn(column.name, column.values, _any_of(absent(column)), None, scale)
        if order is None and not column.ordered:
            order = list(labelling.yes_no_order(column.labels or ()) or ()) or None
        if order is None and not column.ordered:
            raise InputError(
                f"{column.name} is text, so its order is needed. Set `score_order` to its labels, "
                "lowest first.",
                "score_order",
            )
        if order is None:
            order = [x for x in column.labels or () if fold(x) not in self.request.missing_words]
        labels = labels_of(column)
        ranks = recoded(
            column,
            labelling.ranks_in_order(column.name, labels, order, self.request.missing_words),
            labels,
        )
        names = tuple(each.item() if isinstance(each, np.generic) else each for each in order)
        return CheckedColumn(column.name, ranks, _any_of(ranks < 0), None, Scale(direction, names))

    def predictor(self, need: Need, column: Column) -> CheckedColumn:
        is_text = need.role == "category" or column.labels is not None
        if is_text and self.request.order(need.title) is None:
            return self.label(need, column)
        found = self.score(need, column)
        order = found.scale.order
        return found._replace(labels=list(map(labelling.shown, order))) if order else found

    def number(self, need: Need, column: Column) -> CheckedColumn:
        values, missing = column.values, _any_of(absent(column))
        wrong = np.isinf(values) | (values < 0) if need.role == "time" else np.isinf(values)
        if (wrong := wrong if missing is None else wrong & ~missing).any():
            raise InputError(
                f"{column.name} is {values[wrong.argmax()]:g} in {self.table.place(wrong)}, but "
                f"it must be finite{' and at least 0' if need.role == 'time' else ''}. "
                "Correct the cell.",
                need.option,
            )
        return CheckedColumn(column.name, values, missing, unit=column.unit)

    def label(self, need: Need, column: Column) -> CheckedColumn:
        lacking = self.request.missing_words | ({NO_GROUP} if need.role == "group" else set())
        found = distinct_in(column)
        if (n_values := len(found[0])) > MOST_GROUPS:
            raise InputError(
                f"{column.name} has {n_values:,} distinct values, and the limit is "
                f"{MOST_GROUPS:,} groups. Use a column of categories.",
                need.option,
            )
        labels = labels_of(column, found)
        keys = sorted(
            labels.keys() - lacking,
            key=lambda key: labels[key].raw if column.ordered else labelling.natural_order(key),
        )
        if need.role not in ("label", "group") and not column.ordered and are_bands(keys):
            keys.sort(key=band_order)
        codes = recoded(column, {key: code for code, key in enumerate(keys)}, labels)
        names = [labels[key].text for key in keys]
        return CheckedColumn(column.name, codes, _any_of(codes < 0), names)

    def group(self, need: Need, column: Column) -> CheckedColumn:
        found = self.label(need, column)
        if found.missing is None:
            return found
        assert found.labels is not None
        codes = np.where(found.missing, len(found.labels), found.values)
        return CheckedColumn(column.name, codes, None, [*found.labels, NO_GROUP])

    def description(self, need: Need, column: Column) -> CheckedColumn:
        if column.labels is None:
            numbers = self.number(need, column)
            values = np.where(
                False if numbers.missing is None else numbers.missing, np.nan, numbers.values
            )
            distinct = np.unique(values[~np.isnan(values)])
            if len(distinct) > MOST_CODES or (distinct % 1).any():
                return CheckedColumn(column.name, values.astype(float))
        found = self.label(need, column)
        if len(found.labels or ()) > MOST_DESCRIBED:
            raise InputError(
                f"{column.name} has {len(found.labels or ()):,} labels, and a table of "
                f"characteristics takes {MOST_DESCRIBED}. Merge some, or leave the column out.",
                need.option,
            )
        return found._replace(missing=None)

    def identifier(self, need: Need, column: Column) -> CheckedColumn:
        if not column.labels:
            return CheckedColumn(column.name, column.values, _any_of(absent(column)))
        codes = identifier_codes(column, need.option, self.request.missing_words)
        return CheckedColumn(column.name, codes, _any_of(column.missing, codes < 0), column.labels)

    def weight(self, need: Need, column: Column) -> CheckedColumn:
        values = checked_weights(column, need.option, self.table.place, counts=need.role == "count")
        return CheckedColumn(column.name, values)


_BY_ROLE: dict[str, Callable[[Checks, Need, Column], CheckedColumn]] = {
    "outcome": Checks.outcome,
    "status": Checks.status,
    "score": Checks.score,
    "predictor": Checks.predictor,
    "category": Checks.predictor,
    "number": Checks.number,
    "time": Checks.number,
    "label": Checks.label,
    "group": Checks.group,
    "description": Checks.description,
    "identifier": Checks.identifier,
    "count": Checks.weight,
    "weight": Checks.weight,
}
