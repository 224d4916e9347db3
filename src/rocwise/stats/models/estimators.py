"""Classifiers from scikit-learn: the built-in forest, and the user's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rocwise.core.arrays import Array, Floats, Mask
from rocwise.core.errors import InputError
from rocwise.core.threads import cores

TREES = 100
LEAF_ROWS = 3
# Under this many rows a tree grows too quickly for threads to help.
_THREADED_ROWS = 1_000
# From this many it takes seconds, and is grown in stages that show how far it is.
_STAGED_ROWS, _TREES_A_THREAD = 50_000, 10


def final_step(estimator: Any) -> tuple[str, Any]:
    """Return the classifier at the end of a pipeline, after the prefix of its parameters."""
    if not hasattr(estimator, "steps"):
        return "", estimator
    name, last = estimator.steps[-1]
    prefix, last = final_step(last)
    return f"{name}__{prefix}", last


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *estimator.get_params().values()]


def _routes_metadata() -> bool:
    from sklearn import get_config

    return bool(get_config().get("enable_metadata_routing"))


def check_estimator(estimator: Any, name: str, *, weighted: bool) -> None:
    from sklearn.utils.validation import has_fit_parameter

    if any(type(part).__name__ == "FrozenEstimator" for part in _parts(estimator)):
        raise InputError(
            f"{name} holds a FrozenEstimator, which cannot be trained again, so it may have seen "
            "the held-out rows. Pass the estimator itself, or judge its predictions for new rows "
            "with roc or compare.",
            "models",
        )
    if not any(hasattr(estimator, method) for method in ("predict_proba", "decision_function")):
        raise InputError(
            f"{name} has neither predict_proba nor decision_function. Use a classifier.", "models"
        )
    if not weighted or (_routes_metadata() and _asks_for_weights(estimator)):
        return
    if not has_fit_parameter(final_step(estimator)[1], "sample_weight"):
        raise InputError(
            f"{name} cannot be fitted with `sample_weight`. Use another model.", "sample_weight"
        )


def _asks_for_weights(estimator: Any) -> bool:
    from sklearn.utils.metadata_routing import get_routing_for_object

    return bool(get_routing_for_object(estimator).consumes("fit", ["sample_weight"]))


def _weights_keyword(model: Any) -> str:
    """Return the keyword that takes the weights to a pipeline's classifier.

    Under metadata routing, steps must ask for them. Those that have not said either way are set to
    do as they would without it: the classifier takes the weights, and no other step.
    """
    prefix, last = final_step(model)
    if not prefix or not _routes_metadata():
        return prefix + "sample_weight"
    for part in filter(lambda part: hasattr(part, "set_fit_request"), _parts(model)):
        requests = getattr(getattr(part.get_metadata_routing(), "fit", None), "requests", {})
        if requests.get("sample_weight", False) is None:
            part.set_fit_request(sample_weight=part is last)
    return "sample_weight"


def encodes_columns(estimator: Any) -> bool:
    """Say whether an estimator picks or encodes columns itself, and so needs them as they are."""
    from sklearn.compose import ColumnTransformer
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

    kinds = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
    return any(isinstance(part, kinds) for part in estimator.get_params().values())


def as_frame(columns: Mapping[str, Array]) -> Any:
    """Return a pandas frame, which every scikit-learn selector takes, or else a Polars one."""
    try:
        from pandas import DataFrame
    except ImportError:
        from polars import DataFrame
    return DataFrame(dict(columns))


def fresh(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    copy = clone(estimator)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    # A splitter, such as a shuffled KFold, is a parameter that has no parameters of its own.
    for part in _parts(copy):
        if hasattr(part, "get_n_splits") and getattr(part, "random_state", seed) is None:
            part.random_state = seed
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def train(
    estimator: Any,
    table: Any,
    positive: Mask,
    weight: Floats | None,
    seed: int,
    follow: Callable[[Sequence[int]], Iterable[int]] = iter,
) -> Any:
    """Fit a copy of the estimator, or for "forest" a random forest.

    A large forest grows in stages, which gives the same trees; `follow` passes on their sizes.
    """
    truth = positive.astype(int)
    weight = None if weight is None else weight / weight.mean()
    if not isinstance(estimator, str):
        model = fresh(estimator, seed)
        model.fit(table, truth, **({} if weight is None else {_weights_keyword(model): weight}))
        return model
    from sklearn.ensemble import RandomForestClassifier

    jobs = cores() if len(truth) >= _THREADED_ROWS else 1
    stage = _TREES_A_THREAD * jobs if len(truth) >= _STAGED_ROWS else TREES
    forest = RandomForestClassifier(
        min_samples_leaf=LEAF_ROWS, n_jobs=jobs, random_state=seed, warm_start=True
    )
    for trees in follow([*range(stage, TREES, stage), TREES]):
        forest.set_params(n_estimators=trees).fit(table, truth, sample_weight=weight)
    # Threads would add up the trees' votes in whatever order they finish.
    return forest.set_params(n_jobs=1)


def predict(model: Any, table: Any) -> tuple[Floats, bool]:
    """Return the scores of the positive class, and whether they are probabilities."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(table), dtype=float)[:, 1].clip(0, 1), True
    return np.asarray(model.decision_function(table), dtype=float), False
