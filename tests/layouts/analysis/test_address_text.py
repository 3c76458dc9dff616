"""Pasted C is counted exactly as it is written, or refused. Counts follow from 32 banks of 4 bytes."""

import json

import pytest
from click.testing import CliRunner

import tilescope as ts
from tilescope.app.cli.commands.banks import command
from tilescope.layouts.analysis.address_text import read_instruction

S = "__shared__ float s[4096];\n"
WARP = "dim3 blockDim(32);\n"
BOTH = S + "s[threadIdx.x * 32] = x; y = s[threadIdx.x];"
BY_WARP = S + "int tid = threadIdx.x; int warp = tid / 32; s[(tid % 32) * (warp + 1)]"
NARROW = "dim3 threads(8, 8);\n__shared__ float patch[8][8];\nfloat got = patch[threadIdx.x][0];"
GATHER = "__global__ void gather(float* to) {\n__shared__ float stash[512];\nint at = threadIdx.x * 4;\nto[threadIdx.x] = stash[at];\n}"
LOOP = (
    "__shared__ float slab[32][16];\nfor (int step = 0; step < 16; ++step) {\n  total += slab[lane][step];\n}"
)
KERNEL = """
#define TILE 32
__global__ void flip(float* out, const float* __restrict__ in, int n) {
  __shared__ __align__(16) float tile[TILE][TILE];
  int x = blockIdx.x * TILE + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = in[x];
  __syncthreads();
  if (threadIdx.x >= 20) return;
  out[x] = 2.0f * tile[threadIdx.x][threadIdx.y];
}
"""


def counted(text, **options):
    return read_instruction(text, **{"op": None, "lane_bytes": None, "arch": "H100"} | options)


