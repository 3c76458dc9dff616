"""A memory keeps the XOR that its text states."""

import numpy as np
import pytest

import tilescope as ts
from tilescope.layouts.core.memory import Swizzle

CK = """transform_tensor_descriptor(
    transform_tensor_descriptor(
        make_naive_tensor_descriptor(make_tuple(16, 8, 8), make_tuple(64, 8, 1)),
        make_tuple(make_xor_transform(make_tuple(16, 8)), make_pass_through_transform(8)),
        make_tuple(sequence<0, 1>{}, sequence<2>{}), make_tuple(sequence<0, 1>{}, sequence<2>{})),
    make_tuple(make_pass_through_transform(16), make_merge_transform(make_tuple(8, 8))),
    make_tuple(sequence<0>{}, sequence<1, 2>{}), make_tuple(sequence<0>{}, sequence<1>{}))"""


@pytest.mark.parametrize(
    "text",
    [
        CK,
        "ck_xor(KPack=8, MLdsLayer=1)",
        "tma(128, base=384)",
        "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>",
        "#ttg.nvmma_shared<{swizzlingByteWidth = 128, transposed = false, elementBitWidth = 16}>",
    ],
)
def test_the_128_byte_swizzle_of_halves_is_carried(text):
    memory = ts.parse_memory(text, shape=(16, 64), dtype="f16")
    assert memory.form.swizzles == (Swizzle(3, 3, 3),)
    assert np.array_equal(memory.form.offsets(), memory.offsets)


def test_a_table_with_one_stray_offset_has_no_formula():
    offsets = ts.parse_memory("Swizzle<3,3,3>", shape=(64, 64)).offsets.copy()
    assert ts.Memory(offsets=offsets).to("c") == "(row * 64 + col) ^ ((row & 7) << 3)"
    offsets[37, 21] += 4096
    with pytest.raises(ts.LayoutError, match="found no formula"):
        ts.Memory(offsets=offsets).to("c")
