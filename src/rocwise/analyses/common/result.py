"""What every result shares: printing, notebook display, `to_dict`, `plot` and `save`."""

from __future__ import annotations

import dataclasses
import math
import os
import platform
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from rocwise.core.arrays import Array
from rocwise.core.forks import require_polars
from rocwise.core.version import VERSION
from rocwise.data.account import Exclusion
from rocwise.document import Document, Provenance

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


# Those that a number can depend on.
_LIBRARIES = ("numpy", "scipy", "polars", "scikit-learn")


@cache
def _libraries() -> dict[str, str]:
    from importlib.metadata import version

    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def record(provenance: Provenance) -> dict[str, Any]:
    """Return the record of `to_dict()`."""
    return {
        "version": VERSION,
        "libraries": dict(_libraries()),
        "function": provenance.function,
        "options": provenance.options,
        "inputs": [
            {name: value for name, value in table._asdict().items() if value is not None}
            for table in provenance.tables
        ],
    }


# Marks a field that other parts of rocwise read, and that is no part of the output.
INTERNAL = {"internal": True}


class Result(ABC):
    """Base of the results, which are `@dataclass(frozen=True, repr=False)`."""

    @abstractmethod
    def to_document(self) -> Document:
        """Describe this result for every output format."""

    def to_dict(self) -> dict[str, Any]:
        """Return the public attributes as strict JSON data, with numbers unrounded."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        names = (each.name for each in fields if each.name[0] != "_" and not each.metadata)
        return {name: plain(getattr(self, name)) for name in names}

    def plot(
        self,
        ax: Axes | None = None,
        *,
        figure: str | None = None,
        label: str | None = None,
        **style: Any,
    ) -> Axes:
        """Draw on `ax`, or on a new Matplotlib figure, and return the axes.

        Parameters
        ----------
        figure
            One of the result's figures, by name; the default is the first.
        label
            The legend's entry, for a figure of one curve.
        **style
            Matplotlib's properties of the curves, such as `color`, `linestyle` or `linewidth`.
        """
        from rocwise.render.figures import draw

        chosen = self.to_document().figure(figure)
        return draw(chosen if label is None else chosen.labelled(label), ax, style)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report, whole or not at all.

        It is .html, .docx, .xlsx, .json, .md with its figures beside it, or `tidy()` as .csv.
        """
        from rocwise.render.save import HasTidy, check_report, save_report

        check_report(path, has_tidy=isinstance(self, HasTidy))
        save_report(self.to_document().respelled({}), self, path)

    def __repr__(self) -> str:
        from rocwise.render.terminal import screen_width, to_text

        return to_text(self.to_document().respelled({}), screen_width())

    def _repr_html_(self) -> str:
        from rocwise.render.html import to_fragment

        return to_fragment(self.to_document().respelled({}))


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    """The result of a public function, which knows the call that reproduces it."""

    provenance: Provenance = dataclasses.field(
        default=Provenance(), kw_only=True, compare=False, metadata=INTERNAL
    )

    def called(self, call: Provenance, shared: Mapping[str, Any]) -> Self:
        """Return this as the result of a call. `shared` has those of its `SHARED` options."""
        return dataclasses.replace(self, provenance=call)

    def to_dict(self) -> dict[str, Any]:
        """Return the public attributes as strict JSON data, and the record of any call."""
        if self.provenance.function is None:
            return super().to_dict()

        return super().to_dict() | {"record": plain(record(self.provenance))}


class Tabular(Report):
    """A report with a table of its own, beside those that it prints."""

    @abstractmethod
    def columns(self) -> Mapping[str, Array]:
        """Return the table by column."""

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the table as CSV, whole or not at all."""
        from rocwise.render.save import save_table

        save_table(self.columns(), path, self.provenance.inputs)
