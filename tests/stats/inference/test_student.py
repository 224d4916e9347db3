"""Student's t against SciPy's."""

import pytest
from scipy.stats import norm, t

from rocwise.stats.inference.student import t_from_z, z_from_t


@pytest.mark.parametrize("df", [1, 1.5, 2, 4.4, 30, 999, 1000, 1e5, 1e12, float("inf")])
@pytest.mark.parametrize("z", [0, 0.01, -0.7, 1.96, -3.5, 8])
def test_t_and_z_have_the_same_tail(z, df):
    expected = t.isf(norm.sf(abs(z)), df) * (1 if z > 0 else -1)
    assert t_from_z(z, df) == pytest.approx(expected, rel=1e-8, abs=1e-12)
    assert z_from_t(expected, df) == pytest.approx(z, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("df", [1, 4, 500, 5000])
def test_tails_too_small_for_a_float_stay_in_order(df):
    assert t_from_z(8, df) < t_from_z(40, df) < float("inf")
    assert z_from_t(1e3, df) <= z_from_t(1e100, df) < float("inf")
