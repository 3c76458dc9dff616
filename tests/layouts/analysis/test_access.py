"""How a layout meets a memory: which axis meets which, and by which instruction."""

import json
from functools import partial
from unittest.mock import Mock

import pytest
from support.bank_cases import MMA
from support.terminal import run

import tilescope as ts
from tilescope.app.pages.confirm.plans import plan
from tilescope.app.pages.shared_memory import jobs
from tilescope.app.pages.shared_memory.store import SharedMemoryStore
from tilescope.app.states import ConfirmState
from tilescope.app.workshop.lesson import Declared, View
from tilescope.app.workshop.scene import Scene
from tilescope.layouts.analysis.vectors import TiledLayout
from tilescope.layouts.analysis.vectors import plan as plan_of
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.shared_ops import parse_op
from tilescope.layouts.notations.memory.evaluated import memory_toml

TILED = "TiledMMA<MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>, Layout<Shape<_1,_1,_1>>, Tile<_16,_16,_16>>"
FMA = "TiledMMA<MMA_Atom<UniversalFMA<float,float,float>>, Layout<Shape<_1,_32,_1>>>"
DOT = (
    "#ttg.dot_op<{opIdx = 1, kWidth = 2, parent = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, "
    "warpsPerCTA = [1, 1], instrShape = [16, 8]}>}>"
)
CK_GEMM = "WarpGemmMfmaF16F16F32M16N16K16"
MFMA = "v_mfma_f32_16x16x16_f16"
ROWS_32 = "Layout<Shape<_32,_32>,Stride<_32,_1>>"


def copy_b(atom):
    return f"make_tiled_copy_B(Copy_Atom<{atom}, half_t>{{}}, {TILED}{{}})"


def rows_copy(atom, dtype="float", values=4):
    threads = "Layout<Shape<_8,_8>,Stride<_8,_1>>{}"
    return f"make_tiled_copy(Copy_Atom<{atom}, {dtype}>{{}}, {threads}, Layout<Shape<_1,_{values}>>{{}})"


def k_major(library, n=64, k=64):
    """One tile of B with k contiguous, as each library writes it."""
    return {
        "cute": f"Layout<Shape<_{n},_{k}>,Stride<_{k},_1>>",
        "ck": f"auto b = make_naive_tensor_descriptor_packed(make_tuple({n}, {k}));",
        "triton": f"!ttg.memdesc<{k}x{n}xf16, #ttg.swizzled_shared<{{vec = 1, perPhase = 1, maxPhase = 1, "
        "order = [0, 1]}>, #ttg.shared_memory>",
    }[library]


