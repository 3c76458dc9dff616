"""A kernel's launch: its block, and its arguments as the user gives them and as the machine holds them."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from ..core.arguments import is_whole
from ..core.dtypes import find_dtype
from ..core.errors import LayoutError, LimitError, MissingSymbols, Need
from ..core.memory import Longs
from ..core.wording import all_of, as_text, nearest_names, plural, quoted, shape_text
from ..hardware.tma import CHUNK_BYTES, LONGEST_SIDE
from ..syntax.shapes import read_shape
from . import tensor_map
from .cells import REGION_BITS, SCALAR, UNKNOWN

Dims = tuple[int, int, int]
Arguments = Sequence[Any] | Mapping[str, Any] | None
# A "number" is one whose type the code does not show, so the way that it is written decides.
ParameterKind = Literal[
    "pointer", "optional pointer", "integer", "float", "number", "tensor map", "struct", "unused"
]

MOST_THREADS = 1024
_MOST_REGIONS = 1000
_TENSOR = re.compile(
    r"(?P<shape>\d+(?:\s*[x×*,]\s*\d+)*)\s+(?P<dtype>[A-Za-z_][\w:.]*)\s*(?:tma\s*\((?P<tma>.*)\))?"
)
_MAP = re.compile(
    r"\s*box\s*=\s*(?P<box>\d+(?:\s*[x×]\s*\d+)*)\s*(?:,\s*swizzle\s*=\s*(?P<span>\d{1,4})B?\s*)?"
)
_BY_OFFSET = re.compile(r"(.+?)\s*\+\s*(\d{1,5})")
NO_GRID = "The kernel reads the grid's size, which was not given. It is taken to end at this block."
TENSOR_EXAMPLE = "64x128 f16"
MAP_EXAMPLE = "64x128 f16 tma(box=64x64, swizzle=128)"


class Parameter(NamedTuple):
    """One of a kernel's parameters, or a field of one. `offset` counts from the first parameter."""

    name: str
    offset: int
    size: int
    kind: ParameterKind
    fields: tuple[Parameter, ...] = ()  # Of a struct: those that the kernel reads, or all if they have names.
    aliases: tuple[str, ...] = ()
    type: str = ""  # In C++, where that is known.
    hidden: bool = False  # The compiler appended it.
    is_bf16: bool = False  # Of a float of two bytes.


class Tensor(NamedTuple):
    """What a pointer points to. It is row-major, and has no shape if the user gave none."""

    name: str
    address: int
    shape: tuple[int, ...] = ()
    dtype: str = ""
    size: int = 1  # Of an element. Two 4-bit elements count as one.
    box: tuple[int, ...] = ()  # If a tensor map describes it.
    swizzle: int = 0

    @property
    def bytes(self) -> int:
        return prod(self.shape) * self.size


@dataclass(eq=False)
class Launch:
    block: Dims
    index: Dims = (0, 0, 0)  # Which block of the grid is run.
    grid: Dims | None = None
    tensors: dict[int, Tensor] = field(default_factory=dict)  # By region.
    contents: list[tuple[int, Longs]] = field(default_factory=list)  # Global memory that is known.
    arguments: dict[str, str] = field(default_factory=dict)  # As they were given, by their full names.
    defaulted: list[str] = field(default_factory=list)  # The arguments that the user did not give.
    parameters: tuple[Parameter, ...] = ()
    pointers: list[tuple[Parameter, Tensor]] = field(default_factory=list)
    parameter_address: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def threads(self) -> int:
        return prod(self.block)

    @property
    def whole_grid(self) -> Dims:
        """If no grid was given, it is taken to end at this block."""
        x, y, z = (index + 1 for index in self.index)
        return self.grid or (x, y, z)

    def maps(self, address: int) -> bool:
        """Whether an address is in a region, or shortly before one."""
        return address + 2**32 >> REGION_BITS in self.tensors

    def place(self, name: str, **facts: Any) -> Tensor:
        """A new region. They are the odd ones, so that the sum of two pointers lies in none."""
        if len(self.tensors) >= _MOST_REGIONS:
            raise LimitError(
                f"the kernel has more pointers and variables than the limit of {_MOST_REGIONS:,}"
            )
        region = 2 * len(self.tensors) + 1
        tensor = self.tensors[region] = Tensor(name, region << REGION_BITS, **facts)
        return tensor

    def constant(self, name: str, cells: Longs) -> int:
        address = self.place(name).address
        if cells.size:
            self.contents.append((address, cells))
        return address