@pytest.mark.parametrize(
    ("text", "options", "instruction", "wavefronts"),
    [
        (
            S + "int at = threadIdx.x * 32;\nif (at < 96) {\n got = s[at];\n}",
            {"block": "32"},
            "ld.shared.b32",
            3,
        ),
        (S + "if (lane < 4) x = 0; else if (lane < 9) s[lane * 32] = 1;", {}, "st.shared.b32", 5),
        (S + "if (lane % 2) { if (lane > 20) { v = s[lane * 32]; } }", {}, "ld.shared.b32", 6),
        (S + "if (lane > 0) v = s[(lane - 1) * 32];", {}, "ld.shared.b32", 31),
        (S + "if (s[lane * 2] > 0) hits++;", {}, "ld.shared.b32", 2),
        ("if (lane > 2) return;\nint at = lane * 128;", {"lane_bytes": 4}, "ld.shared.b32", 3),
        (KERNEL + "int main() { flip<<<1, 8>>>(a, b, 8); }", {"op": "ld", "block": "8"}, "ld.shared.b32", 8),
        ("float __shared__ t[32][32];\nn = static_cast<int>(t[lane][0]);", {}, "ld.shared.b32", 32),
        (NARROW, {"block": "8x8"}, "ld.shared.b32", 2),
        (NARROW.replace("threads", "blockDim"), {}, "ld.shared.b32", 2),
        (
            "dim3 blockDim(8, 2);" + S + "s[(threadIdx.y * blockDim.x + threadIdx.x) * 32]",
            {},
            "ld.shared.b32",
            16,
        ),
        ("__shared__ double pair[32];\npair[lane / 2] = total;", {"lane_bytes": 8}, "st.shared.b64", 2),
        (BOTH, {"op": "st", "block": "32"}, "st.shared.b32", 32),
        (BOTH, {"op": "ld", "block": "32"}, "ld.shared.b32", 1),
        (BY_WARP, {"block": "128"}, "ld.shared.b32", 4),
        (KERNEL, {"op": "st", "block": "32x8"}, "st.shared.b32", 1),
        (KERNEL, {"op": "ld", "block": "32x8"}, "ld.shared.b32", 20),
        (WARP + S + "int lane = threadIdx.x % 4;\nv = s[lane * 32];", {}, "ld.shared.b32", 4),
        (S + "int lane = __lane_id();\nacc = fmaf(a, s[lane * 2], acc);", {}, "ld.shared.b32", 2),
        (S + "*reinterpret_cast<float4*>(&s[lane * 4]) = v;", {}, "st.shared.b128", 4),
        (S + "float4 v = reinterpret_cast<float4*>(&s[lane * 8])[0];", {}, "ld.shared.b128", 8),
        (S + "reinterpret_cast<float2&>(s[lane * 2]) = v;", {}, "st.shared.b64", 2),
        (S + "unsigned at = __cvta_generic_to_shared(&s[lane * 32]);", {"op": "ldmatrix"}, "ldmatrix.x4", 32),
        (S + "s[lane * 4] += 1;", {"op": "st"}, "st.shared.b32", 4),
        (GATHER, {}, "ld.shared.b32", 4),
        (S + "float4 got = reinterpret_cast<const float4 *>(s)[lane * 2];", {}, "ld.shared.b128", 8),
        ("__shared__ half t[8][64];\n((float2*)t)[lane * 2] = v;", {}, "st.shared.b64", 4),
        (LOOP, {"define": {"step": 0}}, "ld.shared.b32", 16),
        (LOOP.replace("< 16", "< lane"), {"define": {"step": 15}}, "ld.shared.b32", 8),
        (S + "const int lane = threadIdx.x & 31;\nfloat got = s[lane * 8];", {}, "ld.shared.b32", 8),
        ("__shared__ int4 q[64];\nq[lane * 2] = v;", {}, "st.shared.b128", 8),
        ("using T = double;\nextern __shared__ T d[];\nd[lane] = 0;", {}, "st.shared.b64", 2),
        ("__shared__ float a[32], b[32][32];\nv = b[lane][0];", {}, "ld.shared.b32", 32),
    ],
)
def test_counted_as_written(text, options, instruction, wavefronts):
    found = counted(text, **options)
    assert (found.rule.name, found.wavefronts) == (instruction, wavefronts)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (NARROW, {}, "depends on the block"),
        (BY_WARP, {}, "depends on the block"),
        (NARROW, {"block": "32"}, "outside patch"),
        (S + "v = s[lane - 1];", {}, "outside s"),
        (S + "int slot = lane * 16;", {}, "elements or bytes"),
        (S + "out[lane] = 0;", {}, "never accesses s"),
        (S + "s[lane] = 0;", {"op": "ld"}, "the text stores"),
        (S + "v = s[lane];", {"op": "st"}, "the text loads"),
        (S + "v = s[lane * 2];", {"lane_bytes": 8}, "moves 4 bytes"),
        (S + "s[lane] += 1;", {}, "both loads and stores"),
        (S + "s[lane] = s[lane] * 2;", {}, "both loads and stores"),
        (S + "v = s[lane] + s[lane * 2];", {}, "s[lane] and s[lane * 2]"),
        (S + "__shared__ float t[32]; v = s[lane] * t[lane];", {}, "s[lane] and t[lane]"),
        ("float smem[64], b[64]; b[lane] = smem[lane * 2];", {}, "declare it __shared__"),
        (S + "v = lane < 3 ? s[lane * 32] : 0;", {}, "as an if"),
        (S + "ok = lane < 3 && s[lane * 32];", {}, "as an if"),
        (S + "if (lane < n) v = s[lane * 32];", {}, "does not define n"),
        (S + "#if WIDE\nv = s[lane * 32];\n#endif", {}, "does not define WIDE"),
        (S + "for (int i = lane; i < 8; i += 32) s[i * 32] = 0;", {}, "in a loop"),
        (S + "switch (lane) { case 0: v = s[lane]; }", {}, "in a loop"),
        (S + "LEADER(lane) { v = s[lane * 32]; }", {}, "in a loop"),
        (S + "if (lane > 3) goto done;\nv = s[lane * 32];", {}, "leave early"),
        (
            S + "void f(int lane) { s[lane * 32] = 0; }\nvoid g() { if (lane < 2) f(lane); }",
            {},
            "how f is called",
        ),
        (S + "if (lane > 3) continue;\nv = s[lane * 32];", {}, "leave early"),
        (WARP + S + "RETURN_IF(threadIdx.x > 3);\nv = s[threadIdx.x * 32];", {}, "leave early"),
        ("__shared__ float a, *p[64];\nv = p[lane];", {}, "holds pointers"),
        (S + "s[lane] = 0;\nreturn lane * 8;", {}, "or the last statement"),
        (S + "atomicAdd(&s[lane], 1);", {}, "does not follow"),
        (S + "FLOAT4(s[lane * 4]) = v;", {}, "does not follow"),
        (S + "float* p = s + lane;\nv = s[0] + p[lane];", {}, "does not follow"),
        (S + "float* p = &s[lane];\np[lane * 31] = 0;", {}, "used afterwards"),
        (S + "float& r = s[lane];\nr = 0;", {}, "does not follow"),
        (S + "v = ((float4*)&s[4])[lane];", {}, "after a cast"),
        (S + "v = ((char*)s)[lane];", {}, "after a cast"),
        (S + "v = ((float4*)s)[lane * 64];", {}, "outside s"),
        (GATHER.replace("* 4", "* (threadIdx.x / 32 + 1)"), {}, "warps of this text differ"),
        (KERNEL, {"op": "ld"}, "tilescope check"),
        (LOOP, {}, "in a loop"),
        (S + "v = *(&s[lane] + lane);", {}, "does not follow"),
        (S + "auto f = [&] { s[lane] = 0; };", {}, ""),
        (S + "a = s[lane] = 0;", {}, ""),
        (S + "++s[lane];", {}, ""),
        (S + "s[lane]++;", {}, ""),
        (S + "LEADER s[lane * 32] = 0;", {}, ""),
        (S + "LEADER(lane) s[lane * 32] = 0;", {}, ""),
        ("__shared__ float4 q[32];\nv = q[lane].y;", {}, "does not follow"),
        ("__shared__ Pair q[32];\nv = q[lane];", {}, "does not define Pair"),
        ("lane * 16 // width", {}, "starts a comment"),
        ("int a = lane * 4;\nint b = lane * 8;", {}, "may not be the formula"),
        ("int t = lane;\nint a = t * 4;\nint b = t * 8;", {}, "may not be the formula"),
    ],
)
def test_refused_with_the_cause(text, options, cause):
    with pytest.raises(ts.LayoutError) as refused:
        counted(text, **options)
    assert cause in refused.value.problem


def test_the_command_names_the_warp_that_fares_worst():
    result = CliRunner().invoke(
        command, ["--addresses", BY_WARP, "--block", "128", "--arch", "H100", "--json"]
    )
    report = json.loads(result.output)
    assert report["accesses"][0]["ways"] == 4
    assert "warp 3" in report["notes"][0] and report["notes"][0].endswith(f"{1 + 2 + 1 + 4}.")
