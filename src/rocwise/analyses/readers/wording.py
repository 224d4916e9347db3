"""A reader study in words: its results and its methods."""

import math
from typing import TYPE_CHECKING

from rocwise.analyses.common.estimate import percent
from rocwise.analyses.curve.wording import auc_methods, closing, ranking_sentences
from rocwise.analyses.readers.inference import WITH_SCORE, ReaderPair
from rocwise.core.errors import listing
from rocwise.render.text import cell_text, p_words

if TYPE_CHECKING:
    from rocwise.analyses.readers.result import ReaderStudy

# Beyond this many, pairs are left to their table.
_MOST_PAIRS_IN_WORDS = 6


def _difference(pair: ReaderPair, margin: float | None) -> str:
    text = f"The difference, {pair.first} minus {pair.second}, was "
    text += cell_text(pair.difference.to_cell())
    if pair.statistic is not None:
        test = "z" if pair.df is None else f"t({pair.df:.1f})"
        text += f"; {test} = {pair.statistic:.2f}, {p_words(pair.p_value)}"
    if pair.adjusted_p_value != pair.p_value:
        text += f", adjusted {p_words(pair.adjusted_p_value)}"
    if pair.verdict == "inconclusive":
        return f"{text}. At a margin of {margin:g}, non-inferiority was not shown."
    if pair.verdict:
        return f"{text}. At a margin of {margin:g}, {pair.first} was {pair.verdict}."
    return f"{text}."


def findings(study: "ReaderStudy") -> list[str]:
    design, measure, _, _, level = study.inference
    means = "; ".join(
        cell_text(each.to_cell()) + f" for {name}" * (len(study.modalities) > 1)
        for name, each in study.modalities.items()
    )
    sentences = [
        f"The study had {len(design.readers):,} readers and {sum(design.sizes):,} cases, of which "
        f"{study.n_positive:,} were positive. The readers' mean {measure.label} "
        f"({percent(level)} CI) was {means}."
    ]
    for name, each in study.standalone.items():
        sentences.append(f"The {measure.label} of {name} alone was {cell_text(each.to_cell())}.")
    if len(study.modalities) > 2 and study.overall.statistic is not None:
        sentences.append(
            f"The test that all modalities are equal gave {p_words(study.overall.p_value)}."
        )
    if len(study.pairs) <= _MOST_PAIRS_IN_WORDS:
        sentences += [_difference(pair, study.margin) for pair in study.pairs]
    return [" ".join(sentences)]


def _design(study: "ReaderStudy") -> list[str]:
    design = study.inference.design
    sample, blocks = design.sample, len(design.blocks)
    ways = f" with each modality ({listing(design.modalities, 20)})" * bool(design.modalities[1:])
    read = (
        f"In a split-plot design (Obuchowski et al. 2012), {len(design.readers):,} readers formed "
        f"{blocks:,} blocks, with no covariance between them, and each block read its own cases"
        if blocks > 1
        else f"Each of {len(design.readers):,} readers read every case"
    )
    classes = f"positive ({sample.positive})", f"negative ({sample.negative})"
    cases = " and ".join(f"{n:,} {x}" for n, x in zip(design.sizes, classes, strict=True) if n)
    return [
        f"By the reference standard ({sample.truth}), there were {cases} cases.",
        *sample.design_methods(),
        f"{read}{ways}.",
        f"A {design.scale.direction} {design.score} pointed to the positive class.",
        *ranking_sentences(design.score, design.scale),
    ]


def _measure(study: "ReaderStudy") -> list[str]:
    design, measure, *_ = study.inference
    if measure.name == "auc":
        each_reader = [each for reader in study.readers.values() for each in reader.values()]
        area, interval = auc_methods([*each_reader, *study.standalone.values()])
        return [area, f"For a single reader, i{interval[1:]}"]
    rule, cutoffs = design.scale.operator, measure.cutoffs
    own = f", and the algorithm's at {rule} {cutoffs[-1]}" * (cutoffs[-1] != cutoffs[0])
    return [
        f"A reading was positive at {design.score} {rule} {cutoffs[0]}{own}.",
        f"A single reader's {measure.label} has the score interval (Wilson 1927).",
    ]


def methods(study: "ReaderStudy") -> list[str]:
    design, measure, _, fixed, level = study.inference
    covariances = "placements (DeLong et al. 1988)" if measure.name == "auc" else "calls"
    model = (
        "cases random and readers fixed, so that conclusions hold for these readers only"
        if fixed
        else "readers and cases both random and Hillis's degrees of freedom (Hillis 2007)"
    )
    sentences = [
        *_design(study),
        *_measure(study),
        f"The readers' mean {measure.label} was analysed by analysis of variance with correlated "
        f"errors (Obuchowski and Rockette 1995), with {model}. Covariances came from the cases' "
        f"{covariances}, and the limits of a mean were taken on the logit scale.",
    ]
    if math.isfinite(most := study.inference.most_df):
        sentences.append(
            f"As cases were few, a mean or a difference had at most the {most:g} degrees of "
            "freedom of the rarer class, by rocwise's own rule."
        )
    if any(each.method.endswith(WITH_SCORE) for each in study.modalities.values()):
        paper = "Newcombe 2006" if measure.name == "auc" else "Wilson 1927"
        sentences.append(
            "Where readers made few errors, a mean's interval was widened, by rocwise's own rule, "
            f"to hold the score interval ({paper}) at the effective number of cases."
        )
    if len(design.modalities) > 2:
        sentences.append("All pairs of modalities share one pooled variance.")
    if design.algorithm:
        sentences.append(
            "The algorithm was taken as fixed, and the same analysis was applied to its difference "
            "from each reader on that reader's cases."
        )
    if any(pair.adjusted_p_value != pair.p_value for pair in study.pairs):
        sentences.append("P-values were adjusted over all pairs (Holm 1979); intervals were not.")
    if study.margin is not None:
        sentences.append(
            f"The first of a pair was non-inferior if the lower limit was above −{study.margin:g}."
        )
    return [*sentences, closing(level)]
