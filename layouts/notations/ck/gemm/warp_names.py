"""The warp GEMMs and instructions that CK Tile has a name for."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ....core.errors import LayoutError
from ....core.wording import shape_text
from ....hardware.arch import Arch
from .selectors import EIGHT_BIT, MX_TYPES, accumulator
from .warp import DEFAULT, DOUBLE, QUAD, SINGLE, Impl, NumAccess, Types, WarpGemm

Shape = tuple[int, int, int]
Accesses = tuple[NumAccess, NumAccess]

# How CK Tile's source spells each element type.
TILE_TYPES = {
    "f64": "fp64_t",
    "f32": "float",
    "tf32": "tf32_t",
    "f16": "half_t",
    "bf16": "bf16_t",
    "e4m3": "fp8_t",
    "e5m2": "bf8_t",
    "e2m3": "pk_fp6x16_t",
    "e3m2": "pk_bf6x16_t",
    "e2m1": "pk_fp4_t",
    "s8": "int8_t",
    "u8": "uint8_t",
    "s32": "int32_t",
}
_WORDS = {"e4m3": "fp8", "e5m2": "bf8", "e2m3": "fp6", "e2m1": "fp4", "s8": "i8", "s32": "i32"}
_PAIRS = tuple(product(EIGHT_BIT, repeat=2))
_TRANSPOSED = "TransposedCDistribution"
_MX_SHAPES = ((16, 16, 128), (32, 32, 64))

# Lists of template parameters.
_ONE, _TWO, _TYPES = ("access_a",), ("access_a", "access_b"), ("a", "b")
# The accesses for which the dispatcher's table has an entry.
_PLAIN = ((SINGLE, SINGLE),)
_DOUBLED = (*_PLAIN, (DOUBLE, DOUBLE))
_MIXED = (*_DOUBLED, (DOUBLE, SINGLE), (SINGLE, DOUBLE))
_EQUAL = (*_DOUBLED, (QUAD, QUAD))
_ANY = tuple(product((SINGLE, DOUBLE, QUAD), (SINGLE, DOUBLE, QUAD)))


class AliasArguments(NamedTuple):
    """The template arguments of a named warp GEMM; None where it has its own value."""

    a: str | None = None
    b: str | None = None
    transposed: bool | None = None
    swizzle: int | None = None
    access_a: NumAccess | None = None
    access_b: NumAccess | None = None
    scale16: bool | None = None


class Alias(NamedTuple):
    """A named warp GEMM. Its instruction may depend on the target."""

    name: str
    types: Types
    shape: Shape
    k: int  # The instruction's k, which divides the shape's.
    transposed: bool = False
    swizzle: int | None = None
    parameters: tuple[str, ...] = ()  # The fields of AliasArguments that its template arguments set.
    dispatched: tuple[Accesses, ...] = _PLAIN  # An MFMA's accesses that the dispatcher has.
    family: str = "mfma"
    k_on_gfx950: int | None = None
    only_on_gfx950: bool = False
    accesses_before_gfx950: int = 2  # How many of its access arguments CK passes on there.
    scale16: bool = False

    @property
    def takes_types(self) -> bool:
        return "a" in self.parameters

    @property
    def inputs(self) -> tuple[str, ...]:
        """The types that it takes, if they are its arguments."""
        if self.family == "mfma":
            return MX_TYPES
        return (*EIGHT_BIT, "e2m1") if self.k == 128 else EIGHT_BIT

    def suits(self, arch: Arch) -> bool:
        """Whether it is for the target's kind of matrix unit."""
        if self.family != "wmma":
            return arch.family == "cdna4" if self.only_on_gfx950 else arch.family.startswith("cdna")
        if self.k != 16:
            return arch.family == "gfx1250"
        return arch.family == "rdna4" or (arch.family == "rdna3" and self.types[0] not in EIGHT_BIT)

    def impl(self, arch: Arch, given: AliasArguments) -> Impl:
        a, b, c = given.a or self.types[0], given.b or given.a or self.types[1], self.types[2]
        scale16 = given.scale16 or self.scale16
        if self.takes_types and not {a, b} <= set(self.inputs):
            known = ", ".join(TILE_TYPES[name] for name in self.inputs)
            raise LayoutError(f"{self.name} is known for {known}")
        if scale16 and ("e2m1" in (a, b) or self.shape[0] > 16):
            raise LayoutError("CK's encodings for IsScale16 are known only for 8-bit floats at 16x16x128")
        k = (self.k_on_gfx950 or self.k) if arch.family == "cdna4" else self.k
        gfx11 = self.family == "wmma" and arch.family == "rdna3" and self.suits(arch)
        return Impl(self.family, (a, b, c), *self.shape[:2], k, gfx11, scale16)

    def on(self, arch: Arch, given: AliasArguments) -> WarpGemm:
        if self.only_on_gfx950 and arch.family != "cdna4":
            raise LayoutError(f"CK defines {self.name} only for gfx950, and the target is {arch.name}")
        impl, wmma = self.impl(arch, given), self.family == "wmma"
        if wmma:
            first = given.access_a or DEFAULT
            accesses = first, given.access_b or (DEFAULT if self.takes_types else first)
        else:
            passed = 2 if arch.family == "cdna4" else self.accesses_before_gfx950
            accesses = mfma_accesses(*(given.access_a, given.access_b)[:passed])
        transposed = self.transposed if given.transposed is None else given.transposed
        swizzle = self.swizzle if given.swizzle is None else given.swizzle
        return WarpGemm(impl, self.shape[2] // impl.k, accesses, transposed, swizzle, wmma, self.name)


def mfma_accesses(a: NumAccess | None = None, b: NumAccess | None = None) -> Accesses:
    """An MFMA attribute packs the reads when A and B differ in their number, so that both hold the same k."""
    a = a or SINGLE
    b = b or a
    if a.packed or b.packed:
        raise LayoutError("only a WMMA takes the Packed values of WGAttrNumAccessEnum")
    return a._replace(packed=a != b and a.reads > 1), b._replace(packed=a != b and b.reads > 1)


def _types(a: str, b: str = "") -> Types:
    return a, b or a, accumulator(a)


def _capitals(a: str, shape: Shape) -> str:
    """Such as F16F16F32M32N32K8."""
    return "{0}{0}{1}M{2}N{3}K{4}".format(a.capitalize(), accumulator(a).capitalize(), *shape)


def _underscores(types: Types, shape: Shape) -> str:
    """Such as _f32_32x32x16_fp8_bf8."""
    a, b, d = (_WORDS.get(name, name) for name in types)
    return f"_{d}_{shape_text(shape)}_{a}_{b}"


def _wide(a: str, shape: Shape, k: int) -> Alias:
    return Alias(f"WarpGemmMfma{_capitals(a, shape)}", _types(a), shape, k)


def _narrow(types: Types, shape: Shape, k: int) -> Alias:
    return Alias(f"WarpGemmMfma{_underscores(types, shape)}", types, shape, k)


def _taking(alias: Alias, parameters: tuple[str, ...], dispatched: tuple[Accesses, ...] = _PLAIN) -> Alias:
    return alias._replace(parameters=parameters, dispatched=dispatched)


def _transposed(alias: Alias, suffix: str = "_CTransposed") -> Alias:
    """The form of a warp GEMM that transposes C. It takes one access argument at most."""
    parameters = tuple(name for name in alias.parameters if name != "access_b")
    dispatched = tuple((a, b) for a, b in alias.dispatched if a == b)
    named = alias._replace(name=alias.name + suffix, transposed=True, accesses_before_gfx950=2)
    return _taking(named, parameters, dispatched)


def _swizzled_b(alias: Alias, factor: int = 2) -> Alias:
    return _taking(_transposed(alias, f"SwizzleB{_TRANSPOSED}"), ())._replace(swizzle=factor)


def _wide_floats() -> Iterator[Alias]:
    for a in ("f32", "f64"):
        yield _wide(a, (16, 16, 4), 4)
        yield _taking(_wide(a, (16, 16, 16), 4), _ONE)
    yield _transposed(_taking(_wide("f32", (16, 16, 16), 4), _ONE), _TRANSPOSED)
    yield _taking(_wide("f32", (16, 16, 8), 4), _ONE)
    yield _taking(_wide("f32", (32, 32, 4), 2), _ONE)
    yield _taking(_wide("f32", (32, 32, 8), 2), _ONE, _DOUBLED)
    for shape in ((32, 32, 16), (16, 16, 32)):
        alias = _wide("tf32", shape, shape[2])._replace(only_on_gfx950=True)
        yield _taking(alias, _ONE, _EQUAL)
        yield alias._replace(name=f"{alias.name}Native", dispatched=())


def _sixteen_bit(a: str) -> Iterator[Alias]:
    for m, k in ((32, 8), (16, 16)):
        single = _wide(a, (m, m, k), k)
        double = _taking(_wide(a, (m, m, 2 * k), k), _TWO, _MIXED)._replace(k_on_gfx950=2 * k)
        if (a, m) == ("bf16", 16):
            double = double._replace(accesses_before_gfx950=1)
            longer = _wide(a, (16, 16, 64), 16)._replace(k_on_gfx950=32)
            yield _taking(longer, _TWO, (*_PLAIN, (QUAD, QUAD), (QUAD, SINGLE)))
        for alias in (single, double):
            yield from (alias, _transposed(alias, _TRANSPOSED))
            if m == 32:
                yield _taking(alias, ())._replace(name=f"{alias.name}SwizzleA", swizzle=2, k_on_gfx950=None)
                yield _swizzled_b(alias)
        if m == 16:
            yield _swizzled_b(double, 1)._replace(only_on_gfx950=True, dispatched=())
    yield _wide(a, (4, 64, 16), 4)
    yield _wide(a, (64, 4, 16), 4)


def _eight_bit(a: str, b: str) -> Iterator[Alias]:
    types = _types(a, b)
    large, small = _narrow(types, (32, 32, 16), 16), _narrow(types, (16, 16, 32), 32)
    yield from (large, _transposed(large), small)
    if a == b:
        yield _transposed(small)
    if a == "s8":
        alias = _taking(_narrow(types, (16, 16, 64), 64), _TWO, _ANY)
        yield from (alias, _transposed(alias))
    elif a == b:
        for shape, k in (((16, 16, 64), 32), ((32, 32, 32), 16)):
            twice = _narrow(types, shape, k)
            yield _taking(twice, _TWO, _MIXED)._replace(accesses_before_gfx950=0)
            if k == 32 or a == "e4m3":
                yield _transposed(twice if k == 32 else _taking(twice, _ONE, _DOUBLED))
    elif a == "e4m3":
        yield _narrow(types, (32, 32, 32), 16)


def _mx() -> Iterator[Alias]:
    for shape in _MX_SHAPES:
        name, k = f"WarpGemmMfma_f32_{shape_text(shape)}_f8f6f4", shape[2]
        generic = _taking(Alias(name, _types("e4m3"), shape, k), _TYPES + _TWO, _ANY)
        yield from (generic, _transposed(generic)) if k == 128 else (generic,)
        for pair in _PAIRS:
            alias = _taking(_narrow(_types(*pair), shape, k), _ONE, _EQUAL)
            yield from (alias, _transposed(alias))
    for b in ("e2m1", "e2m3"):
        yield _transposed(_taking(_narrow(_types("e2m1", b), (32, 32, 64), 64), _ONE, _EQUAL))
    fp4 = Alias("WarpGemmMfma_f32_16x16x128_fp4", _types("e2m1"), (16, 16, 128), 128)
    yield _taking(fp4, _ONE, _EQUAL)


def _wmma() -> Iterator[Alias]:
    def named(types: Types, shape: Shape, inputs: str = "", more: tuple[str, ...] = ()) -> Alias:
        suffix = f"_f32_{shape_text(shape)}_{inputs}" if inputs else _underscores(types, shape)
        name, parameters = f"WarpGemmWmma{suffix.replace('fp8', 'f8')}", ("transposed", "access_a", *more)
        return Alias(name, types, shape, shape[2], parameters=parameters, family="wmma")

    for pair in (("f16",), ("bf16",), ("s8",), *_PAIRS):
        yield named(_types(*pair), (16, 16, 16))
    yield named(_types("f32"), (16, 16, 4), "f32")
    for types in (_types("f16"), _types("bf16"), ("bf16", "bf16", "bf16")):
        yield named(types, (16, 16, 32))
    for a in ("s8", "u8"):
        yield named((a, a, "s32"), (16, 16, 64))
    for a, b in _PAIRS:
        for c in ("f32", "f16"):
            yield named((a, b, c), (16, 16, 64), more=("access_b",))
        yield named(_types(a, b), (16, 16, 128))
    yield named(_types("e2m1"), (32, 16, 128), "f4")
    yield named(_types("e2m1"), (32, 32, 128), "f4", ("scale16",))
    for side, scale16 in product((16, 32), (False, True)):
        alias = named(_types("e4m3"), (side, side, 128), "f8f6f4_scale16" if scale16 else "f8f6f4")
        yield alias._replace(parameters=(*_TYPES, "transposed", *_TWO), scale16=scale16)
    yield Alias("WarpGemmWmmaLogicalK32", _types("e4m3"), (16, 16, 32), 32, parameters=("a",), family="wmma")


def _aliases() -> Iterator[Alias]:
    yield from _wide_floats()
    for a in ("f16", "bf16"):
        yield from _sixteen_bit(a)
    for shape in ((32, 32, 16), (16, 16, 32)):
        yield Alias(
            f"WarpGemmSmfmac{_capitals('f16', shape)}", _types("f16"), shape, shape[2], family="smfmac"
        )
    for a, b in (*_PAIRS, ("s8", "s8")):
        yield from _eight_bit(a, b)
    fp8 = Alias("WarpGemmMfmaFp8Fp8F32M32N32K32", _types("e4m3"), (32, 32, 32), 16)
    yield _taking(_swizzled_b(fp8), ("swizzle",), ())
    yield from _mx()
    yield from _wmma()


def _impls() -> Iterator[tuple[str, Impl]]:
    sixteen_bit = ((32, 32, 8), (16, 16, 16), (32, 32, 16), (16, 16, 32), (4, 64, 4), (64, 4, 4))
    wide = (("f64", (16, 16, 4)), ("f32", (16, 16, 4)), ("f32", (32, 32, 2)))
    for a, shape in (*wide, *product(("f16", "bf16"), sixteen_bit)):
        yield f"MfmaImpl{_capitals(a, shape)}", Impl("mfma", _types(a), *shape)
    for shape in ((32, 32, 16), (16, 16, 32)):
        yield f"SmfmacImpl{_capitals('f16', shape)}", Impl("smfmac", _types("f16"), *shape)
        yield f"MfmaImpl{_capitals('f32', shape)}Tf32Gfx950", Impl("mfma", _types("tf32"), *shape)
    for pair, shape in product(_PAIRS, ((32, 32, 16), (16, 16, 32), *_MX_SHAPES)):
        yield f"MfmaImpl{_underscores(_types(*pair), shape)}", Impl("mfma", _types(*pair), *shape)
    for shape in ((32, 32, 16), (16, 16, 32), (32, 32, 32), (16, 16, 64)):
        yield f"MfmaImpl{_underscores(_types('s8'), shape)[:-3]}", Impl("mfma", _types("s8"), *shape)
    yield "MfmaScaleImpl_f32_16x16x128_fp4", Impl("mfma", _types("e2m1"), 16, 16, 128)


ALIASES = {alias.name: alias for alias in _aliases()}
IMPLS = {f"WarpGemmAttribute{name}": impl for name, impl in _impls()}
# The instructions that depend on the target or take types, each with the warp GEMM that wraps it.
IMPLS_OF_ALIASES = {
    name.replace("Wmma", "AttributeWmmaImpl").replace("Mfma", "AttributeMfmaImpl"): alias
    for name, alias in ALIASES.items()
    if name.startswith("WarpGemmWmma_") or name.endswith("f8f6f4")
}
