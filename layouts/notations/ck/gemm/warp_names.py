"""Which warp GEMMs CK Tile has a name for, and which of them WarpGemmDispatcher gives (CK 1.2)."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ....core.arch import Arch
from ....core.errors import LayoutError
from ....core.wording import shape_text
from ....instructions.selectors import EIGHT_BIT, accumulator
from .warp import Impl, WarpGemm

Types = tuple[str, str, str]
Shape = tuple[int, int, int]

ACCESSES = {"Single": 1, "Double": 2, "Quad": 4}
# How CK Tile's source spells each element type.
TILE_TYPES = {
    "f32": "float",
    "f16": "half_t",
    "bf16": "bf16_t",
    "e4m3": "fp8_t",
    "e5m2": "bf8_t",
    "e2m1": "pk_fp4_t",
    "s8": "int8_t",
    "s32": "int32_t",
}
_WORDS = {"e4m3": "fp8", "e5m2": "bf8", "s8": "i8", "s32": "i32"}
_PAIRS = tuple(product(EIGHT_BIT, repeat=2))
_TRANSPOSED = "TransposedCDistribution"


class Alias(NamedTuple):
    """A named warp GEMM. Its instruction may depend on the target."""

    name: str
    types: Types
    shape: Shape
    k: int  # Of the instruction.
    transposed: bool = False
    swizzle: int | None = None
    parameter: str = ""  # The field of WarpGemm that its one template argument sets.
    dispatched: tuple[int, ...] = (1,)  # The numbers of accesses for which the dispatcher gives it.
    family: str = "mfma"
    whole_on_gfx950: bool = False  # There one instruction covers its k.
    only_on_gfx950: bool = False

    def on(self, arch: Arch, argument: int | None = None) -> WarpGemm:
        m, n, k = self.shape
        if self.only_on_gfx950 and arch.family != "cdna4":
            raise LayoutError(f"CK defines {self.name} only for gfx950, and the target is {arch.name}")
        step = k if self.whole_on_gfx950 and arch.family == "cdna4" else self.k
        impl = (
            wmma_impl(self.types, arch)
            if self.family == "wmma"
            else Impl(self.family, self.types, m, n, step)
        )
        given = {} if argument is None else {self.parameter: argument}
        return WarpGemm(
            impl,
            k // step,
            given.get("accesses", 1),
            bool(given.get("transposed", self.transposed)),
            given.get("swizzle", self.swizzle),
            self.name,
        )


def wmma_impl(types: Types, arch: Arch) -> Impl:
    """CK takes gfx12's map for 8-bit floats, and on every target but gfx11."""
    return Impl("wmma", types, 16, 16, 16, gfx11=arch.family == "rdna3" and types[0] not in EIGHT_BIT)


def _types(a: str, b: str = "") -> Types:
    return a, b or a, accumulator(a)


def _capitals(a: str, shape: Shape) -> str:
    """Such as F16F16F32M32N32K8."""
    return "{0}{0}F32M{1}N{2}K{3}".format(a.capitalize(), *shape)


def _underscores(types: Types, shape: Shape) -> str:
    """Such as _f32_32x32x16_fp8_bf8."""
    a, b, d = (_WORDS.get(name, name) for name in types)
    return f"_{d}_{shape_text(shape)}_{a}_{b}"


def _wide(a: str, shape: Shape, k: int) -> Alias:
    return Alias(f"WarpGemmMfma{_capitals(a, shape)}", _types(a), shape, k)


def _narrow(types: Types, shape: Shape, k: int) -> Alias:
    return Alias(f"WarpGemmMfma{_underscores(types, shape)}", types, shape, k)


def _both_ways(alias: Alias, suffix: str) -> tuple[Alias, Alias]:
    return alias, alias._replace(name=alias.name + suffix, transposed=True)


def _swizzled_b(alias: Alias, factor: int = 2) -> Alias:
    name = f"{alias.name}SwizzleB{_TRANSPOSED}"
    return alias._replace(name=name, transposed=True, swizzle=factor, parameter="", dispatched=(1,))


def _sixteen_bit(a: str) -> Iterator[Alias]:
    for m, k in ((32, 8), (16, 16)):
        single = _wide(a, (m, m, k), k)
        double = _wide(a, (m, m, 2 * k), k)._replace(whole_on_gfx950=True)
        yield from _both_ways(single, _TRANSPOSED)
        yield from _both_ways(double._replace(parameter="accesses", dispatched=(1, 2)), _TRANSPOSED)
        if m == 16:
            yield _swizzled_b(double, 1)._replace(only_on_gfx950=True, dispatched=())
            continue
        for alias in (single, double):
            yield alias._replace(name=f"{alias.name}SwizzleA", swizzle=2, whole_on_gfx950=False)
            yield _swizzled_b(alias)
    yield _wide(a, (4, 64, 16), 4)
    yield _wide(a, (64, 4, 16), 4)


def _eight_bit(a: str, b: str) -> Iterator[Alias]:
    types = _types(a, b)
    yield from _both_ways(_narrow(types, (32, 32, 16), 16), "_CTransposed")
    if a == b:
        yield from _both_ways(_narrow(types, (16, 16, 32), 32), "_CTransposed")
    elif a == "e4m3":
        yield _narrow(types, (16, 16, 32), 32)
    if a not in EIGHT_BIT:
        return
    if a == b:
        yield _narrow(types, (16, 16, 64), 32)
    if a == b or a == "e4m3":
        yield _narrow(types, (32, 32, 32), 16)
    small, transposed = _both_ways(_narrow(types, (16, 16, 128), 128), "_CTransposed")
    for alias in (small, _narrow(types, (32, 32, 64), 64)):
        yield alias._replace(parameter="accesses", dispatched=(1, 4))
    yield transposed._replace(parameter="accesses")


