"""Tries each kind of plain table, from the quickest up, at the size that the budget calls for."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from gmdhgen.cost.estimate import Cost
from gmdhgen.ir.axes import BYTE, Axis
from gmdhgen.ir.reach import OPEN
from gmdhgen.ir.tables import MOST_DEGREE, axis_bytes, entry_count
from gmdhgen.model.front import Point
from gmdhgen.selection.evaluator import Job
from gmdhgen.tabulate.assembly import Unit
from gmdhgen.tabulate.own_knots import own_knots
from gmdhgen.tabulate.sheet import Design, Sheet
from gmdhgen.tabulate.spacing import Layout, Listed, Spacer, float_spacers, integer_spacers

_MOST_INPUTS = 2
_MOST_ENTRIES = 4096
_ROWS_AN_ENTRY = 2.5
_FITS = {"quick": 3, "normal": 5, "thorough": 8}
_MORE_FITS, _NEAR = 3, 1.1
# How the allowed miss may be shared between a map's two axes.
_SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
# A slower kind is fitted only if it promises this share of the bytes, or of the error.
_WORTHWHILE = 0.85
_HOPELESS = 1.6
_UNFORESEEN = 1.2
# Its own rows understate an error. With none held out, closer ones are offered to the folds too.
_AIMS = (1.0, 0.55, 0.25)
# Under limits on both error and time, the criterion also values an error well below its limit.
_COMPOUND_AIMS = (0.2, 0.0)

# By degree, those of each input.
_Spacers = dict[int, list[list[Spacer]]]


class _Kind(NamedTuple):
    """`spacers` are numbers in the lists for each input. `cost` is without the table's bytes."""

    degree: int
    spacers: tuple[int, ...]
    unit: Unit
    cost: Cost


class _Plan(NamedTuple):
    design: Design
    miss: float  # predicted, as a share of the allowed one
    bytes: int


def plain_tables(job: Job) -> list[Point]:
    """None, unless the rows have one or two inputs that vary."""
    evaluator = job.evaluator
    positions = np.flatnonzero(np.ptp(evaluator.train.x, axis=0)).tolist()
    if not (1 <= len(positions) <= _MOST_INPUTS and np.ptp(evaluator.train.y)):
        return []
    goal, sheet = evaluator.goal, Sheet(evaluator, positions, is_free=False)
    points, spacers = _searched(sheet, job)
    points += own_knots(sheet, evaluator.lattice) if evaluator.lattice else []
    # Entries that keep a shape take more pieces. Where bytes are short, a clamp may do better.
    is_short = goal.budget.max_flash or not any(map(goal.accepts, points))
    if is_short and (sheet.bounds != OPEN or evaluator.checker.directions):
        free, _ = _searched(Sheet(evaluator, positions, is_free=True), job, spacers)
        points += [point for point in free if point not in points]
    return points


def _searched(
    sheet: Sheet, job: Job, spacers: _Spacers | None = None
) -> tuple[list[Point], _Spacers | None]:
    """The spacers are worth handing on, as they know the layouts that they have tried."""
    evaluator = job.evaluator
    try:
        search = _TableSearch(sheet, _FITS[job.effort], spacers)
    except (ValueError, OverflowError):
        return [], None
    is_exposed = not (evaluator.holds_rows_out or evaluator.is_complete)
    budget = evaluator.goal.budget
    rivals = [*filter(evaluator.goal.accepts, job.rivals)] * (
        budget.limits_error and not is_exposed
    )
    aims = _AIMS if is_exposed and budget.limits_error else _AIMS[:1]
    for aim in (*aims, *_COMPOUND_AIMS) if budget.limits_error and budget.max_cycles else aims:
        search.run(aim, rivals if aim == 1 else [])
    return search.points, search.spacers if search.surveyed_rows == len(sheet.rows) else None


