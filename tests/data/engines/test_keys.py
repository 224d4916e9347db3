"""An identifier has one key, however a chunk happens to be read."""

import numpy as np
import pytest

import rocwise as rw
from rocwise.core.sorting import scrambled
from rocwise.data.checks import CheckedColumn
from rocwise.data.engines.keys import Identifiers, buckets


def of_texts(*labels, option="cluster"):
    return Identifiers.of(CheckedColumn("id", np.arange(len(labels)), None, labels), option)


def of_numbers(*values, dtype):
    return Identifiers.of(CheckedColumn("id", np.array(values, dtype)), "cluster").keys.tolist()


def test_a_number_is_the_same_as_text_and_in_any_type():
    keys = of_texts("7", " -3", "007", "7.5", str(2**64 - 9)).keys.tolist()

    assert keys[:2] == of_numbers(7, -3, dtype=np.int8) == of_numbers(7, -3, dtype=np.float32)
    assert keys[4:] == of_numbers(2**64 - 9, dtype=np.uint64)
    assert len({*keys, *of_numbers(7.25, 7.75, 1e300, dtype=float)}) == 8


def test_a_whole_number_may_have_a_point():
    found = of_texts("7.0", "-30.00", "7", option="within")
    assert (found.keys.tolist(), found.spellings, found.verbatim) == ([7, -30, 7], None, True)


def test_a_text_has_one_key_whatever_is_beside_it():
    plain = ["Ab-9", "~x!", "12", "-0", "+4"]
    alone, beside = (of_texts(*plain, *more, option="within") for more in ([], ["É ", "٣"]))

    assert alone.keys.tolist() == beside.keys[:5].tolist()
    assert alone.spellings.tolist() == beside.spellings[:5].tolist()


def test_narrow_keys_go_where_wide_ones_do():
    keys = np.array([-(2**31), -1, 0, 2**31 - 1])
    assert scrambled(keys.astype(np.int32)).tolist() == scrambled(keys).tolist()
    assert of_numbers(2**31, 2**32, 0, dtype=np.int64) == [2**31, 2**32, 0]


def test_spellings_in_different_chunks():
    assert of_texts("p1").keys == of_texts("P1 ").keys
    lower, upper, padded = (of_texts(x, "q", option="within") for x in ("p1", "P1", " P1"))
    Identifiers.joined([upper, padded]).refuse_two_spellings("id", "within")
    with pytest.raises(rw.InputError, match="one id or two"):
        Identifiers.joined([lower, upper]).refuse_two_spellings("id", "within")


@pytest.mark.parametrize("step", [1, 10, 2**20])
def test_buckets_are_even_and_follow_the_scrambled_keys(step):
    keys = np.arange(-5_000, 5_000) * step
    found = buckets(keys, 10)

    assert np.bincount(found) == pytest.approx([1_000] * 10, rel=0.1)
    assert (found[scrambled(keys).argsort()] == np.sort(found)).all()


def test_numbers_that_have_the_same_bits_are_different_ids():
    signed, unsigned = [-1, -2, -(2**63), 1, 0x3FE0 << 48], [2**64 - 1, 2**64 - 2, 2**63]
    keys = of_numbers(*signed, dtype=np.int64) + of_numbers(*unsigned, dtype=np.uint64)

    assert of_texts(*map(str, signed + unsigned)).keys.tolist() == keys
    assert len({*keys, *of_numbers(5e-324, 0.5, dtype=float)}) == 10
