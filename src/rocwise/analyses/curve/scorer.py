"""A scorer for scikit-learn that reads the positive class's column from the model itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from rocwise.analyses.curve.function import callers, roc
from rocwise.analyses.curve.result import Roc
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, check_choice, check_share, listing
from rocwise.core.folding import fold
from rocwise.data.labels import choose_classes, merge_spellings
from rocwise.data.request import several
from rocwise.options.areas import check_range

# The options of each measure; exactly one of them must be set.
_MEASURES = {
    "auc": (),
    "partial-auc": ("partial_specificity", "partial_sensitivity"),
    "average-precision": (),
    "sensitivity": ("specificity",),
}
# The labels of each estimator around a scorer, or None where they are in another process.
_OuterLabels = Sequence[Any]


def _measured(curve: Roc, measure: str, **given: Any) -> float:
    if measure == "partial-auc":
        bounds = {name.removeprefix("partial_"): each for name, each in given.items()}
        return curve.partial_auc(**bounds).value
    if measure == "sensitivity":
        return curve.sensitivity_at(given["specificity"]).value
    return curve.auc if measure == "auc" else curve.precision_recall().average_precision


def _outer_labels(carried: _OuterLabels) -> _OuterLabels:
    """Return the labels of the callers that recode them, nearest first.

    LogisticRegressionCV and the ensembles number the sorted labels from 0 before they fit an inner
    model. Nothing in a scorer's arguments shows that, so the labels are read from those callers.
    A worker of joblib cannot see them all, and goes on with those `carried` to it.
    """
    found: list[Any] = []
    module = ""
    for frame in callers("sklearn", "joblib"):
        module = frame.f_globals["__name__"]
        if module == "sklearn.linear_model._logistic" and "classes" in frame.f_locals:
            found.append(frame.f_locals["classes"])
        elif module.startswith(("sklearn.ensemble", "sklearn.multiclass")):
            ensemble = frame.f_locals.get("self", frame.f_locals.get("ensemble"))
            found.append(None if ensemble is None else vars(ensemble).get("classes_", ()))
    return [*found, *carried] if module.startswith("joblib") else found


def _own_labels(classes: list[Any], outer: _OuterLabels) -> list[Any]:
    """Return the user's labels for a model's classes, which may be codes for them."""
    codes = list(range(len(classes)))
    for labels in outer:
        if classes == codes and labels is not None and len(labels) == len(classes):
            classes = np.asarray(labels).tolist()
    if classes == codes and outer and outer[-1] is None:
        raise InputError(
            "An ensemble recoded the labels, and its n_jobs hides them from rw.scorer. Set n_jobs "
            "on the search inside it instead."
        )
    return classes


def _positive_places(
    classes: list[Any], names: list[Any], truth: Array, positive: Any
) -> list[int]:
    """Return where the positive class stands among a model's classes, known to users by `names`."""
    counts = [int(np.count_nonzero(truth == label)) for label in classes]
    if sum(counts) < len(truth):
        unknown = dict.fromkeys(each for each in truth.tolist() if each not in classes)
        raise InputError(
            f"y holds {listing(map(repr, unknown))}, but the model's classes are "
            f"{listing(map(repr, classes))}. Score it on the labels that it was fitted to."
        )
    labels = merge_spellings(list(zip(range(len(classes)), names, counts, strict=True)))
    named = several(positive)
    if len(labels) > 2 and not named:
        raise InputError(
            f"The model has {len(classes)} classes ({listing(names)}). Set `positive` to the one "
            "to score against the rest.",
            "positive",
        )
    folded = set(map(fold, named))
    rest = [label.text for key, label in labels.items() if named and key not in folded]
    chosen = choose_classes("y", labels, named, rest, {}, lambda rarest: "").positive
    return [place for label in chosen for place in label.raw]


