"""Checking TTGIR, against Triton's own allocation and PTX, and an H100's profiler."""

import json
import re
from collections import Counter

import pytest
from click.testing import CliRunner
from reference.digest_tables import cases
from support import ROOT

import tilescope as ts
from tilescope.app.cli.commands.check import command

PLANS = {case["id"]: case for case in cases("triton/plans")}
PROFILED = {case["id"]: case for case in cases("triton/profiled")}
# Their reductions, and their conversions of single bytes or halves, have no count.
PARTLY_COUNTED = ("triton_flip_128x64_f16", "triton_flip_64x64_s8", "triton_softmax_4x1024")
ROWS = (
    "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]}>"
)
PLAIN = "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>"
TILE, STAGED = "tensor<32x32xf32, #rows>", "!ttg.memdesc<32x32xf32, #plain, #ttg.shared_memory, mutable>"
SUMS = "!ttg.memdesc<{}xf32, #ttng.tensor_memory_encoding<blockM = {}, blockN = 64, colStride = 1>, #ttng.tensor_memory, mutable>"
WIDE, HALF = SUMS.format("128x64", 128), SUMS.format("64x64", 64)


def kernel(body, target="cuda:90"):
    return f"""#rows = {ROWS}
#plain = {PLAIN}
module attributes {{"ttg.num-warps" = 1 : i32, ttg.target = "{target}"}} {{
  tt.func public @own(%p: !tt.ptr<i32> {{tt.divisibility = 16 : i32}}, %n: i32, %x: {TILE}) {{
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
{body}
    tt.return
  }}
}}
"""


STORED = f"%s = ttg.local_alloc %x : ({TILE}) -> {STAGED}"
LOOP = kernel(
    f"{STORED}\nscf.for %i = %zero to %n step %one : i32 {{\n%y = ttg.local_load %s : {STAGED} -> {TILE}\n}}"
)


@pytest.mark.parametrize("case", PLANS.values(), ids=PLANS)
def test_tensor_memory_is_where_triton_puts_it(case):
    found = ts.check(case["ttgir"])
    expected = [(one["name"], one["column"], one["row"]) for one in case["allocs"]]
    for report in (found.tmem, ts.tmem_plan(case["ttgir"])):
        assert [(one.buffer.name, one.column, one.buffer.lane) for one in report.placed] == expected
        assert report.fits == (case["tmem_size"] <= 512) == (not found.problems) and not report.clashes
        assert (report.allocated if report.fits else report.columns) == case["tmem_size"]
    assert not found.warnings


def test_a_buffer_lives_to_the_end_of_the_loop_that_uses_a_view_of_it():
    def columns(body):
        return [one.column for one in ts.check(kernel(body, "cuda:100")).tmem.placed]

    first, second = (f"%{name} = ttng.tmem_alloc : () -> {WIDE}\n" for name in "ab")
    view, use = f"%v = ttg.memdesc_reinterpret %a : {WIDE} -> {WIDE}\n", f"%r = ttng.tmem_load %v : {WIDE}\n"
    assert columns(first + view + use + second) == [0, 0]
    assert columns(first + view + second + use) == [0, 64]
    assert columns(f"{first}{view}scf.for %i = %zero to %n step %one : i32 {{\n{use}{second}}}") == [0, 64]


def test_an_a_of_64_rows_starts_at_its_accumulators_lane():
    made = "".join(f"%{name} = ttng.tmem_alloc : () -> {HALF}\n" for name in "da")
    text = kernel(f"{made}ttng.tc_gen5_mma %a, %b, %d, %one, %one : {HALF}, {HALF}", "cuda:100")
    assert [(one.column, one.buffer.lane) for one in ts.tmem_plan(text).placed] == [(0, 0), (64, 0)]


@pytest.mark.parametrize("case", PROFILED.values(), ids=PROFILED)
def test_the_counts_are_the_profilers(case):
    found = ts.check(case["ttgir"], block=case["block"], args=case["args"])
    shared = [one for one in found.accesses if one.space == "shared"]
    for name in ("wavefronts", "ideal"):
        if case["id"] in PARTLY_COUNTED:
            assert all(getattr(one, name) is None and one.doubt for one in shared)
        else:
            assert sum(getattr(one, name) for one in shared) == sum(
                row.get(name, 0) for row in case["counted"]
            )
    ours, theirs = Counter(), Counter()
    for one in found.accesses:
        ours[one.file, one.line] += one.sectors or 0
    for row in case["counted"]:
        theirs[row["file"], row["line"]] += row.get("sectors", 0)
    if case["id"] == "triton_matmul_128x128x64_f16_s3":  # The profiler has 16 fewer than A and B span.
        theirs["tkernels.py", 13] += 16
    assert +ours == +theirs and not found.warnings


