"""Translation and comparison: round trips, a brute force over owners, and what kernel authors know."""

import csv
import json
import random
from itertools import groupby, permutations

import numpy as np
import pytest
from support.exports import extract
from support.sources import LOAD
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.comparison import comparison_figure
from tilescope.layouts.analysis.chaining import chain
from tilescope.layouts.analysis.comparison import KINDS, difference
from tilescope.layouts.core.digits import Digit
from tilescope.layouts.hardware.instructions.catalogue import instructions
from tilescope.layouts.notations.translate import translation

F16 = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
FP8 = "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32"
MFMA = "v_mfma_f32_32x32x8_f16"
BLOCKED = (
    "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [8, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
)
TTGIR = "static/compare/flip_and_sum.sm_90.ttgir"


def random_layout(rng, sizes):
    """Digits dealt at random to the warp, the lane and the value."""
    shape, digits = [], []
    for axis in range(rng.choice([1, 2, 2, 3])):
        shape.append(1)
        for size in rng.choices(sizes, k=rng.randint(1, 2)):
            digits.append(Digit(size, axis, shape[-1]))
            shape[-1] *= size
    rng.shuffle(digits)
    first, second = sorted(rng.choices(range(len(digits) + 1), k=2))
    warp, lane = digits[:first], [*digits[first:second], Digit(rng.choice([1, 2]), None)]
    return ts.Layout(
        shape=tuple(shape),
        dims=tuple("xyz"[: len(shape)]),
        lanes=int(np.prod([digit.size for digit in lane])),
        thread_digits=(*warp, *lane),
        value_digits=tuple(digits[second:]),
    )


@pytest.mark.parametrize("seed", range(60))
def test_a_layout_survives_a_trip_through_the_notations(seed):
    rng = random.Random(seed)
    notations = ["ck", "cute", "triton"][: 2 + seed % 2]
    first = layout = random_layout(rng, (2, 4) if seed % 2 else (2, 3, 5))
    for notation in rng.choice(list(permutations(notations))):
        layout = ts.parse(layout.to(notation), shape=first.shape)
        assert np.array_equal(layout.coords, first.coords)


def test_instructions_translate_in_every_spelling_or_say_why_not():
    for instruction in random.Random(1).sample([one for one in instructions() if one.operands], 25):
        layout = instruction.layout(instruction.operands[0])
        for notation in ("ck", "cute", "triton"):
            covers = len(np.unique(layout.elements())) == np.prod(layout.shape)
            in_bits = covers and not layout.values & (layout.values - 1)
            if layout.coords.min() < 0 or (notation == "triton" and not in_bits):
                with pytest.raises(ts.LayoutError, match="cannot express this: "):
                    layout.to(notation)
                continue
            for text in translation(layout, notation).spellings.values():
                assert np.array_equal(ts.parse(text, shape=layout.shape).coords, layout.coords)


def test_translations_are_the_texts_that_the_vendors_write():
    assert ts.parse(F16).to("cute") == "((_4,_8),(_2,_2)):((_32,_1),(_16,_8))"
    assert ts.parse(BLOCKED, shape=(128, 64)).to("triton") == BLOCKED
    assert ts.parse(ts.parse(BLOCKED, shape=(128, 64)).to("ck")).to("triton") == BLOCKED
    assert ts.parse(BLOCKED, shape=(8, 16)).to("triton").startswith("#ttg.blocked")
    assert ts.parse(LOAD).to("ck") == LOAD
    assert (
        ts.parse(F16, operand="A").to("triton").startswith("#ttg.linear<{register = [[0, 1], [8, 0], [0, 8]]")
    )


def test_where_no_translation_exists_the_reason_is_given():
    swizzled = ts.parse("Sw<2,0,3> o 0 o (32,2):(1,32)", shape=(8, 8))
    assert swizzled.to("cute").startswith("Sw<2,0,3>") and "generic_linear" in swizzled.to("triton")
    for layout, notation, words in (
        (swizzled, "ck", "XOR"),
        (ts.parse("(32,3):(1,32)", shape=(32, 3)), "triton", "powers of two"),
        (ts.parse("(32,2):(1,0)", shape=(8, 4)), "ck", "same element in several values"),
        (ts.parse("(32,2):(1,1)", shape=(64,)), "ck", "overlap"),
        (ts.parse("(32,1):(1,0)", shape=(8, 8)), "triton", "holds 32 of 64"),
        (swizzled, "pallas", "not a notation"),
    ):
        with pytest.raises(ts.LayoutError, match=words):
            layout.to(notation)


