"""The methods paragraph of a study."""

from collections.abc import Iterator
from dataclasses import replace

from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.wording import auc_methods, closing, in_words, scored_by
from rocwise.analyses.cutoff.wording import criterion_words
from rocwise.analyses.study.curve_report import test_methods
from rocwise.analyses.study.report.paper import Paper, in_validation, was_chosen


def _data(paper: Paper) -> Iterator[str]:
    sample, short, (positive, negative) = paper.first.sample, paper.names.short, paper.classes
    standard = f" ({short(sample.truth)})" * (sample.truth in paper.names.columns)
    if standard:
        positive, negative = paper.class_labels
    yield (
        f"The reference standard{standard} classed each {paper.noun} as positive ({positive}) or "
        f"negative ({negative})."
    )
    yield scored_by({short(each.score): each.roc.marker.scale for each in paper.first.whole})
    if any(each.sample.exclusions for each in paper.cohorts.values()):
        yield f"An excluded {paper.noun} was left out of every analysis, and no value was imputed."
    else:
        yield f"No value was missing, and no {paper.noun} was excluded."
    weight, cluster = (name and short(name) for name in (sample.sample_weight, sample.cluster))
    yield from replace(sample, sample_weight=weight, cluster=cluster).sampling_methods()


def _cutoffs(paper: Paper) -> Iterator[str]:
    given: list[str] = []
    chosen: dict[str, list[str]] = {}
    for report in paper.first.whole:
        if (point := report.operating_point) is None:
            continue
        if point.criterion is None:
            given.append(paper.rule(report, point))
        elif was_chosen(report):
            how = criterion_words(point.criterion) + " (Youden 1950)" * (
                point.criterion.rule == "youden"
            )
            chosen.setdefault(how, []).append(paper.names.short(report.score))
    if given:
        rules = in_words(given)
        subject = f"cutoffs {rules} were" if len(given) > 1 else f"cutoff {rules} was"
        yield f"The {subject} set by the investigators, not searched for."
    for how, scores in chosen.items():
        whose = "each test" if len(scores) == len(paper.first.whole) > 1 else in_words(scores)
        where = " in the derivation set" * bool(paper.test)
        yield f"The cutoff of {whose} is exploratory: the observed score with {how}{where}."
    yield "A score equal to the cutoff is called positive."
    if paper.test:
        yield "All cutoffs were applied unchanged to the validation set."


def _comparisons(paper: Paper) -> Iterator[str]:
    def sentences(comparison: Comparison | None) -> list[str]:
        if comparison is None:
            return []
        return replace(comparison, by=comparison.by and paper.names.short(comparison.by)).methods()

    for name, comparison in paper.first.comparisons.items():
        yield from (own := sentences(comparison))
        judged = sentences(paper.test.comparisons.get(name)) if paper.test else []
        yield from (in_validation(each) for each in judged if each not in own)


def methods(paper: Paper, seed: int | None) -> list[str]:
    cohorts = paper.cohorts.values()
    reports = [report for cohort in cohorts for report in cohort.reports]
    sentences = [*_data(paper), *auc_methods(each.auc for each in reports)]
    if any(each.auc.method and "bootstrap" in each.auc.method for each in reports):
        sentences.append(f"It used {paper.resamples:,} resamples (seed {seed}).")
    sentences += test_methods([report for cohort in cohorts for report in cohort.whole])
    sentences += _cutoffs(paper)
    sentences += [each for report in paper.first.whole for each in report.methods()]
    if columns := [paper.names.short(each) for each in paper.first.group_sizes]:
        sentences.append(f"Accuracy was also estimated in subgroups by {in_words(columns)}.")
    sentences += _comparisons(paper)
    return list(dict.fromkeys([*sentences, closing(paper.level)]))
