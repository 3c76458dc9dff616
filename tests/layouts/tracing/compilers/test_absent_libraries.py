"""Host code that needs a missing library is left out, in whichever of the user's files it is."""

import pytest

import tilescope as ts
from tilescope.layouts.tracing.compilers.tools import CompileError

pytestmark = pytest.mark.compiler
COMMON = """#pragma once
#include <cusparse_lacking.h>
struct Context {
    cusparseHandle_t handle = nullptr;
    alignas(4) int pitch{1}; void open() { cusparseCreate(&handle); }
};
inline void start(Context& context) {
#define STEP 2
    context.open();
}
__device__ inline void put(float* out, int at) { out[at * STEP] = 0; }
"""


def test_a_header_of_a_header_may_use_the_library(tmp_path):
    files = {
        "lib/common.h": COMMON,
        "lib/all.h": '#include "common.h"\n',
        "src/k.cu": '#include "../lib/all.h"\n__global__ void k(float* out) {\n'
        "static_assert(sizeof(Context) == 16); put(out, threadIdx.x); }",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    kernel = ts.check(tmp_path / "src" / "k.cu", block=32, include=[tmp_path])
    (access,) = kernel.accesses
    assert (access.line, access.sectors) == (11, 8) and (tmp_path / "lib" / "common.h").samefile(access.file)
    assert {name: (tmp_path / name).read_text() for name in files} == files


def test_device_code_is_never_left_out_and_the_error_names_the_missing_header():
    with pytest.raises(CompileError, match=r"cusparse_lacking\.h not found.*CUSPARSE_SIDE"):
        ts.check("#include <cusparse_lacking.h>\n__global__ void k(int* out) { *out = CUSPARSE_SIDE; }")
