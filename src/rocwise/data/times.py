"""The length of follow-up, from numbers, durations or dates, in one column or several."""

import re
from collections.abc import Callable, Sequence, Sized
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.arrays import Floats
from rocwise.core.errors import InputError, counted
from rocwise.core.notes import Caution
from rocwise.data.codes import as_floats
from rocwise.data.column import SECONDS_A_DAY, Column, Columns, explaining
from rocwise.data.request import DataRequest, Need, Spec, several, spec_name
from rocwise.data.status import status_doubts, status_from_time

_DAYS = {"hours": 1 / 24, "days": 1, "weeks": 7, "months": 30.4375, "years": 365.25}
_UNIT = re.compile(rf"(\d[\W_]*)?(?<![a-z])({'|'.join(_DAYS)})(?![a-z])")
_LONGEST_YEARS = 100


def stated_unit(column: str) -> str:
    """Return the unit that a column's name states, or else "". "5 years" states a length."""
    units = [unit for number, unit in _UNIT.findall(column.lower()) if not number]
    return units[0] if len(units) == 1 else ""


def _written(seconds: float) -> str:
    return str(np.datetime_as_string(np.datetime64(int(seconds), "s"), "auto"))


def _first_filled(columns: Sequence[Column], table: Columns, notes: list[str]) -> Column:
    if len(columns) == 1:
        return columns[0]
    values = as_floats(columns[0])
    for column in columns[1:]:
        further = as_floats(column)
        if (later := further > values).any():
            notes.append(
                Caution(
                    f"In {counted(int(later.sum()), 'row')} (first in {table.place(later)}), "
                    f"{column.name} is later than the time that was used, which is the first that "
                    "is filled. Check that the column of the event comes first in `time`."
                )
            )
        values = np.where(np.isnan(values), further, values)
    return Column(" or ".join(each.name for each in columns), values, unit=columns[0].unit)


class TimeColumns(NamedTuple):
    """The names of the columns behind a length of follow-up: its ends, and any date of entry."""

    ends: Sequence[str]
    start: Sequence[str] = ()

    def title(self, printed: Callable[[str], str] = str) -> str:
        ends = " or ".join(map(printed, self.ends))
        ends = f"({ends})" if self.start and self.ends[1:] else ends
        return " - ".join([ends, *map(printed, self.start)])


class Timing(NamedTuple):
    """The options that give the length of follow-up."""

    time: Any
    start: Spec = None
    time_unit: str | None = None
    date_order: str | None = None

    def needs(self, data: Any) -> list[Need]:
        if self.date_order is not None and self.start is None:
            raise InputError("`date_order` is for dates. Set `start` to those of entry.", "start")
        specs = [self.time]
        if isinstance(self.time, list | tuple) and all(
            data is not None if isinstance(each, str) else isinstance(each, Sized)
            for each in self.time
        ):
            specs = list(self.time) or [None]
        names = [spec_name(x, f"time {at}") if specs[1:] else None for at, x in enumerate(specs, 1)]
        times = [Need("time", "time", *each) for each in zip(specs, names, strict=True)]
        if self.start is None:
            return times
        return [Need("start", "date", self.start), *(x._replace(role="date") for x in times)]

    def joined(self, request: DataRequest, table: Columns) -> tuple[DataRequest, Columns]:
        """Replace the columns of `needs` by one of lengths, in the unit of the horizons."""
        places = [at for at, need in enumerate(request.needs) if need.option in ("start", "time")]
        first, end, notes = places[0], places[-1] + 1, list(table.notes)
        before, ends = list(table.columns[:first]), table.columns[first:end]
        sources, lengths = TimeColumns([each.name for each in ends]), ends
        if self.start is not None:
            sources = TimeColumns(sources.ends[1:], sources.ends[:1])
            with explaining(table.assumed):
                entry, *ends = self._dates(ends, table)
            days = _days_between(entry, _first_filled(ends, table, notes), table, notes)
            lengths = [Column(sources.title(), days, unit="days")]
        for at, need in enumerate(request.needs):
            if need.role != "status":
                continue
            if ends[1:] and need.is_named and before[at].name == ends[0].name:
                before[at] = status_from_time(before[at], ends[0], table)
            else:
                named = [*several(request.options.get("positive")), *several(need.censored)]
                notes += status_doubts(before[at], named, ends, table)
        units = [each.unit or stated_unit(each.name) for each in lengths]
        known = next(filter(None, units), "")
        unit = self.time_unit or known
        converted = [
            _converted(column, own or known or unit, unit, notes)
            for column, own in zip(lengths, units, strict=True)
        ]
        time = _first_filled(converted, table, notes)
        needs = [
            *request.needs[:first],
            Need("time", "time", sources, time.name),
            *request.needs[end:],
        ]
        columns = [*before, time, *table.columns[end:]]
        return replace(request, needs=needs), replace(table, columns=columns, notes=notes)

    def _dates(self, columns: Sequence[Column], table: Columns) -> list[Column]:
        from rocwise.data.dates import read_dates

        dates, zoned = [], set()
        for at, column in enumerate(columns):
            seconds, own = read_dates(column, table, "time" if at else "start", self.date_order)
            dates.append(Column(column.name, seconds))
            zoned |= own
        if len(zoned) > 1:
            raise InputError(
                f"Only some dates of {' and '.join(each.name for each in dates)} have a time zone. "
                "Give one to all, or to none.",
                "start",
            )
        return dates


def _days_between(entry: Column, end: Column, table: Columns, notes: list[str]) -> Floats:
    days: Floats = (end.values - entry.values) / SECONDS_A_DAY
    if (early := days < 0).any():
        exited, entered = (_written(each.values[early.argmax()]) for each in (end, entry))
        raise InputError(
            f"{end.name} is before {entry.name} in {counted(int(early.sum()), 'row')} (first in "
            f"{table.place(early)}, read as {exited} and {entered}). Correct the dates. `start` "
            "holds those of entry, and `time` those of exit.",
            "start",
        )
    if (long := days > _LONGEST_YEARS * _DAYS["years"]).any():
        notes.append(
            Caution(
                f"Follow-up is over {_LONGEST_YEARS} years in {table.place(long)}. If a date "
                "there stands for a missing one, leave it blank."
            )
        )
    return days


def _converted(column: Column, own: str, unit: str, notes: list[str]) -> Column:
    if own == unit:
        return replace(column, unit=unit)
    note = (
        f"{column.name} was converted from {own} to {unit}, with 365.25 days or 12 months to a "
        "year."
    )
    notes.append(
        note if column.unit else Caution(f"{note} Only its name says that it is in {own}.")
    )
    return Column(column.name, as_floats(column) * _DAYS[own] / _DAYS[unit], unit=unit)
