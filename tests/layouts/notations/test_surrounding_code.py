"""Text of which one part is easy to recognise, while another part changes the answer."""

import numpy as np
import pytest
from support.samples import MOJO
from support.sources import LOAD

import tilescope as ts
from tilescope.app.pages.instructions.jobs import Filters, look_for
from tilescope.layouts.notations.memory.addresses import parse_addresses

WGMMA = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
WIDE = "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16"
SPARSE = "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
SPARSE_WGMMA = "wgmma.mma_async.sp.sync.aligned.m64n8k32.f32.f16.f16"
SCALED = "mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.f32.ue8m0"
FOUR = "{%f1, %f2, %f3, %f4}"
PRODUCT = f"{FOUR}, {{%r1, %r2}}, {{%r3, %r4}}, {FOUR}"
ASM = "{%0}, {%0}, {%0}, {%0}"
BLOCKED = "gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0])"
ROW, COL = np.indices((8, 32))


def holding_lanes(layout):
    """The places in a quad that hold anything."""
    return sorted(set(np.flatnonzero(layout.coords[:, 0, 0] >= 0) % 4))


@pytest.mark.parametrize(
    "text",
    [
        f"{WGMMA} {FOUR}, %rd1, %rd2, p, 1, 1, 0, 0;",
        f'asm("{WGMMA}\\n\\t"\n  "{{%0, %1, %2, %3}}, "  // d\n  "%4, %5, 1, 1, 1, 0, 0;" : "+f"(d));',
        f"{WIDE} {{{', '.join(f'%f{n}' for n in range(128))}}}, %rd1, %rd2, p, 1, 1, 0, 0;",
    ],
)
def test_an_a_behind_a_descriptor_has_no_register_map(text):
    with pytest.raises(ts.LayoutError, match="through a descriptor"):
        ts.parse(text, operand="A")
    assert ts.parse(text).threads == 128


def test_both_forms_of_one_wgmma_are_listed():
    text = f"{WGMMA} {FOUR}, %rd1, %rd2, p;\n{WGMMA} {FOUR}, {{%r1, %r2, %r3, %r4}}, %rd2, p;"
    assert [entry.name for entry in ts.scan(text)] == [f"{WGMMA} A:descriptor", WGMMA]
    in_registers = ts.parse(text, pick=2, operand="A")
    assert (in_registers.shape, in_registers.warnings) == ((64, 16), ())


@pytest.mark.parametrize(
    ("text", "operand", "lanes"),
    [  # The PTX manual: the selector picks a lane, or a pair of lanes, of each quad.
        (f"{SPARSE} {PRODUCT}, %r5, 0x2;", "index", [2]),
        (f"{SPARSE_WGMMA} {FOUR}, %rd1, %rd2, %r5, 1, p, 1, 1, 0, 0;", "index", [2, 3]),
        (f'asm("{SPARSE} {ASM}, %1, %2;" : "+f"(d[0]) : "r"(f(e)), "n"(int32_t(3)));', "index", [3]),
        (f'asm("{SPARSE} {ASM}, %1, %2;" : "+f"(d[0]) : "r"(e), "n"(kWhich));', "index", [1]),
        (f"{SCALED} {PRODUCT}, %r5, {{2, 1}}, %r6, {{0, 3}};", "sfa", [2, 3]),
        (f"{SCALED} {PRODUCT}, {{%r5}}, {{2, 1}}, {{%r6}}, {{0, 3}};", "sfb", [3]),
    ],
)
def test_selectors_are_read_from_ptx(text, operand, lanes):
    layout = ts.parse(text, operand=operand, define={"kWhich": 1} if "kWhich" in text else {})
    assert (holding_lanes(layout), layout.warnings) == (lanes, ())


def test_a_scale_is_in_the_byte_that_ptx_names_unless_a_modifier_is_given():
    text = f"{SCALED} {PRODUCT}, %r5, {{2, 1}}, %r6, {{0, 3}};"
    assert ts.parse(text, operand="sfa").slots == ("r0[23:16]",)
    assert ts.parse(text, operand="sfa", modifiers={"byte_id_a": 1}).slots == ("r0[15:8]",)


@pytest.mark.parametrize(
    ("text", "operand", "said"),
    [
        (f'asm("{SPARSE} {ASM}, %1, %2;" : OUTPUTS : "r"(e), "n"(1));', "index", "selector is '%2'"),
        (f'asm("{SPARSE} " OPERANDS ", 1;");', "index", "selector was not found"),
        (f'asm("{WGMMA} " REGISTERS ", %4, %5, 1;");', "A", "operands were not read"),
    ],
)
def test_what_cannot_be_read_is_named(text, operand, said):
    assert said in ts.parse(text, operand=operand).warnings[0]


