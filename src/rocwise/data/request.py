"""What a call asks to be read, with its data options checked."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, cast

import numpy as np

from rocwise.core.errors import InputError, check_choice, listing
from rocwise.core.folding import fold
from rocwise.core.scale import DIRECTIONS, Cutoff, Direction
from rocwise.data.column import FileOptions, ReadAs, as_file
from rocwise.data.names import MISSING_WORDS
from rocwise.data.tensors import from_tensor

# A column's name in `data`, or the values themselves.
Spec: TypeAlias = "str | int | Sized | None"
MOST_SCORES = 1_000

# What a column is needed as, and the values that it then has.
Role: TypeAlias = Literal[
    "outcome",  # True for the positive class; the labels name the negative and the positive
    "status",  # checks.CENSORED, EVENT or COMPETING, which the labels name
    "score",  # numbers, or ranks in an order; the scale says which, and the direction
    "predictor",  # numbers or, if the column is text, as a category
    "category",  # codes into labels, in the order of any `score_order`
    "number",  # finite numbers
    "time",  # finite numbers from 0
    "date",  # only read: `times.Timing` makes a time of two dates
    "label",  # codes into at most 10,000 labels, in their own order or else a natural one
    "group",  # as a label, but never missing: rows without one get the last, `names.NO_GROUP`
    "description",  # numbers with NaN where missing, or else codes with -1: it drops no row
    "identifier",  # codes of any number of subjects, cases or users
    "count",  # whole numbers from 0, never missing
    "weight",  # numbers from 0, never missing
]
DESIGN: dict[str, Role] = {
    "frequency": "count",
    "sample_weight": "weight",
    "cluster": "identifier",
}
_ORDERED = ("score", "predictor", "category")
_READ_AS: dict[Role, ReadAs] = {
    "score": "score",
    "predictor": "predictor",
    "description": "predictor",
    "number": "number",
    "time": "time",
    "date": "date",
    "count": "count",
    "weight": "count",
}
_OF_FILES = {each.name for each in fields(FileOptions)}


class DataOptions(TypedDict, total=False):
    """The options of every function that takes rows.

    Attributes
    ----------
    data
        A path, or a pandas, Polars, Arrow, DuckDB or Spark frame. Columns are then named.
    positive, negative
        One label or several. `positive` is needed unless the labels are 0/1, -1/1, true/false,
        yes/no or positive/negative; `negative` as well when there are more than two. "" names
        the blank cells.
    direction
        "higher" (the default) or "lower": which scores point to the positive class. With several
        scores it may map each name to its own.
    score_order
        The ranking of text scores, lowest first, or a mapping from a score's name to its ranking.
    missing
        "raise" (the default) or "drop".
    not_missing
        Words such as "NA" that are a category or an id here, and not missing.
    frequency, sample_weight, cluster
        How many subjects a row stands for; its sampling weight; the subject or site it is from.
    sheet, decimal, missing_code
        For a file: the workbook's sheet, the decimal mark, and further values that mean missing.
    header, encoding
        For a file: the number of the header row, from 1, or "none"; a code page such as "cp1250".
    """

    data: Any
    positive: Any
    negative: Any
    direction: Direction | Mapping[str, Direction]
    score_order: Sequence[Cutoff] | Mapping[str, Sequence[Cutoff]] | None
    missing: Literal["raise", "drop"]
    not_missing: str | Sequence[str] | None
    frequency: Spec
    sample_weight: Spec
    cluster: Spec
    sheet: str | None
    decimal: str | None
    missing_code: str | float | Sequence[str | float] | None
    header: int | str | None
    encoding: str | None


def several(value: Any) -> list[Any]:
    """Return one value, several or none as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def missing_words(not_missing: Any) -> frozenset[str]:
    """Return the folded labels that mean missing, less those that the user keeps."""
    kept, words = set(map(fold, several(not_missing))), MISSING_WORDS - {""}
    if strays := kept - words:
        raise InputError(
            f"`not_missing` has {listing(map(repr, sorted(strays)))}, but it takes only words that "
            f"would otherwise mean missing: {listing(sorted(words))}.",
            "not_missing",
        )
    return MISSING_WORDS - kept


def for_table(options: DataOptions, data: Any) -> DataOptions:
    """Return the options for `data`, without those of a file unless it is one."""
    of_files = () if as_file(data) else ("decimal", "missing_code", "header", "encoding")
    kept = {name: value for name, value in options.items() if name not in of_files}
    return cast(DataOptions, kept | {"data": data})


def spec_name(spec: Spec, default: str) -> str:
    name = spec if isinstance(spec, str | int) else getattr(spec, "name", None)
    return str(name) if isinstance(name, str | int) and name != "" else default


def _by_name(mapping: Any) -> dict[str, Any]:
    return {str(name): value for name, value in mapping.items()}


def named_scores(scores: Any, data: Any, option: str = "scores") -> dict[str, Spec]:
    """Return `{name: spec}` for one score, a list of column names, a mapping or a frame."""
    if data is not None and type(scores).__name__ == "Index":
        scores = list(scores)
    if isinstance(scores, Mapping):
        named = _by_name(scores)
    elif hasattr(scores, "columns") and hasattr(scores, "shape"):
        names = getattr(scores, "column_names", scores.columns)
        named = {str(name): scores[name] for name in names}
    elif data is not None and isinstance(scores, list | tuple) and _all_names(scores):
        named = {}
        for spec in scores:
            repeats = sum(each == spec for each in named.values())
            named[f"{spec} ({repeats + 1})" if repeats else str(spec)] = spec
    else:
        named = {spec_name(scores, "score"): scores}
    if not named:
        raise InputError(f"`{option}` is empty. Name at least one column.", option)
    if len(named) > MOST_SCORES:
        raise InputError(
            f"There are {len(named):,} {option}, and the limit is {MOST_SCORES:,}. Split them.",
            option,
        )
    return named


