"""Shortens the imports of a process that is ours alone. They take half the time of a small fit."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import LazyLoader, find_spec, module_from_spec

# SciPy asks for all that NumPy has, and uses neither of these.
_UNUSED = ("numpy.f2py", "numpy.testing")
_OBJECTS_A_COLLECTION = 10_000

_is_ours = False


def take_process() -> None:
    global _is_ours
    _is_ours = True
    # Every fit keeps to one thread, and idle ones would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    # Python would otherwise take every module apart on its way out.
    atexit.register(gc.freeze)


@contextmanager
def importing() -> Iterator[None]:
    """Modules make many objects and little garbage, so the collector need never look at them."""
    if not _is_ours:
        yield
        return
    gc.disable()
    try:
        for name in _UNUSED:
            _load_on_use(name)
        yield
    finally:
        gc.freeze()
        gc.enable()


def _load_on_use(name: str) -> None:
    if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        module = sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(module)
        package, _, own = name.rpartition(".")
        setattr(sys.modules[package], own, module)
