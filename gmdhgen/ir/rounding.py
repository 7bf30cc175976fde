"""How each float library rounds a sum and a product, to the bit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gmdhgen.arrays import Integers, Singles

_HIDDEN = 1 << 23
_FRACTION = _HIDDEN - 1
_SIGN = 1 << 31
_INFINITY = 0xFF << 23


class Arithmetic(NamedTuple):
    add: Callable[[Singles, Singles], Singles]
    mul: Callable[[Singles, Singles], Singles]
    to_float: Callable[[Integers], Singles]


def _nearest_float(whole: Integers) -> Singles:
    return whole.astype(np.float32)


def _portable_float(whole: Integers) -> Singles:
    """SDCC's library in C halves an integer until 24 bits hold it, rounding up each time."""
    size, halvings = np.abs(whole), np.zeros_like(whole)
    while (is_long := size >> 24 != 0).any():
        size, halvings = (size + is_long) >> is_long, halvings + is_long
    return _nearest_float(np.sign(whole) * (size << halvings))


def _portable_add(left: Singles, right: Singles) -> Singles:
    """SDCC's library in C keeps four extra bits, aligns with a flooring shift, and truncates."""
    large, small = _by_magnitude(left, right)
    gap = _exponent(large) - _exponent(small)
    total = _signed(large, _significand(large) << 4) + (
        _signed(small, _significand(small) << 4) >> np.minimum(gap, 31)
    )
    size = np.abs(total)
    shift = 28 - _bit_length(size)
    normal = np.where(shift < 0, (size >> 1) + (size & 1), size << np.maximum(shift, 0))
    result = _portable_pack((total >> 63) & _SIGN, _exponent(large) - shift, normal >> 4)
    result *= total != 0
    # The test for zero is on all the bits, so -0.0 counts as a subnormal.
    return _singles(np.where(large == 0, small, np.where((gap > 25) | (small == 0), large, result)))


def _portable_mul(left: Singles, right: Singles) -> Singles:
    """SDCC's library in C leaves out the product of the low bytes, and rounds halves up."""
    first, second = _bits(left), _bits(right)
    one, other = _significand(first), _significand(second)
    product = (one >> 8) * (other >> 8) + 0x40
    product += ((one & 0xFF) * (other >> 8) >> 8) + ((other & 0xFF) * (one >> 8) >> 8)
    carry = product >> 31
    exponent = _exponent(first) + _exponent(second) - 127 + carry
    normal = (product + 0x40 * carry) >> (7 + carry)
    result = _portable_pack((first ^ second) & _SIGN, exponent, normal)
    return _singles(result * ((first != 0) & (second != 0)))


def _portable_pack(sign: Integers, exponent: Integers, significand: Integers) -> Integers:
    unsigned = np.where(exponent > 0xFF, _INFINITY, exponent << 23 | significand & _FRACTION)
    return np.where(exponent < 0, 0, sign | unsigned)


def _mcs51_add(left: Singles, right: Singles) -> Singles:
    """SDCC's 8051 library keeps eight extra bits, and forgets what is shifted beyond them."""
    large, small = _by_magnitude(left, right)
    gap = _exponent(large) - _exponent(small)
    aligned = _mcs51_significand(small) << 8 >> np.minimum(gap, 32)
    total = (_mcs51_significand(large) << 8) + _signed(large ^ small, aligned)
    carry = total >> 32
    return _singles(
        _mcs51_round(large & _SIGN, np.minimum(_exponent(large) + carry, 0xFF), total >> carry)
    )


def _mcs51_mul(left: Singles, right: Singles) -> Singles:
    """SDCC's 8051 library rounds from the top 32 bits of the product."""
    first, second = _bits(left), _bits(right)
    one, other = _mcs51_significand(first), _mcs51_significand(second)
    sign, exponent = (first ^ second) & _SIGN, _exponent(first) + _exponent(second) - 126
    result = _mcs51_round(sign, np.maximum(exponent, 0), one * other >> 16) * (exponent >= 0)
    infinite = np.maximum(np.maximum(_exponent(first), _exponent(second)), exponent) >= 0xFF
    return _singles(
        np.where(infinite, sign | _INFINITY, result) * (np.minimum(one, other) > 0xFFFF)
    )


def _mcs51_round(sign: Integers, exponent: Integers, wide: Integers) -> Integers:
    """Normalises 32 bits as far as the exponent allows, and rounds them to nearest even."""
    shift = np.minimum(32 - _bit_length(wide), exponent)
    wide = wide << shift
    rounded = (wide + 0x7F + (wide >> 8 & 1)) >> 8
    exponent = (exponent - shift + (rounded >> 24)) & 0xFF
    return np.where(rounded == 0, 0, sign | exponent << 23 | rounded & _FRACTION)


def _mcs51_significand(bits: Integers) -> Integers:
    hidden: Integers = np.minimum(bits & _INFINITY, _HIDDEN)
    return bits & _FRACTION | hidden


def _by_magnitude(left: Singles, right: Singles) -> tuple[Integers, Integers]:
    first, second = _bits(left), _bits(right)
    exchange = (first ^ second) * ((first & ~_SIGN) < (second & ~_SIGN))
    return first ^ exchange, second ^ exchange


def _bits(values: Singles) -> Integers:
    return values.view(np.uint32).astype(np.int64)


def _singles(bits: Integers) -> Singles:
    return bits.astype(np.uint32).view(np.float32)


def _exponent(bits: Integers) -> Integers:
    return bits >> 23 & 0xFF


def _significand(bits: Integers) -> Integers:
    return bits & _FRACTION | _HIDDEN


def _signed(bits: Integers, size: Integers) -> Integers:
    factor: Integers = 1 - (bits >> 31 << 1)
    return size * factor


def _bit_length(sizes: Integers) -> Integers:
    exponents: Integers = sizes.astype(np.float64).view(np.int64) >> 52
    return np.maximum(exponents - 1022, 0)


ARITHMETIC = {
    "ieee": Arithmetic(np.add, np.multiply, _nearest_float),
    "sdcc": Arithmetic(_portable_add, _portable_mul, _portable_float),
    "sdcc-mcs51": Arithmetic(_mcs51_add, _mcs51_mul, _nearest_float),
}
