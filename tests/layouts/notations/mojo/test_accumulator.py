"""SM100TensorAccumulatorTS against what Mojo itself computed."""

import json
import pickle
import re

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import needs, refusal

import tilescope as ts
from tilescope.layouts.hardware.tmem.shared_descriptor import SharedDescriptor
from tilescope.layouts.notations.mojo.accumulator import ALIASES, accumulator_ts
from tilescope.layouts.notations.mojo.document import read_accumulator
from tilescope.layouts.notations.mojo.steps import steps

CASES = cases("tmem/accumulator_ts")
ATTENTION = CASES[0]["params"]
SOURCE = '''fn kernel[depth: Int]():
    """Uses SM100TensorAccumulatorTS[...] for P*V."""
    alias rows = 128
    alias keys: Int = config.block_n()  # Only the compiler knows.
    alias groups = (
        2 if rows > 64 else 1
    )
    alias Second = SM100TensorAccumulatorTS[
        DType.float16, accum_type = DType.float32,  # [sic
        MMA_M=rows, MMA_N=min(depth, 256), BM=rows, BN=depth, BK=keys,
        num_softmax_threads = groups * 128, transpose_b=False,
    ]
'''


def b_descriptor(found, start_bytes):
    offset = found.b_offset
    return SharedDescriptor("sm_100", start_bytes, offset.lbo_bytes, offset.sbo_bytes, found.swizzle)


