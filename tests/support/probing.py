"""What the tests of probes share: the H100's recorded dumps, and a stand-in for AMD's runtime."""

import dataclasses
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
from reference.record_dumps import recorded_probes

from support.programs import program
from tilescope.layouts.probes.clock import RandomClock
from tilescope.layouts.probes.probe import Dump

HERE = Path(__file__).parent
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


@cache
def _arrays():
    return dict(np.load(HERE.parent / "reference" / "h100-dumps.npz"))


@dataclasses.dataclass(frozen=True)
class _RecordedClock(RandomClock):
    def patterns(self):
        addresses = _arrays()[f"{self.name}|patterns"]
        return addresses, np.ones(len(addresses), int)


@cache
def recorded(name):
    """A probe, and what an H100 gave back for it."""
    probe, arrays = recorded_probes()[name], _arrays()
    count = sum(key.startswith(f"{name}|") and key.endswith("|sent") for key in arrays)
    dumps = [Dump(*(arrays[f"{name}|{number}|{part}"] for part in Dump._fields)) for number in range(count)]
    return _RecordedClock(probe.rule, probe.seed) if isinstance(probe, RandomClock) else probe, dumps


def stand_in(folder):
    """Builds the stand-in; gives the environment in which it is the only GPU runtime, and its script."""
    program("clang-22"), program("ld.lld-22")
    library, script = folder / "lib" / "libamdhip64.so", folder / "script"
    library.parent.mkdir()
    (folder / ".info").mkdir()
    (folder / ".info" / "version").write_text("6.3.1-48\n")
    subprocess.run([program("gcc"), "-shared", "-fPIC", "-o", library, HERE / "stand_in_hip.c"], check=True)
    names = {
        "LD_LIBRARY_PATH": library.parent,
        "STAND_IN_SCRIPT": script,
        "TMPDIR": folder,
        "CUDA_VISIBLE_DEVICES": "",
    }
    return {name: str(value) for name, value in names.items()}, script


NO_CARDS = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}


def confirm(*arguments, **environment):
    command = [sys.executable, "-m", "tilescope", "confirm", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
