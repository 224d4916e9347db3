"""The table of the subjects' characteristics by outcome."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.common.names import Names
from rocwise.core.arrays import Array, Floats
from rocwise.data.checks import CENSORED, COMPETING, EVENT, CheckedColumn
from rocwise.data.request import Need, named_scores, needs_of
from rocwise.data.rows import CheckedRows
from rocwise.document import Cell, Section, Table, subheading
from rocwise.render.text import number

METHODS = (
    "Characteristics are given as counts with percentages of those who have a value, or as the "
    "mean with its standard deviation and the median with the quartiles. A missing one excluded "
    "nobody."
)
# What is known of one column among the subjects with one outcome.
Summary = Mapping[str, Any]


def describe_needs(describe: Any, data: Any) -> list[Need]:
    if describe is None or (isinstance(describe, list | tuple) and not describe):
        return []
    return needs_of("describe", "description", named_scores(describe, data, "describe"))


def _quartiles(values: Floats, counts: Array) -> list[float]:
    """Interpolate between order statistics, as NumPy and R do on the repeated values."""
    order, places = values.argsort(), (counts.sum() - 1) * np.array([0.25, 0.5, 0.75])
    ends = counts[order].cumsum()
    low, high = (values[order[ends.searchsorted(f(places), "right")]] for f in (np.floor, np.ceil))
    return [float(each) for each in low + (high - low) * (places % 1)]


def _summary(column: CheckedColumn, subjects: Array) -> Summary:
    known = column.values >= 0 if column.labels is not None else ~np.isnan(column.values)
    values, counts = column.values[known], subjects[known]
    n = int(counts.sum())
    found: dict[str, Any] = {"n": n, "n_missing": int(subjects.sum()) - n}
    if column.labels is not None:
        totals = np.bincount(values, counts, len(column.labels)).astype(int).tolist()
        return found | {"counts": dict(zip(column.labels, totals, strict=True))}
    if not n:
        return found | dict.fromkeys(("mean", "sd", "q1", "median", "q3"))
    mean = float(np.average(values, weights=counts))
    sd = float(np.sqrt((counts * (values - mean) ** 2).sum() / (n - 1))) if n > 1 else None
    quartiles = zip(("q1", "median", "q3"), _quartiles(values, counts), strict=True)
    return found | {"mean": mean, "sd": sd, **dict(quartiles)}


def _share(count: int, total: int) -> str:
    return f"{count:,} ({100 * count / total:.1f}%)" if total else "0"


def _rows(column: str, own: list[Summary], names: Names) -> Iterator[list[Cell]]:
    whole = own[0]
    for label, count in whole.get("counts", {}).items():
        if count:
            yield [names.label(column, label), *(_share(x["counts"][label], x["n"]) for x in own)]
    if whole.get("mean") is not None:
        # Three digits of the spread, and at least those of a whole number.
        decimals = max(0, 2 - int(np.floor(np.log10(whole["sd"] or 1))))
        texts = [{key: number(value, decimals) for key, value in x.items()} for x in own]
        for label, form in (
            ("Mean (SD)", "{mean} ({sd})"),
            ("Median (IQR)", "{median} ({q1} to {q3})"),
        ):
            yield [
                label,
                *(form.format(**t) if x["n"] else None for x, t in zip(own, texts, strict=True)),
            ]
    if whole["n_missing"]:
        yield ["Missing", *(f"{each['n_missing']:,}" for each in own)]


class Characteristics(NamedTuple):
    """`columns` has a summary of all subjects, and then one for each of the `outcomes`."""

    truth: str
    outcomes: Mapping[str, int]
    columns: Mapping[str, list[Summary]]
    footnote: str

    @classmethod
    def of(cls, loaded: CheckedRows) -> "Characteristics":
        rows = loaded.analysed()
        footnote = " Sampling weights are not applied." if rows.account.sample_weight else ""
        if rows.account.cluster:
            footnote += " Each row counts, also where a cluster has several."
        if rows.several("truth"):
            truth, frequency = rows["truth"], rows.design.frequency
            labels, each_row = truth.labels or (), 1 if frequency is None else frequency
            classes = {
                labels[code]: own * each_row
                for code in (EVENT, COMPETING, CENSORED)
                if (own := truth.values == code).any()
            }
            footnote += " The outcome is that at the end of follow-up." if labels[2:] else ""
        else:
            classes = {x.name: x.values for x in (rows["positive_counts"], rows["negative_counts"])}
        subjects = [np.sum(list(classes.values()), axis=0), *classes.values()]
        return cls(
            truth.name if rows.several("truth") else "",
            {label: int(each.sum()) for label, each in classes.items()},
            {
                name: [_summary(column, each) for each in subjects]
                for name, column in rows.several("describe").items()
            },
            footnote,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {"all": whole, "by_outcome": dict(zip(self.outcomes, parts, strict=True))}
            for name, (whole, *parts) in self.columns.items()
        }

    def section(self, names: Names, table_name: str) -> Section:
        headings = ["", "All"]
        for label in self.outcomes:
            name = names.label(self.truth, label) or "blank"
            column = f"{names.short(self.truth)}: " if self.truth and name == label else ""
            headings.append(column + name)
        sizes = sum(self.outcomes.values()), *self.outcomes.values()
        rows: list[list[Cell]] = [["n", *(f"{size:,}" for size in sizes)]]
        for column, own in self.columns.items():
            rows += [subheading(names.heading(column), len(headings)), *_rows(column, own, names)]
        footnote = "Percentages are of those with a value. IQR, first to third quartile."
        table = Table(headings, rows, footnote + self.footnote)
        where = f" in the {table_name.lower()} set" if table_name else ""
        return Section(f"Characteristics by outcome{where}", [table])