def named_columns(table: Any, data: Any, option: str) -> dict[str, Spec]:
    """Return `named_scores` of a table that may be a matrix, whose columns are x1, x2 and so on."""
    if isinstance(table, list | tuple) and table and isinstance(table[0], list | tuple):
        table = np.array(table, dtype=object)
    table = from_tensor(table, option)
    if isinstance(table, np.ndarray) and table.ndim == 2:
        table = {f"x{number}": column for number, column in enumerate(table.T.copy(), 1)}
    return named_scores(table, data, option)


def _all_names(specs: Sequence[Any]) -> bool:
    return all(isinstance(spec, str) for spec in specs)


class Need(NamedTuple):
    """A column that an analysis needs, and the option that gives it.

    `name` tells apart the columns of one option. `censored` names the labels of a status that mean
    no event. If `sparse` is set, `missing="drop"` keeps a row that lacks this value.
    """

    option: str
    role: Role
    spec: Spec
    name: str | None = None
    censored: Any = None
    sparse: bool = False

    @property
    def title(self) -> str:
        return spec_name(self.spec, self.option) if self.name is None else self.name

    @property
    def is_named(self) -> bool:
        """Whether this is a column of `data`, and not the values themselves."""
        return isinstance(self.spec, str | int)


def needs_of(
    option: str, role: Role, named: Mapping[str, Spec], *, sparse: bool = False
) -> list[Need]:
    """Return a need for each of the columns of one option."""
    return [Need(option, role, spec, name, sparse=sparse) for name, spec in named.items()]


@dataclass
class DataRequest:
    """The needs and the options of one analysis. `stacked` is that of `FileOptions`.

    `all_needs` adds those of the sampling design. `scores` has the names of the columns that
    `direction` and `score_order` apply to, by their position in it.
    """

    needs: Sequence[Need]
    options: DataOptions
    stacked: Sequence[str] = ()

    def __post_init__(self) -> None:
        options: Mapping[str, Any] = self.options
        if unknown := options.keys() - DataOptions.__optional_keys__:
            known = listing(sorted(DataOptions.__optional_keys__), 20)
            raise TypeError(f"Unknown option {listing(sorted(unknown))}. Data options: {known}.")
        check_choice("missing", options.get("missing", "raise"), ("raise", "drop"))
        self.missing_words = missing_words(options.get("not_missing"))
        design = (Need(option, role, options.get(option)) for option, role in DESIGN.items())
        self.all_needs = [*self.needs, *(need for need in design if need.spec is not None)]
        self.scores = {at: x.title for at, x in enumerate(self.needs) if x.role in _ORDERED}
        for option in ("direction", "score_order"):
            given, names = options.get(option), self.scores.values()
            if isinstance(given, Mapping) and (strays := _by_name(given).keys() - set(names)):
                raise InputError(
                    f"`{option}` names {listing(map(repr, sorted(strays, key=str)))}, but the "
                    f"scores are {listing(map(repr, names))}.",
                    option,
                )
        for name in self.scores.values():
            check_choice("direction", self.direction(name), DIRECTIONS)
        for need in self.needs:
            if need.spec is None and need.name is None:
                what = "the outcome" if need.option == "truth" else "a column"
                raise InputError(f"Name {what} with `{need.option}`.", need.option)
        for_file = not _OF_FILES.isdisjoint(options) and self.file_options != FileOptions()
        if for_file and as_file(self.data) is None:
            raise InputError(
                "`sheet`, `header`, `encoding`, `decimal` and `missing_code` apply only to a file. "
                "Omit them."
            )

    def without_data(self) -> "DataRequest":
        """Return what workers are sent."""
        options = {name: value for name, value in self.options.items() if name not in _OF_FILES}
        return DataRequest(self.needs, cast(DataOptions, options | {"data": None}))

    @property
    def data(self) -> Any:
        return self.options.get("data")

    @property
    def drops_missing(self) -> bool:
        return self.options.get("missing") == "drop"

    @property
    def file_options(self) -> FileOptions:
        return FileOptions(
            sheet=self.options.get("sheet"),
            decimal=self.options.get("decimal"),
            missing_code=tuple(several(self.options.get("missing_code"))),
            header=self.options.get("header"),
            encoding=self.options.get("encoding"),
            stacked=tuple(self.stacked),
        )

    def direction(self, name: str) -> Direction:
        given = self.options.get("direction", "higher")
        direction: Direction = (
            _by_name(given).get(name, "higher") if isinstance(given, Mapping) else given
        )
        return direction

    def order(self, name: str) -> list[Any] | None:
        given = self.options.get("score_order")
        order = _by_name(given).get(name) if isinstance(given, Mapping) else given
        if isinstance(order, str | set | frozenset):
            raise InputError("Give `score_order` as a list of labels, lowest first.", "score_order")
        return None if order is None else several(order)

    def read_as(self, need: Need) -> ReadAs:
        """Return how the cells of a need are read."""
        if need.role in _ORDERED and self.order(need.title) is not None:
            return "label"
        return _READ_AS.get(need.role, "label")
