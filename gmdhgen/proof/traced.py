"""A stand-in for a float, and what each operator and library function does with one."""

import math
import operator
from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import Any

import numpy as np

from gmdhgen.proof import elementary, enclosure
from gmdhgen.proof.elementary import LIBRARY, SMOOTH
from gmdhgen.proof.enclosure import Enclosure
from gmdhgen.proof.piecewise import straight
from gmdhgen.proof.tape import Tape

Rule = Callable[..., Any]
_LARGEST_INDEX = 2**16


class Traced:
    """The value at a position of the tape. A flag is the 0 or 1 of a comparison."""

    # For isinstance, and for code that is written for arrays too.
    __class__ = float  # type: ignore[assignment]
    ndim, shape = 0, ()

    def __init__(self, tape: Tape, at: int, is_flag: bool = False) -> None:
        self.tape, self.at, self.is_flag, self.path = tape, at, is_flag, tape.path
        self.span = tape.spans[at]

    def __bool__(self) -> bool:
        if self.tape.is_finished:
            return bool(float(self))
        return self.tape.decide(place(self.tape, _truth(self)))

    def __index__(self) -> int:
        """Each entry of a list that it may pick is a path of its own."""
        while True:
            span = self.tape.spans[place(self.tape, self)]
            if span.fails or not span.size <= _LARGEST_INDEX:
                raise self.tape.refuse()
            low, high = math.ceil(float(span.low)), math.floor(float(span.high))
            if low >= high:
                self.tape.spans[self.at] = Enclosure.of(low)
                return low
            bool(_below(self, (low + high) // 2, or_equal=True))

    def __float__(self) -> float:
        """One that the function has kept, say as its next first guess, turns into a number."""
        if not self.tape.is_finished:
            raise self.tape.refuse()
        return 0.618 * float(self.span.low) + 0.382 * float(self.span.high)

    def __int__(self) -> int:
        return int(float(self))

    def __hash__(self) -> int:
        return hash(float(self))

    def __getattr__(self, name: str) -> Rule:
        """NumPy looks for a function of an array of objects among their methods."""
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in NUMPY:
            raise self.tape.refuse()
        return partial(NUMPY[name], self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Any, **named: Any) -> Any:
        if self.tape.is_finished:
            return getattr(ufunc, method)(*map(_plain, given), **named)
        if method != "__call__" or named or ufunc.__name__ not in NUMPY:
            raise self.tape.refuse()
        return _for_each(NUMPY[ufunc.__name__], *given)

    def __array_function__(self, function: Rule, _: Any, given: Any, named: Any) -> Any:
        if self.tape.is_finished or function.__name__ not in NUMPY:
            return function._implementation(*given, **named)  # type: ignore[attr-defined]
        return NUMPY[function.__name__](*given, **named)


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Traced) else value


def place(tape: Tape, value: Any) -> int:
    """A float32 is refused, since NumPy would go on in float32."""
    if isinstance(value, np.ndarray) and value.shape == ():
        value = value[()]
    if isinstance(value, Traced):
        if value.tape is tape and value.path == tape.path:
            return value.at
    elif isinstance(value, float | int | np.integer | np.bool_) and math.isfinite(value):
        return tape.constant(float(value))
    raise tape.refuse()


def _tape(*given: Any) -> Tape:
    return next(each.tape for each in given if isinstance(each, Traced))


def _step(rule: Rule, *given: Any, key: Hashable = None, work: int = 1) -> Any:
    tape = _tape(*given)
    places = [place(tape, each) for each in given]
    return Traced(tape, tape.record(rule, *places, key=key, work=work))


def _for_each(rule: Rule, *given: Any) -> Any:
    if not any(isinstance(each, np.ndarray | list | tuple) for each in given):
        return rule(*given)
    if any(isinstance(each, np.ndarray) and each.dtype.char in "ef" for each in given):
        raise _tape(*given).refuse()
    return np.frompyfunc(rule, len(given), 1)(*(np.array(each, object) for each in given))


def _flag(value: Traced) -> Traced:
    return Traced(value.tape, value.at, True)


def _is_flag(value: Any) -> bool:
    return value.is_flag if isinstance(value, Traced) else isinstance(value, bool | np.bool_)


def _below(one: Any, other: Any, or_equal: bool = False) -> Any:
    if not isinstance(one, Traced) and not isinstance(other, Traced):
        return one <= other if or_equal else one < other
    tape = _tape(one, other)
    return Traced(tape, tape.below(place(tape, one), place(tape, other), or_equal), True)


def _equal(one: Any, other: Any) -> Any:
    if other is None or isinstance(other, str):
        return False
    return _flag(_step(enclosure.is_zero, _step(Enclosure.__sub__, one, other)))


def _truth(value: Any) -> Any:
    if not isinstance(value, Traced):
        return bool(value)
    return value if value.is_flag else _not(_equal(value, 0))


def _not(value: Any) -> Traced:
    return _flag(_step(Enclosure.__sub__, 1, _truth(value)))


def _logic(rule: Rule, one: Any, other: Any) -> Traced:
    return _flag(_step(rule, _truth(one), _truth(other)))


def _bitwise(rule: Rule, one: Any, other: Any) -> Any:
    if _is_flag(one) and _is_flag(other):
        return _logic(rule, one, other)
    if rule is Enclosure.lesser and isinstance(other, int) and other > 0 == other & other + 1:
        return one % (other + 1)
    raise _tape(one, other).refuse()


def _add(one: Any, other: Any) -> Any:
    if _is_flag(one) and _is_flag(other):
        # Python makes 2 of two truths, and NumPy 1.
        total = _step(Enclosure.__add__, one, other)
        return _step(enclosure.either, total, _logic(Enclosure.greater, one, other))
    return _step(Enclosure.__add__, one, other)


def _where(flag: Any, one: Any, other: Any) -> Any:
    if not isinstance(flag := _truth(flag), Traced):
        return one if flag else other
    found = _step(enclosure.select, flag, one, other, work=2)
    return _flag(found) if _is_flag(one) and _is_flag(other) else found


def _blur(value: Enclosure) -> Enclosure:
    return value.blurred(LIBRARY)


def _blurred(value: Any) -> Any:
    """For a function that the library computes in some other way than it is put together here."""
    return _step(_blur, value)


def _guarded(value: Any, other: Any) -> Any:
    if not isinstance(other, Traced):
        return value
    return Traced(other.tape, other.tape.guarded(place(other.tape, value), other.at))


def _smooth(name: str, value: Any) -> Any:
    return _step(SMOOTH[name], value, key=name, work=4)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Traced):
        return _step(elementary.raised, base, exponent, work=12)
    place(base.tape, exponent)
    if exponent in (0, 1):
        return base if exponent else 1.0
    rule = partial(elementary.power, exponent=float(exponent))
    return _step(rule, base, key=("power", float(exponent)), work=4)


