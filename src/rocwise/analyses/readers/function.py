"""The analysis of a multi-reader, multi-case study."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from rocwise.analyses.common.claims import Goal, Margin, bare, exact_proportions
from rocwise.analyses.common.declared import declared
from rocwise.analyses.common.groups import Groups, GroupSize, by_need
from rocwise.analyses.common.report import ReportOptions
from rocwise.analyses.readers.declaration import MEASURES, READERS
from rocwise.analyses.readers.design import Design, lay_out, place_of, require_cases
from rocwise.analyses.readers.inference import Inference
from rocwise.analyses.readers.measure import check_cutoffs, measure_of
from rocwise.analyses.readers.readings import readings_of
from rocwise.analyses.readers.result import ReaderStudy
from rocwise.analyses.readers.wide import WideColumns, refuse_unlike, wide_columns
from rocwise.core.arrays import Array
from rocwise.core.errors import InputError
from rocwise.core.scale import Cutoff
from rocwise.data.labels import shown
from rocwise.data.load import load_rows
from rocwise.data.request import DataOptions, DataRequest, Need, Role, Spec, needs_of, several
from rocwise.data.rows import CheckedRows
from rocwise.options.inference import ADJUST, LEVEL, METHOD
from rocwise.stats.cutoffs.two_values import is_nearly_two_valued

_ROLES: dict[str, Role] = {"reader": "label", "case": "identifier", "modality": "label"}
_OF_RATINGS = ("direction", "score_order")


def _count_cases(rows: CheckedRows) -> str:
    cases = rows["case"].values if rows.several("case") else np.arange(rows.n_rows)
    return f"{len(np.unique(cases[rows['truth'].values])):,} / {len(np.unique(cases)):,}"


def _first_split(rows: CheckedRows, option: str) -> str | None:
    """Return a case or a reader whose readings are in two groups, if there is one."""
    if not rows.several(option):
        return None
    codes, groups = rows[option].values, rows["by"].values
    group_of = np.empty(codes.max() + 1, groups.dtype)
    group_of[codes] = groups
    split = codes[group_of[codes] != groups]
    return shown((rows[option].labels or ())[split[0]]) if len(split) else None


def _subgroups(
    rows: CheckedRows, standalone: Any, analyse: Callable[[CheckedRows], ReaderStudy]
) -> Groups[ReaderStudy]:
    """Analyse groups of cases, or of readers. An algorithm joins each group, on its cases."""
    kept = np.ones(rows.n_rows, dtype=bool) if rows.kept is None else rows.kept
    is_algorithm = np.zeros_like(kept)
    if standalone is not None and rows.several("reader"):
        who = rows.analysed()["reader"]
        is_algorithm[kept] = who.values == place_of(
            standalone, who.labels or (), "standalone", "readers"
        )
    people, algorithm = replace(rows, kept=kept & ~is_algorithm), is_algorithm.nonzero()[0]
    readings, size = people.analysed(), GroupSize("Positive / all cases", _count_cases)
    if (case := _first_split(readings, "case")) is not None and rows.several("reader"):
        if (reader := _first_split(readings, "reader")) is not None:
            raise InputError(
                f"{rows['by'].name} differs between the readings of case {case!r}, and between "
                f"those of reader {reader!r}. Set `by` to a column with one value for each case, "
                "or for each reader. Ways of reading belong in `modality`.",
                "by",
            )
        size = GroupSize("Readers", lambda part: f"{len(part['reader'].labels or ()):,}")

    def with_algorithm(part: CheckedRows) -> ReaderStudy:
        assert part.positions is not None
        if not len(algorithm):
            return analyse(part)
        cases = rows["case"].values
        beside = algorithm[np.isin(cases[algorithm], cases[part.positions])]
        both = rows.analysed(np.r_[part.positions, beside])
        both = both if part.several("cluster") else both.without("cluster")
        return analyse(replace(both, account=part.account))

    return Groups.of(people, with_algorithm, size)


def _are_calls(ratings: Array) -> bool:
    return is_nearly_two_valued(np.unique(ratings, return_counts=True)[1], len(ratings))


def _load(
    given: Mapping[str, Any], pattern: str | None, standalone: Any, options: DataOptions
) -> tuple[CheckedRows, WideColumns | None]:
    """Return the rows, and the columns of ratings if the sheet is wide."""
    score, by = given["score"], given["by"]
    needs = [Need("truth", "outcome", given["truth"]), *by_need(by)]
    needs += [Need(x, role, given[x]) for x, role in _ROLES.items() if given[x] is not None]
    if pattern is None:
        listed = isinstance(score, list | tuple) and options.get("data") is not None
        if listed and all(isinstance(each, str) for each in score):
            score = score[0] if len(score) == 1 else None
        for option in ("score", "reader", "case"):
            if (score if option == "score" else given[option]) is None:
                raise InputError(
                    f"Name one column in `{option}`. If each reader has a column of ratings, set "
                    "`wide` to the pattern of their names, such as {reader}_{modality}.",
                    option,
                )
        needs.insert(1, Need("score", "score", score))
        return load_rows(DataRequest(needs, options), "A reader study"), None
    if given["case"] is None and not (given["reader"] is None and given["modality"] is None):
        raise InputError("A case has several rows, so name its column in `case`.", "case")
    unscored: Any = {x: value for x, value in options.items() if x not in _OF_RATINGS}
    wide = wide_columns(pattern, score, DataRequest(needs, unscored), standalone)
    needs += needs_of("score", "score", wide.specs, sparse=True)
    rows = load_rows(DataRequest(needs, options), "A reader study")
    if score is None and list(wide.fields) == ["reader"]:
        refuse_unlike(rows.several("score"), standalone)
    account = replace(rows.account, remarks=(*rows.account.remarks, *wide.notes))
    return replace(rows, account=account), wide


@declared(READERS)
def readers(
    truth: Spec,
    score: Spec = None,
    *,
    reader: Spec = None,
    case: Spec = None,
    modality: Spec = None,
    wide: str | None = None,
    by: Spec = None,
    measure: str | Sequence[str] = MEASURES.default,
    cutoff: Cutoff | None = None,
    fixed_readers: bool = False,
    standalone: Any = None,
    standalone_cutoff: Cutoff | None = None,
    goal: Goal = None,
    margin: Margin = None,
    reference: Any = None,
    method: str = METHOD.default,
    adjust: str = ADJUST.default,
    level: float = LEVEL.default,
    **options: Unpack[ReportOptions],
) -> ReaderStudy:
    """Compare modalities, or an algorithm with readers, allowing for both readers and cases.

    Parameters
    ----------
    truth, score, reader, case, modality
        One row for each reading. Readings may be absent, by design or by accident. Without
        `modality` there is one, named "readers". If the readers' column has "seed" in its name,
        the report speaks of seeds and models.
    wide
        For a row for each case: the pattern of the names of the columns of ratings, such as
        "{reader}_{modality}". `score` may list them; otherwise those that match must form a full
        grid. With `missing="drop"`, a blank cell is an absent reading.
    by
        Subgroups of the cases, or of the readers. An algorithm is judged on the cases of each.
    measure, cutoff
        "auc"; or "sensitivity" or "specificity", with the first rating that is a positive call.
        A list gives several measures; the result's attributes are those of the first.
    fixed_readers
        Conclude about these readers alone, and not about readers in general.
    standalone, standalone_cutoff
        The reader that is an algorithm, and its cutoff if that is not the readers'. It reads each
        case once, or once with each modality, and is compared with the mean of the others.
    goal, margin, reference
        See `AnalysisOptions`; a margin is for the first of each pair, and a bare one for every
        measure. `reference` is the modality that is second in its pairs.
    method
        "auto"; or "textbook", as in MRMCaov: one pooled variance for all pairs, and no guard.
    adjust
        "holm" or "none", for the p-values of several pairs.
    **options
        See `AnalysisOptions`. `cluster` groups the cases; weights and frequencies are refused.
    """
    for option in ("frequency", "sample_weight"):
        if options.get(option) is not None:
            raise InputError(
                f"A reader study takes no `{option}`: each row is one reading, and the cases count "
                "alike. Leave it out.",
                option,
            )
    if fixed_readers not in (True, False):
        raise InputError(
            f"`fixed_readers` is {fixed_readers!r}. Set it to True or False.", "fixed_readers"
        )
    loss, wanted = bare(margin), list(several(measure))
    if loss is None:
        claimed = (x for each in (goal, margin) if isinstance(each, Mapping) for x in each)
        wanted = list(dict.fromkeys([*wanted, *(x for x in claimed if x in MEASURES.choices)]))
    check_cutoffs(wanted, cutoff, standalone, standalone_cutoff)
    given = {"truth": truth, "score": score, "reader": reader, "case": case, "modality": modality}
    loaded, columns = _load(given | {"by": by}, wide, standalone, options)
    rows = loaded.analysed()
    try:
        readings = readings_of(rows, columns)
        design = lay_out(readings, standalone)
    except InputError as error:
        error.append(*(each.note for each in rows.account.exclusions))
        raise
    names = design.modalities
    for option, value, arms in (("margin", margin, design.arms), ("reference", reference, names)):
        if value is not None and len(arms) < 2:
            raise InputError(f"There is one modality, so `{option}` has no use. Omit it.", option)
    second = None if reference is None else place_of(reference, names, "reference", "modalities")
    measures = [measure_of(design, name, cutoff, standalone_cutoff) for name in wanted]
    exact = exact_proportions(goal, options)
    asked = (bool(fixed_readers), level, method == "textbook", second, loss, adjust, exact)

    def analyse(design: Design) -> ReaderStudy:
        results = []
        for each in measures:
            require_cases(design, each.classes)
            panel = each.panel(design, textbook=method == "textbook")
            results.append(Inference(design, each, panel, *asked))
        return ReaderStudy(tuple(results), provenance=design.sample.provenance())

    study = analyse(design)
    if loss is not None and "auc" in wanted and _are_calls(readings["score"]):
        raise InputError(
            f"{design.score} has two values in all or nearly all readings, so a bare `margin` on "
            "its AUC could hide a loss of sensitivity behind a gain in specificity. Set `measure` "
            "to those two, or name the measure, as in auc=0.05.",
            "measure",
        )
    if by is None:
        return study

    def of_group(part: CheckedRows) -> ReaderStudy:
        return analyse(lay_out(readings_of(part, columns), standalone))

    return study.with_groups(_subgroups(loaded, standalone, of_group))
