"""Kernels that are templates, and that nothing instantiates."""

import pytest

import tilescope as ts
from tilescope.layouts.core.errors import MissingOption

pytestmark = pytest.mark.compiler
DEFAULTS = """namespace own {
template <class T = float, int PITCH = 4>
__global__ void __launch_bounds__(32) fill(T* out) { out[threadIdx.x * PITCH] = 0; }
}
"""
REQUIRED = "template <int ROWS, bool FLIP = true> __global__ void rows(int* out) { *out = ROWS; }\n"


@pytest.mark.parametrize("arch", ["sm_90", "gfx942"])
def test_a_template_whose_parameters_have_defaults_just_works(arch):
    kernel = ts.check(DEFAULTS, block=32, arch=arch)
    assert (kernel.name, kernel.accesses[0].sectors) == ("own::fill<float, 4>", 16)


def test_templates_are_listed_with_what_to_type():
    with pytest.raises(MissingOption, match="rows<ROWS>  with values for int ROWS") as missing:
        ts.check(DEFAULTS + REQUIRED)
    assert missing.value.choices == ("own::fill", "rows<ROWS>")
    assert ts.check(DEFAULTS + REQUIRED, kernel="fill", block=32).kernels == ["fill", "rows<ROWS>"]


@pytest.mark.parametrize("name", ["rows", "rows<ROWS>"])
def test_a_template_without_its_values_is_asked_about(name):
    with pytest.raises(MissingOption, match="with values for int ROWS") as missing:
        ts.check(DEFAULTS + REQUIRED, kernel=name)
    assert "tilescope_kernel" not in missing.value.problem
