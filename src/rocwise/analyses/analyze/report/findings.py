"""The results of a study in prose."""

from collections.abc import Iterator

from rocwise.analyses.analyze.cohort import AnalysedTable
from rocwise.analyses.analyze.curve_report import CurveReport, Place
from rocwise.analyses.analyze.report import indeterminate
from rocwise.analyses.analyze.report.paper import Paper, in_validation, is_yes_no
from rocwise.analyses.common.estimate import percent, text_of
from rocwise.analyses.cutoff.grey_zone import Zone
from rocwise.analyses.cutoff.operating_point import OperatingPoint
from rocwise.analyses.differences.pairs import Pair
from rocwise.core.errors import counted
from rocwise.data.names import NO_GROUP
from rocwise.render.text import cell_text, in_words, interval, p_words

# Beyond these, prose gives a range or an overall test, and leaves the rest to the tables.
_MOST_SCORES, _MOST_PAIRS, _MOST_GROUPS = 4, 3, 3


def _who(paper: Paper, cohort: AnalysedTable, title: str) -> Iterator[str]:
    (m, n), dropped = cohort.sizes, cohort.sample.n_dropped
    start = f"In the {title.lower()} set, of" if title else "Of"
    if dropped:
        reasons = [paper.names.in_reason(each.reason) for each in cohort.sample.exclusions]
        were = f"{'was' if dropped == 1 else 'were'} excluded because {' or '.join(reasons)}."
        if paper.counts_rows:
            yield f"{start} {counted(m + n + dropped, paper.noun)}, {dropped:,} {were}"
        else:
            yield f"{start} the rows of data, {dropped:,} {were}"
        start = "Of"
    positive, negative = (f" ({each})" if cohort is paper.first else "" for each in paper.classes)
    yield (
        f"{start} the {counted(m + n, paper.noun)} analysed, {m:,} ({100 * m / (m + n):.3g}%) "
        f"{'was' if m == 1 else 'were'} positive{positive} and {n:,} negative{negative}."
    )


def _rates(point: OperatingPoint) -> str:
    sensitivity, specificity = text_of(point.sensitivity), text_of(point.specificity)
    return f"a sensitivity of {sensitivity} and a specificity of {specificity}"


def _areas(paper: Paper, cohort: AnalysedTable) -> str:
    names, aucs = [paper.curve(x) for x in cohort.whole], [text_of(x.auc) for x in cohort.whole]
    area = "AUC"
    if cohort is paper.first:
        area = "area under the ROC curve (AUC)"
        aucs[0] = text_of(cohort.whole[0].auc, labelled=True)
    if len(names) == 1:
        return f"The {area} of {names[0]} was {aucs[0]}."
    each = [f"{auc} for {name}" for auc, name in zip(aucs, names, strict=True)]
    return f"The {area} was {in_words(each)}."


def _cutoffs(paper: Paper, cohort: AnalysedTable) -> Iterator[str]:
    points = [(each, point) for each in cohort.whole if (point := each.operating_point)]
    if cohort is not paper.decisive and len(points) > 1:
        yield f"The cutoffs were {in_words([paper.rule(point) for _, point in points])}."
        return
    for report, point in points:
        corrected = ""
        if found := report.validation:
            rates = (cell_text(each.value) for each in (found.sensitivity, found.specificity))
            corrected = f", or {' and '.join(rates)} when corrected for optimism"
        yield f"The cutoff {paper.rule(point)} had {_rates(point)}{corrected}."


def _range(named: list[tuple[str, CurveReport]]) -> str:
    low, high = (end(named, key=lambda each: each[1].auc.value) for end in (min, max))
    return f"from {text_of(low[1].auc)} for {low[0]} to {text_of(high[1].auc)} for {high[0]}"


def _difference(pair: Pair) -> str:
    adjusted = pair.adjusted_p_value != pair.p_value
    test = p_words(pair.p_value)
    if adjusted and (second := p_words(pair.adjusted_p_value)) != test:
        test += f", adjusted {second}"
    return interval(pair.difference.to_cell(), after=f"; {test}")


