"""Fit models, and judge them on rows that they have not seen."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

import numpy as np

from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.overlap import check_held_out
from rocwise.analyses.common.result import FrozenMapping, read_only
from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.fit.added_value import added_values, baseline_name, check_baseline
from rocwise.analyses.fit.comparison import ModelComparison
from rocwise.analyses.fit.curve import HeldOutRoc, PooledRoc
from rocwise.analyses.fit.declaration import CUTOFF, FIT, FOLDS, MODELS
from rocwise.analyses.fit.judging import on_test_table, over_folds
from rocwise.analyses.fit.model import Model
from rocwise.analyses.fit.prediction import Predictions
from rocwise.analyses.fit.predictors import Cases, held_out_cases, training_cases
from rocwise.analyses.fit.result import Fit
from rocwise.analyses.fit.training import Split, Trained, named_models, train
from rocwise.analyses.risk.judging import Judge, usual_thresholds
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError, UndefinedError, counted
from rocwise.data.column import as_file
from rocwise.data.request import DataOptions, Spec, for_table, several
from rocwise.options.inference import ADJUST, LEVEL, METHOD, SEED
from rocwise.render.progress import portion
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.influence import n_units
from rocwise.stats.models.folds import assign_folds, probe_rows, usual_repeats
from rocwise.stats.risk.outcomes import Outcomes


def _cross_validation(
    cases: Cases, folds: int, repeats: int | None, seed: int, *, flexible: bool
) -> tuple[Split, Array]:
    """Return the turns, and each row's fold in the first repeat."""
    strata = cases.scored({}).strata
    fewest, noun = min(zip(map(n_units, strata), ("positive", "negative"), strict=True))
    if fewest < 2 * folds:
        found = (
            counted(fewest, noun)
            if cases.design.cluster is None
            else f"{counted(fewest, 'cluster')} with {noun}s"
        )
        fix = f"Set `folds` to at most {fewest // 2}" if fewest >= 4 else "Collect more rows"
        raise UndefinedError(
            f"With {found}, {folds} folds cannot each hold the 2 that an interval needs. {fix}, or "
            "give a test table.",
            "folds",
        )
    rng = np.random.default_rng(seed)
    dealt = [
        assign_folds(cases.positive, cases.design.cluster, folds, rng)
        for _ in range(repeats or usual_repeats(fewest, len(cases.rows), folds, flexible=flexible))
    ]
    turns = [np.flatnonzero(fold == each) for fold in dealt for each in range(folds)]
    probe = probe_rows(cases.positive, rng)
    probe_turns = np.array([fold[probe] for fold in dealt]) + folds * np.arange(len(dealt))[:, None]
    return Split(cases, cases, turns, folds, probe, probe_turns), dealt[0]


def _train_all(
    models: Mapping[str, Any], splits: Mapping[str, Split], options: ComparisonOptions, seed: int
) -> dict[str, Trained]:
    # Beside a forest, a logistic model takes next to no time.
    costs = np.cumsum([0, *(1 if model == "logistic" else 50 for model in models.values())])
    trained = {}
    for at, (name, model) in enumerate(models.items()):
        with portion(*(costs[at : at + 2] / costs[-1]).tolist()):
            trained[name] = train(name, model, splits[name], options, seed)
    return trained


def _compare(
    split: Split, trained: Mapping[str, Trained], options: ComparisonOptions
) -> tuple[ModelComparison, Floats, Floats]:
    """Return the comparison of held-out scores, each fold's AUCs, and the factors for training."""
    dataset = split.judged.scored({name: each.scores[0] for name, each in trained.items()})
    sample, markers = dataset.sample, [dataset.marker(name) for name in trained]
    if not split.folded:
        contrasts, fold_aucs, factors = on_test_table(dataset, markers, options)
        curves = {marker.name: HeldOutRoc(marker, sample) for marker in markers}
        return ModelComparison(FrozenMapping(curves), None, contrasts, sample), fold_aucs, factors
    contrasts, fold_aucs, factors = over_folds(split, trained, dataset, markers, options)
    curves = {}
    for marker, factor in zip(markers, factors.diagonal().tolist(), strict=True):
        auc = contrasts.terms[marker.name]
        assert isinstance(auc, EstimatedAuc)
        curves[marker.name] = PooledRoc(marker, sample, auc, factor, options.is_classic)
    comparison = ModelComparison(
        FrozenMapping(curves), None, contrasts, sample, folds=split.folds, repeats=split.repeats
    )
    return comparison, fold_aucs, factors


def _already_a_risk(cases: Cases) -> tuple[str, ...]:
    (name, values, levels), *others = cases.predictors
    if (
        others
        or levels
        or values.min() < 0
        or values.max() > 1
        or len(np.unique(values[:1000])) < 3
    ):
        return ()
    return (
        f"{name} lies between 0 and 1. If it is already a predicted risk, validate it with the "
        "risk analysis (rw.risk, or rocwise risk): a fit recalibrates it, so the calibration shown "
        "here is not its own.",
    )