def _rounding(rule: np.ufunc, least: float, most: float) -> Rule:
    return partial(_step, partial(Enclosure.rounded, rule=rule, least=least, most=most))


_floor, _ceil = _rounding(np.floor, -1, 0), _rounding(np.ceil, 0, 1)
_rint, _trunc = _rounding(np.rint, -0.5, 0.5), _rounding(np.trunc, -1, 1)
_least, _most = partial(_step, Enclosure.lesser, work=4), partial(_step, Enclosure.greater, work=3)


def _round(value: Any, decimals: int | None = None) -> Any:
    if not decimals:
        return _rint(value)
    return _blurred(_rint(_blurred(value * 10.0**decimals)) / 10.0**decimals)


def _copysign(value: Any, sign: Any) -> Any:
    """A computed zero may have either sign."""
    if not isinstance(sign, Traced):
        return abs(value) * math.copysign(1, sign)
    size: Any = Traced(sign.tape, place(sign.tape, abs(value)))
    is_input = sign.tape.steps[sign.at].rule is None
    at_zero = size if is_input else _step(enclosure.either, size, -size)
    return _where(_below(sign, 0), -size, _where(_below(0, sign), size, at_zero))


def _atan2(y: Any, x: Any) -> Any:
    def angle(one: Any, other: Any) -> Any:
        ratio = _step(Enclosure.__truediv__, one, other, work=3)
        return _guarded(_smooth("atan", ratio), ratio)

    flat = angle(y, x) + _where(_below(x, 0), _copysign(math.pi, y), 0.0)
    steep = _copysign(math.pi / 2, y) - angle(x, y)
    return _blurred(_where(_below(abs(y), abs(x)), flat, steep))


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    places, values = np.array(xp, float), np.array(fp, float)
    if not (len(places) > 1 and (np.diff(places) > 0).all() and np.isfinite([xp, fp]).all()):
        raise _tape(x).refuse()
    lines, key = straight([places], values), (places.tobytes(), values.tobytes())
    found = _step(lambda operand: lines([operand]), x, key=key, work=10)
    found = found if left is None else _where(_below(x, places[0]), left, found)
    return found if right is None else _where(_below(places[-1], x), right, found)


def _clip(
    value: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None
) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    value = value if low is None else extreme(_most, value, low)
    return value if high is None else extreme(_least, value, high)


def extreme(rule: Rule, *given: Any) -> Any:
    """An infinity that stands for no limit is left out."""
    unbounded = math.inf if rule is _least else -math.inf
    numbers = [each for each in given if not isinstance(each, Traced) and each != unbounded]
    return reduce(rule, [each for each in given if isinstance(each, Traced)] + numbers)


def _select(flags: Any, choices: Any, default: Any = 0) -> Any:
    for flag, choice in reversed([*zip(flags, choices, strict=True)]):
        default = _where(flag, choice, default)
    return default


def _polyval(p: Any, x: Any) -> Any:
    return reduce(lambda total, term: total * x + term, p, 0.0)


def _log(value: Any, base: Any = None) -> Any:
    def natural(each: Any) -> Any:
        return _smooth("log", each) if isinstance(each, Traced) else math.log(each)

    return natural(value) if base is None else natural(value) / natural(base)