@pytest.mark.parametrize(
    ("text", "operand", "modifiers"),
    [
        (f"{SCALED} {PRODUCT}, %r5, {{%rs1, 0}}, %r6, {{0, 0}};", "sfa", {"byte_id_a": 2}),
        ('asm("v_mfma_f32_32x32x1_2b_f32 %0, %1, %2, %0 cbsz:" #N : "+v"(c));', "A", {"cbsz": 1, "abid": 0}),
        ('asm("v_mfma_f32_32x32x1_2b_f32 %0, %1, %2, %0 " FLAGS : "+v"(c));', "B", {"blgp": 3}),
    ],
)
def test_a_modifier_that_places_the_operand_is_not_guessed(text, operand, modifiers):
    with pytest.raises(ts.LayoutError) as refused:
        ts.parse(text, operand=operand)
    assert all(name in refused.value.problem for name in modifiers)
    given = ts.parse(text, operand=operand, modifiers=modifiers)
    bare = ts.parse(given.name.split()[0], operand=operand, modifiers=modifiers)
    assert (given.slots, given.warnings) == (bare.slots, ())
    assert ts.parse(text).warnings == ()  # D does not depend on it.


@pytest.mark.parametrize(
    "text",
    [
        'asm("ldmatrix.sync.aligned.m8n8.x2" TRANS ".shared.b16 {%0, %1}, [%2];");',
        'f"stmatrix.sync.aligned.m8n8.x2{trans}.shared.b16 [$0], {{$1, $2}};"',
        'name = "tcgen05.ld.sync.aligned.32x32b.x2" + packing + ".b32"',
    ],
)
def test_a_name_that_goes_on_in_a_variable_is_refused(text):
    with pytest.raises(ts.LayoutError, match="goes on in a macro"):
        ts.parse(text)


def test_tcgen05_is_read_across_string_literals():
    assert (
        ts.parse('asm("tcgen05.ld.sync.aligned.32x32b.x2" ".pack::16b." "b32 {%0, %1}, [%2];");').values == 4
    )
    with pytest.raises(ts.LayoutError, match="shared memory"):
        text = 'asm("tcgen05.mma.cta_group::1.kind::f16\\n\\t" "[%0], %1, %2, %3, p;");'
        ts.parse(text, operand="A", shape="128x16")
    with pytest.raises(ts.LayoutError, match="literals"):
        ts.parse("Ld32x32bOp(Repetition.x8, Pack.PACK_16b_IN_32b if narrow else Pack.NONE)")


def test_a_kernel_lists_its_cute_layouts_beside_tcgen05():
    text = "op = tcgen05.Ld32x32bOp(tcgen05.Repetition(8))\ntv = cute.make_layout((32, 4), stride=(4, 1))"
    assert [entry.name for entry in ts.scan(text)] == ["Ld32x32bOp", "tv"]
    assert ts.parse(text, pick="tv", shape="128").coords[3, 1].tolist() == [13]


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        (f"swapped({BLOCKED})", "swapped(…)"),
        (f"x = gl.zeros([16, 32], gl.float32, layout=widened({BLOCKED}, 2))", "widened(…)"),
        (f"mine = {BLOCKED}\nif wide:\n    mine = widened(mine)", "another value at line 3"),
    ],
)
def test_a_gluon_layout_that_unread_code_changes_is_refused_unless_it_is_picked(text, unread):
    with pytest.raises(ts.LayoutError) as refused:
        ts.parse(text, shape="16x32")
    assert unread in refused.value.problem
    assert unread in ts.parse(text, shape="16x32", pick=1).warnings[0]


def test_gluons_own_calls_leave_a_layout_alone():
    layout = ts.parse(f"y = gl.convert_layout(x, layout={BLOCKED})", shape="16x32")
    assert layout.warnings == () and layout.coords[9, 0].tolist() == [1, 4]


