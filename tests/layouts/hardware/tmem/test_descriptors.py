"""Descriptors against CuTe's, and the tiles that they describe."""

import numpy as np
import pytest
from reference.digest_tables import cases

import tilescope as ts
from tilescope.layouts.hardware.tmem.instruction_descriptor import (
    InstructionDescriptor,
    decode_instruction,
    readings,
)
from tilescope.layouts.hardware.tmem.shapes import Mma
from tilescope.layouts.hardware.tmem.shared_descriptor import SharedTile, decode_shared

INSTRUCTION = [case for case in cases("tmem/descriptors") if case["type"].startswith("idesc")]
SHARED = [case for case in cases("tmem/descriptors") if case["type"].startswith("smem")]


def tile_of(case):
    given = case["inputs"]
    names = ("mn", "k", "dtype", "major", "swizzle", "base_address", "atom_order")
    return SharedTile(*(given[name] for name in names))


def cute_offsets(text):
    """[mn, k] of a layout ((a,b),(c,d)):((e,f),(g,h))."""
    sizes, strides = (
        np.array(part.replace("(", "").replace(")", "").split(","), int) for part in text.split(":")
    )
    mn, k = (np.arange(sizes[first] * sizes[first + 1]) for first in (0, 2))
    down = mn % sizes[0] * strides[0] + mn // sizes[0] * strides[1]
    return down[:, None] + k % sizes[2] * strides[2] + k // sizes[2] * strides[3]


@pytest.mark.parametrize("case", INSTRUCTION, ids=lambda case: case["id"])
def test_instruction_descriptors_are_cutes(case):
    given = dict(case["inputs"])
    cta_group, ws = given.pop("cta_group"), given.pop("ws")
    descriptor = InstructionDescriptor(**given)
    assert str(descriptor) == case["value"]
    raw = {field.name: field.raw for field in descriptor.fields()}
    if case["type"] == "idesc_block_scaled":  # C++ has M / 16 from bit 24, and the DSL M / 128 from bit 27.
        raw["m_dim"] *= 8
    assert raw == dict.fromkeys(raw, 0) | case["fields"]
    assert decode_instruction(case["value"], given["kind"]) == descriptor
    assert descriptor.mma(cta_group, ws) in descriptor.opcodes()
    assert descriptor in readings(case["value"])


@pytest.mark.parametrize("case", cases("tmem/dsl-descriptors"), ids=lambda case: case["value"])
def test_instruction_descriptors_are_the_cute_dsls(case):
    descriptor = InstructionDescriptor(**case["inputs"])
    assert str(descriptor) == case["value"]
    assert descriptor in readings(case["value"])
    assert {mma.k for mma in descriptor.opcodes()} == {case["k"]}
    assert ts.parse(f"{descriptor.opcodes()[0].opcode} idesc={descriptor}").name.endswith(f"k{case['k']} D")


def test_bit_12_of_an_fp4_descriptor_is_not_part_of_bs_type():
    assert [(one.kind, one.a_dtype, one.b_dtype) for one in readings("0x08a01480")] == [
        ("mxf8f6f4", "e5m2", "e2m1"),
        ("mxf4", "e2m1", "e2m1"),
        ("mxf4nvf4", "e2m1", "e2m1"),
    ]
    fields = {
        field.name: (field.bits, field.raw) for field in decode_instruction("0x08a01480", "mxf4").fields()
    }
    assert (fields["b_format"], fields["sparsity_version"]) == (("10–11", 1), ("12", 1))


@pytest.mark.parametrize("case", SHARED, ids=lambda case: case["id"])
def test_shared_descriptors_are_cutes(case):
    tile, arch = tile_of(case), case["inputs"]["arch"]
    assert [str(tile.descriptor(arch, step)) for step in range(tile.k_steps)] == case["k_step_values"]
    decoded = decode_shared(case["value"])
    assert decoded == tile.descriptor(arch)
    assert (decoded.lbo_bytes, decoded.sbo_bytes) == (case["lbo_bytes"], case["sbo_bytes"])
    assert {field.name: field.raw for field in decoded.fields()} == case["fields"]


