"""One instruction's modifiers and operands, as functions that read and write the block's registers."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from ...core.wording import quoted
from ...syntax.ptx import NAME, TYPE_BYTES, Statement, integer, split_operands
from ..cells import TRUE, Value, wrapped
from ..machine import Unread
from ..scheduler import Step
from .block import Block, Call, literal_bits

Get = Callable[[], Value]
Put = Callable[[Value], None]
Decoder = Callable[["Instruction"], Step]

OPCODES: dict[str, Decoder] = {}
_SYMBOL = re.compile(rf"({NAME}(?:\.[xyz])?)\s*(?:([+-].*))?", re.DOTALL)


def opcode(*names: str) -> Callable[[Decoder], Decoder]:
    """Register the decoder of all instructions that start with one of these names."""

    def register(decoder: Decoder) -> Decoder:
        OPCODES.update(dict.fromkeys(names, decoder))
        return decoder

    return register


def family(opcode: str) -> str:
    """The longest registered name that an opcode starts with; empty if there is none."""
    words = opcode.split(".")
    return next((name for count in (4, 3, 2, 1) if (name := ".".join(words[:count])) in OPCODES), "")


class Address(NamedTuple):
    get: Get
    space: str  # Of the variable that it names, if it names one.
    rest: list[str]  # What follows it in the brackets, such as TMA's coordinates.


class Instruction:
    def __init__(self, block: Block, call: Call, statement: Statement, in_loop: bool = False) -> None:
        self.block, self.machine, self.call, self.scope = block, block.machine, call, statement.scope
        self.opcode, self.in_loop = statement.opcode, in_loop
        self.name, *self.words = statement.opcode.split(".")
        self.types = [word for word in self.words if word in TYPE_BYTES]
        self.operands = split_operands(statement.operands)

    @property
    def type(self) -> str:
        if not self.types:
            raise Unread(f"{quoted(self.opcode)} names no type that is known")
        return self.types[-1]

    @property
    def size(self) -> int:
        return TYPE_BYTES[self.type]

    def one_of(self, *words: str) -> str:
        """The modifier that it has, of these; empty if it has none."""
        return next((word for word in self.words if word in words), "")

    def only(self, *words: str) -> None:
        """Refuse any modifier other than a type or one of these, since it could change the meaning."""
        if other := [word for word in self.words if word not in words and word not in TYPE_BYTES]:
            raise Unread(f"the modifier .{other[0]} of {self.name} is not known")

    def operand(self, place: int) -> str:
        if place >= len(self.operands):
            raise Unread(f"{quoted(self.opcode)} has too few operands")
        return self.operands[place]

    def items(self, place: int) -> list[str]:
        """Those of a vector in braces, or the one operand."""
        text = self.operand(place)
        items = split_operands(text[1:-1]) if text.startswith("{") else [text]
        if not items:
            raise Unread("it has an empty vector")
        return items

    def number(self, place: int) -> int:
        number = integer(self.operand(place))
        if number is None:
            raise Unread(f"{quoted(self.operand(place))} is not a number")
        return number

    def size_of(self, text: str) -> int | None:
        """That of a register; None for any other operand."""
        found = self.scope.find(text)
        return found[1].size if found and found[1].space == "reg" else None

    def reader(self, text: str, dtype: str = "") -> Get:
        dtype = dtype or self.type
        size, block, registers = TYPE_BYTES[dtype], self.block, self.block.registers
        if text.startswith("!"):
            plain = self.reader(text.lstrip("! "), "pred")
            return lambda: negated(plain())
        if (found := self.scope.find(text)) and found[1].space == "reg":
            slot, unknown = block.slot(self.call, found[0], text), self.machine.unknown
            if found[1].size == size:
                return lambda: registers[slot] or unknown(size)
            return lambda: (registers[slot] or unknown(size)).resized(size)
        if (
            text.startswith("{")
            and (items := split_operands(text[1:-1]))
            and f"b{8 * size // len(items)}" in TYPE_BYTES
        ):
            parts = [self.reader(item, f"b{8 * size // len(items)}") for item in items]
            return lambda: Value.joined([part() for part in parts]).resized(size)
        value = self._constant(text, dtype, size)
        return lambda: value

    def _constant(self, text: str, dtype: str, size: int) -> Value:
        block = self.block
        if (bits := literal_bits(text, dtype)) is not None:
            return self.machine.constant(TRUE * bool(bits) if dtype == "pred" else bits, size)
        if symbol := _SYMBOL.fullmatch(text):
            offset = integer(symbol[2].removeprefix("+")) if symbol[2] else 0
            if (found := self.scope.find(symbol[1])) and found[1].space != "reg" and offset is not None:
                return self.machine.constant(block.address(self.call, *found) + offset, size)
            if symbol[1] in self.call.function.module.functions:
                return self.machine.unknown(size)
            if text.startswith("%") and (special := block.special(text, size)):
                return special
        raise Unread(f"the operand {quoted(text)} is not declared, or not understood")

    def source(self, place: int, dtype: str = "") -> Get:
        return self.reader(self.operand(place), dtype)

    def sources(self, count: int, dtype: str = "") -> list[Get]:
        """All the operands after the destination."""
        if len(self.operands) != count + 1:
            raise Unread(
                f"{quoted(self.opcode)} has {len(self.operands)} operands, where {count + 1} are known"
            )
        return [self.source(place + 1, dtype) for place in range(count)]

    def writer(self, text: str, with_sign: bool = False) -> Put:
        """A value that is narrower than its register is extended."""
        if text == "_":
            return lambda value: None
        found = self.scope.find(text)
        if not found or found[1].space != "reg" or not found[1].size:
            raise Unread(f"{quoted(text)} is not a declared register")
        size, slot = found[1].size, self.block.slot(self.call, found[0], text)
        registers, machine = self.block.registers, self.machine

        def put(value: Value) -> None:
            if value.size != size:
                value = value.resized(size, with_sign)
            plain = machine.everyone and machine.unsure is None
            registers[slot] = value if plain else machine.merged(value, registers[slot])

        return put

    def target(self, with_sign: bool = False) -> Put:
        return self.writer(self.items(0)[0] if len(self.items(0)) == 1 else self.operand(0), with_sign)

    def targets(self) -> tuple[Put, Put]:
        """Of a destination such as `d|p`, whose second part may be absent."""
        first, _, second = self.operand(0).partition("|")
        return self.writer(first.strip()), self.writer(second.strip() or "_")

    def unknown_target(self) -> Callable[[], None]:
        """A function that makes each of the destination's registers unknown."""
        puts = [(self.writer(item), self.size_of(item) or 4) for item in self.items(0)]

        def forget() -> None:
            for put, size in puts:
                put(self.machine.unknown(size))

        return forget

    def vector(self, place: int, dtype: str = "") -> Get:
        """An operand's registers as one value, the first lowest."""
        parts = [self.reader(item, dtype) for item in self.items(place)]
        return parts[0] if len(parts) == 1 else lambda: Value.joined([part() for part in parts])

    def vector_target(self, size: int, with_sign: bool = False) -> Put:
        """Deals a value out to the destination's registers, `size` bytes to each."""
        puts = [self.writer(item, with_sign) for item in self.items(0)]

        def put(value: Value) -> None:
            if value.size != size * len(puts):
                raise Unread(f"{quoted(self.opcode)} has the wrong number of registers")
            for place, one in enumerate(puts):
                one(value.part(place * size, size))

        return put

    def address(self, place: int) -> Address:
        """An operand in square brackets, as 8 bytes."""
        text = self.operand(place)
        first, *rest = split_operands(text[1:-1]) or [""]
        symbol = _SYMBOL.fullmatch(first)
        if not text.startswith("[") or not first:
            raise Unread(f"{quoted(text)} is not an address")
        found = self.scope.find(symbol[1]) if symbol else None
        if not symbol or not found or found[1].space != "reg":
            return Address(self.reader(first, "u64"), found[1].space if found else "", rest)
        size = 8 if found[1].size == 8 else 4
        base, offset = self.reader(symbol[1], f"u{8 * size}"), integer((symbol[2] or "0").removeprefix("+"))
        if offset is None or abs(offset) >= 2**32:
            raise Unread(f"{quoted(text)} is not an address")
        machine = self.machine

        def get() -> Value:
            value = base()
            bits = value.known_in(machine.active)
            if bits is not None:
                return Value(8, wrapped(bits + offset, size))
            bits, known = value.partly()
            moved = machine.compute("bits", "u64", 8, value)
            return Value(8, wrapped(bits + offset, size)).where(known, moved)

        return Address(get, "", rest)


def negated(value: Value) -> Value:
    """Of a predicate. Where it depends on data, so does its opposite."""
    if value.bits is not None:
        return Value(1, value.bits ^ TRUE)
    bits, known = value.partly()
    return Value(1, bits ^ TRUE).where(known, value)
