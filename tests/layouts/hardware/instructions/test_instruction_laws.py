"""What must hold of every instruction: its maps multiply matrices, and its C formulas give its tables."""

import re
import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support.programs import program

import tilescope as ts
from tilescope.layouts.core.evidence import level_of
from tilescope.layouts.hardware.instructions.catalogue import instructions
from tilescope.layouts.hardware.instructions.formula import c_formula
from tilescope.layouts.hardware.instructions.fragment import supply
from tilescope.layouts.hardware.instructions.lookup import find
from tilescope.layouts.hardware.instructions.modifiers import FORMATS

DENSE = [one for one in instructions() if one.is_product and not one.sparse and "A" in one.operands]


def with_block(layout):
    coords = layout.coords
    return (
        coords if layout.dims[0] == "block" else np.concatenate([np.minimum(coords[..., :1], 0), coords], -1)
    )


def slots_of(layout, matrix):
    """Each filled slot's coordinates, and what a kernel puts there. One copy of an element is enough."""
    coords = with_block(layout).reshape(-1, 3)
    held = np.ravel_multi_index(tuple(coords[coords[:, 1] >= 0].T), matrix.shape)
    coords = np.stack(np.unravel_index(np.flatnonzero(np.bincount(held)), matrix.shape), -1)
    return coords, matrix[tuple(coords.T)]


def simulated(instruction, a, b, c, modifiers=None):
    """Each slot of D adds up the slots of A in its row times the slots of B in its column that share a k."""
    (a_at, a_held) = slots_of(instruction.layout("A", modifiers), a)
    if "B" in instruction.operands:
        b_at, b_held = slots_of(instruction.layout("B", modifiers), b)
    else:  # wgmma reads all of B from shared memory.
        b_at, b_held = np.argwhere(np.ones_like(b)), b.ravel()
    rows, columns = np.zeros_like(a), np.zeros_like(b)
    np.add.at(rows, tuple(a_at.T), a_held)
    np.add.at(columns, tuple(b_at.T), b_held)
    block, m, n = np.moveaxis(with_block(instruction.layout("D")), -1, 0)
    registers = np.einsum("tvk,tvk->tv", rows[block, m], columns[block, :, n]) + c[block, m, n]
    d = np.zeros_like(c)
    np.add.at(d, (block, m, n), registers)
    return d


def random_operands(instruction):
    rng, blocks, (m, n, k) = (
        np.random.default_rng(3),
        instruction.blocks,
        map(int, instruction.shape.split("x")),
    )
    return [rng.integers(1, 50, (blocks, *shape), np.int32) for shape in ((m, k), (k, n), (m, n))]


def test_every_dense_instruction_multiplies_as_numpy_does():
    assert len(DENSE) > 700
    for instruction in DENSE:
        a, b, c = random_operands(instruction)
        formats = [{"format": name} for name in FORMATS] if instruction.a == "f8f6f4" else [None]
        for modifiers in formats:
            assert np.array_equal(simulated(instruction, a, b, c, modifiers), a @ b + c), instruction.name


def test_the_simulation_notices_a_map_that_reaches_half_of_a():
    class Halved(type(find("v_mfma_f32_32x32x8_f16").rule)):
        def fragment(self, instruction, operand, modifiers):
            right = super().fragment(instruction, operand, modifiers)
            lanes = (*right.thread[:-1], right.thread[-1]._replace(axis=None))
            return replace(right, thread=lanes) if operand == "A" else right

    wrong = replace(find("v_mfma_f32_32x32x8_f16"), rule=Halved())
    a, b, c = random_operands(wrong)
    assert not np.array_equal(simulated(wrong, a, b, c), a @ b + c)


def every_fragment(modified=False):
    """Each different fragment once, with an instruction and operand that have it."""
    seen = {}
    for instruction in instructions():
        choices = [{}]
        if modified:
            legal = instruction.modifiers
            choices += [{name: value} for name in legal for value in legal[name] if name != "abid"]
            if "abid" in legal:
                pairs = product(legal["cbsz"], legal["abid"])
                choices += [{"cbsz": c, "abid": a} for c, a in pairs if instruction.sparse or a < 1 << c]
        for operand, modifiers in product(instruction.operands, choices):
            fragment = instruction.fragment(operand, modifiers)
            key = repr(replace(fragment, dtype="", evidence="", notes=(), signs=()))
            seen.setdefault(key, (instruction, operand, modifiers, fragment))
    return list(seen.values())


def test_every_map_covers_its_operand_evenly_and_says_how_we_know():
    for instruction, operand, _, fragment in every_fragment():
        layout = instruction.layout(operand)
        copies = supply(fragment, instruction.lanes).copies
        assert copies.min() == copies.max() >= 1, layout.name
        assert (layout.threads, len(layout.slots)) == (instruction.threads, layout.values), layout.name
        assert level_of(layout.evidence), layout.name


def c_function(number, fragment):
    """Prints the element of every slot, and then the holder of every element."""
    formula, thread, dims = c_formula(fragment), fragment.thread_name, fragment.dims
    unused = "used ? {} : -1" if "int used" in formula.element else "{}"
    slots = f"for (int {thread} = 0; {thread} < {fragment.threads}; {thread}++) "
    slots += f"for (int value = 0; value < {fragment.values}; value++)"
    elements = "".join(
        f"for (int {dim} = 0; {dim} < {size}; {dim}++) " for dim, size in fragment.axes.items()
    )
    coords = "".join(f"put({unused.format(dim)});" for dim in dims)
    holder = f"put({thread}); put(value); put(reg); put(bit);"
    return f"void f{number}(void) {{ {slots} {{\n{formula.element}\n{coords} }} {elements} {{\n{formula.holder}\n{holder} }} }}"


