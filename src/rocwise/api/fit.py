"""Fit models, and judge them on rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocwise.api.reproduce import reproduce
from rocwise.api.training import Split, named_models, train
from rocwise.arrays import Array, Floats
from rocwise.document import Provenance
from rocwise.errors import InputError, UndefinedError, check_whole, counted
from rocwise.inputs.column import file_argument
from rocwise.inputs.gather import as_file
from rocwise.inputs.memory import MemoryDataset
from rocwise.inputs.predictors import Cases, held_out_cases, training_cases
from rocwise.inputs.request import DataOptions, Spec, several
from rocwise.results.base import FrozenMapping, read_only
from rocwise.results.contrasts import Comparing, Contrasts
from rocwise.results.fit import Fit
from rocwise.results.fit_comparison import HeldOutRoc, ModelComparison
from rocwise.results.fit_model import Model
from rocwise.stats.influence import n_units
from rocwise.stats.intervals import Evidence
from rocwise.stats.models.folds import MOST_FOLDS, assign_folds, mean_over_folds
from rocwise.threads import map_threads

_USUAL_FOLDS = 5
_POOLED = (
    "This curve pools the held-out scores of all folds, and its own intervals take those scores as "
    "given, so they are too narrow. Quote the model's auc."
)


def _folds_of(cases: Cases, folds: int, seed: int) -> Array:
    strata = cases.scored({}).strata
    fewest, noun = min(zip(map(n_units, strata), ("positive", "negative"), strict=True))
    if fewest < 2 * folds:
        found = (
            counted(fewest, noun)
            if cases.design.cluster is None
            else f"{counted(fewest, 'cluster')} with {noun}s"
        )
        fix = f"Set folds to at most {fewest // 2}" if fewest >= 4 else "Collect more rows"
        raise UndefinedError(
            f"With {found}, {folds} folds cannot each hold the 2 that an interval needs. {fix}, or "
            "give a test table.",
            "folds",
        )
    return assign_folds(cases.positive, cases.design.cluster, folds, seed)


def _areas(dataset: MemoryDataset) -> tuple[list[float], Floats]:
    """Return the AUC of each score, and their covariance."""
    if len(dataset.scores) == 1:
        auc, variance, *_ = dataset.marker(*dataset.scores).evidence
        return [auc], np.array([[variance]])
    markers, covariance, *_ = dataset.paired(resampled=False)
    return [marker.auc for marker in markers], covariance


def _compare(
    split: Split, scores: Mapping[str, Floats], options: Comparing
) -> tuple[ModelComparison, Floats]:
    """Return the comparison of held-out scores, and each model's AUC in each fold."""
    dataset = split.judged.scored(scores)
    sample, markers = dataset.sample, [dataset.marker(name) for name in scores]
    sizes = markers[0].effective_sizes
    if split.folded:
        aucs, covariances = zip(
            *map_threads(
                lambda rows: _areas(dataset.take(rows, sample)),
                split.turns,
                elements=dataset.design.n_rows,
            ),
            strict=True,
        )
        by_fold = np.array(aucs)
        evidence, covariance = mean_over_folds(by_fold, covariances, sizes)
        of_curves = replace(sample, remarks=(*sample.remarks, _POOLED))
    else:
        areas, covariance = _areas(dataset)
        pairs = zip(areas, covariance.diagonal().tolist(), strict=True)
        evidence = [Evidence(auc, variance, *sizes) for auc, variance in pairs]
        by_fold, of_curves = np.empty((0, len(scores))), sample
    named = dict(zip(scores, evidence, strict=True))
    comparison = ModelComparison(
        FrozenMapping({marker.name: HeldOutRoc(marker, of_curves) for marker in markers}),
        None,
        Contrasts(named, [dataset.sizes[0]] * len(named), options, covariance),
        sample,
        folds=len(by_fold) or None,
    )
    return comparison, by_fold.T


def _shared_clusters(split: Split) -> tuple[str, ...]:
    shared = () if split.folded else split.training.cluster_labels() & split.judged.cluster_labels()
    if not shared:
        return ()
    return (
        f"The training and test rows share {counted(len(shared), 'value')} of "
        f"{split.training.sample.cluster}. If those are the same clusters, the AUCs flatter the "
        "models on new ones.",
    )


