"""Train each model, and score the rows that it was not trained on."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rocwise.analyses.differences.pairs import ComparisonOptions
from rocwise.analyses.fit.declaration import MODELS
from rocwise.analyses.fit.figures import MOST_POINTS, FittedCurve
from rocwise.analyses.fit.model import Equation
from rocwise.analyses.fit.prediction import Linear, Rule
from rocwise.analyses.fit.predictors import Cases, Predictor
from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.errors import InputError, check_choice, counted
from rocwise.render.progress import track
from rocwise.stats.inference.method import describe
from rocwise.stats.models import estimators
from rocwise.stats.models.algebra import serial_algebra
from rocwise.stats.models.folds import FEWEST_IN_A_FOLD
from rocwise.stats.models.likelihood import Maximum, RowBlock, surface
from rocwise.stats.models.logistic import EVENTS_PER_TERM, Coefficients, Regression, probabilities

MOST_MODELS = 50


class Split(NamedTuple):
    """The training cases, and the rows of `judged` that are held out in each turn.

    In cross-validation `judged` is `training` itself, every `folds` turns make one repeat, and a
    turn trains on the other rows. Every turn's model also scores the rows of `probe`, whose
    outcomes are `probe_positive`. `probe_turns` has the turn that holds each out in each repeat.
    """

    training: Cases
    judged: Cases
    turns: Sequence[Array]
    folds: int = 1
    probe: Array = np.empty(0, int)
    probe_positive: Mask = np.empty(0, bool)
    probe_turns: Array = np.empty((1, 0), int)

    @property
    def folded(self) -> bool:
        return self.judged is self.training

    @property
    def repeats(self) -> int:
        return len(self.turns) // self.folds

    def only(self, names: Sequence[str]) -> "Split":
        """Return the same turns, with just these predictors."""
        training = self.training.only(names)
        return self._replace(
            training=training, judged=training if self.folded else self.judged.only(names)
        )

    def trained_on(self, turn: int) -> Array:
        return np.delete(
            np.arange(len(self.training.rows)), self.turns[turn] if self.folded else []
        )

    def scores(self, name: str, predict: Callable[[int, Array], Floats]) -> tuple[Floats, Floats]:
        """Return the held-out scores of each repeat, and the probe's scores in each turn."""
        held_out = np.empty((self.repeats, len(self.judged.rows)))
        probed = np.empty((len(self.turns), len(self.probe)))
        for turn, rows in enumerate(track(self.turns, len(self.turns), name)):
            found = predict(turn, np.concatenate((rows, self.probe)))
            held_out[turn // self.folds, rows] = found[: len(rows)]
            probed[turn] = found[len(rows) :]
        return held_out, probed


class Trained(NamedTuple):
    """A model's scores, as `Split.scores` gives them, with what is to be said of it."""

    scores: Floats
    probed: Floats
    methods: tuple[str, ...]
    rule: Rule
    probabilities: bool = True
    equation: Equation | None = None
    remarks: tuple[str, ...] = ()


def named_models(models: Any, *, weighted: bool) -> dict[str, Any]:
    """Return `{name: model}`, checked. An estimator is named after its class."""
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    else:
        named = {}
        for model in models if isinstance(models, list | tuple) else [models]:
            name = (
                model if isinstance(model, str) else type(estimators.final_step(model)[1]).__name__
            )
            names = (name, *(f"{name} ({count + 2})" for count in range(len(named))))
            named[next(each for each in names if each not in named)] = model
    if not 0 < len(named) <= MOST_MODELS:
        raise InputError(f"Name from 1 to {MOST_MODELS} models, not {len(named):,}.", "models")
    for name, model in named.items():
        if isinstance(model, type) or not hasattr(model, "get_params"):
            check_choice("models", model, MODELS.choices)
        else:
            estimators.check_estimator(model, name, weighted=weighted)
    return named


def _fitted_curve(
    cases: Cases, regression: Regression, fit: Maximum, found: Coefficients
) -> FittedCurve:
    n_rows = len(cases.positive)
    rows = np.random.default_rng(0).choice(n_rows, min(n_rows, MOST_POINTS), replace=False)
    if len(cases.terms) == 1:
        x, (intercept, slope) = cases.columns[0][rows].astype(float), found.values.tolist()
        return FittedCurve(cases.terms[0], x, cases.positive[rows], intercept, slope, n_rows)
    x = regression.log_odds(fit, cases.columns, rows)
    return FittedCurve("Linear predictor (log odds)", x, cases.positive[rows], 0.0, 1.0, n_rows)


def _logistic(name: str, split: Split, options: ComparisonOptions) -> Trained:
    cases, judged, turns, *_ = split
    regression = Regression(cases.columns, cases.positive, cases.design)
    # Large folds are prepared once, and shared among the turns that train on them.
    shared = split.folded and split.repeats == 1
    parts = list(map(regression.blocks, turns if shared else [np.arange(len(cases.rows))]))
    every = [block for part in parts for block in part]
    whole, fits = regression.fit(every), []

    def training_blocks(turn: int) -> list[RowBlock]:
        if shared:
            return [block for part in parts[:turn] + parts[turn + 1 :] for block in part]
        return regression.blocks(split.trained_on(turn))

    def predict(turn: int, rows: Array) -> Floats:
        fits.append(regression.fit(training_blocks(turn), whole) if split.folded else whole)
        return probabilities(regression.log_odds(fits[-1], judged.columns, rows))

    scores = split.scores(name, predict)
    found = regression.coefficients(every, whole)
    curve = _fitted_curve(cases, regression, whole, found)

    remarks = []
    n_separated = sum(each.separated for each in fits)
    if n_separated and split.folded:
        remarks.append(
            f"In {n_separated} of {len(turns)} folds the training rows showed separation, so their "
            "predictions come from Firth's penalised fit."
        )
    if any((whole.free & ~each.free).any() for each in fits):
        remarks.append(
            "Some terms were constant or redundant in a fold's training rows, and were left out "
            "there. Merge rare categories."
        )
    n_terms = int(whole.free.sum()) - 1
    rarer = min(np.count_nonzero(cases.positive), np.count_nonzero(~cases.positive))
    if rarer < EVENTS_PER_TERM * n_terms:
        remarks.append(
            f"The smaller class has {rarer:,} subjects for {counted(n_terms, 'term')}. Under "
            f"{EVENTS_PER_TERM} a term, coefficients tend to be too large."
        )
    robust = cases.design.weight is not None or cases.design.cluster is not None
    height = None if robust or whole.separated else surface(every, whole.coefficients).height
    equation = Equation.of(cases.terms, found, options, curve, height)
    methods = ["Logistic regression was fitted by unpenalised maximum likelihood."]
    methods += describe(
        "Its coefficients have", (x.how for x in equation.coefficients.values() if x)
    )
    if n_separated or whole.separated:
        methods.append("Under separation, a penalised likelihood took its place (Firth 1993).")
    rule = Linear(found.values)
    return Trained(*scores, tuple(methods), rule, equation=equation, remarks=tuple(remarks))


def _table(model: Any, predictors: Sequence[Predictor], rows: Array) -> Any:
    if not isinstance(model, str) and estimators.encodes_columns(model):
        return estimators.as_frame({each.name: each.as_given()[rows] for each in predictors})
    columns = [x for each in predictors for x in each._replace(values=each.values[rows]).columns()]
    return np.stack(columns, axis=1, dtype=float)


@dataclass(frozen=True, eq=False)
class Refit:
    """The rule of a classifier, which is trained on all rows when it is first asked."""

    model: Any
    predictors: Sequence[Predictor]
    positive: Mask
    weight: Floats | None
    seed: int

    @classmethod
    def of(cls, model: Any, cases: Cases, seed: int) -> "Refit":
        """Take copies, which later changes to the user's own objects do not reach."""
        unfitted = model if isinstance(model, str) else estimators.fresh(model, seed)
        return cls(
            unfitted, *deepcopy((cases.predictors, cases.positive, cases.design.weight)), seed
        )

    @cached_property
    def _fitted(self) -> Any:
        table = _table(self.model, self.predictors, np.arange(len(self.positive)))
        return estimators.train(self.model, table, self.positive, self.weight, self.seed)

    def __call__(self, predictors: Sequence[Predictor]) -> Floats:
        table = _table(self.model, predictors, np.arange(len(predictors[0].values)))
        return estimators.predict(self._fitted, table)[0]


def _estimator(name: str, model: Any, split: Split, seed: int) -> Trained:
    cases, weight = split.training, split.training.design.weight
    are_probabilities = True

    def predict(turn: int, rows: Array) -> Floats:
        nonlocal are_probabilities
        own = split.trained_on(turn)
        weights = None if weight is None else weight[own]
        table = _table(model, cases.predictors, own)
        fitted = estimators.train(
            model,
            table,
            cases.positive[own],
            weights,
            seed,
            lambda sizes: track(sizes, len(sizes), name),
        )
        found, are_probabilities = estimators.predict(
            fitted, _table(model, split.judged.predictors, rows)
        )
        return found

    try:
        scores = split.scores(name, predict)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} could not be fitted: {error}", "models") from error
    if any(np.isnan(each).any() for each in scores):
        raise InputError(f"{name} predicted NaN for some rows. Use another model.", "models")
    if isinstance(model, str):
        method = (
            f"A random forest of {estimators.TREES} trees, with at least {estimators.LEAF_ROWS} "
            f"rows in a leaf, was grown in scikit-learn with seed {seed} (Breiman 2001)."
        )
    else:
        method = f"The model {name} was scikit-learn's {' '.join(repr(model).split())}."
    return Trained(*scores, (method,), Refit.of(model, cases, seed), are_probabilities)