def _predictions(
    splits: Mapping[str, Split], trained: Mapping[str, Trained], options: DataOptions
) -> Predictions:
    cases = next(iter(splits.values())).training
    needs, of_any_table = cases.source.request.needs[1:], for_table(options, None)
    return Predictions(
        [each._replace(values=np.empty(0)) for each in cases.predictors],
        [need.spec if isinstance(need.spec, str) else need.title for need in needs],
        cast(DataOptions, {name: x for name, x in options.items() if name not in of_any_table}),
        {
            name: ([x.name for x in splits[name].training.predictors], each.rule)
            for name, each in trained.items()
            if each.probabilities
        },
    )


@declared(FIT)
def fit(
    truth: Spec,
    predictors: Any,
    *,
    models: Any = MODELS.default,
    baseline: str | Sequence[str] | None = None,
    cutoff: float = CUTOFF.default,
    thresholds: float | Sequence[float] | None = None,
    folds: int = FOLDS.default,
    repeats: int | None = None,
    test: Any = None,
    test_sheet: str | None = None,
    categorical: str | Sequence[str] | None = None,
    reference: Mapping[str, Any] | None = None,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    adjust: str = ADJUST.default,
    seed: int = SEED.default,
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
    baseline
        Some of the predictors. Each model is also fitted with only those, and `added_value` says
        what the others add.
    cutoff
        The probability above which a row is called positive.
    thresholds
        The risks at which net benefit is measured; see `risk`.
    folds
        The folds of stratified cross-validation, which keep each `cluster` whole.
    repeats
        How often the folds are drawn. By default small data gets 50 folds in all, so that the
        result hardly depends on `seed`, and large data one repeat.
    test, test_sheet
        In place of cross-validation: a path or a frame with the same columns, or a pair
        `(truth, predictors)`; and for a workbook, its sheet.
    categorical
        Predictors whose numbers are codes of categories.
    reference
        A `{predictor: category}` mapping: the category that the others are compared with.
    method
        "textbook" gives the classic intervals. Over folds that is LeDell's variance, which does not
        allow for training.
    adjust
        "holm" or "none", for the p-values of several pairs of models.
    seed
        For the folds, the forest, and every `random_state` that a classifier leaves unset.
    **options
        See `DataOptions`. `score_order` lists a predictor's categories in order.
        `direction` is refused.
    """
    comparing = ComparisonOptions(level, method, adjust=adjust)
    if test is not None and (folds != FOLDS.default or repeats is not None):
        option = "repeats" if folds == FOLDS.default else "folds"
        raise InputError(f"A test table takes the place of `{option}`. Leave one out.", option)
    if test_sheet is not None and as_file(test) is None:
        raise InputError("`test_sheet` needs a workbook as `test`. Leave it out.", "test_sheet")
    named = named_models(models, weighted=options.get("sample_weight") is not None)
    cases = training_cases(truth, predictors, several(categorical), reference, options, test)
    if base := several(baseline):
        check_baseline(base, cases, list(named))
    remarks = _already_a_risk(cases)
    if test is None:
        flexible = any(model != "logistic" for model in named.values())
        split, fold = _cross_validation(cases, folds, repeats, seed, flexible=flexible)
    else:
        fold, judged = None, held_out_cases(test, cases, options, test_sheet)
        fix = "or leave `test` out to cross-validate."
        remarks += check_held_out(cases.subjects(), judged.subjects(), "the models", fix)
        split = Split(cases, judged, [np.arange(len(judged.rows))])

    splits, bases = dict.fromkeys(named, split), {x: baseline_name(x) for x in named if base}
    splits |= dict.fromkeys(bases.values(), split.only(base))
    named |= {own: named[name] for name, own in bases.items()}
    trained = _train_all(named, splits, comparing, seed)
    comparison, fold_aucs, factors = _compare(split, trained, comparing)
    every = np.arange(len(split.judged.rows))
    design = split.judged.design.take(every)
    outcomes = Outcomes(split.judged.positive.copy(), design, textbook=comparing.is_classic)
    asked = usual_thresholds(outcomes.prevalence) if thresholds is None else several(thresholds)
    judge = Judge(outcomes, asked, comparing, intervals=not split.folded)
    added = None
    if bases:
        pairs = [pair for pair in comparison.pairs if bases.get(pair.first) == pair.second]
        own = dict(zip(bases, factors.diagonal(len(bases)).tolist(), strict=True))
        added = added_values(pairs, trained, judge, own if comparison.inflated else None)
    fitted = {
        name: Model(
            name=name,
            auc=comparison.aucs[name],
            fold_aucs=tuple(aucs.tolist()),
            roc=comparison.curves[name],
            scores=read_only(each.scores[0]),
            is_positive=outcomes.positive,
            cutoff=cutoff,
            _judge=judge,
            _probabilities=each.probabilities,
            _equation=each.equation,
            _remarks=each.remarks,
            methods=each.methods,
        )
        for (name, each), aucs in zip(trained.items(), fold_aucs, strict=True)
    }
    call = cases.sample.provenance(seed, None if split.folded else split.judged.sample)
    n_positive = int(np.count_nonzero(cases.positive))
    return Fit(
        models=FrozenMapping(fitted),
        predictors=tuple(each.name for each in cases.predictors),
        n_positive=n_positive,
        n_negative=len(cases.positive) - n_positive,
        baseline=tuple(each.name for each in cases.predictors if each.name in base),
        added_value=added,
        _predictions=_predictions(splits, trained, options),
        _comparison=comparison,
        sample=cases.sample,
        _rows=split.judged.rows,
        _fold=fold,
        _remarks=remarks,
        provenance=call,
    )
