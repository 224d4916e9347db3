import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocwise.document import Exact, Interval, PValue
from rocwise.render.text import cell_text


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (1234567, "1,234,567"),
        (np.int64(1660), "1,660"),
        (0.73137, "0.731"),
        (-0.0, "0.000"),
        (0.99996, "0.99996"),
        (0.00004, "0.000040"),
        (3.2e-11, "3.20e-11"),
        (4.5e20, "4.50e+20"),
        (None, "undefined"),
        (math.nan, "undefined"),
        (-math.inf, "-infinity"),
        (Exact(13.0), "13"),
        (Exact(0.1 + 0.2), "0.30000000000000004"),
        (Exact(2**53 + 1), "9007199254740993"),
        (PValue(0.2501), "0.250"),
        (PValue(0.04999), "0.04999"),
        (PValue(3e-12), "<0.0001"),
        (PValue(None), "undefined"),
        (Interval(0.7314, 0.6192, 0.8201), "0.731 (0.619 to 0.820)"),
        (Interval(0.889515, 0.867767, 0.911263, 6), "0.889515 (0.867767 to 0.911263)"),
        (Interval(0.76001, 0.76, 0.76002), "0.76001 (0.76000 to 0.76002)"),
        (Interval(0.998, 0.99, 0.99996), "0.998 (0.990 to 0.99996)"),
        (Interval(1.0, 0.9, 1.0), "1.000 (0.900 to 1.000)"),
        (Interval(5e-17, -0.1, 0.1), "0.000 (-0.100 to 0.100)"),
        (Interval(3.0, 1.5, math.inf), "3.000 (1.500 to infinity)"),
        (Interval(0.5, None, None), "0.500"),
        ("two\nlines \x1b[31m\u202e", "two lines \\x1b[31m\\u202e"),
    ],
)
def test_cells_read_as_expected(cell, text):
    assert cell_text(cell) == text


@given(st.floats(1e-9, 0.99), st.integers(3, 11))
def test_different_limits_inside_the_unit_range_read_that_way(low, power):
    text = cell_text(Interval(low, low, low + 10.0**-power))
    shown_low, shown_high = map(float, re.search(r"\((\S+) to (\S+)\)", text).groups())
    assert 0 < shown_low < shown_high < 1


@given(st.floats(allow_nan=False))
def test_an_exact_number_reads_back(value):
    assert float(cell_text(Exact(value))) == value


@given(st.floats(1e-308, 1))
def test_a_p_value_is_never_zero_and_keeps_its_side_of_five_percent(value):
    shown = float(cell_text(PValue(value)).removeprefix("<"))
    assert shown > 0
    assert (shown < 0.05) == (value < 0.05) or abs(value - 0.05) < 1e-8
