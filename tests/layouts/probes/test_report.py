"""Reports, the badges that the shipped one gives, and the command where there is no GPU."""

import json
import random
import shlex
import subprocess
import sys

import numpy as np
import pytest
from support.probing import MMA, NO_CARDS, confirm
from support.probing import recorded as recorded_dumps
from support.sources import encoding
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.confirm import result_figure
from tilescope.app.pages.confirm.examples import examples, recorded
from tilescope.app.pages.confirm.plans import own_layout, plan
from tilescope.app.states import ConfirmState
from tilescope.layouts.core.evidence import REPORTS, Level, badge, digest, level_of
from tilescope.layouts.core.installing import EXTRAS
from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.judging import conclude
from tilescope.layouts.probes.probe import UNTOUCHED, Dump
from tilescope.layouts.probes.report import read_report
from tilescope.layouts.probes.suite import current_probe, suite

VERSION_1 = """{"version": 1, "kind": "confirm", "tilescope": "0.1.0", "date": "2026-01-02T03:04:05Z",
"target": "sm_90a", "card": {"name": "Card", "arch": "sm_90", "driver": "580", "ordinal": 0},
"compiler": "NVRTC 13.0", "seed": 7, "seconds": 1.5, "planned": 3, "methods": {"copy": "How."}, "results": [
{"name": "one", "kind": "clock", "instruction": "ld", "status": "passed", "summary": "Good.",
 "maps": [{"subject": "s", "operand": "", "digest": "00ff", "level": "measured"}], "wrong_maps_rejected": 1,
 "mismatch": null, "timings": {"predicted": [2.0], "measured": [2.01], "counts": [5]}},
{"name": "two", "kind": "copy", "instruction": "ldmatrix", "status": "failed", "summary": "Bad.", "maps": [],
 "wrong_maps_rejected": 0, "timings": null, "mismatch": {"operand": "D", "shape": [2, 2], "dims": ["m", "n"],
 "lanes": 2, "drawn": [[0, 1], [2, 3]], "observed": [[0, 2], [1, -1]], "causes": ["Why."], "note": ""}}]}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_and_is_written_back_the_same(encoding):
    report = read_report(VERSION_1.replace("\n", "\r\n").encode(encoding))
    assert report.verdict == "1 of 3 probes passed on Card; 1 failed; 1 not finished."
    assert report.results[1].mismatch.layouts()[1].coords.tolist() == [[[0, 0], [1, 0]], [[0, 1], [-1, -1]]]
    assert json.loads(report.to_json()) == json.loads(VERSION_1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not whole JSON"),
        (VERSION_1[:300], "not whole JSON"),
        ("[" * 100_000, "not whole JSON"),
        ('{"version": 1}', "not a report of probes"),
        (VERSION_1.replace('"version": 1', '"version": 2'), "upgrade"),
        (VERSION_1.replace("[2, 3]", "[2, 4]"), "'results'"),
        (VERSION_1.replace("1.5", "NaN"), "'seconds'"),
        (json.dumps(json.loads(VERSION_1) | {"card": None}), "names no card"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_report_is_refused(text, words):
    with pytest.raises(ts.LayoutError, match=words):
        read_report(text)


def test_a_damaged_report_opens_and_draws_or_is_refused():
    chance, opened = random.Random(0), 0
    odd = [None, -1, 0, 10**30, 2**52, 1e308, True, "", "\ud800", "passed", [], [[]], [0], {}, [[0], [0, 1]]]
    for _ in range(600):
        given = holder = json.loads(VERSION_1)
        key = chance.choice(["results"] * 30 + list(given))
        while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
            holder = holder[key]
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice(odd)
        try:
            report = read_report(json.dumps(given))
        except ts.LayoutError:
            continue
        assert read_report(report.to_json()) == report and report.verdict.encode()
        opened += 1
        for result in report.results:
            result_figure(report, result)
    assert opened > 20


@pytest.mark.parametrize("note", [None, "The marked cells got a wrong product."], ids=["new", "stored"])
def test_a_wrong_product_is_not_told_as_a_map_of_the_cards(tmp_path, note):
    probe, (dump,) = recorded_dumps(MMA)
    received = dump.received.copy()
    received[40, 13, 2] ^= 1
    result = conclude(probe, [dump._replace(received=received)])
    result = result._replace(mismatch=result.mismatch._replace(note=note or result.mismatch.note))
    report = recorded("suite")._replace(results=(result,), planned=1)
    (tmp_path / "r.json").write_text(report.to_json())
    done = run("confirm", "--open", tmp_path / "r.json", "-o", tmp_path / "r.svg")
    # In the PTX manual, lane 13's c2 is at row 13 / 4 + 8 and column 13 % 4 * 2.
    assert "thread 13, value 2: drawn (11, 2), its product is wrong" in done.output
    assert "on the card" not in (done.output + (tmp_path / "r.svg").read_text()).lower()
    (grid,) = result_figure(report, result).grids
    assert np.argwhere(grid.marked).tolist() == [[11, 2]]


def test_the_shipped_report_is_of_todays_suite_and_todays_maps():
    report = recorded("suite")
    assert report.succeeded
    assert "H100" in report.card.name
    assert [result.name for result in report.results] == [
        probe.name for probe in suite(find_arch("sm_90"), 0)
    ]
    assert all(result.wrong_maps_rejected for result in report.results)
    assert not [result.name for result in report.results if result.maps and not current_probe(report, result)]
    assert sum(sum(result.timings.counts) for result in report.results if result.timings) >= 1000


@pytest.mark.parametrize(
    ("name", "operand", "level"),
    [
        (MMA, "A", Level.CONSISTENT),
        (MMA, "C", Level.CONSISTENT),
        ("mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "index", Level.CONSISTENT),
        ("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16", "A", Level.MEASURED),
        ("wgmma.mma_async.sync.aligned.m64n40k16.f32.f16.f16", "D", Level.VENDOR),
        ("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16", "D", Level.MEASURED),
        ("v_mfma_f32_16x16x16_f16", "D", Level.VENDOR),
    ],
)
def test_the_report_drives_the_badges(name, operand, level):
    assert level_of(ts.parse(name, operand=operand).evidence) is level


def test_swizzles_and_bank_rules_have_their_badges():
    memory = ts.parse_memory("tma(swizzle=128)", shape=(16, 64), dtype="f16")
    assert memory.evidence.startswith("rule measured on NVIDIA H100")
    for arch, level in (("sm_90", Level.RULE_MEASURED), ("sm_80", Level.ASSUMED)):
        found = ts.conflicts(ts.parse(MMA, operand="A"), memory, op="ldmatrix", arch=arch)
        assert level_of(found.traffic.rule.evidence) is level


def test_a_changed_map_loses_its_badge():
    coords = ts.parse(MMA).coords.copy()
    assert badge(MMA, "D", coords.astype(np.int64), "documented") != "documented"
    coords[[3, 4]] = coords[[4, 3]]
    assert badge(MMA, "D", coords, "documented") == "documented"


def test_a_digest_never_changes():
    # printf '\2\0\0\0\1\0\0\0\2\0\0\0\5\0\0\0\377\377\377\377' | sha256sum
    assert digest([[5, -1]]) == "c40868ab31164b82"
    assert digest([5, -1]) != digest([[5, -1]])


@pytest.mark.parametrize("name", examples())
def test_each_example_was_recorded_from_its_form_and_draws(name):
    report, found = recorded(name), plan(examples()[name].form, "sm_90", 0)
    assert [probe.name for probe in found.probes] == [result.name for result in report.results]
    for result in {
        result.kind: result for result in reversed(report.results) if result.maps or name != "suite"
    }.values():
        assert result_figure(report, result, own_layout(examples()[name].form)) or result.kind == "indexing"


def test_with_no_gpu_it_says_what_is_missing_and_exits_with_3(tmp_path):
    done = confirm("--json", "--report", tmp_path / "r.json", **NO_CARDS)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (3, "", [])
    assert "NVIDIA: " in done.stderr
    assert "AMD: " in done.stderr


def blocking(folder, *packages):
    """An environment in which these cannot be imported, by the command or by its child."""
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({packages}))\n")
    return {"PYTHONPATH": ":".join([str(folder), *sys.path])}


def test_with_no_extra_it_gives_the_command_for_each(tmp_path):
    environment = blocking(tmp_path, "cuda", "hip", "rocm")
    done = confirm(**environment)
    assert done.returncode == 3
    for requirements in EXTRAS.values():
        assert shlex.join([sys.executable, "-m", "pip", "install", *requirements]) in done.stderr
    assert confirm("--compile-only", "--arch", "sm_90a", **environment).returncode == 3


def test_it_needs_only_numpy_click_rich_and_the_extra(tmp_path):
    others = ("panel", "panel_material_ui", "bokeh", "param", "tornado", "typst", "tensor_layouts", "PIL")
    environment = blocking(tmp_path, *others)
    assert confirm(**environment | NO_CARDS).returncode == 3
    done = confirm("--compile-only", "--arch", "H100", "tma", **environment)
    assert "4 of 4 probes compiled for sm_90a; none was run." in done.stdout, done.stderr


def test_the_caller_never_loads_a_vendors_library():
    check = "from tilescope.app.cli.commands.confirm import RUNNER; import sys; RUNNER.survey(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout
    assert not {"cuda", "hip", "rocm"} & set(loaded.split())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--compile-only", "needs --arch"),
        ("--compile-only --arch sm_9000", "not a known architecture"),
        ("--compile-only --arch sm_80 wgmma", "no probe for sm_80 fits"),
        (f"--list --arch sm_80 {'x' * 400}", "limit"),
        (f"--instruction {MMA}", "goes with --layout"),
        (f"--instruction {MMA} --layout {MMA}", "needs --as"),
        ("--memory row_major", "goes with --layout"),
        ("--layout nonsense", ""),
        ("--open missing.json", "there is no file"),
        ("--report missing/r.json", "cannot write"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_exits_with_2_before_any_card_is_asked(arguments, words):
    done = run("confirm", *arguments.split())
    assert done.exit_code == 2
    assert words in done.output


def test_any_layout_in_any_check_gives_probes_or_a_reason():
    texts = [path.read_text() for path in sorted((REPORTS.parent / "examples").glob("0[5-7]*"))]
    texts += [encoding([], [[0, 64]], [[1]], [[1]], [1], [0]), encoding([64], [], [[0]], [[0]], [], [])]
    texts += [encoding([], [[32, 4]], [[1]], [[0]], [1], [1]), "ldmatrix.sync.aligned.m8n8.x4.shared.b16"]
    texts += [MMA, "v_smfmac_f32_16x16x32_f16", "v_mfma_f32_4x4x4_16b_f16", "v_wmma_i32_16x16x16_iu4", " "]
    chance, planned = random.Random(0), 0
    for _ in range(200):
        instruction = chance.choice(texts[-5:])
        form = {
            "tab": chance.choice(["layout", "operand", "operand", "banks"]),
            "instruction": instruction,
            "operand": chance.choice("ABD"),
            "memory": chance.choice(
                ["", "pad(3)", "tma(swizzle=64)", "0", "row * 9999999 + col", "-row - col"]
            ),
            "dtype": chance.choice(["", "f16", "s4"]),
            **{name: chance.choice([instruction, *texts]) for name in ("layout", "partner", "read")},
            **{name: chance.random() < 0.2 for name in ("paired", "transposed")},
        }
        found = plan(ConfirmState.restore(form), chance.choice(["sm_90", "gfx942", "gfx942", "gfx1200"]), 0)
        assert (
            found.probes
            or found.problem
            or found.mistakes
            or any(one.problem for one in found.readings.values())
        )
        for probe in found.probes:
            launches = probe.launches(np.random.default_rng(0))
            dumps = [Dump(one.sent, np.full(one.received_shape, UNTOUCHED, np.uint32)) for one in launches]
            planned += 1
            # A clock that stands still fits every rule once it is scaled, so it ends in an error.
            assert conclude(probe, dumps).status in ("failed", "error" * (probe.kind == "access")), form
    assert planned > 20
