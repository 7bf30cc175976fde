"""A Function as the sums and products that join its signals, each on a lane of a diagram."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from gmdhgen.emit.pieces import table_names
from gmdhgen.ir.program import Function

# With one signal and a number, these only scale or shift it.
_JOINS = dict.fromkeys(("add", "shift_left", "shift_right", "clamp", "resize"), "sum")
_JOINS |= dict.fromkeys(("mul", "mul_high"), "product")


@dataclass(eq=False)
class Signal:
    """An input, or a step that reads other signals. Numbers that scale or shift are left out."""

    kind: str  # input, sum, product, node, or the kind of any other operation
    sources: list["Signal"] = field(default_factory=list)
    # An input's position in x[], or the number that the equations give a shared signal.
    number: int | None = None
    # A curve's or a map's, as in the equations.
    name: str | None = None


def wiring(function: Function, whole_nodes: bool, outputs: Sequence[str] = ()) -> list[Signal]:
    """In order of evaluation, the result last. With `whole_nodes`, one step for each equation.

    Several `outputs` end in a step each, which bears that name.
    """
    prepared, tables = function.prepared_inputs(), table_names(function)
    tables |= {op: op.kind for op in function.ops if op.steps}
    shared = (at for at in function.shared_signals() if at not in prepared)
    numbers = {at: number for number, at in enumerate(shared, 1)}
    inputs = {position: Signal("input", number=position) for position in function.used_inputs()}
    steps: list[Signal] = []
    carried: list[Signal | None] = []
    for at, op in enumerate(function.ops):
        sources = [signal for operand in op.operands if (signal := carried[operand]) is not None]
        is_named = at in numbers or at in function.results
        if op.kind == "input":
            carried.append(inputs[int(op.immediates[0])])
            continue
        if op.kind == "flush":
            carried.append(carried[op.operands[0]])
            continue
        if op.steps:
            sources = [inputs[position] for position in op.steps.positions]
        joins = "node" if whole_nodes else _JOINS.get(op.kind, op.kind)
        bends = bool(sources) and op.kind not in _JOINS
        if bends or len(sources) > 1 or (sources and is_named and sources[0].number is not None):
            step = Signal(joins if bends or len(sources) > 1 else "sum", name=tables.get(op))
            for source in sources:
                if source.kind == step.kind in ("sum", "node") and source.number is None:
                    steps.remove(source)
                    step.sources += source.sources
                else:
                    step.sources.append(source)
            steps.append(step)
            sources = [step]
        if sources and at in numbers:
            sources[0].number = numbers[at]
        carried.append(sources[0] if sources else None)
    for name, at in zip(outputs, function.results, strict=False) if len(outputs) > 1 else ():
        steps += [Signal("output", [source], name=name) for source in [carried[at]] if source]
    return [*inputs.values(), *steps]


def last_readers(signals: list[Signal]) -> dict[Signal, Signal]:
    return {source: signal for signal in signals for source in signal.sources}


def lanes(signals: list[Signal]) -> dict[Signal, int]:
    """Inputs keep the first lanes. A step goes on in the lane of a source that ends in it."""
    last, inputs = last_readers(signals), sum(signal.kind == "input" for signal in signals)
    found = {signal: lane for lane, signal in enumerate(signals[:inputs])}
    busy: set[int] = set()
    for step in signals[inputs:]:
        ending = {found[s] for s in step.sources if last[s] is step and s.kind != "input"}
        busy -= ending
        found[step] = min(ending) if ending else next(n for n in count(inputs) if n not in busy)
        busy.add(found[step])
    return found
