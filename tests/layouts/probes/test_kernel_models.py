"""The probes of cards that we lack, against plain models of their kernels.

The models use the atlas, so this says nothing of the hardware. It shows that each probe's packing and judging
would pass a card that behaves as drawn, and fail one that does not.
"""

import numpy as np
import pytest

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.hardware.tmem.instruction_descriptor import decode_instruction
from tilescope.layouts.hardware.tmem.placing import place
from tilescope.layouts.hardware.tmem.shared_descriptor import decode_shared
from tilescope.layouts.probes.judging import conclude
from tilescope.layouts.probes.number_formats import number_format
from tilescope.layouts.probes.probe import Dump
from tilescope.layouts.probes.suite import suite


def bits_of(words):
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


def fields(words, offsets, width):
    bits = bits_of(words)[..., np.add.outer(offsets, np.arange(width))].astype(np.uint64)
    return bits @ (np.uint64(1) << np.arange(width, dtype=np.uint64))


def words_of(codes, offsets, width, count):
    bits = np.zeros((*codes.shape[:-1], 32 * count), np.uint8)
    bits[..., np.add.outer(offsets, np.arange(width))] = (
        codes[..., None] >> np.arange(width, dtype=np.uint64) & 1
    )
    return np.packbits(bits, axis=-1, bitorder="little").view(np.uint32)


