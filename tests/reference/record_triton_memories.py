"""Record the bases of random tensor-memory tiles, and of shared tiles that CTAs split. It needs Triton 3.9, and no GPU.

python tests/reference/record_triton_memories.py
"""

import random

from digest_tables import write
from triton._C.libtriton import gluon_ir, ir
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.rubin import TensorMemoryLayout, TensorMemoryScalesLayout

context = ir.context()
ir.load_dialects(context)
builder = gluon_ir.GluonOpBuilder(context)
pick = random.Random(7).choice
SPLITS = ([], [[1, 0]], [[0, 1]], [[0, 0]], [[1, 0], [0, 1]], [[1, 0], [2, 0]], [[0, 1], [0, 0]])


def whole(part, split):
    return [length << sum(bool(basis[axis]) for basis in split) for axis, length in enumerate(part)]


def case(make, arguments, shape, dtype):
    encoding, in_tensor_memory = make(*arguments)._to_ir(builder), "TensorMemory" in make.__name__
    memdesc = builder.get_tensor_mem_desc_ty if in_tensor_memory else builder.get_shared_mem_desc_ty
    found = builder.to_linear_layout(encoding, shape)
    bases = (
        {"lanes": found.rows, "columns": found.cols}
        if in_tensor_memory
        else {"offsets": found.offset_bases, "ctas": found.block_bases}
    )
    return {
        "gluon": f"{make.__name__}{arguments}",
        "type": str(memdesc(dtype.to_ir(builder), shape, encoding, shape)),
        "shape": shape,
    } | bases


def tiles():
    for _ in range(50):
        split, rows, width = pick(SPLITS), pick((64, 128)), pick((8, 16, 32))
        pair = split[:1] == [[1, 0]] and pick((False, True))
        shape = whole([rows * pick((1, 1, 2, 4)), width * pick((1, 1, 2, 4))], split)
        yield case(TensorMemoryLayout, ((rows, width), 1, split, pair), shape, gl.float32)
    for _ in range(20):
        split = pick(SPLITS)
        shape = whole([pick((16, 32, 64, 128, 256)), pick((2, 4, 16))], split)
        yield case(TensorMemoryScalesLayout, (split, pick(("mnThenK", "kThenMn"))), shape, gl.int8)
    for _ in range(12):
        split = pick(SPLITS[1:])
        swizzle = pick((2, 8)), pick((1, 2)), pick((1, 4, 8)), pick(([1, 0], [0, 1])), split
        yield case(
            gl.SwizzledSharedLayout, swizzle, whole([pick((8, 32)), pick((16, 64))], split), gl.float16
        )
        shape = whole([pick((64, 128)), 64], split)
        yield case(
            gl.NVMMASharedLayout,
            (pick((32, 128)), 16, 2, pick((False, True)), False, split),
            shape,
            gl.float16,
        )


write("triton/memories", ["Triton 3.9.0's to_linear_layout."], tiles())
