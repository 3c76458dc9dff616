"""The shipped lessons: every exercise can be solved and failed, and the prose agrees with the engine."""

import html
import re
from math import prod

import numpy as np
import pytest

import tilescope as ts
from tilescope.app.figures.payload import portable
from tilescope.app.pages import pages
from tilescope.app.pages.kernel.gallery import examples
from tilescope.app.server import links
from tilescope.app.server.lessons import jobs
from tilescope.app.states import STATES
from tilescope.app.workshop import checking, marking
from tilescope.app.workshop.course import shipped
from tilescope.app.workshop.lesson import KINDS
from tilescope.app.workshop.scene import Scene

LESSONS = shipped().lessons
EXERCISES = {f"{lesson.id}/{step.id}": step for lesson in LESSONS for step in lesson.exercises}
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
WMMA = "v_wmma_f32_16x16x16_f16"


def step(name):
    lesson, _, title = name.partition("/")
    return shipped().lesson(lesson).step(title)


def shown(name, text=None):
    return Scene(step(name).view, text)


def wrong_answer(step):
    exercise = step.exercise
    if KINDS[exercise.kind]:
        return step.view.text
    if exercise.options:
        return next(option for option in exercise.options if option != exercise.solution)
    if exercise.kind == "count":
        return str(int(exercise.solution) + 1)
    return "0" if exercise.kind == "owner" else ", ".join("0" * len(Scene(step.view).layout.shape))


def test_there_are_fifteen_lessons_with_three_exercises_or_more_and_every_kind():
    assert len(LESSONS) == 15
    assert min(len(lesson.exercises) for lesson in LESSONS) >= 3
    assert {step.exercise.kind for step in EXERCISES.values()} == set(KINDS)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.id)
def test_every_view_draws_and_every_stated_figure_holds(lesson):
    assert [str(problem) for problem in checking.problems(lesson)] == []


@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes_and_a_wrong_answer_gets_a_hint_on_the_picture(name):
    step = EXERCISES[name]
    verdict, advice = marking.mark(step, step.exercise.solution)
    assert verdict.right and advice == step.exercise.explain != ""

    verdict, advice = marking.mark(step, wrong_answer(step))
    assert not verdict.right
    if step.exercise.kind == "choice" and not step.exercise.measure:
        assert advice  # A question of understanding: the author has the words.
    else:
        assert verdict.why and not verdict.figure.caption
        assert portable(verdict.figure) != portable(marking.question(step))


@pytest.mark.parametrize("name", [name for name, step in EXERCISES.items() if not KINDS[step.exercise.kind]])
def test_a_question_does_not_give_its_answer_away(name):
    step = EXERCISES[name]
    figure = marking.question(step)
    assert not figure.caption
    if step.exercise.kind in ("owner", "element"):
        tile = figure.panels["tile"]
        said = {tile.says(*cell) for cell in np.ndindex(tile.classes.shape)}
        assert len(said) == prod(tile.classes.shape) and not any("·" in words for words in said)
        assert not figure.ties


def test_exactly_the_holders_pass():
    exercise = step("replication-and-reduction/any-holder-will-do")
    assert [lane for lane in range(64) if marking.judge(exercise, str(lane)).right] == list(range(40, 48))


@pytest.mark.parametrize(
    ("name", "answer", "why"),
    [
        ("banks/pad-the-rows", "col", "Elements overlap"),
        ("banks/pad-the-rows", "row * 35 + col", "wanted at most 4224"),
        ("banks/pad-without-breaking-vectors", "pad(1)", "wanted 16"),
        ("designing-a-swizzle/move-whole-vectors", "pad(8)", "wanted at most 2048"),
        ("accumulator-to-operand/the-warps-must-agree-too", "v_mfma_f32_16x16x16_f16", "must stay 64x32"),
        ("reading-a-ck-encoding/the-order-of-the-ys", "v_mfma_f32_32x32x8_f16", "Your tile is 32x32"),
        ("reading-a-ck-encoding/the-order-of-the-ys", "(32,8):(8,1)", "You have 32 threads of 8 values"),
    ],
)
def test_changing_the_problem_does_not_solve_it(name, answer, why):
    verdict = marking.judge(step(name), answer)
    assert not verdict.right and why in verdict.why


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("column=64,", "column=128,", "both are live"),  # P0 on the other tile's S.
        ("column=64,", 'column=256, shares=["O0"],', "changed the shares"),
        ("column=64, live=[2, 5]", "column=128, live=[2, 2]", "changed the live"),
        ('name="P0"', 'name="Q"', "must keep just these buffers"),
        ('dtype="bf16"', 'dtype="e4m3"', "changed the dtype"),
    ],
)
def test_a_plan_must_fit_as_it_is(old, new, why):
    exercise = step("tmem-for-attention/two-query-tiles-in-512-columns")
    assert marking.judge(exercise, exercise.exercise.solution.replace("column=64", "column=32")).right
    verdict = marking.judge(exercise, exercise.exercise.solution.replace(old, new))
    assert not verdict.right and why in verdict.why


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("banks/pad-the-rows", ["pad(2)", "col + 34 * row", "(32,32):(34,1)"]),
        ("threads-and-tiles/from-element-to-thread", ["37", " T37", "lane 37"]),
        ("threads-and-tiles/from-thread-to-element", ["11, 3", "(11,3)", "[11 3]"]),
        ("threads-and-tiles/what-a-tile-costs", ["32", "32.", "\u00a032"]),
    ],
)
def test_one_mistake_is_recognised_however_it_is_spelt(name, spellings):
    marked = [marking.mark(step(name), answer) for answer in spellings]
    assert len({verdict.meaning for verdict, _ in marked}) == 1
    assert {advice for _, advice in marked} <= {say for _, say in step(name).exercise.mistakes}


