"""The methods of a study: its subjects and curves, its cutoffs, and its comparisons."""

from collections.abc import Iterator
from dataclasses import replace

from rocwise.analyses.analyze.curve_report import test_methods
from rocwise.analyses.analyze.report.paper import Paper, in_validation, is_yes_no
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.compare.wording import HOLM, rate_methods
from rocwise.analyses.curve.wording import auc_methods, scored_by
from rocwise.analyses.cutoff.wording import cited_criterion
from rocwise.data.names import NO_GROUP
from rocwise.document import NEW_PARAGRAPH
from rocwise.render.text import in_words
from rocwise.stats.inference.method import BCA


def _data(paper: Paper) -> Iterator[str]:
    sample, short, (positive, negative) = paper.first.sample, paper.names.short, paper.classes
    standard = f" ({short(sample.truth)})" if sample.truth in paper.names.columns else ""
    if standard:
        positive, negative = paper.class_labels
    yield (
        f"The reference standard{standard} classed each {paper.noun} as positive ({positive}) or "
        f"negative ({negative})."
    )
    yield scored_by({short(each.score): each.roc.marker.scale for each in paper.first.whole})
    columns = (item for each in paper.cohorts.values() for item in each.group_sizes.items())
    gaps = list(dict.fromkeys(short(by) for by, groups in columns if NO_GROUP in groups))
    if paper.first.whole[0].indeterminate:
        yield (
            f"Any {paper.noun} with an indeterminate result was left out of the curves, the "
            "choice of cutoffs and the comparisons, and no value was imputed. To bound the "
            "effect of that, each test was also judged at its cutoff with all indeterminate "
            "results counted as positive, and with all counted as negative."
        )
    elif any(each.sample.exclusions for each in paper.cohorts.values()):
        yield f"An excluded {paper.noun} was left out of every analysis, and no value was imputed."
    elif gaps or paper.subgroup:
        yield f"No {paper.noun} was excluded."
    else:
        yield f"No value was missing, and no {paper.noun} was excluded."
    if gaps:
        yield (
            f"Those who lacked {' or '.join(gaps)} count in the overall results, and form a group "
            "that is compared with no other."
        )
    yield from paper.names.sample(sample).sampling_methods()


def _cutoffs(paper: Paper) -> Iterator[str]:
    given: list[str] = []
    picked: list[str] = []
    chosen: dict[str, list[str]] = {}
    for report in paper.first.whole:
        if (point := report.operating_point) is None:
            continue
        if point.criterion is None:
            (picked if report.is_picked else given).append(paper.rule(point))
        elif report.was_chosen:
            how = cited_criterion(point.criterion)
            chosen.setdefault(how, []).append(paper.names.short(report.score))
    looked = f"picked by inspecting the data{paper.in_derivation}, with no correction for optimism"
    for rules, origin in ((given, "set by the investigators"), (picked, f"exploratory: {looked}")):
        if rules:
            subject = "cutoffs {} were" if len(rules) > 1 else "cutoff {} was"
            yield f"The {subject.format(in_words(rules))} {origin}."
    for how, scores in chosen.items():
        whose = "each test" if len(scores) == len(paper.first.whole) > 1 else in_words(scores)
        where = (" over all groups" if paper.subgroup else "") + paper.in_derivation
        yield f"The cutoff of {whose} is exploratory: the observed score with {how}{where}."
    if any(each.operating_point and each.operating_point.roundings for each in paper.first.whole):
        yield "A chosen cutoff is given as the shortest decimal that makes the same calls."
    yield "A score equal to the cutoff is called positive."
    if paper.test:
        yield "All cutoffs were applied unchanged to the validation set."


def _comparisons(paper: Paper) -> Iterator[str]:
    def sentences(comparison: Comparison | None) -> list[str]:
        if comparison is None:
            return []
        rates = rate_methods(comparison.shown_pairs)
        if rates and comparison.paired and is_yes_no(paper.first):
            return [*rates, "Tests are two-sided.", *([HOLM] if comparison.is_adjusted else [])]
        return replace(comparison, _names=paper.names).methods()

    yield from (own := sentences(paper.first.paired))
    if paper.test and (judged := paper.test.paired):
        at_cutoffs = rate_methods(judged.shown_pairs)
        new = (each for each in sentences(judged) if each not in own)
        yield from (each if each in at_cutoffs else in_validation(each) for each in new)
    if columns := [paper.names.short(each) for each in paper.first.group_sizes]:
        yield from [NEW_PARAGRAPH] if own else []
        yield f"Accuracy was also estimated in subgroups by {in_words(columns)}."
    for comparison in paper.decisive.by_group.values():
        yield from sentences(comparison)


def _at_cutoffs(paper: Paper) -> Iterator[str]:
    yield from _cutoffs(paper)
    for report in paper.first.whole:
        point = report.operating_point
        # A validation set takes the place of the curve at the grey zone's targets.
        shown = not paper.test or (point and point.minimum_facts())
        zone = report.grey_zone
        unused = zone.rule_in.minimum_methods() if zone and not shown else []
        yield from (each for each in report.methods() if each not in unused)


def methods(paper: Paper, seed: int | None) -> list[str]:
    cohorts = paper.cohorts.values()
    reports = [report for cohort in cohorts for report in cohort.reports]
    sentences = [*_data(paper), *auc_methods(each.auc for each in reports)]
    if any(each.auc.how and each.auc.how.interval.name == BCA.name for each in reports):
        sentences.append(f"It used {paper.resamples:,} resamples (seed {seed}).")
    sentences += test_methods([report for cohort in cohorts for report in cohort.whole])
    for part in (_at_cutoffs, _comparisons):
        said = {*sentences} - {NEW_PARAGRAPH}
        if paragraph := [each for each in dict.fromkeys(part(paper)) if each not in said]:
            sentences += [NEW_PARAGRAPH, *paragraph]
    return sentences
