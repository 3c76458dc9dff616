"""What each of a kernel's parameters is. Where PTX gives only a size, this looks at how it is used."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from ...core.errors import LimitError
from ...syntax.ptx import NAME, TYPE_BYTES, Function, integer, split_operands
from ..launch import Parameter, ParameterKind
from ..tensor_map import MAP_BYTES

_MOST_BYTES = 32_764  # CUDA's limit.
_ADDRESS = re.compile(rf"\[\s*({NAME})\s*([+-][^,\]]*)?")
_WITHOUT_RESULT = ("bar", "barrier", "brx", "nanosleep", "tcgen05")
_PASSING = ("mov", "cvta", "selp", "add", "mad", "cvt")  # A pointer that goes in also comes out.
_BITWISE = ("and", "or", "xor", "lop3", "prmt", "shfl")  # They are applied to floats too.


class _Origin(NamedTuple):
    """A place among the parameters. A register holds the value there if `size` is set, else its address."""

    offset: int
    size: int = 0
    direct: bool = True  # Nothing has been added to the value.


class _Uses:
    def __init__(self, kernel: Function, offsets: dict[str, int]) -> None:
        self.origins: dict[str, set[_Origin]] = {name: {_Origin(at)} for name, at in offsets.items()}
        self.uses: dict[tuple[int, int], set[str]] = defaultdict(set)  # By offset and size.
        statements = kernel.body[0]
        self._makes_maps = any(one.opcode.startswith("tensormap") for one in statements)
        names = re.compile(NAME).findall
        for statement in statements:
            if not self.origins.keys().isdisjoint(names(statement.operands)):
                self._read(statement.opcode, split_operands(statement.operands))

    def _of(self, operand: str) -> set[_Origin]:
        return {origin for name in re.findall(NAME, operand) for origin in self.origins.get(name, ())}

    def _read(self, opcode: str, operands: list[str]) -> None:
        name, *words = opcode.split(".")
        types = [word for word in words if word in TYPE_BYTES] or ["b32"]
        for place, operand in enumerate(operands):
            if address := _ADDRESS.match(operand):
                is_map = "tensormap" in words or ("tensor" in words and "," in operand)
                self._addressed(address, is_map, operands[0] if name == "ld" else "", types[-1])
                for origin in self._of(operand.partition(",")[2]):  # TMA's coordinates.
                    self.uses[origin[:2]].add("integer")
            elif place or name in _WITHOUT_RESULT:
                self._used(opcode, types, operands, place)

    def _addressed(self, address: re.Match[str], is_map: bool, loaded: str, dtype: str) -> None:
        origins = self.origins.get(address[1], set())
        pointers = [one for one in origins if "pointer" in self.uses.get(one[:2], ())]
        for origin in origins:
            start = origin.offset + (integer((address[2] or "0").removeprefix("+")) or 0)
            size = TYPE_BYTES[dtype]
            if origin.size:
                use = (
                    "tensor map" if is_map and not self._makes_maps else "integer" if pointers else "address"
                )
                self.uses[origin[:2]].add(use)
            elif is_map:
                self.uses[start, MAP_BYTES].add("tensor map")
            for place, register in enumerate(split_operands(loaded.strip("{}")) if not origin.size else ()):
                self.origins[register] = {_Origin(start + place * size, size)}
                self.uses[start + place * size, size].update([_as_float(dtype, size)] if "f" in dtype else [])

    def _used(self, opcode: str, types: list[str], operands: list[str], place: int) -> None:
        name, dtype = opcode.partition(".")[0], _operand_type(opcode, types, operands, place)
        passes = name in _PASSING and "f" not in "".join(types) and (name != "mad" or place == 3)
        for origin in self._of(operands[place]):
            if origin.size and origin.direct:
                self.uses[origin[:2]].add(_use(name, dtype, operands, passes, origin.size))
            if not passes and name != "mov":
                continue
            if name in ("add", "mad"):
                added = integer(operands[-1])
                if not origin.size and added is None:
                    continue
                origin = (
                    origin._replace(direct=False) if origin.size else _Origin(origin.offset + (added or 0))
                )
            targets = split_operands(operands[0].strip("{}"))
            if origin.size and origin.direct and len(targets) > 1:  # Several fields were loaded as one.
                self.uses.pop(origin[:2], None)
                size = origin.size // len(targets)
                for index, target in enumerate(targets):
                    self.origins[target] = {_Origin(origin.offset + index * size, size)}
                    self.uses.setdefault((origin.offset + index * size, size), set())
            elif len(known := self.origins.setdefault(operands[0], set())) < 16:
                known.add(origin)


def _operand_type(opcode: str, types: list[str], operands: list[str], place: int) -> str:
    """An opcode's last type is that of its sources, but not of a stride, a size or a cache policy."""
    name, is_last = opcode.partition(".")[0], place == len(operands) - 1
    if name in ("mma", "wgmma", "wmma"):
        return "f32" if operands[place].startswith("{") and "f32" in types else "b32"
    if name == "cp" or (is_last and "cache_hint" in opcode):
        return "u64"
    return types[0] if name == "slct" and not is_last else types[-1]


