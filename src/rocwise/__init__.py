"""ROC analysis: curves, AUC intervals, cutoffs, comparisons and study planning.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that importing
rocwise costs almost nothing.
"""

import lazy_loader

from rocwise.core import forks as _forks  # noqa: F401  (It must see every fork.)
from rocwise.core.version import VERSION as __version__  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
