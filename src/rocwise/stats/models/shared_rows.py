"""A test of whether two tables have more equal rows than chance explains."""

import numpy as np

from rocwise.core.arrays import Array

# With this many repeated rows, some would have differed in a part, were they different subjects.
MANY_REPEATS = 30
# Columns identify the rows if they tell this share of them apart.
IDENTIFYING_SHARE = 0.998
# Tables that share no subject are refused at most this often.
_FALSE_REFUSALS = 1e-4


def beyond_chance(training: Array, test: Array) -> bool:
    """Say whether too many distinct rows are in both tables, given their counts in each.

    If equal rows are different subjects, each copy falls into either table by the tables' sizes.
    The tail of the number that then fall into both is bounded by Chernoff's inequality.
    """
    share = test.sum() / (training.sum() + test.sum())
    copies, n_rows = np.unique(training + test, return_counts=True)
    both = (1 - share**copies - (1 - share) ** copies)[copies > 1]
    tilts = np.geomspace(1e-3, 30, 100)
    bounds = np.log1p(both * np.expm1(tilts[:, None])) @ n_rows[copies > 1]
    bounds -= tilts * np.count_nonzero(np.minimum(training, test))
    return bool(bounds.min() < np.log(_FALSE_REFUSALS))
