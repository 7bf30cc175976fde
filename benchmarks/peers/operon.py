"""Symbolic regression by Operon: the fronts of error and length from three runs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pyoperon.sklearn import SymbolicRegressor

from benchmarks.peers.variant import CALL_CYCLES, Variant, literal, render
from benchmarks.tasks import Rows

SEARCH_ROWS = 800
GENERATIONS_BY_LENGTH = {25: 200, 50: 150, 95: 120}  # about one length for each budget
POPULATION = 300

# Operon's name for a node: its C, and its rough cycles.
OPERATIONS = {
    "+": ("({} + {})", 120),
    "-": ("({} - {})", 120),
    "*": ("({} * {})", 140),
    "/": ("({} / {})", 490),
    "square": ("squared({})", 140),
    "sqrt": ("sqrtf({})", 500),
}


def search(train: Rows, test: Rows) -> Iterator[Variant]:
    rows = train.sample(SEARCH_ROWS)
    # Operon weights every variable, so scaling the inputs costs nothing on the chip.
    scales = np.abs(rows.x).mean(axis=0)
    for length, generations in GENERATIONS_BY_LENGTH.items():
        model = SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,square,sqrt,constant,variable",
            objectives=["r2", "length"],
            optimizer_iterations=5,
            max_length=length,
            max_depth=20,
            initialization_max_length=length // 2,
            population_size=POPULATION,
            generations=generations,
            max_evaluations=10**9,
            epsilon=1e-9,
            random_state=length,
        ).fit(rows.x / scales, rows.y)
        columns = {key: column for column, key in enumerate(model.variables_)}
        for solution in model.pareto_front_:
            tree = solution["tree"]
            text, cycles = _translate(tree.Nodes, columns, scales)
            yield Variant(
                method="operon",
                family=f"up to {length} nodes",
                description=f"{solution['length']} nodes",
                rough_rrse=test.rrse(model.evaluate_model(tree, test.x / scales)),
                rough_cycles=CALL_CYCLES + cycles,
                rough_flash=1000 + 15 * solution["length"],
                sources=partial(render, "expression.c.j2", locals={}, result=text),
            )


def _translate(nodes: list, columns: dict[int, int], scales: np.ndarray) -> tuple[str, int]:
    """The C and rough cycles of a tree in postfix order, whose first operands come last."""
    stack: list[tuple[str, int]] = []
    for node in nodes:
        if node.IsConstant:
            stack.append((f"({literal(node.Value)})", 0))
        elif node.IsVariable:
            column = columns[node.HashValue]
            stack.append((f"({literal(node.Value / scales[column])} * x[{column}])", 145))
        else:
            spelling, price = OPERATIONS[node.Name]
            texts, costs = zip(*(stack.pop() for _ in range(node.Arity)), strict=True)
            folded_by_compiler = not any(costs)
            stack.append((spelling.format(*texts), 0 if folded_by_compiler else price + sum(costs)))
    return stack.pop()
