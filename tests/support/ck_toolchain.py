"""A command that compiles CK Tile on Debian 12 with clang-22 and no ROCm.

    PYTHONPATH=tests python -m support.ck_toolchain

fetches CK's headers from AMD's wheel and HIP's from Debian into a cache, installs nothing, and prints it.
Its output is for reading, and not for running.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from platformdirs import user_cache_path

WHEEL = "0.1.7.post2.dev18"  # Of amd-aiter, which carries CK 1.2.
HEADERS = "aiter_meta/3rdparty/composable_kernel/include/"
PACKAGES = ["libamdhip64-dev", "rocm-device-libs", "clang-tools-22", "lld-22"]
FOLDER = Path(os.environ.get("CK_TOOLCHAIN") or user_cache_path("tilescope") / "ck-toolchain")
CK, HIP = FOLDER / f"ck-{WHEEL}", FOLDER / "hip-5.2"

# Debian's HIP 5.2 predates both clang 22 and CK. Each mend is a header, a pattern and what replaces it.
MENDS = [
    ("amd_warp_functions.h", r"__AMDGCN_WAVEFRONT_SIZE\b", "64"),
    ("amd_hip_fp16.h", r"__llvm_amdgcn_rcp_f16\(", "__builtin_amdgcn_rcph("),
    ("amd_hip_fp16.h", r"__llvm_amdgcn_rcp_2f16\(x\)", "__half2(hrcp(__low2half(x)), hrcp(__high2half(x)))"),
    (
        "amd_hip_vector_types.h",
        r"(?s)(operator=\(const HIP_vector_base&) x_\) noexcept \{.*?\*this;\s*\}",
        r"\1) = default;",
    ),
]
# These have no constants for gfx942, so those of gfx940 stand in.
LIBRARIES = (
    "ocml ockl oclc_daz_opt_off oclc_unsafe_math_off oclc_finite_only_off oclc_correctly_rounded_sqrt_on "
    "oclc_wavefrontsize64_on oclc_isa_version_940 oclc_abi_version_500"
)


def _fetch_ck(scratch, into):
    pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "-d", scratch, f"amd-aiter=={WHEEL}"], check=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(scratch, [name for name in wheel.namelist() if name.startswith(HEADERS)])
    into.mkdir()
    (scratch / HEADERS).rename(into / "include")


def _fetch_hip(scratch, into):
    (scratch / "lists" / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
    for words in (["update"], ["download", *PACKAGES]):
        subprocess.run([*apt, *words], cwd=scratch, check=True)
    for package in scratch.glob("*.deb"):
        subprocess.run(["dpkg-deb", "-x", package, into], check=True)
    for header, pattern, replacement in MENDS:
        path = into / "usr/include/hip/amd_detail" / header
        text, count = re.subn(pattern, replacement, path.read_text())
        assert count, f"{header} is not Debian 12's"
        path.write_text(text)


def fetch():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for folder, fill in ((CK, _fetch_ck), (HIP, _fetch_hip)):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=FOLDER) as name:
                fill(Path(name), Path(name, "whole"))
                Path(name, "whole").rename(folder)


def is_at_hand():
    return CK.exists() and HIP.exists() and bool(shutil.which("clang++-22"))


def command(arch="gfx942"):
    """Without the source."""
    usr = HIP / "usr"
    return [
        *("clang++-22", "-x", "hip", "-std=c++20", "-O3", f"--offload-arch={arch}", "-w"),
        f"--rocm-path={usr}",
        f"--rocm-device-lib-path={next(usr.rglob('ockl.bc')).parent}",
        *(f"--hip-device-lib={name}.bc" for name in LIBRARIES.split()),
        f"-B{usr / 'lib/llvm-22/bin'}",
        "-DCK_TILE_USE_LLVM_BUILTIN_BF16=1",
        f"-I{CK / 'include'}",
    ]


def required(arch="gfx942"):
    """The command. Without it the test is skipped, which fails under CI."""
    import pytest

    if not is_at_hand():
        pytest.skip("CK's headers are not fetched: PYTHONPATH=tests python -m support.ck_toolchain")
    return command(arch)


if __name__ == "__main__":
    fetch()
    print(shlex.join(command()))
