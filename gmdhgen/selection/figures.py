"""The figures of a model that scripts read. Their keys are a promise."""

import math
from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict, replace

from gmdhgen.emit.shapes import kept_range
from gmdhgen.emit.step_effects import largest_jump
from gmdhgen.ir.class_trees import ClassTrees
from gmdhgen.ir.classifier import classifier_of
from gmdhgen.ir.operations import BITS
from gmdhgen.ir.tree_tables import tree_tables
from gmdhgen.model.confusion import Confusion
from gmdhgen.model.file import ModelFile
from gmdhgen.model.front import AnyErrors, Basis, Errors, Point
from gmdhgen.model.measurement import Measurement
from gmdhgen.model.outputs import binding, each_output
from gmdhgen.model.ratios import binding_output, by_output, error_ratio
from gmdhgen.selection.criteria import compound_error
from gmdhgen.signature import Signature, type_name

_CLASSIC_OPERATIONS = 5


def figures(model: ModelFile) -> dict[str, Any]:
    worst = binding(model)
    basis = worst.point.basis
    return {
        "met": model.met,
        "void": model.is_void,
        "target": model.target.name,
        "clock_hz": model.target.clock_hz,
        "inputs": model.signature.input_names,
        "output": worst.signature.output.name,
        "family": model.point.network.family,
        "reduction": worst.point.network.reduction or None,
        "arithmetic": model.point.program.arithmetic,
        **(_interface(model.signature) if model.point.program.is_fixed else {}),
        **(_class_interface(model.signature) if model.signature.has_classes else {}),
        "validation": basis.kind,
        "validation_rows": basis.rows,
        **both_figures(basis),
        **_sheet_figures(model),
        **_point_figures(model.point, model),
        **_unit_figures(model),
        **_shape_figures(worst),
        **_original_figures(model),
        "front": [
            {"chosen": at == model.chosen, **_point_figures(point, model)}
            for at, point in enumerate(model.front)
        ],
    }


def _unit_figures(model: ModelFile) -> dict[str, Any]:
    if unit := model.unit:
        return {"unit": unit.name, "faults": list(unit.faults), "distance": unit.distance}
    if (variation := model.point.variation) is None:
        return {}
    return {
        "units": model.point.basis.units,
        "typical_unit": {
            "unit": variation.typical.unit,
            **measured_figures(variation.typical.errors),
        },
        "worst_unit": {"unit": variation.worst.unit, **measured_figures(variation.worst.errors)},
    }


def _interface(signature: Signature) -> dict[str, Any]:
    return {
        "input_type": f"int{BITS[signature.input_type]}_t",
        "output_type": f"int{BITS[signature.output_type]}_t",
        "types": {column.name: type_name(column.scalar_type) for column in signature.columns},
        "scales": {column.name: column.scale for column in signature.columns},
    }


def _class_interface(signature: Signature) -> dict[str, Any]:
    return {
        "input_type": f"int{BITS[signature.input_type]}_t",
        "scales": {column.name: column.scale for column in signature.inputs if column.scale},
        "labels": {
            column.name: list(column.labels) for column in signature.inputs if column.labels
        },
        "classes": list(signature.output.labels),
    }


def measured_figures(errors: AnyErrors) -> dict[str, Any]:
    if not isinstance(errors, Confusion):
        found = {k: value for k, value in asdict(errors).items() if k not in ("outputs", "margin")}
        return found | ({"rmse_upper": errors.rmse_upper} if errors.margin else {})
    return {
        "error_rate": errors.error_rate,
        "accuracy": 1 - errors.error_rate,
        "recall": errors.recalls,
        "confusion": [list(row) for row in errors.counts],
    }


def both_figures(basis: Basis) -> dict[str, Any]:
    """The largest error on a split's held-out rows is not kept apart from that on all rows."""
    if not (basis.held_out and basis.all_rows):
        return {}
    names = ["rmse", "rrse", *["max_abs_error", "max_rel_error"] * (basis.kind == "folds")]
    pairs = ("held_out", basis.held_out), ("all_rows", basis.all_rows)
    return {
        key: {name: getattr(errors, name) for name in names + ["rmse_upper"] * bool(errors.margin)}
        for key, errors in pairs
    }


def _sheet_figures(model: ModelFile) -> dict[str, Any]:
    found: dict[str, Any] = {"exact": model.rows_taken.is_exact} if model.rows_taken else {}
    if (gaps := model.point.basis.gaps) and not model.is_void:
        found |= {"max_abs_error_on_rows": gaps.on_rows, "interpolation_allowance": gaps.allowance}
    return found


