"""`--imputation`, `--centre` and `--fold`: split a file's rows, analyse each part, and pool."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from rocwise.analyses.common.call import can_be_typed, describe_call
from rocwise.analyses.common.claims import check_thresholds
from rocwise.analyses.common.report import AnalysisResult
from rocwise.analyses.pool.few_events import is_of_a_cohort, ratios
from rocwise.analyses.pool.function import INCOMPLETE_NOTE, is_incomplete, pool
from rocwise.analyses.pool.result import Pooled
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError, UndefinedError, counted
from rocwise.core.notes import Caution
from rocwise.data.column import Upload, as_file
from rocwise.data.engines.detect import beyond_memory, needs_memory
from rocwise.data.file_part import FilePart
from rocwise.data.files.content import locate
from rocwise.data.files.reading import open_table
from rocwise.data.imputations import imputation_columns
from rocwise.data.load import read_rows
from rocwise.data.names import name_key
from rocwise.data.request import DataOptions, DataRequest, Need, several
from rocwise.data.rows import CheckedRows
from rocwise.options.analysis import Analysis
from rocwise.options.claims import check_each_group
from rocwise.options.data import FILE, SHARED
from rocwise.options.inference import LEVEL
from rocwise.options.pooling import POOLING
from rocwise.render.progress import track

MOST_PARTS = 1_000
# Figures that only the analysis of all rows can show.
_OF_ALL_ROWS = ("band", "binormal", "net_benefit")
# The columns that number the repeats of a cross-validation, and those that name its subjects. The
# first two are caret's and tidymodels'.
_REPEATS = ("rep", "repeat", "repeats", "repetition")
_SUBJECTS = ("rowindex", ".row", ".id", "id", "subject", "subject_id", "patient", "patient_id")
_IF_REPEATED = " Of a repeated cross-validation, keep one repeat, or pass repeats= to rw.pool."


def _columns(analysis: Analysis, arguments: Mapping[str, Any]) -> list[str]:
    """Return the columns in use, so that the split and the parts read the same sheet and header.

    A column that numbers imputations is among them only as `imputation`: otherwise it is refused.
    """
    options = (x.name for x in analysis.options.values() if x.kind in ("column", "columns"))
    named = [name for option in options for name in several(arguments.get(option))]
    stacked = set(imputation_columns(named)) - {arguments.get("imputation")}
    return [name for name in named if name not in stacked]


def _split(file: FilePart, splits: Mapping[str, str], arguments: Mapping[str, Any]) -> CheckedRows:
    """Return the columns that divide the rows, with any that can show subjects in several parts."""
    given = {x.name: arguments[x.name] for x in FILE if x.name in arguments}
    options = cast(DataOptions, given | {"data": file, "missing": "drop"})
    needs = [Need(option, "label", column, sparse=True) for option, column in splits.items()]
    if "fold" in splits:
        names = open_table(file.file, file.splits, DataRequest(needs, options).file_options).names
        for option, known in (("repeat", _REPEATS), ("subject", _SUBJECTS)):
            own = (name for name in names if name_key(name) in known)
            needs += (Need(option, "identifier", name, sparse=True) for name in own)
    if arguments.get("cluster"):
        needs.append(Need("subject", "identifier", arguments["cluster"], sparse=True))
    return read_rows(DataRequest(needs, options))


def _check_independent(rows: CheckedRows, option: str) -> None:
    """Refuse centres or folds that share subjects."""
    for name, column in rows.several("repeat").items():
        if np.ptp(column.values):
            raise InputError(f"{name} shows repeats of the same subjects.{_IF_REPEATED}", option)
    split = rows[option]
    for name, column in rows.several("subject").items():
        known = np.ones(rows.n_rows, bool)
        for gaps in (x.missing for x in (column, split) if x.missing is not None):
            known &= ~gaps
        pairs = np.unique(np.c_[column.values, split.values][known], axis=0)
        if len(np.unique(pairs[:, 0])) < len(pairs):
            fix = f" If {name} does not name subjects, rename it.{_IF_REPEATED}"
            raise InputError(
                f"The same {name} is in several {option}s, so they are not independent. Keep each "
                f"in one {option}.{fix if option == 'fold' else ''}",
                option,
            )


class _PartRunner(NamedTuple):
    """Runs an analysis on some rows of a file, pooled over the columns that are left to split."""

    analysis: Analysis
    arguments: Mapping[str, Any]
    file: FilePart
    rows: CheckedRows

    def _parts(self, option: str, among: Array) -> tuple[dict[str, Array], list[str]]:
        """Return the positions of each part's rows, and notes on rows that are in none."""
        column, notes = self.rows[option].take(among), list[str]()
        if column.missing is not None and (count := int(column.missing.sum())):
            lacking = f"{column.name} is missing in {counted(count, 'row')}"
            if option != "centre":
                raise InputError(f"{lacking}. Fill it in, or delete those rows.", option)
            notes.append(Caution(f"{lacking}. They are in the analysis of all rows only."))
            among = among[~column.missing]
        column = self.rows[option].take(among).dense()
        labels = column.labels or ()
        if len(labels) > MOST_PARTS:
            raise InputError(
                f"{column.name} has {len(labels):,} values, and the limit is {MOST_PARTS:,}. Check "
                "that it is the right column.",
                option,
            )
        parts = {label: among[column.values == code] for code, label in enumerate(labels)}
        for label in [x for x in parts if option == "imputation" and is_incomplete(x)]:
            original, notes = parts.pop(label), [INCOMPLETE_NOTE]
            if any(len(each) < len(original) for each in parts.values()):
                raise InputError(
                    f"The imputations of {column.name} have fewer rows than the incomplete data. "
                    "Save every subject in each: in Stata, after mi convert flong.",
                    option,
                )
        return parts, notes

    def _with_thin(self, pooled: Pooled, is_imputed: bool, among: Array) -> Pooled:
        """Add to the pooled observed/expected the centres and subgroups that have no result."""
        copies = list(self._parts("imputation", among)[0].values()) if is_imputed else [among]
        data = replace(self.file, numbers=self.rows.numbers(np.sort(np.concatenate(copies))))
        arguments, centres = {**self.arguments, "data": data}, {*pooled.parts, *pooled._thin}
        rows = ratios(arguments, pooled._column, centres, len(copies))
        matches = pooled._pooling.extended(pooled._matches, rows, list(pooled.parts.values()))
        return replace(pooled, _matches=tuple(matches))

    def result(self, options: list[str], among: Array) -> AnalysisResult:
        if not options:
            part = replace(self.file, numbers=self.rows.numbers(among))
            found: AnalysisResult = self.analysis.run(**self.arguments, data=part)
            return replace(found, provenance=replace(found.provenance, command=None, code=None))
        option, *inner = options
        column, (places, notes) = self.rows[option].name, self._parts(option, among)
        whole, each_part = None, self
        if option == "centre":
            whole = self.result(inner, among)
            if name_key(self.arguments.get("cluster") or "") == name_key(column):
                each_part = self._replace(arguments={**self.arguments, "cluster": None})
        parts, thin = {}, {}
        for label, own in track(places.items(), len(places), f"{option.capitalize()}s"):
            try:
                parts[label] = each_part.result(inner, own)
            except InputError as error:
                if whole is None:
                    if option == "fold" and isinstance(error, UndefinedError):
                        error.append("Use fewer, stratified folds, or leave `fold` out.")
                    cause = f"With {column} = {label}: {error.marked}"
                    raise type(error)(cause, error.option) from None
                thin[label] = error.marked
        method = "textbook" if self.arguments.get("method") == "textbook" else "auto"
        level = self.arguments.get("level", LEVEL.default)
        try:
            pooled = pool(parts, over=f"{option}s", level=level, method=method)
        except InputError as error:
            error.append(*(f"With {column} = {x}: {why}" for x, why in list(thin.items())[:1]))
            raise InputError(error.marked, option) from None
        pooled = replace(pooled, all_rows=whole, _thin=thin, _remarks=notes, _column=column)
        has_gaps = thin or (whole is not None and self.arguments.get("by"))
        if has_gaps and is_of_a_cohort(self.arguments):
            return self._with_thin(pooled, bool(inner), among)
        return pooled


