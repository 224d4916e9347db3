"""What every result shares: printing, notebook display, `to_dict`, `plot` and `save`."""

from __future__ import annotations

import dataclasses
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.errors import check_choice
from rocwise.core.forks import require_polars
from rocwise.data.account import Exclusion
from rocwise.document import Document

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from polars import DataFrame

Key = TypeVar("Key")
Value = TypeVar("Value")


class FrozenMapping(Mapping[Key, Value]):
    """A mapping that cannot be changed and, unlike `MappingProxyType`, pickles."""

    def __init__(self, items: Mapping[Key, Value]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: Key) -> Value:
        return self._items[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


def plain(value: Any) -> Any:
    """Return `value` in the types of strict JSON, with infinities as text."""
    if isinstance(value, Result | Exclusion):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def frame(columns: Mapping[str, Any]) -> DataFrame:
    """Return columns as a Polars frame, with null for whatever is undefined."""
    import polars as pl

    require_polars()

    def typed(column: Any) -> Any:
        mixed = isinstance(column, np.ndarray) and column.dtype == object
        return [str(cell) for cell in column] if mixed else column

    return pl.DataFrame({name: typed(column) for name, column in columns.items()}).fill_nan(None)


class Result(ABC):
    """Base of the results, which are `@dataclass(frozen=True, repr=False)`."""

    @abstractmethod
    def to_document(self) -> Document:
        """Describe this result for every output format."""

    def to_dict(self) -> dict[str, Any]:
        """Return the public attributes as strict JSON data, with numbers unrounded."""
        names = (field.name for field in dataclasses.fields(self))  # type: ignore[arg-type]
        return {name: plain(getattr(self, name)) for name in names if not name.startswith("_")}

    def __repr__(self) -> str:
        from rocwise.render.terminal import to_text

        return to_text(self.to_document())

    def _repr_html_(self) -> str:
        from rocwise.render.html import to_fragment

        return to_fragment(self.to_document())


class Pictured(Result):
    """A result with one or more figures."""

    def plot(self, ax: Axes | None = None, *, figure: str | None = None) -> Axes:
        """Draw on `ax`, or on a new Matplotlib figure, and return the axes.

        `figure` picks one of the result's figures by name; the default is the first.
        """
        from rocwise.render.figures import draw

        figures = {each.name: each for each in self.to_document().figures()}
        if figure is None:
            figure = next(iter(figures))
        check_choice("figure", figure, figures)
        return draw(figures[figure], ax)


class Reported(Pictured):
    """A result that can be saved as a report."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report (.html, .xlsx, .docx or .json), whole or not at all."""
        from rocwise.render.save import save_report

        save_report(self.to_document(), self.to_dict, path)
