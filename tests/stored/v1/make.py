"""Makes this folder's files with the release that defined version 1. README.md says how to run it."""

import contextlib
import json
import shutil
import signal
import sqlite3
import sys
import tempfile
from pathlib import Path

from attending import Client, Workshop
from browsing import chromium
from reopening import facts, opened
from terminal import run
from test_workshop import finish
from views import DIVISION, MOJO, PLAN, RECORDED, TF32, THINGS, thing, view_names
from visiting import Visitor

import tilescope as ts
from tilescope.app.figures.embedded import Record, read_record
from tilescope.app.figures.export import render
from tilescope.app.figures.options import Options
from tilescope.app.pages.confirm.examples import examples as recordings
from tilescope.app.server import links

HERE, SCRATCH = Path(__file__).parent, Path(tempfile.mkdtemp())
MMA, MFMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "v_mfma_f32_16x16x16_f16"


def query(text, **options):
    return {"files": [["", text]], **options}


SOURCE = {
    "files": [
        ["sizes.hpp", "constexpr int Lanes = 16;"],
        [
            "load.hpp",
            "using Unused = tile_distribution_encoding<sequence<>, tuple<sequence<64>>,\n"
            "  tuple<sequence<1>>, tuple<sequence<0>>, sequence<>, sequence<>>;\n"
            "using Load = tile_distribution_encoding<sequence<>,\n"
            "  tuple<sequence<2, 2, 4>, sequence<Lanes, K1>>, tuple<sequence<1>, sequence<1, 2>>,\n"
            "  tuple<sequence<1>, sequence<2, 0>>, sequence<1, 2>, sequence<0, 1>>;",
        ],
    ],
    "define": [["K1", "2"]],
    "pick": "Load",
    "arch": "gfx90a",
}
EXPLORE = {"source": SOURCE, "colour": "lane", "at": [5, 6], "warp": 1}
TILE = {
    "arch": "sm_90",
    "memory": query("pad(4)"),
    "shape": "32x32",
    "dtype": "f32",
    "write": query("(32,32):(32,1)", shape="32x32"),
    "write_bytes": 4,
    "read": query("(32,32):(32,1)", shape="32x32"),
    "read_bytes": 4,
    "read_transposed": True,
    "access": "read",
    "instruction": 3,
    "whole": True,
}
A = query(MMA, operand="A")
PAIR = {"a": A, "b": query("((4,8),(2,2,2)):((32,1),(16,128,8))", shape="16x16")}
TTGIR = (RECORDED.parent / "compare" / "flip_and_sum.sm_90.ttgir").read_text()
GEMM = {"tab": "gemm", "gemm_operand": "A", "gemm_colour": "lane", "gemm_selected": ["C", 3, 5]}


def recording(name):
    return {**recordings()[name].form, "recording": name}


