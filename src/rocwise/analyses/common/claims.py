"""Goals and margins, judged on the entries of any result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import BareEstimate, Estimate
from rocwise.analyses.common.result import INTERNAL, Result
from rocwise.core.errors import InputError, listing
from rocwise.data.names import NO_GROUP
from rocwise.document import Document, Facts, Section
from rocwise.options.measures import MEASURES
from rocwise.stats.inference.settling import rounded_size

Goal: TypeAlias = Mapping[str, float] | None
Margin: TypeAlias = float | Mapping[str, float] | None

MET, NOT_MET, INCONCLUSIVE = "met", "not met", "inconclusive"
CLASS_RATES = ("sensitivity", "specificity")
PROPORTIONS = (*CLASS_RATES, "ppv", "npv")
# These do not exist where nobody is called positive, or negative. A claim on one still does.
_SOMETIMES_UNDEFINED = ("ppv", "npv", "lr_positive", "lr_negative")
# The details that say which form of a measure an entry has. Any other, but for a cutoff, marks a
# side result, such as one reader's or the end of a grey zone.
_DEFINING = {"specificity", "sensitivity", "within", "range", "form"}
_CUTOFFS = {"cutoff", "against_cutoff"}


@dataclass(frozen=True, repr=False, kw_only=True)
class Claim(Result):
    """A goal or a margin, with its verdict.

    Attributes
    ----------
    measure, score, against, by, group, sample, at
        As in `tidy()`. `against` is None for a goal, and `group` is None for all rows.
    bound
        What the interval must clear: the goal, or the margin with the sign of a loss.
    estimate
        The measure, or first minus second. None where the data give none.
    verdict
        "met" if the whole interval is on the better side of `bound`, "not met" if it is on the
        other, and otherwise "inconclusive".
    positives_needed, negatives_needed
        For an inconclusive claim, roughly how many in all would settle it, where that can be said.
    """

    measure: str
    score: str | None
    against: str | None
    by: str | None
    group: str | None
    sample: str
    at: float | None
    bound: float
    estimate: Estimate | BareEstimate | None
    verdict: str
    positives_needed: int | None = None
    negatives_needed: int | None = None
    # How many times larger a study would settle it.
    growth: float | None = field(default=None, metadata=INTERNAL)
    # Its row of `tidy()` or, if it has no estimate, a like row with its score and group.
    entry: Entry = field(compare=False, metadata=INTERNAL)

    def to_document(self) -> Document:
        names = ("measure", "score", "against", "group", "at", "bound", "verdict")
        facts = [(name.capitalize(), x) for name in names if (x := getattr(self, name)) is not None]
        facts.append(("Estimate", self.estimate and self.estimate.to_cell()))
        return Document(title="", sections=[Section("", [Facts(facts)])])


class Scope(NamedTuple):
    """What claims need to know of a result, beyond its entries.

    Attributes
    ----------
    groups
        The column and label of every subgroup, also of those that have no entries.
    pairs
        What a margin is for, if not the first score against each other one.
    between_groups
        Whether a margin is for each pair of `groups`.
    yes_no
        The scores with two values. Their cutoff is no choice.
    nearly_yes_no
        Those that would have two values but for what may be slips.
    """

    groups: Sequence[tuple[str, str]] = ()
    pairs: Sequence[tuple[str, str]] | None = None
    between_groups: bool = False
    yes_no: frozenset[str] = frozenset()
    nearly_yes_no: frozenset[str] = frozenset()


class _Subject(NamedTuple):
    score: str | None
    against: str | None = None
    by: str | None = None
    group: str | None = None
    between_groups: bool = False

    @property
    def scores(self) -> set[str | None]:
        is_alone = self.between_groups or self.against is None
        return {self.score} if is_alone else {self.score, self.against}


def verdict_of(low: float, high: float, bound: float, better: str | None = "higher") -> str:
    """Return the verdict on an interval that is claimed to lie on the better side of `bound`."""
    if low <= bound <= high or not low <= high:
        return INCONCLUSIVE
    return MET if (low > bound) == (better == "higher") else NOT_MET


def bare(margin: Margin) -> float | None:
    """Return a margin that names no measure, which also gives pairs their `verdict`."""
    return None if isinstance(margin, Mapping) else margin


def check_thresholds(arguments: Mapping[str, Any]) -> None:
    """Refuse a claim on net benefit at the thresholds of a whole decision curve."""
    claimed = (arguments.get(option) for option in ("goal", "margin"))
    has_benefit = any(isinstance(each, Mapping) and "net_benefit" in each for each in claimed)
    if has_benefit and arguments.get("thresholds") is None:
        raise InputError(
            "A claim on net benefit is for the risks at which you would act. Set `thresholds`.",
            "thresholds",
        )


def exact_proportions(goal: Goal, options: Mapping[str, Any]) -> bool:
    """Return whether a goal asks for the exact binomial test, on which `plan.goal` rests."""
    independent = options.get("cluster") is None and options.get("sample_weight") is None
    return independent and any(measure in PROPORTIONS for measure in goal or ())


def _form(entry: Entry) -> tuple[Any, ...]:
    """Return what tells apart the entries of one measure, score and group, such as a horizon."""
    details = sorted(item for item in entry.details.items() if item[0] not in _CUTOFFS)
    return entry.setting, *details


def _subject(entry: Entry) -> _Subject:
    return _Subject(entry.score, entry.against, entry.by, entry.group, entry.between_groups)


def _can_be_claimed(entry: Entry) -> bool:
    is_raw = entry.details.get("form", "raw") == "raw"
    is_own = entry.main or (is_raw and entry.details.keys() <= _DEFINING | _CUTOFFS)
    return is_own and MEASURES[entry.measure].better is not None


def _leading(entries: Sequence[Entry]) -> list[Entry]:
    """Return the main entries or, if none is, all."""
    return [each for each in entries if each.main] or [*entries]


class _Judge:
    """Finds the entries that claims are about. A claim that has none is inconclusive."""

    def __init__(self, entries: Sequence[Entry], scope: Scope, each_group: bool) -> None:
        of_test = [each for each in entries if each.sample == "test"]
        entries = list(filter(_can_be_claimed, of_test or entries))
        self.scope, self.found = scope, {(x.measure, _form(x), _subject(x)): x for x in entries}
        self.own = [x for x in entries if x.against is None and x.group is None]
        self.scores = list(dict.fromkeys(x.score for x in _leading(self.own)))
        self.at_cutoff = {x.score for x in self.own if "cutoff" in x.details}
        gaps = [x for x in entries if x.against is not None and x.group is None]
        # The readers that an algorithm is set against have no entry of their own.
        self.at_cutoff |= {x.against for x in gaps if "against_cutoff" in x.details}
        compared = {x.measure for x in gaps}
        # A horizon with too few events for a difference is claimed all the same.
        timed = (x for x in self.own if x.setting is not None)
        self.gaps = [*(x for x in timed if x.main or x.measure in compared), *gaps]
        if scope.between_groups:  # Groups may all be too thin for a difference.
            self.gaps = [x for x in self.own if x.main or x.measure in PROPORTIONS]
        self.places = [(None, None), *(scope.groups if each_group else ())]

    def forms(self, option: str, measure: str, among: Sequence[Entry]) -> list[Entry]:
        """Return an entry for each horizon, threshold or range at which a measure is claimed."""
        like = [x for x in among if x.measure == measure]
        if not like:
            raise self._lacks(option, measure, among)
        if measure in _SOMETIMES_UNDEFINED:
            rates = (x for x in among if x.measure == "sensitivity" and "cutoff" in x.details)
            like = [replace(x, measure=measure, main=False) for x in (*like, *rates)]
        return list({_form(x): x for x in _leading(like)}.values())

    def _lacks(self, option: str, measure: str, among: Sequence[Entry]) -> InputError:
        known = listing(dict.fromkeys(x.measure for x in among), 30) or "none"
        what = "estimate" if option == "goal" else "difference"
        fix = "Claim one of those, or set the option that asks for this measure."
        if measure in PROPORTIONS:
            fix = "Rates need a `cutoff`; `analyze` and `compare` have them all, with differences."
        if measure in CLASS_RATES and self.scope.pairs:
            fix = "Add it to `measure`, or name the measure of `margin`."
        return InputError(
            f"`{option}` has {measure}, but this analysis has no {what} of it. It has {known}. "
            f"{fix}",
            option,
        )

    def pairs(self) -> list[_Subject]:
        if self.scope.between_groups:
            named = (each for each in self.scope.groups if each[1] != NO_GROUP)
            return [
                _Subject(self.scores[0], second, by, first, True)
                for (by, first), (_, second) in combinations(named, 2)
            ]
        against_first = [(self.scores[0], other) for other in self.scores[1:]]
        pairs = self.scope.pairs or against_first
        return [_Subject(*pair, *place) for place in self.places for pair in pairs]

    def bare_forms(self, pair: _Subject) -> list[Entry]:
        """Return what a bare margin is for: the measure compared, and the rates of yes/no tests."""
        scores, curve = pair.scores, [x for x in self.gaps if "cutoff" not in x.details]
        if self.scope.pairs or not curve:  # A reader study's measures were all asked for.
            measures = dict.fromkeys(x.measure for x in self.gaps or self.own[:1])
            return [x for name in measures for x in self.forms("margin", name, self.gaps)]
        own = self.forms("margin", curve[0].measure, curve)
        rates = [x for x in self.gaps if "cutoff" in x.details and x.measure in CLASS_RATES]
        if not pair.between_groups:
            rates = [x for x in rates if {x.score, x.against} == scores]
        if rates and not scores.isdisjoint(self.scope.yes_no):
            is_implied = scores <= self.scope.yes_no and own[0].measure == "auc"
            return [*(() if is_implied and not own[0].details else own), *_leading(rates)]
        if scores <= self.scope.yes_no or scores & self.scope.nearly_yes_no:
            name = min(map(str, scores & self.scope.nearly_yes_no or scores))
            but, fix = " but for a few rows, which may be slips", "Correct any slip"
            if name in self.scope.yes_no:
                but, fix = "", "Use `compare`, which judges both"
            raise InputError(
                f"{name} has two values{but}. So a bare `margin` could hide a loss of sensitivity "
                f"behind a gain in specificity. {fix}, or name the measure, as in auc=0.05.",
                "margin",
            )
        return own

    def _check_cutoffs(self, like: Entry, entry: Entry | None, scores: set[str | None]) -> None:
        if "cutoff" in like.details and (without := scores - self.at_cutoff):
            raise InputError(
                f"A claim on {MEASURES[like.measure].label} needs a cutoff for every score, but "
                f"there is none for {listing(sorted(map(str, without)))}. Set `cutoff`.",
                "cutoff",
            )
        if entry and entry.chosen and not scores <= self.scope.yes_no:
            raise InputError(
                f"A claim on {MEASURES[like.measure].label} needs a cutoff that was fixed "
                "beforehand, but this one was chosen on the same rows, where it looks better than "
                "it is. Give `cutoff` the value that the protocol states. `analyze` can also judge "
                "a chosen one on other subjects, given as `test`.",
                "cutoff",
            )

    def claim(self, like: Entry, subject: _Subject, bound: float) -> Claim:
        entry = self.found.get((like.measure, _form(like), subject))
        self._check_cutoffs(like, entry, subject.scores)
        named = entry or replace(like, **subject._asdict(), at=like.setting, timed=True)
        keys = ("measure", "score", "against", "by", "group", "sample", "at")
        claim = Claim(
            **{key: getattr(named, key) for key in keys},
            bound=bound,
            estimate=entry.estimate if entry and not math.isnan(entry.estimate.value) else None,
            verdict=INCONCLUSIVE,
            entry=named,
        )
        found, kind = claim.estimate, MEASURES[claim.measure]
        if not isinstance(found, Estimate) or not self._shows_anything(named, found):
            return claim
        if (verdict := verdict_of(found.low, found.high, bound, kind.better)) != INCONCLUSIVE:
            return replace(claim, verdict=verdict)
        scale = kind.scale if claim.against is None else "identity"
        growth = found.growth_to_settle(bound, scale)
        m, n = (rounded_size(size, growth) if size and growth else None for size in named.sizes)
        # A rate within one class rests on that class alone.
        alone = claim.measure if "cutoff" in named.details else None
        m, n = None if alone == "specificity" else m, None if alone == "sensitivity" else n
        return replace(claim, growth=growth, positives_needed=m, negatives_needed=n)

    def _shows_anything(self, entry: Entry, found: Estimate) -> bool:
        """An interval with no width shows nothing, unless two scores that vary are the same."""
        if found.low < found.high:
            return True
        if entry.against is None or found.value or self.scope.pairs or entry.between_groups:
            return False
        first = _subject(entry)._replace(against=None)
        own = self.found.get((entry.measure, _form(entry), first))
        return own is not None and own.estimate.low != own.estimate.high


def _margin_claims(judge: _Judge, margin: float | Mapping[str, float]) -> Iterator[Claim]:
    if not (pairs := judge.pairs()):
        raise InputError(
            "`margin` is for a difference, and this analysis has none. Compare two or more scores "
            "or groups, or set `goal`.",
            "margin",
        )
    named = margin.items() if isinstance(margin, Mapping) else ()
    losses = [(like, x) for name, x in named for like in judge.forms("margin", name, judge.gaps)]
    for pair in pairs:
        if not isinstance(margin, Mapping):
            losses = [(like, margin) for like in judge.bare_forms(pair)]
        for like, loss in losses:
            is_gain = MEASURES[like.measure].better == "higher"
            yield judge.claim(like, pair, 0.0 - loss if is_gain else loss)


def judge_claims(
    entries: Sequence[Entry],
    goal: Goal = None,
    margin: Margin = None,
    each_group: bool = False,
    scope: Scope = Scope(),  # noqa: B008
) -> tuple[Claim, ...]:
    """Return the claims on all rows, and then those in each group. None can match nothing."""
    judge, claims = _Judge(entries, scope, each_group), []
    if each_group and not scope.groups:
        raise InputError("This result has no groups, so leave out `each_group`.", "each_group")
    if each_group and scope.between_groups and not goal:
        raise InputError(
            "`each_group` needs a `goal`: `margin` is already for each pair of groups.",
            "each_group",
        )
    of_margin = [] if margin is None else list(_margin_claims(judge, margin))
    firsts = {each.score for each in of_margin}
    scores = [score for score in judge.scores if not firsts or score in firsts]
    for measure, bound in (goal or {}).items():
        forms = judge.forms("goal", measure, judge.own)
        claims += [
            judge.claim(like, _Subject(score, None, *place), bound)
            for place in judge.places
            for score in scores
            for like in forms
        ]
    order = {place: at for at, place in enumerate(judge.places)}
    return tuple(sorted([*claims, *of_margin], key=lambda x: order.get((x.by, x.group), 0)))
