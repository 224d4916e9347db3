"""What `survival` and `risk` share about a cohort: its groups' sizes and printed names."""

from dataclasses import replace

import numpy as np

from rocwise.analyses.common.groups import GroupSize
from rocwise.analyses.common.names import Names
from rocwise.data.checks import EVENT
from rocwise.data.rows import CheckedRows
from rocwise.data.times import stated_unit
from rocwise.samples.follow_up import Cohort


def events_by(horizon: float) -> GroupSize:
    def counts(rows: CheckedRows) -> str:
        events = (rows["truth"].values == EVENT) & (rows["time"].values <= horizon)
        return f"{np.count_nonzero(events):,} / {len(events):,}"

    return GroupSize("Events / all", counts)


def printed_cohort(cohort: Cohort, names: Names) -> Cohort:
    """Return the cohort under its printed names. That of the time may state its unit."""
    scores, covariates = (list(map(names.short, each)) for each in cohort.modelled)
    return replace(
        cohort,
        sample=names.sample(cohort.sample),
        time=cohort.time_columns.title(names.short),
        unit=cohort.unit or stated_unit(names.heading(cohort.time)),
        competing=names.label(cohort.sample.truth, cohort.competing),
        modelled=(scores, covariates),
    )
