"""Fit models, and judge them on rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack, cast

import numpy as np

from rocwise.analyses.common.claims import Goal, exact_proportions
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.entry_tables import EntryWords
from rocwise.analyses.common.groups import Groups
from rocwise.analyses.common.held_out import check_held_out, options_of_test
from rocwise.analyses.common.report import MarginOptions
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
from rocwise.analyses.fit.training import Split, Trained, named_models, train, within_group
from rocwise.analyses.risk.judging import Judge
from rocwise.core.arrays import Array, Floats
from rocwise.core.errors import InputError, UndefinedError, counted
from rocwise.core.notes import Caution
from rocwise.data.request import DataOptions, Spec, for_table, several
from rocwise.data.rows import CheckedRows
from rocwise.options.inference import ADJUST, LEVEL, METHOD, SEED
from rocwise.render.progress import portion
from rocwise.stats.curves.auc_intervals import EstimatedAuc
from rocwise.stats.inference.influence import n_units
from rocwise.stats.models.folds import FEWEST_IN_A_FOLD, assign_folds, probe_rows, usual_repeats
from rocwise.stats.risk.decision import usual_thresholds
from rocwise.stats.risk.outcomes import Outcomes


class HeldOutGroups(Groups[Fit]):
    """Groups in which the models of all rows are judged."""

    def methods(self, words: EntryWords) -> str:
        by = words.names.short(self.column or "")
        return (
            "The models were fitted to all groups together, and their held-out scores were judged "
            f"within each group of {by}{self._but_thin(words)}."
        )


def _fewest_units(cases: Cases, folds: int) -> int:
    """Return the subjects or clusters of the smaller class, if they are enough for the folds."""
    strata = cases.scored({}).strata
    fewest, noun = min(zip(map(n_units, strata), ("positive", "negative"), strict=True))
    if (most := fewest // FEWEST_IN_A_FOLD) >= folds:
        return fewest
    found = (
        counted(fewest, noun)
        if cases.design.cluster is None
        else f"{counted(fewest, 'cluster')} with {noun}s"
    )
    fix = f"Set `folds` to at most {most}" if most > 1 else "Collect more rows"
    raise UndefinedError(
        f"With {found}, {folds} folds cannot each hold the {FEWEST_IN_A_FOLD} that an interval "
        f"needs. {fix}, or give a test table.",
        "folds",
    )


def _cross_validation(
    cases: Cases, folds: int, repeats: int | None, seed: int, *, flexible: bool
) -> tuple[Split, Array]:
    """Return the turns, and each row's fold in the first repeat."""
    fewest = _fewest_units(cases, folds)
    rng = np.random.default_rng(seed)
    dealt = [
        assign_folds(cases.positive, cases.design.cluster, folds, rng)
        for _ in range(repeats or usual_repeats(fewest, len(cases.rows), folds, flexible=flexible))
    ]
    turns = [np.flatnonzero(fold == each) for fold in dealt for each in range(folds)]
    probe = probe_rows(cases.positive, rng)
    probe_turns = np.array([fold[probe] for fold in dealt]) + folds * np.arange(len(dealt))[:, None]
    return Split(cases, cases, turns, folds, probe, cases.positive[probe], probe_turns), dealt[0]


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


def _outcomes(cases: Cases, options: ComparisonOptions) -> Outcomes:
    design = cases.design.take(np.arange(len(cases.rows)))
    return Outcomes(cases.positive.copy(), design, textbook=options.is_classic)


