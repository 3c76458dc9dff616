"""Compile small kernels, and record each one's TTGIR with the memory instructions of its PTX. It needs Triton, and no GPU.

python tests/reference/record_ttgir.py
"""

import random
import re

import triton
import triton.language as tl
from digest_tables import write
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource

pick = random.Random(11).choice


@triton.jit
def masked(X, Y, n):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(Y + at, tl.load(X + at, mask=at < n), mask=at < n)


@triton.jit
def rows(X, Y, n):
    r, c = tl.arange(0, 32)[:, None], tl.arange(0, 64)[None, :]
    tl.store(Y + r * 64 + c, tl.load(X + r * n + c % n))


@triton.jit
def walked(X, Y, n):
    if tl.program_id(0) * 64 >= n:
        return
    total, at = tl.zeros((1024,), tl.float32), X + tl.arange(0, 1024)
    for _ in range(0, n, 16):
        total += tl.load(at)
        at += 1026
    tl.store(Y + tl.arange(0, 1024), total + tl.load(X))


@triton.jit
def hinted(X, Y, n):
    step = 0
    while step < n:
        at = tl.multiple_of(step * n, 4) + tl.arange(0, 512)
        tl.store(Y + at, tl.load(X + 2 * at))
        step += 16


@gluon.jit
def places(R: gl.constexpr, C: gl.constexpr, L: gl.constexpr):
    return gl.arange(0, R, gl.SliceLayout(1, L))[:, None] * C + gl.arange(0, C, gl.SliceLayout(0, L))[None, :]


@gluon.jit
def moved(X, Y, R: gl.constexpr, C: gl.constexpr, A: gl.constexpr, B: gl.constexpr, S: gl.constexpr):
    x = gl.load(X + places(R, C, A))
    if S is None:  # noqa: SIM108
        y = gl.convert_layout(x, B)
    else:
        y = gl.allocate_shared_memory(x.dtype, [R, C], S, x).load(B)
    gl.store(Y + places(R, C, B), y)


def layout(bits):
    mma = gl.NVMMADistributedLayout([2, 0], pick(([2, 1], [1, 2])), [16, 8])
    sizes, lanes = pick(([1, 1], [1, 4], [1, 8], [4, 1], [2, 2])), pick(([4, 8], [8, 4], [32, 1], [1, 32]))
    blocked = gl.BlockedLayout(sizes, lanes, pick(([2, 1], [1, 2])), pick(([1, 0], [0, 1])))
    return pick((blocked, blocked, mma, gl.DotOperandLayout(pick((0, 1)), mma, 32 // bits)))


def case(source, warps, args):
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": warps})
    ttgir = re.sub(r"(?m)^#loc.*\n| loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", compiled.asm["ttgir"])
    emitted = re.findall(
        r"\b(?:(?:ld|st)\.(?:global|shared)|(?:ld|st)matrix|shfl)[\w.:]*", compiled.asm["ptx"]
    )
    return {"name": source.name, "ttgir": ttgir, "args": args, "emitted": sorted(set(emitted))}, compiled


def compiled_cases(count):
    aligned = [["tt.divisibility", 16]]
    for kernel in (masked, rows, walked, hinted):
        for n in (48, 50):
            attrs = {(index,): aligned for index in range(2 + (n % 16 == 0))}
            yield case(ASTSource(kernel, {"X": "*fp32", "Y": "*fp32", "n": "i32"}, attrs=attrs), 4, {"n": n})
    for number in range(count):
        dtype, bits = pick((("fp16", 16), ("fp16", 16), ("fp32", 32), ("i8", 8)))
        stored = gl.SwizzledSharedLayout(
            pick((128, 128, 64)) // bits, pick((1, 2)), pick((1, 4, 8)), pick(([1, 0], [0, 1]))
        )
        given = {
            "R": pick((16, 32)),
            "C": pick((32, 64)),
            "A": layout(bits),
            "B": layout(bits),
            "S": stored if number % 2 else None,
        }
        signature = {"X": f"*{dtype}", "Y": f"*{dtype}"} | dict.fromkeys(given, "constexpr")
        yield case(GluonASTSource(moved, signature, given, {(0,): aligned, (1,): aligned}), 2, {})


if __name__ == "__main__":
    write(
        "triton/emitted",
        [f"Triton {triton.__version__}, for sm_90."],
        [found for found, _ in compiled_cases(24)],
    )