def _gaps(pair: Pair, *, with_auc: bool) -> str:
    rates = pair.at_cutoff or {}
    gaps = {"AUC": pair if with_auc or not rates else None}
    gaps |= {rate: rates.get(rate) for rate in ("sensitivity", "specificity")}
    return in_words([f"{_difference(each)} in {name}" for name, each in gaps.items() if each])


def _between_tests(paper: Paper, cohort: AnalysedTable) -> Iterator[str]:
    if (comparison := cohort.paired) is None:
        return
    if not 0 < len(comparison.shown_pairs) <= _MOST_PAIRS:
        if (p := comparison.overall.p_value) is not None:
            yield f"The hypothesis that all AUCs are equal had {p_words(p)}."
        return
    named = {paper.pair(x): x for x in comparison.shown_pairs}
    with_auc = not is_yes_no(cohort)
    if with_auc and len(named) > 1:
        gaps = [f"{_difference(pair)} for {name}" for name, pair in named.items()]
        yield f"The difference in AUC was {in_words(gaps)}."
        return
    for name, pair in named.items():
        yield f"The difference of {name} was {_gaps(pair, with_auc=with_auc)}."


def _accuracy(paper: Paper, cohort: AnalysedTable, title: str) -> Iterator[str]:
    yield from _who(paper, cohort, title)
    if len(cohort.whole) > _MOST_SCORES:
        named = [(paper.curve(each), each) for each in cohort.whole]
        yield (
            f"The area under the ROC curve (AUC) of the {len(named):,} tests ranged, with its "
            f"{percent(paper.level)} CI, {_range(named)}."
        )
        return
    yield _areas(paper, cohort)
    yield from _cutoffs(paper, cohort)


def _predictive(zone: Zone, side: str) -> str:
    if zone.predictive_value is None:
        return "applied to nobody"
    return f"had a {side} predictive value of {text_of(zone.predictive_value)}"


def _grey_zones(paper: Paper, cohort: AnalysedTable) -> Iterator[str]:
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


def _subgroups(paper: Paper, cohort: AnalysedTable) -> Iterator[str]:
    few = len(cohort.by_group) <= _MOST_SCORES
    last = None
    for (score, by), comparison in cohort.by_group.items() if few else ():
        start = "The" if by == last else f"By {paper.names.short(by)}, the"
        name, last = paper.names.short(score), by
        groups = [x for x in comparison.curves if x != NO_GROUP] or [NO_GROUP]
        named = [(paper.names.label(by, x), cohort.at[Place(score, by, x)]) for x in groups]
        p = comparison.overall.p_value
        told_next = len(cohort.by_group) == len(comparison.shown_pairs) == 1
        test = "" if p is None or told_next else f" ({p_words(p)} for equality)"
        if len(named) > _MOST_GROUPS:
            yield f"{start} AUC of {name} ranged {_range(named)}{test}."
        else:
            aucs = in_words([f"{text_of(each.auc)} for {group}" for group, each in named])
            yield f"{start} AUC of {name} was {aucs}{test}."
        if told_next:
            pair = comparison.shown_pairs[0]
            first, second = (paper.names.label(by, each) for each in (pair.first, pair.second))
            yield f"The difference of {first} minus {second} was {_gaps(pair, with_auc=True)}."
    for by, sizes in cohort.group_sizes.items() if few else ():
        if NO_GROUP in sizes:
            lacking = counted(sum(sizes[NO_GROUP]), paper.noun)
            yield f"The value of {paper.names.short(by)} was missing for {lacking}."


def findings(paper: Paper) -> list[str]:
    """Return the paragraphs. With a validation set, comparisons and zones are given for that."""
    paragraphs = [" ".join(_accuracy(paper, x, title)) for title, x in paper.cohorts.items()]
    for part in (indeterminate.findings, _between_tests, _grey_zones, _subgroups):
        if text := " ".join(part(paper, paper.decisive)):
            paragraphs.append(in_validation(text) if paper.test else text)
    return paragraphs