def _held_out_results(
    split: Split,
    trained: Mapping[str, Trained],
    bases: Mapping[str, str],
    cutoff: float,
    thresholds: Sequence[float],
    options: ComparisonOptions,
) -> dict[str, Any]:
    """Return the fields of a `Fit` that differ by group. `bases` names each model's baseline."""
    comparison, fold_aucs, factors = _compare(split, trained, options)
    outcomes, added = _outcomes(split.judged, options), None
    judge = Judge(outcomes, thresholds, options, intervals=not split.folded)
    if bases:
        pairs = [pair for pair in comparison.pairs if bases.get(pair.first) == pair.second]
        own = dict(zip(bases, factors.diagonal(len(bases)).tolist(), strict=True))
        added = added_values(pairs, trained, judge, own if comparison.inflated else None)
    models = {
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
    n_positive = int(np.count_nonzero(split.training.positive))
    return {
        "models": FrozenMapping(models),
        "added_value": added,
        "n_positive": n_positive,
        "n_negative": len(split.training.rows) - n_positive,
        "sample": split.training.sample,
        "_comparison": comparison,
        "_rows": split.judged.rows,
    }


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
    note = Caution(
        f"{name} lies between 0 and 1. If it is already a predicted risk, use the `risk` "
        "analysis: a fit recalibrates it, so the calibration shown here is not its own."
    )
    return (note,)


def _predictions(
    splits: Mapping[str, Split], trained: Mapping[str, Trained], options: DataOptions
) -> Predictions:
    cases = next(iter(splits.values())).training
    needs = [need for need in cases.source.request.needs if need.option == "predictors"]
    of_this_table = for_table(options, None).keys() - {"not_missing"}
    return Predictions(
        [each._replace(values=np.empty(0)) for each in cases.predictors],
        [need.spec if isinstance(need.spec, str) else need.title for need in needs],
        cast(DataOptions, {name: x for name, x in options.items() if name not in of_this_table}),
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
    by: Spec = None,
    cutoff: float = CUTOFF.default,
    thresholds: float | Sequence[float] | None = None,
    folds: int = FOLDS.default,
    repeats: int | None = None,
    test: Any = None,
    test_sheet: str | None = None,
    test_header: int | str | None = None,
    categorical: str | Sequence[str] | None = None,
    reference: Mapping[str, Any] | None = None,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    adjust: str = ADJUST.default,
    seed: int = SEED.default,
    goal: Goal = None,
    **options: Unpack[MarginOptions],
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
    by
        A column of subgroups. The models are fitted to all rows, and judged in each group too.
        With `test`, only that table needs the column.
    cutoff
        The probability above which a row is called positive.
    thresholds
        The risks at which net benefit is measured; see `risk`.
    folds
        The folds of stratified cross-validation, which keep each `cluster` whole.
    repeats
        How often the folds are drawn. By default small data gets 50 folds in all, so that the
        result hardly depends on `seed`, and large data one repeat.
    test, test_sheet, test_header
        In place of cross-validation: a path or a frame with the same columns, or a pair
        `(truth, predictors)`; a workbook's sheet; and a file's own `header`.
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
    goal, **options
        See `AnalysisOptions`. `score_order` lists a predictor's categories in order.
        `direction` is refused.
    """
    comparing = ComparisonOptions(level, method, adjust=adjust)
    comparing = comparing.exact() if exact_proportions(goal, options) else comparing
    if test is not None and (folds != FOLDS.default or repeats is not None):
        option = "repeats" if folds == FOLDS.default else "folds"
        raise InputError(f"A test table takes the place of `{option}`. Leave one out.", option)
    of_test = options_of_test(test, test_sheet, test_header)
    named = named_models(models, weighted=options.get("sample_weight") is not None)
    cases = training_cases(truth, predictors, several(categorical), reference, options, test, by)
    if base := several(baseline):
        check_baseline(base, cases, list(named))
    remarks = _already_a_risk(cases)
    if test is None:
        flexible = any(model != "logistic" for model in named.values())
        split, fold = _cross_validation(cases, folds, repeats, seed, flexible=flexible)
    else:
        fold, judged = None, held_out_cases(test, of_test, cases, by, options)
        fix = "or leave `test` out to cross-validate."
        remarks += check_held_out(cases.subjects(), judged.subjects(), "the models", fix)
        split = Split(cases, judged, [np.arange(len(judged.rows))])

    splits, bases = dict.fromkeys(named, split), {x: baseline_name(x) for x in named if base}
    splits |= dict.fromkeys(bases.values(), split.only(base))
    named |= {own: named[name] for name, own in bases.items()}
    trained = _train_all(named, splits, comparing, seed)
    asked = None if thresholds is None else several(thresholds)
    asked = asked or usual_thresholds(_outcomes(split.judged, comparing).prevalence)
    judge = partial(
        _held_out_results, bases=bases, cutoff=cutoff, thresholds=asked, options=comparing
    )
    result = Fit(
        **judge(split, trained),
        predictors=tuple(each.name for each in cases.predictors),
        baseline=tuple(each.name for each in cases.predictors if each.name in base),
        _predictions=_predictions(splits, trained, options),
        _fold=fold,
        _remarks=remarks,
        provenance=cases.sample.provenance(seed, None if split.folded else split.judged.sample),
    )

    def in_group(rows: CheckedRows) -> Fit:
        group, column = Cases.of(rows), split.judged.source["by"]
        if split.folded:
            _fewest_units(group, folds)
        code = list(column.labels or ()).index((rows["by"].labels or ())[0])
        members = np.flatnonzero(column.values == code)
        own, scores = within_group(split, trained, group, members)
        return replace(
            result,
            **judge(own, scores),
            _fold=None if fold is None else fold[members],
            _of_group=True,
            provenance=own.training.sample.provenance(seed, None if own.folded else group.sample),
        )

    return result.with_groups(HeldOutGroups.of(split.judged.loaded, in_group))
