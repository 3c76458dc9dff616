"""Random integer expressions as HIP, with their values by the rules of C. The compiler picks the instructions."""

import random

TYPES = {f"{'u' * (not signed)}int{bits}_t": (bits, signed) for bits in (8, 16, 32, 64) for signed in (0, 1)}
THREADS, SCALARS = 96, (0x9E3779B9, 77, 0xFFFFFF85)


def cast(number, name):
    bits, signed = TYPES[name]
    number %= 2**bits
    return number - 2**bits if signed and number >> bits - 1 else number


def _quotient(a, b):
    return abs(a) // b * (-1 if a < 0 else 1)


def _leaf(draw, varies):
    if draw.random() < 0.25:
        number = draw.choice(
            (
                draw.randrange(70),
                2 ** draw.randrange(32),
                2 ** draw.randrange(33) - 1,
                0xFF00FF,
                draw.randrange(2**32),
            )
        )
        return f"{number}u", lambda t: number
    if varies and draw.random() < 0.7:
        return draw.choice((("t", lambda t: t), ("h", lambda t: (t * 2654435761 + SCALARS[0]) % 2**32)))
    at = draw.randrange(3)
    return f"s{at}", lambda t: SCALARS[at]


def expression(draw, depth, varies):
    """Its text, and its value as a function of the thread."""
    if not depth:
        return _leaf(draw, varies)
    name = draw.choice((*TYPES, "uint32_t", "int32_t", "uint32_t"))
    bits = TYPES[name][0]
    (x, f), (y, g), (z, h) = (expression(draw, draw.randrange(depth // 2, depth), varies) for _ in range(3))
    x, y, z = (f"({name})({text})" for text in (x, y, z))
    wide, by, small = "(uint64_t)", draw.randrange(bits), draw.choice((3, 5, 7, 12, 24, 100))
    forms = [
        *((f"{wide}{x} {op} {wide}{y}", eval(f"lambda a, b, c: a {op} b")) for op in "+-*&|^+&|^"),
        (f"{wide}{x} * {wide}{y} + {z}", lambda a, b, c: a * b + c),
        (f"({x} & {y}) | (~{x} & {z})", lambda a, b, c: a & b | ~a & c),
        (f"~({x} ^ {y})", lambda a, b, c: ~(a ^ b)),
        (f"{wide}{x} << {by}", lambda a, b, c: a << by),
        (f"{x} >> {by}", lambda a, b, c: a >> by),
        (f"{x} >> {by} & 31", lambda a, b, c: a >> by & 31),
        (f"{wide}{x} << ({y} & {bits - 1})", lambda a, b, c: a << (b & bits - 1)),
        (f"{x} >> ({y} & {bits - 1})", lambda a, b, c: a >> (b & bits - 1)),
        (f"{x} / {small}", lambda a, b, c: _quotient(a, small)),
        (f"{x} % {small}", lambda a, b, c: a - _quotient(a, small) * small),
        (f"{x} / (({y} & 63) + 1)", lambda a, b, c: _quotient(a, (b & 63) + 1)),
        (f"min({x}, {y})", lambda a, b, c: min(a, b)),
        (f"max(min({x}, {y}), {z})", lambda a, b, c: max(min(a, b), c)),
        *(
            (f"{x} {op} {y} ? {z} : {x}", eval(f"lambda a, b, c: c if a {op} b else a"))
            for op in ("<", ">=", "!=")
        ),
        (f"({x} < {y} && {z} > 9) + {wide}{x}", lambda a, b, c: (a < b and c > 9) + a),
        (f"__popcll({x})", lambda a, b, c: (a % 2**64).bit_count()),
        (f"__clz({x})", lambda a, b, c: 32 - (a % 2**32).bit_length()),
        (f"__ffs({x})", lambda a, b, c: (a % 2**32 & -(a % 2**32)).bit_length()),
        (f"__umulhi({x}, {y})", lambda a, b, c: (a % 2**32) * (b % 2**32) >> 32),
        (f"__builtin_bswap32({x})", lambda a, b, c: int.from_bytes((a % 2**32).to_bytes(4, "big"), "little")),
        (f"__builtin_bitreverse32({x})", lambda a, b, c: int(f"{a % 2**32:032b}"[::-1], 2)),
        (f"__builtin_rotateright32({x}, {y})", lambda a, b, c: (a % 2**32 * (2**32 + 1) >> b % 32) % 2**32),
        (f"steps({x})", lambda a, b, c: _steps(a % 2**32)),
    ]
    text, function = draw.choice(forms)
    return f"({name})({text})", lambda t: cast(function(*(cast(side(t), name) for side in (f, g, h))), name)


_STEPS = """
__device__ __attribute__((noinline)) unsigned halved(unsigned x) { return x / 2 + 1; }
__device__ unsigned steps(unsigned x) {
    unsigned kept[8], count = 0;
    for (int i = 0; i < 8; ++i) kept[i] = x * i;
    for (x &= 63; x > 2 && count < 7; ++count)
        if (x % 3) x = halved(x); else { kept[x % 8] += x; --x; }
    return kept[count] + count;
}
"""


def _steps(x):
    kept, count, x = [x * i for i in range(8)], 0, x & 63
    while x > 2 and count < 7:
        if x % 3:
            x = x // 2 + 1
        else:
            kept[x % 8] += x
            x -= 1
        count += 1
    return (kept[count] + count) % 2**32


def program(seed, count):
    """A kernel that stores `count` expressions for each thread, their texts, and their values."""
    draw = random.Random(seed)
    texts, functions = zip(
        *(expression(draw, draw.randint(1, 3), draw.random() < 0.65) for _ in range(count)), strict=True
    )
    stores = "".join(f"    out[{at * THREADS} + t] = {text};\n" for at, text in enumerate(texts))
    source = f"""#include <hip/hip_runtime.h>{_STEPS}
__global__ void values(uint64_t* out, unsigned s0, unsigned s1, unsigned s2) {{
    const unsigned t = threadIdx.x, h = t * 2654435761u + s0;
{stores}}}"""
    return source, texts, [[function(t) % 2**64 for t in range(THREADS)] for function in functions]


def traced_values(kernel, count):
    """What the trace stored, with None where a byte is not known."""
    cells = {}
    for one in kernel.listing.trace.transfers:
        for address, row in zip(one.addresses.tolist(), one.cells.tolist(), strict=True):
            if one.space == "global" and not one.is_load and address >= 0:
                cells.update(enumerate(row, address % 2**32))
    rows = ([cells.get(8 * at + byte, -1) for byte in range(8)] for at in range(count * THREADS))
    numbers = [int.from_bytes(row, "little") if all(0 <= one < 256 for one in row) else None for row in rows]
    return [numbers[at * THREADS :][:THREADS] for at in range(count)]
