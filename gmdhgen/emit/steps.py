"""Decides the array and the lines of the C for a model's step tables."""

from collections.abc import Iterator
from typing import Any

from gmdhgen.emit.helpers import Helpers
from gmdhgen.emit.literals import wrapped
from gmdhgen.emit.names import comment_text, distinct_words
from gmdhgen.emit.step_effects import comparisons
from gmdhgen.ir.operations import Op
from gmdhgen.ir.steps import Steps
from gmdhgen.quantities import counted
from gmdhgen.signature import Signature

_VALUE_TYPES = {"f32": "float", "i16": "int16_t", "i32": "int32_t"}
_ENTRIES_A_LINE = 16


def steps_context(op: Op, helpers: Helpers, signature: Signature, row: str) -> dict[str, Any]:
    """With no `row`, the array of all inputs, it takes those that it reads."""
    steps, name, words = op.steps, helpers.name, distinct_words(signature.input_names)
    assert steps
    comment = (
        f"{counted(steps.count, 'step table')}. Each starts with "
        f"{counted(steps.depth, 'comparison')}, as the number of a level and a limit. They give "
        f"the bits of an index, the highest first, into the {1 << steps.depth} entries that follow."
    )
    word = "int_fast16_t" if helpers.dialect.is_bytewise else "int32_t"
    start = "{:#010x}u" if steps.input_type == "f32" else "{}"
    type = _VALUE_TYPES[steps.input_type]
    read = {
        at: f"{row}[{f'{name}_in_{words[at]}'.upper()}]" if row else f"in_{words[at]}"
        for at in steps.positions
    }
    return {
        "parameters": [f"const {type} {row}[]"] if row else [f"{type} {w}" for w in read.values()],
        "comment": wrapped(comment),
        "length": len(steps.cells),
        "tables": [*_tables(steps, signature)],
        "value_type": type,
        "start_type": "int_fast16_t" if steps.input_type == "i16" else "int32_t",
        "result_type": "float" if op.type == "f32" else word,
        "quantisers": [
            f"&{read[at]}, {start.format(first)}, {shift}u" for at, first, shift in steps.quantisers
        ],
        "first": steps.first,
        "ends": steps.ends,
        "depth": steps.depth,
        "entries": 1 << steps.depth,
    }


def _tables(steps: Steps, signature: Signature) -> Iterator[dict[str, list[str]]]:
    parts = zip(comparisons(steps), steps.tests.tolist(), steps.entries.tolist(), strict=True)
    for said, tests, entries in parts:
        rows = (
            entries[at : at + _ENTRIES_A_LINE] for at in range(0, len(entries), _ENTRIES_A_LINE)
        )
        # No line ends within a comparison.
        texts = (comment_text(each.text(signature)).replace(" ", "\0") for each in said)
        yield {
            "comment": [line.replace("\0", " ") for line in wrapped(", ".join(texts))],
            "lines": [
                "  ".join(f"{quantiser}, {level}," for quantiser, level in tests),
                *(" ".join(f"{entry:3}," for entry in row) for row in rows),
            ],
        }
