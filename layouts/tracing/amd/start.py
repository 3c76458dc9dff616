"""What a workgroup finds when it starts: its arguments, its dispatch packet, and its first registers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.memory import Longs
from ...syntax.amd import Kernel
from ..cells import UNKNOWN, Value
from ..launch import Launch
from ..spaces import LOCAL_WINDOW, SHARED_WINDOW
from .waves import Condition, Waves

# In the order in which they fill the first scalar registers, each with its dwords.
_USER_REGISTERS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
}
_PACKET_BYTES = 64
_MOST_REGISTERS = 32


def user_registers(kernel: Kernel) -> Iterator[tuple[str, range]]:
    """What each of the first scalar registers holds. Preloaded arguments come after the pointers."""
    settings, first = kernel.settings, 0
    counts = {name: count for name, count in _USER_REGISTERS.items() if settings.get(f"user_sgpr_{name}")}
    counts["preload"] = min(max(settings.get("user_sgpr_kernarg_preload_length", 0), 0), _MOST_REGISTERS)
    counts["private_segment_size"] = int(bool(settings.get("user_sgpr_private_segment_size")))
    for name, count in counts.items():
        yield name, range(first, first + count)
        first += count


def _put(cells: Longs, offset: int, size: int, number: int) -> None:
    cells[offset : offset + size] = [number >> 8 * place & 0xFF for place in range(size)]


def argument_cells(kernel: Kernel, launch: Launch) -> Longs:
    """The user's arguments, and the hidden ones that the runtime appends."""
    given = dict(launch.contents).get(launch.parameter_address, np.zeros(0, np.int64))
    end = max((one.offset + one.size for one in kernel.arguments), default=0)
    cells = np.full(end + _PACKET_BYTES, UNKNOWN)
    cells[: len(given)] = given
    used_axes = [axis for axis in range(3) if launch.block[axis] * launch.whole_grid[axis] > 1]
    hidden = {"grid_dims": max(used_axes, default=0) + 1}
    hidden |= {"shared_base": SHARED_WINDOW >> 32, "private_base": LOCAL_WINDOW >> 32}
    for axis, blocks, threads in zip("xyz", launch.whole_grid, launch.block, strict=True):
        hidden |= {f"block_count_{axis}": blocks, f"group_size_{axis}": threads}
        hidden |= {f"remainder_{axis}": 0, f"global_offset_{axis}": 0}
    for _, offset, size, kind in kernel.arguments:
        if kind.startswith("hidden_") and kind[7:] in hidden:
            _put(cells, offset, size, hidden[kind[7:]])
    return cells


def dispatch_packet(launch: Launch) -> Longs:
    """HSA's, of which kernels read the sizes of the workgroup and of the grid, both in threads."""
    cells = np.full(_PACKET_BYTES, UNKNOWN)
    for axis, (blocks, threads) in enumerate(zip(launch.whole_grid, launch.block, strict=True)):
        _put(cells, 4 + 2 * axis, 2, threads)
        _put(cells, 12 + 4 * axis, 4, blocks * threads)
    _put(cells, 10, 2, 0)
    return cells


def fill_registers(waves: Waves, kernel: Kernel, arguments: int, packet: int) -> None:
    """`arguments` and `packet` are addresses."""
    machine = waves.machine
    settings = kernel.settings
    constant = waves.alu.constant
    registers = waves.registers
    index, thread = machine.launch.index, machine.thread
    numbers = {
        "private_segment_buffer": LOCAL_WINDOW,
        "dispatch_ptr": packet,
        "kernarg_segment_ptr": arguments,
    }
    first = 0
    for name, own in user_registers(kernel):
        first = own.stop
        for at, register in enumerate(own):
            if name == "preload":
                offset = 4 * (settings.get("user_sgpr_kernarg_preload_offset", 0) % 2**14 + at)
                registers[f"s{register}"] = Value.of(machine.memory.read(0 * thread + arguments + offset, 4))
            elif name in numbers:
                registers[f"s{register}"] = constant(numbers[name] >> 32 * at)
    system = [
        constant(index[axis])
        for axis, name in enumerate("xyz")
        if settings.get(f"system_sgpr_workgroup_id_{name}", name == "x")
    ]
    if settings.get("system_sgpr_workgroup_info"):
        system.append(waves.undefined)
    if settings.get("system_sgpr_private_segment_wavefront_offset"):
        system.append(constant(0))
    for at, value in enumerate(system, settings.get("user_sgpr_count", first)):
        registers[f"s{at}"] = value
    if machine.trace.arch.family == "rdna4":
        registers |= {"ttmp9": constant(index[0]), "ttmp7": constant(index[1] | index[2] << 16)}
        registers["ttmp8"] = Value(4, thread // machine.lanes << 25)
    x, y, z = machine.thread_ids
    ids = (x, y, z % 1024)[: settings.get("system_vgpr_workitem_id", 0) % 3 + 1]
    if machine.trace.arch.family == "cdna1":
        registers |= {f"v{axis}": Value(4, own) for axis, own in enumerate(ids)}
    else:
        registers["v0"] = Value(4, np.sum([own << 10 * axis for axis, own in enumerate(ids)], axis=0))
    waves.write_lanes(waves.exec, Condition(machine.alive))
