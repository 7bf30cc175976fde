"""Turns a lot's network into a Program, and each unit's coefficients into the Program's own."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.fixed.bounded import BoundedLowering
from gmdhgen.ir.assembly import float_program, integer_program
from gmdhgen.ir.builder import Builder, with_prepared_inputs
from gmdhgen.ir.program import WORDS, Program
from gmdhgen.ir.reach import clamped, promised_ends
from gmdhgen.lot.structure import LotStructure
from gmdhgen.lot.variation import LotFit
from gmdhgen.options import Arithmetic
from gmdhgen.signature import Signature, single

# An input is scaled down, at a product, if some number would otherwise pass 2^-80 or 2^80.
_WIDEST_EXPONENT = 80
_FAR_FROM_ZERO = 4


class Lowered(NamedTuple):
    program: Program
    coefficients: Floats  # for each unit


def centres_and_radii(signature: Signature) -> tuple[Floats, Floats]:
    """The search sees each input as (x - centre) / radius."""
    low, high = np.array([column.observed for column in signature.inputs]).T
    centres = np.array([single(middle) for middle in (low + high) / 2])
    radii = np.where(high > low, (high - low) / 2, 1.0)
    # A float sum takes time, and is worth it only far from zero. Integers cannot spare the bits.
    is_centred = (np.abs(centres) > _FAR_FROM_ZERO * radii) | (signature.output.type is not None)
    return centres * is_centred, radii


def lower(
    structure: LotStructure, fit: LotFit, signature: Signature, arithmetic: Arithmetic
) -> Lowered:
    """Raises OverflowError if the arithmetic cannot hold the network."""
    if arithmetic in WORDS:
        return _to_integers(structure, fit, signature, arithmetic)
    centres, radii = centres_and_radii(signature)
    factors, exponents, powers = np.ones(len(radii)), np.log2(radii), structure.dimensions[:, :-1]
    for position in np.argsort(-np.abs(exponents * powers).max(axis=0), kind="stable"):
        if np.abs(powers @ np.log2(radii * factors)).max() > _WIDEST_EXPONENT:
            factors[position] = 2.0 ** -round(exponents[position])
    coefficients = _in_units(structure, radii * factors, 1.0) * fit.coefficients

    def scaled(builder: Builder, at: int, position: int) -> int:
        centre, factor = centres[position], factors[position]
        at = builder.add(at, builder.constant(-centre)) if centre else at
        return builder.mul(builder.constant(factor), at) if factor != 1 else at

    function = structure.function.with_coefficients(coefficients.mean(axis=0))
    core = clamped(with_prepared_inputs(function, scaled), promised_ends(signature))
    program = float_program(core, signature)
    return Lowered(replace(program, external=True), coefficients)


def _to_integers(
    structure: LotStructure, fit: LotFit, signature: Signature, arithmetic: Arithmetic
) -> Lowered:
    centres, radii = centres_and_radii(signature)
    steps, output = np.array([column.step for column in signature.inputs]), signature.output
    gains = _in_units(structure, radii / steps, 1 / output.step)
    coefficients, ends = gains * fit.coefficients, gains[:, None] * fit.ends
    coefficients[:, 0] -= output.middle_count
    ends[0] -= output.middle_count
    lowering = BoundedLowering(
        structure.function,
        ends,
        [round(centre) for centre in centres / steps],
        signature,
        WORDS[arithmetic],
    )
    weights = np.abs(fit.linear.jacobian[..., 0]).max()
    core, bounds, sources, sizes = lowering.lowered(fit.noise / weights / output.step)
    program = integer_program(clamped(core, promised_ends(signature)), signature, arithmetic)
    external = replace(program, external=True, bounds=tuple(bounds))
    return Lowered(external, coefficients[:, sources] / sizes)


def _in_units(structure: LotStructure, inputs: Floats, output: float) -> Floats:
    """What each coefficient is multiplied by, when the inputs and the output are."""
    return np.asarray(np.exp2(structure.powers[structure.ages] @ np.log2([*inputs, output])))
