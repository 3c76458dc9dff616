"""Input past each limit. test_limits.py checks that it is refused; benchmarks/refusals.py, how soon."""

import base64
import zlib

import tilescope as ts
from support import samples
from support.sources import encoding, holding
from tilescope.app.server import links

MB = 2**20


def layout(text, **options):
    return lambda: ts.parse(text, **options).coords


def memory(text, shape=(64, 64)):
    return lambda: ts.parse_memory(text, shape=shape, dtype="f16").offsets


def bomb():
    packer = zlib.compressobj(9)
    data = b"".join(packer.compress(b" " * MB) for _ in range(64)) + packer.flush()
    return "v1." + base64.urlsafe_b64encode(data).decode()


def nested(opening, inner, closing, depth=5000):
    return opening * depth + inner + closing * depth


def filling(piece):
    """As many copies as leave a little room under the limit on text."""
    return piece * ((4 * MB - 1000) // len(piece))


def excesses():
    doubling = "#define M0 1+\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    endless = f"constexpr int f(int n) {{ return f(n + 1); }} using E = {holding('f(0)')};"
    token = bomb()
    return {
        "text of 5 MB": layout("x " * (5 * MB // 2)),
        "2^40 slots in CK": layout(encoding([], [[64, 2**17], [2**17]], [[1]], [[0]], [1, 2], [1, 0])),
        "2^30 slots in CuTe": layout("(32768,32768):(1,32768)", shape=(32768, 32768)),
        "2^32 elements in Triton": layout(samples.BLOCKED, shape=(65536, 65536)),
        "a huge block GEMM": layout(
            "block_gemm(v_mfma_f32_32x32x8_f16, warps=4x4, repeats=999x999x9)", arch="gfx942"
        ),
        "a huge CuTe product": layout(
            "logical_product((4096,4096):(1,4096), (4096,4096):(1,4096))", shape=(8, 8)
        ),
        "nested C++": layout(holding(nested("(", "1", ")"))),
        "4 MB of open brackets": layout("f(" * (2 * MB - 1)),
        "4 MB of open templates": layout(filling("a<")),
        "4 MB of closed brackets": layout(filling("()")),
        "4 MB of statements": layout(filling("a;")),
        "4 MB of numbers": layout("sequence<" + filling("1,")),
        "4 MB of #if": layout(filling("#if 1\n#endif\n")),
        "4 MB of open #if": layout(filling("#ifdef A\n")),
        "4 MB of CuTe": layout(filling("(4,8):(8,1)\n")),
        "recursion after 4 MB of comments": layout(filling(f"// {'word ' * 15}\n") + endless),
        "nested templates": layout(holding(nested("number<", "1", ">::value"))),
        "nested CuTe": layout(f"{nested('(', '4', ')')}:{nested('(', '1', ')')}", shape=(4,)),
        "nested Triton": layout(nested("#ttg.slice<{dim = 0, parent = ", samples.BLOCKED, "}>"), shape=(4,)),
        "nested Mojo": layout(samples.MOJO.replace("128", nested("(", "128", ")", 1500))),
        "endless recursion": layout(endless),
        "branching recursion": layout(
            f"constexpr int f(int n) {{ return n ? f(n - 1) + f(n - 1) : 1; }} using E = {holding('f(60)')};"
        ),
        "doubling macros": layout(f"{doubling}using E = {holding('M40 1')};"),
        "a huge shift": layout(holding("(1 << 4000000000)")),
        "a huge power in Python": layout("cute.make_layout((9 ** 9 ** 9, 2))", shape=(2, 2)),
        "a huge power in Mojo": layout(samples.MOJO.replace("BM=128", "BM=9 ** 9 ** 9")),
        "a huge list in Gluon": layout("gl.BlockedLayout([1] * 10 ** 10, [32], [4], [0])", shape=(128,)),
        "a huge memory": memory("row_major", (2**16, 2**16)),
        "a huge swizzle": memory("Swizzle<999999999,999999999,999999999>"),
        "a huge shift in a formula": memory("row << 4000000000"),
        "a nested formula": memory(nested("(", "row", ")")),
        "a huge TMEM buffer": lambda: ts.tmem_cells("accumulator", (2**20, 2**20)),
        "a nested plan": lambda: ts.tmem_plan(f"version = {nested('[', '1', ']')}"),
        "a plan of 20,000 buffers": lambda: ts.tmem_plan(
            "".join(f'[[buffer]]\nname = "b{n}"\nrole = "raw"\nshape = [128, 1]\n' for n in range(20_000))
        ),
        "a link that expands to 64 MB": lambda: links.decode(token),
    }