def matrix_unit(probe, launch):
    instruction, macros = probe.instruction, dict(launch.kernel.macros)
    macros["OPSEL_B"] = macros.get("OPSEL", 0)  # The kernel selects the same byte of both scales.
    modifiers = {name: int(macros.get(name.upper(), 0)) for name in instruction.modifiers if name != "format"}
    plain = (
        modifiers
        if instruction.a == "f8f6f4" or instruction.sparse
        else modifiers | {"cbsz": 0, "abid": 0, "blgp": 0}
    )

    def matrix(role, shift=0, parts=1):
        fragment = instruction.fragment(role, plain)
        if instruction.vendor == "AMD":
            first = int(macros[f"{role.upper()}_FIRST"])
        else:
            first = int(macros[f"{role.upper()}_LIST"].strip('"{}').split(",")[0][1:])
        width = fragment.bits // parts
        codes = fields(launch.sent[..., first:], np.array(fragment.offsets) + shift * width, width)
        numbers = number_format(fragment.dtype, width, instruction.generation).decode(codes)
        put, got = (instruction.layout(role, chosen).elements() for chosen in (plain, modifiers))
        filled, used = np.zeros((2, len(numbers), np.prod(fragment.shape)))
        filled[:, put[put >= 0]] = numbers[:, put >= 0]
        used[:, put[put >= 0]] = filled[:, got[put >= 0]]
        return used.reshape(len(used), -1, *fragment.shape[-2:])

    a, b = matrix("A"), matrix("B")
    if instruction.sparse:
        index, a = matrix("index")[..., ::4].astype(int), np.zeros((*a.shape[:-1], instruction.k))
        for half in range(2):
            kept = (
                matrix("A", half, 2)[..., ::4] if instruction.vendor == "AMD" else matrix("A")[..., half::2]
            )
            np.put_along_axis(a, np.arange(0, instruction.k, 4) + (index >> 2 * half & 3), kept, axis=-1)
    if instruction.scaled:
        a = a * np.kron(matrix("sfa"), np.ones((1, instruction.k // instruction.scales)))
        b = b * np.kron(matrix("sfb"), np.ones((instruction.k // instruction.scales, 1)))
    d = instruction.fragment("D", plain)
    result = (a @ b + matrix("C")).reshape(len(a), -1)[:, instruction.layout("D").elements()]
    return words_of(number_format(d.dtype).encode(result), d.offsets, d.bits, d.registers)


def copy_unit(probe, launch):
    instruction, fragment = probe.instruction, probe.instruction.fragment()
    lanes, width = (
        instruction.lanes,
        4 if "b4x16" in probe.name else 6 if "b6x16" in probe.name else fragment.bits,
    )
    offsets, image, registers = np.split(launch.sent, [lanes, 5 * lanes], axis=1)
    row, column = np.divmod(instruction.layout().elements(), instruction.n)
    places = (8 * offsets[0, row].astype(int) + column * width).ravel()
    if instruction.family == "stmatrix":
        codes = fields(registers.reshape(len(image), lanes, -1), fragment.offsets, width)
        image = words_of(codes.reshape(len(image), -1), places, width, 4 * lanes)
    else:
        codes = fields(image, places, width).reshape(len(image), lanes, -1)
        registers = words_of(codes, fragment.offsets, width, fragment.registers).reshape(len(image), -1)
    return np.concatenate([image, registers], axis=1)


def lds(probe, launch):
    """A clock of its own speed, and an access that never takes less than twice its phases."""
    cycles = np.maximum(probe.drawn()["cycles"], 2 * len(probe.rule.phases))
    return np.broadcast_to(cycles * 900 + 40, launch.received_shape).astype(np.uint32)


def transfer_unit(probe, launch):
    transfer, words = probe.transfer, launch.sent.copy()
    cells = words[0, : 128 * transfer.columns].reshape(4, -1)
    values = (
        words[0, 128 * transfer.columns :].view(np.uint16 if transfer.packed else np.uint32).reshape(4, -1)
    )
    places = transfer.layout().elements().ravel()
    if transfer.op == "ld":
        values[:] = cells[:, places]
    else:
        cells[:, places] = values
    return words


def tensor_core(probe, launch):
    macros = {name: int(value) for name, value in launch.kernel.macros if name != "OPCODE"}
    group, opcode = macros["CTA_GROUP"], launch.kernel.instruction
    header, image, cells = np.split(
        launch.sent.reshape(-1, group, launch.sent.shape[1]), [8, 8 + macros["IMAGE"]], axis=2
    )
    header, cells = header[0, 0].tolist(), cells.reshape(launch.received_shape).copy()
    idesc = decode_instruction(header[4], opcode.split("kind::")[1].split(".")[0])
    dtype, size = idesc.a_dtype, number_format(idesc.a_dtype).bits // 8

    def shared(at, rows):
        addresses = decode_shared(header[at] | header[at + 1] << 32).addresses(rows // group, dtype, "K")
        codes = image.copy().view(f"u{size}")[..., addresses // size].astype(np.uint64)
        return number_format(dtype).decode(codes).reshape(len(image), rows, -1)

    def held(placement, column):
        cta, lane, cell, bit = np.moveaxis(placement.cells, -1, 0)
        lanes = [lane + copy for copy in placement.copies]
        codes = [cells[:, cta, copy, column + cell] >> bit & (1 << placement.bits) - 1 for copy in lanes]
        return [number_format(placement.dtype).decode(code.astype(np.uint64)) for code in codes]

    b = shared(2, idesc.n).swapaxes(1, 2)
    copies = (
        held(place("a", (idesc.m, 32 // size), dtype, group), header[5])
        if macros["A_IN_TMEM"]
        else [shared(0, idesc.m)]
    )
    d = np.concatenate(
        [a @ part for a, part in zip(copies, np.split(b, len(copies), axis=2), strict=True)], axis=2
    )
    if macros["SCALED"]:
        d = d * held(place("sfa", (idesc.m, 4)), header[6])[0][..., idesc.sfa_id, None]
        d = d * held(place("sfb", (max(idesc.n, 128), 4)), header[7])[0][:, None, : idesc.n, idesc.sfb_id]
    cta, lane, column, _ = np.moveaxis(
        place("accumulator", d.shape[1:], idesc.d_dtype, group, ".ws" in opcode).cells, -1, 0
    )
    cells[:, cta, lane, column] = number_format(idesc.d_dtype).encode(d)
    return cells


MODELS = {
    "product": matrix_unit,
    "copy": copy_unit,
    "clock": lds,
    "transfer": transfer_unit,
    "placement": tensor_core,
}


@pytest.mark.parametrize(
    ("arch", "words", "stride"),
    [
        ("gfx90a", "product", 5),
        ("gfx942", "product", 3),
        ("gfx942", "clock", 1),
        ("gfx950", "f8f6f4", 3),
        ("gfx950", "smfmac", 5),
        ("gfx950", "copy", 1),
        ("gfx1100", "product", 1),
        ("gfx1200", "product", 3),
        ("gfx1200", "clock", 5),
        ("gfx1251", "product", 2),
        ("sm_100", "copy", 1),
        ("sm_100", "transfer", 7),
        ("sm_100", "placement", 2),
        ("sm_100", "sfb", 1),
        ("sm_120", "kind::mxf8f6f4", 7),
        ("sm_120", "kind::mxf4nvf4 dense", 1),
    ],
)
def test_a_card_that_behaves_as_drawn_passes_and_one_with_its_lanes_shifted_fails(
    arch, words, stride, monkeypatch
):
    monkeypatch.setattr("tilescope.layouts.probes.mma.TRIALS", 12)
    for probe in suite(find_arch(arch), 0, words)[::stride]:
        launches = probe.launches(np.random.default_rng(0))
        dumps = [Dump(launch.sent, MODELS[probe.kind](probe, launch)) for launch in launches]
        result = conclude(probe, dumps)
        assert result.status == "passed", result
        axis = {"product": -2, "placement": (-2, -1)}.get(probe.kind, -1)
        shifted = [dump._replace(received=np.roll(dump.received, 1, axis)) for dump in dumps]
        assert conclude(probe, shifted).status == "failed", probe.name