@pytest.mark.parametrize("case", SHARED, ids=lambda case: case["id"])
def test_the_descriptors_of_all_k_steps_read_cutes_tile(case):
    tile = tile_of(case)
    plain = tile.start_bytes + cute_offsets(case["cute_layout"]) * (tile.size_bytes // (tile.mn * tile.k))
    # CuTe's Swizzle<B, M, S> of byte addresses.
    bits, base, shift = {
        "none": (0, 4, 3),
        "32B": (1, 4, 3),
        "64B": (2, 4, 3),
        "128B": (3, 4, 3),
        "128B_base32B": (2, 5, 2),
    }[tile.swizzle]
    expected = plain ^ (plain >> shift & (2**bits - 1) << base)
    steps = [
        decode_shared(value).addresses(tile.mn, tile.dtype, tile.major) for value in case["k_step_values"]
    ]
    assert np.array_equal(np.hstack(steps), expected)
    assert np.array_equal(tile.addresses(), expected)


@pytest.mark.parametrize(
    "text",
    [
        "0x08200490",
        "0X0820_0490u",
        " idesc = 0x8200490;\r\n",
        "136316048",
        "\ufeff`0x0820'0490`",
        "136316048 : i32",
    ],
)
def test_a_value_is_read_as_people_paste_it(text):
    assert decode_instruction(text, "F16") == InstructionDescriptor("f16", 128, 128, "bf16", "bf16")


def test_a_negative_value_is_twos_complement():
    assert decode_shared(str(0x8000402000010220 - 2**64)).value == 0x8000402000010220


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: decode_instruction("08200490", "f16"), "0x"),
        (lambda: decode_instruction("0x108200490", "f16"), "32 bits"),
        (lambda: decode_instruction("0x08a00000", "f16"), "bit 23"),
        (lambda: decode_instruction("0x08200490", "tf32"), "is the kind right"),
        (lambda: decode_shared("0x4000404000010040", "H100"), "bit 46"),
        (lambda: decode_shared("0x4000404000014040", "B200"), "bit 14"),
        (lambda: decode_shared("0x6000404000010040"), "swizzle's code"),
        (lambda: decode_shared("0x4002404000010040").addresses(64, "f16", "K"), "base offset"),
        (lambda: SharedTile(64, 32, "bf16", "K", "128B"), "multiple of 64"),
        (lambda: SharedTile(64, 64, "bf16", start_bytes=512), "multiple of 1024"),
        (lambda: SharedTile(128, 32, "tf32", "MN").descriptor("sm_100"), "128B_base32B"),
        (lambda: SharedTile(128, 32, "e4m3", "MN").descriptor("sm_90"), "f16 and bf16"),
        (lambda: Mma("f16", 96, 128), "M = 64 or 128"),
        (lambda: Mma("f16", 256, 24, cta_group=2), "16 to 256 in steps of 16"),
        (lambda: Mma("i8", 128, 40), "8, 24, or 16 to 256"),
        (lambda: Mma("mxf4", 128, 128, cta_group=2, sparse=True), "M = 256"),
        (lambda: Mma("f16", 64, 256, ws=True, sparse=True), "64 or 128"),
        (lambda: Mma("mxf4", 128, 128, ws=True), "needs cta_group 1"),
    ],
)
def test_a_refusal_names_its_cause(call, words):
    with pytest.raises(ts.LayoutError, match=words):
        call()


def test_what_the_assembler_lets_through_is_a_problem():
    assert "not 96" in InstructionDescriptor("f16", 96, 128, "f16", "f16").problems[0]
    assert "steps of 16" in InstructionDescriptor("f8f6f4", 64, 24, "e4m3", "e4m3", b_major="MN").problems[0]
    assert "M = 128" in InstructionDescriptor("f8f6f4", 64, 32, "e4m3", "e4m3", k_size=1).problems[0]
    assert "only e4m3" in InstructionDescriptor("f8f6f4", 128, 64, "e2m1", "e4m3", k_size=1).problems[0]
    assert "f32" in InstructionDescriptor("f16", 64, 64, "bf16", "bf16", "f16").problems[0]
