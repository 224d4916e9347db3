"""The AUC by its definition, and scores that are hard to rank, for tests of sorted integers."""

import numpy as np
from hypothesis import strategies as st

POOLS = [
    np.array([-np.inf, -1e300, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1e-323, 1, 1 + 2**-52, np.inf]),
    1 + np.arange(6) * 2.0**-52,
    -1 - np.arange(6) * 2.0**-45,
    np.array([-np.inf, -3e38, -1e-45, -0.0, 0.0, 1e-45, 1, 1 + 2**-23, 80, 90], np.float32),
    np.array([-65504, -6e-8, -0.0, 0.0, 0.5, 0.5005, np.inf], np.float16),
    np.array([-(2**63), -1, 0, 1, 2**62, 2**62 + 1, 2**63 - 1]),
    np.array([0, 1, 2**63, 2**64 - 2, 2**64 - 1], np.uint64),
    np.array([-128, -1, 0, 127], np.int8),
    np.array([-3, 0, 1, 2]),
    np.array([False, True]),
    1 + np.arange(4, dtype=np.longdouble) * np.finfo(np.longdouble).eps,
    np.random.default_rng(0).normal(size=200),
]
pools = st.sampled_from(POOLS)
generators = st.integers(0, 2**32).map(np.random.default_rng)
directions = st.sampled_from(["higher", "lower"])


def wins(truth, score, direction="higher"):
    """Return 1, 0.5 or 0 for every positive against every negative."""
    positives, negatives = score[truth == 1, None], score[truth == 0]
    ahead = positives > negatives if direction == "higher" else positives < negatives
    return ahead + (positives == negatives) / 2


def pairwise_auc(truth, score, direction="higher", weight=None):
    pairs = None if weight is None else np.outer(weight[truth == 1], weight[truth == 0])
    return np.average(wins(truth, score, direction), weights=pairs)


class Tensor:
    """What is read of a PyTorch tensor, with its refusals."""

    def __init__(self, values, dtype="torch.float32", device="cpu", requires_grad=False):
        self.values, self.dtype, self.device = np.asarray(values), dtype, device
        self.requires_grad = requires_grad

    def __len__(self):
        return len(self.values)

    def detach(self):
        return Tensor(self.values, self.dtype, self.device)

    def cpu(self):
        if self.device == "meta":
            raise NotImplementedError("Cannot copy out of meta tensor; no data!")
        return Tensor(self.values, self.dtype, "cpu", self.requires_grad)

    def float(self):
        values = self.values.astype(np.float32)
        return Tensor(values, device=self.device, requires_grad=self.requires_grad)

    def numpy(self):
        if self.requires_grad or self.dtype == "torch.bfloat16" or self.device != "cpu":
            raise TypeError("not as NumPy")
        return self.values
