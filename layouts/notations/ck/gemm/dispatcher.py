"""WarpGemmDispatcher, which CK has twice: as its unified framework's rule, and as a table of entries."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ....core.errors import LayoutError
from ....core.wording import shape_text
from ....hardware.arch import Arch
from .selectors import EIGHT_BIT, MX_TYPES, SUB_BYTE, accumulator
from .warp import ACCESSES, DEFAULT, SINGLE, Impl, NumAccess, Types, WarpGemm
from .warp_names import ALIASES, TILE_TYPES, Alias, AliasArguments, Shape

UNIFIED = "USE_NEW_UNIFIED_FRAMEWORK"  # The macro that chooses between the two.
ACCESS_WORDS = {access: word for word, access in ACCESSES.items()}


class Signature(NamedTuple):
    """WarpGemmDispatcher's arguments."""

    types: Types
    shape: Shape
    transposed: bool
    swizzled: bool = False
    sparse: bool = False
    access_a: NumAccess = DEFAULT
    access_b: NumAccess | None = None  # None: as A's.
    scale16: bool = False
    packed: bool = False  # Only the unified framework reads these last two.
    mx: bool = False

    @property
    def accesses(self) -> tuple[NumAccess, NumAccess]:
        return self.access_a, self.access_b or self.access_a

    def flags(self) -> str:
        on = {
            "TransposeC": self.transposed,
            "SwizzleA": self.swizzled,
            "UseStructuredSparsity": self.sparse,
            "IsScale16": self.scale16,
        }
        words = [word for word, value in on.items() if value]
        if not set(self.accesses) <= {DEFAULT, SINGLE}:
            accesses = dict.fromkeys(ACCESS_WORDS[access] for access in self.accesses)
            words.append(f"{'/'.join(accesses)} access")
        return " + ".join(words) or "no flag"


def dispatch(arch: Arch, signature: Signature, unified: bool) -> WarpGemm:
    """What the rule does not cover, such as a sparse or multi-block instruction, comes from the table."""
    ruled = _by_rule(arch, signature) if unified else None
    listed = _from_table(arch, signature)
    if ruled is not None and ruled != listed:  # Where they agree, the table's has a name.
        return ruled
    if listed is None:
        raise LayoutError(_no_entry(arch, signature))
    return listed


