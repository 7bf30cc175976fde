"""Threads change the order of a matrix product's sums, and with it the model."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """It holds for the libraries that are loaded by now."""
    limit: AbstractContextManager[object] = _controller(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(1)
def _controller(modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import brings a new one."""
    return ThreadpoolController()
