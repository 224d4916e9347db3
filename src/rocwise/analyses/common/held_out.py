"""A test table: read as the first table was, and refused if the two share subjects."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import numpy as np

from rocwise.core.arrays import Array, Mask
from rocwise.core.errors import InputError, counted, listing, respell
from rocwise.core.folding import fold
from rocwise.data.column import as_file
from rocwise.data.request import DESIGN, DataOptions, Spec, for_table, named_columns, spec_name
from rocwise.data.rows import CheckedRows
from rocwise.data.tensors import from_tensor
from rocwise.samples.dataset import Dataset
from rocwise.samples.load import load_dataset
from rocwise.stats.models.shared_rows import IDENTIFYING_SHARE, MANY_REPEATS, beyond_chance


class Reading(NamedTuple):
    """The columns to read of a table, and how. A model's `scores` are its predictors."""

    truth: Spec
    scores: Mapping[str, Spec]
    options: DataOptions
    by: Mapping[str, Spec]
    counts: tuple[Spec, Spec] = (None, None)
    stacked: Sequence[str] = ()

    def load(self) -> Dataset:
        return load_dataset(*self[:3], by=self.by, counts=self.counts, stacked=self.stacked)

    def of_test(self, test: Any, of_test: DataOptions, option: str = "scores") -> "Reading":
        """Return how to read the same columns of a table, or of a pair `(truth, option)`."""
        options: dict[str, Any] = {**for_table(self.options, test), **of_test}
        design = [name for name in DESIGN if options.get(name) is not None]
        if isinstance(test, tuple | list):
            others = {"by": bool(self.by), "counts": self.truth is None}
            if lacking := [*design, *filter(others.get, others)]:
                raise InputError(f"Arrays leave no place for {listing(lacking)}. Pass a frame.")
            scores, own = self._of_pair(test, option), cast(DataOptions, options | {"data": None})
            return self._replace(truth=test[0], scores=scores, options=own)

        def column(spec: Spec, name: str) -> Spec:
            return spec if spec is None or isinstance(spec, str | int) else spec_name(spec, name)

        return Reading(
            column(self.truth, "truth"),
            {name: x if isinstance(x, str | int) else name for name, x in self.scores.items()},
            cast(DataOptions, options | {name: column(options[name], name) for name in design}),
            {name: x if isinstance(x, str | int) else name for name, x in self.by.items()},
            (column(self.counts[0], "positive_counts"), column(self.counts[1], "negative_counts")),
            self.stacked,
        )

    def _of_pair(self, test: Sequence[Any], option: str) -> dict[str, Spec]:
        """Match a pair's columns by name. A matrix or a single score is matched by position."""
        table = from_tensor(test[1], option) if len(test) == 2 else None
        given = {} if table is None else named_columns(table, None, option)
        if len(given) != len(self.scores):
            wanted = counted(len(self.scores), option[:-1])
            raise InputError(f"Give (truth, {option}), with {wanted}: {listing(self.scores)}.")
        if isinstance(table, np.ndarray | list | tuple) or (len(given), option) == (1, "scores"):
            return dict(zip(self.scores, given.values(), strict=True))
        if given.keys() != self.scores.keys():
            raise InputError(f"The {option} must be named {listing(map(repr, self.scores))}.")
        return {name: given[name] for name in self.scores}


def options_of_test(test: Any, sheet: str | None, header: int | str | None) -> DataOptions:
    """Return the options that a test table does not take from the first."""
    for name, value, kind in (("test_sheet", sheet, "workbook"), ("test_header", header, "file")):
        if value is not None and as_file(test) is None:
            raise InputError(f"`{name}` needs a {kind} as `test`. Leave it out.", name)
    return {"sheet": sheet} if header is None else {"sheet": sheet, "header": header}


