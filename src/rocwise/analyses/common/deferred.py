"""An estimate whose interval costs several times its value, and so waits until it is read."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rocwise.analyses.common.estimate import Estimate


def _deferred(name: str) -> cached_property[Any]:
    return cached_property(lambda self: getattr(self._settled, name))


class DeferredEstimate(Estimate):
    """An `Estimate` in every use. It compares and pickles as a plain one."""

    @classmethod
    def later(cls, value: float, level: float, settle: Callable[[], Estimate]) -> Estimate:
        estimate = cls.__new__(cls)
        vars(estimate).update(value=value, level=level, _settle=settle)
        return estimate

    @cached_property
    def _settled(self) -> Estimate:
        own = vars(self)
        # `dataclasses.replace` makes one that has all its fields, and nothing to settle.
        found: Estimate = own["_settle"]() if "_settle" in own else Estimate(**own)
        return found

    if not TYPE_CHECKING:
        low, high, se, method, notes, how = map(
            _deferred, ("low", "high", "se", "method", "notes", "how")
        )

    def __eq__(self, other: object) -> bool:
        return self._settled == (other._settled if isinstance(other, DeferredEstimate) else other)

    def __hash__(self) -> int:
        return hash(self._settled)

    def __reduce__(self) -> tuple[Callable[[Estimate], Estimate], tuple[Estimate]]:
        return copy, (self._settled,)
