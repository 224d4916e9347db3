"""Ties a public function to its declaration."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rocwise.analyses.common.call import can_be_typed, describe_call
from rocwise.analyses.common.result import Report
from rocwise.options.analysis import Analysis

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned", bound=Report)


def declared(
    analysis: Analysis,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Check each argument as declared, before any work, and give the result its command."""

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        parameters = inspect.signature(function).parameters
        positional = [key for key, x in parameters.items() if x.kind is x.POSITIONAL_OR_KEYWORD]
        checks = {key: each.checked for key, each in analysis.options.items() if key in parameters}
        name = ".".join([*analysis.function.split(".")[:-1], function.__name__])
        untyped: Callable[..., Returned] = function

        @wraps(function)
        def call(*values: Any, **keywords: Any) -> Returned:
            given = dict(zip(positional, values, strict=False))
            if len(given) < len(values) or given.keys() & keywords:
                return untyped(*values, **keywords)  # Which raises Python's own TypeError.
            given |= keywords
            given |= {key: check(given[key]) for key, check in checks.items() if key in given}
            result = untyped(**given)
            if not can_be_typed(analysis, given):
                return result
            command, code = describe_call(analysis, given, name, positional)
            return replace(
                result, provenance=replace(result.provenance, command=command, code=code)
            )

        return call

    return decorate
