"""The results of a study in prose."""

from collections.abc import Iterator

from rocwise.analyses.common.estimate import BareEstimate, Estimate, percent
from rocwise.analyses.compare.pairs import Pair
from rocwise.analyses.curve.wording import in_words
from rocwise.analyses.cutoff.grey_zone import Zone
from rocwise.analyses.cutoff.operating_point import OperatingPoint, cell_of
from rocwise.analyses.study.cohort import Cohort
from rocwise.analyses.study.curve_report import CurveReport, Place
from rocwise.analyses.study.report.paper import Paper, in_validation, is_yes_no
from rocwise.core.errors import counted
from rocwise.render.text import cell_text, p_words

# Beyond these, prose gives a range or an overall test, and leaves the rest to the tables.
_MOST_SCORES, _MOST_PAIRS, _MOST_GROUPS = 4, 3, 3


def _text(estimate: Estimate | BareEstimate | None) -> str:
    return cell_text(None if estimate is None else estimate.to_cell())


def _who(paper: Paper, cohort: Cohort, title: str) -> Iterator[str]:
    (m, n), dropped, (positive, negative) = cohort.sizes, cohort.sample.n_dropped, paper.classes
    start = f"In the {title.lower()} set, of" if title else "Of"
    if dropped:
        reasons = [paper.names.in_reason(each.reason) for each in cohort.sample.exclusions]
        were = f"{'was' if dropped == 1 else 'were'} excluded because {' or '.join(reasons)}."
        if paper.counts_rows:
            yield f"{start} {counted(m + n + dropped, paper.noun)}, {dropped:,} {were}"
        else:
            yield f"{start} the rows of data, {dropped:,} {were}"
        start = "Of"
    yield (
        f"{start} the {counted(m + n, paper.noun)} analysed, {m:,} ({100 * m / (m + n):.3g}%) "
        f"{'was' if m == 1 else 'were'} positive ({positive}) and {n:,} negative ({negative})."
    )


def _rates(point: OperatingPoint) -> str:
    sensitivity, specificity = _text(point.sensitivity), _text(point.specificity)
    return f"a sensitivity of {sensitivity} and a specificity of {specificity}"


def _score(paper: Paper, report: CurveReport, *, is_first: bool) -> Iterator[str]:
    name, point, auc = paper.names.short(report.score), report.operating_point, _text(report.auc)
    if is_first:
        auc = auc.replace("(", f"({percent(paper.level)} CI ")
        yield f"The area under the ROC curve (AUC) of {name} was {auc}."
    else:
        yield f"The AUC of {name} was {auc}."
    if point is not None:
        corrected = ""
        if found := report.validation:
            rates = (cell_text(each.value) for each in (found.sensitivity, found.specificity))
            corrected = f", or {' and '.join(rates)} when corrected for optimism"
        yield f"The cutoff {paper.rule(report, point)} had {_rates(point)}{corrected}."


def _range(named: list[tuple[str, CurveReport]]) -> str:
    low, high = (end(named, key=lambda each: each[1].auc.value) for end in (min, max))
    return f"from {_text(low[1].auc)} for {low[0]} to {_text(high[1].auc)} for {high[0]}"


def _difference(pair: Pair) -> str:
    adjusted = pair.adjusted_p_value != pair.p_value
    test = p_words(pair.p_value) + f", adjusted {p_words(pair.adjusted_p_value)}" * adjusted
    return f"{cell_text(cell_of(pair.difference)).removesuffix(')')}; {test})"


def _gaps(pair: Pair, *, with_auc: bool, with_rates: bool = True) -> str:
    rates = (pair.at_cutoff or {}) if with_rates or not with_auc else {}
    gaps = {"AUC": pair if with_auc or not rates else None}
    gaps |= {rate: rates.get(rate) for rate in ("sensitivity", "specificity")}
    return in_words([f"{_difference(each)} in {name}" for name, each in gaps.items() if each])


def _between_tests(paper: Paper, cohort: Cohort) -> Iterator[str]:
    if (comparison := cohort.paired) is None:
        return
    if not 0 < len(comparison.shown_pairs) <= _MOST_PAIRS:
        if (p := comparison.overall.p_value) is not None:
            yield f"The hypothesis that all AUCs are equal had {p_words(p)}."
        return
    for pair in comparison.shown_pairs:
        first, second = map(paper.names.short, (pair.first, pair.second))
        gaps = _gaps(pair, with_auc=not is_yes_no(cohort), with_rates=len(cohort.whole) == 2)
        yield f"The difference of {first} minus {second} was {gaps}."


def _accuracy(paper: Paper, cohort: Cohort, title: str) -> Iterator[str]:
    yield from _who(paper, cohort, title)
    if len(cohort.whole) > _MOST_SCORES:
        named = [(paper.curve(each), each) for each in cohort.whole]
        yield (
            f"The area under the ROC curve (AUC) of the {len(named):,} tests ranged, with its "
            f"{percent(paper.level)} CI, {_range(named)}."
        )
        return
    for report in cohort.whole:
        yield from _score(paper, report, is_first=report is paper.first.whole[0])


def _predictive(zone: Zone, side: str) -> str:
    if zone.predictive_value is None:
        return "applied to nobody"
    return f"had a {side} predictive value of {_text(zone.predictive_value)}"


def _grey_zones(paper: Paper, cohort: Cohort) -> Iterator[str]:
    for report in cohort.whole if len(cohort.whole) <= _MOST_SCORES else ():
        if zone := report.grey_zone:
            out, into = zone.decisions(paper.names.unit(report.score))
            rest = (
                f"{100 * zone.undecided:.3g}% of {paper.noun}s were"
                if zone.between
                else "nobody was"
            )
            outcomes = (
                f"ruling out {out} {_predictive(zone.ruled_out, 'negative')}, and "
                f"ruling in {into} {_predictive(zone.ruled_in, 'positive')}"
            )
            yield f"For {paper.names.short(report.score)}, {outcomes}; {rest} in the grey zone."


def _subgroups(paper: Paper, cohort: Cohort) -> Iterator[str]:
    few = len(cohort.by_group) <= _MOST_SCORES
    for (score, by), comparison in cohort.by_group.items() if few else ():
        name, column = map(paper.names.short, (score, by))
        named = [
            (paper.names.label(by, x), cohort.at[Place(score, by, x)]) for x in comparison.curves
        ]
        p = comparison.overall.p_value
        told_next = len(cohort.by_group) == len(comparison.shown_pairs) == 1
        test = "" if p is None or told_next else f" ({p_words(p)} for equality)"
        if len(named) > _MOST_GROUPS:
            yield f"By {column}, the AUC of {name} ranged {_range(named)}{test}."
        else:
            aucs = in_words([f"{_text(each.auc)} for {group}" for group, each in named])
            yield f"By {column}, the AUC of {name} was {aucs}{test}."
        if told_next:
            pair = comparison.shown_pairs[0]
            first, second = (paper.names.label(by, each) for each in (pair.first, pair.second))
            yield f"The difference of {first} minus {second} was {_gaps(pair, with_auc=True)}."


def findings(paper: Paper) -> list[str]:
    """Return the paragraphs. With a validation set, comparisons and zones are given for that."""
    paragraphs = [" ".join(_accuracy(paper, x, title)) for title, x in paper.cohorts.items()]
    for part in (_between_tests, _grey_zones, _subgroups):
        if text := " ".join(part(paper, paper.test or paper.first)):
            paragraphs.append(in_validation(text) if paper.test else text)
    return paragraphs
