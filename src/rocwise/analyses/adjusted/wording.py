"""The methods and the notes of an adjustment."""

import numpy as np

from rocwise.analyses.adjusted.cohort import CovariateRows
from rocwise.analyses.common.estimate import percent
from rocwise.analyses.curve.wording import in_words
from rocwise.render.text import p_words
from rocwise.stats.adjusted.model import CHECK_LEVEL, Adjustment, CovariateModel

_PLAIN_MISFIT = 0.01
_MANY_OUTSIDE = 0.1


def _bands(name: str, cohort: CovariateRows, model: CovariateModel) -> str:
    along = cohort.numeric[0]
    if model.final_p is not None:
        along = f"the fitted {'score' if model.shift is None else 'chance of being positive'}"
    within = f"within {model.n_bands:,} narrow bands of {along}"
    if model.within_cells:
        within += f", separately by {in_words(list(cohort.labels))}"
    if model.shift is None:
        rest = ", less the fitted slope within them" * (model.final_p is not None)
        return f"As {name} has too many ties for a linear model, it was compared {within}{rest}."
    why = "has infinite values"
    if model.linear_p is not None:
        why = f"failed the check of a linear model ({p_words(model.linear_p)})"
    shape = "natural splines" if model.terms and model.terms.knots else "a linear model"
    return (
        f"As {name} {why}, its normal scores were fitted with {shape}, and the residuals were "
        f"compared {within}."
    )


def methods(name: str, cohort: CovariateRows, found: Adjustment) -> list[str]:
    model = found.model
    sentences = [
        "The covariate-adjusted ROC curve (Janes and Pepe 2009) places each positive among "
        "negatives with the same covariates."
    ]
    if model.terms is None:
        sentences.append(
            f"Positives were ranked within each category of {in_words(list(cohort.labels))}."
        )
    elif model.n_bands:
        sentences += [_bands(name, cohort, model), "These bands are rocwise's own rule."]
    else:
        assert model.final_p is not None
        values = f"normal scores of {name}" if model.scores else f"values of {name}"
        sentences.append(
            f"The negatives' {values} were regressed linearly on the covariates, and each "
            f"positive's residual was ranked among theirs (model check: {p_words(model.final_p)})."
        )
    if model.linear_p is not None or model.final_p is not None:
        sentences.append(
            "The check is rocwise's own smooth test that the location, spread and skew of the "
            "ranks of the negatives' residuals do not vary with the covariates"
            + (
                f", at the {percent(CHECK_LEVEL)} level."
                if model.n_bands and model.linear_p
                else "."
            )
        )
    if found.small_groups:
        sentences.append("The drawn curve is smoothed between the negatives, and keeps its area.")
    fitted = ", which allows for the fitted regression" * (
        model.shift is not None or model.final_p is not None
    )
    interval = f"the logit interval on its delta-method variance{fitted}, with Student's t"
    if found.auc.uses_newcombe:
        score = "Newcombe's score interval (Newcombe 2006)"
        interval = f"{interval}, widened to contain {score}" if found.auc.uses_logit else score
    return [*sentences, f"The adjusted AUC has {interval}."]


def notes(name: str, cohort: CovariateRows, found: Adjustment, specificity: float) -> list[str]:
    model, subjects = found.model, cohort.subjects
    said = [_bands(name, cohort, model)] if model.n_bands else []
    misfits = model.final_p is not None and model.final_p < _PLAIN_MISFIT
    if model.n_bands and misfits:
        said.append(
            f"Within the bands, the negatives' {name} still varies with the covariates, so the "
            "adjusted AUC and the cutoffs may be biased. Adjust for one numeric covariate, and "
            "give the others as categories."
        )
    elif not model.n_bands and (misfits or model.discrete):
        said.append(
            f"The linear model does not fit the negatives' {name}, so the adjusted AUC and the "
            "cutoffs may be biased. Leave `transform` out for a method that does not rest on it."
        )
    said += [
        f"{share:.0%} of the positives have {covariate} outside the range of the negatives. No "
        "negative is like them, so the result rests on extrapolation."
        for covariate, share in cohort.outside().items()
        if share > _MANY_OUTSIDE
    ]
    fewest = subjects.strata[1].n_rows
    if model.within_cells and subjects.cells is not None:
        fewest = int(np.bincount(subjects.cells[subjects.m :]).min())
    if fewest * (1 - specificity) < 1 - 1e-9:
        said.append(
            f"Some cutoffs rest on too few negatives ({fewest:,}) to show {percent(specificity)} "
            "specificity, and will reach less in new subjects."
        )
    return said
