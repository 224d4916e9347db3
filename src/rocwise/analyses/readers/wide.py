"""A wide sheet: which reader and modality each column of ratings is of, by its name."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rocwise.core.errors import InputError, listing
from rocwise.core.folding import fold
from rocwise.core.notes import Caution
from rocwise.data.checks import CheckedColumn
from rocwise.data.load import column_names
from rocwise.data.names import name_key
from rocwise.data.request import DataRequest, Spec, named_scores

_FIELD = re.compile(r"\{(reader|modality)\}")
# A column's reader and modality, or whichever of the two the pattern has.
Heading = Mapping[str, str]


class WideColumns(NamedTuple):
    """The columns of ratings by name. `fields` are those of the pattern."""

    specs: Mapping[str, Spec]
    headings: Mapping[str, Heading]
    fields: Sequence[str]
    notes: Sequence[str]


def _headings(pattern: str, names: Collection[str], field: str) -> dict[str, Heading]:
    """Return those of the names that match. `field` is the expression for the first field."""
    first, *rest = _FIELD.split(" ".join(pattern.split()))
    expression = re.escape(first)
    for name, after, text in zip(rest[::2], rest[1::2], (field, ".+"), strict=False):
        expression += f"(?P<{name}>{text}){re.escape(after)}"
    matches = {x: re.fullmatch(expression, " ".join(x.split()), re.IGNORECASE) for x in names}
    return {
        name: {key: text.strip() for key, text in match.groupdict().items()}
        for name, match in matches.items()
        if match
    }


def _grid(headings: Mapping[str, Heading], standalone: Any) -> tuple[list[int], list[Heading]]:
    """Return the number of labels of each field, and the cells that no column fills."""
    people = [x for x in headings.values() if not _is_algorithm(x, standalone)]
    fields = list(people[0]) if people else []
    labels = [{fold(each[name]): each[name] for each in people} for name in fields]
    filled = {tuple(map(fold, each.values())) for each in people}
    lacking: list[Heading] = [
        {name: own[key] for name, own, key in zip(fields, labels, cell, strict=True)}
        for cell in product(*labels)
        if cell not in filled
    ]
    return list(map(len, labels)), lacking


def _is_algorithm(heading: Heading, standalone: Any) -> bool:
    return standalone is not None and fold(heading.get("reader", "")) == fold(standalone)


def _one_split(pattern: str, names: Collection[str], standalone: Any) -> dict[str, Heading]:
    """Split names such as dr_lee_CT at the first or last mark, whichever alone gives a grid."""
    first, last = (_headings(pattern, names, field) for field in (".+?", ".+"))
    if first == last:
        return first
    grids = ((each, *_grid(each, standalone)) for each in (first, last))
    full = [each for each, sizes, lacking in grids if min(sizes, default=0) > 1 and not lacking]
    if len(full) != 1:
        name = next(each for each in first if first[each] != last[each])
        raise InputError(
            f"`wide` can split the column {name!r} in two ways: its reader may be "
            f"{first[name]['reader']!r} or {last[name]['reader']!r}. If it holds no ratings, list "
            "those that do in `score`. Otherwise rename the columns so that the pattern fits once.",
            "wide",
        )
    return full[0]


def wide_columns(pattern: str, score: Any, others: DataRequest, standalone: Any) -> WideColumns:
    """Return the columns that `score` lists or, without it, all unused ones that match."""
    fields = _FIELD.findall(pattern)
    for field in ("reader", "modality"):
        has_column = any(need.option == field for need in others.needs)
        if field in fields and has_column:
            raise InputError(f"`wide` reads the {field} from the names. Omit `{field}`.", field)
        if field == "reader" and field not in fields and not has_column:
            raise InputError("Put {reader} in `wide`, or name its column in `reader`.", "wide")
    specs: Mapping[str, Spec]
    if score is not None:
        specs = named_scores(score, others.data, "score")
    else:
        used = {name_key(str(need.spec)) for need in others.all_needs if need.is_named}
        names = column_names(others, "A reader study")
        specs = {name: name for name in names if name and name_key(name) not in used}
    # An algorithm's one column may be called just by its name.
    alone = [x for x in specs if "reader" in fields and _is_algorithm({"reader": x}, standalone)]
    headings = _one_split(pattern, [x for x in specs if x not in alone], standalone)
    strays = [x for x in specs if x not in headings and x not in alone]
    if not headings or (strays and score is not None):
        raise InputError(
            f"`wide` is {pattern!r}, which does not fit the columns {listing(map(repr, strays))}. "
            "Write it as the names are, such as {reader}_{modality} for R1_aided.",
            "wide",
        )
    notes = []
    if score is None and (lacking := _grid(headings, standalone)[1]):
        raise InputError(
            f"The columns that fit `wide` are {listing(map(repr, headings), 30)}, and they are no "
            f"full grid: reader {lacking[0]['reader']!r} has none with modality "
            f"{lacking[0]['modality']!r}. List the columns of ratings in `score`.",
            "score",
        )
    if score is None and _FIELD.fullmatch(pattern.strip()):
        notes.append(
            Caution(
                f"Every other column is taken as ratings: {listing(headings, 30)}. If some are "
                "not, list the right ones in `score`."
            )
        )
    headings |= {name: dict.fromkeys(fields, name) for name in alone}
    return WideColumns({name: specs[name] for name in headings}, headings, fields, notes)


def refuse_unlike(columns: Mapping[str, CheckedColumn], standalone: Any) -> None:
    """Refuse a column that would count as a reader by its name, but holds ids or ages."""
    ratings = {
        name: values.astype(float)
        for name, x in columns.items()
        if len(values := x.values if x.missing is None else x.values[~x.missing])
        and (standalone is None or fold(standalone) not in fold(name))
    }
    if len(ratings) < 3:
        return
    low, high = np.median([(each.min(), each.max()) for each in ratings.values()], axis=0)
    ids = [
        name
        for name, each in ratings.items()
        if len(each) > 3 and np.array_equal(np.sort(each), each.min() + np.arange(len(each)))
    ]
    for name, each in ratings.items():
        is_id = name in ids and 2 * len(ids) < len(ratings)
        if is_id or np.mean((each < low) | (each > high)) > 0.5:
            raise InputError(
                f"The column {name!r} fits `wide`, but it {'counts' if is_id else 'runs'} from "
                f"{each.min():g} to {each.max():g}, unlike the others. List the readers' columns "
                "in `score`.",
                "score",
            )
