"""What an engine does: keep numbered items outside memory, and move blocks between them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

from rocwise.core.errors import InputError
from rocwise.core.source import Outcome
from rocwise.data.column import Columns


class Sizes(NamedTuple):
    """How much is handled at once. A cell is one row of one column."""

    chunk_cells: int = 3 * 2**20
    part_cells: int = 2**22
    # Short ranges keep every core busy; long ones keep the blocks of a large job few.
    range_rows: tuple[int, int] = (2**20, 2**23)
    # The ranges are chosen from one row in this many.
    sampled_one_in: int = 2**14


SIZES = Sizes()
# Every part sends a block to every range, so the largest jobs need larger parts.
CLUSTER_SIZES = Sizes(part_cells=2**24)


def changed_error() -> InputError:
    return InputError(
        "Spark had to compute the rows again, and they came out differently. Save the DataFrame "
        "as a table that does not change, and analyse that.",
        "data",
    )


def _shifted(chunk: Columns, start: int, position: int) -> str:
    return chunk.where(start + position)


def split(chunk: Columns, most_cells: int) -> Iterator[Columns]:
    """Cut a chunk of consecutive rows into shorter ones of one length."""
    n_rows, most = len(chunk.columns[0].values), max(1, most_cells // len(chunk.columns))
    size = math.ceil(n_rows / math.ceil(n_rows / most)) if n_rows else most
    for start in range(0, n_rows, size):
        rows = slice(start, start + size)
        columns = [
            replace(
                x, values=x.values[rows], missing=None if x.missing is None else x.missing[rows]
            )
            for x in chunk.columns
        ]
        yield replace(chunk, columns=columns, locate=partial(_shifted, chunk, start))


# Makes an item for a store, with a small note that goes back to the caller. Any thread may call it.
Finish: TypeAlias = Callable[[], tuple[Any, Any]]
Digest: TypeAlias = Callable[[Iterable[Columns]], Iterable[Finish]]
# Given an item and its number, yields at most one block for each number in the next store.
Scatter: TypeAlias = Callable[[int, Any], Iterable[tuple[int, Any]]]
# Given an item with its number, returns the block of one run of its rows, or None if that is empty.
# Its arrays may be unread: they can be sliced, and `np.asarray` or `np.concatenate` reads them.
Cut: TypeAlias = Callable[[int, Any, int], Any]
# Makes an item of the blocks that were sent to its number, in no particular order.
Combine: TypeAlias = Callable[[list[Any]], Any]
# Makes the note on an item.
Describe: TypeAlias = Callable[[Any], Any]


class ItemStore(Protocol):
    """Numbered items that never change. Their space is freed with the last reference."""

    @property
    def notes(self) -> Mapping[int, Any]:
        """The note on each item, in the order of their numbers."""

    def map(self, work: Callable[[int, Any], Outcome], numbers: Sequence[int]) -> list[Outcome]:
        """Return `work(number, item)` for each of some rising numbers."""

    def only(self, numbers: Sequence[int]) -> "ItemStore":
        """Return a view of the items with some rising numbers."""


class Engine(Protocol):
    """A place where work runs. The functions that it is given must pickle."""

    def read(self, digest: Digest) -> ItemStore:
        """Go through the rows once, and store what `digest` makes of them."""

    def exchange(
        self,
        senders: Sequence[tuple[Any, Scatter]],
        combine: Combine,
        describe: Describe,
        *,
        tasks: int,
        kept: bool = False,
    ) -> ItemStore:
        """Scatter the items of this engine's stores, and store what their blocks combine into.

        `tasks` is how many pieces the combining is worth cutting into. `kept` says that combining
        costs more than writing the items down, which one machine otherwise avoids.
        """

    def regroup(
        self, parts: Any, cut: Cut, n_runs: int, combine: Combine, describe: Describe
    ) -> ItemStore:
        """Do a `kept` exchange, in which each item that was read sends its k-th run to number k."""
