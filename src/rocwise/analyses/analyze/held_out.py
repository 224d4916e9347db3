"""The test table of a study: read as the first table was, and made sure to hold other subjects."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import numpy as np

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.common.overlap import Subjects, check_held_out, cluster_labels
from rocwise.core.errors import InputError, listing
from rocwise.data.column import as_file
from rocwise.data.names import name_key
from rocwise.data.request import DESIGN, DataOptions, Spec, for_table, named_scores, spec_name
from rocwise.samples.dataset import Dataset
from rocwise.samples.load import load_dataset
from rocwise.samples.memory import MemoryDataset


class Reading(NamedTuple):
    """The arguments of `load_dataset`."""

    truth: Spec
    scores: Mapping[str, Spec]
    options: DataOptions
    by: Mapping[str, Spec]
    counts: tuple[Spec, Spec]
    stacked: list[str]

    def load(self) -> Dataset:
        by, counts, stacked = self.by, self.counts, self.stacked
        return load_dataset(*self[:3], by=by, counts=counts, stacked=stacked)

    def of_test(self, test: Any, sheet: str | None) -> "Reading":
        """Return how to read the same columns of a table, or a pair of truth and scores."""
        options: dict[str, Any] = {**for_table(self.options, test), "sheet": sheet}
        design = [option for option in DESIGN if options.get(option) is not None]
        if isinstance(test, tuple | list):
            others = [*design, *["by"] * bool(self.by), *["counts"] * (self.truth is None)]
            if others:
                raise InputError(f"Arrays leave no place for {listing(others)}. Pass a frame.")
            given = named_scores(test[1], None) if len(test) == 2 else {}
            if len(given) == len(self.scores) == 1:
                given = dict(zip(self.scores, given.values(), strict=True))
            if given.keys() != self.scores.keys():
                raise InputError(f"Give (truth, scores), with the scores {listing(self.scores)}.")
            scores = {name: given[name] for name in self.scores}
            own = cast(DataOptions, options | {"data": None})
            return self._replace(truth=test[0], scores=scores, options=own)

        def column(spec: Spec, name: str) -> Spec:
            return spec if spec is None or isinstance(spec, str | int) else spec_name(spec, name)

        options |= {option: column(options[option], option) for option in design}
        return Reading(
            column(self.truth, "truth"),
            {name: x if isinstance(x, str | int) else name for name, x in self.scores.items()},
            cast(DataOptions, options),
            {name: x if isinstance(x, str | int) else name for name, x in self.by.items()},
            (column(self.counts[0], "positive_counts"), column(self.counts[1], "negative_counts")),
            self.stacked,
        )


@contextmanager
def in_test_table() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"In the test table: {error.marked}", "test") from None


def _subjects(dataset: MemoryDataset) -> Subjects:
    assert dataset.rows is not None
    kept = (dataset.masks[0] | dataset.masks[1]).nonzero()[0]
    rows = dataset.rows.analysed(kept % dataset.rows.n_rows)
    design = dataset.design.take(kept)
    columns = [each.values for each in rows.several("score").values()]
    return Subjects(
        dataset.masks[0][kept],
        columns,
        design.mass,
        rows.numbers(np.arange(len(kept))),
        cluster_labels(rows),
        rows.account.cluster,
    )


def label_notes(first: AnalysedTable, test: AnalysedTable) -> Iterator[str]:
    """Say where the test table's classes or groups are not those of the first table."""
    for side in ("positive", "negative"):
        one, other = (getattr(each.sample, side) for each in (first, test))
        if name_key(one) != name_key(other):
            yield (
                f"The {side} class is {other!r} in the test table, but {one!r} in the first. "
                "Check that they mean the same."
            )
    for column, groups in test.group_sizes.items():
        if new := [name for name in groups if name not in first.group_sizes[column]]:
            yield f"Only the test table has {column} = {listing(new)}."


def check_other_subjects(
    first: Dataset, test: Dataset, tables: tuple[Reading, Reading]
) -> tuple[str, ...]:
    """Raise `InputError` if the tables share subjects, and return a note if they may."""
    if isinstance(first, MemoryDataset) and isinstance(test, MemoryDataset):
        return check_held_out(
            _subjects(first), _subjects(test), "the cutoffs", "or leave `test` out."
        )
    one, other = (each.options.get("data") for each in tables)
    if one is other or (as_file(one) is not None and as_file(one) == as_file(other)):
        raise InputError("`test` is the table that chose the cutoffs. Give another.", "test")
    return ("The rows were read in parts, so the two tables were not checked for shared subjects.",)
