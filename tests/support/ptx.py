"""Small PTX kernels for tests, and one that runs an instruction on many operands."""

import hashlib
from itertools import product

import numpy as np

import tilescope as ts

THREADS = 128
_HEAD = ".version 8.7\n.target sm_90a\n.address_size 64\n"
_REGISTERS = ".reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<40>; .reg .b64 %rd<16>;"


def kernel(body, before="", parameters=("in", "out"), target="sm_90a"):
    """%r0 is the thread, %rd0 and %rd1 are the first two pointers, and %rd2 and %rd3 each thread's word there."""
    listed = ", ".join(f".param .u64 {name}" if " " not in name else f".param {name}" for name in parameters)
    start = "".join(
        f"ld.param.u64 %rd{n}, [{name}]; mad.wide.u32 %rd{n + 2}, %r0, 4, %rd{n};"
        for n, name in enumerate(parameters[:2])
    )
    head = _HEAD.replace("sm_90a", target)
    return f"{head}{before}\n.visible .entry k({listed})\n{{\n{_REGISTERS}\nmov.u32 %r0, %tid.x; {start}\n{body}\nret;\n}}\n"


def line_of(text, words):
    (number,) = (n for n, line in enumerate(text.split("\n"), 1) if words in line)
    return number


def _forms():
    """d, a, b and c have 32 bits, their capitals 64, and h, i and j 16. n is a small number, and q a predicate."""
    for kind in "su":
        for name in ["add", "sub", "mul.lo", "mul.hi", "min", "max", "div", "rem"]:
            yield from (f"{name}.{kind}32 d, a, z", f"{name}.{kind}64 D, A, Z", f"{name}.{kind}16 h, i, y")
        yield from (
            f"mul.wide.{kind}32 D, a, b",
            f"mul.wide.{kind}16 d, i, j",
            f"mad.wide.{kind}32 D, a, b, C",
        )
        for name in ["mad.lo", "mad.hi", "mad24.lo", "mad24.hi"]:
            yield f"{name}.{kind}32 d, a, b, c"
        yield from (f"mul24.lo.{kind}32 d, a, b", f"mul24.hi.{kind}32 d, a, b")
        yield from (f"shr.{kind}32 d, a, n", f"shr.{kind}64 D, A, n", f"shr.{kind}16 h, i, n")
        yield from (f"shr.{kind}32 d, a, {shift}" for shift in (8, 16, 24, 31))
        yield from (f"bfe.{kind}32 d, a, n, m", f"bfe.{kind}64 D, A, n, m", f"bfe.{kind}32 d, a, 8, 16")
        yield from (f"bfind.{kind}32 d, a", f"bfind.shiftamt.{kind}32 d, a", f"bfind.{kind}64 d, A")
        yield from (f"szext.{mode}.{kind}32 d, a, n" for mode in ("wrap", "clamp"))
        for test in ["eq", "ne", "lt", "le", "gt", "ge"]:
            yield f"setp.{test}.{kind}32 q, a, b; selp.b32 d, a, c, q"
        yield from (f"setp.lt.{kind}64 q, A, B; selp.b32 d, 1, 2, q", f"set.gt.u32.{kind}32 d, a, b")
        yield from (
            f"cvt.{kind}64.{kind}32 D, a",
            f"cvt.{kind}32.{kind}8 d, a",
            f"cvt.{kind}32.{kind}16 d, i",
        )
        yield from (f"cvt.{kind}16.{kind}32 h, a", f"cvt.sat.{kind}8.s32 d, a", f"cvt.rn.f32.{kind}32 d, a")
        yield from (f"cvt.{way}.{kind}32.f32 d, f" for way in ("rzi", "rni", "rmi", "rpi"))
        yield from (f"redux.sync.{name}.{kind}32 d, a, -1" for name in ("add", "min", "max"))
    for name in ("and", "or", "xor"):
        yield from (f"{name}.b32 d, a, b", f"{name}.b64 D, A, B", f"{name}.b32 d, a, 0x00ffff00")
        yield f"setp.lt.u32 q, n, 9; setp.lt.{name}.s32 q, a, b, !q; selp.b32 d, 1, 2, q"
        yield f"redux.sync.{name}.b32 d, a, -1"
    yield from (f"{name}.b32 d, a" for name in ["not", "cnot", "popc", "clz", "brev"])
    yield from (
        "popc.b64 d, A",
        "clz.b64 d, A",
        "brev.b64 D, A",
        "neg.s32 d, a",
        "abs.s32 d, a",
        "abs.s64 D, A",
    )
    yield from ("shl.b32 d, a, n", "shl.b64 D, A, n", "shl.b32 d, a, 16", "shl.b64 D, A, 24")
    yield from (
        "add.sat.s32 d, a, b",
        "sub.sat.s32 d, a, b",
        "max.relu.s32 d, a, b",
        "slct.b32.s32 d, a, b, c",
    )
    yield from ("bfi.b32 d, a, b, n, m", "bfi.b64 D, A, B, n, m", "bfi.b32 d, a, b, 8, 16")
    yield from (f"bmsk.{mode}.b32 d, n, m" for mode in ("wrap", "clamp"))
    for way, mode, amount in product("lr", ("wrap", "clamp"), ("n", 8)):
        yield f"shf.{way}.{mode}.b32 d, a, b, {amount}"
    yield from (
        f"prmt.b32{mode} d, a, b, n" for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16")
    )
    yield from (f"prmt.b32 d, a, b, {selector}" for selector in ("c", "0x5410", "0x7632", "0x8880", "0x3f94"))
    for table, mask in product((0xCA, 0x96, 0xEA, 0xE4, 0x1B), ("c", "0xffff")):
        yield f"lop3.b32 d, a, b, {mask}, {table}"
    yield from ("mov.b64 D, {a, b}", "mov.b32 d, {i, j}", "mov.b64 {c, d}, A", "mov.b32 {j, h}, a")
    yield from ("add.cc.u32 d, a, b; addc.u32 d, c, a", "sub.cc.u32 d, a, b; subc.u32 d, c, a")
    yield from ("mad.lo.cc.u32 d, a, b, c; madc.hi.u32 d, a, b, c", "add.cc.u64 D, A, B; addc.u64 D, C, A")
    for mode, bounds in product(("up", "down", "bfly", "idx"), ("31", "0", "0x181f", "0x1800")):
        yield f"shfl.sync.{mode}.b32 d, a, n, {bounds}, -1"
        yield f"shfl.sync.{mode}.b32 d|q, a, 3, {bounds}, -1; selp.b32 d, d, 7, q"
    for vote in ("ballot.b32 d", *(f"{mode}.pred q" for mode in ("all", "any", "uni"))):
        yield f"setp.lt.u32 q, t, 40; vote.sync.{vote}, q, -1" + (
            "; selp.b32 d, 1, 2, q" if "q" in vote else ""
        )
    yield from ("match.any.sync.b32 d, n, -1", "movmatrix.sync.aligned.m8n8.trans.b16 d, a")
    yield from (
        f"mov.u32 d, %{name}"
        for name in ("laneid", *(f"lanemask_{x}" for x in ["eq", "lt", "le", "gt", "ge"]))
    )
    yield from (f"{name}.f32 d, f, g" for name in ["add.rn", "sub.rn", "mul.rn", "div.rn", "min", "max"])
    yield from (
        "fma.rn.f32 d, f, g, f",
        "rcp.rn.f32 d, g",
        "neg.f32 d, f",
        "cvt.f64.f32 D, f",
        "cvt.rn.f16.f32 h, f",
    )
    yield from (f"setp.{test}.f32 q, f, g; selp.b32 d, 1, 2, q" for test in ["lt", "geu", "num"])


