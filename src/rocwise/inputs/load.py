"""Turn a request into a dataset."""

from rocwise.inputs.dataset import Dataset
from rocwise.inputs.engines.detect import BeyondMemoryError
from rocwise.inputs.memory import in_memory
from rocwise.inputs.request import Request


def load(request: Request) -> Dataset:
    """Load the rows into memory or, if they are lazy or too many, read them in parts."""
    try:
        return in_memory(request)
    except BeyondMemoryError as error:
        kind = error.kind
    from rocwise.inputs.engines.dataset import in_parts

    return in_parts(request, kind)
