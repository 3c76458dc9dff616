"""The planner against brute force, and the text of plans."""

import random
import re

import pytest
from support.tmem_cases import buffer, fewest_columns, seeded_plan

import tilescope as ts
from tilescope.layouts.analysis.tmem.occupancy import Occupancy
from tilescope.layouts.analysis.tmem.plan_text import read_plan
from tilescope.layouts.analysis.tmem.planner import tmem_plan

STORED = """version = 1
title = "Two halves"
preset = "gemm tile_n=192 stages=2"
steps = ["fill", "drain", "idle"]

[[buffer]]
name = "top"
role = "accumulator"
shape = [64, 96]
dtype = "f16"
live = [2, 0]

[[buffer]]
name = "bottom"
role = "accumulator"
shape = [64, 64]
dtype = "f32"
lane = 16
column = 8
shares = ["top"]
live = [[0, 0], [2, 2]]
"""


def test_a_stored_plan_reads_and_writes_the_same():
    assert read_plan(STORED).to_toml() == STORED
    report = tmem_plan(STORED)
    assert (report.columns, report.allocated, report.ctas_per_sm) == (96, 128, 4)
    assert (report.cells, report.filled) == (64 * 96 + 64 * 64, (64 * 48 + 64 * 64) / (128 * 128))


@pytest.mark.parametrize(
    ("width", "allocated", "ctas"), [(8, 32, 16), (32, 32, 16), (40, 64, 8), (384, 512, 1)]
)
def test_the_allocation_is_a_power_of_two_from_32(width, allocated, ctas):
    report = tmem_plan(buffer("acc", width))
    assert (report.columns, report.allocated, report.ctas_per_sm) == (width, allocated, ctas)


def test_small_buffers_are_not_rounded_up_one_by_one():
    text = buffer("acc", 384) + "".join(buffer(name, 4, role="sfa") for name in "xyz")
    assert tmem_plan(text).columns == 396


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("live = [0, 2]", "live = [2, 3]", True),
        ("live = [0, 1]", "live = [2, 3]", False),
        ("live = [4, 1]", "live = [2, 3]", False),
        ("live = [4, 1]", "live = [1, 3]", True),
        ("live = [4, 1]", "live = [9, 9]", True),
        ("live = [[0, 1], [4, 5]]", "live = [2, 3]", False),
        ("", "live = [2, 3]", True),
        ("", 'shares = ["x"]', False),
        ("", "lane = 16", False),
    ],
)
def test_an_overlap_is_a_problem_only_between_live_buffers(first, second, clash):
    report = tmem_plan(
        buffer("x", 64, f"column = 0\n{first}", 64) + buffer("y", 64, f"column = 48\n{second}", 64)
    )
    assert ["x and y overlap in columns 48–63" in problem for problem in report.problems] == [True] * clash
    assert (report.fits, report.excess) == (not clash, 0)
    assert [fix.columns for fix in report.fixes] == [128] * clash


def test_automatic_placement_is_sound_and_optimal():
    for seed in range(300):
        case = seeded_plan(random.Random(seed), 2 + seed % 5)
        report = tmem_plan(case.text)
        placed = report.placed
        assert all(
            placed[i].end <= placed[j].column or placed[j].end <= placed[i].column for i, j in case.rivals
        )
        assert report.columns == report.at_least == fewest_columns(case), seed


def test_a_search_that_is_cut_short_says_so():
    case = seeded_plan(random.Random(1), 40)
    report = Occupancy(read_plan(case.text), budget=100)
    assert report.at_least < report.columns and not report.clashes
    assert "stopped at its limit" in report.warnings[0]


def test_a_search_that_is_cut_short_does_not_say_that_nothing_fits():
    plans = (read_plan(seeded_plan(random.Random(seed), 40).text) for seed in range(40))
    reports = [Occupancy(plan, budget=100) for plan in plans]
    open_cases = [report for report in reports if report.at_least <= 512 < report.columns]
    assert open_cases and all(report.finding.startswith("No fit was found") for report in open_cases)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("version = 1", "version = 2", 1, "version"),
        ("title", "titel", 2, "did you mean title"),
        ('"top"\nrole', "top\nrole", 7, "quotes"),
        ('role = "accumulator"\nshape = [64, 64]', "shape = [64, 64]", 13, "no role"),
        ("[64, 64]", "[96, 64]", 16, "M is 64 or 128"),
        ("[64, 64]", "[64, 64.0]", 16, "whole number"),
        ("[64, 64]", "[128, 64]", 18, "lane 16"),
        ('"f32"', '"f33"', 17, "element type"),
        ("lane = 16", "lane = 8", 18, "0 or 16"),
        ("column = 8", "colunm = 8", 19, "did you mean column"),
        ("column = 8", "column = -8", 19, "at least 0"),
        ("column = 8", "column = true", 19, "whole number"),
        ("column = 8", "column = " + "9" * 5000, 21, "digits"),
        ('"accumulator"', "0x" + "f" * 5000, 8, "role must be"),
        ('"top"', "0x" + "f" * 5000, 7, "in quotes"),
        ('["top"]', '["tip"]', 20, "no other buffer"),
        ('"bottom"', '"top"', 14, "already called"),
        ("[2, 0]", "[2]", 11, "first, last"),
        ("[2, 0]", "[]", 11, "always"),
        ("[[buffer]]", "[[buffers]]", 6, "did you mean buffer"),
        ("lane", "a." * 5000 + "b", 18, "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_by_its_line(old, new, line, words):
    with pytest.raises(ts.LayoutError, match=words) as raised:
        tmem_plan(STORED.replace(old, new))
    assert raised.value.location.line == line


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + STORED.replace("\n", "\r\n"),
        STORED.encode("utf-16"),
        f"Try this:\n```toml\n{STORED}```",
        STORED.replace(" = ", "\t=\t"),
        STORED.replace("[64, 96]", '"64×96"').replace("[buffer]", "[Buffer]").replace('"f16"', '"FP16"'),
        "".join(f"+{line}\n" for line in STORED.splitlines()),
    ],
    ids=range(6),
)
def test_a_plan_is_read_as_people_save_it(text):
    assert read_plan(text) == read_plan(STORED)


def test_mangled_text_raises_nothing_but_layout_errors():
    mojo = "alias n = 64\nSM100TensorAccumulatorTS[DType.float16, DType.float32, n, n, n, 2 * n, n, 128]"
    texts = {
        STORED: lambda text: tmem_plan(text).facts(),
        mojo: ts.parse,
        "tmem(a, 128x32, bf16, cta_group=2) via tcgen05.st.16x32bx2.x2.b32 [t], 4 split=lanes": ts.parse,
        "tcgen05.mma.cta_group::2.kind::mxf4.block_scale.scale_vec::2X idesc=0x50a004a0": ts.parse,
    }
    junk = [
        "",
        "0",
        "-1",
        "256",
        "9" * 30,
        "true",
        "[",
        "]",
        "(",
        "{}",
        '""',
        "=",
        ".",
        ",",
        "²",
        "\n",
        "1e9",
        "x",
    ]
    rng, refused = random.Random(0), 0
    for text, read in texts.items():
        for _ in range(250):
            words = re.findall(r"\w+|\W", text)
            for _ in range(rng.randint(1, 2)):
                words[rng.randrange(len(words))] = rng.choice(junk + words)
            try:
                read("".join(words))
            except ts.LayoutError:
                refused += 1
    assert 500 < refused < 1000