def _provenance(arguments: dict[str, Any], split: Split) -> Provenance:
    """Describe the call. There is a command only when it could be typed as one."""
    inputs = (*split.training.sample.inputs, *split.judged.sample.inputs)
    if isinstance(arguments["models"], Mapping) or isinstance(arguments["predictors"], Mapping):
        return Provenance(seed=arguments["seed"], inputs=inputs)
    if (file := as_file(arguments["test"])) is not None:
        arguments["test"] = file_argument(file)
    return replace(reproduce(fit, arguments, split.training.sample), inputs=inputs)


def fit(
    truth: Spec,
    predictors: Any,
    *,
    models: Any = ("logistic",),
    folds: int = _USUAL_FOLDS,
    test: Any = None,
    test_sheet: str | None = None,
    categorical: str | Sequence[str] | None = None,
    level: float = 0.95,
    adjust: str = "holm",
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> Fit:
    """Fit models to predictors, and judge each on rows that it was not trained on.

    Parameters
    ----------
    predictors
        Column names, a `{name: values}` mapping, a frame or a matrix. Text is taken as categories.
    models
        "logistic" (unpenalised), "forest" or a scikit-learn classifier: one, a list, or a
        `{name: model}` mapping. A classifier is copied for each fold, and never changed.
    folds
        The folds of stratified cross-validation, which keep each `cluster` whole.
    test, test_sheet
        In place of cross-validation: a path or a frame with the same columns, or a pair
        `(truth, predictors)`; and for a workbook, its sheet.
    categorical
        Numeric predictors that are codes of categories.
    adjust
        "holm" or "none", for the p-values of several pairs of models.
    seed
        For the folds, the forest, and every `random_state` that a classifier leaves unset.
    **options
        See `DataOptions`. `score_order` lists a predictor's categories, the reference first.
        `direction` is refused.
    """
    arguments = dict(locals())
    seed = check_whole("seed", seed, least=0, most=2**32 - 1)
    folds = check_whole("folds", folds, least=2, most=MOST_FOLDS)
    comparing = Comparing(level, adjust=adjust)
    if test is not None and folds != _USUAL_FOLDS:
        raise InputError("A test table takes the place of the folds. Leave one out.", "folds")
    if test_sheet is not None and as_file(test) is None:
        raise InputError("test_sheet needs a workbook as test. Leave it out.", "test_sheet")
    named = named_models(models, weighted=options.get("sample_weight") is not None)
    cases = training_cases(truth, predictors, several(categorical), options, test)
    if test is None:
        fold = _folds_of(cases, folds, seed)
        split = Split(cases, cases, [np.flatnonzero(fold == each) for each in range(folds)])
    else:
        fold, judged = None, held_out_cases(test, cases, options, test_sheet)
        split = Split(cases, judged, [np.arange(len(judged.rows))])

    trained = {name: train(name, model, split, level, seed) for name, model in named.items()}
    scores = {name: read_only(each.scores) for name, each in trained.items()}
    comparison, fold_aucs = _compare(split, scores, comparing)
    fitted = {
        name: Model(
            name=name,
            auc=comparison.aucs[name],
            fold_aucs=tuple(aucs.tolist()),
            roc=comparison.curves[name],
            scores=each.scores,
            _positive=split.judged.positive.copy(),
            _design=split.judged.design.take(np.arange(len(each.scores))),
            _probabilities=each.probabilities,
            _equation=each.equation,
            _remarks=each.remarks,
            _methods=each.methods,
        )
        for (name, each), aucs in zip(trained.items(), fold_aucs, strict=True)
    }
    call, n_positive = _provenance(arguments, split), int(np.count_nonzero(cases.positive))
    return Fit(
        models=FrozenMapping(fitted),
        predictors=tuple(each.name for each in cases.predictors),
        n_positive=n_positive,
        n_negative=len(cases.positive) - n_positive,
        _comparison=replace(comparison, _provenance=call),
        _sample=cases.sample,
        _rows=split.judged.rows,
        _fold=fold,
        _remarks=_shared_clusters(split),
        _provenance=call,
    )
