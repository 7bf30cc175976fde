"""A model's shapes in words, the same in the header and on the terminal."""

from collections.abc import Mapping

from gmdhgen.model.file import ModelFile
from gmdhgen.signature import Pin, Shape, Signature

_SCOPES = {"all_inputs": "checked on every input", "searched": "in a search of the ranges"}


def place_text(place: Mapping[int, float], signature: Signature) -> str:
    return ", ".join(
        f"{signature.input_names[at]}={x:.{15 if signature.inputs[at].exact else 7}g}"
        for at, x in place.items()
    )


def pin_text(pin: Pin, signature: Signature) -> str:
    """As --pin takes it."""
    return f"{place_text(dict(pin.inputs), signature).replace(', ', ',')}:{pin.value:.9g}"


def shape_lines(model: ModelFile) -> list[str]:
    signature, found = model.signature, model.point.shapes
    shape, output = signature.output.shape or Shape(), signature.output.name
    if model.is_void or found is None:
        return ["Its shapes are not assured with these coefficients."] * (shape != Shape())
    lines, source = [], "The formula {}s" if model.formula else "The rows {}"
    for at, sign in found.directions.items():
        name, (way, other) = signature.input_names[at], ("rise", "fall")[::sign]
        rows = "" if at in shape.directions else f"{source.format(way)} with {name}. "
        if at not in found.broken:
            lines.append(f"{rows}{output} never {other}s as {name} rises: {_SCOPES[found.scope]}.")
            continue
        place = place_text(dict(enumerate(found.broken[at])), signature)
        flag = f"--{'rising' if sign > 0 else 'falling'} {name}"
        if rows:
            lines.append(f"{rows}The model does not always: it {other}s at {place}. See {flag}.")
        else:
            lines.append(f"{flag} is NOT kept: {output} {other}s at {place}.")
    if shape.clamp:
        lines.append(f"{output} never leaves {shape.clamp[0]:.9g} to {shape.clamp[1]:.9g}.")
    places = ((pin.value, place_text(dict(pin.inputs), signature)) for pin in shape.pins)
    return lines + [f"{output} is exactly {value:.9g} at {place}." for value, place in places]
