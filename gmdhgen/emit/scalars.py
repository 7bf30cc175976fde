"""Prints a Routine as C statements. A chip's idioms are patterns here, and each use is noted."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gmdhgen.chips.dialect import AVR, Dialect
from gmdhgen.emit import typed
from gmdhgen.emit.helpers import OWN, Helpers
from gmdhgen.emit.literals import statement_lines
from gmdhgen.emit.typed import ATOM, INT16, PRODUCT, SUM, Expression, assigned, atom, cast
from gmdhgen.ir.narrowing import LOOPED_SHIFTS, part_form, product_ends
from gmdhgen.ir.scalar import Array, Ends, Int, Routine, Scalar, held

_WIDTH = 72
_INT32, _UINT16 = Int(32, True), Int(16, False)


class Declaration(NamedTuple):
    start: str  # up to the equals sign
    value: Expression


class Printer:
    """`arguments` are by number. `table` starts the arrays' names. No variable is `taken`."""

    def __init__(
        self,
        routine: Routine,
        arguments: Mapping[int, Expression],
        helpers: Helpers,
        table: str = "",
        taken: Collection[str] = (),
    ) -> None:
        self._routine, self._arguments, self._helpers = routine, arguments, helpers
        self._dialect: Dialect = helpers.dialect
        self._table, self._taken, self._numbers = table, set(taken), Counter[str]()
        self._least_bits = self._dialect.least_bits
        self._values: list[Expression] = []
        # For each array that is read more than once: its pointer, and where that stands.
        self._pointers: dict[Array, tuple[str, int]] = {}
        self._declarations: list[Declaration] = []
        # The reads of one array share a pointer, and so read their index once.
        reads = {(step.array or at, step.operands) for at, step in enumerate(routine.steps)}
        readers = Counter([*(at for _, operands in reads for at in operands), *routine.results])
        for at, step in enumerate(routine.steps):
            value = self._expression(at, step)
            is_shared = readers[at] > 1 and not value.text().isidentifier()
            is_named = step.name and (readers[at] > 1 or at not in routine.results)
            if value.literal is None and (is_named or is_shared or self._walks(step)):
                value = self._declared(at, step.name or self._numbered("n"), value)
            self._values.append(value)
        self.results = [self._values[at] for at in routine.results]

    def declarations(self) -> list[str]:
        return [
            line for start, value in self._declarations for line in self.lines(f"{start} =", value)
        ]

    def lines(self, start: str, value: Expression) -> list[str]:
        spelled = self._helpers.spelled
        return statement_lines(
            spelled(start), [*map(spelled, value.addends)], value.type is not None
        )

    def _array_name(self, array: Array) -> str:
        return f"{OWN}{self._table}_{array.name}"

    def _type(self, at: int) -> Int | None:
        return self._routine.type(at, self._least_bits)

    def _numbered(self, stem: str) -> str:
        self._numbers[stem] += 1
        return f"{stem}{self._numbers[stem]}"

    def _free(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _declared(self, at: int, name: str, value: Expression) -> Expression:
        type, name, kept = self._type(at), self._free(name), ""
        if self._routine.steps[at].kind == "load" and self._dialect.is_bytewise:
            type = value.type
        readers = (step for step in self._routine.steps if step.kind == "subtract")
        if self._dialect.serves("stm8") and any(
            step.operands[1] == at and not step.is_bits for step in readers
        ):
            kept = self._helpers.specifier("IN_MEMORY")
        start = f"const {kept}{typed.variable_type(type)} {name}"
        self._declarations.append(Declaration(start, assigned(value, type)))
        return atom(name, type, value.ends)

    def _expression(self, at: int, step: Scalar) -> Expression:
        """An operand that would make a line too long is set apart."""
        # SDCC 4.2 cannot inline a call in an arm of ?:.
        for each in step.operands[2:] if step.kind == "if_equal" and self._dialect.has_sdcc else ():
            if OWN in self._values[each].text():
                self._set_apart(each)
        value = self._spelled(at, step)
        for each in sorted(step.operands, key=lambda each: -len(self._values[each].text())):
            operand = self._values[each]
            is_nested = operand.literal is None and "(" in operand.text(ATOM)
            # The left side of a sum is not nested: its addends get a line each.
            is_nested &= not (
                step.kind == "add" and each == step.operands[0] and value.type == operand.type
            )
            if is_nested and step.kind != "load" and max(map(len, value.addends)) > _WIDTH:
                self._set_apart(each)
                value = self._spelled(at, step)
        return value

    def _set_apart(self, at: int) -> None:
        self._values[at] = self._declared(at, self._numbered("part"), self._values[at])

    def _spelled(self, at: int, step: Scalar) -> Expression:
        operands, ends = [self._values[each] for each in step.operands], step.ends or (0, 0)
        match step.kind:
            case "argument":
                return self._arguments.get(step.number, typed.literal(0))._replace(ends=ends)
            case "constant":
                return typed.literal(step.number)
            case "convert":
                return operands[0]
            case "add" | "subtract":
                return self._sum(operands[0], "+-"[step.kind != "add"], operands[1], step)
            case "multiply":
                return typed.multiplied(operands[0], operands[1], self._ring(operands, step), ends)
            case "shift_left":
                return self._shifted_left(operands[0], step)
            case "shift_right":
                return self._shifted_right(operands[0], step.number, step.is_bits)._replace(
                    ends=ends
                )
            case "mask":
                return self._masked(operands[0], step.number, ends)
            case "add_part":
                return self._with_part(step, *operands)
            case "multiply_high":
                word = Int(max(step.number, self._least_bits), True)
                return self._call(
                    self._helpers.product(step.number), [word] * 2, operands, word, ends
                )
            case "clamp" | "min" | "max" | "abs":
                type = self._common(
                    [*(each.ends for each in operands), ends], step.is_bits, step.kind == "abs"
                )
                name = self._helpers.typed(step.kind, type)
                return self._call(name, [type] * len(operands), operands, type, ends)
            case "if_equal" | "if_above":
                return self._selected(step, *operands)
            case "load":
                return self._loaded(step, operands[0])
            case "search":
                assert step.array
                type = self._common([operands[0].ends, (0, int(step.array.values[-1]))], True)
                name = self._helpers.search(self._array_name(step.array), step.array, type)
                return self._call(name, [type], operands, self._type(at), ends)
            case "call":
                assert step.callee
                types = [step.callee.type(each, self._least_bits) for each in step.callee.arguments]
                return self._call(OWN + step.callee.name, types, operands, self._type(at), ends)
            case "bits_of":
                return self._call(
                    self._helpers.use("bits_of"), [None], operands, self._type(at), ends
                )
            case "float_of":
                return self._call(
                    self._helpers.use("float_of"), [Int(32, False)], operands, None, ends
                )
        left, right = (each.text(ATOM) for each in operands)
        if step.kind == "float_add":
            return Expression((left, right), SUM)
        assert step.kind == "float_multiply", step.kind
        return Expression((f"{left} * {right}",), PRODUCT)

    def _common(self, ends: list[Ends], is_bits: bool, is_signed: bool = False) -> Int:
        hull = min(low for low, _ in ends), max(high for _, high in ends)
        return held(
            (min(hull[0], -1) if is_signed else hull[0], hull[1]), is_bits, self._least_bits
        )

    def _ring(self, operands: list[Expression], step: Scalar) -> Int:
        return typed.ring_type(operands, step.ends or (0, 0), step.is_bits, self._least_bits)

    def _sum(self, left: Expression, sign: str, right: Expression, step: Scalar) -> Expression:
        return typed.added(left, sign, right, self._ring([left, right], step), step.ends or (0, 0))

    def _call(
        self,
        name: str,
        types: "Collection[Int | None]",
        operands: list[Expression],
        result: Int | None,
        ends: Ends,
    ) -> Expression:
        given = (assigned(*each).text() for each in zip(operands, types, strict=True))
        return atom(f"{name}({', '.join(given)})", result, ends)

    def _shifted_left(self, value: Expression, step: Scalar) -> Expression:
        bits, factor, ends = step.number, typed.literal(1 << step.number), step.ends or (0, 0)
        type = self._ring([value, factor], step)
        if type.signed:
            # C leaves << on a negative number undefined.
            return typed.multiplied(value, factor, type, ends)
        if step.is_bits and self._has_idiom(type, bits):
            name = self._helpers.typed("lifted", type)
            return self._call(name, [type, Int(8, False)], [value, typed.literal(bits)], type, ends)
        return typed.applied(cast(value, type), "<<", str(bits), ends)

    def _shifted_right(self, value: Expression, bits: int, is_bits: bool) -> Expression:
        type = self._common([value.ends], is_bits)
        ends, whole_bytes = (value.ends[0] >> bits, value.ends[1] >> bits), bits & ~7
        is_split = is_bits and self._dialect.is_bytewise and 0 < whole_bytes < bits
        if is_split and type.bits == 32 and _UINT16.holds((0, value.ends[1] >> whole_bytes)):
            upper = self._shifted_right(value, whole_bytes, True)
            return self._shifted_right(upper, bits - whole_bytes, True)
        if is_bits and self._has_idiom(type, bits):
            name = self._helpers.typed("lowered", type)
            return self._call(name, [type, Int(8, False)], [value, typed.literal(bits)], type, ends)
        return typed.applied(cast(value, type), ">>", str(min(bits, type.bits - 1)), ends)

    def _has_idiom(self, type: Int, bits: int) -> bool:
        if type.bits == 32:
            return self._dialect.serves(*AVR, "stm8") and bits > 8 and bits % 8 > 0
        return type.bits == 16 and self._dialect.serves("avr") and bits in LOOPED_SHIFTS

    def _masked(self, value: Expression, mask: int, ends: Ends) -> Expression:
        type = held((0, mask), True, self._least_bits)
        low = cast(value, type)
        return (
            low._replace(ends=ends)
            if mask == type.ends[1]
            else typed.applied(low, "&", f"{mask:#x}u", ends)
        )

    def _with_part(
        self, step: Scalar, start: Expression, rise: Expression, fraction: Expression
    ) -> Expression:
        form, whole = part_form(self._routine, step), product_ends(rise.ends, fraction.ends)
        ends = whole[0] >> step.number, whole[1] >> step.number
        if form == "full":
            top = typed.literal(1 << 31 - step.number)
            if top.literal != 1:
                fraction = typed.multiplied(fraction, top, _INT32, (0, 2**31 - 1))
            twice = typed.multiplied(rise, typed.literal(2), _INT32, _INT32.ends)
            part = self._call(
                self._helpers.product(32), [_INT32] * 2, [twice, fraction], _INT32, ends
            )
        elif form in ("short", "word") and self._dialect.is_bytewise:
            name, types = (
                self._helpers.use(f"add_{form}_part"),
                [INT16, INT16, Int(step.number, False)],
            )
            if step.ends and INT16.holds(step.ends) and INT16.holds(start.ends):
                return self._call(name, types, [start, rise, fraction], INT16, step.ends)
            part = self._call(name, types, [typed.literal(0), rise, fraction], INT16, ends)
        else:
            type = Int.holding(
                whole, rise.ends, fraction.ends, least_bits=max(self._least_bits, 16), signed=True
            )
            product = typed.multiplied(rise, fraction, type, whole)
            part = (
                typed.applied(product, ">>", str(min(step.number, type.bits - 1)), ends)
                if step.number
                else product
            )
            if step.number >= type.bits and not type.signed:
                return start
        return (
            part._replace(ends=step.ends or ends)
            if start.literal == 0
            else self._sum(start, "+", part, step)
        )

    def _selected(self, step: Scalar, *operands: Expression) -> Expression:
        compared = self._common([each.ends for each in operands[:2]], step.is_bits)
        type = self._common([each.ends for each in operands[2:]], step.is_bits)
        a, b = (each.text(ATOM) for each in typed.balanced(operands[:2], compared))
        then, otherwise = (cast(each, type).text(ATOM) for each in operands[2:])
        text = f"({a} {'==' if step.kind == 'if_equal' else '>'} {b}) ? {then} : {otherwise}"
        return Expression((text,), PRODUCT, type, step.ends or type.ends, type.bits < 32)

    def _reads(self, array: Array | None) -> list[Scalar]:
        return [step for step in self._routine.steps if step.kind == "load" and step.array is array]

    def _walks(self, step: Scalar) -> bool:
        """On AVR a read from flash moves its pointer on for nothing."""
        is_run = step.kind == "load" and step.ends is not None and len(self._reads(step.array)) > 1
        return is_run and self._dialect.family in AVR

    def _loaded(self, step: Scalar, index: Expression) -> Expression:
        array, helpers = step.array, self._helpers
        assert array
        entry = f"{self._array_name(array)}[{index.text()}]"
        if step.number or len(self._reads(array)) > 1:
            if array not in self._pointers:
                self._point(step, "at" if array.name == "entries" else array.name, entry, 0)
            name, passed = self._pointers[array]
            entry = f"{name}[{step.number - passed}]"
        if self._walks(step):
            if step.number > passed:
                name = self._point(step, "above", entry, step.number)
            self._pointers[array] = name, step.number + 1
            text = f"{helpers.typed('next', array.type)}(&{name})"
        else:
            text = helpers.read(typed.c_type(array.type), entry)
        return Expression((text,), ATOM, array.type, step.ends or (0, 0))

    def _point(self, step: Scalar, name: str, entry: str, offset: int) -> str:
        assert step.array
        name, space = self._free(name), self._helpers.specifier("FLASH_SPACE")
        pointer = f"{typed.c_type(step.array.type)} *{'const ' * (not self._walks(step))}"
        self._declarations.append(
            Declaration(f"const {space}{pointer}{name}", Expression((f"&{entry}",)))
        )
        self._pointers[step.array] = name, offset
        return name
