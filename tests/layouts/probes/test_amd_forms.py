"""The probes of AMD's other LDS forms, and a checked kernel on the stand-in for its runtime. No card is used."""

import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT, programs
from support.probing import stand_in

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes.form_clock import form_clocks
from tilescope.layouts.probes.judging import conclude
from tilescope.layouts.probes.probe import Dump
from tilescope.layouts.tracing.compilers.code_object import code_object

CLOCKS = {probe.name: probe for probe in form_clocks(find_arch("gfx950"), 0)}
with gzip.open(ROOT / "tests" / "reference" / "amd-kernels.jsonl.gz", "rt") as lines:
    TEXTS = {case["id"]: case["text"] for case in map(json.loads, lines)}


def on_a_model(probe, factor):
    """A card on which a plain read follows its rule, and the form takes `factor` times what we assume."""
    ticks = 16 * 1024 * 3
    own, plain = probe.launches(np.random.default_rng(0))
    cycles = probe.drawn()["cycles"] * factor, probe._plain.drawn()["cycles"]
    return [
        Dump(launch.sent, np.tile(ticks * each, (3, 1)).astype(np.uint32))
        for launch, each in zip((own, plain), cycles, strict=True)
    ]


@pytest.mark.parametrize("name", CLOCKS)
def test_a_form_passes_only_at_the_cost_that_is_assumed(name):
    probe = CLOCKS[name]
    assert [conclude(probe, on_a_model(probe, factor)).status for factor in (1, 0.5, 2)] == [
        "passed",
        "failed",
        "failed",
    ]


def test_two_addresses_cost_twice_what_one_does():
    # The second reference has lanes 32 bytes apart: 32 lanes of 8 bytes meet four times in 64 banks.
    assert CLOCKS["banks of ds_read2st64_b64"].drawn()["cycles"][:2].tolist() == [4, 16]


@pytest.mark.compiler
@pytest.mark.parametrize(
    "name", ["gfx1200/hgemm_xor", "gfx942/triton_flip_64x64_f32", "gfx950/triton39_matmul_32x32x64_f16_tn_s2"]
)
def test_assembly_becomes_a_code_object(name):
    programs.program("ld.lld-22")
    image = code_object(TEXTS[name], name.partition("/")[0])
    assert (image[:4], image[16], image[18]) == (b"\x7fELF", 3, 224)  # A shared object, for AMD's GPUs.


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("orders", "words"), [("t", "are a transpose, as traced"), ("", "which the trace denies")]
)
def test_confirm_runs_the_block_through_hips_bindings(tmp_path, orders, words):
    environment, script = stand_in(tmp_path)
    script.write_text(orders)
    (tmp_path / "kernel.s").write_text(TEXTS["gfx942/transpose_xor"])
    given = [
        "--block",
        "256",
        "--arg",
        "32x32 f32",
        "--arg",
        "32x32 f32",
        "--arg",
        "32",
        "--confirm",
        "--json",
    ]
    command = [sys.executable, "-m", "tilescope", "check", tmp_path / "kernel.s", *given]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
    assert words in done.stdout, done.stdout[-2000:] + done.stderr
    assert "Nothing here has run" not in done.stdout or not orders
