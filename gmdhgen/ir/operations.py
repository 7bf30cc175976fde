"""The operations that a Program is made of. Stored models rely on their never changing."""

from typing import NamedTuple

import numpy as np

DTYPES: dict[str, type] = {"f32": np.float32, "i16": np.int16, "i32": np.int32, "bool": np.bool_}
DTYPES |= {"index": np.intp, "sums": np.uint16, "u16": np.uint16}
BITS = {"i16": 16, "i32": 32}
LITERALS = ("coefficient", "constant")
# A classifier's operations. They are checked together, in `classifier.py`, and have no Form.
LOOKUPS = ("bin", "label", "prior", "add_row", "argmin", "margin")
SHIFTS = ("shift_left", "shift_right")


class Op(NamedTuple):
    """One assignment. Operands are the positions of earlier operations."""

    kind: str
    operands: tuple[int, ...] = ()
    immediates: tuple[float, ...] = ()
    type: str = "f32"


class Form(NamedTuple):
    """Each entry of `types` is an allowed result's type, followed by those of the operands."""

    types: frozenset[tuple[str, ...]]
    immediates: int = 0


def _form(*types: str, immediates: int = 0) -> Form:
    """In `types`, N stands for any one type of number, and I for any one type of integer."""
    allowed = {
        tuple(each.replace("N", number).replace("I", integer).split())
        for each in types
        for number in ("f32", *BITS)
        for integer in BITS
    }
    return Form(frozenset(allowed), immediates)


# docs/model-file.md and docs/fixed-point.md give the meanings. The callee decides `call`'s form.
FORMS = {
    "input": _form("N", immediates=1),
    "coefficient": _form("N", immediates=1),
    "constant": _form("N", immediates=1),
    "add": _form("N N N"),
    "mul": _form("f32 f32 f32"),
    "mul_high": _form("I I I"),
    "shift_left": _form("I I", immediates=1),
    "shift_right": _form("I I", immediates=1),
    "clamp": _form("N N", immediates=2),
    "resize": _form("i16 i32", "i32 i16"),
    "round": _form("I f32"),
    "to_float": _form("f32 I"),
    "within": _form("bool N", immediates=2),
    "and": _form("bool bool bool"),
}


def limits(integer_type: str) -> tuple[int, int]:
    return -largest(integer_type) - 1, largest(integer_type)


def largest(integer_type: str) -> int:
    return (1 << BITS[integer_type] - 1) - 1