@pytest.mark.parametrize(
    ("text", "shape", "start"),
    [
        ("row_major", (8, 8), "swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>"),
        (
            "Swizzle<3,3,3>",
            (16, 64),
            "swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 8, order = [1, 0]}>",
        ),
        (
            "Swizzle<2,3,3>",
            (16, 32),
            "swizzled_shared<{vec = 8, perPhase = 2, maxPhase = 4, order = [1, 0]}>",
        ),
        ("GMMA::Layout_K_SW64_Atom<half_t>", (16, 64), "nvmma_shared<{swizzlingByteWidth = 64"),
        ("pad(8)", (16, 32), "padded_shared<[32:+8] {order = [1, 0]"),
        ("(row ^ (col & 1)) * 8 + col", (8, 8), "shared_linear"),
    ],
)
def test_a_memory_is_written_as_the_simplest_triton_encoding(text, shape, start):
    assert ts.parse_memory(text, shape=shape, dtype="f16").to("triton").startswith(f"#ttg.{start}")


def test_a_memory_that_triton_lacks_says_why():
    for text, words in (
        ("pad(3)", "padding of 3"),
        ("row", "share an offset"),
        ("row * 8 + (row + col) % 8", "XOR"),
    ):
        with pytest.raises(ts.LayoutError, match=words):
            ts.parse_memory(text, shape=(8, 8)).to("triton")


def brute_force(a, b):
    """For each slot of b, the index in KINDS of the cheapest way to fill it."""
    found = np.full((b.threads, b.values), -1)
    for thread, value in np.argwhere(b.coords[..., 0] >= 0).tolist():
        target = b.owner(thread * b.values + value)
        found[thread, value] = min(
            (owner[1:3] != target[1:3]) + (owner.thread != thread) + (owner != target)
            for owner in a.owners(b.coords[thread, value])
        )
    return found


@pytest.mark.parametrize("seed", range(120))
def test_compare_agrees_with_a_brute_force_over_owners(seed):
    rng = np.random.default_rng(seed)
    lanes, warps, ctas, values = rng.choice([2, 3, 4]), rng.choice([1, 2, 3]), rng.choice([1, 1, 2]), 4
    threads = lanes * warps * ctas
    count = threads * values // rng.choice([1, 2, 4])  # Fewer elements than slots make copies.
    held = rng.permutation(np.arange(threads * values) % count).reshape(threads, values)
    group = (1, values, values * lanes, threads * values)[seed % 4]
    wanted = rng.permuted(held.reshape(-1, group), axis=1).reshape(threads, values)[
        :, : rng.choice([3, 4, 4])
    ]
    wanted[rng.random(wanted.shape) < 0.1 * (seed % 3 == 0)] = -1
    a, b = (
        ts.Layout.from_table(table[..., None], shape=(count,), dims=("x",), lanes=int(lanes), ctas=int(ctas))
        for table in (held, wanted)
    )
    comparison, expected = ts.compare(a, b), brute_force(a, b)
    assert np.array_equal(np.minimum(comparison.reach, 3), expected)
    assert comparison.kind == KINDS[max(expected.max(), not np.array_equal(held, wanted))]
    assert len(comparison.moves()) == (expected > 0).sum()
    for element, source, target, _ in comparison.moves():
        assert (held[source.thread, source.value],) == element == (wanted[target.thread, target.value],)


def test_a_thread_that_holds_a_copy_need_not_fetch():
    everywhere = ts.parse("((32,2),2):((1,0),32)", shape=(64,))
    once = ts.parse("(64,1):(1,0)", shape=(64,))
    assert (ts.compare(everywhere, once).kind, ts.compare(once, everywhere).kind) == ("registers", "shared")