def as_json(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize("case", [case for case in CASES if "derived" in case], ids=lambda case: case["id"])
def test_everything_derived_is_mojos(case):
    found, derived, analysis = accumulator_ts(**case["params"]), case["derived"], case["analysis"]
    for name in (*ALIASES, "a_blocks", "c_blocks", "c_register_blocks", "b_offsets"):
        if isinstance(derived.get(name), dict):
            assert {key: getattr(getattr(found, name), key) for key in derived[name]} == derived[name]
        elif name in derived and name != "idesc":
            assert as_json(getattr(found, name)) == derived[name], name
    assert found.idesc == int(derived["idesc"], 16)
    assert found.b_offset.layout == derived["b_layout"]
    start = derived["b_base_address"]
    descriptors = [[str(b_descriptor(found, start + offset)) for offset in row] for row in found.b_offsets]
    assert descriptors == derived["b_descriptors"]
    assert found.hazards == analysis["hazards"]
    assert (found.a_columns, found.c_columns) == (analysis["a_columns"], analysis["c_columns"])
    compiles = [not found.copy_problem(operand) for operand in "AC"]
    assert compiles == [analysis["a_copy_from_compiles"], analysis["c_copy_compiles"]]
    for operand in "ac":
        if f"{operand}_owner" in analysis:
            assert digest(ts.parse(str(found), operand=operand).coords) == analysis[f"{operand}_owner"]
    assert read_accumulator(str(found)) == found


@pytest.mark.parametrize("case", [case for case in CASES if "error" in case], ids=lambda case: case["id"])
def test_what_mojo_refuses_is_refused_at_the_same_stage(case):
    with pytest.raises(ts.LayoutError) as raised:
        accumulator_ts(**case["params"])
    assert pickle.loads(pickle.dumps(raised.value)).stage == case["error_stage"]


@pytest.mark.parametrize(
    ("sizes", "swizzle", "k_major", "layout", "lbo", "sbo", "idesc"),
    [  # Printed by MAX 25.5.0. The sizes are MMA_M, MMA_N, BM, BN and BK.
        ((128, 32, 128, 32, 64), "128B", False, "((64,0),(8,8)):((1,512),(64,256))", 1024, 512, 0x8090490),
        ((128, 8, 128, 8, 64), "128B", True, "((8,1),(64,1)):((64,0),(1,0))", 16, 0, 0x8020490),
        ((128, 8, 128, 8, 64), "NONE", True, "((8,1),(8,8)):((8,0),(1,64))", 128, 0, 0x8020490),
        ((128, 12, 128, 12, 64), "NONE", False, "((8,1),(8,8)):((1,64),(8,96))", 128, 192, 0x8030490),
        ((512, 512, 512, 512, 64), "128B", True, "((8,64),(64,1)):((64,512),(1,0))", 16, 1024, 0x20800490),
    ],
)
def test_odd_parameters_give_what_mojo_gives(sizes, swizzle, k_major, layout, lbo, sbo, idesc):
    given = dict(zip(("MMA_M", "MMA_N", "BM", "BN", "BK"), sizes, strict=True))
    found = accumulator_ts(**ATTENTION | given | {"swizzle_b": swizzle, "transpose_b": k_major})
    offset = found.b_offset
    assert (offset.layout, offset.lbo_bytes, offset.sbo_bytes, found.idesc) == (layout, lbo, sbo, idesc)


@pytest.mark.parametrize(
    ("change", "hazards"),
    [
        ({"MMA_M": 96, "BM": 96, "num_consumer_threads": 128}, ["illegal_mma_shape"]),
        ({"operand_type": "float16", "accum_type": "float16", "MMA_N": 64}, ["n_blocks_overlap"]),
        ({"num_consumer_threads": 64}, ["register_blocks_do_not_fit_lanes"]),
        ({"MMA_N": 256, "BN": 256, "BK": 576}, ["over_512_columns"]),
    ],
)
def test_hazards_are_named(change, hazards):
    assert accumulator_ts(**ATTENTION | change).hazards == hazards


def test_the_descriptor_reads_b_where_the_layout_puts_it_unless_a_hazard_says_otherwise():
    for case in CASES:
        if "derived" in case:
            found = accumulator_ts(**case["params"])
            tile = found.b_tile
            read = b_descriptor(found, found.b_offsets[0][1]).addresses(found.MMA_N, tile.dtype, tile.major)
            agrees = np.array_equal(read, tile.addresses()[: found.MMA_N, 16:32])
            assert agrees == ("b_lbo_sbo_swapped" not in found.hazards), case["id"]


def test_ownership_is_the_placement_through_mojos_load():
    composed = ts.parse("tmem(accumulator, 128x128) via tcgen05.ld.16x256b.x16 split=lanes")
    assert np.array_equal(accumulator_ts(**ATTENTION).layout("C").coords, composed.coords)


def test_source_is_evaluated_and_unknown_names_are_asked_for():
    assert needs(SOURCE) == {"depth", "keys"}
    found = read_accumulator(SOURCE, {"depth": 64, "keys": "96"})
    assert (found.MMA_N, found.BK, found.num_consumer_threads, found.swizzle_b) == (64, 96, 256, "128B")
    assert found.aliases()["c_t"] == "TMemAccumulator[DType.float32, 128, 64, 1, 1, 256]"
    assert [entry.name for entry in ts.scan(SOURCE)] == ["Second"]
    assert refusal(SOURCE, define={"depth": 64, "keys": 24}).location.line == 8
    assert "16x128b.x12" in refusal(SOURCE, define={"depth": 64, "keys": 96}, operand="A").problem
    assert needs(SOURCE + "    alias rows = 64", define={"depth": 64, "keys": 64}) == {"rows"}


TWO_BNS = """SM100TensorAccumulatorTS[
    DType.bfloat16, DType.float32, MMA_M=128, MMA_N=W, BM=128, BN=W, BK=BN, num_consumer_threads=256
]"""


@pytest.mark.parametrize(
    ("text", "define", "sizes"),
    [  # The sizes are MMA_N, BN and BK.
        (TWO_BNS, {"W": 64, "BN": 128}, (64, 64, 128)),
        ("alias W = 64\nalias BN = 128\n" + TWO_BNS, {}, (64, 64, 128)),
        ("alias W = 64\nalias BN = 128\n" + TWO_BNS, {"BN": 256}, (64, 64, 256)),
        ("alias keys = BN\n" + TWO_BNS.replace("=BN", "=keys"), {"W": 64, "BN": 128}, (64, 64, 128)),
        (TWO_BNS.replace("=BN", "=Self.BN"), {"W": 64, "BN": 128}, (64, 64, 128)),
        (re.sub(r"\w+=", "", TWO_BNS), {"W": 64, "BN": 128}, (64, 64, 128)),
        (TWO_BNS, {"W": 64, "BN": 128, "struct.BN": 256}, (64, 256, 128)),
        (TWO_BNS.replace("=BN", "=128"), {"W": 64, "BN": 256}, (64, 256, 128)),
        (TWO_BNS.replace("=BN", "=config.BN"), {"W": 64, "config.BN": 128}, (64, 64, 128)),
    ],
)
def test_a_sources_names_are_not_the_structs_parameters(text, define, sizes):
    found = read_accumulator(text, define)
    assert sizes == (found.MMA_N, found.BN, found.BK)


def test_a_parameter_is_asked_for_under_a_name_that_the_source_does_not_have():
    text = TWO_BNS.replace("BN=W", "BN=config.depth()")
    assert needs(text) == {"W", "struct.BN", "BN"}
    assert read_accumulator(text, {"W": 64, "struct.BN": 192, "BN": 128}).BN == 192


def test_a_parameter_that_is_left_out_takes_no_value_from_a_source_name():
    assert (
        read_accumulator("alias cta_group = 2\n" + TWO_BNS, {"W": 64, "BN": 64, "cta_group": 2}).cta_group
        == 1
    )
    assert read_accumulator(TWO_BNS, {"W": 64, "BN": 64, "cta_group": 2}).cta_group == 2
    assert "did you mean MMA_N" in refusal(TWO_BNS, define={"W": 64, "BN": 64, "mma_n": 32}).problem


def test_each_call_waits_on_the_other_parity():
    found = steps(accumulator_ts(**ATTENTION | {"MMA_M": 64, "MMA_N": 64, "BK": 32}), calls=3)
    waits = [step for step in found if step.call == "wait_group"]
    assert [(step.phase, step.completed) for step in waits] == [(1, 1), (0, 2), (1, 3)]
    mmas = [step for step in found if step.block]
    assert [step.block for step in mmas[:5]] == [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0), (0, 0, 1)]
    assert ["overwrites" in step.detail for step in mmas] == [True] * 4 + [False] * 20


