"""The model file: all that is needed to export, predict and verify, as JSON."""

from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from gmdhgen.chips.target import Target
from gmdhgen.errors import GmdhgenError
from gmdhgen.files import read_bytes
from gmdhgen.ir.assembly import integer_program
from gmdhgen.ir.bayes_tables import BayesTables
from gmdhgen.ir.classifier import classifier_of
from gmdhgen.ir.listing import from_listing, to_listing
from gmdhgen.ir.program import Function, Program
from gmdhgen.ir.ranges import prove_safe
from gmdhgen.model.budget import Budget
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.digest import digest_of
from gmdhgen.model.front import Point, Scope
from gmdhgen.model.measurement import Measurement, Original
from gmdhgen.model.origin import Origin
from gmdhgen.model.ratios import by_output, cost_ratio, error_ratio, keeps_limits
from gmdhgen.options import Arithmetic
from gmdhgen.signature import Signature

FORMAT_VERSION = 1
SOUND, VOID = "sound", "void"
# What a classifier's search is stored as, by the family that was asked for.
CLASS_METHODS = {"bayes": "k2", "tree": "trees", None: "k2 and trees"}


class TableDigest(Struct, frozen=True, forbid_unknown_fields=True):
    rows: int
    digest: str


class FormulaDigest(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`file` has no folder. It is only ever read for its digest, and a callable has neither."""

    function: str
    file: str | None = None
    digest: str | None = None
    log: tuple[str, ...] = ()
    rows: int | None = None


class RowsTaken(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """As a data sheet's or as noisy, by the user's word or else as judged from the rows."""

    is_exact: bool
    is_asked: bool
    # What the user has declared to lie between the rows.
    between: Literal["straight"] | None = None


class Search(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    method: str
    criterion: str | None
    effort: str
    seed: int
    # A classifier's, where the user set them.
    score: str | None = None
    max_parents: int | None = None
    polynomial: bool = False
    continuous: bool = False
    # Whether its times cover every input in range. Those of 0.1.0 and 0.2.0 were for the rows.
    times_all_inputs: bool = False
    # It was asked for float32, and so tried no integers inside.
    keeps_to_floats: bool = False


class Lot(Struct, frozen=True, forbid_unknown_fields=True):
    """`column` names the units. `probes` are rows of a middling one, with the output last."""

    column: str
    probes: Annotated[tuple[tuple[float, ...], ...], Meta(min_length=1)]


Fault = Literal["over_limit", "over_cost", "far_from_lot", "too_few_points", "out_of_bounds"]
_BUDGET_FAULTS = ("over_limit", "over_cost")


class Unit(Struct, frozen=True, forbid_unknown_fields=True):
    """What a refit found, and the point that it started from, whose C the unit shares."""

    name: str | None
    faults: tuple[Fault, ...]
    distance: float | None  # from the lot's mean, in standard deviations
    parent: Point


class ModelFile(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    format_version: int
    met: bool
    # Once read, SOUND or VOID, which every model made from this one inherits. None if it had none.
    digest: str | None = None
    signature: Signature
    budget: Budget
    table: TableDigest
    search: Search
    target: Target
    chosen: Annotated[int, Meta(ge=0)]
    front: tuple[Point, ...]
    lot: Lot | None = None
    unit: Unit | None = None
    formula: FormulaDigest | None = None
    rows_taken: RowsTaken | None = None
    original: Original | None = None
    origin: Origin | None = None

    def __post_init__(self) -> None:
        if self.chosen >= len(self.front):
            raise ValueError(f"the shortlist has no point {self.chosen}")
        inputs = len(self.signature.inputs)
        origins = self.front if self.unit is None else (self.unit.parent,)
        if any((point.variation is None) != (self.lot is None) for point in origins):
            raise ValueError("a lot and its variation go together")
        if self.lot and {*map(len, self.lot.probes)} != {inputs + 1}:
            raise ValueError("the lot's probes do not match the signature")
        if self.unit and not _is_refit(self.point.program, self.unit.parent.program):
            raise ValueError("the unit's program does not match its parent's")
        for point in self.front if self.unit is None else (*self.front, self.unit.parent):
            for function in point.program.functions.values():
                if max(function.used_inputs(), default=0) >= inputs:
                    raise ValueError(f"a program reads beyond the {inputs} inputs")
            if point.basis.worst is not None and len(point.basis.worst) != inputs:
                raise ValueError("a point's worst input does not match the signature")
            for measured in filter(None, (point.measured, point.relocated)):
                if len(measured.slowest_input) != inputs:
                    raise ValueError("a point's slowest input does not match the signature")
            _check_outputs(point, self)
            if point.program.is_fixed:
                _check_interface(point.program, self.signature)
            if self.signature.has_classes:
                _check_classifier(point, self.signature, self.budget)
            elif point.program.is_classifier or isinstance(point.errors, Confusion):
                raise ValueError("a classifier's output has no labels")
            elif self.budget.max_rel_error is not None and point.errors.max_rel_error is None:
                raise ValueError("a point lacks max_rel_error")

    @property
    def point(self) -> Point:
        return self.front[self.chosen]

    @property
    def is_void(self) -> bool:
        """The file was edited, so its figures may not be those of its programs."""
        return self.digest == VOID

    @property
    def measured(self) -> Measurement | None:
        """What the chosen point's cost rests on, unless that is an estimate."""
        return None if self.is_void else self.point.measured

    @property
    def is_measured(self) -> bool:
        """Whether it was chosen by measured costs."""
        points = self.front if self.unit is None else (self.unit.parent,)
        return any(point.measured or point.relocated for point in points)

    def is_met_by(self, point: Point) -> bool:
        """The verdict, were `point` the chosen one."""
        is_trusted = not (self.is_void or self.is_in_doubt)
        return is_trusted and keeps_limits(point, self.budget, self.target)

    def scope_of(self, point: Point) -> Scope:
        """What was checked holds for these very coefficients, in a file that is not edited."""
        return "rows" if self.is_void or point.program.external else point.basis.scope

    @property
    def is_in_doubt(self) -> bool:
        """A refitted unit that must not pass, whatever its figures are."""
        return self.unit is not None and bool({*self.unit.faults} - {*_BUDGET_FAULTS})


def judged(model: ModelFile) -> ModelFile:
    """With the verdict, and a unit's faults, that follow from its figures and its budget."""
    point, unit = model.point, model.unit
    faults: list[Fault] = (
        [each for each in unit.faults if each not in _BUDGET_FAULTS] if unit else []
    )
    # Without evidence, the figures of an exact fit are not held against a limit either.
    if not error_ratio(point.errors, model.budget) <= 1 and "too_few_points" not in faults:
        faults.append("over_limit")
    if cost_ratio(point.cost, model.budget, model.target) > 1:
        faults.append("over_cost")
    unit = unit and replace(unit, faults=tuple(faults))
    return replace(model, met=model.is_met_by(point), unit=unit)


def _is_refit(program: Program, parent: Program) -> bool:
    return parent.with_coefficients(program.core.coefficients()) == program


def _check_outputs(point: Point, model: ModelFile) -> None:
    names, inputs = model.signature.output_names, len(model.signature.inputs)
    if point.program.outputs != len(names) or [*model.budget.outputs] != names * (len(names) > 1):
        raise ValueError("the outputs of the signature, the budget and a program differ")
    if any(c.turn != model.budget.of_output(n).turn for n, c in enumerate(model.signature.outputs)):
        raise ValueError("the turns of the signature and the budget differ")
    if not point.outputs:
        return
    if model.lot or any(len(each.basis.worst or [0] * inputs) != inputs for each in point.outputs):
        raise ValueError("a point's outputs do not match the signature")
    for errors, budget in by_output(point.errors, model.budget):
        if budget.max_rel_error is not None and errors.max_rel_error is None:
            raise ValueError("a point lacks max_rel_error")


def _check_interface(program: Program, signature: Signature) -> None:
    """The C's types and wrapper follow the Signature, so the Program's must too."""
    if any(None in (each.scale, each.type) for each in signature.inputs + signature.outputs):
        raise ValueError("a column lacks its scale or type")
    types = {op.type for op in program.core.ops if op.kind == "input"}
    types |= {str(column.type) for column in signature.inputs}
    is_typed = len(types) == 1 and program.core.type == signature.output_type
    arithmetic = cast(Arithmetic, program.arithmetic)
    own = integer_program(program.core, signature, arithmetic)
    if not is_typed or (own.functions, own.exact_scales) != (
        program.functions,
        program.exact_scales,
    ):
        raise ValueError("a program does not match the signature")
    if program.core.count("divide"):
        ranges = [column.count_range for column in signature.inputs]
        try:
            prove_safe(program.core, ranges, signature.input_type, program.bounds)
        except OverflowError as error:
            raise ValueError(f"in a program, {error}") from None


def _check_classifier(point: Point, signature: Signature, budget: Budget) -> None:
    labels, errors, inputs = signature.output.labels, point.errors, signature.inputs
    if not (point.program.is_classifier and isinstance(errors, Confusion)):
        raise ValueError("the output has labels, but a point is no classifier")
    is_square = {len(errors.counts), *map(len, errors.counts)} == {len(labels)}
    if errors.labels != labels or not is_square or not any(map(any, errors.counts)):
        raise ValueError("a confusion matrix does not match the classes")
    if not {*(budget.min_recall or ())} <= {*labels}:
        raise ValueError("min_recall names no class")
    if any(c.type != signature.input_type or bool(c.labels) == bool(c.scale) for c in inputs):
        raise ValueError("a column lacks its scale or type")
    classifier = classifier_of(point.program.core)
    if isinstance(classifier, BayesTables) != bool(point.network.graph):
        raise ValueError("a point's graph does not match its program")
    if not classifier.matches(signature):
        raise ValueError("a program does not match the signature")


class _Version(Struct):
    format_version: Annotated[int, Meta(ge=1)]


def to_json(model: ModelFile) -> str:
    text = _encoded(model)
    return _encoded(replace(model, digest=digest_of(text))) if model.digest == SOUND else text


def _encoded(model: ModelFile) -> str:
    compact = msgspec.json.encode(model, enc_hook=to_listing)
    return msgspec.json.format(compact, indent=1).decode() + "\n"


def read_model(path: Path) -> ModelFile:
    return from_json(read_bytes(path), path)


def from_json(content: bytes, path: Path | str) -> ModelFile:
    try:
        text = content.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Version).format_version
        if version <= FORMAT_VERSION:
            model = msgspec.json.decode(text, type=ModelFile, dec_hook=_decode_function)
            if model.digest is not None:
                model = replace(model, digest=SOUND if model.digest == digest_of(text) else VOID)
            return judged(replace(model, budget=model.budget.reconciled(model.target.clock_hz)))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise GmdhgenError(f"{path}: not a model file, or a damaged one: {error}") from None
    raise GmdhgenError(
        f"{path}: format version {version} is newer than this gmdhgen reads "
        f"({FORMAT_VERSION}); upgrade gmdhgen"
    )


def _decode_function(_: type, lines: Any) -> Function:
    return from_listing(msgspec.convert(lines, list[str]))
