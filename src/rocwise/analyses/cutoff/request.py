"""The cutoff that a call asks for: a value or a rule, for all scores or for each."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rocwise.analyses.cutoff.choice import best_point, criterion_of, point_at
from rocwise.analyses.cutoff.operating_point import OperatingPoint, TableOptions
from rocwise.core.errors import InputError, check_among, listing
from rocwise.core.scale import Cutoff, as_stored
from rocwise.options.cutoffs import CUTOFF
from rocwise.samples.marker import Marker, cutoff_text
from rocwise.stats.cutoffs.choice import Criterion


def of_score(given: Any, score: str) -> Any:
    """Return a score's part of an option that is for all scores, or a mapping by score."""
    if not isinstance(given, Mapping):
        return given
    return next((value for name, value in given.items() if str(name) == score), None)


def check_scores(option: str, given: object, scores: Collection[str]) -> None:
    """Refuse a mapping by score that names something else."""
    if isinstance(given, Mapping):
        check_among(option, sorted(map(str, given)), scores, "scores")


def outside_range(marker: Marker, value: Cutoff) -> str | None:
    """Return the words that say so, if a number lies beyond all values of a score."""
    if marker.scale.order is not None or isinstance(value, str):
        return None
    ends = marker.end_keys
    low, high = sorted(marker.scale.to_scores(ends).tolist())
    if low <= as_stored(marker.scale.position(value), ends.dtype) <= high:
        return None
    names = marker.name_cutoffs(ends[::-1] if marker.scale.direction == "higher" else ends)
    return f"outside the range of {marker.name} ({' to '.join(map(cutoff_text, names))})"


def check_shared(option: str, value: Cutoff, markers: Sequence[Marker]) -> None:
    """Refuse one number for several scores, unless it lies in the range of each."""
    for marker in markers if len(markers) > 1 else ():
        if outside := outside_range(marker, value):
            raise InputError(
                f"`{option}` has {cutoff_text(value)} for every score, but that lies {outside}. "
                f"Give each score its own, as in {marker.name}=VALUE.",
                option,
            )


def _is_rule(cutoff: object) -> bool:
    return cutoff is None or (isinstance(cutoff, str) and cutoff in CUTOFF.choices)


@dataclass(frozen=True)
class CutoffRequest:
    """The options that give or choose a cutoff. A score that a mapping omits gets the default rule.

    The minimums and the cost apply to the scores whose cutoff is chosen.
    """

    scores: Sequence[str]
    cutoff: Cutoff | Mapping[str, Cutoff] | None = None
    min_sensitivity: float | None = None
    min_specificity: float | None = None
    cost_ratio: float | None = None
    prevalence: float | None = None

    def __post_init__(self) -> None:
        """Check the options against each other now, before a large file is read."""
        check_scores("cutoff", self.cutoff, self.scores)
        if self._steers_choice and not self.chooses:
            raise InputError(
                "`min_sensitivity`, `min_specificity` and `cost_ratio` choose a cutoff, but one is "
                "given. Leave out one or the other.",
                "cutoff",
            )
        for score in self.scores:
            self.criterion(score)

    @property
    def _steers_choice(self) -> bool:
        return (self.min_sensitivity, self.min_specificity, self.cost_ratio) != (None,) * 3

    @property
    def is_stated(self) -> bool:
        """Whether the call says anything about the cutoff."""
        return self.cutoff is not None or self._steers_choice

    @property
    def chooses(self) -> bool:
        """Whether any cutoff is chosen from the data."""
        return any(_is_rule(of_score(self.cutoff, score)) for score in self.scores)

    def criterion(self, score: str) -> Criterion | None:
        """Return how to choose a score's cutoff, or None if it was given."""
        rule, cost = of_score(self.cutoff, score), self.cost_ratio
        if not _is_rule(rule):
            return None
        if cost is not None and rule not in (None, "cost"):
            rules = [of_score(self.cutoff, each) for each in self.scores]
            cost = None if None in rules or "cost" in rules else cost
        return criterion_of(rule, self.min_sensitivity, self.min_specificity, cost, self.prevalence)

    def given(self, marker: Marker) -> Cutoff:
        """Return the cutoff of a score that has no `criterion`, with text read as a number."""
        cutoff: Cutoff = of_score(self.cutoff, marker.name)
        scale = marker.scale
        if scale.order is not None or cutoff in list(scale.limits.values()):
            return cutoff
        if not isinstance(cutoff, str):
            return scale.position(cutoff)
        for number in (int, float):
            with suppress(ValueError):
                return scale.position(number(cutoff))
        named = f" Before =, name one of {listing(self.scores)}." if "=" in cutoff else ""
        raise InputError(
            f"`cutoff` is {cutoff!r}. Give a number, such as 0.5, or a rule: "
            f"{', '.join(CUTOFF.choices)}.{named}",
            "cutoff",
        )

    def check(self, markers: Sequence[Marker]) -> list[str]:
        """Refuse one number that misses any of several scores; return notes on other misses."""
        notes = []
        for marker in (each for each in markers if self.criterion(each.name) is None):
            value = self.given(marker)
            if outside := outside_range(marker, value):
                if not isinstance(self.cutoff, Mapping):
                    check_shared("cutoff", value, markers)
                notes.append(
                    f"The cutoff {cutoff_text(value)} lies {outside}, so every row gets the same "
                    "call. Check its units."
                )
        return notes

    def point(self, marker: Marker, table_options: TableOptions) -> OperatingPoint:
        if (criterion := self.criterion(marker.name)) is None:
            return point_at(marker, self.given(marker), True, table_options)
        return best_point(marker, criterion, table_options)
