"""One small thing of every kind that has a picture."""

from functools import cache
from pathlib import Path

import tilescope as ts
from support.pictures import MMA, WARP
from support.sources import encoding
from tilescope.app.figures.views import views_of
from tilescope.layouts.analysis.chaining import chain
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.tmem.instruction_descriptor import decode_instruction
from tilescope.layouts.hardware.tmem.shared_descriptor import decode_shared
from tilescope.layouts.notations.cute.worked import work_query
from tilescope.layouts.notations.mojo.document import read_accumulator
from tilescope.layouts.probes.report import read_report

RECORDED = Path(__file__).parents[2] / "static" / "confirm"
PLAN = """buffer = [
  { name = "S", role = "accumulator", shape = [128, 8], dtype = "f32", live = [0, 1] },
  { name = "O", role = "accumulator", shape = [64, 64], dtype = "f32", live = [1, 2] },
]"""
MOJO = "SM100TensorAccumulatorTS[DType.float16, DType.float32, 64, 16, 64, 16, 64, 128]"
DIVISION = "zipped_divide((4,6):(6,1), (2,3))"
TF32 = "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"


def _conflicts(layout, op):
    return ts.conflicts(
        layout, ts.parse_memory("row_major", shape=(16, 64), dtype="f16"), op=op, arch="sm_90"
    )


def _fix():
    store = ts.parse("((8,4),8):((32,1),4)", shape=(4, 64))
    accesses = [(store, "st"), (ts.parse(MMA, operand="A"), "ldmatrix")]
    return ts.solve(accesses, dtype="f16", shape=(16, 64), arch="sm_90")[0]


THINGS = {
    "layout": lambda: ts.parse(WARP),
    "instruction": lambda: ts.parse(MMA),
    "block": lambda: ts.parse(f"block_gemm({MMA}, warps=2x1, repeats=1x2x1)"),
    "memory": lambda: ts.parse_memory("Swizzle<3,3,3>", shape=(16, 64), dtype="f16"),
    "conflicts": lambda: _conflicts(ts.parse(MMA, operand="A"), "ldmatrix"),
    "transposed": lambda: _conflicts(ts.parse(MMA, operand="B").transposed(), "ld"),
    "fix": _fix,
    "addresses": lambda: _conflicts(ts.parse(MMA, operand="A"), "ld").traffic,
    "plan": lambda: ts.tmem_plan(PLAN),
    "mojo": lambda: read_accumulator(MOJO, {}),
    "descriptor": lambda: decode_shared("0x4000404000010040"),
    "idesc": lambda: decode_instruction("0x08040490", "f16"),
    "comparison": lambda: ts.compare(
        ts.parse(WARP), ts.parse(encoding([], [[32], [4, 2]], [[2, 1]], [[1, 0]], [2], [0]))
    ),
    "chain": lambda: chain(ts.parse(TF32), ts.parse(TF32, operand="A")),
    "algebra": lambda: work_query(Query.of(DIVISION)),
    "mismatch": lambda: read_report((RECORDED / "k-order.json").read_bytes()),
    "timings": lambda: read_report((RECORDED / "swizzle.json").read_bytes()),
}


@cache
def thing(name):
    return THINGS[name]()


def view_names(name):
    """A layout's own views are left to the plain layout."""
    names = [view.name for view in views_of(thing(name))]
    return names[-1:] if name in ("instruction", "block") else names