def test_an_empty_slot_does_not_make_a_fixed_renaming_take_selects():
    def layout(*threads):
        return ts.Layout.from_elements(np.array(threads), shape=(6,), dims=("x",), lanes=32)

    first = layout([0, 1, 2], [3, 4, 5])
    assert ts.compare(first, layout([1, 0, 2], [4, -1, 5])).summary.endswith("so it is free.")
    assert ts.compare(first, layout([1, 0, 2], [5, -1, 4])).summary.endswith("takes selects.")


def test_what_cannot_be_compared_is_refused():
    a = ts.parse(F16)
    for other, words in (
        (a.transposed(), "transpose one"),
        (ts.parse("(64,2):(1,64)", shape=(16, 8)), "32 and 64 threads"),
        (F16, "not a str"),
    ):
        with pytest.raises(ts.LayoutError, match=words):
            ts.compare(a, other)
    half = ts.parse("(32,2):(1,32)", shape=(16, 8))
    with pytest.raises(ts.LayoutError, match="no thread of the first"):
        ts.compare(half, a)
    assert difference(half, a).differing[:, 4:].all()


def test_a_sparse_operand_is_not_got_by_dropping_registers():
    # Which two of each four k are kept depends on the data, so no fixed renaming gives them.
    sparse = ts.parse("v_smfmac_f32_16x16x32_f16", operand="A")
    dense = ts.parse("v_mfma_f32_16x16x32_f16", operand="A")
    for attempt in (lambda: ts.compare(dense, sparse), lambda: chain(ts.parse(MFMA), sparse)):
        with pytest.raises(ts.LayoutError, match="depends on the data"):
            attempt()
    assert ts.compare(sparse, ts.parse(sparse.to("cute"), shape=sparse.shape)).kind == "same"


def test_the_warp_size_comes_from_the_layout_that_knows_its_target():
    accumulator = ts.parse(MFMA)
    comparison = ts.compare(ts.parse(accumulator.transposed().to("cute"), shape=(32, 32)), accumulator)
    assert (comparison.kind, comparison.lanes) == ("lanes", 64) and comparison.notes


def feeds(name):
    return chain(ts.parse(name), ts.parse(name, operand="A"))


def test_m16n8_feeds_f16_a_in_place_but_not_fp8_a():
    assert (feeds(F16).direct.kind, feeds(F16).remedies) == ("same", ())
    found = feeds(FP8)
    (remedy,) = found.remedies
    assert (found.direct.kind, remedy.transposed, remedy.comparison.kind) == ("lanes", False, "registers")
    # Lane 0 holds columns 0, 1, 8 and 9 of the accumulator, and A wants four neighbours from it.
    assert remedy.order[:8] == (0, 1, 8, 9, 2, 3, 10, 11) and sorted(remedy.order) == list(range(32))


def test_mfma_32x32x8_feeds_itself_only_when_transposed():
    found = feeds(MFMA)
    assert found.direct.kind == "lanes" and found.direct.b.shape == (32, 32)
    assert [(r.transposed, r.order, r.comparison.kind) for r in found.remedies] == [(True, None, "same")]


@pytest.mark.parametrize("name", [FP8, MFMA, "v_mfma_f32_32x32x16_fp8_fp8"])
def test_a_remedy_computes_the_same_product_from_each_threads_own_registers(name):
    found, rng = feeds(name), np.random.default_rng(0)
    (remedy,) = found.remedies
    moved = remedy.comparison
    scores, second = rng.integers(9, size=moved.a.shape), rng.integers(9, size=(moved.a.shape[1], 8))
    registers = scores[tuple(np.moveaxis(moved.a.coords, -1, 0))]
    fed = np.take_along_axis(registers, moved.sources % moved.a.values, axis=1)
    seen = np.zeros_like(scores)  # The A that the instruction reads from those registers.
    seen[tuple(np.moveaxis(found.direct.b.coords, -1, 0))] = fed
    assert np.array_equal(seen @ second[list(remedy.order or range(len(second)))], scores @ second)


