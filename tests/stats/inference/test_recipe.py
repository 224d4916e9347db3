"""The recipe against its formulas, written out on pairwise comparisons."""

import numpy as np
import pytest
from scipy import special, stats

from rocwise.core.source import Stratum
from rocwise.stats.inference.differences import Difference, Joint, pair_fourths, stratum_sums
from rocwise.stats.inference.influence import Linearized
from rocwise.stats.inference.method import NEWCOMBE, describe
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.inference.recipe import LOG, LOGIT, Estimated, SmallSample, Uncertainty, of_units

Z = critical_value(0.95)


def degrees(u):
    return np.clip(2 * np.sum(u**2) ** 2 / (len(u) * np.var(u**2, ddof=1)), 1, len(u) - 1)


def influences(rng, k, size):
    rows = rng.standard_t(4, (k, size))
    return (rows - rows.mean(axis=1, keepdims=True)) / size


def independent(rows):
    return Linearized([Stratum(rows.shape[1])], [rows])


@pytest.mark.parametrize("k", [2, 6])
def test_paired_difference_is_students_t_on_satterthwaites_degrees(k):
    rng = np.random.default_rng(k)
    sides = [influences(rng, k, size) for size in (30, 70)]
    joint = Joint.of(Linearized([Stratum(30), Stratum(70)], sides))
    terms = [Estimated(0.1 * i, joint.uncertainty(i)) for i in range(k)]
    u = np.concatenate([(x[1] - x[0]) * np.sqrt(x.shape[1] / (x.shape[1] - 1)) for x in sides])
    expected = stats.t(degrees(u), 0.1, np.linalg.norm(u))

    gap = joint.difference(terms, 1, 0)

    assert gap.limits(Z) == pytest.approx(expected.interval(0.95))
    assert stats.norm.sf(gap.statistic()) == pytest.approx(expected.cdf(0))
    assert gap.how(Z).name == "influence-t"
    assert gap.textbook().limits(Z) == pytest.approx(stats.norm.interval(0.95, 0.1, gap.se))


def test_clusters_lose_their_leverage_and_are_capped_by_kishs_number():
    cluster = np.arange(12).repeat([60, 30] + [5] * 10)
    (own,) = influences(np.random.default_rng(0), 1, len(cluster))
    shares = np.bincount(cluster) / len(cluster)
    u = np.bincount(cluster, own) / (1 - shares)
    df = 1 / np.sum(shares**2) - 1

    spread = Uncertainty.of(Linearized([Stratum(len(own), cluster=cluster)], [own[None]]))
    found = Estimated(0.7, spread._replace(df=11), LOGIT)

    assert (spread.variance, spread.df) == pytest.approx((np.sum(u**2), degrees(u)))
    on_logit = stats.t.interval(0.95, df, special.logit(0.7), spread.se / 0.21)
    assert found.limits(Z) == pytest.approx(special.expit(on_logit))
    assert found.how(Z).name == "cluster-logit-t+kish"
    assert found.textbook().variance == pytest.approx(12 * np.var(u * (1 - shares), ddof=1))
    assert Uncertainty.of(of_units(u * (1 - shares), shares)).variance == pytest.approx(u @ u)


def test_sums_add_over_parts_and_survive_nearly_equal_statistics():
    rows = influences(np.random.default_rng(1), 6, 50)
    rows[1] = rows[0] + 1e-6 * rows[2]
    parts = [stratum_sums(independent(part), [50]) for part in (rows[:, :20], rows[:, 20:])]

    np.testing.assert_allclose(sum(parts), stratum_sums(independent(rows), [50]), rtol=1e-9)
    assert pair_fourths(rows, None)[0, 1] / np.sum((1e-6 * rows[2]) ** 4) == pytest.approx(1)


@pytest.mark.parametrize(("half_width", "name"), [(0.01, ""), (0.4, "+newcombe")])
def test_a_guard_is_named_only_if_it_moved_a_limit(half_width, name):
    small = SmallSample(NEWCOMBE, lambda z: (2 - half_width * z, 2 + half_width * z))
    found = Estimated(2, Uncertainty(0.04, 9), LOG, small_sample=small)

    assert found.how(Z).name == f"influence-log-t{name}"
    assert ("own" in " ".join(describe("It is", [found.how(Z)]))) == bool(name)
    assert found.statistic(found.limits(Z)[0]) == pytest.approx(Z)


def test_independent_estimates_with_normal_limits_add_their_variances():
    gap = Difference(Estimated(5, Uncertainty(9)), Estimated(1, Uncertainty(16)))

    assert gap.limits(Z) == pytest.approx((4 - 5 * Z, 4 + 5 * Z))
    assert (gap.statistic(), gap.how(Z).name) == (pytest.approx(0.8), "mover")
