"""Arrays of rows outside memory, on which the formulas for arrays in memory run unchanged.

Arithmetic on a `Deferred` array only records the step. A reduction, such as a sum, is one pass over
the stored pieces, and brings back nothing else. `by_piece` and `reduced` do the same for any
function, and simply call it if its arguments are in memory.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from rocwise.core.errors import InputError
from rocwise.core.source import Outcome

# The most numbers that the items of one round of a pass bring back together.
_MOST_RETURNED = 2**24

StoreMap: TypeAlias = Callable[[Callable[[int, Any], Any], Sequence[int]], list[Any]]


def pickled_error() -> InputError:
    return InputError(
        "This result was pickled without its rows, so it has the AUC with its intervals and tests "
        "but no further cutoffs. Run the analysis on the data again.",
        "data",
    )


class StoredPieces(NamedTuple):
    """Some items of a store, each of which `split` cuts into pieces. No piece is empty."""

    map: StoreMap | None
    numbers: Sequence[int]
    split: Callable[[int, Any], Iterable[Any]]
    n_rows: int

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredPieces, (None, (), self.split, self.n_rows)

    def __deepcopy__(self, memo: Any) -> "StoredPieces":
        return self


class Deferred(NDArrayOperatorsMixin):
    """`work(*arguments)` on each piece; without `work`, the piece itself."""

    def __init__(
        self, pieces: StoredPieces, work: Callable[..., Any] | None = None, *arguments: Any
    ) -> None:
        self.pieces, self._work, self._arguments = pieces, work, arguments

    def on(self, piece: Any, known: dict[int, Any]) -> Any:
        if self._work is None:
            return piece
        if id(self) not in known:
            own = (x.on(piece, known) if isinstance(x, Deferred) else x for x in self._arguments)
            known[id(self)] = self._work(*own)
        return known[id(self)]

    def __len__(self) -> int:
        return self.pieces.n_rows

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("Rows outside memory are never collected.")

    __bool__ = __array__

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        """Nothing is changed in place, so the caller must use what is returned."""
        if method != "__call__":
            return NotImplemented
        return by_piece(partial(ufunc, **options), *inputs)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        work = partial(function, **options)
        if function in (np.where, np.clip):
            return by_piece(work, *arguments)
        if function is np.einsum and arguments[0].endswith("->"):
            return reduced(work, *arguments)
        if function is np.bincount:
            return reduced(work, *arguments, size=arguments[2])
        return NotImplemented

    def astype(self, dtype: Any, *, copy: bool = True) -> Any:
        return by_piece(operator.methodcaller("astype", dtype, copy=copy), self)

    def clip(self, min: float | None = None, max: float | None = None) -> Any:
        return by_piece(np.clip, self, min, max)

    def sum(self, dtype: Any = None) -> Any:
        return reduced(partial(np.sum, dtype=dtype), self)

    def min(self) -> Any:
        return reduced(np.min, self, by=min)

    def max(self) -> Any:
        return reduced(np.max, self, by=max)


def by_piece(work: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Return `work(*arguments)`, deferred if any of them is. It must not change them."""
    for each in arguments:
        if isinstance(each, Deferred):
            found: Any = Deferred(each.pieces, work, *arguments)
            return found  # type: ignore[no-any-return]
    return work(*arguments)


def _on_item(
    found: Deferred, by: Callable[[Any, Any], Any], errors: Any, number: int, item: Any
) -> Any:
    outcomes = (found.on(piece, {}) for piece in found.pieces.split(number, item))
    # A thread or a worker does not inherit the caller's settings.
    with np.errstate(**errors):
        return reduce(by, outcomes, next(outcomes, None))


def added(one: Any, other: Any) -> Any:
    """Add numbers, arrays, or tuples of them entry by entry. Lists are joined."""
    if isinstance(one, tuple):
        return getattr(one, "_make", tuple)(map(added, one, other))
    return one + other


def reduced(
    work: Callable[..., Outcome],
    *arguments: Any,
    by: Callable[[Any, Any], Any] = added,
    size: int = 1,
) -> Outcome:
    """Return `work(*arguments)`, joined over the pieces in order. It has about `size` numbers."""
    found = by_piece(work, *arguments)
    if not isinstance(found, Deferred):
        return found
    (map_items, numbers, *_), step = found.pieces, max(1, _MOST_RETURNED // size)
    if map_items is None:
        raise pickled_error()
    on_item = partial(_on_item, found, by, np.geterr())

    def outcomes() -> Iterator[Outcome]:
        for start in range(0, len(numbers), step):
            yield from map_items(on_item, numbers[start : start + step])

    return reduce(by, (each for each in outcomes() if each is not None))


def _own_ends(values: Any) -> tuple[Any, Any]:
    return values.min(), values.max()


def ends(values: Any) -> tuple[Any, Any]:
    """Return the least and the greatest value, from one pass."""
    return reduced(_own_ends, values, by=lambda x, y: (min(x[0], y[0]), max(x[1], y[1])))