def _widest(arch: Arch, signature: Signature) -> Impl | None:
    """The target's instruction with the largest k that divides the tile's."""
    (a, b, c), (m, n, k) = signature.types, signature.shape
    family = "mfma" if arch.family.startswith("cdna") else "wmma"
    if m != n or m not in ((16, 32) if family == "mfma" else (16,)) or c != accumulator(a):
        return None
    mx = signature.mx or not {a, b}.isdisjoint(SUB_BYTE)
    if k < 1 or k & (k - 1) or (mx and (family == "wmma" or not {a, b} <= set(MX_TYPES))):
        return None
    if family == "wmma":
        steps = [16] if a == b or {a, b} <= set(EIGHT_BIT) else []
    else:
        steps = [64 // m * per_lane for per_lane in ((32,) if mx else (16, 8, 4, 2, 1))]
    impls = (Impl(family, signature.types, m, n, step, arch.family == "rdna3") for step in steps if step <= k)
    return next((impl for impl in impls if impl.wanted.on(arch)), None)


def _by_rule(arch: Arch, signature: Signature) -> WarpGemm | None:
    impl = _widest(arch, signature)
    if impl is None or signature.sparse or signature.scale16:
        return None
    if signature.swizzled and (impl.family == "wmma" or impl.constants["kCM0PerLane"] % 2):
        return None
    # Beside a narrower type, an 8-bit input must follow the instruction's own two runs of k.
    eight_bit = [name in EIGHT_BIT for name in impl.types[:2]]
    fewest = [2 if one and not all(eight_bit) else 1 for one in eight_bit]
    reads = [max(access.reads, least) for access, least in zip(signature.accesses, fewest, strict=True)]
    if any(access.packed for access in signature.accesses) or any(impl.k_per_lane % count for count in reads):
        return None
    a = NumAccess(reads[0], signature.packed and reads[0] > 1 and not signature.swizzled)
    b = NumAccess(reads[1], signature.packed and reads[1] > 1)
    iterations, swizzle = signature.shape[2] // impl.k, 2 if signature.swizzled else None
    return WarpGemm(impl, iterations, (a, b), signature.transposed, swizzle)


def _from_table(arch: Arch, signature: Signature) -> WarpGemm | None:
    for alias in ALIASES.values():
        if alias.shape == signature.shape and alias.suits(arch) and (given := _arguments(alias, signature)):
            return alias.on(arch, given)
    return None


def _arguments(alias: Alias, signature: Signature) -> AliasArguments | None:
    """What the table passes to a named warp GEMM, if that is its entry for the signature."""
    (a, b, c), (access_a, access_b) = signature.types, signature.accesses
    if alias.takes_types:
        fits = c == "f32" and {a, b} <= set(alias.inputs) and (a == b or "b" in alias.parameters)
    else:
        fits = signature.types == alias.types
    if not fits or (signature.swizzled, signature.sparse) != (bool(alias.swizzle), alias.family == "smfmac"):
        return None
    given = AliasArguments(a, b, signature.transposed, None, access_a, access_b, signature.scale16)
    if alias.family != "wmma":
        accesses = (SINGLE, SINGLE) if access_a == access_b == DEFAULT else signature.accesses
        # The f8f6f4 MFMAs ignore IsScale16.
        fits = signature.transposed == alias.transposed and (alias.takes_types or not signature.scale16)
        given = given._replace(access_a=accesses[0], access_b=accesses[1], scale16=False)
        return given if fits and accesses in alias.dispatched else None
    if signature.scale16 != alias.scale16 and "scale16" not in alias.parameters:
        return None
    if access_a != access_b and "access_b" not in alias.parameters:
        return None
    if "transposed" not in alias.parameters and (signature.transposed or access_a != DEFAULT):
        return None
    return given._replace(access_a=DEFAULT, access_b=DEFAULT) if c == "s32" else given


def entries(arch: Arch) -> Iterator[Signature]:
    """The table's entries for a target, with only the default access where any will do."""
    for alias in ALIASES.values():
        if not alias.suits(arch) or alias.scale16:
            continue
        a, b, c = alias.types
        pairs = product(alias.inputs, alias.inputs) if alias.takes_types else [(a, b)]
        swizzled, sparse = bool(alias.swizzle), alias.family == "smfmac"
        either_way = "transposed" in alias.parameters and alias.shape[0] == alias.shape[1]
        ways = (False, True) if either_way else (alias.transposed,)
        for pair, transposed, (access_a, access_b) in product(pairs, ways, alias.dispatched):
            signature = Signature((*pair, c), alias.shape, transposed, swizzled, sparse)
            if (access_a, access_b) != (SINGLE, SINGLE):
                signature = signature._replace(access_a=access_a, access_b=access_b)
            if _arguments(alias, signature):
                yield signature


def _no_entry(arch: Arch, signature: Signature) -> str:
    def spelled(types: Types) -> str:
        return f"<{', '.join(TILE_TYPES.get(name, name) for name in types)}>"

    table, shape = list(entries(arch)), shape_text(signature.shape)
    if not table:
        return f"WarpGemmDispatcher is for AMD's matrix units, and {arch.name} has none; try gfx942"
    same_types = [other for other in table if other.types == signature.types]
    if same_shape := [other.flags() for other in same_types if other.shape == signature.shape]:
        problem, known = f"{spelled(signature.types)} at {shape} with {signature.flags()}", same_shape
    elif same_types:
        problem = f"{spelled(signature.types)} at {shape}"
        known = [shape_text(shape) for shape in sorted(other.shape for other in same_types)]
    else:
        problem, known = spelled(signature.types), [spelled(other.types) for other in table]
    return (
        f"on {arch.name}, WarpGemmDispatcher has no entry for {problem}; "
        f"it has {', '.join(dict.fromkeys(known))}"
    )
