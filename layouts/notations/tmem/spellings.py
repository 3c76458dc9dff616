"""tcgen05 instructions as PTX, CuTe and its Python DSL spell them, and our own `tmem(...)`."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, NamedTuple

from ...core.arguments import word_among
from ...core.dtypes import dtype_named
from ...core.errors import LayoutError, MissingOption, MissingSymbols, Need
from ...core.wording import either, quoted
from ...evaluation.defines import Defines
from ...hardware.tmem.geometry import ARCH
from ...hardware.tmem.instruction_descriptor import InstructionDescriptor, decode_instruction
from ...hardware.tmem.placement import Placement
from ...hardware.tmem.placing import place
from ...hardware.tmem.shapes import FP4_KINDS, KINDS, Mma, legal_ks, legal_ns
from ...hardware.tmem.transfer import SHAPES, SPLIT, Transfer

OFFSET = "immHalfSplitoff"
# Only D's address is in brackets.
SHARED_A = re.compile(r'[\s"\\]*+\[[^\[\]]*+\][\s"\\]*+,[\s"\\]*+(?!f")[%${\w]')
_CUTE_COPY = re.compile(r"sm100_tmem_(load|store)_(\d{1,3})dp(\d{1,3})b(\d{1,3})x(_16b)?")
_DSL_COPY = re.compile(r"(ld|st)(\d\w{4,8})op")
_CUTE_MMA = re.compile(
    r"sm100_mma_(f16bf16|tf32|s8|f8f6f4|mxf8f6f4|mxf4nvf4|mxf4)((?:_(?:2x1sm|ss|ts|sparse))+)"
)
_CUTE_KINDS = {"f16bf16": "f16", "s8": "i8", "mxf4": "mxf4nvf4"}
_INTEGER = r"0x[0-9a-f]{1,8}|0|[1-9][0-9]{0,8}"  # In PTX, a leading 0 means octal.
_MMA_WORD = re.compile(r"ws|sp|block_scale|block(16|32)|ashift|(cta_group|kind|scale_vec|collector)::[\w:]+")
_POSITIONAL = ("role", "shape", "dtype", "cta_group")
_PLACEMENT_KEYS = (*_POSITIONAL, "ws", "mma_shape", "interleaved", "lane", "fp4_padded", "scale_id")


def _integer(word: str) -> int:
    return int(word, 16 if word.startswith("0x") else 10)


def _half_split(rest: str, defines: Defines) -> int | None:
    """The immediate after the address, or a bare number after the name."""
    found = re.search(r'\][\s"]*+,[\s"]*+([^\s,;"{)]+)', rest) or re.match(
        r"[ \t,]++(-?\w+)[ \t]*+(?:$|\n|split)", rest
    )
    word = str(defines.raw(OFFSET)) if OFFSET in defines else found and found[1]
    if word is None:
        return None
    if re.fullmatch(_INTEGER, word):
        return _integer(word)
    if OFFSET in defines or word[0] in "-0123456789":
        raise LayoutError(f"the half-split offset is a number of columns, not {quoted(word)}")
    raise MissingSymbols([Need(OFFSET, why="the columns between the two halves of 16x32bx2")])


def read_transfer(name: str, rest: str, defines: Defines) -> Transfer:
    """`rest` is the text that follows the name in its statement. Both are in lower case."""
    if cute := _CUTE_COPY.fullmatch(name):
        shape = f"{cute[2]}x{cute[3]}b".replace("16x32b", SPLIT)
        return Transfer("ld" if cute[1] == "load" else "st", shape, int(cute[4]), bool(cute[5]))
    if dsl := _DSL_COPY.fullmatch(name):
        call = re.match(r"\(\s*+[\w.=]*?repetition(?:\.x|\()(\d{1,3})\b\)?\s*+(?:,([^()]*))?\)", rest)
        packing = ((call and call[2]) or "").strip(" \n,")
        if call is None or not re.fullmatch(r"|(\w++\s*+=\s*+)?[\w.]*(none|pack_\w+)", packing):
            raise LayoutError("give the repetition and any packing as literals, such as Repetition.x32")
        return Transfer(dsl[1], dsl[2], int(call[1]), "pack_" in packing)
    if not name.startswith(("tcgen05.ld", "tcgen05.st")):
        raise LayoutError(f"{quoted(name)} is not one of CuTe's copies, such as SM100_TMEM_LOAD_32dp32b8x")
    _, op, *words = name.split(".")
    packing = "pack::16b" if op == "ld" else "unpack::16b"
    shapes = [word for word in words if re.fullmatch(r"\d+x\d+b\w*", word)]
    counts = [word for word in words if re.fullmatch(r"x[0-9]{1,9}", word)]
    for word in words:
        if word not in ("sync", "aligned", "b32", packing, *shapes, *counts):
            raise LayoutError(
                f"tcgen05.{op} with .{word[:40]} is not known; it takes a shape, .xN and .{packing}"
            )
    if len(shapes) != 1 or len(counts) != 1:
        raise LayoutError(f"tcgen05.{op} needs one shape ({either(SHAPES)}) and one count, as in .32x32b.x8")
    half_split = _half_split(rest, defines) if shapes[0] == SPLIT else None
    return Transfer(op, shapes[0], int(counts[0][1:]), packing in words, half_split)


class WrittenMma(NamedTuple):
    """As much of a tcgen05.mma as its text says."""

    kind: str
    cta_group: int
    ws: bool
    sparse: bool
    sizes: tuple[int, ...] = ()  # M and N, and perhaps K.
    a_dtype: str | None = None
    d_dtype: str | None = None
    block: int | None = None  # Elements along K that share a scale.
    shared_a: bool = False  # The text gives A by a descriptor, not by an address in tensor memory.
    scale_dtype: str | None = None
    descriptor: InstructionDescriptor | None = None

    @property
    def operands(self) -> tuple[str, ...]:
        scaled = bool(KINDS[self.kind].scales)
        present = {"D": True, "A": not self.shared_a, "sfa": scaled, "sfb": scaled, "index": self.sparse}
        return tuple(operand for operand, is_present in present.items() if is_present)

    def mma(self, operand: str = "D", shape: tuple[int, ...] | None = None) -> Mma:
        """Where the text has no sizes, the operand's `shape` gives those that matter."""
        sizes = self.sizes
        if not sizes and shape and len(shape) == 2:
            widest = legal_ns(self.kind, self.cta_group, self.ws, self.sparse)[-1]
            sizes = {"D": shape, "sfb": (128 * self.cta_group, shape[0])}.get(operand, (shape[0], widest))
        if not sizes:
            problem = (
                "M and N are in the descriptor; write m128n256 or idesc=0x... after the name, or give a shape"
            )
            raise MissingOption(problem, "shape")
        ks = legal_ks(self.kind, self.sparse)
        mma = Mma(self.kind, sizes[0], sizes[1], self.cta_group, self.ws, self.sparse)
        if sizes[2:] and sizes[2] not in ks:
            raise LayoutError(f"{mma.opcode} has K = {either(ks)}, not {sizes[2]}")
        return replace(mma, k_size=ks.index(sizes[2])) if sizes[2:] else mma

    def placement(self, mma: Mma, operand: str, arch: str = ARCH) -> Placement:
        kind, form = KINDS[self.kind], (mma.cta_group, mma.ws)
        if mma.sparse and (operand == "A" or (mma.cta_group, mma.m) == (2, 128)):
            raise LayoutError(f"no vendor's table shows where {operand} of this sparse MMA lives")
        if operand == "D":
            return place("accumulator", (mma.m, mma.n), self.d_dtype or kind.outputs[0], *form)
        a_dtype, dense_fp4 = self.a_dtype or kind.inputs[0], self.kind in FP4_KINDS
        whole_steps = operand == "A" and mma.k != 96 and (dense_fp4 or a_dtype in ("e4m3", "e5m2"))
        if mma.k_size and not whole_steps:
            raise LayoutError(f"no vendor's table shows where {operand} lives when K = {mma.k}")
        if operand == "A":
            padded = not dense_fp4 if a_dtype == "e2m1" else None
            return place("a", (mma.m, mma.k), a_dtype, *form, fp4_padded=padded)
        if operand == "index":
            chunk = 2 if self.kind == "tf32" else 8 if dense_fp4 and arch != "sm_107" else 4
            return place("metadata", (mma.m, mma.k // chunk), a_dtype, *form)
        return self._scales(mma, operand)

    def _scales(self, mma: Mma, operand: str) -> Placement:
        """A sparse MMA has as many as a dense one, each for twice the K."""
        kind, descriptor = KINDS[self.kind], self.descriptor
        if self.block is None and len(kind.blocks) > 1:
            raise LayoutError(f"kind {self.kind} needs its scales' size: add .block16 or .block32")
        if operand == "sfa" and descriptor and descriptor.sfa_layout:
            raise LayoutError("no vendor's table shows A's scales over 128 lanes (bit 26 of the descriptor)")
        count, first = kind.k // (self.block or kind.blocks[0]), getattr(descriptor, f"{operand}_id", 0)
        if first % count:
            raise LayoutError(f"this MMA reads {count} scales of a row, so {operand}_id cannot be {first}")
        rows, mma_shape = (mma.m, None) if operand == "sfa" else (mma.n, (mma.m, mma.n))
        return place(
            operand, (rows, count), self.scale_dtype, mma.cta_group, mma_shape=mma_shape, scale_id=first
        )


def _cute_mma(name: str, rest: str) -> WrittenMma:
    if (found := _CUTE_MMA.fullmatch(name)) is None:
        raise LayoutError(
            f"{quoted(name)} is not a known MMA atom; try SM100_MMA_F16BF16_SS<..., 128, 256, ...>"
        )
    listed = re.match(r"\s*+<([^<>]*)>", rest)
    words = [word.strip() for word in listed[1].split(",")] if listed else []
    kind = _CUTE_KINDS.get(found[1], found[1])
    first = 4 if KINDS[kind].scales else 3  # After the types of A, B, C and any scales.
    numbers = [int(word) if re.fullmatch("[0-9]{1,9}", word) else 0 for word in words[first : first + 3]]
    a, _, d, scale = [
        dtype.name if dtype else None for dtype in map(dtype_named, [*words, "", "", "", ""][:4])
    ]
    sizes = tuple(numbers[:2]) if len(numbers) > 1 and all(numbers[:2]) else ()
    sparse = "sparse" in found[2]
    blocks = {32: 16, 64: 32} if sparse else {16: 16, 32: 32}  # CuTe's vector size counts the zeros too.
    block = blocks.get(numbers[2]) if kind == "mxf4nvf4" and numbers[2:] else None
    form = (1 + ("2x1sm" in found[2]), False, sparse)
    return WrittenMma(kind, *form, sizes, a, d, block, shared_a="_ss" in found[2], scale_dtype=scale)


def _block(kind: str, words: list[str]) -> int | None:
    blocks = {f"block{size}": size for size in KINDS[kind].blocks}
    blocks |= {f"scale_vec::{KINDS[kind].k // size}x": size for size in KINDS[kind].blocks}
    given = [word for word in words if word.startswith(("block1", "block3", "scale_vec"))]
    if not blocks and (given or "block_scale" in words):
        raise LayoutError(f"kind {kind} takes no scales; the block-scaled kinds start with mx")
    return blocks[word_among(given[0], f"the scales' size under kind {kind}", blocks)] if given else None


def read_mma(name: str, rest: str) -> WrittenMma:
    if name.startswith("sm100_"):
        return _cute_mma(name, rest)
    sized = re.compile(r"\bm([0-9]{1,9})n([0-9]{1,9})(?:k([0-9]{1,9}))?")
    words = name.split(".")[2:]
    for word in words:
        if not _MMA_WORD.fullmatch(word) and not sized.fullmatch(word):
            raise LayoutError(f"tcgen05.mma has no qualifier .{word[:40]}")
    values = dict(word.split("::", 1) for word in words if "::" in word)
    if "kind" not in values or "cta_group" not in values:
        raise LayoutError("tcgen05.mma needs its group and kind, as in tcgen05.mma.cta_group::1.kind::f16")
    kind = word_among(values["kind"], "kind", KINDS)
    cta_group = word_among(values["cta_group"], "cta_group", "12")
    written = WrittenMma(kind, int(cta_group), "ws" in words, "sp" in words, block=_block(kind, words))
    written = written._replace(shared_a=bool(SHARED_A.match(rest)))
    found = sized.search(name) or sized.search(rest.partition("\n")[0])
    stated = tuple(int(size) for size in found.groups() if size) if found else ()
    if found := re.search(r"idesc\s*+=\s*+(\w+)", rest):
        descriptor = decode_instruction(found[1], kind)
        if descriptor.sparse != written.sparse:
            raise LayoutError("the descriptor's sparse bit and the opcode's .sp must agree")
        sizes = (descriptor.m, descriptor.n, descriptor.mma(written.cta_group, written.ws).k)
        if stated != sizes[: len(stated)]:
            own, other = ("".join(map("{}{}".format, "mnk", one)) for one in (sizes[: len(stated)], stated))
            raise LayoutError(f"the descriptor is for {own}, not {other}; leave one out")
        return written._replace(
            sizes=sizes,
            a_dtype=descriptor.a_dtype,
            d_dtype=descriptor.d_dtype,
            scale_dtype=descriptor.scale_dtype,
            descriptor=descriptor,
        )
    return written._replace(sizes=stated)


def read_placement(rest: str) -> Placement:
    """From the brackets of `tmem(accumulator, 64x128, f32, lane=16)`."""
    if (found := re.match(r"\s*+\(([^()]*)\)", rest)) is None:
        raise LayoutError("write a buffer as tmem(accumulator, 128x256, f32, cta_group=1)")
    given: dict[str, Any] = {}
    for index, word in enumerate(found[1].split(",")):
        key, _, value = (part.strip(" \t\n'\"") for part in word.rpartition("="))
        key = word_among(key or _POSITIONAL[min(index, 3)], "an option of tmem", _PLACEMENT_KEYS)
        if key in given:
            raise LayoutError(f"{key} is given twice; a shape is written 128x256")
        is_number = re.fullmatch("[0-9]{1,9}", value)
        given[key] = int(value) if is_number else {"true": True, "false": False}.get(value, value)
    if not {"role", "shape"} <= set(given):
        raise LayoutError("tmem needs a role and a shape, as in tmem(accumulator, 128x256)")
    return place(**given)
