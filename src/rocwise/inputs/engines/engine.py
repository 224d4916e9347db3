"""What an engine does: keep numbered items outside memory, and move blocks between them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

from rocwise.errors import InputError
from rocwise.inputs.column import Column
from rocwise.source import Outcome


class Sizes(NamedTuple):
    """How much is handled at once. A cell is one row of one column."""

    chunk_cells: int = 2**21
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


def _shifted(locate: Callable[[int], str], start: int, position: int) -> str:
    return locate(start + position)


class Chunk(NamedTuple):
    """Consecutive rows, by their slot in `Request.wanted`. `locate` words the place of one."""

    columns: Mapping[Hashable, Column]
    locate: Callable[[int], str]

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.columns.values())).values)

    def split(self, most_cells: int) -> "Iterator[Chunk]":
        size = max(1, most_cells // len(self.columns))
        for start in range(0, self.n_rows, size):
            rows = slice(start, start + size)
            columns = {
                slot: replace(
                    each,
                    values=each.values[rows],
                    missing=None if each.missing is None else each.missing[rows],
                )
                for slot, each in self.columns.items()
            }
            yield Chunk(columns, partial(_shifted, self.locate, start))


# Yields items for a shelf, each with a small note that goes back to the caller.
Digest: TypeAlias = Callable[[Iterable[Chunk]], Iterable[tuple[Any, Any]]]
# Given an item and its number, yields at most one block for each number on the next shelf.
Scatter: TypeAlias = Callable[[int, Any], Iterable[tuple[int, Any]]]
# Makes an item of the blocks that were sent to its number, in no particular order.
Combine: TypeAlias = Callable[[list[Any]], Any]
# Makes the note on an item.
Describe: TypeAlias = Callable[[Any], Any]


class Shelf(Protocol):
    """Numbered items that never change. Their space is freed with the last reference."""

    @property
    def notes(self) -> Mapping[int, Any]:
        """The note on each item, in the order of their numbers."""

    def map(self, work: Callable[[int, Any], Outcome], numbers: Sequence[int]) -> list[Outcome]:
        """Return `work(number, item)` for each of some rising numbers."""


class Engine(Protocol):
    """A place where work runs. The functions that it is given must pickle."""

    def read(self, digest: Digest) -> Shelf:
        """Go through the rows once, and shelve what `digest` makes of them."""

    def exchange(
        self,
        senders: Sequence[tuple[Any, Scatter]],
        combine: Combine,
        describe: Describe,
        *,
        tasks: int,
    ) -> Shelf:
        """Scatter the items of this engine's shelves, and shelve what their blocks combine into.

        `tasks` is how many pieces the combining is worth cutting into.
        """