def test_the_figure_marks_what_differs_and_links_both_tiles(tmp_path):
    a = ts.parse("v_mfma_f32_16x16x16_f16")
    comparison = ts.compare(a, a.transposed())
    figure = comparison_figure(comparison)
    assert all(np.array_equal(grid.marked, ~np.eye(16, dtype=bool)) for grid in figure.grids)
    assert any(tie[:3] == ("a", "b", ("element",)) for tie in figure.ties)
    ts.export(comparison, tmp_path / "moves.csv")
    assert len((tmp_path / "moves.csv").read_text().splitlines()) == 1 + 240
    ts.export(comparison, tmp_path / "moves.svg", view="registers")
    state = extract((tmp_path / "moves.svg").read_bytes())
    assert (state["page"], state["view"]) == ("compare", "registers")


def output_of(*arguments, status=0):
    result = run(*arguments)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def test_the_compare_command(request):
    found = output_of("compare", "(32,4):(4,1)", F16, "--json")
    assert (found["version"], found["result"], found["shape"]) == (1, "lanes", [16, 8])
    assert output_of("compare", MFMA, "--chain", "--json")["remedies"][0]["transposed"]
    assert "same: " in output_of("compare", F16, F16, "--at-most", "same")
    output_of("compare", MFMA, MFMA, "--transposed", "--at-most", "registers", status=1)
    assert "B: " in output_of("compare", F16, "(32,4):(4,1,1)", status=2)
    ttgir = request.config.rootpath / TTGIR
    assert [row["result"] for row in output_of("compare", ttgir, "--json")["conversions"]] == [
        "shared",
        "lanes",
    ]
    solved = output_of("compare", ttgir, "--a-pick", "blocked3", "--b-pick", "%12", "--solve", "--json")
    assert ts.parse_memory(solved["fixes"][0]["memory"], shape=(128, 32), dtype="f16").bytes >= 8192


def test_an_option_for_both_sides_goes_to_the_side_that_can_take_it():
    # CuTe's table of m16n8k16's A.
    a = "((4,8),(2,2,2)):((32,1),(16,8,128))"
    assert output_of("compare", F16, a, "--operand", "A", "--json")["result"] == "same"
    both = f"auto first = (32,8):(8,1);\nauto second = {a};"
    assert output_of("compare", both, F16, "--pick", "second", "--operand", "A", "--json")["result"] == "same"
    assert "no operands" in output_of("compare", a, a, "--operand", "A", "--shape", "16x16", status=2)


def test_the_convert_and_algebra_commands():
    assert output_of("convert", LOAD, "--to", "triton", "--json")["text"].startswith("#ttg.")
    assert output_of("convert", F16, "--to", "cute-cpp").startswith(
        "Layout<Shape<Shape<_4, _8>, Shape<_2, _2>>"
    )
    assert "[64:+8]" in output_of("convert", "pad(8)", "--memory", "--shape", "8x64", "--to", "triton")
    assert "powers of two" in output_of(
        "convert", "(32,3):(1,32)", "--shape", "32x3", "--to", "triton", status=2
    )
    assert output_of("algebra", "complement(4:2, N)", "-D", "N=16", "--json")["offsets"] == [[0, 8], [1, 9]]


def test_a_long_table_has_each_move_once_and_the_furthest_first(tmp_path):
    a = ts.parse("gl.BlockedLayout([1, 8], [4, 8], [8, 1], [1, 0])", shape="256x256")
    b = a.transposed()
    ts.export(ts.compare(a, b), tmp_path / "moves.csv")
    _, *rows = csv.reader((tmp_path / "moves.csv").read_text().splitlines())
    elements = np.array([row[0].strip("()").split(",") for row in rows], int)
    slots = np.array([row[1:5] for row in rows], int).T
    assert len({row[0] for row in rows}) == len(rows) == 256 * 255  # Only the diagonal stays.
    assert np.array_equal(a.coords[slots[0], slots[1]], elements)
    assert np.array_equal(b.coords[slots[2], slots[3]], elements)
    assert [kind for kind, _ in groupby(row[5] for row in rows)] == ["shared", "lanes", "registers"]
