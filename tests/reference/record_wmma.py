"""Record what Triton makes of gfx1250's WMMA. It needs Triton 3.9, and no GPU.

python tests/reference/record_wmma.py
"""

import random
from itertools import product

from digest_tables import write
from triton._C.libtriton import gluon_ir, ir
from triton.experimental.gluon.language import DotOperandLayout
from triton.experimental.gluon.language.amd import AMDWMMALayout, cdna5

context = ir.context()
ir.load_dialects(context)
builder = gluon_ir.GluonOpBuilder(context)


def bases(found):
    return [found.reg_bases, found.lane_bases, found.warp_bases, found.block_bases]


def case(layout, gluon, shape):
    found = builder.to_linear_layout(layout._to_ir(builder), shape)
    return {"gluon": gluon, "shape": shape, "bases": bases(found)}


def encodings():
    """The instruction of 32 rows, and its operands, under warps and repeats."""
    chance = random.Random(5)
    tilings = (
        ([], []),
        ([[0, 1], [1, 0]], []),
        ([[2, 0], [0, 2]], [[0, 1], [1, 0]]),
        ([[0, 0], [1, 0]], [[0, 1]]),
    )
    for transposed, (warps, repeats), depth, split in product(
        (False, True), tilings, (64, 128), ([], [[1, 0]])
    ):
        arguments = (3, transposed, warps, repeats, [32, 16, depth], split)
        parent, text = AMDWMMALayout(*arguments), f"gl.amd.AMDWMMALayout{arguments}"
        yield case(parent, text, [chance.choice((16, 32, 256)), chance.choice((8, 32, 128))])
        for index in (0, 1):
            shape = [chance.choice((16, 64, 256)), chance.choice((64, 256))][:: 1 - 2 * index]
            yield case(
                DotOperandLayout(index, parent, 16), f"gl.DotOperandLayout({index}, {text}, 16)", shape
            )


def operands():
    """One instruction's operands, as wmma_scaled takes them. Along k, fp4 counts bytes."""
    for m, form in ((16, "fp8"), (16, "fp4"), (32, "fp4")):
        depth = 64 if form == "fp4" else 128
        parent, whole = (AMDWMMALayout(3, False, [], None, [m, 16, k]) for k in (depth, 128))
        named = {"m": m, "format": form}
        yield named | {"operand": "D"} | case(whole, "", [m, 16])
        for index, side in enumerate("ab"):
            operand, lines = DotOperandLayout(index, parent, 16), 16 if index else m
            yield named | {"operand": side.upper()} | case(operand, "", [lines, depth][:: 1 - 2 * index])
            for block in (16, 32):
                scales = cdna5.get_wmma_scale_layout(operand, [lines, 128 // block], block)
                yield named | {"operand": f"sf{side}", "block": block, "bases": bases(scales)}


write("triton/wmma", ["Triton 3.9.0's to_linear_layout."], encodings())
write("triton/gfx1250", ["Triton 3.9.0's to_linear_layout and get_wmma_scale_layout."], operands())
