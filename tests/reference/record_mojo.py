"""Record what Mojo makes of some layouts and tensors. It needs `mojo` and MAX's libraries, and no GPU.

python tests/reference/record_mojo.py
"""

import subprocess
import tempfile
from pathlib import Path

from digest_tables import digest, write

HEAD = """from layout import Layout, LayoutTensor, IntTuple
from layout.layout import *
from layout.swizzle import Swizzle, make_swizzle, make_ldmatrix_swizzle
from layout.tensor_core_async import tile_layout_k_major, tile_layout_mn_major
from max.gpu.host.nvidia.tma import TensorMapSwizzle
def main():
    var numbers = List[Float32](length=512, fill=0)
    for i in range(512):
        numbers[i] = Float32(i)
    var ptr = numbers.unsafe_ptr()
"""
LAYOUTS = [
    "Layout([2, 3], [3, 1])",
    "Layout(IntTuple(3, 4))",
    "Layout.row_major(IntTuple(IntTuple(2, 3), 4))",
    "Layout.col_major(2, 3, 4).transpose()",
    "make_ordered_layout(IntTuple(2, 3, 4), IntTuple(1, 2, 0))",
    "make_layout(Layout(2, 3), Layout(3, 1))",
    "blocked_product(Layout.row_major(2, 4), Layout.row_major(3, 2))",
    "logical_product(Layout.row_major(2, 4), Layout.row_major(3, 2))",
    "tile_to_shape(Layout.row_major(2, 4), IntTuple(6, 12))",
    "tile_to_shape(Layout.row_major(2, 4), IntTuple(4, 12), IntTuple(1, 0))",
    "logical_divide(Layout.row_major(8, 16), Layout(4, 2))",
    "logical_divide(Layout.row_major(8, 16), MakeLayoutList(Layout(2, 1), Layout(4, 2)))",
    "zipped_divide(Layout.row_major(8, 16), Layout.row_major(2, 4))",
    "zipped_divide(Layout.row_major(8, 16), Layout(4, 2))",
    "zipped_divide(Layout.col_major(8, 6, 3), [Layout(2, 1), Layout(3, 2)])",
    "zipped_divide(Layout.row_major(12, 16), MakeTileLayoutList[3, 4]())",
    "zipped_divide(Layout.row_major(IntTuple(IntTuple(4, 6), 8)), Layout(IntTuple(IntTuple(2, 3), 4)))",
    "zipped_divide(Layout.row_major(IntTuple(IntTuple(4, 6), 8)), Layout(IntTuple(8, 4)))",
    "composition(Layout.row_major(8, 16), Layout.row_major(4, 4))",
    "complement(Layout(IntTuple(2, 2), IntTuple(1, 8)), 64)",
    "coalesce(Layout.col_major(2, 4))",
    "tile_layout_k_major[DType.bfloat16, 64, 128, TensorMapSwizzle.SWIZZLE_128B]()",
    "tile_layout_k_major[DType.float32, 16, 32]()",
    "tile_layout_mn_major[DType.bfloat16, 128, 32, TensorMapSwizzle.SWIZZLE_64B]()",
    "make_swizzle[DType.float32, TensorMapSwizzle.SWIZZLE_64B]()",
    "make_swizzle[8, 32, 4]()",
    "make_ldmatrix_swizzle[DType.float16, 16, 3]()",
]
# A tensor's layout, what is done to it, and the threads.
TENSORS = [
    ("Layout.col_major(8, 16)", ".vectorize[2, 4]().distribute[Layout.row_major(2, 2)]", 4),
    ("Layout.row_major(8, 16)", ".vectorize[2, 2]().distribute[Layout.col_major(2, 4)]", 8),
    (
        "Layout.row_major(8, 16)",
        ".distribute[Layout(IntTuple(IntTuple(2, 2), 4), IntTuple(IntTuple(1, 8), 2))]",
        16,
    ),
    (
        "Layout.row_major(16, 32)",
        ".tile[8, 16](0, 0).vectorize[1, 4]().distribute[Layout.row_major(4, 2)]",
        8,
    ),
    ("Layout.row_major(16, 1)", ".distribute[Layout.row_major(2, 4), axis=1]", 8),
    ("Layout.row_major(1, 16)", ".distribute[Layout.row_major(2, 4), axis=0]", 8),
    ("Layout.row_major(16, 8)", ".distribute[Layout.row_major(4, 8), swizzle=Swizzle(2, 0, 3)]", 32),
    ("Layout.row_major(16, 8)", ".distribute[Layout.col_major(2, 8), swizzle=Swizzle(3, 0, 3)]", 16),
    (
        "Layout.row_major(16, 32)",
        ".vectorize[1, 4]().distribute[Layout.row_major(8, 8), swizzle=Swizzle(3, 0, 3)]",
        64,
    ),
    (
        "Layout.col_major(16, 8)",
        ".vectorize[2, 1]().distribute[Layout.col_major(8, 4), swizzle=Swizzle(1, 1, 2)]",
        32,
    ),
    (
        "Layout.row_major(16, 32)",
        ".tile[8, 16](0, 0).vectorize[1, 2]().distribute[Layout.row_major(4, 8), swizzle=Swizzle(2, 0, 4)]",
        32,
    ),
]


def printing(layout, steps, threads):
    """Each line has one thread's offsets: within a vector, then down axis 0, then along axis 1."""
    return f"""    for thread in range({threads}):
        var mine = LayoutTensor[DType.float32, {layout}](ptr){steps}(thread)
        comptime for at in range(mine.layout.size()):
            comptime offset = mine.layout(at)
            var vector = {"mine[at % mine.dim[0](), at // mine.dim[0]()]" if "vectorize" in steps else "mine.ptr[offset]"}
            for place in range(len(vector)):
                print(Int(vector[place]), end=" ")
        print()
"""


with tempfile.TemporaryDirectory() as folder:
    program = Path(folder) / "record.mojo"
    program.write_text(
        HEAD + "".join([*(f"    print({text})\n" for text in LAYOUTS), *(printing(*one) for one in TENSORS)])
    )
    lines = iter(
        subprocess.run(
            ["mojo", "run", program], stdout=subprocess.PIPE, text=True, check=True
        ).stdout.splitlines()
    )
found = [{"text": text, "printed": next(lines)} for text in LAYOUTS]
for layout, steps, threads in TENSORS:
    offsets = [list(map(int, next(lines).split())) for _ in range(threads)]
    found.append({"layout": layout, "steps": steps, "offsets_digest": digest(offsets)})
write("mojo/layouts", ["Mojo 1.2.0 with MAX 26.7, run on a CPU."], found)