@contextmanager
def in_test_table(*, shares_header: bool = False) -> Iterator[None]:
    """Place errors in the test table, which may have been read with the `header` of the first."""
    try:
        yield
    except InputError as error:
        own = {"sheet": "`test_sheet`", "header": "`test_header`"}
        message = respell(error.marked, own, keep_marks=True)
        if shares_header and error.option is None:
            message += " It was read with the `header` of the first table: set `test_header`."
        option = "test_header" if error.option == "header" else "test"
        raise type(error)(f"In the test table: {message}", option) from None


class Subjects(NamedTuple):
    """The analysed rows of a table, with their `rows` numbers and the names of their clusters."""

    positive: Mask
    columns: Sequence[Array]
    weight: Array | None
    rows: Array
    clusters: set[str]
    cluster: str | None


def cluster_labels(rows: CheckedRows) -> set[str]:
    """Return the clusters of rows that are all analysed, by name."""
    return {fold(label) for each in rows.several("cluster").values() for label in each.labels or ()}


def _whole_rows(subjects: Subjects) -> Array:
    weight = [] if subjects.weight is None else [subjects.weight]
    return _digests([subjects.positive, *subjects.columns, *weight])


def _digests(columns: Sequence[Array]) -> Array:
    """Hash each row, to 7 digits, since saving a table may change the later ones."""
    digests = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        with np.errstate(over="ignore"):
            digests ^= (column.astype(np.float32) + np.float32(0)).view(np.uint32)
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(29)
    return digests


def _rows_identify(training: Subjects, test: Subjects, distinct: Array) -> bool:
    """Say whether either half of the predictors alone tells apart all the `distinct` rows.

    Subjects who agreed in everything by chance would come with some who agree in a half, or in all
    but the outcome. Without any, equal rows are copies, as after oversampling.
    """
    columns = {}
    for own, other in zip(training.columns, test.columns, strict=True):
        values = np.concatenate((own, other))[distinct]
        ranks = np.unique(values, return_inverse=True)[1]
        # A column such as log(x) adds nothing to x.
        columns[min(ranks.tobytes(), (ranks.max() - ranks).tobytes())] = values
    halves = list(columns.values())[::2], list(columns.values())[1::2]
    enough = IDENTIFYING_SHARE * len(distinct)
    return all(half and len(np.unique(_digests(half))) >= enough for half in halves)


def check_held_out(training: Subjects, test: Subjects, trained: str, fix: str) -> tuple[str, ...]:
    """Raise `InputError` if the tables share subjects, and return a note if they may.

    `trained` is what was learnt from the training rows, and `fix` ends the message.
    """
    if shared := sorted(training.clusters & test.clusters):
        raise InputError(
            f"The training and test rows share {counted(len(shared), 'value')} of "
            f"{training.cluster} ({listing(shared)}), which would flatter {trained}. Keep "
            f"each cluster in one table, give different clusters different names, {fix}",
            "test",
        )
    digests = np.concatenate((_whole_rows(training), _whole_rows(test)))
    _, distinct, codes = np.unique(digests, return_index=True, return_inverse=True)
    own, other = np.split(codes, [len(training.rows)])
    counts = [np.bincount(each, minlength=len(distinct)) for each in (own, other)]
    seen = counts[0][other] > 0
    if not seen.any():
        return ()
    found = (
        f"A training row has the same outcome and values as {np.count_nonzero(seen):,} of the "
        f"{len(seen):,} test rows (first row {test.rows[seen.argmax()]})"
    )
    are_copies = _rows_identify(training, test, distinct)
    if (
        np.array_equal(counts[0], counts[1])
        or beyond_chance(*counts)
        or (are_copies and np.count_nonzero(counts[0] + counts[1] > 1) >= MANY_REPEATS)
    ):
        raise InputError(
            f"{found}, which is more than chance explains. Judging on training rows would flatter "
            f"{trained}. Take those rows out of one table, {fix}",
            "test",
        )
    if max(each.max() for each in counts) == 1:
        return (f"{found}, and no row repeats within a table. Check that they are other subjects.",)
    if are_copies:
        return (f"{found}. Check that they are other subjects, and not copies.",)
    return ()
