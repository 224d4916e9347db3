"""The `Dataset` of rows that stay outside memory."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from rocwise.errors import InputError
from rocwise.inputs.column import explaining
from rocwise.inputs.dataset import Groups
from rocwise.inputs.engines import engine as settings
from rocwise.inputs.engines.census import Census
from rocwise.inputs.engines.detect import Kind, needs_memory
from rocwise.inputs.engines.engine import Engine, Shelf, Sizes, changed_error
from rocwise.inputs.engines.frames import duckdb_chunks, polars_chunks
from rocwise.inputs.engines.lazy_source import LazySource
from rocwise.inputs.engines.local import LocalEngine
from rocwise.inputs.engines.pairing import covariance_parts
from rocwise.inputs.engines.parts import Key, digest
from rocwise.inputs.engines.paths import FileStream
from rocwise.inputs.engines.ranges import RANGES_PER_CURVE, Layout, combine, summarize
from rocwise.inputs.gather import option_of
from rocwise.inputs.request import Request
from rocwise.results.contrasts import Paired
from rocwise.results.marker import Marker
from rocwise.results.sample import Sample


class _Shelved(NamedTuple):
    """Rows that have been read and checked."""

    kind: Kind
    engine: Engine
    sizes: Sizes
    scores: list[str]
    parts: Shelf
    census: Census
    files: FileStream | None


@dataclass(frozen=True, eq=False)
class _Curves:
    """The curves of all scores, on all rows or in each group. They are sorted together, once."""

    rows: _Shelved
    grouped: bool

    @cached_property
    def layout(self) -> Layout:
        rows = self.rows
        return Layout.of(rows.parts.notes, rows.census, rows.sizes, grouped=self.grouped)

    @cached_property
    def ranges(self) -> Shelf:
        rows, layout = self.rows, self.layout
        merge = partial(combine, len(rows.scores) > 1 and not self.grouped)
        senders = [(rows.parts, layout.scatter)]
        ranges = rows.engine.exchange(senders, merge, summarize, tasks=layout.n_tasks)
        arrived = sum(each.n_positive + each.n_negative for each in ranges.notes.values())
        if arrived != len(rows.scores) * sum(rows.census.sizes(None)):
            raise changed_error()
        return ranges

    @cached_property
    def sources(self) -> Mapping[int, LazySource]:
        numbers = defaultdict(list)
        for number in self.ranges.notes:
            numbers[number // RANGES_PER_CURVE].append(number)
        return {
            curve: LazySource(self.rows.kind, self.ranges, own) for curve, own in numbers.items()
        }


@dataclass(frozen=True, eq=False)
class LazyDataset:
    """All rows, or the group with some key and its place among the groups."""

    curves: _Curves
    group: Key = None
    place: int = 0

    @cached_property
    def sample(self) -> Sample:
        rows = self.curves.rows
        sample = rows.census.sample(self.group)
        return sample if rows.files is None else rows.files.described(sample)

    @property
    def sizes(self) -> tuple[int, int]:
        return self.curves.rows.census.sizes(self.group)

    def marker(self, name: str) -> Marker:
        score, layout = self.curves.rows.scores.index(name), self.curves.layout
        source = self.curves.sources[layout.curve(score, self.place)]
        return Marker(name, source, layout.keyings[score].scale)

    def paired(self, *, resampled: bool) -> Paired:
        curves, rows = self.curves, self.curves.rows
        if resampled:
            raise needs_memory(rows.kind, "The bootstrap", "method")
        markers = [self.marker(name) for name in rows.scores]
        markers[0].require_two_per_class()
        sources = list(curves.sources.values())
        parts = covariance_parts(rows.engine, rows.parts, curves.ranges, curves.layout, sources)
        return Paired(markers, parts[0] + parts[1], parts)

    def groups(self) -> Groups:
        census, curves = self.curves.rows.census, _Curves(self.curves.rows, grouped=True)
        datasets = {
            name: LazyDataset(curves, key, place)
            for place, (key, name) in enumerate(census.groups.items())
        }
        return Groups(census.names["by"], datasets)


def in_parts(request: Request, kind: Kind) -> LazyDataset:
    """Read and check the rows of a request, once, on the engine for its kind of data."""
    for slot, (spec, _) in request.wanted().items():
        option = option_of(slot)
        if option in ("sample_weight", "cluster"):
            raise needs_memory(kind, option, option)
        if not isinstance(spec, str | int):
            raise InputError(
                f"{option} is given as values, which cannot be matched to rows that are read in "
                "parts. Add them to data, and name that column.",
                option,
            )
    sizes, files = settings.CLUSTER_SIZES if kind == "spark" else settings.SIZES, None
    engine: Engine
    if kind == "spark":
        from rocwise.inputs.engines.spark import SparkEngine

        engine = SparkEngine(request, sizes.chunk_cells)
    elif kind in ("polars", "duckdb"):
        chunks = polars_chunks if kind == "polars" else duckdb_chunks
        engine = LocalEngine(chunks(request, sizes.chunk_cells))
    else:
        files = FileStream(request)
        engine = LocalEngine(files.chunks())
    # Workers get the request without its data.
    bare = replace(request, options=request.options | {"data": None})
    parts = engine.read(partial(digest, bare, sizes))
    with explaining(list(files.assumed) if files else ()):
        census = Census(request, list(parts.notes.values()))
    rows = _Shelved(kind, engine, sizes, list(request.scores), parts, census, files)
    return LazyDataset(_Curves(rows, grouped=False))
