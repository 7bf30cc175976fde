"""Runs a search in integers for a job in floats, and packs what it finds."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from gmdhgen.ir.builder import Builder
from gmdhgen.ir.packing import integer_core, packed
from gmdhgen.ir.program import Word
from gmdhgen.model.front import Point
from gmdhgen.selection.evaluator import Evaluator, Job, Progress, Search
from gmdhgen.signature import Signature


def in_counts(
    search: Search, word: Word, counts: Signature, job: Job, progress: Progress
) -> list[Point]:
    """The search sees a job in fixed point, whose costs and errors are those of the whole."""
    outer, goal = job.evaluator, job.evaluator.goal
    if earlier := goal.earlier:
        functions = tuple(tuple(map(integer_core, each)) for each in earlier.functions)
        goal = replace(goal, earlier=replace(earlier, functions=functions))
    # Earlier outputs work in these integers, so floats cannot price them.
    alone = replace(outer, goal=replace(goal, earlier=None))
    inner = replace(outer, signature=counts, goal=goal, arithmetic=word, outer=alone)
    points = []
    for point in search(replace(job, evaluator=inner), progress):
        with suppress(OverflowError):
            program = packed(point.program, counts, outer.signature)
            whole = msgspec.structs.replace(point, program=program)
            points.append(whole if earlier else _as_literal(whole, outer) or whole)
    return points


def _as_literal(point: Point, judge: Evaluator) -> Point | None:
    """A constant need not be packed at each call."""
    if point.program.core.used_inputs():
        return None
    builder, rows = Builder(), judge.train
    value = judge.predictions(point.program, rows.rows(slice(1))).clip(rows.y.min(), rows.y.max())
    return judge.evaluate(builder.finish(builder.coefficient(value.item())), point.network)
