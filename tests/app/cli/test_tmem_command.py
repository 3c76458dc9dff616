"""tilescope tmem, and the files that it writes."""

import json
from functools import partial

import pytest
from support.exports import extract
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.tmem import instruction_figure, map_figure, timeline_figure
from tilescope.app.pages.tensor_memory import jobs
from tilescope.app.pages.tensor_memory.editing import edited
from tilescope.app.states import restore_state
from tilescope.layouts.hardware.tmem.atlas import entries

PLAN = """# Scores, then probabilities.
[[buffer]]
name = "S"
role = "accumulator"
shape = [128, 64]  # One key block.
column = 0
live = [0, 1]

[[buffer]]
name = "<P>"
role = "a"
shape = [128, 64]
dtype = "bf16"
column = 32
live = [2, 3]
"""
MOJO = "SM100TensorAccumulatorTS[DType.float16, DType.float32, 128, 64, rows, 64, 64, 256]"


run_tmem = partial(run, "tmem")


def test_a_plan_that_fits_exits_0():
    result = run_tmem("-", "--json", input=PLAN)
    facts = json.loads(result.stdout)
    assert (result.exit_code, facts["version"], facts["columns"], facts["ctas_per_sm"]) == (0, 1, 64, 8)
    assert facts["overlaps"] == [
        {"buffers": ["S", "<P>"], "column": 32, "columns": 32, "step": None, "clash": False}
    ]
    assert "not run on a Blackwell" in facts["evidence"]


def test_an_overflow_exits_1_and_its_fix_exits_0():
    result = run_tmem("fa4-forward", "-D", "head_dim=256")
    assert result.exit_code == 1 and "768 columns, 256 more" in result.stdout
    fixed = run_tmem("fa4-forward", "-D", "head_dim=256", "--fix", 1, "--toml")
    assert fixed.exit_code == 0 and ts.tmem_plan(fixed.stdout).columns == 512


def test_an_overlap_exits_1_and_pin_writes_the_planners_columns():
    clashing = PLAN.replace("[2, 3]", "[1, 3]")
    assert run_tmem(clashing).exit_code == 1
    assert "column = 64" in run_tmem(clashing, "--fix", 1, "--pin").stdout


def test_a_malformed_plan_exits_2_with_its_file_and_line(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text(PLAN.replace('"bf16"', '"bf17"'), "utf-16")
    result = run_tmem(path)
    assert result.exit_code == 2 and f"{path}:13: 'bf17'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["0x08200490", "--kind", "f16"], 0, "A is bf16"),
        (["0x06200490", "--kind", "f16"], 1, "not 96"),
        (["0x0000000800800041"], 0, "for sm_90"),
        (["0x0000000800800041", "-o", "never.svg"], 2, "--rows"),
        ([MOJO, "-D", "rows=128"], 0, "0x08100010"),
        ([MOJO, "-D", "rows=256"], 1, "hazard m_blocks_overlap"),
        ([MOJO, "-D", "rows=192"], 2, "check_constraints"),
        ([MOJO], 2, "-D rows="),
        (["fa5"], 2, "fa4-forward"),
        (["gemm", "-D", "tile_n=100"], 2, "192 or 256"),
        (["gemm", "--fix", 1], 2, "no fix"),
        ([""], 2, "no buffers"),
    ],
)
def test_exit_status_and_message(arguments, status, words):
    result = run_tmem(*arguments)
    assert result.exit_code == status and words in result.output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([PLAN], "&lt;P&gt;"),
        ([PLAN, "--view", "timeline", "--step", 1], "when it is live"),
        ([MOJO, "-D", "rows=128", "--view", "holders", "--operand", "a"], "SM100TensorAccumulatorTS A"),
        ([MOJO, "-D", "rows=128", "--step", 3], "mma k=1"),
        (["0x4000404000010040", "--rows", 8, "--dtype", "f16", "--major", "K"], "bytes 1,024 to 2,047"),
        (["0x04020490", "--kind", "f16"], "Layout F"),
    ],
)
def test_each_input_has_a_picture(tmp_path, arguments, words):
    assert run_tmem(*arguments, "-o", tmp_path / "out.svg").exit_code == 0
    assert words in (tmp_path / "out.svg").read_text("utf-8")
    state = extract((tmp_path / "out.svg").read_bytes())
    assert state["page"] == "tensor_memory" and jobs.answer(restore_state(state)).picture.drawn, "it reopens"


def test_the_map_names_both_halves_of_a_cell_and_follows_the_step():
    report = ts.tmem_plan(PLAN)
    late, early = (map_figure(report, step=step).panels["map"] for step in (2, 0))
    assert late.says(70, 2 * 35 + 1).startswith(
        "<P>(70, 7) · bits 16–31 · lane 70, column 35 · address +0x00460023"
    )
    assert late.says(70, 2 * 35).endswith("reached by warps 2, 6, 10, …")
    assert early.says(70, 2 * 35 + 1).startswith("S(70, 35) · lane 70")
    assert not late.marked.any()
    clashing = ts.tmem_plan(PLAN.replace("[2, 3]", "[3, 0]"))
    assert map_figure(clashing).panels["map"].marked.sum() == 128 * 32 * 2
    bars = timeline_figure(clashing).panels["timeline"].bars
    assert [(bar.text, round(bar.y0), round(bar.y1)) for bar in bars] == [
        ("S", 0, 2),
        ("<P>", 0, 1),
        ("<P>", 3, 4),
        ("", 0, 1),
    ]


def test_a_pairs_accumulator_is_drawn_in_both_ctas():
    entry = next(
        entry for entry in entries() if entry.name == "tcgen05.mma.cta_group::2.kind::f16 m128n256k16"
    )
    assert instruction_figure(entry).panels["tmem1"].says(65, 3).startswith("D(65, 131)")


def test_the_table_edits_the_text_in_place():
    text = PLAN
    for row, key, typed in [
        (0, "shape", "64 × 32"),
        (0, "live", "3–0, 5"),
        (1, "shares", "S"),
        (0, "name", 'a "b"'),
        (1, "column", ""),
    ]:
        text = edited(text, {"row": row, "key": key, "text": typed})
    first, second, third = ts.tmem_plan(edited(text, {"add": True})).plan.buffers
    assert (first.shape, first.live, second.shares, second.column) == (
        (64, 32),
        ((3, 0), (5, 5)),
        ('a "b"',),
        None,
    )
    assert third.name == "T0" and "# One key block." in text and text.startswith("# Scores")
    assert ts.tmem_plan(edited(text, {"remove": 0})).plan.buffers[0].shares == ()
