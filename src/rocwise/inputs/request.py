"""What a call asks to be read, with its data options checked."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypedDict

from rocwise.errors import InputError, check_choice, listing
from rocwise.inputs.column import FileOptions, Role
from rocwise.scale import DIRECTIONS, Cutoff, Direction

# A column's name in `data`, or the values themselves.
Spec: TypeAlias = Any
MOST_SCORES = 1_000


class DataOptions(TypedDict, total=False):
    """The options of every function that takes rows.

    Attributes
    ----------
    data
        A path, or a pandas, Polars, Arrow, DuckDB or Spark frame. Columns are then named.
    positive, negative
        One label or several. `positive` is needed unless the labels are 0/1, -1/1, true/false,
        yes/no or positive/negative; `negative` as well when there are more than two.
    direction
        "higher" (the default) or "lower": which scores point to the positive class. With several
        scores it may map each name to its own.
    score_order
        The ranking of text scores, lowest first, or a mapping from a score's name to its ranking.
    missing
        "raise" (the default) or "drop".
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
        raise InputError(f"{option} is empty. Name at least one column.", option)
    if len(named) > MOST_SCORES:
        raise InputError(
            f"There are {len(named):,} {option}, and the limit is {MOST_SCORES:,}. Split them.",
            option,
        )
    return named


def _all_names(specs: Sequence[Any]) -> bool:
    return all(isinstance(spec, str) for spec in specs)


@dataclass(frozen=True, kw_only=True)
class Request:
    """The columns and options of one analysis. A table of counts has no `truth`.

    `stacked` is that of `FileOptions`.
    """

    truth: Spec = None
    scores: Mapping[str, Spec]
    by: Spec = None
    positive_counts: Spec = None
    negative_counts: Spec = None
    score_role: Role = "score"
    categorical: tuple[str, ...] = ()
    stacked: Sequence[str] = ()
    options: DataOptions = field(default_factory=DataOptions)

    def __post_init__(self) -> None:
        options = self.options
        if unknown := options.keys() - DataOptions.__optional_keys__:
            known = listing(sorted(DataOptions.__optional_keys__), 20)
            raise TypeError(f"Unknown option {listing(sorted(unknown))}. Data options: {known}.")
        check_choice("missing", options.get("missing", "raise"), ("raise", "drop"))
        for option, given in options.items():
            per_score = option in ("direction", "score_order") and isinstance(given, Mapping)
            if per_score and (strays := _by_name(given).keys() - self.scores.keys()):
                raise InputError(
                    f"{option} names {listing(map(repr, sorted(strays, key=str)))}, but the scores "
                    f"are {listing(map(repr, self.scores))}.",
                    option,
                )
        for name in self.scores:
            check_choice("direction", self.direction(name), DIRECTIONS)
        self._check_outcome()

    def _check_outcome(self) -> None:
        counts = (self.positive_counts, self.negative_counts)
        if all(each is None for each in counts):
            if self.truth is None:
                raise InputError("Name the outcome with truth.", "truth")
            return
        if any(each is None for each in counts):
            absent = "positive_counts" if counts[0] is None else "negative_counts"
            raise InputError(f"A table of counts needs {absent} as well.", absent)
        given = {**self.options, "truth": self.truth}
        for option in ("truth", "positive", "negative", "frequency"):
            if given.get(option) is not None:
                raise InputError(
                    f"A table of counts has no use for {option}. Leave it out.", option
                )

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
            raise InputError("Give score_order as a list of labels, lowest first.", "score_order")
        return None if order is None else several(order)

    def _role(self, name: str) -> Role:
        return (
            self.score_role
            if self.order(name) is None and name not in self.categorical
            else "label"
        )

    def wanted(self) -> dict[Hashable, tuple[Spec, Role]]:
        """Return every column to read, keyed by its option, or by ("score", name)."""
        wanted: dict[Hashable, tuple[Spec, Role]] = {
            "truth": (self.truth, "label"),
            **{("score", name): (spec, self._role(name)) for name, spec in self.scores.items()},
            "positive_counts": (self.positive_counts, "number"),
            "negative_counts": (self.negative_counts, "number"),
            "frequency": (self.options.get("frequency"), "number"),
            "sample_weight": (self.options.get("sample_weight"), "number"),
            "cluster": (self.options.get("cluster"), "label"),
            "by": (self.by, "label"),
        }
        return {
            slot: each
            for slot, each in wanted.items()
            if each[0] is not None or type(slot) is tuple
        }
