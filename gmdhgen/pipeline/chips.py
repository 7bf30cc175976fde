"""Names a chip, and moves a finished model to another one."""

import os

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.chips.target import Target, load_target
from gmdhgen.cost.estimate import price
from gmdhgen.data.box import box_points
from gmdhgen.files import PathLike
from gmdhgen.ir.edges import edge_rows
from gmdhgen.model.file import ModelFile
from gmdhgen.quantities import Quantity, parse_clock
from gmdhgen.signature import Signature

_STAND_IN_ROWS = 1000


def clocked_target(name: PathLike, clock: Quantity | None) -> Target:
    target = load_target(os.fspath(name))
    # The name may be a file's, which need not be UTF-8, as a model file must.
    target = replace(target, name=target.name.encode(errors="backslashreplace").decode())
    return target if clock is None else replace(target, clock_hz=parse_clock(clock))


def stand_in_rows(signature: Signature) -> Floats:
    """Rows from all over the input ranges, for when there is no table."""
    return box_points(signature.input_box, _STAND_IN_ROWS, np.random.default_rng(0))


def check_rows(model: ModelFile) -> Floats:
    """Rows to run the C on, for when there is no table."""
    if model.signature.has_classes:
        return edge_rows(model.point.program, model.signature, _STAND_IN_ROWS)
    return stand_in_rows(model.signature)


def repriced(model: ModelFile, target: Target) -> ModelFile:
    """The same Programs and choice, with the cost that they would have on `target`."""
    front = tuple(
        replace(point, cost=price(point.program, target), measured=None, relocated=None)
        for point in model.front
    )
    moved = replace(
        model,
        budget=model.budget.at_clock(target.clock_hz),
        target=target,
        front=front,
        original=None,
    )
    return replace(moved, met=moved.is_met_by(moved.point))
