"""What every chip simulator is asked, and what it answers."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gmdhgen.arrays import Values
from gmdhgen.bound.machine import Call, Machine
from gmdhgen.bound.paths import Bound
from gmdhgen.chips.stalls import Waits
from gmdhgen.emit.entry import Entry
from gmdhgen.emit.rendering import render
from gmdhgen.ir.operations import DTYPES, LITERALS
from gmdhgen.ir.program import Program
from gmdhgen.run.toolchain import Files
from gmdhgen.run.waits import Traffic
from gmdhgen.signature import Column, Signature

# A row that takes longer than this, in cycles, is taken for a hang.
CYCLE_LIMIT = 20_000_000
# The stem of the file that calls the model. No model's name holds a hyphen.
DRIVER = "gmdhgen-main"
# Gives the code that ran, and its entry, to prove a bound from. Or says why there can be none.
MachineCode = Callable[[], tuple[Machine, int]] | str


class Harness(NamedTuple):
    """C files, the function of theirs to call, and its argument for each call."""

    sources: Mapping[str, str]
    entry: str
    rows: Values
    result: np.dtype[Any]
    # The name of a classifier, whose results are those of `timed_results`.
    classifier: str = ""
    # Whether the C may call the C library. Ours never does.
    needs_libc: bool = False
    # A function with more than one fills an array of `result`.
    results: int = 1
    # If it takes each input as a parameter: their types, and those of its results.
    takes: tuple[np.dtype[Any], ...] = ()
    gives: tuple[np.dtype[Any], ...] = ()
    # Those of the board, if they are to count.
    waits: Waits | None = None
    has_no_float_work: bool = False

    @classmethod
    def on_floats(
        cls, sources: Mapping[str, str], name: str, rows: Values, results: int = 1
    ) -> "Harness":
        entry = f"{name}_predict{'_all' * (results > 1)}"
        if (switch := f"{name.upper()}_WRAPPER") in sources.get(f"{name}.h", ""):
            # It is inline in the header, and needs a symbol to be called by.
            caller = f'#define {switch}\n#include "{name}.h"\n'
            sources = {**sources, f"{name}.c": caller + sources[f"{name}.c"]}
        return cls(sources, entry, rows.astype(np.float32), np.dtype(np.float32), results=results)

    @classmethod
    def timed(
        cls,
        sources: Mapping[str, str],
        name: str,
        signature: Signature,
        program: Program,
        rows: Values,
    ) -> "Harness":
        """Calls the timed function on `core_inputs`."""
        entry, result = (
            Entry(name, signature, program).function,
            np.dtype(DTYPES[program.core.type]),
        )
        if program.is_classifier:
            return cls(sources, entry, rows, np.dtype(np.uint32), name)
        whole = cls(sources, entry, rows, result, results=program.outputs)
        is_constant = all(op.kind in LITERALS for op in program.core.ops)
        whole = whole._replace(has_no_float_work=bool(program.inside) or is_constant)
        if not signature.has_eval:
            return whole
        takes, gives = (tuple(map(_dtype, side)) for side in (signature.inputs, signature.outputs))
        # A driver's words have 32 bits, which a cast to uint32_t takes back.
        rows = rows.astype(np.int32) if rows.dtype == np.int64 else rows
        return whole._replace(rows=rows, takes=takes, gives=gives)

    @property
    def calls_float_library(self) -> bool:
        return self.result.kind == "f" and not self.has_no_float_work

    def for_each_result(self) -> "Harness":
        """A driver hands back one result a call, each in turn, so every row is repeated."""
        return self._replace(rows=self.rows.repeat(self.results, axis=0))

    def by_row(self, outputs: Values) -> Values:
        return outputs.reshape(-1, self.results) if self.results > 1 else outputs

    @property
    def driver_context(self) -> dict[str, object]:
        """A driver hands back four bytes a row, so it widens a short result."""
        input_type, result_type = _c_type(self.rows.dtype), _c_type(self.result)
        takes, gives = [*map(_c_type, self.takes)], [*map(_c_type, self.gives)] or [result_type]
        # By name, with what stands before it.
        parameters = {f"x{at}": f"{type} " for at, type in enumerate(takes)}
        parameters = parameters or {"x": f"const {input_type} *"}
        if self.results > 1:
            parameters |= {f"y{at}": f"{type} *" for at, type in enumerate(gives)}
        return {
            "entry": self.entry,
            "classifier": self.classifier,
            "results": self.results,
            "inputs": self.rows.shape[1],
            "input_type": input_type,
            "result_type": result_type,
            "word_type": _c_type(self._word),
            "takes": takes,
            "gives": gives,
            "names": [*parameters],
            "parameters": [start + name for name, start in parameters.items()],
            "arguments": ", ".join(f"({type})x[{at}]" for at, type in enumerate(takes)) or "x",
        }

    def driver(self, template: str, **context: object) -> Files:
        """Its C, and the headers that it needs. Only a classifier's includes the model's."""
        text = render(f"verify/{template}.c.j2", **self.driver_context, **context)
        headers = (each for each in self.sources.items() if each[0].endswith(".h"))
        return (f"{DRIVER}.c", text), *(headers if self.classifier else ())

    def outputs(self, words: Values) -> Values:
        found = words.astype(np.uint32).view(self._word).reshape(-1, len(self.gives) or 1)
        own = zip(found.T, self.gives or [self.result], strict=True)
        return np.column_stack(
            [each.astype(type).astype(self.result) for each, type in own]
        ).ravel()

    @property
    def words(self) -> Values:
        """The rows of a function that `takes` each input, with each widened to 32 bits."""
        own = (self.rows[:, at].astype(type) for at, type in enumerate(self.takes))
        return np.column_stack(
            [each.view("<u4") if each.dtype.kind == "f" else each.astype("<u4") for each in own]
        )

    def call(self, number: int | None = None) -> Call:
        """On that row, or on any."""
        row = (
            None if number is None else (self.words if self.takes else self.rows)[number].tobytes()
        )
        if not self.takes:
            return Call(row=row)
        return Call(
            tuple(type.itemsize for type in self.takes), self.results * (self.results > 1), row
        )

    def feed(self, byte_order: Literal["<", ">"]) -> bytes:
        return self.rows.astype(self.rows.dtype.newbyteorder(byte_order)).tobytes()

    @property
    def _word(self) -> np.dtype[Any]:
        return np.dtype(f"{self.result.kind}4")

    @property
    def seconds(self) -> float:
        """How long to wait for a simulator."""
        return 30.0 + 0.2 * len(self.rows)


class ChipRun(NamedTuple):
    """Sizes cover the model's files and the library routines they pull in, not the caller."""

    outputs: Values
    cycles: NDArray[np.int64]  # for each row, from the entry through the return
    flash_bytes: int
    stack_bytes: int  # the deepest of all rows, with what the call itself pushes
    ram_bytes: int  # stack and static data
    code: bytes  # as it was linked and run
    bound: Bound | None = None  # if it was asked for
    traffic: Traffic | None = None  # from a simulator that counts it
    # With no cache miss: the cycles of the bound, or else of the slowest row.
    warm: int | None = None


def _dtype(column: Column) -> np.dtype[Any]:
    kind, bits = column.scalar_type[0], int(column.scalar_type[1:])
    return np.dtype(f"{kind}{bits // 8}")


def _c_type(dtype: np.dtype[Any]) -> str:
    return "float" if dtype.kind == "f" else f"{dtype.name}_t"
