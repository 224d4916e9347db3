"""Ties a public function to its declaration."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rocwise.analyses.common.call import can_be_typed, describe_call, options_in_force
from rocwise.analyses.common.claims import check_thresholds
from rocwise.analyses.common.result import Report
from rocwise.options.analysis import Analysis
from rocwise.options.claims import check_each_group
from rocwise.options.data import SHARED

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", bound=Report)


def declared(
    analysis: Analysis,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Check each argument as declared, before any work, and give the result its record.

    The `SHARED` options go to the result, and to the function only if it names them.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        parameters = inspect.signature(function).parameters
        positional = [key for key, x in parameters.items() if x.kind is x.POSITIONAL_OR_KEYWORD]
        shared = [each.name for each in SHARED if analysis.rows and each.name in analysis.options]
        apart = set(shared) - parameters.keys()
        own = parameters.keys() | apart
        checks = {key: each.checked for key, each in analysis.options.items() if key in own}
        defaults = {key: x.default for key, x in parameters.items() if x.default is not x.empty}
        if "options" in parameters:
            defaults |= {"missing": "raise"} | {
                key: each.default
                for key, each in analysis.options.items()
                if key not in parameters and each not in analysis.extras
            }
        name = ".".join([*analysis.function.split(".")[:-1], function.__name__])
        untyped: Callable[..., Returned] = function

        @wraps(function)
        def call(*values: Any, **keywords: Any) -> Returned:
            given = dict(zip(positional, values, strict=False))
            if len(given) < len(values) or given.keys() & keywords:
                return untyped(*values, **keywords)  # Which raises Python's own TypeError.
            given |= keywords
            given |= {key: check(given[key]) for key, check in checks.items() if key in given}
            if "each_group" in shared:
                check_each_group(given)
            if "thresholds" in analysis.options:
                check_thresholds(given)
            result = untyped(**{key: value for key, value in given.items() if key not in apart})
            made = replace(result.provenance, function=name)
            made = replace(made, options=options_in_force(analysis, defaults | given, made.seed))
            if can_be_typed(analysis, given):
                command, code = describe_call(analysis, given, name, positional)
                made = replace(made, command=command, code=code)
            return result.called(made, {key: given.get(key) for key in shared})

        return call

    return decorate