def train(name: str, model: Any, split: Split, options: ComparisonOptions, seed: int) -> Trained:
    if isinstance(model, str) and model == "logistic":
        with serial_algebra():
            return _logistic(name, split, options)
    return _estimator(name, model, split, seed)


def within_group(
    split: Split, trained: Mapping[str, Trained], group: Cases, members: Array
) -> tuple[Split, dict[str, Trained]]:
    """Return the turns and the held-out scores of a group, which is `members` of the judged rows.

    Its models' stability is measured on its own probe rows, unless it has too few of them.
    """
    places = np.full(len(split.judged.rows), -1)
    places[members] = np.arange(len(members))
    probed = places[split.probe] >= 0
    if (
        np.bincount(split.probe_positive[probed], minlength=2).min()
        < FEWEST_IN_A_FOLD * split.folds
    ):
        probed[:] = True
    own = split._replace(
        training=group if split.folded else split.training,
        judged=group,
        turns=[rows[rows >= 0] for rows in map(places.take, split.turns)],
        probe=places[split.probe[probed]],
        probe_positive=split.probe_positive[probed],
        probe_turns=split.probe_turns[:, probed],
    )
    return own, {
        name: Trained(x.scores[:, members], x.probed[:, probed], x.methods, x.rule, x.probabilities)
        for name, x in trained.items()
    }
