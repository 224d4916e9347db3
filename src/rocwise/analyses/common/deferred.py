"""An estimate whose interval costs several times its value, and so waits until it is read."""

from collections.abc import Callable
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.estimate import Estimate

_DEFERRED = ("low", "high", "se", "method")


class DeferredEstimate(Estimate):
    """An `Estimate` in every use. It compares and pickles as a plain one."""

    @classmethod
    def of(cls, value: float, level: float, settle: Callable[[], Estimate]) -> Estimate:
        estimate = cls.__new__(cls)
        vars(estimate).update(value=value, level=level, _settle=settle)
        return estimate

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in _DEFERRED:
                raise AttributeError(f"'Estimate' object has no attribute {name!r}")
            found = self._settle()
            vars(self).update({each: getattr(found, each) for each in _DEFERRED})
            return getattr(found, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and astuple(self) == astuple(other)

    def __hash__(self) -> int:
        return hash(astuple(self))

    def __reduce__(self) -> tuple[type[Estimate], tuple[Any, ...]]:
        return Estimate, astuple(self)
