"""From an instruction's text to the functions that read and write its operands."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from ...core.wording import quoted
from ...syntax.amd import SYMBOL, Statement, integer
from ..cells import Value
from ..float_maths import NUMPY_TYPES, float_bits
from ..machine import Unread
from ..scheduler import Step
from ..spaces import LOCAL_WINDOW, SHARED_WINDOW
from .waves import Condition, Waves

Get = Callable[[], Value]
Put = Callable[[Value], None]
Decoder = Callable[..., Step]

_DECODERS: list[tuple[re.Pattern[str], Decoder]] = []
_ENCODING = re.compile(r"(?:_e32|_e64)?(?:_dpp8?|_sdwa)?$")
_REGISTER = re.compile(r"(v|s|a|acc|ttmp)(?:(\d{1,3})|\[(\d{1,3})(?::(\d{1,3}))?\])(?:\.[lh])?")
_PAIRS = ("vcc", "exec", "flat_scratch", "xnack_mask")
_APERTURES = {"src_shared_base": SHARED_WINDOW, "src_private_base": LOCAL_WINDOW}
_RELOCATION = re.compile(rf"({SYMBOL})@(rel|gotpcrel|abs)32@(lo|hi)([+-]\d{{1,10}})?")
_LONG_BRANCH = re.compile(rf"\(({SYMBOL})-\.Lpost_getpc\d+\)(&4294967295|>>32)")
_SIGNS = re.compile(r"(?P<neg>-(?=[|a-z])|neg\()?(?:(?P<abs>\||abs\()|(?P<sext>sext\())?(?P<bare>.*?)\|?\)*")
_SELECTIONS = {f"BYTE_{at}": (at, 1) for at in range(4)} | {"WORD_0": (0, 2), "WORD_1": (2, 2)}
_CACHING = ("glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "th", "scope")
_WITHOUT_RESULT = re.compile(
    r"s_(cmp|bitcmp|c?branch|setpc|setreg|wait|barrier|set_gpr_idx)|\w+_store|ds_write"
    r"|ds_(add|sub|rsub|inc|dec|min|max|and|or|xor|mskor|cmpst|cmpstore|pk_add)_(?!\w*rtn)|\w+_load_lds"
)
_WITH_CARRY = re.compile(r"v_\w+_co_|v_mad_[iu]64|v_div_scale|v_swap|v_permlane\d+_swap")


def opcode(pattern: str) -> Callable[[Decoder], Decoder]:
    """Register a decoder. It takes the instruction, and then the pattern's groups."""

    def register(decoder: Decoder) -> Decoder:
        _DECODERS.append((re.compile(pattern), decoder))
        return decoder

    return register


def plain_opcode(spelled: str) -> str:
    return _ENCODING.sub("", spelled)


@cache
def family(name: str) -> tuple[Decoder, tuple[str, ...]] | None:
    found = ((decoder, pattern.fullmatch(name)) for pattern, decoder in _DECODERS)
    return next(((decoder, match.groups("")) for decoder, match in found if match), None)


def size_of(dtype: str) -> int:
    return 1 if dtype in ("e4m3", "e5m2") else int(dtype.lstrip("bfisu")) // 8


def is_vector(register: str) -> bool:
    return register[0] in "av" and register[1].isdigit()


def registers_of(operand: str) -> list[str]:
    """The 32-bit registers that an operand names, with or without signs. A constant has none."""
    signs = _SIGNS.fullmatch(operand)
    bare = signs["bare"] if signs else operand
    if found := _REGISTER.fullmatch(bare):
        first = int(found[2] or found[3])
        return [f"{found[1].replace('acc', 'a')}{at}" for at in range(first, int(found[4] or first) + 1)]
    if bare in _PAIRS:
        return [f"{bare}_lo", f"{bare}_hi"]
    is_half = bare[-3:] in ("_lo", "_hi") and bare[:-3] in _PAIRS
    return [bare] if is_half or bare == "m0" else ["scc"] if bare == "src_scc" else []


def result_count(name: str, operands: list[str], modifiers: dict[str, str]) -> int:
    """How many of an instruction's first operands it writes."""
    if "_atomic" in name:
        return int("glc" in modifiers or "sc0" in modifiers or "RETURN" in modifiers.get("th", ""))
    if _WITHOUT_RESULT.match(name) or "lds" in modifiers or (name[:6] == "v_cmpx" and len(operands) < 3):
        return 0
    return 2 if _WITH_CARRY.match(name) else 1


def joined(words: list[Value]) -> Value:
    if len(words) == 2 and words[0].bits is not None and words[1].bits is not None:
        return Value(2 * words[0].size, words[0].bits | words[1].bits << 8 * words[0].size)
    return Value.joined(words)


