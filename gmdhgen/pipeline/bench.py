"""A chip's compiler and simulator, on which `build` and `verify` measure a model's C."""

import dataclasses
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import json
from msgspec.structs import replace

from gmdhgen.arrays import Flags, Floats, Values
from gmdhgen.bound.paths import Bound
from gmdhgen.cache import cached_by
from gmdhgen.chips.stalls import Waits
from gmdhgen.chips.target import Target, why_no_bound
from gmdhgen.chips.target_file import Toolchain, find_source, parse
from gmdhgen.cost.estimate import Cost
from gmdhgen.data.dataset import sample_indices
from gmdhgen.errors import GmdhgenError, GmdhgenWarning
from gmdhgen.ir.edges import edge_rows
from gmdhgen.ir.listing import to_listing
from gmdhgen.ir.operations import DTYPES
from gmdhgen.ir.simulate import core_inputs, differing, timed_results
from gmdhgen.model.file import ModelFile
from gmdhgen.model.measurement import Measurement
from gmdhgen.options import FitOptions
from gmdhgen.run.chip import built_with, run_with, toolchain_of, with_compiler
from gmdhgen.run.harness import ChipRun, Harness
from gmdhgen.run.slowest_input import Slowest, slowest_input
from gmdhgen.run.toolchain import ToolFailure
from gmdhgen.run.unit_harness import from_blob, from_ram

NAME = "model"
# The loader has a run of its own, so that its time is not counted.
_LOADED_ROWS = 3
_STARTS = 100
# Where no bound is proved, an input may be this much slower than the slowest that was found.
_HEADROOM = 1.03
# In a short function, one float sum on a slower path adds more: this share of its usual time.
_SLOW_SUM = 0.4
_PROBE = {"probe.c": "float probe_predict(const float x[]) { return x[0]; }\n"}


class Trial(NamedTuple):
    """`run` and `differ` are of the rows that were given, and `measured` covers the search too."""

    run: ChipRun
    differ: Flags
    measured: Measurement


