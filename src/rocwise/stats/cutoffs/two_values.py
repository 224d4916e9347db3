"""Whether a score is a yes/no test with a few stray cells."""

import numpy as np

from rocwise.core.arrays import Array

MOST_VALUES = 20
# Stray cells are at most the first share of all, or else two cells up to the second share.
_STRAY_SHARE, _STRAY_SHARE_OF_FEW = 0.02, 0.05


def is_nearly_two_valued(masses: Array, n_rows: int) -> bool:
    """Return whether two of the distinct values, which have these masses, hold nearly all rows."""
    stray = np.sort(masses)[:-2].sum() / masses.sum()
    most = max(_STRAY_SHARE, min(_STRAY_SHARE_OF_FEW, 2 / n_rows))
    return len(masses) <= MOST_VALUES and bool(stray <= most + 1e-12)
