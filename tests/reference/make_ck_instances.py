"""Writes ck-instances.json from CK's own headers: PYTHONPATH=tests python tests/reference/make_ck_instances.py

For each instance line, clang evaluates the gridwise GEMM's descriptors of LDS at some (row, k), and each
cluster's descriptor at some threads.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from support import ck_toolchain

SPOTS, THREADS = 24, (0, 1, 2, 5, 21, 38, 63, 64, 101, 127)
PASS = "Pass, Pass, Pass, GemmSpecialization::MNKPadding"


def copy(cluster, order, vector, extra):
    return f"S<{cluster}>, S<{order}>, S<{order}>, {order[-1]}, 2, {vector}, {extra}"


def line(kind, layouts, dtype, sizes, a, b, version=""):
    types = f"{dtype}, {dtype}, {dtype}, F32"
    if kind == "DeviceGemmXdl":
        return f"{kind}<{types}, {layouts}, Row, {PASS}, {sizes}, {a}, {b}, 7, 1>"
    tail = version and f", BlockGemmPipelineScheduler::Intrawave, BlockGemmPipelineVersion::{version}"
    return (
        f"{kind}<{layouts}, Row, {types}, {dtype}, {PASS}, {sizes}, {a}, {b}, 1, 1, S<1, 16, 1, 8>, 4{tail}>"
    )


K, MN, V3, WMMA = "1, 0, 2", "0, 2, 1", "DeviceGemm_Xdl_CShuffleV3", "DeviceGemm_Wmma_CShuffleV3"
TILE = "256, 128, 64, 64, 8, 8, 32, 32, 2, 1"
LINES = [
    line("DeviceGemm_Xdl_CShuffle", "Row, Row", "F16", "1, 256, 128, 64, 32, 8, 2, 32, 32, 2, 1", copy("4, 64, 1", K, 8, 1), copy("16, 16, 1", MN, 2, 0)),
    line("DeviceGemmXdl", "Row, Col", "F16", "128, 64, 128, 4, 8, 32, 32, 2, 2", copy("4, 32, 1", K, 8, "true"), copy("4, 32, 1", K, 8, "false")),
    line(V3, "Row, Col", "F16", TILE, copy("8, 32, 1", K, 8, 0), copy("8, 32, 1", K, 8, 1), "v3"),
    line(V3, "Row, Col", "F16", TILE, copy("8, 32, 1", K, 8, 0), copy("8, 32, 1", K, 8, 1), "v4"),
    line(V3, "Row, Col", "F16", "128, 64, 64, 32, 8, 8, 16, 16, 2, 4", copy("4, 32, 1", K, 8, 0), copy("2, 64, 1", K, 8, 0), "v1"),
    line(V3, "Col, Row", "F16", "256, 128, 128, 64, 4, 4, 32, 32, 2, 2", copy("16, 16, 1", MN, 4, 0), copy("8, 32, 1", MN, 4, 0), "v3"),
    line(V3, "Col, Row", "F16", "128, 32, 64, 64, 2, 4, 16, 16, 1, 4", copy("32, 4, 1", MN, 2, 0), copy("16, 8, 1", MN, 4, 0), "v1"),
    line(WMMA, "Row, Row", "F16", "128, 64, 64, 64, 8, 8, 16, 16, 2, 2", copy("4, 32, 1", K, 8, 0), copy("4, 32, 1", MN, 8, 0), "v3"),
    line(WMMA, "Row, Col", "F16", "128, 64, 64, 32, 8, 8, 16, 16, 2, 2", copy("4, 32, 1", K, 8, 0), copy("4, 32, 1", K, 8, 1), "v4"),
    line("DeviceGemmWmma_CShuffle", "Row, Col", "F16", "1, 128, 64, 64, 32, 8, 16, 16, 2, 2", copy("4, 32, 1", K, 8, "true"), copy("4, 32, 1", K, 8, "false")),
]  # fmt: skip
DESCRIPTORS = {
    "DeviceGemmXdl": "GridwiseGemm64::Get{0}BlockDescriptor_K0PerBlock_{1}PerBlock_K1()",
    "DeviceGemmWmma_CShuffle": "GridwiseGemm::Make{0}BlockDescriptor()",
    WMMA: "GridwiseGemm::{0}Transfer::GetBlockDescriptor()",
}
USUAL = "GridwiseGemm64::Get{0}BlockDescriptor_{0}K0PerBlock_{1}PerBlock_{0}K1()"
HEADERS = "xdl_cshuffle xdl_cshuffle_v3 xdl wmma wmma_cshuffle_v3"
# The second part is what HIP has gained since 5.2.
CONFIG = """#pragma once
#define CK_USE_XDL 1
#include <type_traits>
namespace __hip_internal { using std::conditional; using std::is_same; }
"""
PRELUDE = """
using namespace ck;
using namespace ck::tensor_operation::device;
using Pass = tensor_operation::element_wise::PassThrough;
using Row = tensor_layout::gemm::RowMajor;
using Col = tensor_layout::gemm::ColumnMajor;
using F16 = half_t;
using F32 = float;
extern "C" __device__ void note(int);
template <index_t... Is> using S = Sequence<Is...>;
template <class D> __device__ constexpr int row(D d, int i) { return i * 37 % d.GetLength(Number<1>{}); }
template <class D> __device__ constexpr int col(D d, int i) {
    return i * 11 % (d.GetLength(Number<0>{}) * d.GetLength(Number<2>{}));
}
template <class D> __device__ constexpr int at(D d, int i) {
    const int k1 = d.GetLength(Number<2>{});
    return d.CalculateOffset(make_multi_index(col(d, i) / k1, row(d, i), col(d, i) % k1));
}
template <int axis, class L, class O> __device__ constexpr int place(int thread) {
    return make_cluster_descriptor(L{}, O{}).CalculateBottomIndex(make_multi_index(thread))[Number<axis>{}];
}
"""


def tables(number, text):
    clusters = re.findall(r"(S<\d+, \d+, \d+>), (S<\d, \d, \d>), S<", text)
    for (side, axis), (lengths, order) in zip(("AM", "BN"), clusters, strict=True):
        made = DESCRIPTORS.get(text.partition("<")[0], USUAL).format(side, axis)
        yield f"using D{number}{side} = decltype({text}::{made});"
        numbers = [f"{what}(D{number}{side}{{}}, {i})" for i in range(SPOTS) for what in ("row", "col", "at")]
        numbers += [f"place<{own}, {lengths}, {order}>({thread})" for thread in THREADS for own in range(3)]
        calls = "".join(f"note({one});" for one in numbers)
        yield f'extern "C" __global__ void table{number}{side}() {{ {calls} }}'


if __name__ == "__main__":
    includes = [
        f'#include "ck/tensor_operation/gpu/device/impl/device_gemm_{one}.hpp"' for one in HEADERS.split()
    ]
    body = [one for pair in enumerate(LINES) for one in tables(*pair)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "unit.hip").write_text(
            "\n".join(["#include <hip/hip_runtime.h>", *includes, PRELUDE, *body])
        )
        Path(folder, "ck").mkdir()
        Path(folder, "ck/config.h").write_text(CONFIG)  # CK's build writes this one.
        options = [
            "-I.",
            "-ferror-limit=6",
            "-fno-access-control",
            "--cuda-device-only",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
            "unit.hip",
        ]
        ir = subprocess.check_output([*ck_toolchain.command(), *options], cwd=folder, text=True)
    cases = []
    for number, text in enumerate(LINES):
        for side in "AB":
            function = re.search(rf"(?s)define[^\n]*@table{number}{side}\(.*?\n}}", ir)[0]
            found = re.findall(r"@note\(i32 (?:noundef )?([^)]*)\)", function)
            rows = [list(map(int, found[at : at + 3])) for at in range(0, len(found), 3)]
            places = dict(zip(THREADS, rows[SPOTS:], strict=True))
            cases.append({"line": text, "side": side, "offsets": rows[:SPOTS], "cluster": places})
    Path(__file__).with_name("ck-instances.json").write_text(
        "[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n"
    )
