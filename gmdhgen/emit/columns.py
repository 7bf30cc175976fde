"""What a header says of the columns, and the literals that go with each."""

import textwrap
from collections.abc import Sequence

import numpy as np

from gmdhgen.emit.angles import angle_text, wrap_literals
from gmdhgen.emit.entry import Entry, enumerators
from gmdhgen.emit.literals import float_literal
from gmdhgen.emit.names import comment_text, distinct_words
from gmdhgen.emit.typed import literal
from gmdhgen.errors import GmdhgenError
from gmdhgen.ir.listing import value_text
from gmdhgen.ir.outputs import part
from gmdhgen.ir.program import Program
from gmdhgen.ir.reach import reach
from gmdhgen.ir.turns import CountTurn
from gmdhgen.quantities import counted, scale_text
from gmdhgen.signature import Column, Signature, integer_limits, type_name

_NEAR_SHARE = 0.01
_COMMENT_WIDTH = 92


def column_facts(name: str, side: str, columns: Sequence[Column]) -> list[dict[str, object]]:
    """`side` is "in" or "out"."""
    names = [column.name for column in columns]
    spelled = zip(columns, distinct_words(names), enumerators(name, side, names), strict=True)
    return [
        _facts(column) | {"position": at, "word": word.upper(), "enumerator": enumerator}
        for at, (column, word, enumerator) in enumerate(spelled)
    ]


def _facts(column: Column) -> dict[str, object]:
    described = f"{column.name}: {column.description}" if column.description else column.name
    facts: dict[str, object] = {
        "label": comment_text(f"{described}, in {column.unit}" if column.unit else described),
        "range": " .. ".join(value_text(end, column) for end in column.range),
        "low": float_literal(column.accepted[0] + 0.0),
        "high": float_literal(column.accepted[1] + 0.0),
        "turn": column.turn and wrap_literals(*column.float_turn),
    }
    if column.labels:
        return facts | {"range": counted(len(column.labels), "value")}
    if column.type is None:
        return facts
    # A comparison with the type's own limit is always true, and compilers warn of that.
    ends = column.scalar_limits if column.turn else column.count_range
    bounds = zip((">=", "<="), ends, integer_limits(column.type), strict=True)
    return facts | {
        "type": type_name(column.type),
        "scalar": type_name(column.scalar_type),
        "limits": ", ".join(map(_number, column.scalar_limits)),
        "is_exact": column.exact,
        "is_plain": column.scalar is not None and column.scale == 1,
        "step": column.step,
        "scale": float_literal(column.step),
        "counts_per_unit": float_literal(column.counts_per_unit),
        "ends": [float_literal(end + 0.0) for end in column.float_range],
        "bounds": [f"{sign} {_number(n)}" for sign, n, limit in bounds if n != limit],
    }


def _number(count: int) -> str:
    return f"(int64_t){count}u" if count >= 2**31 else literal(count).text()


def description(entry: Entry) -> list[str]:
    """The first lines of the timed function's comment."""
    signature, used = entry.signature, entry.program.core.used_inputs()
    words = entry.words if signature.has_eval else signature.names
    inputs = [
        [*_meaning(word, column), _span(column) + " (not used)" * (at not in used)]
        for at, (word, column) in enumerate(zip(words, signature.inputs, strict=False))
    ]
    words = entry.pointers if entry.pointers and signature.has_eval else signature.output_names
    outputs = [
        [*_meaning(word, column), *_result(entry, at)]
        for at, (word, column) in enumerate(zip(words, signature.outputs, strict=True))
    ]
    if len(inputs) == len(outputs) == 1:
        return comment_lines(f"Returns {', '.join(outputs[0])}. Takes {', '.join(inputs[0])}.")
    width = max(len(parts[0]) for parts in (*inputs, *outputs[: len(entry.pointers)]))

    def listed(columns: list[list[str]]) -> list[str]:
        rows = (f"  {word:{width}}  {', '.join(parts)}" for word, *parts in columns)
        return [line for row in rows for line in comment_lines(row, " " * (width + 4))]

    if entry.pointers:
        return ["From", *listed(inputs), "it gives", *listed(outputs)]
    return [*comment_lines(f"Returns {', '.join(outputs[0])}, from"), *listed(inputs)]


def clamp_lines(program: Program, signature: Signature) -> list[str]:
    """With integers inside. A table's range that was not declared leaves room for other rows."""
    wide = []
    for at, op in sorted(program.core.readers().items()):
        if op.kind == "unpack":
            column, ends = (
                signature.inputs[at],
                np.array(op.immediates[:2]) / 2.0 ** op.immediates[2],
            )
            if max((ends - column.range) * [-1, 1]) > _NEAR_SHARE * np.ptp(column.range):
                wide.append(f"{column.name} to {' .. '.join(f'{end:.7g}' for end in ends)}")
    text = "It does not extrapolate: an input is clamped at or near the ends of its range, and"
    if wide:
        text = f"It extrapolates only as far as its clamps: {', '.join(wide)}."
    return comment_lines(f"{text} NaN counts as the low end.")


def _meaning(word: str, column: Column) -> list[str]:
    unit = f"counts of {scale_text(column.step)} {column.unit}" if column.step != 1 else column.unit
    parts = [column.name * (column.name != word), column.description, unit and f"in {unit.strip()}"]
    return [word, *filter(None, parts)]


def _span(column: Column) -> str:
    if column.turn:
        return f"{angle_text(column)}, any value{_rounding(column)}"
    if column.type is None:
        return "within " + " .. ".join(value_text(end, column) for end in column.range)
    is_whole = column.count_range == column.scalar_limits
    return "any value" if is_whole else "clamped to {} .. {}".format(*column.count_range)


def _rounding(angle: Column) -> str:
    """What the stated error leaves out, as it is that of one turn."""
    if angle.type is None:
        return f" (beyond {_turn(angle)}, the error is that of an input a last bit or two away)"
    turn = CountTurn.of_counts(angle.count_range, (angle.turn or 1) / angle.step, False)
    beyond = (
        f" (beyond {turn.low} .. {turn.high}, the error is that of an input up to 2 counts away)"
    )
    return beyond * bool(turn.drift)


def _turn(angle: Column) -> str:
    return " .. ".join(value_text(end, angle) for end in angle.range)


def _result(entry: Entry, number: int) -> list[str]:
    column = entry.signature.outputs[number]
    ends = [_reach(entry, number)] if column.type else [_turn(column)] * bool(column.turn)
    return [angle_text(column), *ends] if column.turn else ends


def _reach(entry: Entry, number: int) -> str:
    """The counts that an output is proved to keep, and not those of the rows."""
    own = entry.signature.of_output(number)
    ends = np.clip(reach(part(entry.program, number), own), *integer_limits(own.output_type))
    if (ends != ends.clip(*own.output.scalar_limits)).any():
        raise GmdhgenError(f"the model file is damaged: {own.output.name!r} may outgrow its type")
    return "{} .. {}".format(*map(int, ends))


def comment_lines(paragraph: str, indent: str = "") -> list[str]:
    # No line ends within a range.
    whole = comment_text(paragraph).replace(" .. ", "\0..\0")
    lines = textwrap.wrap(whole, _COMMENT_WIDTH, subsequent_indent=indent, break_on_hyphens=False)
    return [comment_text(line.replace("\0", " ")) for line in lines]