def banks(*arguments):
    result = run("banks", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def page(monkeypatch):
    """Loads a state into the page's store, and gives the store with its answer."""
    monkeypatch.setattr("tilescope.app.server.pool.Latest.run", lambda *_: None)
    store = SharedMemoryStore(Mock())

    def answered(state=None):
        if state:
            store.load(state)
        store.answer = jobs.answer(store.state)
        store.picture = store.answer.picture
        return store

    return answered


@pytest.mark.parametrize("n", [64, 32])
@pytest.mark.parametrize("library", ["cute", "ck", "triton"])
@pytest.mark.parametrize("read", [(MMA, "B"), (TILED, "B"), (copy_b("SM75_U32x4_LDSM_N"),), (DOT,)])
def test_k_major_b_takes_ldmatrix_without_trans_in_every_pair_of_notations(read, library, n):
    """The 8 rows of a matrix are 8 values of n, 128 bytes apart, so all are in the same banks."""
    operand = ["--operand", read[1]] if read[1:] else []
    arguments = "--memory", k_major(library, n), "--dtype", "f16", "--read", read[0], *operand
    (found,) = banks(*arguments, "--read-op", "best", "--arch", "sm_90")["accesses"]
    assert (found["instruction"], found["ways"], found["operand"]) == ("ldmatrix.x4", 8, "B")
    rows, columns = "kn" if library == "triton" else "nk"
    assert f"rows are {rows} and its columns {columns}" in found["axes"]


@pytest.mark.parametrize("library", ["cute", "ck", "triton"])
@pytest.mark.parametrize("text", [MFMA, CK_GEMM])
def test_k_major_b_gives_an_mfma_its_four_halves_at_once(text, library):
    layout = ts.parse(text, operand="B", arch="gfx942")
    assert ts.conflicts(layout, ts.parse_memory(k_major(library), dtype="f16")).lane_bytes == 8


@pytest.mark.parametrize(
    ("mma", "memory", "stride", "ways"),
    [
        (FMA, ROWS_32, 32, 32),
        (
            "make_tiled_mma(SM80_16x8x8_F32TF32TF32F32_TN{}, Layout<Shape<_2,_2>>{})",
            "Layout<Shape<_32,_32>,Stride<Int<40>,_1>>",
            40,
            2,
        ),
    ],
)
def test_lanes_lie_where_cutes_partition_b_puts_them(mma, memory, stride, ways):
    """From CuTe's headers, compiled with g++."""
    layout = ts.parse(mma, operand="B", arch="sm_90")
    for text in (memory, f"pad({stride - 32})"):
        found = ts.conflicts(layout, ts.parse_memory(text, shape=(32, 32), dtype="f32"))
        words = (found.traffic.addresses[0, :5] // 4).tolist()
        assert (found.ways, words) == (ways, [0, 32, 64, 96, 128] if ways == 32 else [0, 1, 2, 3, 40])
        assert "rows are n and its columns k, as CuTe orders B" in found.notes[-1]
    arguments = "--memory", memory, "--dtype", "f32", "--read", mma, "--operand", "B", "--arch", "sm_90"
    assert run("banks", *arguments, "--check").exit_code == 1


def test_attention_reads_k_without_trans_and_v_with_it():
    """Both are stored with the head dimension contiguous, which is k in Q K^T and n in P V."""
    keys = "tile_to_shape(composition(Swizzle<3,3,3>{}, Layout<Shape<_8,_64>,Stride<_64,_1>>{}), Shape<_64,_64>{})"
    values = f"composition({keys}, make_layout(Shape<_64,_64>{{}}, GenRowMajor{{}}))"
    b = ts.parse(TILED, operand="B", arch="sm_80")
    for text, works, fails in ((keys, "ldmatrix", "ldmatrix.trans"), (values, "ldmatrix.trans", "ldmatrix")):
        memory = ts.parse_memory(text, dtype="f16")
        assert ts.conflicts(b, memory, op=works).ways == 1
        with pytest.raises(ts.LayoutError, match=f"Use {works}$"):
            ts.conflicts(b, memory, op=fails)


def test_what_the_user_transposes_or_states_is_not_turned_again():
    b, cute = ts.parse(MMA, operand="B"), ts.parse_memory(k_major("cute"), dtype="f16")
    assert ts.conflicts(b.transposed(), cute, op="ldmatrix").ways == 8
    assert ts.conflicts(b, cute.transposed(), op="ldmatrix").ways == 8
    assert ts.conflicts(b.transposed(), ts.parse_memory(k_major("triton")), op="ldmatrix.trans").ways == 8
    arguments = "--memory", k_major("cute"), "--read", MMA, "--operand", "B", "--read-op", "best"
    (found,) = banks(*arguments, "--axes", "k,n")["accesses"]
    assert found["instruction"] == "ldmatrix.x4.trans" and "although CuTe" in found["axes"]
    assert "n,k or k,n" in run("banks", *arguments, "--axes", "m,k").stderr


def test_a_tile_that_fits_only_the_other_way_round():
    memory = ts.parse_memory("Layout<Shape<_16,_8>,Stride<_8,_1>>", dtype="f16")
    assert "rows are k" in ts.conflicts(ts.parse(MMA, operand="B"), memory).axes
    with pytest.raises(ts.LayoutError, match=r"if the memory is \(k, n\)"):
        ts.conflicts(
            ts.parse("make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})", operand="B"), memory, arch="sm_80"
        )


def test_stages_follow_the_two_axes_of_b():
    memory = ts.parse_memory("(_64,_64,_2):(_64,_1,_4096)", dtype="f16")
    found = ts.conflicts(ts.parse(MMA, operand="B"), memory, op="ldmatrix")
    assert (found.ways, found.memory.dims) == (8, ("n", "k", ""))


@pytest.mark.parametrize("notation", ["cute", "ck", "triton"])
@pytest.mark.parametrize("current", [None, "cute", "triton"])
def test_a_fixs_code_costs_what_the_fix_does(current, notation):
    b, memory = ts.parse(MMA, operand="B"), current and ts.parse_memory(k_major(current), dtype="f16")
    op = "ldmatrix" if current else "ldmatrix.trans"
    fix = ts.solve([(b, op)], shape=(64, 64), current=memory)[0]
    again = ts.conflicts(b, ts.parse_memory(fix.memory.to(notation), shape=(64, 64), dtype="f16"), op=op)
    assert (again.ways, again.wavefronts) == (1, fix.wavefronts)


def test_compare_matches_b_by_name():
    for a, b in (
        (ts.parse(CK_GEMM, operand="B"), ts.parse(MFMA, operand="B")),
        (ts.parse(copy_b("SM75_U32x4_LDSM_N")), ts.parse(TILED, operand="B")),
    ):
        for pair in ((a, b), (b, a)):
            assert ts.compare(*pair).kind == "same" and "k meets k" in ts.compare(*pair).notes[0]
        assert ts.compare(a.transposed(), b).kind == "same"
    assert ts.compare(b.transposed(), b).kind == "lanes"


def test_a_lesson_matches_the_axes_and_takes_the_atom():
    read = Declared(Query.of(copy_b("SM75_U32x4_LDSM_N")))
    view = View("banks", memory=k_major("triton"), read=read, arch="sm_90")
    assert "ldmatrix.x4 has 8-way" in str(Scene(view).accesses["read"])


@pytest.mark.parametrize(
    ("atom", "lane_bytes"),
    [
        ("UniversalCopy<float>", 4),
        ("UniversalCopy<uint64_t>", 8),
        ("UniversalCopy<uint128_t>", 16),
        ("DefaultCopy", 4),
        ("AutoVectorizingCopyWithAssumedAlignment<64>", 8),
        ("AutoVectorizingCopy", 16),
    ],
)
def test_a_copy_is_as_wide_as_its_atom(atom, lane_bytes):
    layout, memory = ts.parse(rows_copy(atom), arch="sm_90"), ts.parse_memory("(_8,_32):(_32,_1)")
    found = ts.conflicts(layout, memory, op="st")
    # Four rows of 8 lanes, 16 bytes apart: a phase has 128 / lane_bytes lanes on 8 groups of banks.
    assert (found.lane_bytes, found.ways, found.warnings) == (lane_bytes, 16 // lane_bytes, ())
    assert ts.solve([(layout, "write")])[0].accesses[0].lane_bytes == lane_bytes


def test_only_an_auto_vectorizing_copy_narrows():
    memory = ts.parse_memory("pad(2)", shape=(8, 32))
    assert ts.conflicts(ts.parse(rows_copy("AutoVectorizingCopy")), memory, arch="sm_90").lane_bytes == 8
    with pytest.raises(ts.LayoutError, match="cannot move 16 bytes"):
        ts.conflicts(ts.parse(rows_copy("UniversalCopy<uint128_t>")), memory, arch="sm_90")


@pytest.mark.parametrize(
    ("text", "op", "lane_bytes"),
    [
        (rows_copy("SM80_CP_ASYNC_CACHEALWAYS<float>"), "cp.async.ca", 4),
        (rows_copy("SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>"), "cp.async.cg", 16),
        (
            "atom = cute.make_copy_atom(cpasync.CopyG2SOp(cache_mode=cpasync.LoadCacheMode.GLOBAL), "
            "cutlass.Float32, num_bits_per_copy=128)\n"
            "c = cute.make_tiled_copy_tv(atom, cute.make_layout((8, 8), stride=(8, 1)), cute.make_layout((1, 4)))",
            "cp.async.cg",
            16,
        ),
    ],
)
def test_an_asynchronous_atom_is_cp_async(text, op, lane_bytes):
    (found,) = banks("--memory", "(_8,_32):(_32,_1)", "--write", text, "--arch", "H100")["accesses"]
    assert (found["op"], found["lane_bytes"]) == (op, lane_bytes)


@pytest.mark.parametrize("side", [None, "S", "D"])
def test_either_side_of_an_ldmatrix_atom_is_that_instruction(side):
    """CuTe's partition_S gives lanes 0-7 the rows k = 0 to 7."""
    text = "make_tiled_copy_A(Copy_Atom<SM75_U16x8_LDSM_T, half_t>{}, make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}))"
    memory = ts.parse_memory("Layout<Shape<_32,_16>,Stride<_1,_128>>")
    found = ts.conflicts(ts.parse(text, operand=side), memory, arch="H100")
    assert "ldmatrix.x4.trans has 8-way" in str(found)
    assert found.traffic.addresses[0, :8].tolist() == [256 * k for k in range(8)]


def test_stmatrix_and_what_overrides_an_atom():
    text = "make_tiled_copy_C(Copy_Atom<SM90_U32x2_STSM_N, half_t>{}, make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}))"
    layout, memory = ts.parse(text, arch="sm_90"), ts.parse_memory("row_major", shape=(16, 64))
    assert "stmatrix.x2 has 8-way" in str(ts.conflicts(layout, memory))
    plain = ts.conflicts(layout, memory, op="st")
    assert plain.warnings == ("The copy atom is stmatrix.x2, but this counts st.shared.b32.",)
    unknown = ts.conflicts(ts.parse(rows_copy("MyCopy"), arch="sm_90"), ts.parse_memory(ROWS_32, dtype="f32"))
    assert "is not known; this counts ld.shared.b128" in unknown.warnings[0]


@pytest.mark.parametrize(
    ("source", "destination", "instruction"),
    [
        ("(_32,_8):(_8,_1)", "(_32,(_2,_4)):(_2,(_1,_64))", "ldmatrix.x4"),
        ("(_32,_8):(_8,_1)", "((_4,_8),(_1,_2,_4)):((_16,_1),(_1,_8,_64))", "ldmatrix.x4.trans"),
        ("(_1,_2):(_0,_1)", "(_1,_2):(_0,_1)", "ld.shared.b32"),
    ],
)
def test_a_printed_atom_is_known_by_its_two_sides(source, destination, instruction):
    tv = "((_4,_8),(_2,_2,_2)):((_32,_1),(_16,_8,_128))"
    text = (
        f"TiledCopy\n  Tiler_MN: (_16,_16)\n  TiledLayout_TV: {tv}\nCopy_Atom\n  ThrID: _32:_1\n"
        f"  ValLayoutSrc: {source}\n  ValLayoutDst: {destination}\n  ValLayoutRef: {destination}\n  ValueType: 16b\n"
    )
    order = "col_major" if "trans" in instruction else "row_major"
    found = ts.conflicts(ts.parse(text), ts.parse_memory(order, shape=(16, 16), dtype="f16"), arch="sm_90")
    assert (found.traffic.rule.name, found.warnings) == (instruction, ())


def mfma_b(version, order):
    shared = f"#ttg.swizzled_shared<{{vec = 1, perPhase = 1, maxPhase = 1, order = {order}}}>"
    parent = f"#ttg.amd_mfma<{{version = {version}, warpsPerCTA = [2, 2], instrShape = [32, 32, 16], isTransposed = true}}>"
    read = f"tensor<64x128xf16, #ttg.dot_op<{{opIdx = 1, parent = {parent}, kWidth = 8}}>>"
    return "--memory", shared, "--read", read


def test_triton_reads_an_n_major_b_on_gfx950_with_a_transposing_load():
    """As in Triton 3.9's assembly. gfx942 has no such load, and a k-major tile needs none."""
    cases = ((4, [1, 0]), (4, [0, 1]), (3, [1, 0]))
    found = [banks(*mfma_b(*case))["accesses"][0]["instruction"] for case in cases]
    assert found == ["ds_read_b64_tr_b16", "ds_read_b128", "ds_read_u16"]
    assert run("banks", *mfma_b(4, [1, 0]), "--check").exit_code == 1


@pytest.mark.parametrize(
    "text", [MMA, TILED, MFMA, CK_GEMM, "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16"]
)
def test_a_product_that_is_read_needs_its_operand(text, page):
    result = run("banks", "--shape", "64x64", "--read", text)
    assert result.exit_code == 2 and "which operand" in result.stderr and "--read-operand" in result.stderr
    assert page({"shape": "64x64", "read": text}).answer.problem.option == "operand"


def test_the_headline_names_the_operand(page):
    """Lanes m and m + 8 are 8 x 144 bytes apart, which is 9 times round the banks."""
    read = Query.of(MFMA, operand="A")
    store = page({"memory": "pad(8)", "shape": "64x64", "arch": "gfx942", "read": read})
    assert "2-way</b> for operand A" in store.picture.finding


@pytest.mark.parametrize("transposed", [False, True])
def test_an_applied_fix_keeps_the_axes_and_shows_its_own_code(page, transposed):
    """Links that were transposed to suit CuTe give what the others now do."""
    read = {"read": Query.of(MMA, operand="B"), "read_op": "ldmatrix", "read_transposed": transposed}
    store = page({"memory": k_major("cute"), "arch": "sm_90", **read})
    assert "8-way" in store.picture.finding
    assert len(plan(store.answer.timing, "sm_90").names) == 3
    store.change(fix=[row[0] for row in store.answer.advice.rows].index("pad(8)"))
    page().apply_fix()
    answer = page().answer
    assert "conflict-free" in answer.picture.finding and answer.advice.codes[0][1] == "row * 72 + col"
    assert answer.advice.rows[answer.advice.coded][0] == "pad(8) (in use)"


def test_confirm_times_the_matched_access_before_and_after_its_fix():
    form = {"tab": "banks", "memory": k_major("cute"), "read": Query.of(MMA, operand="B"), "fix": "pad(8)"}
    before, after, staging = plan(ConfirmState.restore(form | {"read_op": "ldmatrix"}), "sm_90", 0).probes
    assert [probe.addresses[0, 1] for probe in (before, after)] == [128, 144]
    assert staging.layout.dims == ("n", "k")


def test_a_b_with_no_shape_borrows_it_by_name():
    n_k = "make_tiled_copy_B(Copy_Atom<SM75_U32x2_LDSM_N, half_t>{}, make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}))"
    assert json.loads(run("compare", n_k, DOT, "--json").stdout)["result"] == "same"


def test_a_memory_that_assumed_32_banks_is_not_counted_on_64():
    layout = ts.parse(MFMA, operand="A", arch="gfx950")
    memory = partial(ts.parse_memory, "ck_xor(KPack=8)", shape=(64, 32), dtype="f16")
    with pytest.raises(ts.LayoutError, match="computed for gfx942"):
        ts.conflicts(layout, memory())
    assert ts.conflicts(layout, memory(arch="gfx950")).lane_bytes == 8


def test_a_load_that_is_named_is_counted_as_itself():
    (found,) = banks("--read", "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16")["accesses"]
    assert (found["instruction"], found["wavefronts"]) == ("ldmatrix.x4.trans", 4)
    # The instruction's own map, from AMD's sources, must give lane l the address 8 l.
    layout = ts.parse("ds_read_b64_tr_b16")
    memory = ts.parse_memory("row_major", shape=layout.shape, dtype="f16")
    planned = plan_of(TiledLayout(layout, layout.shape), memory, parse_op("ds_read_b64_tr_b16"))
    assert planned.addresses(memory).tolist() == [list(range(0, 512, 8))]


def test_a_lane_at_an_element_that_ck_calls_invalid_makes_no_access():
    text = """constexpr auto rows = make_naive_tensor_descriptor_packed(make_tuple(8, 32));
    constexpr auto padded = transform_tensor_descriptor(rows,
        make_tuple(make_right_pad_transform(8, 56), make_pass_through_transform(32)),
        make_tuple(sequence<0>{}, sequence<1>{}), make_tuple(sequence<0>{}, sequence<1>{}));"""
    column = ts.parse("(64,1):(1,0)", shape=(64, 1), arch="gfx942")
    memory = ts.parse_memory(text, dtype="f32")
    assert ts.conflicts(column, memory).ways == 8
    assert ts.conflicts(column, ts.parse_memory(memory_toml(memory))).ways == 8
