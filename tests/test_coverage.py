"""A seeded slice of `make coverage`: each interval holds its level, and is not padded."""

import pytest
from simulations.standard import CLASSIC, all_parts, measure

QUICK = [
    pytest.param(name, design, width, id=f"{name} {design}")
    for name, part in all_parts().items()
    for design, width in (part.quick or {}).items()
]


@pytest.mark.parametrize(("name", "design", "most_width"), QUICK)
def test_interval_meets_the_standard(name, design, most_width):
    found = measure(name, design)

    assert found
    for interval, each in found.items():
        assert each.share >= each.standard.least, interval
        assert each.standard == CLASSIC or not each.width_ratio > most_width, interval