def _aliases() -> Iterator[Alias]:
    yield _wide("f32", (16, 16, 4), 4)
    yield from _both_ways(_wide("f32", (16, 16, 16), 4)._replace(parameter="accesses"), _TRANSPOSED)
    for a in ("f16", "bf16"):
        yield from _sixteen_bit(a)
    for shape in ((32, 32, 16), (16, 16, 32)):
        yield Alias(
            f"WarpGemmSmfmac{_capitals('f16', shape)}", _types("f16"), shape, shape[2], family="smfmac"
        )
    for a, b in (*_PAIRS, ("s8", "s8")):
        yield from _eight_bit(a, b)
    fp8 = Alias("WarpGemmMfmaFp8Fp8F32M32N32K32", _types("e4m3"), (32, 32, 32), 16)
    yield _swizzled_b(fp8)._replace(parameter="swizzle", dispatched=())
    fp4 = Alias("WarpGemmMfma_f32_16x16x128_fp4", _types("e2m1"), (16, 16, 128), 128)
    yield fp4._replace(parameter="accesses", dispatched=(1, 4))
    for pair in (("f16",), ("bf16",), ("s8",), *_PAIRS):
        name = "WarpGemmWmma" + _underscores(_types(*pair), (16, 16, 16)).replace("fp8", "f8")
        yield Alias(name, _types(*pair), (16, 16, 16), 16, parameter="transposed", family="wmma")


def _impls() -> Iterator[tuple[str, Impl]]:
    sixteen_bit = ((32, 32, 8), (16, 16, 16), (32, 32, 16), (16, 16, 32), (4, 64, 4), (64, 4, 4))
    for a, shape in (*product(["f32"], ((16, 16, 4), (32, 32, 2))), *product(("f16", "bf16"), sixteen_bit)):
        yield f"MfmaImpl{_capitals(a, shape)}", Impl("mfma", _types(a), *shape)
    for shape in ((32, 32, 16), (16, 16, 32)):
        yield f"SmfmacImpl{_capitals('f16', shape)}", Impl("smfmac", _types("f16"), *shape)
    for pair, shape in product(_PAIRS, ((32, 32, 16), (16, 16, 32), (32, 32, 64), (16, 16, 128))):
        yield f"MfmaImpl{_underscores(_types(*pair), shape)}", Impl("mfma", _types(*pair), *shape)
    for shape in ((32, 32, 16), (16, 16, 32), (32, 32, 32), (16, 16, 64)):
        yield f"MfmaImpl{_underscores(_types('s8'), shape)[:-3]}", Impl("mfma", _types("s8"), *shape)
    yield "MfmaScaleImpl_f32_16x16x128_fp4", Impl("mfma", _types("e2m1"), 16, 16, 128)


ALIASES = {alias.name: alias for alias in _aliases()}
IMPLS = {f"WarpGemmAttribute{name}": impl for name, impl in _impls()}


class Signature(NamedTuple):
    """WarpGemmDispatcher's arguments."""

    types: Types
    shape: Shape
    transposed: bool
    swizzled: bool = False
    sparse: bool = False
    accesses: int = 1

    def flags(self) -> str:
        access = next((word for word, count in ACCESSES.items() if count == self.accesses), self.accesses)
        on = {"TransposeC": self.transposed, "SwizzleA": self.swizzled, "UseStructuredSparsity": self.sparse}
        words = [word for word, value in on.items() if value] + [f"{access} access"] * (self.accesses != 1)
        return " + ".join(words) or "no flag"


def dispatched(arch: Arch) -> dict[Signature, tuple[Alias, int | None]]:
    """Every specialisation of the dispatcher for a target: the alias, and its template argument."""
    table: dict[Signature, tuple[Alias, int | None]] = {}
    for alias in ALIASES.values():
        signature = Signature(
            alias.types, alias.shape, alias.transposed, bool(alias.swizzle), alias.family == "smfmac"
        )
        if alias.family != "wmma":
            for accesses in alias.dispatched:
                table[signature._replace(accesses=accesses)] = alias, accesses if alias.parameter else None
        elif signature not in table or not arch.family.startswith(
            "cdna"
        ):  # On RDNA it takes the MFMA's place.
            table |= {signature._replace(transposed=flag): (alias, flag) for flag in (False, True)}
    return table


def dispatch(arch: Arch, signature: Signature) -> tuple[Alias, int | None]:
    table = dispatched(arch)
    if signature in table:
        return table[signature]

    def spelled(types: Types) -> str:
        return f"<{', '.join(TILE_TYPES.get(name, name) for name in types)}>"

    shape = shape_text(signature.shape)
    same_types = [other for other in table if other.types == signature.types]
    if same_shape := [other.flags() for other in same_types if other.shape == signature.shape]:
        problem, known = f"{spelled(signature.types)} at {shape} with {signature.flags()}", same_shape
    elif same_types:
        problem = f"{spelled(signature.types)} at {shape}"
        known = [shape_text(other.shape) for other in sorted(same_types)]
    else:
        problem, known = spelled(signature.types), [spelled(other.types) for other in table]
    raise LayoutError(
        f"WarpGemmDispatcher has no entry for {problem}; it has {', '.join(dict.fromkeys(known))}"
    )