@dataclasses.dataclass(frozen=True)
class Bench:
    toolchain: Toolchain
    built_with: str
    no_bound: str | None
    waits: Waits | None
    # Whether an earlier build's search for the slowest input serves, for the same machine code.
    reuses: bool = False

    @classmethod
    def of(
        cls, chip: str, clock_hz: int, compiler: str | None, flags: str | Sequence[str] | None
    ) -> "Bench":
        source = find_source(chip)
        own = toolchain_of(source)
        toolchain = with_compiler(own, compiler, flags)
        # The simulator follows the choice of multiplier.
        cores = [
            {f.removesuffix(".small-multiply") for f in each.flags if f.startswith("-mcpu=")}
            for each in (own, toolchain)
        ]
        other_core = "-mcpu names another core than the target's" if cores[1] - cores[0] else None
        no_bound, stalls = why_no_bound(source, clock_hz) or other_core, parse(source).stalls
        return cls(
            toolchain, built_with(toolchain), no_bound, stalls.at(clock_hz) if stalls else None
        )

    @property
    def is_slow(self) -> bool:
        return self.toolchain.simulator == "ucsim"

    def probe(self) -> None:
        """Finds a slip in the flags before a long search."""
        job = Harness.on_floats(_PROBE, "probe", np.ones((1, 1)))
        run_with(self.toolchain, job._replace(waits=self.waits))

    def thinned(self, rows: Floats, share: float = 1) -> Floats:
        """As many as this simulator runs by default, or a share of that."""
        return rows[sample_indices(len(rows), max(round(share * self.toolchain.rows), 1))]

    def trial(
        self, model: ModelFile, texts: Mapping[str, str], rows: Floats, stated: int | None = None
    ) -> Trial:
        """Runs the chosen point. A time that was `stated` stands, unless an input takes longer."""
        point, signature, toolchain = model.point, model.signature, self.toolchain
        program = point.program
        job, expected = timed_job(model, texts, rows)
        timed = from_ram(job, NAME, program) if program.external else job
        timed = timed._replace(waits=self.waits)
        if program.external and not self.is_slow:
            # The firmware needs the loader, which -flto would drop from this run.
            toolchain = replace(toolchain, flags=(*toolchain.flags, f"-Wl,-u,{NAME}_load"))
        run = run_with(toolchain, timed, with_bound=True)
        differ, bound = differing(run.outputs, expected), run.bound or Bound(None)
        if program.external:
            loading = from_blob(job, NAME, program, signature)
            loaded = run_with(toolchain, loading._replace(rows=job.rows[:_LOADED_ROWS])).outputs
            differ[:_LOADED_ROWS] |= differing(loaded, expected[:_LOADED_ROWS])
        at, stack, tried = int(run.cycles.argmax()), run.stack_bytes, len(rows)
        worst, slowest = job.rows[at], int(run.cycles[at])
        usual, cycles, warm = slowest, bound.cycles, run.warm
        if cycles is None:
            starts = job.rows[np.argsort(-run.cycles, kind="stable")[:_STARTS]]
            if program.is_classifier:
                edges = edge_rows(program, signature, _STARTS)
                starts = np.vstack([starts, edges.astype(starts.dtype)])
            found = self._slowest(toolchain, timed._replace(rows=starts), model, run)
            warm = warm and math.ceil(_HEADROOM * (warm + max(found.cycles - slowest, 0)))
            if found.cycles > slowest:
                worst, slowest, usual = found.row, found.cycles, max(usual, found.usual)
            stack, tried = max(stack, found.stack_bytes), tried + found.tried
            has_sums = job.calls_float_library and bool(program.core.adds or program.core.tables)
            one_sum = _SLOW_SUM * model.target.t_add * has_sums
            cycles = math.ceil(max(_HEADROOM * slowest, slowest + one_sum))
            cycles = min(cycles, stated) if stated and stated >= slowest else cycles
        elif self.no_bound:
            # The longest path still covers every input in the simulator, and spares the search.
            bound = Bound(None, self.no_bound)
        estimate = point.measured.estimate if point.measured else point.cost
        # Prices from hardware know of wait states, and the simulator does not.
        least = estimate.cycles if model.target.timing == "hardware" else 0
        ram = run.ram_bytes - run.stack_bytes + stack
        cost = Cost(max(slowest, cycles, least), run.flash_bytes, ram)
        steps = [column.step if program.is_fixed else 1 for column in signature.inputs]
        place = signature.written(worst * np.array(steps, float))
        figures = cost, estimate, stack, tried, slowest, place, usual
        return Trial(run, differ, Measurement(self.built_with, *figures, *bound, warm=warm))

    def _slowest(
        self, toolchain: Toolchain, starts: Harness, model: ModelFile, run: ChipRun
    ) -> Slowest:
        """`run` has just shown what the compiler and the simulator make of the C."""
        search = partial(slowest_input, toolchain, starts, model.point.program, model.target)
        if not self.reuses:
            return search()
        fitted = json.encode([model.point.program, model.target], enc_hook=to_listing)
        return cached_by((toolchain, starts._replace(sources={}), fitted, run), search)


def bench_for(options: FitOptions, target: Target) -> Bench | None:
    """Unless the user says where, a fit is measured if the chip's tools are there and work."""
    if options.on == "host":
        return None
    try:
        bench = Bench.of(
            os.fspath(options.target), target.clock_hz, options.compiler, options.flags
        )
        bench.probe()
    except GmdhgenError as failure:
        if options.on or options.compiler or options.flags:
            raise
        if isinstance(failure, ToolFailure):
            message = f"time and memory are estimated, as measuring them failed: {failure}"
            warnings.warn(message, GmdhgenWarning, stacklevel=2)
        return None
    return dataclasses.replace(bench, reuses=True)


def timed_job(model: ModelFile, texts: Mapping[str, str], rows: Floats) -> tuple[Harness, Values]:
    """The calls of the timed function for rows of a table, and the results that they must give."""
    program, rules = model.point.program, model.target.float_rules
    inputs: Values = core_inputs(program, rows, rules).astype(DTYPES[model.signature.input_type])
    return Harness.timed(texts, NAME, model.signature, program, inputs), timed_results(
        program, inputs, rules
    )
