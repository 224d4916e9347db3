"""The table of differences, for any measures and pairs."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from rocwise.analyses.common.estimate import with_interval
from rocwise.analyses.differences.at_cutoff import RATE_LABELS
from rocwise.document import Cell, PValue, Table, subheading

if TYPE_CHECKING:
    from rocwise.analyses.differences.pairs import Pair


class DifferenceRow(NamedTuple):
    """`subject` is such as "new minus old". A difference that does not exist has no `pair`."""

    subject: str
    measure: str
    pair: "Pair | None"


def _subject(pair: "Pair", name: Callable[[str], str]) -> str:
    return f"{name(pair.first)} minus {name(pair.second)}"


def pair_rows(
    pairs: Iterable["Pair"], name: Callable[[str], str] = str, label: str | None = None
) -> Iterator[DifferenceRow]:
    """Yield each pair's own difference. `name` gives the printed name of a score or group."""
    return (DifferenceRow(_subject(pair, name), label or pair.label, pair) for pair in pairs)


def rate_rows(pairs: Iterable["Pair"], name: Callable[[str], str] = str) -> Iterator[DifferenceRow]:
    """Yield the differences in rates of those pairs that have cutoffs."""
    for pair in pairs:
        for rate, each in (pair.at_cutoff or {}).items():
            yield DifferenceRow(_subject(pair, name), RATE_LABELS[rate], each)


def differences_table(rows: Iterable[tuple[str, str, "Pair | None"]], footnote: str = "") -> Table:
    """Return a row for each pair or, if there are several measures, for each of them under it."""
    subjects: dict[str, list[tuple[str, Pair | None]]] = {}
    for subject, measure, pair in rows:
        subjects.setdefault(subject, []).append((measure, pair))
    every = [row for own in subjects.values() for row in own]
    measures, pairs = {measure for measure, _ in every}, [pair for _, pair in every if pair]
    several = len(measures) > 1
    difference = "Difference" if several else f"Difference in {every[0][0]}"
    headings = ["Measure" if several else "Pair"]
    headings += [with_interval(difference, pairs[0].difference.level), "p"]
    if adjusted := any(pair.adjusted_p_value != pair.p_value for pair in pairs):
        headings.append("Holm p")
    if judged := any(pair.own_verdict for pair in pairs):
        headings.append("Verdict")

    def cells(measure: str, pair: "Pair | None") -> list[Cell]:
        if pair is None:
            return [None] * (len(headings) - 1)
        row: list[Cell] = [pair.difference.to_cell(), PValue(pair.p_value)]
        if adjusted:
            row.append(PValue(pair.adjusted_p_value))
        if judged:
            on = pair.label if several else measure
            row.append(f"{pair.own_verdict} in {on}" if pair.own_verdict else "")
        return row

    table: list[list[Cell]] = []
    for subject, own in subjects.items():
        if several:
            table.append(subheading(subject, len(headings)))
        for measure, pair in own:
            start = measure[0].upper() + measure[1:] if several else subject
            table.append([start, *cells(measure, pair)])
    if several and adjusted:
        footnote = f"Holm's adjustment is over the pairs of one measure. {footnote}".rstrip()
    return Table(headings, table, footnote)
