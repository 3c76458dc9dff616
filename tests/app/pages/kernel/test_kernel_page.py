"""The Kernel page with no browser: who may compile, what a link holds, and what each line hands over."""

import json
import os
from dataclasses import replace

import pytest
from support.kernel_gallery import COPY_PTX, fresh_report
from support.visiting import Visitor

import tilescope as ts
from tilescope.app.figures.embedded import read_record
from tilescope.app.figures.export import render
from tilescope.app.figures.options import Options
from tilescope.app.pages.kernel import checking, jobs
from tilescope.app.pages.kernel.gallery import examples
from tilescope.app.pages.kernel.store import Status
from tilescope.app.states import KernelState, Pick, restore_state
from tilescope.app.widgets.export_dialog import state_job
from tilescope.app.widgets.host import Settings
from tilescope.layouts.core.query import Query

EXAMPLES = {one.path.stem: one for one in examples().values()}
SOURCE = "// Secret words.\n__global__ void fill(float* out) { out[threadIdx.x] = 1; }\n"
LINK = {"source": Query.of(SOURCE).stored(), "block": "32"}


@pytest.fixture
def visitor():
    with Visitor() as found:
        found.is_local = True
        yield found


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """The command lines that stand-ins for the compilers have been started with. They always fail."""
    log = tmp_path / "log"
    log.touch()
    for name in ("nvcc", "ptxas"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {log}\necho stand-in\nexit 1\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return lambda: log.read_text().splitlines()


def drop(visitor, files):
    visitor.page.drop(files)
    return visitor.settle().store


def type_in(visitor, text, replaced=False):
    name = visitor.store.state.source.files[0][0]
    visitor.page._source._heard({"edit": name, "text": text, "replaced": replaced})
    return visitor.settle().store


def line_of(example, words):
    return next(n for n, line in enumerate(example.state.source.text.split("\n"), 1) if words in line)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_opens_with_nothing_traced_and_draws_every_view(visitor, monkeypatch, name):
    monkeypatch.setattr(checking, "check_request", None)
    visitor.is_local = False
    store = visitor.visit("kernel", EXAMPLES[name].state.stored()).store
    assert (store.status, store.example) == (Status.CURRENT, EXAMPLES[name].title)
    assert "report" not in store.state.stored()
    keys = [card["key"] for _, cards in json.loads(store.picture.flow)["columns"] for card in cards]
    for key in keys[:10]:
        for view in visitor.change(chosen=key).store.picture.views:
            picture = visitor.change(view=view).store.picture
            assert picture.view == view and (picture.drawn or picture.codes)
        for page in store.picture.pages:
            store.hand_over(page)
    visitor.settle()
    assert store.picture.marks and visitor.opened and not visitor.complaints


def test_every_example_has_a_thumbnail():
    assert {card.title for card in jobs.cards()} == {one.title for one in EXAMPLES.values()}


@pytest.mark.compiler
@pytest.mark.parametrize("name", EXAMPLES)
def test_each_examples_report_is_current(name):
    """If not, run: PYTHONPATH=tests python -m support.kernel_gallery"""
    assert json.loads(fresh_report(EXAMPLES[name])) == json.loads(EXAMPLES[name].path.read_text())


@pytest.mark.parametrize(
    ("name", "words", "sign"),
    [
        ("mma_gemm", '"x4", a', "8×"),  # Eight rows of 128 bytes start in the same bank.
        ("mma_gemm_swizzled", '"x4", a', "•"),
        ("transpose", "tile[place(x, y)]", "32×"),
        ("simt_gemm", "As[place(i / 16", "16×"),
        ("no_trans", '"x4", b', "✕"),
        ("two_swizzles", '"x4", a', "✕"),
        ("wrong_epilogue", "= pair;", "✕"),
        ("no_barrier", "tile[place(x, y)]", "✕"),
    ],
)
def test_the_planted_line_has_its_mark(visitor, name, words, sign):
    marks = visitor.visit("kernel", EXAMPLES[name].state.stored()).store.picture.marks
    assert {mark["line"]: mark["sign"] for mark in marks}[line_of(EXAMPLES[name], words)] == sign


def test_a_visitor_from_another_machine_may_not_compile(visitor, compiled):
    visitor.is_local = False
    visitor.visit("kernel")
    assert drop(visitor, {"fill.cu": SOURCE}).status is Status.REFUSED
    visitor.store.check_here()  # The page has no such button, but its message can be sent.
    assert "may not be compiled" in visitor.settle().store.outcome.problem.problem
    drop(visitor, {"copy.ptx": COPY_PTX})
    assert visitor.change(block="32").store.status is Status.CURRENT
    assert not compiled()


@pytest.mark.parametrize(("is_local", "flag"), [(True, False), (False, True)])
def test_a_local_visitor_may_and_so_may_others_if_the_host_says(visitor, compiled, is_local, flag):
    visitor.is_local, visitor.settings = is_local, Settings(allow_remote_compiling=flag)
    visitor.visit("kernel")
    assert drop(visitor, {"fill.cu": SOURCE}).status is Status.FAILED
    assert [line.split()[0] for line in compiled()] == ["nvcc"]


def test_a_link_starts_no_compiler_until_the_visitor_says(visitor, compiled):
    store = visitor.visit("kernel", LINK).store
    assert store.status is Status.HELD
    visitor.change(block="64")
    type_in(visitor, SOURCE + "\n")
    type_in(visitor, "__global__ void other() {}", replaced=True)
    assert type_in(visitor, SOURCE).status is Status.HELD  # As the editor's Undo would bring it back.
    visitor.visit("kernel", store.state.stored())  # A reload.
    visitor.load(replace(EXAMPLES["transpose"].state, block="32").stored())
    visitor.load({"source": Query.of(COPY_PTX).stored(), "block": "32"})
    assert visitor.store.status is Status.CURRENT and not compiled()

    visitor.load(LINK).store.check_here()
    visitor.settle()
    assert len(compiled()) == 1


def test_a_link_is_no_more_trusted_for_following_the_visitors_own_source(visitor, compiled):
    visitor.visit("kernel")
    own = drop(visitor, {"own.cu": "__global__ void own() {}"}).state.stored()
    assert visitor.load(LINK).store.status is Status.HELD and len(compiled()) == 1
    assert visitor.visit("kernel", own).store.status is Status.FAILED and len(compiled()) == 2


def test_a_link_shows_its_report_only_for_the_source_that_it_was_made_of(visitor, compiled):
    report = EXAMPLES["transpose"].path.read_text()
    visitor.visit("kernel")
    link = drop(visitor, {"report.json": report, "transpose.cu": SOURCE}).state.stored()
    assert visitor.load(link).store.status is Status.STORED and visitor.page.exports()
    assert visitor.load(link | {"block": "64"}).store.picture is None
    visitor.load(link)
    assert type_in(visitor, SOURCE + " ").stale and not visitor.page.exports()
    assert not compiled()


def test_a_page_takes_no_command_and_no_folder(visitor, compiled, tmp_path):
    visitor.visit("kernel")
    entry = {"directory": str(tmp_path), "command": "nvcc -c a.cu", "file": "a.cu"}
    for files in ({"compile_commands.json": json.dumps([entry])}, {"": "nvcc -I/etc -c a.cu"}):
        assert drop(visitor, files).status is Status.FAILED
    drop(visitor, {f"{tmp_path}/fill.cu": SOURCE})
    for text in (f"-I{tmp_path}", f'A=1" -I"{tmp_path}'):
        visitor.page._form._heard({"field": "define", "text": text})
        assert "cannot go to the compiler" in visitor.settle().store.outcome.problem.problem
    (command,) = compiled()
    assert f"-I{tmp_path}" not in command
    assert KernelState.restore({"include": ["/etc"], "command": "nvcc"}) == KernelState()


@pytest.mark.parametrize("format", ["svg", "html", "json"])
def test_an_export_holds_no_source_and_no_path_and_reopens(visitor, format):
    visitor.visit("kernel")
    drop(visitor, {"/home/someone/copy.ptx": COPY_PTX + "// Secret words.\n"})
    page = visitor.change(block="32", args=(("in", "32x32 f32"), ("out", "32x32 f32"))).page
    for title, build in page.exports().items():
        plain, embedded = (
            render(build(), format, Options(embed=embed), state_job(page, title, embed)(), title)
            for embed in (False, True)
        )
        assert b"Secret" in embedded
        assert not any(word in plain for word in (b"Secret", b"someone", b"%tid"))
    before = visitor.store.picture.flow
    visitor.store.open(restore_state(read_record(plain).state))
    assert visitor.settle().store.picture.flow == before


def test_the_form_asks_for_the_launch_and_passes_over_another_kernels_arguments(visitor):
    visitor.visit("kernel")
    drop(visitor, {"copy.ptx": COPY_PTX})
    fields = visitor.page._form._box.form["fields"]
    assert [one["label"] for one in fields if one.get("missing")] == ["Block"]
    assert {"in", "out"} <= {one["label"] for one in fields}
    store = visitor.change(block="32", args=(("K", "128"), ("in", "32x32 f32"))).store
    assert store.status is Status.CURRENT and store.outcome.unused == ("K",)


def test_a_reports_source_may_follow_it(visitor, compiled):
    example = EXAMPLES["transpose"]
    visitor.visit("kernel")
    assert not drop(visitor, {"a.json": example.path.read_text()}).has_source
    drop(visitor, {"transpose.cu": example.state.source.text + "\n"})
    assert visitor.page._source._editor.marks["lines"] and not compiled()
    assert "damaged" in drop(visitor, {"a.json": example.path.read_text()[:900]}).answer.problem.problem


def test_a_click_on_a_cell_follows_its_element(visitor):
    store = visitor.visit("kernel").change(chosen="from_shared:A:1", view="layout").store
    store.follow_pick(Pick("tile", 3, 5))
    cards = [card for _, own in json.loads(visitor.settle().store.picture.flow)["columns"] for card in own]
    # Thread 24 copies the first 8 of row 3. The PTX manual gives (3, 5) of A to lane 4 * 3 + 5 // 2.
    shared = "offset 197, bank 2"
    assert [card["stop"] for card in cards if card["stop"]] == [
        ["thread 24, value 5"],
        ["thread 24, value 5", shared],
        ["thread 14, value 1", shared],
        ["thread 14, value 1"],
    ]
    assert "not in the first tile" in visitor.change(at=(3, 500)).store.picture.element


def test_what_is_handed_over_shows_the_same_on_the_other_page(visitor):
    store = visitor.visit("kernel").change(chosen="from_shared:A:1", tensor="A", at=(3, 5)).store
    for page in ("Explore", "Shared memory", "Compare"):
        store.hand_over(page)
        visitor.settle()
    visitor.load(EXAMPLES["blackwell_gemm"].state.stored()).store.hand_over("Tensor memory")
    explore, shared, compare, tmem = visitor.settle().opened
    assert ts.parse(explore.source.text).owners(explore.at)[0].thread == 14
    assert "8-way" in visitor.visit("shared_memory", shared.stored()).store.picture.finding
    assert shared.write.text and visitor.store.answer.advice.improves
    assert visitor.visit("compare", compare.stored()).store.picture
    assert ts.tmem_plan(tmem.plan).columns == 2 * 64 and not visitor.complaints
