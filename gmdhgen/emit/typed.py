"""Integer expressions that mean the same whether int has 16 bits or 32, and draw no warning."""

from collections.abc import Sequence
from typing import NamedTuple

from gmdhgen.ir.scalar import Ends, Int, held

SUM, PRODUCT, ATOM = range(3)
INT16 = Int(16, True)
_LEAST = (-(2**15), -(2**31))


class Expression(NamedTuple):
    """The sum of `addends`, of which one that starts with a minus is subtracted."""

    addends: tuple[str, ...]
    binding: int = ATOM
    type: Int | None = None  # None for a float or a literal
    ends: Ends = (0, 0)
    # Its type in C may be wider than `type`, as a sum of bytes is an int.
    is_promoted: bool = False
    literal: int | None = None

    def text(self, context: int = SUM) -> str:
        """In brackets, unless it binds at least as tightly as `context`."""
        joined = " + ".join(self.addends).replace("+ -", "- ")
        return joined if self.binding >= context else f"({joined})"


def c_type(type: Int | None) -> str:
    return "float" if type is None else f"{'u' * (not type.signed)}int{type.bits}_t"


def variable_type(type: Int | None) -> str:
    """Sums of these need no cast, and a 32-bit chip spends no time on cutting them down."""
    return "int_fast16_t" if type == INT16 else c_type(type)


def suffix(type: Int | None) -> str:
    """Of a helper's name."""
    return "_float" if type is None else f"{'_u' * (not type.signed)}{type.bits}"


def literal(number: int, type: Int | None = None) -> Expression:
    text = str(number)
    if type and not type.signed:
        number %= 1 << type.bits
        text = f"{number:#x}u" if number >= 2**23 else f"{number}u"
    elif number in _LEAST:
        # C would negate a literal of the next wider type.
        text = f"({number + 1} - 1)"
    return Expression((text,), ATOM, type, (number, number), literal=number)


def atom(text: str, type: Int | None, ends: Ends) -> Expression:
    """A variable or a call, declared by `variable_type`."""
    return Expression((text,), ATOM, type, ends, type == INT16)


def cast(value: Expression, type: Int, is_exact: bool = False) -> Expression:
    """Only where it is needed. `is_exact` asks for `c_type`, and not `variable_type`."""
    if value.literal is not None:
        return literal(value.literal, type)
    if value.type == type and not (value.is_promoted and (is_exact or type != INT16)):
        return value
    is_call = value.binding == ATOM and value.text().endswith(")") and value.text()[0] != "("
    if value.type and (value.type.bits < type.bits or is_call) and not is_exact:
        return atom(f"({variable_type(type)}){value.text(ATOM)}", type, value.ends)
    # SDCC 4.2 takes (int)(x >> 8) of a 32-bit x for unsigned, but gets (int16_t)(x >> 8) right.
    return Expression((f"({c_type(type)}){value.text(ATOM)}",), ATOM, type, value.ends)


def assigned(value: Expression, type: Int | None, is_exact: bool = False) -> Expression:
    """As it is given to a variable or a parameter."""
    return value if type is None or _widens(value, type) else cast(value, type, is_exact)


def call(
    callee: str,
    operands: Sequence[Expression],
    types: Sequence[Int | None],
    result: Int | None,
    ends: Ends,
) -> Expression:
    given = (assigned(*each).text() for each in zip(operands, types, strict=True))
    return atom(f"{callee}({', '.join(given)})", result, ends)


def saturated(text: str, type: Int | None, wanted: Int | None) -> str:
    """A variable of one type, as the nearest value of another."""
    if type is None or wanted is None or type == wanted:
        return text
    (least, most), (low, high), found = type.ends, wanted.ends, text
    for sign, end, is_needed in ((">", high, most > high), ("<", low, least < low)):
        number = literal(end, wanted if end >= 2**31 else None).text()
        found = f"(({text} {sign} {number}) ? {number} : {found})" if is_needed else found
    return f"({c_type(wanted)}){found}"


def balanced(values: Sequence[Expression], type: Int) -> list[Expression]:
    """As the operands of an operator that is to work in `type`."""
    is_led = any(each.type == type and each.literal is None for each in values)
    return [each if is_led and _widens(each, type) else cast(each, type) for each in values]


def ring_type(values: Sequence[Expression], ends: Ends, is_bits: bool, least_bits: int) -> Int:
    """For a sum or a product. If an unsigned type holds the result, the operands may wrap round."""
    own, wanted = held(ends, is_bits, least_bits), [ends, *(each.ends for each in values)]
    # Two bytes make an int anyway.
    wider = [INT16] * (own.bits == 8) + [Int(32, True)] * (ends[0] < 0)
    given = [each.type for each in values if each.type and each.type.bits == 16 > own.bits]
    for type in (*given, own, own._replace(signed=not own.signed), *wider):
        if all(map(type.holds, wanted)):
            return type
    return own._replace(signed=False)


def added(left: Expression, sign: str, right: Expression, type: Int, ends: Ends) -> Expression:
    if right.literal is not None and right.literal < 0 and right.literal not in _LEAST:
        sign, right = "-" if sign == "+" else "+", literal(-right.literal)
    a, b = balanced([left, right], type)
    if b.literal == 0:
        return a._replace(ends=ends)
    first = a.addends if a.binding == SUM else (a.text(ATOM),)
    addends = *first, "-" * (sign == "-") + b.text(ATOM)
    return _cut_down(Expression(addends, SUM, type, ends, type.bits < 32), left, right)


def applied(left: Expression, sign: str, right: str, ends: Ends) -> Expression:
    """An operator that leaves the type as it is. MISRA C asks for brackets round each operand."""
    assert left.type
    text = f"{left.text(ATOM)} {sign} {right}"
    return Expression((text,), PRODUCT, left.type, ends, left.type.bits < 32)


def multiplied(left: Expression, right: Expression, type: Int, ends: Ends) -> Expression:
    if left.literal is not None and right.literal is not None:
        # C would multiply them as ints.
        return literal(left.literal * right.literal, type)
    if left.literal is not None:
        left, right = right, left
    a, b = balanced([cast(left, type), right], type)
    return _cut_down(applied(a, "*", b.text(ATOM), ends), left, right)


def _cut_down(value: Expression, *operands: Expression) -> Expression:
    """At once if it has wrapped round, since a cast to a wider type would keep the carry."""
    assert value.type
    is_exact = all(value.type.holds(each.ends) for each in operands)
    return value if is_exact else cast(value, Int(value.type.bits, value.ends[0] < 0), True)


def _widens(value: Expression, type: Int) -> bool:
    if value.type is None or value.literal is not None or value.is_promoted:
        return False
    return value.type.signed == type.signed and value.type.bits < type.bits