def test_what_is_built_from_a_layout_is_named():
    assert "Swapped<…>" in ts.parse_memory("using A = Swapped<Layout<Shape<_4, _8>>>;").warnings[0]
    assert "flipped(…)" in ts.parse_memory("a = cute.make_layout((4, 8))\nb = flipped(a)").notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "__shared__ half t[320];\nsmem_like[col] = t[row * 40 + col] * 2;",
        "half x = lds[row * 40 + col];",
        "*(float4*)&t[row * 40 + col] = v;",
        "t[row * 40 + col] += 1;",
        "__shared__ half t[2][8][32 + 8];\nt[0][row][col] = 0;",
    ],
)
def test_a_statement_stands_for_its_access_to_shared_memory(text):
    assert np.array_equal(ts.parse_memory(text, shape="8x32").offsets, ROW * 40 + COL)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("out[row * 64 + col] = t[row * 40 + col];", "declare it __shared__"),
        ("((float4*)smem)[row * 32 + col]", "after a cast"),
        ("__shared__ float4 t[256]; t[row * 32 + col]", "several elements"),
        ("__shared__ float t[256]; t[row * 32 + col]", "32 bits, not f16"),
        ("int at = lds_base[1] + row * 32 + col;", "does not define"),
        ("row * 32 + (\n    col\n    // 2\n)", "starts a comment"),
        ("row_major(8, 32)", "as shape"),
    ],
)
def test_an_offset_that_may_mean_something_else_is_refused(text, cause):
    with pytest.raises(ts.LayoutError) as refused:
        ts.parse_memory(text, shape="8x32", dtype="f16")
    assert cause in refused.value.problem


def test_an_offset_that_was_passed_over_is_named():
    text = "int store = row * 32 + col;\nint load = col * 8 + row;"
    assert "int store" in ts.parse_memory(text, shape="8x32").warnings[0]
    assert ts.parse_memory(text, shape="8x32", pick="store").warnings == ()


def test_an_index_is_not_a_byte_address():
    assert parse_addresses("__shared__ float t[32][33]; t[lane][1]", 32).warps[0][:2] == [4, 136]
    with pytest.raises(ts.LayoutError, match="counts elements"):
        parse_addresses("smem[lane * 32]", 32)


def test_outsized_arguments_are_layout_errors_or_are_ignored():
    huge = 10**5000
    assert ts.parse(SPARSE, define={huge: 1}).shape == (16, 8)
    for call in (
        lambda: ts.parse(SPARSE, define={"N": huge}),
        lambda: ts.parse_memory("pad(N)", shape="8x8", define={"N": "9" * 5000}),
        lambda: ts.parse(f"block_gemm({WGMMA})", modifiers={huge: 1}),
        lambda: ts.scan(SPARSE, derived=np.arange(2)),
    ):
        with pytest.raises(ts.LayoutError):
            call()


@pytest.mark.parametrize(
    "text",
    [
        "cute.make_layout((M // t, t), stride=(t, 1))",
        "make_layout((M // t, t), stride=(t, 1))",
        "shape = M // t, t\ntile = cute.make_layout(shape, stride=(t, 1))",
        "rows = (\n    M\n    // t  # per thread\n)\ntile = cute.make_layout((rows, t), stride=(t, 1))",
        "rows = (\n    M\n    // t\n)\ntile = make_layout((rows, t), stride=(t, 1))",
        "(8,4):(4,1)  // rows, columns",
    ],
)
def test_a_division_is_told_from_a_comment(text):
    offsets = ts.parse_memory(text, define={"M": 32, "t": 4}).offsets
    assert np.array_equal(offsets, np.arange(32).reshape(8, 4))


@pytest.mark.parametrize(
    "text",
    [
        "print(n := 2)\ntile = {}",
        "match kind:\n    case 4:\n        n = 2\ntile = {}",
        "def shrink():\n    global n\n    n = 2\ntile = {}",
        "build = lambda n: {}",
        "tiles = [{} for n in (2, 4)]",
        "def build(*n):\n    tile = {}",
    ],
)
def test_a_name_that_python_binds_again_is_asked_for(text):
    with pytest.raises(ts.MissingSymbols) as missing:
        ts.parse_memory("n = 8\n" + text.format("cute.make_layout((n, 4))"))
    assert missing.value.names == ("n",)


def test_mojos_loop_variables_and_members_are_read():
    with pytest.raises(ts.MissingSymbols):
        ts.parse("alias n = 64\nfor n in range(3):\n    " + MOJO.replace("MMA_N=64", "MMA_N=n"))
    two_groups = MOJO.rstrip().replace("threads=128", "threads=256")
    assert ts.parse(two_groups + ".a_t").name == "SM100TensorAccumulatorTS A"


def test_factors_with_no_sign_between_them_are_not_taken_for_a_limit():
    with pytest.raises(ts.LayoutError) as refused:
        ts.parse_memory("col + " + "(row % 8) " * 40, shape="8x32")
    assert "limit" not in refused.value.problem


