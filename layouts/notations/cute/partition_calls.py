"""The builtins that divide a tensor among threads: get_slice, the partitions, fragments and retile."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError
from ...evaluation.frames import Argument
from ...evaluation.library import bind, grouped
from ...evaluation.objects import Builtin, Use
from ...evaluation.scopes import source_of, variable_named
from ...evaluation.values import Group, Value, gather_each, if_known
from ...syntax.nodes import Keyword
from . import partitions, tensor_memory
from .slicing import as_coord
from .strided import Strided
from .tensor_arguments import as_tensor, name_of
from .tensors import Pointer, Tensor
from .terms import as_extents, as_strided
from .tiled import ThreadSlice, TiledCopy, TiledMma

Method = Callable[[ThreadSlice, Use], Value]

_THREAD_INDEX = re.compile(r"(?:int\()?threadIdx\.x\)?|.*thread_idx\b.*|\w+")


def _thread(argument: Argument) -> dict[str, Any]:
    """What an index says: a thread to show first, or that threads are numbered in another way."""
    if type(number := if_known(argument.value)) is int:
        return {"chosen": number}
    named = None if argument.evaluator.program.is_python else variable_named(argument)
    written = str(((named and source_of(argument.evaluator, named)) or argument).node)
    if _THREAD_INDEX.fullmatch(written) and not re.search(r"[-+*/%&^]", written):
        return {}
    return {"notes": (f"Threads are numbered by {written}, as the text gives it to CuTe.",)}


def _slice(owner: ThreadSlice, use: Use) -> ThreadSlice:
    (index,) = use.take(1)
    if isinstance(owner.tiled, TiledMma) and owner.tiled.atom.tmem:
        return ThreadSlice(owner.tiled)  # The index is a CTA's, and all are drawn.
    return ThreadSlice(owner.tiled, **_thread(index))


def _only_argument(use: Use) -> Argument:
    argument = use.take(1)[0]
    return argument.sibling(argument.node.value) if isinstance(argument.node, Keyword) else argument


def _facts(owner: ThreadSlice, given: Argument) -> dict[str, Any]:
    return {"name": name_of(given), "chosen": owner.chosen, "notes": owner.notes}


def mma_of(owner: ThreadSlice) -> TiledMma:
    if not isinstance(owner.tiled, TiledMma):
        raise LayoutError("this is a TiledCopy, whose partitions are partition_S and partition_D")
    return owner.tiled


def _copy(owner: ThreadSlice) -> TiledCopy:
    if not isinstance(owner.tiled, TiledCopy):
        raise LayoutError("this is a TiledMMA, whose partitions are partition_A, partition_B and partition_C")
    return owner.tiled


def partition(operand: str, owner: ThreadSlice, use: Use) -> Tensor:
    given = _only_argument(use)
    if operand in "SD":
        return partitions.by_copy(_copy(owner), operand, as_tensor(given), **_facts(owner, given))
    return partitions.by_mma(mma_of(owner), operand, as_tensor(given), **_facts(owner, given))


def fragment(mma: TiledMma, operand: str, like: Tensor) -> Tensor:
    """What an MMA takes for an operand: registers, tensor memory, or descriptors of shared memory."""
    atom = mma.atom
    if atom.reads_shared(operand):
        return replace(like, is_descriptors=True)
    dtype = dtype_named(dict(atom.dtypes).get(operand, ""))
    like = replace(like, holding=like.holding or partitions.holding_of_shape(mma, operand, like.layout))
    if atom.tmem and dtype:
        placed = tensor_memory.fragment(atom.tmem, operand, dtype, like.layout.shape)
        return replace(placed, holding=like.holding)
    layout = Strided.compact(like.seen.shape) if operand == "C" else partitions.fragment_layout(like.seen)
    return partitions.in_registers(like, layout, Pointer(dtype=dtype))


def _make_fragment(operand: str, owner: ThreadSlice, use: Use) -> Tensor:
    """The Python DSL also takes a shape."""
    given = _only_argument(use)
    if isinstance(given.value(), Group):
        return fragment(mma_of(owner), operand, Tensor(Pointer(), Strided.compact(as_extents(given))))
    return fragment(mma_of(owner), operand, as_tensor(given))


def partition_fragment(operand: str, owner: ThreadSlice, use: Use) -> Tensor:
    return fragment(mma_of(owner), operand, partition(operand, owner, use))


def _shape(operand: str, owner: ThreadSlice, use: Use) -> Value:
    return grouped(partitions.mma_shape(mma_of(owner), operand, as_extents(_only_argument(use))))


def _retile(owner: ThreadSlice, use: Use) -> Tensor:
    return partitions.retiled(_copy(owner), as_tensor(_only_argument(use)))


def _accumulator(owner: ThreadSlice, use: Use) -> Tensor:
    tile = partitions.identity_tensor(as_extents(_only_argument(use)))
    return fragment(mma_of(owner), "C", partitions.by_mma(mma_of(owner), "C", tile))


def _tile_shape(owner: ThreadSlice, use: Use) -> Value:
    tiled = owner.tiled
    if isinstance(tiled, TiledMma):
        lengths = [tiled.order(axis).size for axis in range(3)]
    else:
        lengths = [mode if isinstance(mode, int) else mode.size for mode in tiled.tiler]
    if not (indices := (*use.template, *use.arguments)):
        return Group(tuple(lengths))
    if (index := indices[0].integer()) not in range(len(lengths)):
        raise LayoutError(f"there is no mode {index} among {len(lengths)}; they count from 0")
    return lengths[index]


def as_slice(argument: Argument) -> ThreadSlice:
    value = argument.of((ThreadSlice, TiledMma, TiledCopy), "type", "a TiledMMA or a TiledCopy")
    return slice_of(value)


def slice_of(value: Value) -> ThreadSlice:
    return value if isinstance(value, ThreadSlice) else ThreadSlice(value)


def _free(method: Method) -> Builtin:
    """A method as a function whose first argument is its object."""
    return Builtin(
        lambda use: method(as_slice(use.take(1, most=2)[0]), replace(use, arguments=use.arguments[1:]))
    )


def _local_partition(use: Use) -> Tensor:
    bound = bind(use, ["target", "tiler", "index"], ["proj"])
    tensor, layout = gather_each(partial(as_tensor, bound["target"]), partial(as_strided, bound["tiler"]))
    is_whole = "proj" not in bound or bound["proj"].value() == 1  # The Python DSL's default.
    facts = {"name": name_of(bound["target"]), **_thread(bound["index"])}
    return partitions.by_layout(tensor, layout, None if is_whole else as_coord(bound["proj"]), **facts)


# Those whose result says what each thread holds.
HOLDERS: dict[str, Method] = {
    **{f"partition_{operand}": partial(partition, operand) for operand in "SDABC"},
    **{f"partition_fragment_{operand}": partial(partition_fragment, operand) for operand in "ABC"},
    **{f"make_fragment_{operand}": partial(_make_fragment, operand) for operand in "ABC"},
    **dict.fromkeys(("retile", "retile_S", "retile_D"), _retile),
}
METHODS: dict[str, Method] = {
    **HOLDERS,
    **dict.fromkeys(("get_slice", "get_thread_slice"), _slice),
    **{f"partition_shape_{operand}": partial(_shape, operand) for operand in "ABC"},
    **dict.fromkeys(("get_tile_size", "tile_size_mnk"), _tile_shape),
}
FUNCTIONS: dict[str, Value] = {
    "local_partition": Builtin(_local_partition),
    "partition_fragment_C": _free(_accumulator),
    **{f"partition_shape_{operand}": _free(partial(_shape, operand)) for operand in "ABC"},
    **dict.fromkeys(("tile_size", "tile_shape"), _free(_tile_shape)),
}
