"""From any spelling of a name to the records that it means."""

from __future__ import annotations

import re
from collections.abc import Hashable
from functools import cache

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError
from .amd_table import BUILTIN, amd_instructions
from .instruction import SHARED_A_OPERANDS, Instruction
from .nvidia_table import nvidia_instructions

PTX_OPCODES = ("mma", "wgmma", "ldmatrix", "stmatrix")
_PTX_TYPE = re.compile(r"bf16|tf32|[fsub]\d+|u?e\dm\d|b\dx16(_p\d+)?")
_PTX_IMPLIED = {"sync", "aligned", "mma_async", "shared", "shared::cta", "block_scale"}
_DEFAULT_SCALES = {"kind::mxf8f6f4": "scale_vec::1x", "kind::mxf4": "scale_vec::2x"}
_ATOM = re.compile(
    r"(?:sm(\d+)(?:_|::))?(?:\w+::)*(?:sm\d+_|g?mma_)?((?:sparse_)?\d+x\d+x\d+_\w+|\w+_(?:ld|st)sm_[nt])"
)


@cache
def _amd_index() -> dict[str, list[Instruction]]:
    index: dict[str, list[Instruction]] = {}
    for instruction in amd_instructions():
        builtin = instruction.builtin.removeprefix(BUILTIN)
        spellings = {instruction.name, instruction.name.removeprefix("v_")}
        if instruction.a != "f8f6f4" or instruction.scaled or instruction.family != "mfma":
            spellings |= {BUILTIN + builtin, builtin}
            if instruction.family == "mfma":
                spellings.add(f"v_{builtin}")  # The assembler still takes the spelling from before CDNA3.
        for spelling in spellings:
            index.setdefault(spelling, []).append(instruction)
    return index


def _amd(name: str) -> list[Instruction]:
    if name.startswith(("llvm.amdgcn.", "rocdl.")):
        name = name.removeprefix("llvm.amdgcn.").removeprefix("rocdl.")
        name = re.sub(r"(\.v\d+\w+)+$", "", name).replace(".", "_")
    name = re.sub(r"_e64$|_tied(?=_w\d\d$)", "", name)
    return _amd_index().get(re.sub(r"_v4b?f16$", "_v4i16", name), [])


def _ptx_key(name: str) -> Hashable:
    """What is left of a name when the order of its qualifiers, and those that say nothing, are dropped."""
    opcode, *words = name.lower().split(".")
    types = tuple(word for word in words if _PTX_TYPE.fullmatch(word))
    orders = tuple(word for word in words if word in ("row", "col"))
    flags = {word for word in words if word not in (*types, *orders)} - _PTX_IMPLIED
    if "sp" in flags and opcode == "mma" and not any(flag.startswith("kind::") for flag in flags):
        flags = flags - {"sp"} | {"sp::ordered_metadata"}
    if "f64" in types:
        flags -= {"rn", "rz", "rm", "rp"}
    if "b1" in types:
        flags.discard("popc")
    if types[:1] == ("s32",) and "b1" not in types:
        flags.discard("satfinite")
    if not any(flag.startswith("scale_vec") for flag in flags):
        flags |= {_DEFAULT_SCALES[flag] for flag in flags if flag in _DEFAULT_SCALES}
    if opcode == "mma" and not orders and not ("m8n8k4" in flags and "f16" in types):
        orders = ("row", "col")
    if opcode.endswith("matrix") and types in ((), ("b16",)):
        types, flags = ("b16",), flags if any(re.match(r"m\d", flag) for flag in flags) else flags | {"m8n8"}
    return opcode, types, orders, frozenset(flags)


@cache
def _ptx_index(opcode: str) -> dict[Hashable, Instruction]:
    return {_ptx_key(instruction.name): instruction for instruction in nvidia_instructions(opcode)}


def _ptx(name: str) -> list[Instruction]:
    found = _ptx_index(name.partition(".")[0]).get(_ptx_key(name))
    unscaled = found and "block_scale" in name and not found.scaled
    return [found] if found and not unscaled else []


def _atom_key(name: str) -> str:
    """An atom without its namespaces, and without the arguments that change no map."""
    head, _, arguments = name.lower().replace("cute::", "").partition("<")
    found = _ATOM.fullmatch(head.strip())
    if not found:
        return ""
    key = ("sparse_" if "sparse::gmma" in head else "") + found[2].replace("_ss", "_rs")
    if re.search(r"_s32[su][48]", key):
        key = key.removesuffix("_saturate")
    if re.search(r"\d_tn(_vs)?$", key) and found[1] == "120":
        for argument in arguments.rstrip("> ").split(","):
            word = re.sub(r"^(?:_|int<)(?=\d)", "", argument.strip())
            key += f",{dtype_named(word) or word}"
    return key


@cache
def _atom_index(opcode: str) -> dict[str, Instruction]:
    return {_atom_key(found.cute): found for found in nvidia_instructions(opcode) if found.cute}


def _atom(name: str) -> list[Instruction]:
    key = _atom_key(name)
    if shuffled := re.fullmatch(r"u8x(8|16)_ldsm_t", key):
        plain = f"ldmatrix.sync.aligned.m16n16.x{int(shuffled[1]) // 8}.trans.shared.b8"
        raise LayoutError(
            f"the atom SM100_U8x{shuffled[1]}_LDSM_T shuffles bytes after its load, so its map is not "
            f"an instruction's; the load alone is {plain}"
        )
    opcode = (
        "ldmatrix" if "ldsm" in key else "stmatrix" if "stsm" in key else "wgmma" if "_rs" in key else "mma"
    )
    found = _atom_index(opcode).get(key)
    filed_under = re.match(r"(?:cute::)?sm(\d+)", name)
    if not found or (filed_under and f"sm_{filed_under[1]}" not in found.targets):
        return []
    return [found.with_shared_a(True) if "_ss" in name else found]


def is_ptx(name: str) -> bool:
    return name.partition(".")[0].lower() in PTX_OPCODES


def named(name: str) -> list[Instruction]:
    """Every record with this name: one for each generation and wave size that has it."""
    name = name.strip().lower()
    if name.startswith("wgmma.") and name.endswith(SHARED_A_OPERANDS):
        return [found.with_shared_a(True) for found in _ptx(name.removesuffix(SHARED_A_OPERANDS))]
    if is_ptx(name):
        return _ptx(name)
    if re.match(r"(cute::)?(sm\d|g?mma(_\d|::))", name):
        return _atom(name)
    return _amd(name)