def worst_input(basis: Basis, signature: Signature) -> dict[str, float] | None:
    return dict(zip(signature.input_names, basis.worst, strict=True)) if basis.worst else None


def _point_figures(point: Point, model: ModelFile) -> dict[str, Any]:
    return {
        **measured_figures(point.errors),
        "error_scope": model.scope_of(point),
        "worst_input": None if model.is_void else worst_input(point.basis, model.signature),
        "compound_error": compound_error(point.errors, point.cost.cycles, model.budget),
        **_by_output(point, model),
        **_network_figures(point, model),
        **asdict(point.cost),
        "seconds": point.cost.cycles / model.target.clock_hz,
        **chip_figures(None if model.is_void else point.measured, model.signature),
    }


def chip_figures(measured: Measurement | None, signature: Signature) -> dict[str, Any]:
    if measured is None:
        return {}
    return {
        "measured_with": measured.built_with,
        "cycles_bound": measured.bound,
        "cycles_bound_reason": measured.no_bound,
        "cycles_slowest": measured.slowest,
        "cycles_usual": measured.usual,
        "cycles_warm": measured.warm,
        "cycles_estimate": measured.estimate.cycles,
        "slowest_input": dict(zip(signature.input_names, measured.slowest_input, strict=True)),
        "stack_bytes": measured.stack_bytes,
    }


def _original_figures(model: ModelFile) -> dict[str, Any]:
    if (original := model.original) is None or model.is_void:
        return {}
    return {
        "original": original.cost and asdict(original.cost),
        "original_reason": original.failure,
    }


def output_figures(errors: Errors, bases: Sequence[Basis], model: ModelFile) -> dict[str, Any]:
    """Of several outputs: each one's errors, and the name of the one that binds."""
    names, found = model.signature.output_names, {}
    for name, (own, budget), basis in zip(
        names, by_output(errors, model.budget), bases, strict=True
    ):
        found[name] = measured_figures(own) | {
            "met": error_ratio(own, budget) <= 1,
            "error_scope": basis.scope,
            "worst_input": worst_input(basis, model.signature),
        }
    return {"output": names[binding_output(errors.outputs, model.budget)], "outputs": found}


def _by_output(point: Point, model: ModelFile) -> dict[str, Any]:
    if not point.outputs:
        return {}
    each = each_output(replace(model, front=(point,), chosen=0))
    bases = [replace(one.point.basis, scope=one.scope_of(one.point)) for one in each]
    bases = [replace(basis, worst=None) for basis in bases] if model.is_void else bases
    found = output_figures(point.misfit, bases, model)
    for one in each:
        found["outputs"][one.signature.output.name] |= _shape_figures(one)
    return found


def _network_figures(point: Point, model: ModelFile) -> dict[str, Any]:
    core, target, nodes = point.program.core, model.target, point.network.nodes
    classifier = classifier_of(core) if point.program.is_classifier else None
    if isinstance(classifier, ClassTrees):
        tables = tree_tables(classifier).values() if classifier.is_tabled else ()
        return {
            "family": point.network.family,
            "trees": len(classifier.trees),
            "tests": len(classifier.tests),
            "depth": max(tree.depth for tree in classifier.trees),
            "table_bytes": sum(table.bytes for table in tables),
        }
    if classifier and (graph := point.network.graph):
        return {
            "family": point.network.family,
            "score": graph.score,
            "max_parents": graph.max_parents,
            "parents": {name: list(parents) for name, parents in graph.parents.items()},
            "links": graph.links,
            "link_density": graph.link_density(len(model.signature.inputs)),
            "table_bytes": classifier.table_bytes,
        }
    return {
        "works_in": point.program.works_in,
        "nodes": nodes,
        "coefficients": core.count("coefficient"),
        "adds": core.adds,
        "muls": core.muls,
        "step_tables": core.steps.count if core.steps else 0,
        "largest_jump": largest_jump(point.program, model.signature),
        "classic_cycles": nodes * _CLASSIC_OPERATIONS * (target.t_add + target.t_mul),
    }


def _shape_figures(model: ModelFile) -> dict[str, Any]:
    if (found := model.point.shapes) is None or model.is_void:
        return {}
    names = model.signature.input_names
    moves = {
        names[at]: {
            "direction": "rising" if sign > 0 else "falling",
            "holds": found.is_proved(at)
            or (False if at in found.broken or found.dips.get(at) else None),
            "reverses_at": dict(zip(names, found.broken[at], strict=True))
            if at in found.broken
            else None,
        }
        for at, sign in found.directions.items()
    }
    kept = {"met": found.is_kept, "scope": found.scope, "inputs": moves}
    ends = [None if math.isinf(end) else end for end in kept_range(model)]
    return {"shapes": kept | {"range": ends}}
