"""Pool the results of one analysis."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rocwise.analyses.common.claims import Goal, Margin, check_thresholds
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.pool.matching import Pooling
from rocwise.analyses.pool.result import Pooled
from rocwise.core.errors import InputError, check_choice, check_whole, listing
from rocwise.document import Provenance
from rocwise.options.claims import CLAIMS, check_each_group
from rocwise.options.data import FILE, SHARED
from rocwise.options.inference import LEVEL, METHOD
from rocwise.stats.risk.decision import usual_thresholds

OVER = ("imputations", "centres", "folds")
INCOMPLETE_NOTE = "Imputation 0 is the incomplete data, and was left out."
# As in caret's "Fold1.Rep2" and tidymodels' "Repeat2".
REPEAT_IN_LABEL = re.compile(r"(?<![a-z])rep(?:eat|etition)?[ _.-]?(\d+)", re.IGNORECASE)
# These say how a part was read or is shown. Rates at different cutoffs are left out with a note.
_MAY_DIFFER = {
    "seed",
    "test",
    "test_sheet",
    "missing",
    "cutoff",
    *(x.name for x in (*FILE, *SHARED)),
}


def _named(results: Any) -> dict[str, AnalysisResult]:
    if not isinstance(results, Iterable) or isinstance(results, str):
        raise InputError("`results` takes a list of results, or a mapping by name.", "results")
    pairs = results.items() if isinstance(results, Mapping) else enumerate(results, 1)
    named = {}
    for key, result in pairs:
        if not isinstance(result, AnalysisResult):
            raise InputError(
                f"Part {key} is a {type(result).__name__}. Pool the results of an analysis, such "
                "as rw.analyze or rw.risk.",
                "results",
            )
        # A frame's `group_by` gives tuples.
        name = ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)
        if name in named:
            raise InputError(f"Two parts are called {name}. Give each its own name.", "results")
        named[name] = result
    return named


def is_incomplete(imputation: str) -> bool:
    return imputation in ("0", "0.0") or imputation.casefold() == "original data"


def _settings(result: AnalysisResult) -> dict[str, Any]:
    made = result.provenance
    found = {name: x for name, x in made.options.items() if name not in _MAY_DIFFER}
    # By default a part with a rare outcome has further thresholds.
    if set(usual_thresholds(0.5)) <= set(found.get("thresholds") or ()):
        found["thresholds"] = None
    # As it was understood: 1, "1" and none at all may name the same class.
    return {"function": made.function} | found | {"positive": result.sample.positive}


def _check_alike(parts: Mapping[str, AnalysisResult]) -> None:
    (first, settings), *others = ((name, _settings(each)) for name, each in parts.items())
    for name, own in others:
        for option in (x for x in settings | own if settings.get(x) != own.get(x)):
            raise InputError(
                f"Part {first} has {option} {settings.get(option)!r}, but part {name} has "
                f"{own.get(option)!r}. Pool results of one analysis with the same options.",
                "results",
            )


def _claims_of(parts: Mapping[str, AnalysisResult]) -> dict[str, Any]:
    first, *others = (
        {x.name: part.provenance.options.get(x.name, x.default) for x in CLAIMS}
        for part in parts.values()
    )
    if any(each != first for each in others):
        raise InputError(
            "The parts have different claims. Set `goal` or `margin` for the pooled result.", "goal"
        )
    return first


def _check_subjects(parts: Mapping[str, AnalysisResult], over: str, repeats: int) -> None:
    """Refuse imputations of different subjects, and other parts that plainly share subjects."""
    if over == "imputations":
        tables = {name: x.provenance.tables[0] for name, x in parts.items() if x.provenance.tables}
        if len({each.rows for each in tables.values()}) > 1:
            rows = listing(f"{name} has {each.rows:,}" for name, each in tables.items())
            raise InputError(
                f"Every imputation must hold all subjects, but their rows differ: {rows}.",
                "results",
            )
        return
    numbers = {found[1] for name in parts if (found := REPEAT_IN_LABEL.search(name))}
    if over == "folds" and len(numbers) > repeats:
        raise InputError(
            f"The names of the folds show {len(numbers)} repeats of the same subjects. Keep one, "
            f"or in Python pass repeats={len(numbers)} to rw.pool.",
            "fold",
        )
    if len(parts) % repeats or len(parts) < 2 * repeats:
        raise InputError(
            f"{len(parts)} folds are not {repeats} repeats of two or more. Check `repeats`.",
            "repeats",
        )
    digests = [
        table.sha256 for x in parts.values() for table in x.provenance.tables if table.sha256
    ]
    if repeats == 1 and len({*digests, *map(id, parts.values())}) < len(digests) + len(parts):
        raise InputError(
            f"Two {over} are of the same table, and repeats of the same rows are not more "
            "subjects. Give each once.",
            "results",
        )


def pool(
    results: Iterable[AnalysisResult] | Mapping[Any, AnalysisResult],
    *,
    over: str,
    level: float = LEVEL.default,
    method: str = METHOD.default,
    repeats: int = 1,
    goal: Goal = None,
    margin: Margin = None,
    each_group: bool = False,
    names: Mapping[str, str] | None = None,
) -> Pooled:
    """Pool every estimate and difference of one analysis, in its subgroups too.

    Parameters
    ----------
    results
        A list of results, or a mapping by name. An imputation named 0 is the incomplete data, and
        is left out. The parts may themselves be pooled over imputations.
    over
        "imputations" for Rubin's rules, "centres" for a random-effects model, or "folds" for the
        mean of a cross-validation.
    method
        "textbook" gives the classic form of each.
    repeats
        How many times the cross-validation was repeated on the same subjects. They count once.
    goal, margin, each_group, names
        See `AnalysisOptions`. Without `goal` and `margin`, the claims are those of the parts.
    """
    check_choice("over", over, OVER)
    level, method = LEVEL.checked(level), METHOD.checked(method)
    if check_whole("repeats", repeats, least=1) > 1 and over != "folds":
        raise InputError("`repeats` is for folds. Leave it out.", "repeats")
    given = _named(results)
    parts = {k: x for k, x in given.items() if over != "imputations" or not is_incomplete(k)}
    if len(parts) < 2:
        raise InputError(f"Pooling needs two or more {over}, but has {len(parts)}.", "results")
    _check_alike(parts)
    _check_subjects(parts, over, repeats)
    made = [each.provenance for each in parts.values()]
    inner = made[0].options
    shared: dict[str, Any] = {"goal": goal, "margin": margin, "each_group": each_group}
    if goal is None and margin is None:
        shared = _claims_of(parts)
        shared["each_group"] = each_group or shared["each_group"]
    shared["names"] = inner.get("names") if names is None else names
    shared = {each.name: each.checked(shared[each.name]) for each in SHARED}
    first = next(iter(parts.values()))
    check_each_group(shared | {"by": first.by})
    if "thresholds" in inner:
        check_thresholds(_settings(first) | shared)
    own = {"over": over, "level": level, "method": method, "repeats": repeats}
    call = Provenance(
        function="pool",
        options={
            "analysis": made[0].function,
            **inner,
            "part_method": inner.get("method"),
            **own,
            **shared,
        },
        seed=made[0].seed,
        inputs=list(dict.fromkeys(file for each in made for file in each.inputs)),
        tables=[table for each in made for table in each.tables],
    )
    pooling = Pooling(
        over, level, method == "textbook", repeats, inner.get("alternative") or "two-sided"
    )
    pooled = Pooled(
        parts=FrozenMapping(parts),
        _pooling=pooling,
        _matches=tuple(pooling.matches(parts)),
        _thin={},
        _remarks=[INCOMPLETE_NOTE] if len(parts) < len(given) else [],
    )
    if not pooled.entries:
        raise InputError(
            f"No estimate has a standard error in enough {over} to be pooled.", "results"
        )
    return pooled.called(call, shared)
