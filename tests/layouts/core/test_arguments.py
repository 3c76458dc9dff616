"""The public functions, called as outside programs call them: other types, other names, and nonsense."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest
from support import samples

import tilescope as ts
from tilescope.layouts.core.dtypes import find_dtype
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.instructions.catalogue import instructions

MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
A = ts.parse(MMA, operand="A")
ROWS = ts.parse_memory("row_major", shape=(32, 64), dtype="f16")
MOJO = {"operand_type": "bf16", "accum_type": "f32", "num_consumer_threads": 128, "BK": 64}
MOJO |= dict.fromkeys(("MMA_M", "MMA_N", "BM", "BN"), 128)
OPTIONS = "text define pick operand arch wave shape modifiers"
# A function, a call of it that works, and the arguments to spoil.
CALLS = {
    **{
        name: (ts.parse, {"text": query.text, **query.options}, OPTIONS)
        for name, query in samples.NOTATIONS.items()
    },
    "memory": (ts.parse_memory, {"text": "row * 8 + col", "shape": (8, 8)}, "text shape dtype pick arch"),
    "owners": (A.owners, {}, "at"),
    "to": (A.to, {}, "notation"),
    "memory.to": (ROWS.to, {}, "notation"),
    "compare": (ts.compare, {"a": A, "b": A}, "a b"),
    "moves": (ts.compare(A, A.transposed()).moves, {}, "limit thread"),
    "phases": (ts.conflicts(A, ROWS).phases, {}, "instruction"),
    "wavefronts": (
        ts.wavefronts,
        {"addresses": range(0, 128, 4), "lane_bytes": 4, "arch": "H100"},
        "addresses op lane_bytes arch",
    ),
    "conflicts": (ts.conflicts, {"layout": A, "memory": ROWS}, "layout memory op arch lane_bytes"),
    "solve": (ts.solve, {"accesses": [(A, "ld")]}, "accesses dtype shape arch current"),
    "cells": (
        ts.tmem_cells,
        {"role": "accumulator", "shape": (64, 8)},
        "role shape dtype cta_group ws mma_shape interleaved",
    ),
    "plan": (ts.tmem_plan, {}, "toml_text"),
    "accumulator": (ts.accumulator_ts, MOJO, "operand_type BM swizzle_b transpose_b cta_group"),
    "b_offset": (ts.accumulator_ts(**MOJO).b_offset, {"n": 0, "k": 0}, "n k"),
    "holders": (ts.accumulator_ts(**MOJO).layout, {}, "operand"),
}
NONSENSE = (1.5, 10**5000, (10**5000, 1), "9" * 6000, [], [[1]], object(), np.array(3), np.zeros((2, 2), int))


@pytest.mark.parametrize("name", CALLS)
def test_nonsense_raises_nothing_but_a_short_layout_error(name):
    function, given, keys = CALLS[name]
    for key, value in itertools.product(keys.split(), (*NONSENSE, range(10**15))):
        try:
            function(**given | {key: value})
        except ts.LayoutError as error:
            assert len(str(error)) < 1000, key


@pytest.mark.parametrize("given", [{8, 4}, {8: 0, 4: 0}, b"\x08\x04", ((2, 4), 4), (True, True), (8.0, 4.0)])
def test_what_only_looks_like_a_pair_is_refused(given):
    with pytest.raises(ts.LayoutError):
        ts.parse_memory("row_major", shape=given)
    with pytest.raises(ts.LayoutError):
        A.owners(given)


def test_addresses_by_lane_are_not_read_by_their_keys():
    with pytest.raises(ts.LayoutError, match="give a list"):
        ts.wavefronts({lane: 128 * lane for lane in range(32)}, lane_bytes=1, arch="H100")


def test_numpy_integers_are_stored_as_plain_ones():
    layout = ts.parse(MMA, wave=np.int64(32), shape=np.array([16, 8], np.uint8), pick=np.int16(1))
    assert json.loads(json.dumps(layout.source.stored()))["wave"] == 32
    assert A.owners(np.array([9, 3], np.uint8)) == A.owners([9, 3]) == [(5, 0, 0, 5, 3)]


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("NVIDIA H100 80GB HBM3", "sm_90"),
        ("NVIDIA A100-SXM4-80GB", "sm_80"),
        ("Tesla V100-PCIE-16GB", "sm_70"),
        ("NVIDIA GeForce RTX 4090", "sm_89"),
        ("AMD Instinct MI300X OAM", "gfx942"),
        ("AMD Radeon RX 7900 XTX", "gfx1100"),
        ("gfx90a:sramecc+:xnack-", "gfx90a"),
        ("9.0a", "sm_90"),
        ("10.0", "sm_100"),
        ("cuda:80", "sm_80"),
        ("hip:gfx950", "gfx950"),
    ],
)
def test_targets_as_drivers_and_compilers_name_them(name, arch):
    assert ts.parse_memory("row_major", shape=(2, 2), arch=name).arch == arch


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        (".b16", "u16"),
        ("unsigned char", "u8"),
        ("unsigned long long int", "u64"),
        ("long long", "s64"),
        ("const __half", "f16"),
        ("cutlass.BFloat16", "bf16"),
        ("torch.float8_e4m3fnuz", "e4m3"),
        ("ck::bf8_ocp_t", "e5m2"),
        (np.float16, "f16"),
        (np.dtype("int8"), "s8"),
    ],
)
def test_types_as_languages_name_them(name, dtype):
    assert ts.parse_memory("row_major", shape=(2, 2), dtype=name).dtype == dtype


def test_an_empty_type_is_not_taken_for_none():
    with pytest.raises(ts.LayoutError, match="element type"):
        ts.solve([(A, "ld")], dtype="")


BUFFER = '[[buffer]]\nname = "S–0"\nrole = "accumulator"\nshape = "128×64"\n'


def test_a_valid_plan_keeps_its_words():
    report = ts.tmem_plan(f'title = "the “best” 128×64"\n{BUFFER}'.replace("\n", "\r\n").encode("utf-8-sig"))
    assert (report.plan.title, report.placed[0].buffer.name) == ("the “best” 128×64", "S–0")
    assert ts.tmem_plan(report.plan.to_toml()).plan == report.plan


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("mma_shape = 128×64", "Write a shape as"),
        ("mma_shape = (128, 64)", "Write a shape as"),
        ("ws = False", "in lower case"),
        ("dtype = f32", "needs quotes"),
        ("live = [0, 1", "unclosed array"),
        ("a" + ".a" * 5000 + " = 1", "nests deeper"),
    ],
    ids=lambda text: text[:20],
)
def test_a_plan_that_is_not_toml_says_where_and_why(line, advice):
    with pytest.raises(ts.LayoutError, match=f"(?s)line 5.*{advice}"):
        ts.tmem_plan(BUFFER + line)


def test_each_result_has_the_attributes_that_the_manual_lists():
    moved = ts.compare(A, A.transposed())
    found, fix = ts.conflicts(A, ROWS, op="ldmatrix"), ts.solve([(A, "ldmatrix")])[0]
    phase = found.phases(found.instructions - 1)[0]
    results = {
        "`Memory`": [ROWS],
        "`scan`": ts.scan(MMA),
        "A comparison": [moved, moved.moves(1)[0]],
        "Conflicts": [found, phase, phase.collisions[0]],
        "A fix": [fix, fix.tma],
        "A plan's report": [ts.tmem_plan(BUFFER)],
        "Mojo's accumulator": [ts.accumulator_ts(**MOJO)],
    }
    manual = (Path(__file__).parents[3] / "docs/reference/python.md").read_text("utf-8")
    rows = re.findall(r"^\| (.*) \| (.*`.*) \|$", manual.partition("## Other results")[2], re.MULTILINE)
    for (title, objects), (head, listed) in zip(results.items(), rows, strict=True):
        assert title in head
        for name in re.findall(r"(?<![\w)\"])`(\w+)[`(]", listed):
            assert any(hasattr(one, name) for one in objects), (title, name)


def test_the_solver_refuses_more_slots_than_its_limit():
    lone = ts.parse("(32,1):(0,0)", shape=(1, 1), arch="H100")
    with pytest.raises(ts.LayoutError, match="slots; the solver's limit"):
        ts.solve([(lone, "ld")], dtype="f16", shape=(1, 2**17))


def test_a_link_cannot_hold_endless_definitions():
    stored = {"define": [[f"n{number}", "1"] for number in range(1001)]}
    with pytest.raises(ts.LayoutError, match="limit of 1,000"):
        Query.restore(stored)


def test_every_instructions_element_type_is_one_that_a_memory_takes():
    fragments = (one.fragment(name) for one in instructions() if one.warps == 1 for name in one.operands)
    for dtype in {fragment.dtype for fragment in fragments}:
        assert find_dtype(dtype).name == dtype
    operand = ts.parse("v_wmma_i32_16x16x16_iu8", operand="A", arch="gfx1100")
    assert ts.solve([(operand, "ld")])[0].bytes == 16 * 16


def test_a_modifier_that_an_instruction_lacks_is_not_asked_for():
    assert ts.parse("__builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, x, y, z)", arch="gfx942").shape == (32, 32)
