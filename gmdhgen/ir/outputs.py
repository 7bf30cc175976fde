"""A Program with several outputs, from one Program for each, and back."""

from collections.abc import Sequence

from msgspec.structs import replace

from gmdhgen.ir.builder import Builder
from gmdhgen.ir.operations import Op
from gmdhgen.ir.program import PREDICT, Function, Program, result_name


def cone(function: Function, at: int) -> Function:
    """The function that returns the value at `at`, with only what that needs."""
    builder = Builder()
    builder.ops = list(function.ops)
    return builder.finish(at)


def joined(functions: Sequence[Function], shares_coefficients: bool = True) -> Function:
    """It returns all their results, in order. What several compute alike is computed once."""
    ops: list[Op] = []
    # An operation is known by its operands' places, except that a coefficient is known by value.
    known: dict[tuple[Op, tuple[int | Op, ...]], int] = {}
    results = []

    def appended(op: Op) -> int:
        ops.append(op)
        return len(ops) - 1

    for function in functions:
        moved: dict[int, int] = {}
        readers, returned = function.reader_counts(), function.results
        for at, op in enumerate(function.ops):
            if op.kind == "coefficient":
                if at in returned or readers[at] > 1:
                    moved[at] = appended(op)
                continue
            reads = tuple(moved.get(each, function.ops[each]) for each in op.operands)
            key, is_fitted = (op._replace(operands=()), reads), Op in map(type, reads)
            if key not in known or (is_fitted and not shares_coefficients):
                operands = [read if isinstance(read, int) else appended(read) for read in reads]
                known[key] = appended(op._replace(operands=tuple(operands)))
            moved[at] = known[key]
        results += [moved[at] for at in returned]
    return Function(ops, {result_name(number): at for number, at in enumerate(results)})


def parts(program: Program) -> list[Program]:
    return [part(program, number) for number in range(program.outputs)]


def part(program: Program, number: int) -> Program:
    """The Program of one output alone."""
    if program.outputs == 1:
        return program
    functions = dict(program.functions)
    for name in {PREDICT, program.timed}:
        own = cone(functions[name], functions[name].results[number])
        ops = (op._replace(immediates=()) if op.kind == "call" else op for op in own.ops)
        functions[name] = Function(ops, own.outputs)
    places = coefficients_of(program.core, number)
    bounds = tuple(program.bounds[at] for at in places) if program.bounds else ()
    inputs, outputs = (
        program.exact_scales[: -program.outputs],
        program.exact_scales[-program.outputs :],
    )
    scales = inputs + outputs[number : number + 1]
    return replace(
        program,
        functions=functions,
        loose_ends=program.loose_ends[number : number + 1],
        bounds=bounds,
        exact_scales=scales * any(scales),
    )


def coefficients_of(function: Function, number: int) -> list[int]:
    """Which of the function's coefficients one output depends on."""
    needed = function.needed_by(function.results[number])
    return [n for n, at in enumerate(function.coefficient_places()) if at in needed]
