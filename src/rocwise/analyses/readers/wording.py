"""A reader study in words: its results and its methods."""

from typing import TYPE_CHECKING

from rocwise.analyses.common.citations import closing
from rocwise.analyses.common.estimate import percent
from rocwise.analyses.curve.wording import ranking_sentences
from rocwise.analyses.readers.inference import ReaderPair
from rocwise.core.errors import listing
from rocwise.render.text import cell_text, p_words
from rocwise.stats.inference.method import KISH_CAP, describe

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
        return f"{text}. At a margin of {margin:g}, non-inferiority in {pair.label} was not shown."
    if pair.verdict:
        return f"{text}. At a margin of {margin:g}, {pair.first} was {pair.verdict_text}."
    return f"{text}."


def findings(study: "ReaderStudy") -> list[str]:
    design, measure, level = study.inference.design, study.inference.measure, study.inference.level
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
    design, measure = study.inference.design, study.inference.measure
    measured = "The area under the empirical ROC curve (AUC) counts a tie as one half."
    if measure.name != "auc":
        rule, cutoffs = design.scale.operator, measure.cutoffs
        own = f", and the algorithm's at {rule} {cutoffs[-1]}" if cutoffs[-1] != cutoffs[0] else ""
        measured = f"A reading was positive at {design.score} {rule} {cutoffs[0]}{own}."
    alone = [each for reader in study.readers.values() for each in reader.values()]
    used = (each.how for each in (*alone, *study.standalone.values()))
    return [measured, *describe(f"A single reader's {measure.label} has", used)]


def _model(study: "ReaderStudy") -> list[str]:
    found = study.inference
    covariances = "the cases' placements (DeLong et al. 1988)"
    if found.measure.name != "auc":
        covariances = "the sample covariances of the calls"
    sentences = [
        f"The readers' mean {found.measure.label} was analysed by {found.model.words}.",
        f"Error covariances came from {covariances}.",
    ]
    if not found.textbook:
        sentences.append("The limits of a mean were taken on the logit scale.")
    if len(found.design.modalities) > 2:
        sentences.append(
            "All pairs of modalities share one pooled variance."
            if found.textbook
            else "Each pair was analysed on its own two modalities. The overall test pools their "
            f"variances, and its p-value has the degrees of freedom times ε = {found.epsilon:.3f} "
            "(Greenhouse and Geisser 1959)."
        )
    estimates = (*study.modalities.values(), *(pair.difference for pair in study.pairs))
    used = [each.how for each in estimates if each.how is not None]
    without_variance = (x for x in used if found.model not in (x.interval, x.variance))
    sentences += describe("An estimate with no variance has", without_variance)
    guards = dict.fromkeys(guard for each in used for guard in each.guards)
    if KISH_CAP in guards:
        sentences.append("As cases were few, each was taken as a cluster of readings.")
    return sentences + [guard.sentence for guard in guards]


def methods(study: "ReaderStudy") -> list[str]:
    design, level = study.inference.design, study.inference.level
    sentences = list(dict.fromkeys([*_design(study), *_measure(study), *_model(study)]))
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
