"""A slice is swizzled as its buffer is, though older Triton does not write that buffer's shape in its type."""

import tilescope as ts

WHOLE, HALF = (f"!ttg.memdesc<{shape}xf32, #shared, #smem, mutable>" for shape in ("16x16", "16x8"))
STAGES = WHOLE.replace("16x16", "2x16x16")
A = "tensor<16x8xf32, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>>"


def module(more=""):
    return f"""
#mma = #ttg.nvidia_mma<{{versionMajor = 2, versionMinor = 0, warpsPerCTA = [1, 1], instrShape = [16, 8]}}>
#shared = #ttg.swizzled_shared<{{vec = 4, perPhase = 2, maxPhase = 4, order = [1, 0]}}>
#smem = #ttg.shared_memory
module attributes {{"ttg.num-warps" = 1 : i32, ttg.target = "cuda:90", "ttg.threads-per-warp" = 32 : i32}} {{
  tt.func public @k() {{
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %a = ttg.local_alloc : () -> {STAGES}
    %stage = ttg.memdesc_subview %a[%c0, %c0, %c0] : {STAGES} -> {WHOLE}
    %half = ttg.memdesc_subview %stage[%c0, %c0] : {WHOLE} -> {HALF}
    %x = ttg.local_load %half : {HALF} -> {A}
    %last = scf.for %i = %c0 to %c1 step %c1 iter_args(%carried = %half) -> ({HALF}) : i32 {{
      %y = ttg.local_load %carried : {HALF} -> {A}
      scf.yield %carried : {HALF}
    }}
    {more}
    tt.return
  }}
}}"""


def test_a_subview_keeps_its_buffers_rows():
    """Rows of 64 bytes with this swizzle put 8 rows' vectors in 8 different groups of banks."""
    own = f"%b = ttg.local_alloc : () -> {HALF}\n%z = ttg.local_load %b : {HALF} -> {A}"
    accesses = ts.check(module(own)).accesses
    assert [one.ways for one in accesses[:2]] == [1, 1]
    assert [int(one.memory.offsets[1, 0]) for one in accesses] == [16, 16, 8]


def test_a_subview_is_no_memory_of_its_own():
    assert ts.parse_memory(module(), pick="%half").shape == (16, 16)
