"""Arranges a model's C as a library that Arduino and PlatformIO both accept."""

from collections.abc import Mapping

import numpy as np

from gmdhgen.arrays import Values
from gmdhgen.emit.c import banner
from gmdhgen.emit.entry import Entry
from gmdhgen.emit.house_style import with_banners
from gmdhgen.emit.names import printable
from gmdhgen.emit.rendering import render
from gmdhgen.emit.vectors import table_row
from gmdhgen.ir.program import Program
from gmdhgen.ir.simulate import core_inputs
from gmdhgen.model.file import ModelFile
from gmdhgen.signature import Signature

# PlatformIO refuses a description of more than 1000 characters, and advises 255.
_LONGEST_SENTENCE = 255


def arduino_library(
    model: ModelFile, name: str, sources: Mapping[str, str], extras: Mapping[str, str]
) -> dict[str, str]:
    """Each file's text by its path. Both tools compile all of src/, and none of extras/."""
    signature, program = model.signature, model.point.program
    sentence = printable(
        f"Computes {', '.join(signature.output_names)} from {', '.join(signature.input_names)}."
    )
    entry = Entry(name, signature, program)
    context = {
        "banner": banner(program),
        "sentence": sentence[:_LONGEST_SENTENCE],
        "entry": entry.function,
        "arguments": entry.arguments() if signature.has_eval else ["x"],
        "results": entry.result_types if signature.has_eval else [],
        "outputs": program.outputs,
        "integers": signature.input_type != "f32",
        "has_margin": program.is_classifier,
        "row": table_row(_timed_row(signature, program)),
    }
    sketch = with_banners({f"{name}_check.ino": render("arduino/sketch.ino.j2", **context)})
    manifests = {
        file: render(f"arduino/{file}.j2", **context)
        for file in ("library.properties", "library.json")
    }
    folders = {"": manifests, "src/": sources, f"examples/{name}_check/": sketch, "extras/": extras}
    return {
        f"{name}/{folder}{file}": text
        for folder, texts in folders.items()
        for file, text in texts.items()
    }


def _timed_row(signature: Signature, program: Program) -> Values:
    if program.is_classifier:
        return np.array([column.middle_count for column in signature.inputs])
    # Not the middle, which is often zero: a float library takes short cuts there.
    low, high = signature.input_box
    return np.asarray(core_inputs(program, np.array([0.387 * low + 0.613 * high]), "ieee")[0])