STATES = {
    "explore/wiring": EXPLORE | {"axes": [1, 0], "thread": 67},
    "explore/operations": {
        "source": SOURCE,
        "tab": "operations",
        "steps": [["reduce", "1"]],
        "at": [3],
        "slot": 99,
    },
    "explore/moves": EXPLORE | {"tab": "moves", "other": "Unused"},
    "explore/tables": EXPLORE | {"tab": "tables", "value": 1},
    "explore/code": {"source": query(MFMA, operand="A", modifiers=[["cbsz", "0"]]), "tab": "code"},
    "instructions/maps": {
        "chosen": query("v_wmma_f32_16x16x16_f16", arch="gfx1100", wave=32),
        "beside": query("v_wmma_f32_16x16x16_f16", arch="gfx1200", wave=32),
        "operand": "A",
        "words": "wmma",
        "vendor": "amd",
        "dtype": "f16",
        "shape": "16x16x16",
    },
    "instructions/blocks": {"chosen": query("v_mfma_f32_4x4x4_16b_f16"), "block": 3, "selected": ["D", 1, 2]},
    "instructions/gemm-xdl": GEMM
    | {
        "gemm_form": "xdl",
        "gemm_entries": [["xdl.BlockSize", "128"], ["xdl.NPerBlock", "64"]],
        "gemm_warp": 1,
    },
    "instructions/gemm-given": GEMM
    | {"gemm_form": "given", "gemm_given": query(f"block_gemm({MMA}, warps=2x1, repeats=1x2x1)")},
    **{f"instructions/gemm-{form}": GEMM | {"gemm_form": form} for form in ("built", "warp", "mfma", "wmma")},
    "shared_memory/fixes": TILE | {"fix": 1},
    "shared_memory/phases": TILE | {"tab": "phases", "phase": 0, "after": False},
    "shared_memory/memory": {
        "arch": "sm_90",
        "memory": query("Swizzle<2,3,3>"),
        "shape": "16x64",
        "dtype": "f16",
        "read": A,
        "read_op": "ldmatrix",
        "tab": "memory",
    },
    "shared_memory/global": TILE | {"tab": "global", "pitch": "4096", "col_major": True},
    "shared_memory/addresses": {
        "mode": "addresses",
        "arch": "gfx942",
        "addresses": "lane * 32",
        "address_op": "st",
        "address_bytes": 8,
    },
    "tensor_memory/plan": {"plan": PLAN, "step": 1, "editor": "toml", "selected": ["map", 3, 9]},
    "tensor_memory/access": {
        "tab": "access",
        "access": query("tmem(accumulator, 64x32, f32)\nvia tcgen05.ld.sync.aligned.16x256b.x4.b32"),
    },
    "tensor_memory/shared-descriptor": {
        "tab": "descriptors",
        "descriptor": "0x4000404000010040",
        "rows": 32,
        "dtype": "tf32",
    },
    "tensor_memory/instruction-descriptor": {
        "tab": "descriptors",
        "descriptor": "0x08040910",
        "kind": "tf32",
    },
    "tensor_memory/mojo": {"tab": "mojo", "mojo": query(MOJO), "mojo_step": 1},
    "tensor_memory/mojo-holders": {"tab": "mojo", "mojo": query(MOJO), "mojo_view": "C"},
    "compare/compare": PAIR | {"view": "registers", "colour": "lane", "selected": ["a", 2, 3]},
    "compare/transposed": PAIR | {"transposed": True, "view": "distance"},
    "compare/chain": {
        "tab": "chain",
        "accumulator": query(TF32),
        "next_a": query(TF32, operand="A"),
        "remedy": 1,
    },
    "compare/translate": {"tab": "translate", "a": query(MFMA, operand="B")},
    "compare/conversions": {"tab": "conversions", "ttgir": {"files": [["flip.ttgir", TTGIR]]}},
    "compare/algebra": {"tab": "algebra", "expression": query(DIVISION)},
    "confirm/suite": {"words": "m16n8k16", "arch": "sm_90", "probe": MMA},
    "confirm/layout": recording("overlap"),
    "confirm/operand": recording("shared-k-order"),
    "confirm/banks": recording("swizzle"),
    "learn/step": {"lesson": "banks", "step": "pad-the-rows"},
}


def write(name, content):
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    (HERE / name).write_text(f"{{\n{lines}\n}}\n")


def make_links():
    made = {}
    for name, state in STATES.items():
        found = opened({"page": name.split("/")[0], **state}, SCRATCH)
        assert not found.complaints, (name, found.complaints)
        made[name] = {"link": links.encode(found.state), "state": found.state, "pictures": found.pictures}
    write("links.json", made)


