"""Student's t as a change of scale from the normal z, without importing SciPy."""

import math
from functools import lru_cache

from rocwise.stats.inference.normal import SMALLEST_P, crossing, probit

# From here on Hill's series is exact to about twelve digits.
_MANY_DF = 1000
_LARGEST_EXPONENT = 700
# Over this many degrees of freedom for each unit of 1 + z², so is the series for t.
_SERIES_DF = 100


def _beta_fraction(a: float, b: float, x: float) -> float:
    """Return the continued fraction of the incomplete beta function, by Lentz's method."""
    ahead, behind, value = math.inf, 1.0, 1.0
    for step in range(1, 1000):
        half = step // 2
        rise = -(a + half) * (a + b + half) if step % 2 else half * (b - half)
        term = rise * x / ((a + step - 1) * (a + step))
        ahead, behind = 1 + term / ahead, 1 / (1 + term * behind)
        value *= ahead * behind
        if abs(ahead * behind - 1) < 1e-15:
            break
    return value


def _z_of_spread(spread: float, df: float) -> float:
    """Return the z of the t for which `spread` is the root of log(1 + t²/df)."""
    if df >= _MANY_DF:
        # Hill (1970), algorithm 395.
        y, b = (df - 0.5) * spread**2, 48 * (df - 0.5) ** 2
        higher = (((0.4 * y + 3.3) * y + 24) * y + 85.5) / (0.8 * y * y + 100 + b)
        return (1 + (y + 3 - higher) / b) * math.sqrt(y)
    a, x, rest = df / 2, math.exp(-(spread**2)), -math.expm1(-(spread**2))
    scale = math.exp(math.lgamma(a + 0.5) - math.lgamma(a) - a * spread**2)
    scale *= math.sqrt(rest / math.pi)
    if x < (a + 1) / (a + 2.5):
        tail = scale * _beta_fraction(a, 0.5, x) / df
    else:
        tail = 0.5 - scale * _beta_fraction(0.5, a, rest)
    return -probit(max(tail, SMALLEST_P))


def z_from_t(t: float, df: float) -> float:
    """Return the normal deviate with the tail area of `t`. `df` may be fractional or infinite."""
    if math.isinf(df) or math.isinf(t):
        return t
    return math.copysign(_z_of_spread(math.sqrt(math.log1p(t * t / df)), df), t)


@lru_cache(maxsize=1024)
def t_from_z(z: float, df: float) -> float:
    """Return the t with the tail area of the normal deviate `z`."""
    if math.isinf(df) or z == 0:
        return z
    if df > _SERIES_DF * (1 + (s := z * z)):
        # Abramowitz and Stegun 26.7.5.
        fourth = ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160
        third = (((3 * s + 19) * s + 17) * s - 15) / 384 + fourth / df
        second = ((5 * s + 16) * s + 3) / 96 + third / df
        return z * (1 + ((s + 1) / 4 + second / df) / df)
    # On this scale z is nearly linear, so a few steps find it.
    beyond = min(2 * abs(z) / math.sqrt(df), math.sqrt(_LARGEST_EXPONENT))
    spread = crossing(lambda at: _z_of_spread(at, df) - abs(z), 0.0, beyond)
    return math.copysign(math.sqrt(df) * math.sqrt(math.expm1(spread**2)), z)
