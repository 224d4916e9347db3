"""Columns pair with the class that they are named after."""

import numpy as np
import pytest

import rocwise as rw
from rocwise.data.names import named_after


@pytest.mark.parametrize(
    ("labels", "columns", "expected"),
    [
        (["Cat", "dog"], ["id", "P_dog", "p_cat"], {"P_dog": "dog", "p_cat": "Cat"}),
        (["1", "11"], ["p11", "p1", "p2"], {"p11": "11", "p1": "1", "p2": "2"}),
        (["a", "b"], ["p(a)", "p(b)"], {"p(a)": "a", "p(b)": "b"}),
        (["cat", "dog"], ["p_cat", "p_dog", "z_cat", "z_dog"], {}),
        (["cat", "dog"], ["p_cat", "z_dog"], {}),
    ],
)
def test_only_one_whole_pattern_pairs(labels, columns, expected):
    assert named_after(labels, columns) == expected


def test_a_list_of_columns_gives_what_the_mapping_does():
    random = np.random.default_rng(0)
    pets = ["cat", "dog", "fox"]
    data = {"pet": np.resize(pets, 60), **{f"p_{pet}": random.random(60) for pet in pets}}
    listed = rw.multiclass("pet", ["p_fox", "p_cat", "p_dog"], data=data)
    assert listed.aucs == rw.multiclass("pet", {x: f"p_{x}" for x in pets}, data=data).aucs