def place(slot):
    """The first register and the lowest bit in a name such as v1, r0[31:16], v[3:2] or v[1:0][35:30]."""
    found = re.fullmatch(r"[vr](?:(\d+)|\[\d+:(\d+)\])(?:\[\d+:(\d+)\])?", slot)
    return int(found[1] or found[2]), int(found[3] or 0)


@pytest.mark.compiler
def test_every_c_formula_compiles_and_gives_the_table(tmp_path):
    found = every_fragment(modified=True)
    assert len(found) > 300
    source = ["#include <stdio.h>", "static void put(int x) { fwrite(&x, sizeof x, 1, stdout); }"]
    source += [c_function(number, fragment) for number, (*_, fragment) in enumerate(found)]
    source.append(f"int main(void) {{ {' '.join(f'f{number}();' for number in range(len(found)))} }}")
    (tmp_path / "maps.c").write_text("\n".join(source))
    subprocess.run([program("gcc"), "-std=c99", "-Wall", "-Werror", "maps.c"], cwd=tmp_path, check=True)
    printed = np.frombuffer(subprocess.check_output(tmp_path / "a.out"), np.int32)

    for instruction, operand, modifiers, fragment in found:
        layout, what = instruction.layout(operand, modifiers), (instruction.name, operand, modifiers)
        coords, holders, printed = np.split(
            printed, [layout.coords.size, layout.coords.size + 4 * np.prod(layout.shape)]
        )
        assert np.array_equal(coords, layout.coords.ravel()), what
        supplied, places = (
            supply(fragment, instruction.lanes),
            np.array([place(slot) for slot in layout.slots]),
        )
        expected = np.stack(
            [supplied.thread, supplied.value, *np.moveaxis(places[supplied.value], -1, 0)], -1
        )
        assert np.array_equal(holders, expected.ravel()), what
    assert not printed.size


@pytest.mark.parametrize(
    ("name", "options", "element", "holders"),
    [
        # The PTX manual's figure: a2 and a3 of lane 5 are row 9, columns 2 and 3.
        ("mma.m16n8k16.f32.f16.f16.f32", {"operand": "A"}, (9, 3), [(5, "r1[31:16]")]),
        ("mma.m8n8k4.f64.f64.f64.f64", {}, (2, 7), [(11, "r[3:2]")]),
        # AMD's rules, worked by hand.
        ("v_mfma_f32_32x32x8_f16", {}, (13, 20), [(52, "v5")]),
        (
            "v_wmma_f32_16x16x16_f16",
            {"operand": "B", "arch": "rdna3"},
            (7, 2),
            [(2, "v3[31:16]"), (18, "v3[31:16]")],
        ),
        ("v_smfmac_f32_16x16x32_f16", {"operand": "A"}, (3, 14), [(19, "v1")]),
        (
            "v_smfmac_f32_16x16x32_f16",
            {"operand": "K", "modifiers": {"abid": 2}},
            (3, 14),
            [(19, "v0[23:20]")],
        ),
        (
            "v_mfma_scale_f32_32x32x64_f8f6f4",
            {"operand": "sb", "modifiers": {"opsel": 3}},
            (1, 4),
            [(36, "v0[31:24]")],
        ),
        # CuTe's sm_100 copy atoms, worked by hand from their layouts.
        ("SM100_U8x8_STSM_T", {}, (1, 5, 11), [(14, "r1[31:24]")]),
        ("SM100_SU4_DU8x16_x2_LDSM_N", {}, (1, 2, 9), [(10, "r1[15:8]")]),
        ("ldmatrix.m16n16.x1.trans.b8", {}, (0, 6, 10), [(9, "r1[23:16]")]),
    ],
)
def test_who_holds(name, options, element, holders):
    layout = ts.parse(name, **options)
    assert [(owner.lane, layout.slots[owner.value]) for owner in layout.owners(element)] == holders


def test_a_transposed_sparse_operand_still_finds_the_holder_of_any_k():
    layout = ts.parse("v_smfmac_f32_16x16x32_f16", operand="A")
    assert layout.transposed().owners((14, 3)) == layout.owners((3, 14)) == layout.owners((3, 12))


def test_a_scale_selector_leaves_the_lanes_and_bytes_that_are_read():
    name = "mma.m16n8k64.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0"
    modifiers = {"thread_id_a": 1, "byte_id_a": 2, "thread_id_b": 3}
    sfa, sfb = (ts.parse(name, operand=operand, modifiers=modifiers) for operand in ("SFA", "sfb"))
    assert [(owner.lane, sfa.slots[owner.value]) for owner in sfa.owners((9, 1))] == [(7, "r0[31:24]")]
    assert [(owner.lane, sfb.slots[owner.value]) for owner in sfb.owners((1, 2))] == [(11, "r0[15:8]")]


def test_c_has_its_own_map_where_its_type_is_not_ds():
    mixed, half, single = (
        f"mma.m8n8k4.row.col.{d}.f16.f16.{c}" for d, c in (["f32", "f16"], ["f16"] * 2, ["f32"] * 2)
    )
    assert np.array_equal(ts.parse(mixed, operand="C").coords, ts.parse(half).coords)
    assert np.array_equal(ts.parse(mixed, operand="D").coords, ts.parse(single).coords)
