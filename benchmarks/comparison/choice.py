"""Finds a peer's best variant within a budget, simulating as few as it can."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.peers.variant import Variant

# How far over a limit a rough cost may be and still earn a simulation.
FIRST_DOUBT = 1.15
CORRECTED_DOUBT = 1.03


class Measurement(NamedTuple):
    rrse: float
    cycles: int
    flash_bytes: int


def choose(
    variants: list[Variant],
    measure: Callable[[Variant], Measurement],
    most_cycles: int,
    most_flash: int,
) -> tuple[Variant, Measurement] | None:
    """Walk from the lowest error up. Each miss corrects the rough costs of its family."""
    corrections: dict[str, tuple[float, float]] = {}
    for variant in sorted(variants, key=lambda variant: variant.rough_rrse):
        doubt = CORRECTED_DOUBT if variant.family in corrections else FIRST_DOUBT
        cycles_factor, flash_factor = corrections.get(variant.family, (1, 1))
        if (
            variant.rough_cycles * cycles_factor > most_cycles * doubt
            or variant.rough_flash * flash_factor > most_flash * doubt
        ):
            continue
        measured = measure(variant)
        if measured.cycles <= most_cycles and measured.flash_bytes <= most_flash:
            return variant, measured
        corrections[variant.family] = (
            measured.cycles / variant.rough_cycles,
            measured.flash_bytes / variant.rough_flash,
        )
    return None
