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
Found = TypeVar("Found", bound=Report)


def declared(
    analysis: Analysis,
) -> Callable[[Callable[Arguments, Found]], Callable[Arguments, Found]]:
    """Check each argument as declared, before any work, and give the result its command."""

    def decorate(function: Callable[Arguments, Found]) -> Callable[Arguments, Found]:
        parameters = inspect.signature(function).parameters
        positional = [key for key, x in parameters.items() if x.kind is x.POSITIONAL_OR_KEYWORD]
        checks = {key: each.checked for key, each in analysis.options.items() if key in parameters}
        name = ".".join([*analysis.function.split(".")[:-1], function.__name__])
        untyped: Callable[..., Found] = function

        @wraps(function)
        def call(*values: Any, **keywords: Any) -> Found:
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
