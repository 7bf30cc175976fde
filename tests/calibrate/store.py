"""Calibration's raw measurements on the shipped chips, each under a hash of what was run.

    python -m tests.calibrate.store [CHIP ...]

measures what is new or stale, drops what is unused, and writes the files in targets/ again. The
hash does not cover a simulator or its driver: after changing one, delete the chip's measurements.
"""

import base64
import hashlib
import re
import sys
import zlib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import ClassVar
from unittest.mock import patch

import numpy as np

from gmdhgen.calibrate.meter import Measurement, Meter
from gmdhgen.calibrate.target_text import from_simulator
from gmdhgen.chips.target import shipped_names
from gmdhgen.chips.target_file import find_source, parse
from gmdhgen.emit.columns import column_facts

COMMAND = "python -m tests.calibrate.store"
FOLDER = Path(__file__).parent / "measurements"
TARGETS = Path(__file__).parents[2] / "targets"

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|/\*.*?\*/|//[^\n]*', re.DOTALL)
_WRAPPER = re.compile(r"^#ifndef (\w+_WRAPPER)\n.*?^#undef \1$", re.DOTALL | re.MULTILINE)
_LINK_CHECK = re.compile(r"^#if .*\s+__asm__\(\".pushsection[^#]*#endif$", re.MULTILINE)
_MACRO = re.compile(r"#\s*define (\w+)")
_column_facts = cache(column_facts)


class Stale(Exception):
    pass


@cache
def compiled_lines(*texts):
    """The C without comments, layout, inline wrappers, the link-time check and unused macros."""
    text = _COMMENT.sub(lambda found: found[1] or " ", "\n".join(texts).replace("\\\n", ""))
    text = _LINK_CHECK.sub("", _WRAPPER.sub("", text))
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    while True:
        uses = Counter(re.findall(r"\w+", "\n".join(lines)))
        kept = [line for line in lines if not (name := _MACRO.match(line)) or uses[name[1]] > 1]
        if kept == lines:
            return " ".join(f"\n{line}\n" if line.startswith("#") else line for line in lines)
        lines = kept


def key_of(harness, toolchain, built_with):
    rows, code = harness.rows, compiled_lines(*harness.sources.values())
    tools = built_with, toolchain.compiler, [*toolchain.flags], toolchain.simulator, toolchain.core
    call = harness.entry, harness.result.name, rows.dtype.name, rows.shape
    return hashlib.sha256(repr((code, tools, call)).encode() + harness.feed("<")).hexdigest()[:16]


def line_of(measurement):
    """Flash, stack, RAM, the results' checksum, and the cycles of every row, compressed."""
    cycles = " ".join(str(int(each)) for each in measurement.cycles).encode()
    return " ".join([*map(str, measurement[1:]), base64.b64encode(zlib.compress(cycles)).decode()])


def measurement_of(line):
    *numbers, packed = line.split()
    cycles = zlib.decompress(base64.b64decode(packed)).split()
    return Measurement(np.array([*map(float, cycles)]), *map(int, numbers))


class StoredMeter(Meter):
    """Answers from the store. Unless it `may_measure`, it needs no compiler."""

    # The chips share their samples. Holding each Program keeps its id its own.
    _written: ClassVar[dict] = {}

    def __init__(self, chip, may_measure=False):
        file = parse(find_source(chip))
        super().__init__(file.toolchain)
        self.chip, self.may_measure, self.path = chip, may_measure, FOLDER / f"{chip}.txt"
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        self.stored = dict(line.split(" ", 1) for line in lines)
        self.used = {}
        if not may_measure:
            self.built_with = file.built_with

    def sources(self, sample, product):
        dialect = self.dialect(product)
        if not (self.may_measure or sample.program.core.count("divide")):
            dialect = dialect._replace(divider="none")
        key = id(sample.program), dialect
        if key not in self._written:
            # Half of the time would go into comments, and into what all chips have alike.
            blank = {"description": lambda *_: [""], "model_id": lambda _: ""}
            with patch.multiple("gmdhgen.emit.c", column_facts=_column_facts, **blank):
                self._written[key] = sample.program, super().sources(sample, product)
        return self._written[key][1]

    def measure(self, harness):
        key = key_of(harness, self.toolchain, self.built_with)
        if key not in self.stored:
            if not self.may_measure:
                raise Stale(f"{self.chip}: a sample's C, rows or flags changed; run: {COMMAND}")
            self.stored[key] = line_of(super().measure(harness))
        self.used[key] = harness
        return measurement_of(self.stored[key])

    def target_text(self):
        return from_simulator(find_source(self.chip), {}, lambda _: None, lambda _: self)

    def save(self, keys):
        self.path.write_text("".join(f"{key} {self.stored[key]}\n" for key in sorted(keys)))


def refresh(chip):
    meter = StoredMeter(chip, may_measure=True)
    before = set(meter.stored)
    try:
        text = meter.target_text()
    finally:
        # What was measured before a failure need not be measured again.
        meter.save(meter.stored)
    meter.save(meter.used)
    (TARGETS / f"{chip}.toml").write_text(text)
    new, dropped = meter.used.keys() - before, before - meter.used.keys()
    return f"{chip}: {len(meter.used)} measurements, {len(new)} new; {len(dropped)} dropped"


if __name__ == "__main__":
    # One process, since making the samples takes longer than fitting a chip's prices to them.
    for name in sys.argv[1:] or shipped_names():
        print(refresh(name), flush=True)