def _scores(model: Any, rows: Any, n_classes: int, places: list[int]) -> Array:
    """Return the model's scores, higher for the classes at `places`."""
    # Margins come first, as in scikit-learn's "roc_auc": probabilities tie at 0 and 1.
    if n_classes == 2 and hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(rows)).reshape(-1)
        return margins if places == [1] else -margins
    if not hasattr(model, "predict_proba"):
        raise InputError(
            f"{type(model).__name__} has no predict_proba to rank the rows by. Wrap it in "
            "CalibratedClassifierCV."
        )
    risks: Array = np.asarray(model.predict_proba(rows))[:, places].sum(axis=1)
    return risks


@dataclass(eq=False, repr=False)
class Scorer:
    """What `rw.scorer` returns. Call it with a fitted classifier, X and y.

    A measure `is_symmetric` if it is the same for either of two classes.
    """

    positive: Any
    measure: Callable[[Roc], float]
    call: str
    is_symmetric: bool
    weight_request: bool | str | None = True
    carried: _OuterLabels = ()

    def __deepcopy__(self, memo: object) -> Self:
        """Keep the labels of an ensemble, which clones its estimators before it sends them off."""
        return replace(self, carried=_outer_labels(self.carried))

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        if type(estimator).__name__ == "_IdentityClassifier":
            # It has lost the labels, and of two classes calls every row the first.
            raise InputError(
                "Without cv, RidgeClassifierCV does not give a scorer the true classes. Set its "
                "cv, such as cv=5."
            )
        truth = np.asarray(y)
        truth = truth[:, 0] if truth.shape[1:] == (1,) else truth
        if not hasattr(estimator, "classes_") or truth.ndim != 1:
            raise InputError(
                "rw.scorer needs a fitted classifier of one outcome, with classes_. For another "
                "model, pass its predictions to rw.auc."
            )
        classes = np.asarray(estimator.classes_)
        names = classes.tolist()
        if self.positive is not None or not self.is_symmetric:
            names = _own_labels(names, _outer_labels(self.carried))
        places = _positive_places(classes.tolist(), names, truth, self.positive)
        scores = _scores(estimator, X, len(classes), places)
        is_positive = np.isin(truth, classes[places])
        return self.measure(roc(is_positive, scores, sample_weight=sample_weight))

    def __repr__(self) -> str:
        return self.call

    # The rest is how scikit-learn finds out that a scorer takes weights.

    def _accept_sample_weight(self) -> bool:
        return True

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say which weights scikit-learn's metadata routing passes; by default `sample_weight`."""
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=self.call)
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request


def scorer(
    positive: Any = None,
    measure: str = "auc",
    *,
    partial_specificity: tuple[float, float] | None = None,
    partial_sensitivity: tuple[float, float] | None = None,
    specificity: float | None = None,
) -> Scorer:
    """Return a scorer for scikit-learn's `scoring`, which finds the class in `classes_`.

    Parameters
    ----------
    positive
        The class to detect, unless the labels leave no doubt. With more than two classes, it is
        scored against the rest.
    measure
        "auc", "average-precision", "partial-auc" (the raw area) or "sensitivity".
    partial_specificity, partial_sensitivity
        The range of "partial-auc", such as (0.9, 1).
    specificity
        The least specificity at which "sensitivity" is read.
    """
    check_choice("measure", measure, _MEASURES)
    options = {
        "partial_specificity": partial_specificity,
        "partial_sensitivity": partial_sensitivity,
        "specificity": specificity,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    wanted = _MEASURES[measure]
    for name, value in given.items():
        if name not in wanted:
            raise InputError(
                f"The measure {measure!r} does not use {name}. Leave it out, or set `measure`.",
                name,
            )
        (check_share if name == "specificity" else check_range)(name, value)
    if wanted and len(given) != 1:
        raise InputError(f"The measure {measure!r} needs {' or else '.join(wanted)}.", wanted[0])
    shown = {"positive": positive, "measure": measure, **given}
    call = ", ".join(f"{name}={value!r}" for name, value in shown.items())
    measured = partial(_measured, measure=measure, **given)
    return Scorer(positive, measured, f"rw.scorer({call})", is_symmetric=measure == "auc")
