"""What a fit in fixed point settles, and warns of, before its search starts."""

import warnings
from collections.abc import Mapping

import numpy as np

from gmdhgen.chips.target import Target
from gmdhgen.cost.estimate import typical_cycles
from gmdhgen.data.dataset import Dataset, by_column
from gmdhgen.errors import GmdhgenWarning
from gmdhgen.fixed.interface import with_scales
from gmdhgen.options import FitOptions
from gmdhgen.quantities import counted
from gmdhgen.signature import Signature, scalar_named

_SUMS_AND_PRODUCTS = 20
_INPUTS = 3
# A float's time includes its slowest sums, so this share of it is about its usual time.
_NO_GAIN = 0.83


def fixed_point_signature(
    signature: Signature,
    data: Dataset,
    target: Target,
    options: FitOptions,
    steps: Mapping[str, float],
) -> Signature:
    """Refuses an arithmetic that the chip cannot do. `steps` are those of a formula's inputs."""
    named = by_column("--type", options.types, signature.names)
    types = {name: scalar_named(type) for name, type in named.items()}
    fixed, floating = (
        typical_cycles(target, _SUMS_AND_PRODUCTS, _SUMS_AND_PRODUCTS, arithmetic, _INPUTS)
        for arithmetic in (options.used_arithmetic, "float32")
    )
    given = by_column("--scale", options.scales, signature.names)
    scaled = with_scales(signature, data.x, options.used_arithmetic, given, steps, types)
    # With types of their own, the columns leave no choice of floats.
    if fixed > floating and not types:
        message = (
            f"{options.used_arithmetic} is slower than float32 on {target.name}: "
            f"it takes about {fixed / floating:.1f} times as long"
        )
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    elif fixed > _NO_GAIN * floating and not types:
        message = (
            f"{options.used_arithmetic} gains little on {target.name}, "
            "and is slower than float32 for a model with few sums"
        )
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    (low, high), x = scaled.held(scaled.input_box), scaled.held(data.x)
    if outside := np.count_nonzero(((x < low) | (x > high)).any(axis=1)):
        message = (
            f"fixed point clamps inputs to their --range, and {counted(int(outside), 'row')} "
            "outside it will count in the error"
        )
        warnings.warn(message, GmdhgenWarning, stacklevel=2)
    return scaled
