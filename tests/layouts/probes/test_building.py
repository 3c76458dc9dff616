"""Every kernel builds for every target, with its instruction in the output. Compiled is not run."""

import json

import pytest
from support.probing import MMA, confirm
from support.programs import program
from support.sources import LOAD

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.hardware.instructions.catalogue import search
from tilescope.layouts.probes.backends.amd_compilers import amd_compiler
from tilescope.layouts.probes.backends.base import BuildError, MissingBuiltin
from tilescope.layouts.probes.backends.cuda import Nvrtc
from tilescope.layouts.probes.building import Builder
from tilescope.layouts.probes.kernel import Kernel
from tilescope.layouts.probes.suite import suite

pytestmark = pytest.mark.compiler

TARGETS = {
    "sm_80": ("mma.sp::ordered_metadata", "ldmatrix", "ld.volatile.shared.v4.b32"),
    "sm_90a": ("wgmma.mma_async.sp", "stmatrix", "cp.async.bulk.tensor"),
    "sm_100a": ("tcgen05.st", "tcgen05.ld", "tcgen05.mma.cta_group::2", "tcgen05.mma.ws"),
    "sm_110a": ("tcgen05.st", "tcgen05.ld", "tcgen05.mma.cta_group::2"),
    "sm_120a": ("mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4", "cp.async.bulk.tensor"),
    "gfx90a": ("v_mfma_f64", "ds_read_b128"),
    "gfx942": ("v_smfmac", "v_mfma_f32_32x32x4_xf32", "ds_write_b64", "ds_write2st64_b32"),
    "gfx950": ("v_mfma_scale", "ds_read_b64_tr_b16", "global_load_lds_dwordx4"),
    "gfx1100": ("v_wmma_i32_16x16x16_iu4", "ds_load_b128"),
    "gfx1200": ("v_swmmac", "ds_store_b32", "ds_load_2addr_b64"),
    "gfx1251": ("v_wmma_f32_16x16x32_f16",),
    "gfx1250": ("v_wmma_scale16_f32_32x16x128_f4", "v_wmma_i32_16x16x64_iu8"),
}


def compiled(target, *arguments):
    if target.startswith("gfx"):
        program("clang-22", "hipconfig")
    done = confirm("--compile-only", "--arch", target, "--json", "--timeout", 600, *arguments)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert not [result for result in report["results"] if result["status"] not in ("compiled", "skipped")]
    assert (done.returncode, report["version"], report["target"], report["card"]) == (0, 1, target, None)
    assert not any(result["maps"] for result in report["results"])
    return report["results"]


@pytest.mark.parametrize("target", TARGETS)
def test_the_whole_suite_compiles(target):
    results = compiled(target)
    built = {result["instruction"] for result in results}
    assert built >= {found.name for found in search(arch=target) if found.warps == 1 and found.operands}
    assert all(any(name.startswith(start) for name in built) for start in TARGETS[target])
    skipped = [result["name"] for result in results if result["status"] == "skipped"]
    assert all("scale_vec::4X" in name or name == "v_wmma_f64_16x16x4_f64" for name in skipped)


def test_sm_107_lists_its_probes_and_compiles_them_or_names_a_newer_nvrtc():
    assert {"product", "tma", "transfer", "placement"} <= {one.kind for one in suite(find_arch("sm_107"), 0)}
    done = confirm("--compile-only", "--arch", "sm_107", "tma")
    refused = (done.returncode, "too old to compile for sm_107a" in done.stderr) == (3, True)
    assert refused or "4 of 4 probes compiled for sm_107a" in done.stdout


def test_wgmma_gets_every_type_and_any_n_on_request():
    def types(instructions):
        return {(one.family, one.d, one.a, one.b) for one in instructions}

    hopper = find_arch("sm_90")
    assert types(probe.instruction for probe in suite(hopper, 0, "warpgroup")) == types(search("wgmma"))
    assert [probe.instruction.n for probe in suite(hopper, 0, "m64n40k16 bf16")] == [40]


def test_a_users_own_checks_compile_for_both_vendors():
    results = compiled("gfx942", "--layout", LOAD, "--memory", "pad(8)", "--read", LOAD, "--dtype", "f16")
    assert {result["kind"] for result in results} == {"indexing", "access"}
    results = compiled("sm_80", "--layout", MMA, "--operand", "A", "--instruction", MMA)
    assert [result["kind"] for result in results] == ["operand", "indexing"]


def test_a_bad_kernel_is_blamed_alone_and_a_cubin_comes_of_the_rest():
    good = suite(find_arch("sm_80"), 0, MMA)[0].kernels()[0]
    too_new = suite(find_arch("sm_90"), 0, "stmatrix")[0].kernels()[0]
    empty = Kernel.of("nothing.cu", MMA)
    builder = Builder(Nvrtc("sm_80"), [too_new, good, empty])
    assert builder.entry(good).image.startswith(b"\x7fELF")
    for kernel, words in ((too_new, "sm_90"), (empty, "not in the compiler's output")):
        with pytest.raises(BuildError, match=words):
            builder.entry(kernel)
    builder.close()


def test_a_builtin_that_the_compiler_lacks_is_told_from_a_kernel_that_is_wrong():
    program("clang-22", "hipconfig")
    good = suite(find_arch("gfx942"), 0, "v_mfma_f32_16x16x16_f16")[0].kernels()[0]
    unknown, wrong = (
        good._replace(macros=tuple((dict(good.macros) | change).items()))
        for change in ({"BUILTIN": "__builtin_amdgcn_not_yet"}, {"RECEIVED": "5"})
    )
    builder = Builder(amd_compiler("gfx942", False), [unknown, wrong])
    with pytest.raises(MissingBuiltin, match="lacks __builtin_amdgcn_not_yet"):
        builder.entry(unknown)
    with pytest.raises(BuildError, match="not as wide as the atlas says"):
        builder.entry(wrong)
    builder.close()
