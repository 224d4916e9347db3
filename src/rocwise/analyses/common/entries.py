"""The estimates of any analysis as one list, and its flat forms: frames, and metrics."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import frame
from rocwise.core.forks import require_polars
from rocwise.render.text import exact

if TYPE_CHECKING:
    from polars import DataFrame

# MLflow takes 250 characters, and this leaves room for an ending such as "_2.p_value".
_LONGEST_METRIC = 230


@dataclass(frozen=True, slots=True)
class Entry:
    """One estimate or one difference, with what tells it from the others: a row of `tidy()`.

    Attributes
    ----------
    measure
        A key of `options.measures.MEASURES`.
    score, against
        The score, model, modality, class or label, or None for an average; and the second of a
        pair. In a difference `between_groups`, `group` is the first and `against` the second.
    sizes
        The positives and the negatives that it rests on.
    at
        The horizon, or else the risk threshold or the cutoff. Net benefit always has its threshold.
    details
        Further columns, such as "reader", without which two rows would be alike. Whatever rests on
        a cutoff has it under "cutoff", and that of a pair's second under "against_cutoff".
    main
        Whether it is one of the few that summaries show, such as the table of subgroups.
    chosen
        Whether it is at a cutoff that was chosen from the same rows, and so is optimistic.
    timed
        Whether `at` is a horizon although there is a cutoff.
    """

    measure: str
    score: str | None
    estimate: Estimate | BareEstimate
    sizes: tuple[int | None, int | None]
    against: str | None = None
    p_value: float | None = None
    at: float | None = None
    by: str | None = None
    group: str | None = None
    sample: str = "data"
    details: Mapping[str, str | float] = field(default_factory=dict)
    between_groups: bool = False
    main: bool = True
    chosen: bool = False
    timed: bool = False

    @property
    def setting(self) -> float | None:
        """`at`, unless it is the cutoff."""
        return self.at if self.timed or self.at != self.details.get("cutoff") else None


class Differing(Protocol):
    """What an entry needs of a pair."""

    @property
    def first(self) -> str: ...

    @property
    def second(self) -> str: ...

    @property
    def difference(self) -> Estimate: ...

    @property
    def p_value(self) -> float | None: ...


def entries_of(
    measure: str,
    estimates: Mapping[str, Estimate | BareEstimate | None],
    pairs: Iterable[Differing],
    sizes: tuple[int | None, int | None],
    **common: Any,
) -> Iterator[Entry]:
    """Yield one measure of several scores on the same rows, then its differences.

    `common` has further fields of `Entry`.
    """
    for name, estimate in estimates.items():
        if estimate is not None:
            yield Entry(measure, name, estimate, sizes, **common)
    for pair in pairs:
        yield Entry(
            measure, pair.first, pair.difference, sizes, pair.second, pair.p_value, **common
        )


def _details(entry: Entry) -> Mapping[str, str | float]:
    return {**entry.details, "between": "groups"} if entry.between_groups else entry.details


def tidy_frame(entries: Sequence[Entry]) -> "DataFrame":
    """Return a row for each entry. The columns of `Entry.details` follow the fixed ones."""
    import polars as pl

    require_polars()
    estimates, details = [x.estimate for x in entries], list(map(_details, entries))

    def column(name: str, owners: Sequence[object], dtype: type[pl.DataType]) -> pl.Series:
        return pl.Series(name, [getattr(each, name) for each in owners], dtype, strict=False)

    def detail(name: str) -> pl.Series:
        values = [each.get(name) for each in details]
        if any(isinstance(value, str) for value in values):
            texts = [x if x is None or isinstance(x, str) else exact(x) for x in values]
            return pl.Series(name, texts, pl.String)
        return pl.Series(name, values, pl.Float64, strict=False)

    keys = ("measure", "score", "against", "by", "group", "sample")
    columns = [
        *(column(name, entries, pl.String) for name in keys),
        column("at", entries, pl.Float64),
        *(column(name, estimates, pl.Float64) for name in ("value", "low", "high", "se")),
        column("p_value", entries, pl.Float64),
        pl.Series("n_positive", [x.sizes[0] for x in entries], pl.Int64),
        pl.Series("n_negative", [x.sizes[1] for x in entries], pl.Int64),
        column("method", estimates, pl.String),
        *map(detail, dict.fromkeys(name for each in details for name in each)),
    ]
    return pl.DataFrame(columns).fill_nan(None)


def summary_frame(
    names: Mapping[str, Sequence[str | None]],
    sizes: Iterable[tuple[int, int]],
    estimates: Collection[Estimate | BareEstimate | None],
    measure: str = "auc",
) -> "DataFrame":
    """Return a row for each curve: the columns that name it, its sizes, and its AUC with limits."""
    import polars as pl

    labels = {key: pl.Series(column, dtype=pl.String) for key, column in names.items()}
    positives, negatives = np.array(list(sizes), np.int64).reshape(-1, 2).T
    ends = {
        key: np.array([getattr(each, end, None) for each in estimates], float)
        for key, end in ((measure, "value"), ("low", "low"), ("high", "high"))
    }
    return frame(labels | {"n_positive": positives, "n_negative": negatives} | ends)


def _metric_name(entry: Entry) -> str:
    """Return a name such as "auc.new_minus_old.sex_F".

    A cutoff is left out, so that runs that chose different ones log under one name.
    """
    score, group = entry.score, entry.group and f"{entry.by}_{entry.group}"
    if entry.between_groups:
        group = f"{group}_minus_{entry.against}"
    elif entry.against is not None:
        score = f"{score}_minus_{entry.against}"
    details = {name: x for name, x in entry.details.items() if not name.endswith("cutoff")}
    parts = [
        entry.measure,
        score,
        None if entry.setting is None else f"at_{exact(entry.setting)}",
        *(f"{name}_{x if isinstance(x, str) else exact(x)}" for name, x in details.items()),
        group,
        None if entry.sample == "data" else entry.sample,
    ]
    return re.sub(r"[^\w.-]+", "_", ".".join(filter(None, parts)))[:_LONGEST_METRIC]


def flat_metrics(entries: Iterable[Entry]) -> dict[str, float]:
    """Return each entry's value, limits and p-value, under names that MLflow accepts."""
    metrics: dict[str, float] = {}
    uses: Counter[str] = Counter()
    for entry in entries:
        name, found = (stem := _metric_name(entry)), entry.estimate
        numbers = {"": found.value, ".low": found.low, ".high": found.high}
        numbers[".p_value"] = entry.p_value
        # MLflow may keep a metric as a file, and some disks ignore letter case.
        while any(uses[(name + ending).casefold()] for ending in numbers):
            uses[stem.casefold()] += 1
            name = f"{stem}_{uses[stem.casefold()]}"
        for ending, number in numbers.items():
            uses[(name + ending).casefold()] += 1
            if number is not None and math.isfinite(number):
                metrics[name + ending] = float(number)
    return metrics