@pytest.mark.parametrize("case", cases("triton/emitted"), ids=lambda case: case["name"])
def test_each_instruction_is_one_that_triton_emitted(case):
    def width(instruction):
        found = re.fullmatch(r"(\w+\.\w+?)(?:::cta)?(?:\.v(\d))?\.b(\d+)", instruction)
        return (found[1], int(found[2] or 1) * int(found[3])) if found else instruction

    found = ts.check(case["ttgir"], args=case["args"])
    named = {width(one.instruction) for one in found.accesses if one.lane_bytes}
    emitted = {width(one) for one in case["emitted"] if not one.startswith("shfl")}
    in_scratch = any(one.lane_bytes is None for one in found.accesses)
    assert (named < emitted if in_scratch else named == emitted) and not found.warnings


@pytest.mark.parametrize(
    ("target", "dtype", "load", "store"),
    [
        ("gfx942", "i8", "ubyte", "byte"),
        ("gfx942", "i16", "ushort", "short"),
        ("gfx942", "i32", "dword", "dword"),
        ("gfx1200", "i16", "u16", "b16"),
        ("gfx1200", "i64", "b64", "b64"),
    ],
)
def test_amds_global_accesses_have_the_names_that_clang_22_emits(target, dtype, load, store):
    body = f"%v = tt.load %p : !tt.ptr<{dtype}>\ntt.store %p, %v : !tt.ptr<{dtype}>"
    found = ts.check(kernel(body, f"hip:{target}"))
    assert [one.instruction for one in found.accesses] == [f"global_load_{load}", f"global_store_{store}"]


def test_a_loop_is_counted_for_its_arguments_or_for_one_pass():
    # Eight lanes of each phase ask the same four banks, in each of eight instructions.
    once, thrice = (ts.check(LOOP, args=args).accesses[1] for args in (None, {"n": 3}))
    assert (once.line, once.ways, once.wavefronts, thrice.wavefronts) == (9, 8, 256, 768)
    assert "one pass" in once.evidence and "one pass" not in thrice.evidence


def test_a_buffer_is_solved_over_all_its_accesses():
    fix = ts.check(LOOP).tiles[0].fixes[0]
    assert (fix.ways, fix.before, fix.wavefronts) == (1, 512, 64)


def test_a_long_loop_is_stopped_and_keeps_its_counts(monkeypatch):
    monkeypatch.setattr("tilescope.layouts.tracing.ttgir.run.MOST_OPERATIONS", 50)
    found = ts.check(LOOP, args={"n": 10**9})
    assert "line 9: the program was stopped" in found.warnings[0] and found.accesses[1].ways == 8


def test_what_depends_on_data_or_has_no_rule_is_named():
    body = """%at = tt.load %p : !tt.ptr<i32>
%q = tt.addptr %p, %at : !tt.ptr<i32>, i32
%v = tt.load %q : !tt.ptr<i32>
%w = tt.atomic_rmw add, acq_rel, gpu, %p, %v : (!tt.ptr<i32>, i32) -> i32"""
    found = ts.check(kernel(body))
    assert [(one.sectors, one.doubt) for one in found.accesses] == [
        (1, ""),
        (None, "its address depends on data"),
    ]
    assert "line 10: tt.atomic_rmw is not counted" in found.warnings[0]


def test_amds_ttgir_has_amds_instructions():
    found = ts.check(ROOT / "static/compare/two_products.gfx942.ttgir", args={"steps": 16})
    assert {"buffer_load_dwordx4", "ds_read_b64"} <= {one.instruction for one in found.accesses}
    assert not found.warnings and found.block == (256,)


def test_the_report_is_stored_whole_and_an_overflow_fails_the_command():
    result = CliRunner().invoke(command, ["-", "--json"], input=PLANS["t36-attention-too-wide"]["ttgir"])
    assert result.exit_code == 1 and json.loads(result.stdout)["problems"][0]["kind"] == "tensor memory"
    assert ts.check(result.stdout).tmem.columns == 640


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (LOOP.rpartition("}")[0], {}, "never closed"),
        (LOOP.replace("tt.return", "so on"), {}, "no operation"),
        (LOOP + LOOP.replace("@own", "@other"), {}, "choose one of own, other"),
        (LOOP, {"block": 64}, "block of 32"),
        (LOOP, {"arch": "gfx942"}, "compiled for sm_90"),
        (PROFILED["triton_matmul_16x64x16_f16_s2"]["ttgir"], {"args": {"K": 24}}, "multiple of 16"),
        ("tt.func public @early(%x: tensor<8xf32>) {\ntt.return\n}", {}, ".ttgir stage"),
    ],
    ids=range(7),
)
def test_a_mistake_in_ttgir_is_named(text, options, words):
    with pytest.raises(ts.LayoutError, match=re.escape(words)):
        ts.check(text, **options)
