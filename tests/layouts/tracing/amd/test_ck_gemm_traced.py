"""Composable Kernel's own GEMM, compiled from its headers and traced."""

import pytest
from support import ROOT, ck_toolchain

import tilescope as ts


@pytest.mark.compiler
def test_the_universal_gemm_is_a_product_with_its_fields_given_by_name():
    args = {
        "as_ptr": "128x192 f16",
        "bs_ptr": "64x192 f16",
        "e_ptr": "128x64 f16",
        "M": 128,
        "N": 64,
        "K": 192,
    }
    args |= {"stride_As": 192, "stride_Bs": 192, "stride_E": 64, "k_batch": 1}
    command, folder = [*ck_toolchain.required(), "gemm_f16.hip"], ROOT / "tests" / "reference" / "ck_units"
    kernel = ts.check_command(command, folder=folder, kernel="gemm", block=256, args=args)
    assert (kernel.computes, kernel.problems, kernel.warnings) == ("product", [], [])