def _as_float(dtype: str, size: int) -> str:
    """A value of two bytes that is used as an f32 has become its upper half, which makes it a bf16."""
    if size == 2:
        return "float" if dtype.startswith("f16") else "bf16"
    return "bits" if "16" in dtype else "float"


def _use(name: str, dtype: str, operands: list[str], passes: bool, size: int) -> str:
    """What an instruction shows a value to be. "read" and "bits" show nothing of its type."""
    if name == "cvta":
        return "pointer"
    if name == "setp" and operands[-1] == "0":  # As a pointer that may be null is.
        return "tested"
    if passes and name != "mov" and dtype[0] == "s":
        return "offset"
    if passes or name == "st":
        return "read"
    if name in _BITWISE or (name == "shl" and size == 2):
        return "bits"
    return _as_float(dtype, size) if "f" in dtype else "integer"


def _kind(uses: set[str], size: int, declared: str = "b") -> ParameterKind:
    """`declared` is its type in PTX, which decides unless it is just bits."""
    if "tensor map" in uses:
        return "tensor map"
    if size == 8 and ("pointer" in uses or ("address" in uses and uses.isdisjoint(("integer", "bits")))):
        return "optional pointer" if "tested" in uses else "pointer"
    if not uses:
        return "unused"
    if not declared.startswith("b"):
        return "float" if "f" in declared else "integer"
    shown = uses - {"read", "bits"}
    if shown in ({"float"}, {"bf16"}):
        return "float"
    return "integer" if shown and shown.isdisjoint(("float", "bf16")) else "number"


def parameters_of(kernel: Function) -> list[Parameter]:
    offsets, end = {}, 0
    for variable in kernel.parameters:
        offsets[variable.name] = -(-end // variable.alignment) * variable.alignment
        end = offsets[variable.name] + (variable.size or 0)
    if end > _MOST_BYTES:
        raise LimitError(f"the kernel's parameters take {end:,} bytes; the limit is {_MOST_BYTES:,}")
    uses, found = _Uses(kernel, offsets).uses, []
    for index, variable in enumerate(kernel.parameters):
        start, size = offsets[variable.name], variable.size or 0
        name = f"param_{index}" if variable.name.endswith(f"param_{index}") else variable.name
        fields = [
            Parameter(f"{name}+{offset - start}", offset, width, _kind(own, width), is_bf16="bf16" in own)
            for (offset, width), own in sorted(uses.items())
            if start <= offset <= start + size - width and width
        ]
        whole = Parameter(
            name, start, size, "struct" if fields else "unused", tuple(fields), (variable.name,)
        )
        if variable.type != "b8" or size == 1 or [field.size for field in fields] == [size]:
            own = {use for field in fields for use in uses[field.offset, field.size]}
            kind = _kind(own | {"pointer"} if own and variable.is_pointer else own, size, variable.type)
            whole = whole._replace(kind=kind, fields=(), is_bf16="bf16" in own)
        found.append(whole)
    # Triton appends up to two pointers, which most kernels do not use.
    for index in range(len(found) - 1, max(len(found) - 3, -1), -1):
        if not kernel.parameters[index].is_pointer or found[index].kind != "unused":
            break
        found[index] = found[index]._replace(hidden=True)
    return found
