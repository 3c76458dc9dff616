"""Compile the kernels behind static/compare/*.ttgir. It needs the triton wheel, and no GPU.

Each file is what Triton printed, less its source locations.
"""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

FOLDER = Path(__file__).parents[2] / "static" / "compare"
TARGETS = {"sm_90": GPUTarget("cuda", 90, 32), "gfx942": GPUTarget("hip", "gfx942", 64)}


@triton.jit
def two_products(first, second, third, out, steps):
    """(first @ second) scaled by its rows' maxima, times third: an accumulator becomes the next A."""
    rows, inner = tl.arange(0, 128), tl.arange(0, 64)
    tall = rows[:, None] * 64 + inner[None, :]
    square = inner[:, None] * 64 + inner[None, :]
    left = tl.load(first + tall)
    total = tl.zeros((128, 64), tl.float32)
    for step in range(steps):
        scores = tl.dot(left, tl.load(second + step * 4096 + square))
        weights = (scores - tl.max(scores, 1)[:, None]).to(tl.float16)
        total = tl.dot(weights, tl.load(third + step * 4096 + square), total)
    tl.store(out + tall, total.to(tl.float16))


@triton.jit
def flip_and_sum(source, flipped, sums):
    """Store a tile transposed, and the sums of its columns."""
    rows, columns = tl.arange(0, 32), tl.arange(0, 128)
    tile = tl.load(source + rows[:, None] * 128 + columns[None, :])
    tl.store(flipped + columns[:, None] * 32 + rows[None, :], tl.trans(tile))
    tl.store(sums + columns, tl.sum(tile, 0))


def ttgir(kernel, target):
    signature = {name: "i32" if name == "steps" else "*fp16" for name in kernel.arg_names}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(signature))}
    text = triton.compile(ASTSource(kernel, signature, attrs=aligned), target=target).asm["ttgir"]
    text = re.sub(r"^#loc.*\n", "", text, flags=re.MULTILINE)
    return re.sub(r" loc\((?:[^()]|\([^()]*\))*\)", "", text)


if __name__ == "__main__":
    for kernel in (two_products, flip_and_sum):
        for name, target in TARGETS.items():
            (FOLDER / f"{kernel.__name__}.{name}.ttgir").write_text(ttgir(kernel, target))