FORMS = tuple(_forms())


def operands():
    """[thread, 3] of 64-bit numbers: the edges of each width, and random ones."""
    random = np.random.default_rng(7)
    edges = [0, 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**63, 2**63 - 1, 2**64 - 2]
    numbers = random.integers(2**64, size=(THREADS, 3), dtype=np.uint64)
    numbers[::2] = random.choice(np.array(edges, np.uint64), (THREADS // 2, 3))
    return numbers


def forms_kernel(forms, as_data=False):
    """It stores 8 bytes for each form and thread. The operands are a table, or with `as_data` the tensor `in`."""
    table = ", ".join(map(str, operands().ravel().tolist()))
    body = f"""
    .reg .b64 A, B, C, D, Z; .reg .b32 a, b, c, d, z, n, m, f, g, t; .reg .b16 h, i, j, y; .reg .pred q;
    mov.u64 %rd4, {"%rd0" if as_data else "table"}; mad.wide.u32 %rd4, %r0, 24, %rd4; mad.wide.u32 %rd5, %r0, 8, %rd1;
    mov.u32 t, %r0; mul.lo.u32 n, t, 7; rem.u32 n, n, 72; mul.lo.u32 m, t, 5; rem.u32 m, m, 40;
    """
    for place, form in enumerate(forms):
        result = form.rpartition(";")[2].split()[1]
        widen = {"D": "", "h": "cvt.u64.u16 D, h;"}.get(result[0], "cvt.u64.u32 D, d;")
        body += f"""
        ld.global.u64 A, [%rd4]; ld.global.u64 B, [%rd4+8]; ld.global.u64 C, [%rd4+16];
        cvt.u32.u64 a, A; cvt.u32.u64 b, B; cvt.u32.u64 c, C; cvt.u16.u64 i, A; cvt.u16.u64 j, B;
        or.b64 Z, B, 2; and.b64 Z, Z, -2; cvt.u32.u64 z, Z; cvt.u16.u64 y, Z;
        cvt.rn.f32.s16 f, i; cvt.rn.f32.s16 g, y; div.rn.f32 f, f, 0f41000000;
        {form}; {"cvt.u64.u16 D, h;" if form.startswith("mov.b32 {") else widen}
        st.global.u64 [%rd5+{8 * THREADS * place}], D;"""
    return kernel(body, f".global .u64 table[{3 * THREADS}] = {{{table}}};")


def check_forms(forms, as_data=False):
    args = [f"{THREADS}x3 u64", f"{len(forms)}x{THREADS} u64"]
    return ts.check(forms_kernel(forms, as_data), block=THREADS, args=args)


def stored_cells(checked):
    """[store, thread, byte]"""
    transfers = checked.listing.trace.transfers
    return np.stack([one.cells for one in transfers if one.space == "global" and not one.is_load])


def digest(numbers):
    return hashlib.sha256(np.asarray(numbers, "<u8").tobytes()).hexdigest()[:16]
