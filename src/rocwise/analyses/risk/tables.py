"""The tables of predicted risks."""

from collections.abc import Mapping, Sequence

from rocwise.analyses.common.estimate import cell_of, percent
from rocwise.analyses.differences.pairs import DifferenceRow, Pair, differences_table, pair_rows
from rocwise.analyses.risk.model import Gap, Performance
from rocwise.document import Table
from rocwise.options.measures import MEASURES

_MOST_SHOWN = 12
_ROUND = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


def shown_thresholds(thresholds: Sequence[float], prevalence: float = 0.3) -> list[float]:
    """Return all of a few thresholds or, of many, round ones near the prevalence."""
    if len(thresholds) <= _MOST_SHOWN:
        return list(thresholds)
    wanted = sorted(_ROUND, key=lambda each: max(each / prevalence, prevalence / each * 0.5))
    inside = [each for each in wanted if thresholds[0] <= each <= thresholds[-1]][:4]
    if len(inside) < 3:
        return list(thresholds[:: len(thresholds) // 5])
    return sorted({min(thresholds, key=lambda own: abs(own - each)) for each in inside})


def performance_table(models: Sequence[Performance], *, auc: bool = True) -> Table:
    columns = [each.cells() for each in models]
    return Table(
        ["Measure", *(each.name for each in models)],
        [[label, *(column[label] for column in columns)] for label in columns[0]][not auc :],
        "Perfect calibration has an intercept of 0, and a slope and observed/expected of 1. A "
        "lower Brier score is better.",
    )


def benefit_table(models: Sequence[Performance], thresholds: Sequence[float]) -> Table:
    return Table(
        ["Risk threshold", *(each.name for each in models), "Treat all"],
        [
            [percent(at), *(cell_of(x.net_benefit[at]) for x in models), models[0].treat_all[at]]
            for at in thresholds
        ],
        "Net true positives per subject, from treating those whose risk reaches the threshold. "
        "Treating nobody gives 0.",
    )


def pairs_table(
    pairs: Sequence[tuple[Pair, Mapping[str, Gap | None], Mapping[float, Gap]]],
    thresholds: Sequence[float],
) -> Table:
    """Each pair is its difference in AUC, and any in `RISK_MEASURES` and net benefit."""
    rows: list[DifferenceRow] = []
    for pair, overall, benefits in pairs:
        gaps = {MEASURES[measure].label: gap for measure, gap in overall.items() if gap}
        gaps |= {f"net benefit at {percent(at)}": benefits[at] for at in thresholds}
        others = (
            Pair(first=pair.first, second=pair.second, statistic=None, label=label, **vars(gap))
            for label, gap in gaps.items()
        )
        rows += pair_rows([pair, *others])
    return differences_table(rows)