ATTRIBUTE = (
    "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
)
TILE = "cute.make_layout((32, 16), stride=(16, 1))"


@pytest.mark.parametrize(
    "text",
    [
        *(form.format(ATTRIBUTE) for form in ("transpose({})", "2 * {}", "{}.T", "{} transposed")),
        *(form.format(ATTRIBUTE) for form in ("({}).T", "[{}, 3][1]", "choose(1, {}, 2)")),
        *(
            form.format(layout)
            for form in ("2 * {}", "[{}, 3][1]", "print({}.T)")
            for layout in (BLOCKED, TILE)
        ),
    ],
)
def test_an_operator_on_a_layout_is_not_passed_over(text):
    with pytest.raises(ts.LayoutError, match="beside it is not evaluated"):
        ts.parse(text, shape="16x32")


@pytest.mark.parametrize("layout", [TILE, BLOCKED])
@pytest.mark.parametrize(
    ("later", "maker"), [("b = a.T", ".T"), ("a.T", ".T"), ("flipped(a)", "flipped(…)"), ("2 * a", "the *")]
)
def test_what_is_made_of_a_variable_is_named(layout, later, maker):
    assert f"what {maker} at line 2" in ts.parse(f"a = {layout}\n{later}", shape="16x32").notes[-1]


@pytest.mark.parametrize("layout", [TILE, BLOCKED])
@pytest.mark.parametrize(
    "between", ["print(a)\n", "print(a)\n" * 50, "n = 1\n" * 1000], ids=["a call", "many uses", "many lines"]
)
def test_a_new_value_is_seen_whatever_comes_before_it(layout, between):
    with pytest.raises(ts.LayoutError, match="another value"):
        ts.parse(f"a = {layout}\n{between}a = flipped(a)", shape="16x32")


def test_a_python_variable_outlives_its_branch_but_not_its_function():
    with pytest.raises(ts.LayoutError, match="another value at line 3"):
        ts.parse_memory(f"if wide:\n    a = {TILE}\na = flipped(a)")
    assert ts.parse_memory(f"def f():\n    a = {TILE}\na = 1").warnings == ()


@pytest.mark.parametrize(
    ("form", "unread"),
    [
        ("using A = Swapped<@>;", "Swapped<…>"),
        ("auto f() { return flipped(make_static_tile_distribution(@{})); }", "flipped(…)"),
        ("using A = @::Transposed;", "::Transposed"),
        ("auto a = make_static_tile_distribution(@{}).transposed();", ".transposed"),
    ],
)
def test_unread_code_around_a_ck_encoding_gets_a_warning(form, unread):
    (warning,) = ts.parse(form.replace("@", LOAD)).warnings
    assert unread in warning


def test_what_is_made_of_a_ck_encoding_is_named():
    assert "Swapped<…> at line 2" in ts.parse(f"using A = {LOAD};\nusing B = Swapped<A>;").notes[-1]


def test_cks_own_calls_leave_an_encoding_alone():
    text = f"""auto d = make_static_tile_distribution({LOAD}{{}});
    auto lengths = d.get_lengths();
    auto window = make_tile_window(view, lengths, origin, d);"""
    layout = ts.parse(text, arch="gfx942", pick="d")
    assert (layout.warnings, layout.notes) == ((), ())


def test_a_global_that_is_set_again_after_a_function_is_asked_for():
    function = "def tile({}):\n    return cute.make_layout((32, N), stride=(N, 1))\n"
    with pytest.raises(ts.MissingSymbols, match="N"):
        ts.parse_memory(f"N = 16\n{function.format('')}if small:\n    N = 2\n")
    assert ts.parse_memory(f"N = 16\n{function.format('')}M = 2\n").shape == (32, 16)
    assert ts.parse_memory(f"N = 16\n{function.format('')}N = 2\n", define={"N": 4}).shape == (32, 4)


def test_the_search_for_instructions_names_what_it_cannot_read_in_a_pasted_line():
    line = 'asm("v_mfma_f32_32x32x1_2b_f32 %0, %1, %2, %0 cbsz:" #N : "+v"(c));'
    found = look_for(Filters(line))
    assert found.pasted and "may set cbsz" in found.remark


def test_an_angle_bracket_that_is_never_closed_before_a_layout_is_only_bad_input():
    with pytest.raises(ts.LayoutError):
        ts.parse_memory("<Sw<3,3,3>_64 o _0 o (_64,_64 =(&,_1/", shape=(64, 64), dtype="f16")