class Instruction:
    """It notes which operands and modifiers its decoder takes, so that none is silently left out."""

    def __init__(self, waves: Waves, statement: Statement) -> None:
        self.waves, self.machine, self.alu = waves, waves.machine, waves.alu
        self.opcode, self.name = statement.opcode, plain_opcode(statement.opcode)
        self.operands, self._modifiers = statement.parts()
        self.moved: Callable[[Value], Value] | None = None  # What DPP does to the first source.
        self.masks: list[str] = []  # The lane masks that it writes, even if no lane is enabled.
        self._taken: set[int | str] = set(_CACHING)
        self._sources = 0

    def decoded(self) -> Step:
        found = family(self.name)
        if not found:
            raise Unread(f"the instruction {quoted(self.opcode)} is not known")
        step = found[0](self, *found[1])
        for key, text in (*enumerate(self.operands), *((name, name) for name in self._modifiers)):
            if key not in self._taken:
                raise Unread(f"{quoted(text)} of {self.opcode} is not understood")
        return step

    def ignore_all(self) -> None:
        self._taken.update(range(len(self.operands)), self._modifiers)

    def modifier(self, name: str) -> str | None:
        self._taken.add(name)
        return self._modifiers.get(name)

    def flag(self, name: str) -> bool:
        return self.modifier(name) is not None

    def setting(self, name: str, default: int = 0) -> int:
        text = self.modifier(name)
        return default if text is None else self._integer(text)

    def choices(self, name: str, count: int, default: int = 0) -> list[int]:
        """A modifier with a number for each operand or lane, such as op_sel:[0,1]."""
        text = self.modifier(name)
        given = [self._integer(word.strip()) for word in text.strip("[]").split(",")] if text else []
        return (given + [default] * count)[:count]

    def _integer(self, text: str) -> int:
        number = integer(text)
        if number is None or not -(2**31) <= number < 2**32:
            raise Unread(f"{quoted(text)} of {self.opcode} is not a number of 32 bits")
        return number

    def operand(self, place: int) -> str:
        if place >= len(self.operands):
            raise Unread(f"{self.opcode} has too few operands")
        self._taken.add(place)
        return self.operands[place]

    def number(self, place: int) -> int:
        return self._integer(self.operand(place))

    def is_off(self, place: int) -> bool:
        return self.operand(place) in ("off", "null")

    def registers(self, place: int, count: int | None = None) -> list[str]:
        names = registers_of(self.operand(place))
        if not names or count not in (None, len(names)):
            raise Unread(f"{quoted(self.operand(place))} of {self.opcode} is not the registers that it takes")
        return names

    def _literal(self, text: str, dtype: str) -> int:
        """The bits of an operand that is no register. A program counter is 0, so symbols are absolute."""
        size, number = size_of(dtype), integer(text)
        if number is not None:
            return number << 32 if dtype == "f64" and 64 < number < 2**32 else number
        if re.fullmatch(r"-?\d{1,30}\.\d{1,30}(e[-+]?\d{1,2})?", text):
            read_as = "f32" if dtype == "bf16" else f"f{8 * size}"
            if read_as in NUMPY_TYPES:
                return int(float_bits(np.array([float(text)]), read_as)[0]) >> (16 if dtype == "bf16" else 0)
        if found := _RELOCATION.fullmatch(text):
            address = self.waves.address_of(found[1], found[2] == "gotpcrel") + int(found[4] or 0)
            return address >> (32 if found[3] == "hi" else 0)
        if found := _LONG_BRANCH.fullmatch(text):
            return self.waves.address_of(found[1], False) >> (32 if found[2] == ">>32" else 0)
        if text in _APERTURES and size == 8:
            return _APERTURES[text]
        if text in ("off", "null"):
            return 0
        raise Unread(f"the operand {quoted(text)} of {self.opcode} is not understood")

    def words(self, place: int, count: int, dtype: str = "") -> Callable[[], list[Value]]:
        """An operand as its registers, or as the words of a constant."""
        text, read = self.operand(place), self.waves.read
        if registers_of(text):
            names = self.registers(place, count)
            return lambda: [read(name) for name in names]
        signs = _SIGNS.fullmatch(text)
        bare = signs["bare"] if signs and not _LONG_BRANCH.fullmatch(text) else text
        bits = self._literal(bare, dtype or f"u{32 * min(count, 2)}")
        words = [self.alu.constant(bits >> 32 * at & 0xFFFFFFFF) for at in range(count)]
        return lambda: words

    def whole(self, place: int, count: int, dtype: str = "") -> Get:
        words = self.words(place, count, dtype)
        return (lambda: words()[0]) if count == 1 else lambda: joined(words())

    def sources(self, *dtypes: str, first: int = 1) -> list[Get]:
        """Consecutive operands, with their signs and their choices of bytes."""
        self._sources = len(dtypes)
        return [self._source(first + index, index, dtype) for index, dtype in enumerate(dtypes)]

    def _source(self, place: int, index: int, dtype: str) -> Get:
        size, text = size_of(dtype), self.operand(place)
        get = self.whole(place, max(size // 4, 1), dtype)
        if index == 0 and (moved := self.moved):
            get = then(get, moved)
        signs = _SIGNS.fullmatch(text)
        assert signs
        start, length = self._selection(f"src{index}_sel")
        if (size == 2 and self.choices("op_sel", 4)[index]) or text.rstrip("|)").endswith(".h"):
            start, length = 2, 2
        if (start, length, size) != (0, 4, max(size, 4)):
            get = then(get, lambda value: value.part(start, length).resized(size, bool(signs["sext"])))
        return self.signed(get, dtype, place)

    def _selection(self, name: str) -> tuple[int, int]:
        text = self.modifier(name) or "DWORD"
        if text != "DWORD" and text not in _SELECTIONS:
            raise Unread(f"{quoted(text)} of {self.opcode} is not understood")
        return _SELECTIONS.get(text, (0, 4))

    def signed(self, get: Get, dtype: str, place: int, negates: bool = False, absolute: bool = False) -> Get:
        """With -x and |x|, as the operand is written or as the caller says. Both act on the top bit."""
        signs = _SIGNS.fullmatch(self.operand(place))
        assert signs
        negates, absolute = negates or bool(signs["neg"]), absolute or bool(signs["abs"])
        if not negates and not absolute:
            return get
        size = size_of(dtype)
        top = np.int64(1) << 8 * size - 1

        def changed(value: Value) -> Value:
            if (bits := value.known_in(self.machine.active)) is None:
                return self.machine.compute("other", dtype if "f" in dtype else f"f{8 * size}", size, value)
            return Value(size, (bits & ~top if absolute else bits) ^ (top if negates else 0))

        return then(get, changed)

    def writer(self, name: str) -> Put:
        write = self.waves.write_vector if is_vector(name) else self.waves.write_scalar
        return lambda value: write(name, value)

    def word_targets(self, place: int, count: int) -> Callable[[list[Value]], None]:
        puts = [] if self.operand(place) == "null" else list(map(self.writer, self.registers(place, count)))

        def put(words: list[Value]) -> None:
            for one, word in zip(puts, words, strict=False):
                one(word)

        return put

    def whole_target(self, place: int, count: int) -> Put:
        if count == 1 and self.operand(place) != "null":
            return self.writer(self.registers(place, 1)[0])
        put = self.word_targets(place, count)
        return lambda value: put([value.part(4 * at, 4) for at in range(count)])

    def part_target(self, place: int, start: int, length: int) -> Put:
        """Some bytes of a register. The others stay."""
        old, put = self.whole(place, 1), self.whole_target(place, 1)

        def insert(value: Value) -> None:
            before, end = old(), start + length
            if before.bits is not None and value.bits is not None:
                mask = 256**end - 256**start
                return put(Value(4, before.bits & ~mask | value.bits << 8 * start & mask))
            cells = before.cells.copy()
            cells[:, start:end] = value.resized(length).cells
            return put(Value.of(cells))

        return insert

    def target(self, size: int = 4) -> Put:
        """The first operand. Ask for the sources before it, since op_sel counts them."""
        (start, length), unused = self._selection("dst_sel"), self.modifier("dst_unused")
        put = self.whole_target(0, max(size // 4, 1))
        if length < 4 and unused in ("UNUSED_PAD", "UNUSED_SEXT"):
            below = self.alu.constant(8 * start)
            return lambda value: put(
                self.alu.shift_left(value.resized(length).resized(4, unused == "UNUSED_SEXT"), below)
            )
        if length < 4:
            return self.part_target(0, start, length)
        if size >= 4:
            return put
        is_high = self.operand(0).endswith(".h") or self.choices("op_sel", 4)[min(self._sources, 3)]
        # On CDNA, the 16-bit instructions that are older than op_sel clear the high half.
        is_old = "legacy" in self.name or (self._sources < 3 and not re.match(r"v_(add|sub)_i16", self.name))
        if not is_high and (self.name[0] == "s" or (self.waves.is_cdna and is_old)):
            return lambda value: put(value.resized(4))
        return self.part_target(0, 2 if is_high else 0, 2)

    def _mask_registers(self, place: int) -> list[str]:
        if place >= len(self.operands) or self.operand(place) == "vcc":
            return self.waves.vcc
        return [] if self.operand(place) == "null" else self.registers(place, len(self.waves.vcc))

    def condition(self, place: int) -> Callable[[], Condition]:
        """A mask with a bit for each lane. Without the operand, it is vcc."""
        names, waves = self._mask_registers(place), self.waves
        never = Condition(np.zeros(self.machine.threads, bool))
        return lambda: waves.lanes_of(names) if names else never

    def condition_target(self, place: int) -> Callable[[Condition], None] | None:
        names, waves = self._mask_registers(place), self.waves
        self.masks += names
        return (lambda condition: waves.write_lanes(names, condition)) if names else None


def then(get: Get, change: Callable[[Value], Value]) -> Get:
    return lambda: change(get())
