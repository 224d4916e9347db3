"""What a result records of how it was made: versions, options and inputs."""

import platform
from functools import cache
from typing import Any

from rocwise.core.version import VERSION
from rocwise.document import Provenance

# Those that a number can depend on.
_LIBRARIES = ("numpy", "scipy", "polars", "scikit-learn")


@cache
def _libraries() -> dict[str, str]:
    from importlib.metadata import version

    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def record(provenance: Provenance) -> dict[str, Any]:
    """Return the record of `to_dict()`."""
    return {
        "version": VERSION,
        "libraries": dict(_libraries()),
        "function": provenance.function,
        "options": provenance.options,
        "inputs": [
            {name: value for name, value in table._asdict().items() if value is not None}
            for table in provenance.tables
        ],
    }