def read_dims(given: object, what: str, least: int = 1) -> Dims:
    """From a list of lengths, or text such as 32x8."""
    words = re.split(r"\s*[x×,\s]\s*", given.strip("()[] ")) if isinstance(given, str) else given
    listed = [words] if is_whole(words) else list(words) if isinstance(words, Iterable) else []
    if not 0 < len(listed) < 4 or not all(re.fullmatch(r"[0-9]{1,10}", as_text(word)) for word in listed):
        raise LayoutError(f"{quoted(given)} is not a {what}; give up to three whole numbers, such as 32x8")
    x, y, z = (*(int(as_text(word)) for word in listed), least, least)[:3]
    if min(x, y, z) < least or max(x, y, z) >= 2**31:
        raise LayoutError(f"each length of a {what} is from {least} to 2^31 - 1, and {quoted(given)} is not")
    return x, y, z


def read_block(given: object) -> Dims:
    block = read_dims(given, "block")
    if prod(block) > MOST_THREADS:
        raise LayoutError(
            f"a block has at most {MOST_THREADS:,} threads, and {shape_text(block)} has {prod(block):,}"
        )
    return block


def _flat(args: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in args.items():
        full = prefix + as_text(name).strip()
        flat |= _flat(value, f"{full}.") if isinstance(value, Mapping) else {full.replace(".+", "+"): value}
    return flat


def _by_name(parameters: Sequence[Parameter], args: Arguments) -> dict[str, Any]:
    """A list's entries may be given by name too, as in "K=128"."""
    if args is None or isinstance(args, Mapping):
        return _flat(args or {})
    if isinstance(args, str) or not isinstance(args, Iterable):
        raise LayoutError(f"args is a list or a mapping, such as [{TENSOR_EXAMPLE!r}, 128]")
    named, listed = {}, []
    for value in args:
        if isinstance(value, str) and (pair := re.fullmatch(r"\s*([\w.+\[\]]+)\s*=(.*)", value, re.DOTALL)):
            named[pair[1]] = pair[2]
        else:
            listed.append(value)
    if len(listed) > len(parameters):
        names = ", ".join(parameter.name for parameter in parameters if not parameter.hidden)
        takes = plural(sum(not parameter.hidden for parameter in parameters), "argument")
        raise LayoutError(f"the kernel takes {takes} ({names}), and {len(listed)} were given")
    return _flat(
        {parameter.name: value for parameter, value in zip(parameters, listed, strict=False)} | named
    )


def _named(parameters: Sequence[Parameter], name: str, value: object) -> Parameter:
    """A parameter, or a field as `params.K`, `K` or `params+24`."""
    fields = [one for parameter in parameters for one in parameter.fields]
    every = [*parameters, *fields]
    found = [one for one in every if name in (one.name, *one.aliases)]
    found = found or [one for one in fields if one.name.endswith(f".{name}")]
    if len(found) > 1:
        raise LayoutError(f"{quoted(name)} may mean {all_of(one.name for one in found)}; give its full name")
    if found:
        return found[0]
    if at := _BY_OFFSET.fullmatch(name):
        whole = _named(parameters, at[1], value)
        offset = whole.offset + int(at[2])
        if there := [one for one in whole.fields if one.offset == offset]:
            return there[0]
        text = as_text(value)
        kind: ParameterKind = "float" if isinstance(value, float) or "." in text else "integer"
        if tensor := _TENSOR.fullmatch(text.strip()):
            kind = "tensor map" if tensor["tma"] else "pointer"
        size = {"pointer": 8, "tensor map": tensor_map.MAP_BYTES}.get(kind, 4)
        if offset + size > whole.offset + whole.size:
            raise LayoutError(f"{name} is past the end of {whole.name}, which has {whole.size} bytes")
        return Parameter(name, offset, size, kind)
    names = [one.name for one in every if not one.hidden]
    near = nearest_names(name, names, 3)
    hint = f"did you mean {' or '.join(near)}?" if near else f"it has {', '.join(names[:24]) or 'none'}"
    raise UnknownArgument(f"the kernel has no parameter {quoted(name)}; {hint}", parameters)


def _tensor(launch: Launch, name: str, match: re.Match[str]) -> Tensor:
    shape, dtype = read_shape(re.sub(r"\s*[×*,x]\s*", "x", match["shape"])), find_dtype(match["dtype"])
    bits = dtype.bits * dtype.packed
    if bits not in (4, 8, 16, 32, 64) or (bits == 4 and shape[-1] % 2):
        raise LayoutError(f"{name}: a row of {dtype} is not a whole number of bytes; give its bytes, as u8")
    if bits == 4:
        shape = (*shape[:-1], shape[-1] // 2)
        launch.notes.append(f"Two elements of {name} share a byte, so its columns are counted in pairs.")
    if len(shape) > 5 or prod(shape) * dtype.size_bytes >> REGION_BITS - 1:
        raise LimitError(f"{name} is past the limit of 5 axes and 32 GiB")
    facts: dict[str, Any] = {"shape": shape, "dtype": dtype.name, "size": dtype.size_bytes}
    if dtype.bits < 8:
        facts["dtype"] = "u8"
    if match["tma"] is not None:
        facts |= _box(name, match["tma"], shape, dtype.size_bytes)
    return launch.place(name, **facts)


def _box(name: str, text: str, shape: tuple[int, ...], size: int) -> dict[str, Any]:
    """What the driver's encoder would accept."""
    match = _MAP.fullmatch(text)
    if not match:
        raise LayoutError(f"{name}: write a tensor map as {MAP_EXAMPLE!r}")
    box, span = read_shape(match["box"].replace("×", "x")), int(match["span"] or 0)
    box = (1,) * (len(shape) - len(box)) + box
    if len(box) > len(shape) or max(box) > LONGEST_SIDE:
        raise LayoutError(f"{name}: a box has a side of at most {LONGEST_SIDE} for each axis of its tensor")
    if span not in tensor_map.SWIZZLE_SPANS:
        raise LayoutError(f"{name}: TMA swizzles over 32, 64 or 128 bytes (0 for none), not {span}")
    if box[-1] * size % CHUNK_BYTES or 0 < span < box[-1] * size:
        most = f", and at most the swizzle's {span}" if span else ""
        raise LayoutError(f"{name}: a row of a box is a multiple of 16 bytes{most}, not {box[-1] * size}")
    return {"box": box, "swizzle": span}


def _number(parameter: Parameter, text: str) -> bytes:
    word = {"true": "1", "false": "0", "null": "0", "nullptr": "0"}.get(text.lower(), text)
    try:
        if (
            parameter.kind == "float" and parameter.is_bf16
        ):  # The upper half of an f32, rounded to the nearest even.
            bits = int.from_bytes(struct.pack("<f", float(word.rstrip("fF"))), "little")
            return (bits + 0x7FFF + (bits >> 16 & 1) >> 16).to_bytes(2, "little")
        is_float = parameter.kind == "float" or (parameter.kind in ("number", "unused") and "." in word)
        if is_float and parameter.size in (2, 4, 8):
            return struct.pack({2: "<e", 4: "<f", 8: "<d"}[parameter.size], float(word.rstrip("fF")))
        number = int(word, 0)
        if number == 0 or parameter.size <= 8:
            return number.to_bytes(parameter.size, "little", signed=number < 0)
    except (ValueError, OverflowError):
        pass
    raise LayoutError(f"{parameter.name} takes {_wanted(parameter)}, not {quoted(text)}")


def _wanted(parameter: Parameter) -> str:
    return {
        "pointer": f"a tensor, such as {TENSOR_EXAMPLE!r}",
        "optional pointer": f"a tensor such as {TENSOR_EXAMPLE!r}, or 0 for null",
        "tensor map": f"a tensor map, such as {MAP_EXAMPLE!r}",
        "float": "a number",
        "number": "an integer as 2, or a float as 2.0, since the code does not show its type",
        "struct": "its fields by name, or 0 for all that are not given",
    }.get(parameter.kind, f"a whole number of {plural(parameter.size, 'byte')}")


def _cells(launch: Launch, parameter: Parameter, text: str, name: str) -> Longs:
    match = _TENSOR.fullmatch(text)
    if match is None:
        if parameter.kind == "number" and re.fullmatch(r"-?[1-9]\d*", text):
            launch.notes.append(
                f"The code does not show the type of {parameter.name}, so {text} is passed as an integer. "
                f"If it is a float, give {text}.0."
            )
        return np.array(list(_number(parameter, text)), np.int64)
    tensor = _tensor(launch, name, match)
    address = tensor.address
    launch.pointers.append((parameter, tensor))
    if tensor.box:
        cells = tensor_map.encoded(address, tensor.shape, tensor.size, tensor.box, tensor.swizzle)
        if parameter.size >= tensor_map.MAP_BYTES:
            return cells
        address = launch.constant(f"the map of {parameter.name}", cells)
    if parameter.size != 8 or parameter.kind == "float":
        raise LayoutError(f"{parameter.name} takes {_wanted(parameter)}, not {quoted(text)}")
    return np.array(list(address.to_bytes(8, "little")), np.int64)


def _short_name(name: str, tensors: Sequence[str]) -> str:
    """`q` for `params.q`, and `mA` for `mA+16`, unless another tensor would be called so too."""

    def short(full: str) -> str:
        return full.rpartition(".")[2].partition("+")[0]

    return short(name) if sum(short(other) == short(name) for other in tensors) == 1 else name


def bind(
    launch: Launch,
    parameters: Sequence[Parameter],
    args: Arguments,
    defaults: Mapping[str, float],
    needs: Sequence[Need],
) -> None:
    """Give a launch its arguments. One error asks for `needs` and for all else that is missing."""
    given = [
        (_named(parameters, name, value), as_text(value).strip())
        for name, value in _by_name(parameters, args).items()
        if value is not None and as_text(value).strip()
    ]
    launch.defaulted = [name for name in defaults if all(one.name != name for one, _ in given)]
    given += [(_named(parameters, name, 0), str(defaults[name] + 0)) for name in launch.defaulted]
    tensors = [one.name for one, text in given if _TENSOR.fullmatch(text)]
    cells = np.full(max((one.offset + one.size for one in parameters), default=0), UNKNOWN)
    for parameter, text in sorted(given, key=lambda pair: (pair[0].offset, -pair[0].size)):
        filled = _cells(launch, parameter, text, _short_name(parameter.name, tensors))
        cells[parameter.offset :][: len(filled)] = filled
        launch.arguments[parameter.name] = text
    missing = list(needs)
    for whole, parameter in ((own, one) for own in parameters for one in own.fields or (own,)):
        place = cells[parameter.offset :][: parameter.size]
        if (place != UNKNOWN).any():
            continue
        if parameter.kind == "pointer" or (parameter.hidden and parameter.size == 8):
            launch.pointers.append((parameter, launch.place(parameter.name)))
            place[:] = list(launch.pointers[-1][1].address.to_bytes(8, "little"))
        elif parameter.kind == "float":
            place[:] = SCALAR + parameter.offset + np.arange(parameter.size)
        elif parameter.kind != "unused" and not parameter.hidden:
            is_first = not any(need.name.startswith(f"{whole.name}+") for need in missing)
            within = (
                f"; {whole.name} is a {whole.type}"
                if whole.type and "+" in parameter.name and is_first
                else ""
            )
            missing.append(Need(parameter.name, why=_wanted(parameter) + within))
    if missing:
        raise MissingArguments(missing, parameters)
    launch.parameters = tuple(parameters)
    launch.parameter_address = launch.constant("the parameters", cells)


class UnknownArgument(LayoutError):
    """An argument is named that the kernel has no parameter for."""

    def __init__(self, problem: str, parameters: Sequence[Parameter]) -> None:
        super().__init__(problem)
        self.parameters = tuple(parameters)

    def takes(self, name: str) -> bool:
        try:
            return bool(_named(self.parameters, name, 0))
        except UnknownArgument:
            return False


class MissingArguments(MissingSymbols):
    """The launch depends on what only the user knows. A need called "block" is the block's shape."""

    def __init__(self, needs: Iterable[Need], parameters: Sequence[Parameter] = ()) -> None:
        super().__init__(needs)
        self.parameters = tuple(parameters)
        self.problem = "the text does not say how the kernel is launched; give " + all_of(
            f"{need.name} ({need.why})" for need in self.needs
        )
