"""RDNA3's floating-point WMMA, against a model of how gfx11 adds.

The rule is that of https://github.com/ROCm/rocm-systems/issues/12056. Two products and the accumulator are cut
to one grid, and a product whose sign is not the accumulator's enters as its ones' complement.
"""

import numpy as np
import pytest

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.judging import conclude
from tilescope.layouts.probes.number_formats import pack
from tilescope.layouts.probes.probe import Dump, with_two_swapped
from tilescope.layouts.probes.product import Operand
from tilescope.layouts.probes.suite import suite

PROBES = [probe for probe in suite(find_arch("gfx1100"), 0, "product") if "f16" in probe.instruction.a]


def exponent(numbers):
    return np.where(numbers == 0, -200, np.frexp(numbers)[1] - 1)


def dot2(a, b, c):
    """a[0] * b[0] + a[1] * b[1] + c, before it is rounded."""
    products = a * b
    of_factors = np.where(products == 0, -200, exponent(a) + exponent(b)).max(axis=0)
    unit = 2.0 ** np.maximum(of_factors - 24, np.maximum(exponent(products).max(axis=0), exponent(c)) - 26)
    sizes = np.floor(abs(products) / unit)
    terms = np.where(np.signbit(products) == np.signbit(c), sizes, -sizes - 1)
    total = (np.floor(abs(c) / unit) + terms.sum(axis=0)) * unit * np.copysign(1, c)
    return np.where((products == 0).all(axis=0) & (c == 0), 0.0, total + 0.0)


def rounded(numbers, dtype):
    """The numbers as the type holds them, and their bits. bf16 is an f32 that is cut short."""
    if dtype == "f16":
        halves = numbers.astype(np.float16)
        return halves.astype(float), halves.view(np.uint16)
    shift = np.uint32(16 if dtype == "bf16" else 0)
    bits = numbers.astype(np.float32).view(np.uint32) >> shift
    return (bits << shift).view(np.float32).astype(float), bits


def gfx11(probe):
    dumps = []
    for product, launch in zip(probe.products, probe.launches(np.random.default_rng(0)), strict=True):
        numbers = product.decode(launch.sent, launch.blank())
        a, b, c = (one.matrix(numbers[role], one.table)[:, 0] for role, one in product.inputs.items())
        by_k = a.transpose(2, 0, 1)[..., None], b.transpose(1, 0, 2)[..., None, :]
        for k in range(0, 16, 2):
            c, bits = rounded(dot2(*(side[k : k + 2] for side in by_k), c), probe.instruction.d)
        d = product.operands["D"]
        dumps.append(Dump(launch.sent, pack(bits.reshape(len(bits), -1)[:, d.table], d.offsets, d.bits)))
    return dumps


@pytest.mark.parametrize(
    ("a", "b", "c", "bits"),
    [  # What a Radeon Pro W7900 gave, from float_dot/gfx1100_cases.h in the tests of ROCm's rocjitsu.
        ((3, 8), (8, 4), -1.0, 0x425C0001),
        ((-3, -8), (8, 4), 1.0, 0xC25C0001),
        ((-1, 1), (1, 1), 1.0, 0x3F7FFFFF),
        ((1, 1), (1, 1), -2.0, 0x34000000),
        ((2, 1), (1, 1), -2.0, 0x3F800002),
        ((-8, 8), (8, 8), 1.0, 0x3F7FFFC0),
        ((1, 1), (0, 1), 0.0, 0x3F800000),
        ((-1, 1), (0, 1), 0.0, 0x3F7FFFFF),
        ((1, 1), (0, 1), -0.0, 0x3F800001),
    ],
)
def test_the_model_adds_as_a_real_card_did(a, b, c, bits):
    assert rounded(dot2(np.array(a, float), np.array(b, float), np.array(c)), "f32")[1] == bits


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_a_correct_card_passes_and_wrong_maps_are_rejected(probe):
    dumps, drawn = gfx11(probe), probe.drawn()
    result = conclude(probe, dumps)
    assert (result.status, result.wrong_maps_rejected) == ("passed", 3)
    judge = probe.judge(dumps)
    for role, table in drawn.items():
        row, column = np.divmod(table, 16)
        for wrong in (with_two_swapped(table), column * 16 + row, table ^ 1, table ^ 8, table ^ 16):
            assert not judge(drawn | {role: wrong}).passed


def test_numbers_of_both_signs_would_fail_all_eight(monkeypatch):
    monkeypatch.setattr(Operand, "exact_values", (-2, -1, 0, 1, 2))
    assert [conclude(probe, gfx11(probe)).status for probe in PROBES] == ["failed"] * 8
