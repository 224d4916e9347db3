"""The tensors of PyTorch and JAX as NumPy arrays, without importing either."""

from typing import Any

import numpy as np

from rocwise.core.errors import InputError

# NumPy has none of these, and float32 holds each of their values.
_SHORT_FLOATS = ("bfloat16", "float8")


def from_tensor(values: Any, name: str) -> Any:
    """Return a tensor's values as an array, which may share its memory, and all else as it is.

    A tensor on a GPU is copied.
    """
    if not hasattr(type(values), "dtype") and not hasattr(type(values), "detach"):
        return values
    if not hasattr(type(values), "detach"):
        is_short = getattr(values.dtype, "kind", "") == "V" and _is_short(values)
        return np.asarray(values).astype(np.float32) if is_short else values
    try:
        values = values.detach().cpu()
        return (values.float() if _is_short(values) else values).numpy()
    except (TypeError, RuntimeError) as error:
        raise InputError(f"{name} is a tensor that NumPy cannot read: {error}") from None


def _is_short(values: Any) -> bool:
    return any(kind in str(getattr(values, "dtype", "")) for kind in _SHORT_FLOATS)
