"""Writes the reports of the Kernel page's gallery: PYTHONPATH=tests python -m support.kernel_gallery [NAME...]"""

import sys

from support import ck_toolchain
from tilescope import check_command
from tilescope.app.pages.kernel.checking import check
from tilescope.app.pages.kernel.gallery import FOLDER, examples
from tilescope.layouts.analysis.check.stored import report_json

# One warp copies the first column of a 32 x 32 matrix of floats through one bank of shared memory.
COPY_PTX = """\
.version 8.0
.target sm_90
.address_size 64
.visible .entry copy(.param .u64 in, .param .u64 out)
{
    .shared .align 4 .b8 tile[4096];
    .reg .b32 %r<5>;
    .reg .b64 %rd<6>;
    ld.param.u64 %rd1, [in];
    ld.param.u64 %rd2, [out];
    mov.u32 %r1, %tid.x;
    mul.wide.u32 %rd3, %r1, 128;
    add.u64 %rd4, %rd1, %rd3;
    add.u64 %rd5, %rd2, %rd3;
    mov.u32 %r2, tile;
    mad.lo.u32 %r2, %r1, 128, %r2;
    ld.global.b32 %r3, [%rd4];
    st.shared.b32 [%r2], %r3;
    bar.sync 0;
    ld.shared.b32 %r4, [%r2];
    st.global.b32 [%rd5], %r4;
    ret;
}
"""


def fresh_report(example):
    if example.table.get("needs_ck"):
        command = [*ck_toolchain.required(), "-c", example.table["file"]]
        return report_json(check_command(command, folder=FOLDER)) + "\n"
    checked = check(example.state, may_compile=True)
    if checked.problem:
        raise checked.problem
    return checked.report + "\n"


if __name__ == "__main__":
    for example in examples().values():
        if example.path.stem in sys.argv[1:] or not sys.argv[1:]:
            example.path.write_text(fresh_report(example), "utf-8")
            print(example.path)