USE = "SM100TensorAccumulatorTS[DType.float16, DType.float32, 64, 64, 64, 64, {}, 128]"


@pytest.mark.parametrize(
    ("before", "written", "answer"),
    [  # The answer is BK, or the names that are asked for. Mojo's scopes are lexical.
        ("alias n = 64\nfn f():\n    if x:\n        alias n = 128\n    var a = ", "n", 64),
        ("alias n = 64\nfn f():\n    if x:\n        alias n = 128\n        var a = ", "n", 128),
        ("alias n = 64\nfn f():\n    alias m = n\n    alias n = 128\n    var a = ", "m + n", 192),
        (
            "struct S:\n    comptime n = 64\n    fn f():\n        alias n = 128\n        var a = ",
            "Self.n",
            64,
        ),
        ("alias m = align_up(n, 64)\nalias n: Int = 1_00\n", "m", 128),
        ("alias t = DType.float16\n", "64 if t == DType.bfloat16 or False else 128", 128),
        ("alias n = 64\nfn f[\n    t: DType, //, n: Int\n]() raises:\n    var a = ", "n", {"n"}),
        ("alias n = 64\nalias Of[n: Int] = ", "n", {"n"}),
        ("alias n = 64\nfn f():\n    @parameter\n    for n in range(4):\n        var a = ", "n", {"n"}),
        ("alias n = 64\nfn f():\n    alias n, m = sizes()\n    var a = ", "n", {"n"}),
        ("    alias n = 64\nfn g():\n    var a = ", "n", {"n"}),
        ("alias n = 64\nfn f():\n    alias m = 1; alias n = 128\n    var a = ", "n", 128),
        ("alias n = 64\nfor n in range(2): var a = ", "n", {"n"}),
        ("alias n = 64\nfn f():\n    from sizes import n\n    var a = ", "n", {"n"}),
        ("from math import ceildiv\n", "ceildiv(127, 2)", 64),
        ("var n = 64\nn = 128\n", "n", {"n"}),
        ("alias n: UInt8 = 192\n", "n * 2", {"n"}),
        ("fn min(a: Int, b: Int) -> Int:\n    return 128\n", "min(64, 64)", {"BK"}),
        ("", "2 * width[dtype, target=gpu]()", {"BK"}),
    ],
)
def test_an_alias_is_read_in_its_scope_and_any_other_name_is_asked_for(before, written, answer):
    text = before + USE.format(written)
    assert answer == (needs(text) if isinstance(answer, set) else read_accumulator(text).BK)


@pytest.mark.parametrize("swizzle", ["64B", "SWIZZLE_64B", "TensorMapSwizzle.SWIZZLE_64B"])
def test_a_given_swizzle_equals_mojos(swizzle):
    text = USE.format("32 if mode == TensorMapSwizzle.SWIZZLE_64B else 64").replace("]", ", mode]")
    found = read_accumulator(text, {"mode": swizzle})
    assert (found.BK, found.swizzle_b) == (32, "64B")


def test_apostrophes_in_the_prose_around_it_open_no_string():
    assert read_accumulator(f"I can't build {USE.format(64)} and it's late").BK == 64


def test_a_layout_knows_the_lines_that_it_was_computed_from():
    layout = ts.parse("alias n = 64\nalias unused = 1\n" + USE.format("n"))
    assert [span.line for span in layout.spans] == [1, 3]