def run(analysis: Analysis, arguments: Mapping[str, Any]) -> Pooled:
    """Return the pooled result. Imputations are pooled first, within each centre or fold."""
    splits = {x.name: arguments[x.name] for x in POOLING[::-1] if arguments.get(x.name)}
    if splits.keys() >= {"centre", "fold"}:
        raise InputError("Pool over `centre` or over `fold`, not both.", "fold")
    for name in ("test", "describe", *(() if "centre" in splits else _OF_ALL_ROWS)):
        if arguments.get(name):
            raise InputError(f"`{name}` has no pooled form. Run it without pooling.", name)
    check_each_group(arguments)
    if "thresholds" in analysis.options:
        check_thresholds(arguments)
    shared = {x.name: x.checked(arguments.get(x.name, x.default)) for x in SHARED}
    source = as_file(arguments["data"])
    assert source is not None
    needs = [Need(option, "label", column) for option, column in splits.items()]
    if kind := beyond_memory(DataRequest([*needs, *needs, *needs], {"data": source})):
        raise needs_memory(kind, "Pooling")
    if isinstance(source, Path) and isinstance(content := locate(source).source, bytes):
        source = Upload(source.name, content)  # A pipe can be read only once.
    file = FilePart(source.name, b"", source, _columns(analysis, arguments))
    rows = _split(file, splits, arguments)
    for option in splits.keys() - {"imputation"}:
        _check_independent(rows, option)
    apart = {"data", *shared, *(each.name for each in POOLING)}
    own = {name: value for name, value in arguments.items() if name not in apart}
    pooled = _PartRunner(analysis, own, file, rows).result(list(splits), np.arange(rows.n_rows))
    assert isinstance(pooled, Pooled)
    made = replace(
        pooled.provenance,
        command=describe_call(analysis, arguments)[0]
        if can_be_typed(analysis, arguments)
        else None,
        options={**pooled.provenance.options, **splits, **shared},
        tables=[rows.account.table] if rows.account.table else [],
        dropped=pooled.sample.provenance().dropped,
    )
    return pooled.called(made, shared)
