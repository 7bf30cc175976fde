"""What a reader needs to know to evaluate a model's equations."""

from gmdhgen.ir.operations import BITS
from gmdhgen.ir.program import Program
from gmdhgen.signature import Signature


def legend(program: Program, signature: Signature) -> list[tuple[str, str]]:
    """Each piece of notation that the equations use, with its meaning. Floats need none."""
    if program.is_classifier:
        return _class_legend(program)
    if not program.is_fixed:
        return []
    used = {(op.kind, op.type) for op in program.core.ops}
    kinds = {kind for kind, _ in used}
    entries = [
        (f"mul{bits}(a, b)", f"a * b / 2^{bits}, rounded down")
        for type, bits in BITS.items()
        if ("mul_high", type) in used
    ]
    if "shift_right" in kinds:
        entries.append(("a >> n", "a / 2^n, rounded down"))
    if "clamp" in kinds:
        entries.append(("clamp(a, lo, hi)", "a, or the end that it lies beyond"))
    if "input" in kinds:
        nearest = f"the nearest int{BITS[signature.input_type]}_t; halves go away from zero"
        entries.append(("round(v)", nearest))
    floats = "a float32 product, from units to counts or back; all else is on exact integers"
    return [*entries, ("v * 1.0", floats)]


def _class_legend(program: Program) -> list[tuple[str, str]]:
    entries = [
        ("P(...)", "from a table in the C, as a cost that follows -log P, rounded to a byte")
    ]
    if program.core.count("bin"):
        entries.append(("cut above v", "in whole counts, v ends one bin and more starts the next"))
    return entries
