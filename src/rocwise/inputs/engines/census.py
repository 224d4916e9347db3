"""Who is analysed and who is left out, from the surveys of all parts."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocwise.errors import InputError
from rocwise.inputs import labels as labelling
from rocwise.inputs.engines.parts import COUNTED_LABELS, Key, Survey, add_labels
from rocwise.inputs.labels import Label, one_class_error
from rocwise.inputs.request import Request, several
from rocwise.inputs.rows import (
    COUNTS,
    MOST_GROUPS,
    missing_error,
    missing_reason,
    other_reason,
)
from rocwise.inputs.weights import MOST_SUBJECTS, weight_error
from rocwise.results.base import read_only
from rocwise.results.sample import Exclusion, Sample

# What becomes of the rows with some outcome.
POSITIVE, NEGATIVE, MISSING, OTHER = range(4)


class Census:
    """The classes, groups and exclusions. Per-group figures have the key None for all rows."""

    def __init__(self, request: Request, surveys: Sequence[Survey]) -> None:
        if not surveys:
            raise one_class_error("data", 0, 0)
        self._request, self._surveys, self.names = request, surveys, surveys[0].names
        self._places: dict[tuple[Key, str | None], str] = {}
        for survey in surveys:
            for key, place in survey.places.items():
                self._places.setdefault(key, place)
        self._other_reason = ""
        self.fates, described = self._counts() if request.truth is None else self._classes()
        self._described = replace(described, frequency=self.names.get("frequency"))
        self.groups = self._groups()
        self._subjects: Counter[tuple[Key, int]] = Counter()
        self._dropped: defaultdict[Key, Counter[str]] = defaultdict(Counter)
        self._count()

    def _counts(self) -> tuple[Mapping[Key, int], Sample]:
        # The rows themselves have no outcome, and are analysed unless another cell is missing.
        fates = {None: POSITIVE, COUNTED_LABELS[0]: POSITIVE, COUNTED_LABELS[1]: NEGATIVE}
        positive, negative = (self.names[option] for option in COUNTS)
        return fates, Sample("a table of counts", positive, negative)

    def _classes(self) -> tuple[Mapping[Key, int], Sample]:
        name, options = self.names["truth"], self._request.options
        labels: dict[str, Label] = {}
        for survey in self._surveys:
            add_labels(labels, survey.labels, name)
        labels = {key: label._replace(raw=(key,)) for key, label in labels.items()}

        def hint(rarest: Label) -> str:
            place = self._places.get((rarest.raw[0], None))
            return f"{rarest.text!r} is " + (f"first in {place}." if place else "the rarest.")

        given = (several(options.get("positive")), several(options.get("negative")))
        classes = labelling.choose_classes(name, labels, *given, {}, hint)
        self._other_reason = other_reason(name, classes.other)
        fates = {label.raw[0]: fate for fate, members in enumerate(classes) for label in members}
        described = Sample(name, *map(labelling.class_name, classes[:2]))  # type: ignore[arg-type]
        return fates | {None: MISSING}, described

    def _groups(self) -> dict[str, str]:
        """Return the name of each group by its key, in their own order or else a natural one."""
        names: dict[str, str] = {}
        for survey in self._surveys:
            names = survey.group_names | names
            if len(names) > MOST_GROUPS:
                raise InputError(
                    f"{self.names['by']} has more distinct values than the limit of "
                    f"{MOST_GROUPS:,} groups. Use a column of categories.",
                    "by",
                )
        orders = set().union(*(survey.group_orders for survey in self._surveys))
        if len(orders) == 1 and (order := orders.pop()):
            return {key: names[key] for key in map(labelling.fold, order) if key in names}
        return {key: names[key] for key in sorted(names, key=labelling.natural_order)}

    def _count(self) -> None:
        truth, first = self.names.get("truth", ""), self._surveys[0]
        columns = [truth, *(score.name for score in first.scores), self.names.get("by", "")]
        self._reasons = list(dict.fromkeys([self._other_reason, *map(missing_reason, columns)]))
        gaps: Counter[str] = Counter()
        for survey in self._surveys:
            for (outcome, group), count in survey.subjects.items():
                for key in {None, group}:
                    self._subjects[key, self.fates[outcome]] += count
            for (outcome, group, column), count in survey.rows.items():
                fate = self.fates[outcome]
                if fate == OTHER:
                    reason = self._other_reason
                elif lacking := (truth if fate == MISSING else column):
                    reason = missing_reason(lacking)
                    gaps.update({lacking: count, column or lacking: count})
                else:
                    continue
                for key in {None, group}:
                    self._dropped[key][reason] += count
        if gaps and not self._request.drops_missing:
            raise self._missing_error({name: gaps[name] for name in columns if name in gaps})
        self._check_sizes()

    def _missing_error(self, found: Mapping[str, int]) -> InputError:
        first = next(iter(found))
        is_truth = first == self.names.get("truth")
        for (outcome, column), place in self._places.items():
            fate = self.fates[outcome]
            if (
                (fate == MISSING and not column)
                if is_truth
                else (fate != OTHER and column == first)
            ):
                return missing_error(found, f" (one is in {place})")
        return missing_error(found)

    def _check_sizes(self) -> None:
        sizes = self.sizes(None)
        for option in self.names.keys() & {"frequency", *COUNTS}:
            total = sizes[COUNTS.index(option)] if option in COUNTS else sum(sizes)
            if total > MOST_SUBJECTS:
                where = ": the total is over 2^53"
                raise weight_error(option, self.names[option], "too large", where)
        if not all(sizes):
            raise one_class_error(self._described.truth, *sizes, dropped=bool(self._dropped[None]))

    def sizes(self, group: Key) -> tuple[int, int]:
        return self._subjects[group, POSITIVE], self._subjects[group, NEGATIVE]

    def sample(self, group: Key) -> Sample:
        dropped, no_rows = self._dropped[group], read_only(np.empty(0, np.int64))
        exclusions = (
            Exclusion(why, dropped[why], no_rows) for why in self._reasons if dropped[why]
        )
        return replace(self._described, exclusions=tuple(exclusions))
