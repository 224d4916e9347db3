"""Loading a library built with -Ofast makes the whole process read denormal floats as zero."""

import platform
import subprocess
import sys

import pytest

PROGRAM = """
import ctypes, struct
import numpy as np
import rocwise as rw
from rocwise.core.sorting import sort_order
from rocwise.stats.averages.ranking import auc_of_rows

random = np.random.default_rng(0)
truth = random.random(300_000) < 0.4
first, second = (np.maximum(random.normal(truth), 0) for _ in range(2))
weights = random.random(len(truth))

def answers():
    for keys in (first, -first, first[:5_000], first.astype("f4"), first.astype("i8")):
        order, ordered = sort_order(keys)
        assert np.array_equal(order, keys.argsort(kind="stable"))
    for keys in (first, first - 1, np.array([-4, 0, 4e-308, 5e-308])[(first * 9).astype(int) % 4]):
        assert auc_of_rows(truth, keys) == rw.roc(truth, keys).auc
    pair = rw.compare(truth, {"a": first, "b": second}).pairs[0]
    return rw.auc(truth, first, sample_weight=weights), pair.difference.se

libm, state = ctypes.CDLL("libm.so.6"), ctypes.create_string_buffer(32)
libm.fegetenv(state)
usual = state.raw
struct.pack_into("I", state, 28, struct.unpack_from("I", state, 28)[0] | 0x8040)
libm.fesetenv(state)
assert np.array([1]).view(float)[0] == 0
flushed = answers()
libm.fesetenv(usual)
order = first.argsort()
levels, starts = np.unique(first[order], return_index=True)
m, n = (np.add.reduceat((weights * side)[order], starts) for side in (truth, ~truth))
assert abs(flushed[0] - m @ (n.cumsum() - n / 2) / m.sum() / n.sum()) < 1e-10
assert flushed == answers()
"""


@pytest.mark.skipif(
    (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"),
    reason="sets the flags of an x86 processor through glibc",
)
def test_scores_of_zero_sort_rightly_when_denormals_are_flushed():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
