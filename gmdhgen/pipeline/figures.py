"""The figures of a model that scripts read. Their keys are a promise."""

from typing import Any

from msgspec.structs import asdict

from gmdhgen.front import Point
from gmdhgen.ir.operations import BITS
from gmdhgen.modelfile import ModelFile
from gmdhgen.selection.criteria import compound_error
from gmdhgen.signature import Signature

_CLASSIC_OPERATIONS = 5


def figures(model: ModelFile) -> dict[str, Any]:
    basis = model.point.basis
    return {
        "met": model.met,
        "target": model.target.name,
        "clock_hz": model.target.clock_hz,
        "inputs": model.signature.input_names,
        "output": model.signature.output.name,
        "arithmetic": model.point.program.arithmetic,
        **(_interface(model.signature) if model.point.program.is_fixed else {}),
        "validation": basis.kind,
        "validation_rows": basis.rows,
        **_point_figures(model.point, model),
        "front": [
            {"chosen": at == model.chosen, **_point_figures(point, model)}
            for at, point in enumerate(model.front)
        ],
    }


def _interface(signature: Signature) -> dict[str, Any]:
    return {
        "input_type": f"int{BITS[signature.input_type]}_t",
        "output_type": f"int{BITS[signature.output_type]}_t",
        "scales": {column.name: column.scale for column in (*signature.inputs, signature.output)},
    }


def _point_figures(point: Point, model: ModelFile) -> dict[str, Any]:
    core, target, nodes = point.program.core, model.target, point.network.nodes
    return {
        **asdict(point.errors),
        "compound_error": compound_error(point.errors, point.cost.cycles, model.budget),
        "nodes": nodes,
        "coefficients": core.count("coefficient"),
        "adds": core.adds,
        "muls": core.muls,
        **asdict(point.cost),
        "seconds": point.cost.cycles / target.clock_hz,
        "classic_cycles": nodes * _CLASSIC_OPERATIONS * (target.t_add + target.t_mul),
    }