class _TableSearch:
    def __init__(self, sheet: Sheet, fits: int, spacers: _Spacers | None) -> None:
        self.sheet, self.fits, self.goal = sheet, fits, sheet.evaluator.goal
        self.points: list[Point] = []
        self.fitted: dict[Design, Point | None] = {}
        self.spacers, self.surveyed_rows = spacers or {}, len(sheet.rows)
        if not spacers:
            self._survey()
        self.kinds = sorted(self._kinds(), key=lambda kind: kind.cost.cycles)

    def _survey(self) -> None:
        sheet, bits = self.sheet, self.sheet.evaluator.word_bits
        pairs = [*zip(sheet.profiles(), sheet.ends(), strict=True)]
        is_straight = len(pairs) > 1 or (bits and sheet.evaluator.checker.shape.directions)
        self.spacers = {
            degree: [
                [*(integer_spacers(*pair, degree, bits) if bits else float_spacers(*pair, degree))]
                for pair in pairs
            ]
            for degree in range(1, (1 if is_straight else MOST_DEGREE) + 1)
        }
        self.surveyed_rows = len(sheet.rows)

    def _kinds(self) -> Iterator[_Kind]:
        """Each is priced on a table of about the size that it would have."""
        assembler, code_cost = self.sheet.assembler, cache(self._code_cost)
        tolerance = 1 / self.sheet.weights.max() if self.goal.budget.limits_error else 0.0
        for (degree, lists), unit in itertools.product(
            self.spacers.items(), assembler.units(tolerance)
        ):
            likely = [[self._likely_axis(spacer) for spacer in spacers] for spacers in lists]
            for numbers in itertools.product(*(range(len(each)) for each in lists)):
                axes = tuple(
                    axis for own, n in zip(likely, numbers, strict=True) if (axis := own[n])
                )
                if len(axes) < len(lists):
                    continue
                offsets = tuple(own[n].offset for own, n in zip(lists, numbers, strict=True))
                if cost := code_cost(Design(_alike(axes), degree, offsets, unit)):
                    yield _Kind(degree, numbers, unit, cost)

    def _code_cost(self, design: Design) -> Cost | None:
        """Without the table's bytes."""
        (axes, degree, offsets, unit), assembler = design, self.sheet.assembler
        count = math.prod(axis.pieces * degree + 1 for axis in axes)
        size = 50 if assembler.entry_bytes(unit) == 1 else 200
        try:
            table = assembler.table(axes, degree, size * (np.arange(count) % 3 - 1))
            program = assembler.program(table, offsets, unit)
            cost = self.sheet.evaluator.own_cost(program, is_quick=True)
        except OverflowError:
            return None
        return Cost(cost.cycles, cost.flash_bytes - table.bytes, cost.ram_bytes)

    def _likely_axis(self, spacer: Spacer) -> Axis | None:
        if isinstance(spacer, Listed):
            return spacer.stand_in()
        for miss in 0.5 * 4.0 ** np.arange(12) if self.goal.budget.limits_error else [1e-3, np.inf]:
            if (layout := spacer.layout(miss)) and layout.axis.pieces <= 256 // len(
                self.sheet.positions
            ) ** 2:
                break
        return layout and layout.axis

    def run(self, aim: float, rivals: list[Point]) -> None:
        """`aim` is the share of the error limit to keep. Zero asks for the closest tables.

        `rivals` keep the budget. Beside one table to fall back on, only what beats them is tried.
        """
        budget, found = self.goal.budget, list[Point]()
        # Each kind that is fitted in vain makes it less likely that a slower one is of use.
        patience = 3 * self.fits
        for kind in self.kinds:
            reaching = [point for point in found if self._error(point) <= aim * budget.limits_error]
            # Past the time limit, a table is of use only as the way out of a missed budget.
            if kind.cost.cycles > 1.1 * (budget.max_cycles or math.inf) and (
                reaching or not (budget.limits_error and aim)
            ):
                break
            room = self.goal.table_allowance - kind.cost.flash_bytes * (
                budget.max_flash is not None
            )
            if affordable := [point for point in reaching if self.goal.affords(point.cost)]:
                affordable += rivals
                smallest = min(point.cost.flash_bytes for point in affordable)
                quickest = min(
                    # Only straight pieces can be proved to keep a direction.
                    point.cost.cycles * (point.shape_burden if kind.degree == 1 else 1)
                    for point in affordable
                )
                # The estimates of two kinds may be in the wrong order.
                if kind.cost.cycles > 1.05 * quickest:
                    room = min(room, _WORTHWHILE * smallest - kind.cost.flash_bytes)
            best = min(map(self._error, found), default=math.inf)
            if kind.degree == 1 and all(point.shape_burden > 1 for point in reaching):
                best = min((self._error(p) for p in found if p not in reaching), default=math.inf)
            if budget.limits_error and aim:
                points = self._smallest_reaching(
                    kind, room, aim, max(_WORTHWHILE * best, aim) if best > aim else 0.9 * aim
                )
            else:
                points = self._closest(kind, room, _WORTHWHILE * best)
            found += points
            patience -= len(points) * (
                4 if affordable and not min(map(self._error, points), default=0) <= aim else 1
            )
            if patience <= 0:
                break
        self.points += [point for point in found if point not in self.points]

    def _smallest_reaching(
        self, kind: _Kind, room: float, aim: float, useful: float
    ) -> list[Point]:
        """Brackets the largest predicted miss at which the real one keeps `aim`."""
        noise = self._rounding(kind)
        if noise > _HOPELESS * useful:
            return []
        miss, good, bad = max(aim - noise, 0.2 * aim), 0.0, math.inf
        tried: list[Point] = []
        # No other kind is sure to keep a direction, so a near miss of these gets more tries.
        more = _MORE_FITS * (kind.degree == 1 and any(self.sheet.signs))
        for number in range(self.fits + more):
            least = min(map(self._error, tried), default=math.inf)
            if number >= self.fits and not aim < least < _NEAR * aim:
                break
            plan = self._plan(kind, miss, room)
            if plan is None or (not tried and self._is_hopeless(plan, noise, useful)):
                break
            point = self._point(plan.design)
            error = math.inf if point is None else self._error(point)
            if point and point.cost.flash_bytes > (self.goal.budget.max_flash or math.inf):
                room = plan.bytes - (point.cost.flash_bytes - (self.goal.budget.max_flash or 0))
                tried.append(point)
                continue
            tried += [point] if point else []
            is_unforeseen = error > _UNFORESEEN * max(plan.miss + noise, aim)
            if is_unforeseen and self.surveyed_rows < len(self.sheet.rows):
                # Rows that were fed back show a bend that the layouts knew nothing of.
                self._survey()
                continue
            if error > aim and plan.miss > 1.05 * miss:
                break
            good, bad = (
                (max(miss, plan.miss), bad)
                if error <= aim
                else (good, min(plan.miss or miss, miss))
            )
            if bad < 1.12 * good:
                break
            step = (
                max(aim / error, 0.3) * 0.95
                if error > aim
                else np.clip(aim / (error + 1e-9), 1.15, 3)
            )
            miss = (
                math.sqrt(good * bad)
                if 0 < good < bad < math.inf
                else (bad if error > aim else good) * float(step)
            )
        reaching = [point for point in tried if self._error(point) <= aim]
        if reaching:
            return [min(reaching, key=lambda point: point.cost.flash_bytes)]
        return sorted(tried, key=lambda p: (not self.goal.affords(p.cost), self._error(p)))[:1]

    def _is_hopeless(self, plan: _Plan, noise: float, useful: float) -> bool:
        """Noise in the rows hides a mean error from the prediction, which is of the largest."""
        return plan.miss + noise > useful * (1.25 if self.sheet.for_largest else _HOPELESS)

    def _closest(self, kind: _Kind, room: float, useful: float) -> list[Point]:
        """From the finest table down, for as long as a coarser one is about as good."""
        miss, tried = 1e-8, list[Point]()
        for _ in range(2 * self.fits):
            plan = self._plan(kind, miss, room)
            if plan is None or (not tried and plan.miss + self._rounding(kind) > 4 * useful):
                break
            if point := self._point(plan.design):
                tried.append(point)
                if self._merit(point) > 1.3 * min(map(self._merit, tried)):
                    break
            room, miss = plan.bytes * 0.6, plan.miss
        return sorted(tried, key=lambda p: (not self.goal.affords(p.cost), self._merit(p)))[:1]

    def _plan(self, kind: _Kind, miss: float, room: float) -> _Plan | None:
        """The smallest that is predicted to keep `miss`, or else the closest that has room."""
        spacers = [own[n] for own, n in zip(self.spacers[kind.degree], kind.spacers, strict=True)]
        offsets, is_listed = (
            tuple(s.offset for s in spacers),
            any(isinstance(s, Listed) for s in spacers),
        )
        most = len(self.sheet.rows) / (0.4 if self.sheet.evaluator.is_complete else _ROWS_AN_ENTRY)

        def planned(miss: float) -> _Plan | None:
            plans = []
            for layouts in _shared_out(spacers, miss):
                axes = tuple(layout.axis for layout in layouts)
                size = entry_count(axes, kind.degree) * self.sheet.assembler.entry_bytes(kind.unit)
                size += sum(map(axis_bytes, axes))
                unknowns = math.prod(axis.pieces * kind.degree + 1 for axis in axes)
                if size <= room and unknowns <= min(most, _MOST_ENTRIES):
                    total = sum(layout.miss for layout in layouts)
                    plans.append(_Plan(Design(axes, kind.degree, offsets, kind.unit), total, size))
            return min(plans, key=lambda plan: (max(plan.miss, miss), plan.bytes), default=None)

        if room < 8 or (plan := planned(miss)):
            return None if room < 8 else plan
        # A limit that is this far out of reach is not worth a slow layout.
        low, high = miss, miss * (3 if is_listed and self.goal.budget.limits_error else 1e9)
        plan = planned(high)
        while plan and high > (1.15 if is_listed else 1.07) * low:
            middle = math.sqrt(low * high)
            nearer = planned(middle)
            plan, low, high = (nearer, low, middle) if nearer else (plan, middle, high)
        return plan

    def _rounding(self, kind: _Kind) -> float:
        """About what whole entries and products add to the largest miss."""
        if not self.sheet.evaluator.word_bits:
            return 0.0
        count = self.sheet.evaluator.signature.output.step * self.sheet.weights.max()
        products = kind.degree + len(kind.spacers) - 1
        return float(
            count * (0.5 * (kind.unit.bits < 0) + 0.45 * 2.0**kind.unit.bits * products**0.7)
        )

    def _point(self, design: Design) -> Point | None:
        if (key := design._replace(axes=_alike(design.axes))) not in self.fitted:
            point = self.sheet.point(design)
            self.fitted[key] = point if point and point.keeps_shapes else None
        return self.fitted[key]

    def _error(self, point: Point) -> float:
        """On a table's own rows, with an allowance for its having been fitted to them."""
        evaluator = self.sheet.evaluator
        if evaluator.holds_rows_out or evaluator.is_complete:
            return self.goal.error(point.errors)
        [table] = point.program.core.tables
        unknowns = math.prod(axis.pieces * table.degree + 1 for axis in table.axes)
        return self.goal.error(point.errors) / (1 - unknowns / len(self.sheet.rows))

    def _merit(self, point: Point) -> float:
        return self._error(point) * self.goal.burden(point.program.core.table_bytes, always=True)


def _alike(axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
    """In 16 bits, a piece of up to 256 counts is the same whichever fraction it may have."""
    return tuple(
        replace(axis, fraction=BYTE)
        if axis.fraction == 2 * BYTE - 1 and axis.spacing != "listed" and axis.bits <= BYTE
        else axis
        for axis in axes
    )


def _shared_out(spacers: Sequence[Spacer], miss: float) -> Iterator[list[Layout]]:
    """A map's second axis may use whatever its first leaves."""
    if len(spacers) == 1:
        yield from ([layout] for layout in [spacers[0].layout(miss)] if layout)
        return
    is_slow = any(isinstance(spacer, Listed) for spacer in spacers)
    for share in _SHARES[2::3] if is_slow else _SHARES:
        first = spacers[0].layout(share * miss)
        if first and (second := spacers[1].layout(max(miss - first.miss, 0.1 * miss))):
            yield [first, second]