@pytest.mark.parametrize(
    "name", list({step.exercise.kind: name for name, step in EXERCISES.items()}.values())
)
@pytest.mark.parametrize("answer", ["", "<b>", "1, 2, 3, 4, 5", "9" * 40, "\0"])
def test_what_is_no_answer_is_refused(name, answer):
    with pytest.raises(ts.LayoutError):
        marking.judge(step(name), answer)


BLOCK = "block_gemm(v_mfma_f32_16x16x16_f16, warps=2x2, repeats=2x2x1)"


@pytest.mark.parametrize(
    ("name", "solved", "text", "options"),
    [
        ("reading-a-ck-encoding/read-one-cold", False, "v_mfma_f32_16x16x16_f16", {}),
        ("mma-fragments/write-a-fragment-down", False, "v_mfma_f32_16x16x16_f16", {}),
        ("wmma/port-the-epilogue", False, WMMA, {"arch": "gfx1100"}),
        ("block-gemm/two-ways-to-grow", False, BLOCK, {}),
        ("block-gemm/from-a-to-b", False, BLOCK, {"operand": "A"}),
        ("block-gemm/from-a-to-b", True, BLOCK, {"operand": "B"}),
        (
            "block-gemm/the-register-bill",
            False,
            "block_gemm(v_mfma_f32_32x32x8_f16, warps=2x2, repeats=4x2x1)",
            {},
        ),
        ("accumulator-to-operand/compute-the-transpose-instead", False, "v_mfma_f32_16x16x16_f16", {}),
        (
            "accumulator-to-operand/compute-the-transpose-instead",
            True,
            "WarpGemmMfmaF16F16F32M16N16K16TransposedCDistribution",
            {},
        ),
        ("tmem-for-attention/getting-it-out", False, f"block_gemm({MMA}, warps=1x1, repeats=1x2x1)", {}),
    ],
)
def test_an_encoding_is_the_fragment_that_the_prose_says(name, solved, text, options):
    written, named = (
        shown(name, step(name).exercise.solution if solved else None).layout,
        ts.parse(text, **options),
    )
    assert np.array_equal(
        written.coords, (named.transposed() if options.get("operand") == "B" else named).coords
    )


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("threads-and-tiles/from-thread-to-element", lambda t, v: (t // 4, 4 * (t % 4) + v)),
        (
            "threads-and-tiles/all-the-digits-at-once",
            lambda t, v: (32 * (v // 4) + 8 * (t // 64) + t % 64 // 8, 4 * (t % 8) + v % 4),
        ),
        ("replication-and-reduction/any-holder-will-do", lambda t, v: (8 * v + t // 8,)),
        ("mma-fragments/groups-of-four", lambda t, v: (t // 4 + 8 * (v // 2), 2 * (t % 4) + v % 2)),
        (
            "mma-fragments/four-8-8-blocks",
            lambda t, v: (t // 4 + 8 * (v // 2 % 2), 8 * (v // 4) + 2 * (t % 4) + v % 2),
        ),
        (
            "mma-fragments/amd-turns-it-on-its-side",
            lambda t, v: (8 * (v // 4) + 4 * (t // 32) + v % 4, t % 32),
        ),
        ("wmma/gfx11-a-lane-holds-a-whole-row", lambda t, v: (t % 16, v)),
        ("wmma/gfx11-rows-take-turns", lambda t, v: (2 * v + t // 16, t % 16)),
        ("wmma/a-smaller-type-saves-nothing", lambda t, v: (2 * v + t // 16, t % 16)),
        ("wmma/gfx12-the-accumulator-moves-too", lambda t, v: (8 * (t // 16) + v, t % 16)),
        ("accumulator-to-operand/amd-the-wrong-way-round", lambda t, v: (4 * (t // 16) + v, t % 16)),
        (
            "tmem-for-attention/getting-it-out",
            lambda t, v: (t // 4 + 8 * (v // 2 % 2), 2 * (t % 4) + v % 2 + 8 * (v // 4)),
        ),
    ],
)
def test_a_formula_in_the_prose_is_the_picture_beside_it(name, formula):
    layout = shown(name).layout
    assert np.array_equal(layout.coords, np.stack(formula(*np.indices((layout.threads, layout.values))), -1))


def test_each_bit_dropped_from_the_swizzle_doubles_the_conflict():
    ways = [
        shown("designing-a-swizzle/three-numbers", f"Swizzle<{b},3,3>").worst_access.ways for b in (3, 2, 1)
    ]
    assert ways == [1, 2, 4]


def test_the_xor_by_hand_is_the_swizzle_of_tma():
    name = "designing-a-swizzle/move-whole-vectors"
    texts = step(name).exercise.solution, "Swizzle<3,3,3>", "tma(swizzle=128)"
    assert len({marking.judge(step(name), text).meaning for text in texts}) == 1


def test_the_first_phases_of_an_mi300_are_as_told():
    phases = shown("designing-a-swizzle/the-same-on-amd").accesses["read"].traffic.groups(0)
    assert len(phases) == 8
    assert [list(lanes) for lanes in phases[:2]] == [
        [0, 1, 2, 3, 20, 21, 22, 23],
        [4, 5, 6, 7, 16, 17, 18, 19],
    ]


def test_either_order_of_k_gives_the_product_but_a_mixture_does_not():
    scene = shown("checking-on-a-gpu/what-a-product-cannot-show")
    hardware, other = scene.layout.elements(), scene.other.elements()
    a, b = np.random.default_rng(1).integers(-3, 4, (2, 16, 16))

    def received(matrix, filled_by):
        seen = np.zeros(256, int)
        seen[hardware] = matrix.ravel()[filled_by]
        return seen.reshape(16, 16)

    assert np.array_equal(received(a, other) @ received(b, other).T, a @ b.T)
    assert not np.array_equal(received(a, other) @ received(b, hardware).T, a @ b.T)
    ck = ts.parse("WarpGemmWmma_f32_16x16x16_f16_f16<>", operand="A", arch="gfx1200")
    assert np.array_equal(ck.elements(), other)


def test_each_view_links_to_a_state_that_its_page_takes():
    opened = set()
    for lesson in LESSONS:
        for one in lesson.steps:
            if link := jobs.draw(one, None).get("link"):
                state = links.decode(link["token"])
                name = state.pop("page")
                assert (
                    pages()[name].title == link["page"]
                    and state
                    and state.keys() <= vars(STATES[name].restore(state)).keys()
                )
                opened.add(name)
    assert opened == {"explore", "shared_memory", "tensor_memory", "compare", "kernel"}


def test_a_pasted_layout_keeps_its_own_shape_or_is_asked_for_one():
    name, fragment = "reading-a-ck-encoding/cut-each-dimension-into-digits", "((4,8),(2,2)):((32,1),(16,8))"
    assert "shape = 16x8" in jobs.draw(step(name), fragment)["problem"]
    for text in MMA, f"shape = 16 x 8\n{fragment}":
        assert np.array_equal(shown(name, text).layout.coords, ts.parse(MMA).coords)
    lent = step("triton-layouts/three-nested-boxes")
    assert "the lesson's, 16x16" in jobs.draw(lent, lent.view.text.replace("[2, 1]", "[1, 2]"))["caption"][-1]


def test_a_shared_word_is_labelled_with_its_first_lane():
    tile = marking.question(step("banks/sharing-a-word-is-free")).panels["tile"]
    assert [tile.labels[0].at(row, 0) for row in range(3)] == ["L0", "L4", "L8"]


def test_each_gpu_has_the_conflict_that_the_other_lacks():
    names = "banks/a-matrix-instruction-reads-otherwise", "banks/the-rules-differ-by-gpu"
    ways = [[shown(name, text).worst_access.ways for name in names] for text in ("pad(4)", "pad(8)")]
    assert ways == [[1, 2], [2, 1]]


def test_the_lines_that_a_lesson_quotes_are_those_of_its_kernel():
    sources = {one.path.read_text("utf-8"): one.state.source.text.split("\n") for one in examples().values()}
    quoted = [
        (sources[one.view.kernel][int(number) - 1].strip(), html.unescape(text).strip())
        for one in shipped().lesson("finding-a-bug").steps
        for number, text in re.findall(r'(?:^|">) ?(\d+)  (.*)', one.prose, re.MULTILINE)
    ]
    assert len(quoted) == 17 and all(source == text for source, text in quoted)