_OPERATORS: dict[str, Rule] = {
    "add": _add,
    "sub": partial(_step, Enclosure.__sub__),
    "mul": partial(_step, Enclosure.__mul__, work=2),
    "truediv": partial(_step, Enclosure.__truediv__, work=3),
    "floordiv": partial(_step, elementary.quotient, work=8),
    "mod": partial(_step, elementary.remainder, work=16),
    "divmod": lambda one, other: (one // other, one % other),
    "pow": _power,
    "and": partial(_bitwise, Enclosure.lesser),
    "or": partial(_bitwise, Enclosure.greater),
    "lshift": lambda one, bits: one * 2 ** operator.index(bits),
    "rshift": lambda one, bits: one // 2 ** operator.index(bits),
}
_METHODS: dict[str, Rule] = {
    "lt": _below,
    "le": partial(_below, or_equal=True),
    "gt": lambda one, other: _below(other, one),
    "ge": lambda one, other: _below(other, one, True),
    "eq": _equal,
    "ne": lambda one, other: _not(same) if (same := _equal(one, other)) is not False else True,
    "neg": partial(_step, Enclosure.__neg__),
    "pos": lambda value: value,
    "abs": partial(_step, Enclosure.__abs__, work=4),
    "round": _round,
    "floor": _floor,
    "ceil": _ceil,
    "trunc": _trunc,
}


def _method(name: str, rule: Rule, is_reflected: bool = False) -> Rule:
    def method(*given: Any) -> Any:
        if given[0].tape.is_finished:
            return getattr(float, name)(*map(_plain, given))
        if any(isinstance(each, list | tuple) for each in given):
            raise _tape(*given).refuse()
        return _for_each(rule, *(given[::-1] if is_reflected else given))

    return method


for _name, _rule in (_OPERATORS | _METHODS).items():
    setattr(Traced, f"__{_name}__", _method(f"__{_name}__", _rule))
    if _name in _OPERATORS:
        setattr(Traced, f"__r{_name}__", _method(f"__r{_name}__", _rule, True))

_SHARED: dict[str, Rule] = {
    **{name: partial(_smooth, name) for name in SMOOTH},
    **{name: _METHODS[name] for name in ("floor", "ceil", "trunc")},
    "tan": lambda x: _smooth("sin", x) / _smooth("cos", x),
    "cbrt": lambda x: _copysign(_blurred(_blurred(abs(x) ** (1 / 3))), x),
    "hypot": lambda *parts: _smooth("sqrt", sum(each * each for each in parts)),
    "degrees": lambda x: _blurred(x * (180 / math.pi)),
    "radians": lambda x: _blurred(x * (math.pi / 180)),
    "fmod": lambda one, other: _copysign(abs(one) % abs(other), one),
    "fabs": _METHODS["abs"],
    "copysign": _copysign,
    "atan2": _atan2,
    "pow": _power,
    "isfinite": lambda x: _flag(_step(_is_number, x)),
    "isnan": lambda x: _not(_flag(_step(_is_number, x))),
}


def _is_number(value: Enclosure) -> Enclosure:
    return Enclosure((value.fails == 0) * 1.0, np.float64(1))


MATH = _SHARED | {"log": _log}
MATH["isinf"] = MATH["isnan"]
BUILTINS: dict[str, Rule] = {
    "min": partial(extreme, _least),
    "max": partial(extreme, _most),
    "float": lambda value: Traced(value.tape, place(value.tape, value)),
    "int": _trunc,
}
_NUMPY_NAMES = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "floor_divide": "floordiv",
    "remainder": "mod",
    "power": "pow",
    "float_power": "pow",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "equal": "eq",
    "not_equal": "ne",
    "negative": "neg",
    "positive": "pos",
    "absolute": "abs",
    "round": "round",
    "around": "round",
    "rint": "round",
    "fix": "trunc",
    "deg2rad": "radians",
    "rad2deg": "degrees",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
}
NUMPY: dict[str, Rule] = {
    **_SHARED,
    **{name: (_OPERATORS | _METHODS | _SHARED)[own] for name, own in _NUMPY_NAMES.items()},
    **dict.fromkeys(("minimum", "fmin"), BUILTINS["min"]),
    **dict.fromkeys(("maximum", "fmax"), BUILTINS["max"]),
    "isinf": MATH["isinf"],
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "sign": lambda x: _where(_below(0, x), 1, _where(_below(x, 0), -1, 0)),
    "heaviside": lambda x, at_zero: _where(_below(0, x), 1, _where(_below(x, 0), 0, at_zero)),
    "expit": lambda x: _blurred(1 / (1 + _smooth("exp", -x))),
    "logical_and": partial(_logic, Enclosure.lesser),
    "logical_or": partial(_logic, Enclosure.greater),
    "logical_not": _not,
    "where": lambda *given: _for_each(_where, *given),
    "select": _select,
    "clip": _clip,
    "interp": _interp,
    "polyval": _polyval,
    "item": lambda value: value,
}
