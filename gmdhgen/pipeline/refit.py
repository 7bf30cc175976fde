"""Fits a model's coefficients to one unit's rows, and judges that unit."""

import numpy as np
from msgspec.structs import replace

from gmdhgen.arrays import Floats
from gmdhgen.data.dataset import Dataset, read_dataset
from gmdhgen.data.model_rows import ModelRows, named_as, warn_outside
from gmdhgen.data.table import Table
from gmdhgen.data.units import rows_by_unit
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.outputs import coefficients_of, parts
from gmdhgen.ir.program import Program
from gmdhgen.lot.distance import distances_from_lot
from gmdhgen.lot.expected_errors import expected_errors, prior_of
from gmdhgen.lot.lone_prior import lone_prior
from gmdhgen.lot.prior import Prior
from gmdhgen.lot.refittable import Refittable
from gmdhgen.lot.units import Units, unit_errors, worst_of
from gmdhgen.model.file import SOUND, Fault, ModelFile, TableDigest, Unit, judged
from gmdhgen.model.front import Basis, Errors, Point
from gmdhgen.model.outputs import each_output, whole_point
from gmdhgen.pipeline.coefficients import parent_of, trimmed, with_bounds
from gmdhgen.selection.audit import with_largest_of

_MOST_ROWS = 20_000
# Without a lot, the points are evidence only if they outnumber the coefficients by so many,
_SPARE_POINTS = 3
# and cover this share of every input's range.
_LEAST_COVER = 0.5


def unit_tables(model: ModelFile, table: Table, column: str | None) -> dict[str | None, Dataset]:
    """Each unit's rows. With no `column` they are all one unit's, whose name may be unknown."""
    signature, table = model.signature, named_as(table, model.signature)
    names, budgets = signature.output_names, [each.budget for each in each_output(model)]
    data, kept = read_dataset(table, signature.input_names, names[0], column, names)
    data = data.held(signature)
    if len(names) > 1:
        data = Dataset(data.x, table.numbers(names)[kept])
    warn_outside(
        data.x, signature, f"{table.label}: ", lambda r: f"{table.place} {table.lines[kept[r]]}"
    )
    for name, budget, y in zip(names, budgets, data.y.reshape(len(data), -1).T, strict=True):
        budget.check_readings(y, f"{table.label}: {name!r}")
    if column is not None:
        return {name: data.rows(rows) for name, rows in rows_by_unit(table, column, kept).items()}
    units: list[str | None] = [None]
    if model.lot and table.has(model.lot.column):
        units = [*rows_by_unit(table, model.lot.column, kept)] or units
        if len(units) > 1:
            raise GmdhgenError(
                f"{table.label}: {model.lot.column!r} names {len(units)} units; "
                f"add --per-unit to refit each"
            )
    return {units[0]: data}


