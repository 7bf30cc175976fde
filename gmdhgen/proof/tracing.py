"""Runs a Python function on stand-ins for its inputs, however it reaches math and NumPy.

What is written in C takes real floats only, so for the time of the trace its names lead to
wrappers. These pass real numbers on, so other threads notice nothing.
"""

import builtins
import math
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gmdhgen.proof.expression import Expression
from gmdhgen.proof.tape import Tape
from gmdhgen.proof.traced import BUILTINS, MATH, Rule, Traced, place

Namespace = dict[str, Any]
_LOCK = threading.Lock()
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_ARRAY_MAKERS = ("array", "asarray", "asanyarray")


def trace(
    target: Callable[..., Any],
    call: Callable[[list[Any]], Any],
    ranges: Sequence[tuple[float, float]],
) -> Expression | None:
    """`call` gives one answer of `target` for a row. None if no path of it can be followed."""
    tape = Tape(ranges)

    def run() -> int:
        result = call([Traced(tape, at) for at in range(len(ranges))])
        return place(tape, result.item() if isinstance(result, np.ndarray) else result)

    with _LOCK, _wrapped(target), _watched(tape):
        return tape.expression(run)


@contextmanager
def _watched(tape: Tape) -> Iterator[None]:
    """The user's code may catch an exception that a real float would never have raised."""

    def on_call(frame: FrameType, *_: Any) -> Any:
        frame.f_trace_lines = False
        return on_event if _is_users(frame.f_globals) else None

    def on_event(_: FrameType, event: str, details: Any) -> Any:
        if event == "exception" and not issubclass(details[0], StopIteration | GeneratorExit):
            tape.refuse()
        return on_event

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)


def _has_traced(given: Any) -> bool:
    if isinstance(given, np.ndarray) and given.dtype == object:
        given = [*given.flat]
    return (
        any(map(_has_traced, given)) if isinstance(given, list | tuple) else type(given) is Traced
    )


def _wrapper(real: Rule, rule: Rule) -> Rule:
    def wrapper(*given: Any, **named: Any) -> Any:
        if named or not _has_traced(given):
            return real(*given, **named)
        return rule(*(each[()] if isinstance(each, np.ndarray) else each for each in given))

    return wrapper


def _extreme(name: str) -> Rule:
    """With no branch, and so with no path of its own."""
    return _wrapper(
        getattr(builtins, name), lambda *given: BUILTINS[name](*(given if given[1:] else given[0]))
    )


def _number_type(real: type, rule: Rule) -> type:
    convert = _wrapper(real, rule)

    class Like(type):
        def __call__(cls, *given: Any, **named: Any) -> Any:
            return convert(*given, **named)

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real)

    return Like(real.__name__, (real,), {"dtype": np.dtype(real)})


def _array_maker(real: Rule) -> Rule:
    def make(*given: Any, **named: Any) -> Any:
        kind = given[1] if given[1:] else named.get("dtype")
        if not _has_traced(given[:1]) or np.dtype(kind) != np.float64 or {*named} - {"dtype"}:
            return real(*given, **named)
        return given[0] if type(given[0]) is Traced else real(given[0], object)

    return make


@contextmanager
def _wrapped(target: Callable[..., Any]) -> Iterator[None]:
    own = {name: _wrapper(getattr(math, name), rule) for name, rule in MATH.items()}
    makers = {name: _array_maker(getattr(np, name)) for name in _ARRAY_MAKERS}
    wrappers = {id(getattr(math, name)): each for name, each in own.items()}
    wrappers |= {id(getattr(np, name)): each for name, each in makers.items()}
    built_in = {name: _extreme(name) for name in ("min", "max")}
    built_in |= {
        real.__name__: _number_type(real, BUILTINS[real.__name__]) for real in (float, int)
    }
    with ExitStack() as stack:
        for names in _namespaces(target):
            found = {
                name: wrappers[id(each)] for name, each in names.items() if id(each) in wrappers
            }
            added = {name: each for name, each in built_in.items() if name not in names}
            stack.callback(names.update, {name: names[name] for name in found})
            for name in added:
                stack.callback(names.pop, name)
            names.update(found | added)
        for module, found in ((math, own), (np, makers)):
            stack.callback(vars(module).update, {name: vars(module)[name] for name in found})
            vars(module).update(found)
        yield


def _namespaces(target: Callable[..., Any]) -> list[Namespace]:
    """The globals of the function's file, and of the user's files that it leads to."""
    found: dict[int, Namespace] = {}
    due: list[Any] = [target]
    while due:
        each = due.pop()
        kind = type(each)
        if kind is partial or kind is MethodType:
            due.append(each.func if kind is partial else each.__func__)
            continue
        if kind is FunctionType:
            names = each.__globals__
        elif kind is ModuleType:
            names = vars(each) if hasattr(each, "__file__") else None
        else:
            module = sys.modules.get((each if kind is type else kind).__module__)
            names = vars(module) if module and hasattr(module, "__file__") else None
        if names is not None and id(names) not in found and (not found or _is_users(names)):
            found[id(names)] = names
            due.extend(names.values())
    return [*filter(_is_users, found.values())]


def _is_users(names: Namespace) -> bool:
    is_ours = str(names.get("__name__")).partition(".")[0] == "gmdhgen"
    return not is_ours and not str(names.get("__file__")).startswith(_LIBRARIES)