def make_exports():
    shutil.rmtree(folder := HERE / "exports", ignore_errors=True)
    folder.mkdir()
    for name in THINGS:
        for view in view_names(name) + (["product"] if name == "instruction" else []):
            ts.export(thing(name), folder / f"{name}-{view}.svg", view=view, width="column", labels="none")
    for name, ending in (("layout", "json"), ("conflicts", "json"), ("plan", "json"), ("layout", "html")):
        ts.export(thing(name), folder / f"{name}.{ending}")
    ts.export(thing("conflicts"), folder / "conflicts.html")
    options = Options.read({"crop": "4:12,0:16", "theme": "dark", "title": "Rows 4 to 11"})
    with Visitor() as visitor:  # As the page's dialog exports.
        page = visitor.visit("explore", EXPLORE).page
        record = Record({"page": "explore", **page.store.exported()}, "Tile")
        (folder / "dialog-tile.svg").write_bytes(render(page.exports()["Tile"](), "svg", options, record))
    made = {}
    for path in sorted(folder.iterdir()):
        record = read_record(path.read_bytes())
        found = opened(record.state, SCRATCH)
        assert found.pictures and not found.complaints, (path, found.complaints)
        made[path.name] = {"state": found.state, "options": record.options, "pictures": found.pictures}
    write("exports.json", made)


def answer(page, text):
    page.locator("article").get_by_role("textbox").fill(text)
    page.get_by_role("button", name="Check").click()
    page.locator(".verdict").get_by_text("Right.").wait_for()


def make_room():
    """A browser learns alone and in the room. SIGTERM then leaves the answers in the -wal, as it did."""
    column, padding = ({"lesson": "banks", "step": step} for step in ("read-a-column", "pad-the-rows"))

    async def before():
        client = await Client.attendee(workshop, "second seat")
        await client.ask("rename", name="Row 2")
        for key, text in enumerate(("pad(2)", "pad(1)")):
            await client.ask("answer", **padding, text=text, key=str(key))
        await (await Client.presenter(workshop)).ask("steer", **column)

    async def after():
        presenter = await Client.presenter(workshop)
        await presenter.ask("reveal", **padding, shown=True)
        return await presenter.ask("results")

    with Workshop(SCRATCH) as workshop, chromium() as browser:
        finish(before())
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(workshop.join_link)
        page.get_by_label("Your name").fill("Row 1")
        answer(page, "32")
        page.goto(f"{workshop.base}?page=learn&lesson=banks&step=read-a-column")
        answer(page, "32")
        page.get_by_role("button", name="Pad the rows").click()
        page.get_by_label("Shared memory", exact=True).fill("pad(7)")
        page.wait_for_function("localStorage['tilescope.learn.alone'].includes('pad(7)')")
        saved = page.evaluate("({...localStorage})")
        write(
            "progress.json",
            {name: saved[name] for name in sorted(saved) if name.startswith("tilescope.learn")},
        )
        (HERE / "results.csv").write_text(finish(after()), newline="")
        write("room.json", {"code": workshop.room, "secret": workshop.secret})
        workshop.process.send_signal(signal.SIGTERM)
        workshop.process.wait()
    for suffix in ("", "-wal"):
        shutil.copy(SCRATCH / f"rooms.sqlite{suffix}", HERE / f"rooms-with-wal.sqlite{suffix}")
    with contextlib.closing(sqlite3.connect(SCRATCH / "rooms.sqlite")) as database:
        database.execute("PRAGMA wal_checkpoint")
    shutil.copy(SCRATCH / "rooms.sqlite", HERE / "rooms.sqlite")


def make_files():
    """manifest.toml and lesson.md were written by hand, and this release must accept them."""
    (HERE / "plan.toml").write_text(run("tmem", "fa4-forward", "-D", "head_dim=64", "--pin").stdout)
    shutil.copy(RECORDED / "k-order.json", HERE / "report.json")
    assert run("lesson", "check", HERE / "lesson.md").exit_code == 0
    for name in ("manifest.toml", "plan.toml"):
        shutil.copy(HERE / name, SCRATCH)
    assert run("figures", SCRATCH / "manifest.toml").exit_code == 0
    write(
        "manifest.json",
        {path.name: facts(json.loads(path.read_text())) for path in sorted(SCRATCH.glob("drawn/*.json"))},
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("links", "exports", "files", "room"):
        globals()[f"make_{part}"]()
