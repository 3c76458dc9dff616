"""Links whose fields have the right types and extreme values.

For a long run: PYTHONPATH=tests python -m support.extremes LINKS_PER_PAGE
"""

import random
import sys
import time
from contextlib import suppress

from support.sources import LOAD
from support.visiting import Visitor
from tilescope.app.pages.compare.store import examples as compare_examples
from tilescope.app.pages.confirm.examples import examples as confirm_examples
from tilescope.app.pages.explore.jobs import OPERATION_WORDS
from tilescope.app.pages.instructions.gemm.forms import DEFAULTS, FORMS
from tilescope.app.pages.kernel.gallery import examples as kernel_examples
from tilescope.app.pages.shared_memory.store import examples as shared_examples
from tilescope.app.pages.tensor_memory.access_tab import AccessTab
from tilescope.app.pages.tensor_memory.mojo_tab import MojoTab
from tilescope.app.pages.tensor_memory.plan_tab import PlanTab
from tilescope.app.states import STATES, stored_fields
from tilescope.layouts.core.errors import LayoutError
from tilescope.layouts.core.query import Query

NUMBERS = [0, 1, 2, 3, -1, -7, 12, 31, 32, 64, 255, 4096, 2**31, -(2**63), 10**40]
INSTRUCTIONS = [
    *(
        "v_mfma_f32_4x4x4_16b_f16",
        "v_smfmac_f32_16x16x32_f16",
        "v_wmma_f32_16x16x16_f16",
        "ldmatrix.x4.trans",
    ),
    *("v_swmmac_f32_16x16x64_f16", "wgmma.m64n8k16.f32.f16.f16", "mma.m8n8k4.row.col.f32.f16.f16.f32"),
    *("tcgen05.ld.sync.aligned.16x64b.x2.b32", "tcgen05.mma.cta_group::1.kind::f16"),
]
LAYOUTS = [
    *(LOAD, "(32,1):(1,0)", "(4,(2,3)):(0,(1,2))", "1:0", "(3,5):(-1,7)", "tmem(a, 128x32, f16)"),
    *("block_gemm(v_mfma_f32_16x16x4_4b_f16, warps=2x1)", "WarpGemmMfmaF16F16F32M32N32K8", *INSTRUCTIONS),
    "#ttg.blocked<{sizePerThread = [1, 1, 2], threadsPerWarp = [2, 4, 4], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]}>",
]
WORDS = [
    *(
        "",
        " ",
        "nothing",
        "\0",
        "\ud800",
        "a " * 3000,
        "9" * 5000,
        "-1",
        "0",
        "1",
        "7",
        "4096",
        "0x10",
        "true",
    ),
    *("A", "B", "C", "D", "index", "sfa", "address", "f16", "f64", "s4", "e2m1", "b1", "AMD", "NVIDIA"),
    *("sm_70", "sm_90", "H100", "sm_100", "gfx908", "gfx942", "gfx1100", "gfx1250"),
    *("0x0", "16x16", "32", "2x4x8", "1x1", "-4x4", "3x5", "99999x99999", "1x" * 300 + "1"),
    *("ld", "st", "best", "ldmatrix", "stmatrix.x1.trans", "ld.shared.b128", "lane * 4", "-, -", "-lane"),
    *("col_major", "pad(3)", "row", "0xffffffff", "0xffffffffffffffff", "0x4000404000010040", "0x08200490"),
    *("tiles", "registers", "distance", "lane", "thread", "MN", "i8", "mxf4", "write", "read", "toml"),
]
PANELS = [
    "A",
    "B",
    "C",
    "D",
    "D2",
    "A_registers",
    "B_registers2",
    "address",
    "a",
    "b",
    "map",
    "timeline",
    "?",
]
TABS = ["gemm", "chain", "translate", "conversions", "algebra", "access", "descriptors", "mojo", "plan"]
TABS += ["layout", "operand", "banks", "phases", "memory", "global", "addresses", *FORMS]


