"""The rows of a comparison's `tidy()`."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.entries import Entry, entries_of
from rocwise.analyses.compare.wording import (
    MeanWithin,
)
from rocwise.analyses.differences.at_cutoff import (
    CLASS_RATES,
    RATE_LABELS,
)
from rocwise.analyses.differences.measures import NamedMeasure, entry_key
from rocwise.analyses.differences.pairs import Pair

if TYPE_CHECKING:
    from rocwise.analyses.compare.result import Comparison


def _at(found: "Comparison", chosen: Collection[str], first: str, *second: str) -> dict[str, Any]:
    """Return the fields of an entry at the cutoff of a curve, or at those of two."""
    cutoff, names = found.operating_points[first].cutoff, (first, *second)
    details = {"cutoff": cutoff}
    if second and found.paired:
        details["against_cutoff"] = found.operating_points[second[0]].cutoff
    return {
        "at": None if isinstance(cutoff, str) else cutoff,
        "details": details,
        "chosen": any(found.curves[name].score in chosen for name in names),
    }


def curve_entries(
    found: "Comparison",
    pairs: Sequence[Pair],
    measure: NamedMeasure | None,
    chosen: Collection[str],
    sizes: tuple[int, int],
) -> Iterator[Entry]:
    """Yield the entries of the curves and their pairs, each under its name as the score."""
    key, details = entry_key(measure)
    if isinstance(measure, MeanWithin):
        key, details = "auc", {"within": measure.grouped.within}
    yield from entries_of(key, found.estimates, pairs, sizes, details=details)
    if key != "auc":
        yield from entries_of("auc", found.aucs, (), sizes, main=False)
    for rate in RATE_LABELS:
        main = rate in CLASS_RATES
        for name, point in found.operating_points.items():
            own = {name: getattr(point, rate)}
            yield from entries_of(rate, own, (), sizes, main=main, **_at(found, chosen, name))
        for pair in pairs:
            if pair.at_cutoff and (gap := pair.at_cutoff[rate]):
                common = _at(found, chosen, pair.first, pair.second)
                yield from entries_of(rate, {}, [gap], sizes, main=main, **common)