class Refitter:
    """A unit's file stands for the model that it came from."""

    def __init__(self, model: ModelFile, bounded: Program | None = None) -> None:
        """`bounded` is given for one output of several, whose bounds are found together."""
        self.model = model if bounded else trimmed(parent_of(model))
        program = bounded or with_bounds(self.model.point.program, model.signature)
        if program.outputs > 1:
            self.outputs = [*map(Refitter, each_output(self.model), parts(program))]
        else:
            self.outputs = []
            self.refittable = Refittable(program, model.signature, model.target.float_rules)

    def refit(self, data: Dataset, name: str | None) -> ModelFile:
        """Coefficients that are out of bounds are cut to them, and the unit is marked so."""
        with np.errstate(all="ignore"):
            try:
                point, faults, distance = self._fitted(data)
            except np.linalg.LinAlgError:
                which = "the unit" if name is None else f"unit {name!r}"
                raise GmdhgenError(f"{which} lies too far from the model to be fitted") from None
        refitted = replace(
            self.model,
            digest=self.model.digest or SOUND,
            table=TableDigest(len(data), data.digest()),
            chosen=0,
            front=(point,),
            origin=None,
            unit=Unit(name, tuple(faults), distance, self.model.point),
        )
        return judged(refitted)

    def _each_fitted(self, data: Dataset) -> tuple[Point, list[Fault], None]:
        """No coefficient serves two outputs, so each is fitted alone."""
        parent, points, faults = self.model.point, [], list[Fault]()
        values = parent.program.core.coefficients()
        for number, own in enumerate(self.outputs):
            point, found, _ = own._fitted(Dataset(data.x, data.y[:, number]))
            places = coefficients_of(parent.program.core, number)
            for at, value in zip(places, point.program.core.coefficients(), strict=True):
                values[at] = value
            points.append(point)
            faults += [fault for fault in found if fault not in faults]
        program = parent.program.with_coefficients(values)
        return whole_point(points, program, parent.cost, self.model.budget), faults, None

    def _fitted(self, data: Dataset) -> tuple[Point, list[Fault], float | None]:
        if self.outputs:
            return self._each_fitted(data)
        model, parent, lot = self.refittable, self.model.point, self.model.lot
        unit = Units.of([data.at_most(_MOST_ROWS)], self.model.budget)
        variation, count = parent.variation, parent.program.core.count("coefficient")
        count -= sum(parent.program.loose_ends)
        prior = prior_of(variation) if variation else lone_prior(model, unit, parent.misfit.rmse)
        prior = _within_bounds(model, unit, prior) if parent.program.inside else prior
        found = model.posterior(unit, prior)
        coefficients, points = prior.coefficients(found.z), int(model.points(unit).max()) + 1
        faults: list[Fault] = [] if model.allows(coefficients).all() else ["out_of_bounds"]
        errors = [self.errors_of(unit, model.answers(unit, coefficients))]
        # With few points, leaving one out tests a worse fit than the one that is made.
        if variation is None or points >= 2 * count:
            errors.append(self.errors_of(unit, model.left_out_answers(unit, prior)))
        if variation and lot:
            rows = np.array(lot.probes)
            probes = Units.of([Dataset(rows[:, :-1], rows[:, -1])], self.model.budget)
            distance = float(distances_from_lot(model, probes, prior, found.z)[0])
            errors.append(expected_errors(model, variation, unit, found, probes, self.model.budget))
            basis = Basis("expected", len(data))
            faults += ["far_from_lot"] if distance > variation.far else []
        else:
            basis, distance = Basis("folds", len(data), int(model.folds(unit).max()) + 1), None
            if points < count + _SPARE_POINTS or not self._covers(data):
                faults.append("too_few_points")
        worst = worst_of(errors)
        if len(data) > _MOST_ROWS:
            answers = model.answers(Units.of([data], self.model.budget), coefficients)[0]
            misses = self.model.budget.misses(answers, data.y)
            worst = with_largest_of(worst, misses, data.y, self.model.budget)
        if not np.isfinite([worst.sse, distance or 0]).all():
            raise np.linalg.LinAlgError
        fitted = model.with_coefficients(coefficients[0]).core.coefficients()
        program = parent.program.with_coefficients(fitted)
        network = replace(parent.network, lines=())
        point = Point(worst, basis, parent.cost, network, program)
        # Only C that reads its coefficients from memory is the same for every unit.
        if program.external:
            return replace(point, measured=parent.measured), faults, distance
        return replace(point, relocated=parent.relocated), faults, distance

    def left_out_answers(self, rows: Dataset) -> Floats:
        """For one unit of a lot: each row's answer, from the unit refitted without it."""
        assert self.model.point.variation
        with np.errstate(all="ignore"):
            unit, prior = Units.of([rows], self.model.budget), prior_of(self.model.point.variation)
            return np.asarray(self.refittable.left_out_answers(unit, prior)[0])

    def errors_of(self, units: Units, answers: Floats) -> Errors:
        count = self.refittable.program.core.count("coefficient")
        return worst_of(unit_errors(units, answers, count, self.model.budget))

    def _covers(self, data: Dataset) -> bool:
        used = self.refittable.program.core.used_inputs()
        spans = [np.ptp(self.model.signature.inputs[at].observed) for at in used]
        return bool((np.ptp(data.x[:, used], axis=0) >= _LEAST_COVER * np.array(spans)).all())


def _within_bounds(model: Refittable, unit: Units, prior: Prior) -> Prior:
    """Nobody asked for the integers inside, so their bounds are no reason to refuse a unit.

    A coefficient that would pass its bounds stays as it is, and the others make up for that.
    """
    for _ in prior.mean:
        is_free = model.allows(prior.coefficients(model.posterior(unit, prior).z))[0]
        if is_free.all():
            break
        prior = prior._replace(factor=prior.factor * is_free[:, None])
    return prior


def lot_answers(model: ModelFile, table: Table, rows: ModelRows) -> tuple[Floats, Errors]:
    """For a lot's model: each row's answer from its unit refitted without it, and the errors."""
    assert model.lot and model.point.variation and rows.y is not None
    data, refitter = Dataset(rows.x, rows.y), Refitter(model)
    by_unit = {"": np.arange(len(data))}
    if table.has(model.lot.column):
        by_unit = rows_by_unit(table, model.lot.column, rows.positions)
    answers, errors = np.full(len(data), np.nan), []
    for own in by_unit.values() or [np.arange(len(data))]:
        answers[own] = refitter.left_out_answers(data.rows(own))
        unit = Units.of([data.rows(own)], model.budget)
        with np.errstate(all="ignore"):
            errors.append(refitter.errors_of(unit, answers[None, own]))
    return answers, worst_of(errors)