def starts(name):
    """States that draw something, so that a change to one gets past the first check."""
    return {
        "explore": [*({"source": text} for text in LAYOUTS), {"source": LOAD, "tab": "code", "other": LOAD}],
        "instructions": [
            *({"chosen": text} for text in INSTRUCTIONS),
            *({"tab": "gemm", "gemm_form": form, "gemm_given": LAYOUTS[6]} for form in FORMS),
        ],
        "kernel": [one.state.stored() for one in kernel_examples().values()],
        "shared_memory": list(shared_examples().values()),
        "tensor_memory": [
            PlanTab.example(),
            {"tab": "access", **AccessTab.example()},
            {"tab": "mojo", **MojoTab.example()},
            *({"tab": "descriptors", "descriptor": text} for text in ("0x08200490", "0x4000404000010040")),
        ],
        "compare": list(compare_examples().values()),
        "confirm": [
            example.form.stored() | {"recording": key} for key, example in confirm_examples().items()
        ],
    }[name]


def query(rng, old):
    def pairs(names):
        return ((rng.choice(names), rng.choice(WORDS)),)

    options = {name: rng.choice(WORDS) for name in ("pick", "operand", "arch", "shape")}
    options |= {
        "wave": rng.choice(NUMBERS),
        "define": pairs(["K", "BM", ""]),
        "modifiers": pairs(["cbsz", "?"]),
    }
    base = Query.restore(old) if old and rng.random() < 0.5 else Query.of(rng.choice([*LAYOUTS, *WORDS[:7]]))
    return base._replace(**dict(rng.sample(sorted(options.items()), rng.choice([0, 0, 1, 1, 2]))))


def value(rng, name, field, old):
    """Any that the field takes."""
    if name == "recording":
        return rng.choice(list(confirm_examples()))
    if isinstance(field.default, Query) or name == "beside":
        return query(rng, old)
    for _ in range(1000):
        cell = [rng.choice(PANELS), rng.choice(NUMBERS), rng.choice(NUMBERS)]
        entries = [[key, rng.choice(WORDS)] for key in rng.sample(sorted(DEFAULTS), 6)]
        numbers = rng.choices(NUMBERS, k=rng.randint(0, 3))
        steps = [
            [rng.choice(list(OPERATION_WORDS)), rng.choice([*WORDS, LOAD])] for _ in range(rng.randint(1, 3))
        ]
        plain = [rng.choice(WORDS + TABS), rng.choice(NUMBERS), rng.random() < 0.5]
        found = rng.choice([*plain, cell, entries, numbers, steps])
        with suppress(TypeError, ValueError):
            field.read(found)
            if name == "gemm_entries" and found and found is not entries:
                continue
            return found
    return field.default


def states(name, seed, count):
    rng, fields = random.Random(seed), stored_fields(STATES[name])
    for _ in range(count):
        state = dict(rng.choice(starts(name)))
        for field in rng.sample(sorted(fields), rng.randint(1, 4)):
            state[field] = value(rng, field, fields[field], state.get(field))
        yield state


def use(visitor, state):
    """Open the link, and ask for all that the shell may then ask for."""
    visitor.load(state)
    visitor.page.offers()
    start = time.process_time()
    for build in visitor.page.exports().values():
        with suppress(LayoutError):
            build()
    visitor.job_seconds += time.process_time() - start


PAGES = ("explore", "kernel", "instructions", "shared_memory", "tensor_memory", "compare", "confirm")

if __name__ == "__main__":
    import traceback

    for name in sys.argv[3:] or PAGES:
        with Visitor() as visitor:
            visitor.visit(name)
            slowest = (0, 0)
            for state in states(name, int(sys.argv[2]) if sys.argv[2:] else 0, int(sys.argv[1])):
                start, visitor.job_seconds = time.process_time(), 0
                try:
                    use(visitor, state)
                except Exception:
                    print(name, ascii(state)[:900], traceback.format_exc(-3)[:1500], sep="\n")
                seconds = (time.process_time() - start - visitor.job_seconds, visitor.job_seconds)
                slowest = tuple(map(max, slowest, seconds))
                if seconds[0] > 0.15 or seconds[1] > 3:
                    print(name, "is slow:", seconds, ascii(state)[:500])
            print(f"{name}: at most {slowest[0]:.2f} s on the event loop, and {slowest[1]:.2f} s in jobs")
