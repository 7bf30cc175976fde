"""The verdict, the figures behind it, and what to do about it."""

import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from gmdhgen.cli.classes import class_lines
from gmdhgen.cli.layout import print_json
from gmdhgen.cli.units import lot_lines, unit_lines
from gmdhgen.emit import claims
from gmdhgen.emit.angles import angle_lines
from gmdhgen.emit.details import original_lines, slowest_input_lines, worst_input_lines
from gmdhgen.emit.evidence import operations_text
from gmdhgen.emit.names import printable
from gmdhgen.model.file import ModelFile
from gmdhgen.model.outputs import binding
from gmdhgen.model.ratios import error_ratio
from gmdhgen.selection.advice import advice, flash_trade
from gmdhgen.selection.figures import figures

WIDTH = 100
_MOST_LINES = 12
_MOST_NAMED = 20
_ALWAYS = 0


def print_result(model: ModelFile, stored: Path, as_json: bool, notes: Sequence[str]) -> None:
    if not as_json:
        lines = summary(model, stored, _MOST_LINES - 1)
        print(*lines, " ".join(notes), *advice_lines(model), sep="\n")
        return
    print_json(figures(model))
    if not model.met:
        print("gmdhgen: budget not met:", *map(printable, advice(model)), file=sys.stderr)


def advice_lines(model: ModelFile) -> list[str]:
    """They are not wrapped, so that their flags can be copied."""
    return [] if model.met or model.unit else [*map(printable, advice(model))]


def summary(model: ModelFile, stored: Path | None, most_lines: int | None = None) -> list[str]:
    """To keep within `most_lines`, a met budget leaves out the parts with the highest numbers."""
    parts = [
        (_ALWAYS, [printable(f"{claims.verdict_text(model)}.")]),
        (_ALWAYS, claims.laid_out(claims.error_claims(model), WIDTH)),
        (1, claims.laid_out(claims.jump_claims(model), WIDTH)),
        (5, claims.laid_out(claims.shape_claims(model), WIDTH)),
        (_ALWAYS, claims.laid_out(claims.cost_claims(model), WIDTH)),
        (2, claims.laid_out(claims.method_claims(model), WIDTH)),
        (_ALWAYS, unit_lines(model)),
        (4, lot_lines(model)),
        (7, class_lines(model)),
        (3, wrapped([_columns_text(model)])),
        (1, wrapped(angle_lines(model.signature))),
        (2, _assumption_lines(model)),
        (4, wrapped(original_lines(model))),
        (6, flash_trade(model, stored) if stored else []),
    ]
    if most_lines is None:
        details = *_binding_lines(model), *worst_input_lines(model), *slowest_input_lines(model)
        parts.append((_ALWAYS, wrapped(details)))
    room, kept = most_lines if most_lines and model.met else sys.maxsize, set()
    for at, (rank, lines) in sorted(enumerate(parts), key=lambda pair: pair[1][0]):
        if rank == _ALWAYS or len(lines) <= room:
            room -= len(lines)
            kept.add(at)
    return [line for at in sorted(kept) for line in parts[at][1]]


def wrapped(texts: Iterable[str]) -> list[str]:
    return [
        line
        for text in texts
        for line in textwrap.wrap(printable(text), WIDTH, break_on_hyphens=False)
    ]


def _columns_text(model: ModelFile) -> str:
    used, names = model.point.program.core.used_inputs(), model.signature.input_names
    inputs = [repr(name) + " (not used)" * (at not in used) for at, name in enumerate(names)]
    if len(names) > _MOST_NAMED:
        inputs = [*(inputs[at] for at in used), f"{len(names) - len(used)} that are not used"]
    outputs = ", ".join(map(repr, model.signature.output_names))
    lead = "The outputs are" if model.point.outputs else "The output is"
    how = "works in integers inside, and takes" if model.point.program.inside else "takes"
    return f"{lead} {outputs}, from {', '.join(inputs)}. It {how} {operations_text(model)}."


def _assumption_lines(model: ModelFile) -> list[str]:
    """What the rows were taken for, where the user has not said."""
    if model.rows_taken is None or model.rows_taken.is_asked or model.unit:
        return []
    if model.rows_taken.is_exact:
        return ["The rows are taken as exact, as a data sheet's are. If not, add --no-exact."]
    return ["The rows are taken as noisy. If they are exact, as a data sheet's are, add --exact."]


def _binding_lines(model: ModelFile) -> list[str]:
    if not model.point.outputs:
        return []
    why = "is nearest to its limit" if model.budget.limits_error else "has the largest RRSE"
    if error_ratio(model.point.errors, model.budget) > 1:
        why = "is furthest over its limit"
    return [f"{binding(model).signature.output.name!r} binds: it {why}."]
