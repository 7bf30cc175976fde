"""Moves a model's coefficients between literals in its C and memory."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import astuple, replace

from gmdhgen.cost.estimate import Cost, price
from gmdhgen.emit.options import COEFFICIENTS
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.fixed.coefficient_bounds import externalised
from gmdhgen.ir.program import Program
from gmdhgen.ir.trim import with_trim
from gmdhgen.model.file import ModelFile, judged
from gmdhgen.model.front import Point
from gmdhgen.quantities import counted
from gmdhgen.signature import Signature


def exported_model(model: ModelFile, coefficients: str | None) -> ModelFile:
    """The model whose C is written. With external coefficients, a unit's is its parent's."""
    if not is_external(coefficients, model.lot is not None and model.unit is None):
        if model.point.variation is not None:
            message = (
                "these literals are the lot's mean, and the stated errors hold only for refitted "
                "units; export a unit's file instead"
            )
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
        return relocated(model, False)
    return relocated(parent_of(model), True)


def as_measured(model: ModelFile, coefficients: str | None) -> ModelFile:
    """To print: with the costs that were measured for the C of these `coefficients`."""
    if is_external(coefficients, model.lot is not None) == model.point.program.external:
        return model

    def moved(point: Point) -> Point:
        if (measured := point.relocated) is None:
            return point
        point = replace(point, cost=measured.cost, measured=measured)
        # A lot's variation goes only with external coefficients.
        return (
            point
            if model.lot
            else replace(point, program=with_bounds(point.program, model.signature))
        )

    return judged(replace(model, front=tuple(map(moved, model.front))))


def is_external(coefficients: str | None, by_default: bool) -> bool:
    if coefficients not in (None, *COEFFICIENTS):
        raise GmdhgenError(f"--coefficients: {coefficients!r} is neither literal nor external")
    return by_default if coefficients is None else coefficients == "external"


def parent_of(model: ModelFile) -> ModelFile:
    """The model that a unit was refitted from, with that one point. Any other is its own."""
    if model.unit is None:
        return model
    return judged(replace(model, chosen=0, front=(model.unit.parent,), unit=None))


def relocated(model: ModelFile, external: bool) -> ModelFile:
    """With the chosen point alone, priced and judged as it then is."""
    if model.point.program.external == external:
        return model
    if not external:
        return _with_program(model, replace(model.point.program, external=False, bounds=()))
    bounds = with_bounds(parent_of(model).point.program, model.signature).bounds
    model = trimmed(model)
    return _with_program(model, replace(model.point.program, external=True, bounds=bounds))


def trimmed(model: ModelFile) -> ModelFile:
    """With the gain and the offset that its tables may lack, and then with that point alone."""
    with _proving():
        program = with_trim(model.point.program, model.signature)
    return model if program is model.point.program else _with_program(model, program)


def trim_text(model: ModelFile) -> str | None:
    """What `trimmed` adds, if anything."""
    old, new = model.point, trimmed(model).point
    if old.program.outputs > 1 and new is not old:
        return (
            "Shared work and tables stay constant, so each output gets a gain and an offset of "
            f"its own, for {counted(new.cost.cycles - old.cost.cycles, 'cycle')} more."
        )
    added = new.program.core.count("coefficient") - old.program.core.count("coefficient")
    if not (added := added - sum(new.program.loose_ends) + sum(old.program.loose_ends)):
        return None
    has_gain = new.program.core.muls > old.program.core.muls
    what = "a gain and an offset" if added == 2 else "a gain" if has_gain else "an offset"
    cycles = counted(new.cost.cycles - old.cost.cycles, "cycle")
    flash = counted(new.cost.flash_bytes - old.cost.flash_bytes, "byte")
    kept = "The tables" if old.program.core.table_bytes else "A quotient's factors"
    why = f"{kept} stay constant" if old.program.core.has_fixed_fit else "Its integers have bounds"
    return f"{why}, so the output gets {what}, for {cycles} and {flash} more."


def _with_program(model: ModelFile, program: Program) -> ModelFile:
    point = model.point
    # The stored time rests on the table's rows, so only its change is priced anew.
    old, new = (price(each, model.target, is_quick=True) for each in (point.program, program))
    cost = replace(new, cycles=point.cost.cycles + new.cycles - old.cycles)
    if point.measured:
        # An estimate again, but one that starts from what this compiler was seen to do.
        changes = zip(*map(astuple, (point.cost, new, old)), strict=True)
        cost = Cost(*(max(was + after - before, 1) for was, after, before in changes))
    outputs = tuple(replace(each, shapes=None) for each in point.outputs)
    moved = Point(point.errors, point.basis, cost, point.network, program, outputs=outputs)
    if program.external == point.program.external:
        moved = replace(moved, relocated=point.relocated)
    elif point.relocated:
        moved = replace(moved, cost=point.relocated.cost, measured=point.relocated)
    return replace(model, met=model.is_met_by(moved), chosen=0, front=(moved,), lot=None, unit=None)


def with_bounds(program: Program, signature: Signature) -> Program:
    """As it is when its coefficients are external."""
    if program.is_classifier:
        raise GmdhgenError("a classifier has tables, and no coefficients to refit or to load")
    if not program.core.count("coefficient") and not program.core.has_fixed_fit:
        raise GmdhgenError("the model has no coefficients to refit or to keep in memory")
    if program.external:
        return program
    with _proving():
        return externalised(with_trim(program, signature), signature)


@contextmanager
def _proving() -> Iterator[None]:
    try:
        yield
    except OverflowError as error:
        raise GmdhgenError(f"the model file is damaged: in its program, {error}") from None
