"""How follow-up ended: a status made from the time of the event, or checked for slips."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from rocwise.core.errors import InputError, counted
from rocwise.core.folding import fold
from rocwise.core.notes import Caution
from rocwise.data.checks import MOST_STATUSES
from rocwise.data.codes import as_floats
from rocwise.data.column import Column, Columns
from rocwise.data.labels import Label, distinct_in, labels_of, named_keys, rows_with
from rocwise.data.names import MISSING_WORDS

# A label in more rows than this is taken as meant.
_MOST_MISTYPED = 2
_NO_EVENT = re.compile(r"\b(lost|ltfu|withdr[ae]w|censor|drop(ped)?.?out|emigrat|moved|alive)")


def status_from_time(cells: Column, event: Column, table: Columns) -> Column:
    """Return the status of a table that only has the time of the event: yes where it is filled."""
    if cells.coded is not None and cells.coded.any():
        raise InputError(
            f"{cells.name} has a `missing_code` in {table.place(cells.coded)}, which may mean no "
            "event or one at an unknown time. Leave it blank for no event, or add a column for "
            "the status.",
            "truth",
        )
    return Column(cells.name, np.isfinite(as_floats(event)).astype(np.uint8), labels=["no", "yes"])


def _mistyped(
    status: Column, labels: Mapping[str, Label], named: Sequence[Any], table: Columns
) -> Iterator[str]:
    """Refuse or warn of a competing event that is spelled nearly as the event or the censored."""
    words = {key: x for x in named if (key := fold(x)) in labels and key[:1].isalpha()}
    for key in sorted(labels.keys() - words.keys() - MISSING_WORDS):
        is_same = key.rstrip(".,;: ") in words
        close = get_close_matches(key.rstrip(".,;: "), words, 1, 0.75)
        if close and (is_same or labels[key].n_rows <= _MOST_MISTYPED):
            text = (
                f"{status.name} is {labels[key].text!r} in "
                f"{table.place(rows_with(status, [labels[key]]))}, which counts as a competing "
                f"event. If it means {words[close[0]]!r}, correct it, or name it too."
            )
            if is_same:
                raise InputError(text, "truth")
            yield Caution(text)


def _likely_censored(
    status: Column, labels: Mapping[str, Label], named: Sequence[Any]
) -> Iterator[str]:
    """Warn of a competing event whose label says that follow-up merely ended."""
    for key in sorted(labels.keys() - set(named_keys(named, labels, status.aliases))):
        if _NO_EVENT.search(key):
            yield Caution(
                f"{status.name} is {labels[key].text!r} in {counted(labels[key].n_rows, 'row')}, "
                "which counts as a competing event, and so lowers the risk of the event. If "
                "follow-up merely ended, add it to `censored`."
            )


def _odd_times(
    status: Column, labels: Mapping[str, Label], ends: Sequence[Column], table: Columns
) -> Iterator[str]:
    """Warn where a status takes its time from another column than it mostly does."""
    filled = np.array([~np.isnan(as_floats(each)) for each in ends])
    source, has_time = filled.argmax(axis=0), filled.any(axis=0)
    for label in labels.values():
        own = rows_with(status, [label]) & has_time
        usual = int(np.bincount(source[own], minlength=1).argmax())
        if (odd := own & (source != usual)).any():
            yield Caution(
                f"Where {status.name} is {label.text!r}, the time is mostly that of "
                f"{ends[usual].name}, but in {counted(int(odd.sum()), 'row')} (first in "
                f"{table.place(odd)}) it is that of {ends[source[odd.argmax()]].name}. Check "
                "their status and time."
            )


def status_doubts(
    status: Column, named: Sequence[Any], ends: Sequence[Column], table: Columns
) -> Iterator[str]:
    """Yield warnings, given the labels of the event and the censored, and the columns of time."""
    if status.labels is None and not ends[1:]:
        return
    if len((found := distinct_in(status))[0]) <= MOST_STATUSES:
        labels = labels_of(status, found)
        yield from _mistyped(status, labels, named, table)
        yield from _likely_censored(status, labels, named)
        if ends[1:]:
            yield from _odd_times(status, labels, ends, table)
