"""From a table to C that meets an error and time budget.

Only the names in `__all__` are public.
"""

from gmdhgen.api import Model, fit, load
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.version import VERSION as __version__

__all__ = ["GmdhgenError", "GmdhgenWarning", "Model", "__version__", "fit", "load"]
