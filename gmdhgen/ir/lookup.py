"""A curve or a map as scalar steps: the one account of a lookup that is run, printed and priced."""

from collections.abc import Sequence

from gmdhgen.arrays import Values
from gmdhgen.ir.axes import Axis, Located
from gmdhgen.ir.scalar import Array, Routine


def lookup(entries: Values, axes: Sequence[Axis], degree: int, bytewise: bool = False) -> Routine:
    """Its last step is its result."""
    routine, sides = Routine(), ["_a", "_b"] if len(axes) > 1 else [""]
    given = [routine.apply("argument", number=at) for at in range(len(axes))]
    places = [
        axis.locate(routine, value, side, bytewise)
        for axis, value, side in zip(axes, given, sides, strict=True)
    ]
    routine.results = [interpolate(routine, entries, axes, degree, places)]
    return routine


def entry_array(entries: Values, axes: Sequence[Axis], degree: int) -> Array:
    row = _strides(axes, degree)[-1 if axes[0].is_float else 0]
    if axes[0].is_float and len(axes) > 1:
        note = "For each cell, the factors of 1, t_b, t_a and their product."
    elif axes[0].is_float:
        note = "For each piece, a polynomial in t, from the constant up."
    elif len(axes) > 1:
        note = "The value at each crossing: a row for each knot of the first operand."
    elif degree == 1:
        note = "The value at each knot."
    else:
        higher = "square" if degree == 2 else "square and cube"
        note = (
            f"For each piece, its first value and the factor of its {higher}. Then the last value."
        )
    return Array("entries", entries, note, row, is_bits=False)


def interpolate(
    to: Routine, entries: Values, axes: Sequence[Axis], degree: int, places: Sequence[Located]
) -> int:
    array, strides = entry_array(entries, axes, degree), _strides(axes, degree)
    with to.on_bits():
        index, *others = (
            to.apply("multiply", place.piece, to.constant(stride)) if stride > 1 else place.piece
            for place, stride in zip(places, strides, strict=True)
        )
        index = to.named("index", to.apply("add", index, *others) if others else index)

    def entry(offset: int, name: str = "") -> int:
        return to.apply("load", index, array=array, number=offset, name=name)

    def onward(start: int, rise: int, place: Located, name: str = "") -> int:
        """A step of Horner's rule. An integer product rounds down."""
        if array.type:
            return to.apply("add_part", start, rise, place.fraction, number=place.point, name=name)
        # Set apart, so that the entry is not read early and kept over the library's call.
        product = to.apply("float_multiply", place.fraction, rise, name=f"{name or 'last'}_part")
        return to.apply("float_add", start, product, name=name)

    if array.type is None and len(axes) > 1:
        rise = onward(entry(2), entry(3), places[1], "rise")
        return onward(onward(entry(0), entry(1), places[1], "start"), rise, places[0])
    if len(axes) > 1:
        rows = []
        for offset, row in ((0, "lower"), (strides[0], "upper")):
            start, end = entry(offset, f"{row}_start"), entry(offset + 1, f"{row}_end")
            rise = to.apply("subtract", end, start, name=f"{row}_rise")
            rows.append(onward(start, rise, places[1], row))
        return onward(rows[0], to.apply("subtract", rows[1], rows[0], name="rise"), places[0])
    if array.type is None:
        terms = [entry(power) for power in range(degree + 1)]
    else:
        names = ["start", *["square", "cube"][: degree - 1], "end"]
        start, *higher, rise = (entry(*each) for each in enumerate(names))
        for each in (start, *higher):
            rise = to.apply("subtract", rise, each)
        terms = [start, to.named("rise", rise), *higher]
    total = terms[-1]
    for power in reversed(range(degree)):
        total = onward(terms[power], total, places[0], ("", "slope", "bend")[power])
    return total


def _strides(axes: Sequence[Axis], degree: int) -> list[int]:
    """The entries from one piece to the next, along each axis."""
    is_float = axes[0].is_float
    each = (degree + 1) ** len(axes) if is_float else degree
    return [each] if len(axes) == 1 else [each * (axes[1].pieces + (not is_float)), each]
