"""From a network's last value to the caller's counts."""

import numpy as np

from gmdhgen.fixed.proving_builder import ProvingBuilder
from gmdhgen.ir.operations import largest, limits
from gmdhgen.signature import Signature

# The output is held within this many of its spans beyond its range.
_OUTPUT_REACH = 2


def output_stage(builder: ProvingBuilder, at: int, bits: int, signature: Signature) -> int:
    """The value at `at` is the output less its middle, in steps of 2^bits counts."""
    type, middle, word = signature.output_type, signature.output.middle_count, builder.ops[at].type
    low, high = output_limits(signature)
    at, bits = builder.shifted(at, min(bits, 0)), max(bits, 0)
    below, above = (
        min(min(room, largest(type), largest("i32")) >> bits, largest(word))
        for room in (middle - low, high - middle)
    )
    at = builder.resized(builder.confined(at, -below, above), type)
    return builder.offset(builder.shifted(at, bits), middle)


def output_limits(signature: Signature) -> tuple[int, int]:
    ends = np.array([*signature.output.range, *signature.output.observed])
    reach = _OUTPUT_REACH * np.ptp(ends) * np.array([-1, 1])
    counts = (np.sort(ends)[[0, -1]] + reach) / signature.output.step
    low, high = (
        counts.round()
        .clip(*limits(signature.output_type))
        .clip(*signature.output.scalar_limits)
        .tolist()
    )
    return int(low), int(high)
