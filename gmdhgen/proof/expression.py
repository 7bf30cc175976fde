"""A computation as a list of steps, which can be run on enclosures."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gmdhgen.proof.enclosure import Enclosure


class Step(NamedTuple):
    """Operands are the positions of earlier steps. With no rule, it is the input at its operand."""

    rule: Callable[..., Enclosure] | None
    operands: tuple[int, ...]
    # About how many additions it takes as long as.
    work: int = 1


class Expression:
    def __init__(self, steps: Sequence[Step], result: int) -> None:
        """Keeps only the steps that the result needs."""
        self.result, self.last_reader = result, {result: -1}
        for at in range(result, -1, -1):
            if at in self.last_reader and steps[at].rule:
                for operand in steps[at].operands:
                    self.last_reader.setdefault(operand, at)
        self.steps = {at: steps[at] for at in sorted(self.last_reader)}
        self.work = sum(step.work for step in self.steps.values() if step.rule and step.operands)

    def __call__(self, inputs: Sequence[Enclosure]) -> Enclosure:
        values: dict[int, Enclosure] = {}
        with np.errstate(all="ignore"):
            for at, (rule, operands, _) in self.steps.items():
                if rule is None:
                    values[at] = inputs[operands[0]]
                    continue
                values[at] = rule(*(values[each] for each in operands))
                for each in {*operands}:
                    if self.last_reader[each] == at:
                        del values[each]
        return values[self.result]
