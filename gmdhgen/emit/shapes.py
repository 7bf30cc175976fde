"""A model's shapes in words, the same in the header and on the terminal."""

import math
from collections.abc import Iterator, Mapping

from gmdhgen.ir.listing import float_text
from gmdhgen.ir.reach import OPEN, implied_ends, is_within, promised_ends, reach
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import ShapeCheck
from gmdhgen.signature import Pin, Range, Shape, Signature


def place_text(place: Mapping[int, float], signature: Signature) -> str:
    return ", ".join(
        f"{signature.input_names[at]}={x:.{15 if signature.inputs[at].exact else 7}g}"
        for at, x in place.items()
    )


def pin_text(pin: Pin, signature: Signature) -> str:
    """As --pin takes it."""
    return f"{place_text(dict(pin.inputs), signature).replace(', ', ',')}:{pin.value:.9g}"


def kept_range(model: ModelFile) -> Range:
    """In its own units, what one output is held to for inputs in range. An end may be infinite."""
    signature, found, (low, high) = model.signature, model.point.shapes, _kept_promise(model)
    if found and not (found.overshoots or model.is_void):
        least, most = implied_ends(signature)
        low, high = max(low, least), min(high, most)
    if signature.output.type:
        low, high = (float(f"{end * signature.output.step:.12g}") for end in (low, high))
    return low, high


def _kept_promise(model: ModelFile) -> Range:
    """A last clamp holds with any coefficients, and in an edited file."""
    signature = model.signature
    if not (signature.output.shape or Shape()).clamp:
        return OPEN
    ends = promised_ends(signature)
    reached = reach(model.point.program, signature, model.target.float_rules)
    return ends if is_within(reached, ends) else OPEN


def shape_lines(model: ModelFile, has_counts: bool = False) -> list[str]:
    """`has_counts` tells that the counts which an integer output keeps are stated already."""
    signature, found = model.signature, model.point.shapes
    shape, output = signature.output.shape or Shape(), signature.output.name
    kept = [*_range_lines(model)]
    lines = [] if has_counts and signature.output.type else kept
    if model.is_void or found is None:
        is_lost = shape.needs_real_inputs or (shape.clamp is not None and not kept)
        others = "other " * bool(lines)
        return lines + [f"Its {others}shapes are not assured with these coefficients."] * is_lost
    if found.overshoots:
        source = "formula" if model.formula else "rows"
        lines = [*lines, f"{output} may pass the range of the {source}. --clamp forbids that."]
    ways = [_direction_line(found, at, signature) for at in found.directions]
    places = ((pin.value, place_text(dict(pin.inputs), signature)) for pin in shape.pins)
    return ways + lines + [f"{output} is exactly {value:.9g} at {at}." for value, at in places]


def _direction_line(found: ShapeCheck, at: int, signature: Signature) -> str:
    output, name, sign = signature.output.name, signature.input_names[at], found.directions[at]
    way, other = ("rises", "falls")[::sign]
    if found.is_proved(at):
        # Integer inputs are clamped to their ranges.
        where = "" if signature.output.type else " within its range"
        return f"{output} never {other} as {name} rises{where}."
    if at not in found.broken:
        if dip := found.dips.get(at):
            return f"{output} {way} with {name}. A search saw rounding take it back by {dip:.2g}."
        return f"{output} {way} with {name} wherever a search looked, which is no proof."
    place = place_text(dict(enumerate(found.broken[at])), signature)
    flag = f"--{'rising' if sign > 0 else 'falling'} {name}"
    if at in (signature.output.shape or Shape()).directions:
        return f"{flag} is NOT kept: {output} {other} at {place}."
    return f"{output} mostly {way} with {name}, but {other} at {place}. {flag} forbids that."


def _range_lines(model: ModelFile) -> Iterator[str]:
    output, (low, high) = model.signature.output, kept_range(model)
    if (low, high) != OPEN:
        least, most = (
            f"{end:.12g}" if output.type else float_text(end).removesuffix(".0")
            for end in (low, high)
        )
        kept = f"is never above {most}" if math.isinf(low) else f"never leaves {least} to {most}"
        kept = f"is never below {least}" if math.isinf(high) else kept
        is_always = output.type or _kept_promise(model) == (low, high)
        yield f"{output.name} {kept}{'' if is_always else ', for any input in range'}."
