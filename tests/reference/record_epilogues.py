"""Record what the CuTe DSL's epilogue helpers choose. It needs nvidia-cutlass-dsl, and no GPU.

CUTE_DSL_ARCH=sm_100a python tests/reference/record_epilogues.py
"""

import itertools
import random

import cutlass
from cutlass import cute
from digest_tables import write
from epilogue_text import EPILOGUE

MMAS = [(64, False), (128, False), (128, True), (256, True)]
TYPES = [("Float32", "Float32"), ("Float32", "BFloat16"), ("Float32", "Float8E5M2"), ("Float16", "Float16")]
SOURCES = ["", ", elem_ty_c=output", ", layout_c=utils.LayoutEnum.ROW_MAJOR, elem_ty_c=cutlass.Float8E5M2"]
found, chance = [], random.Random(0)


def record():
    for (m, pair), (sums, output), major in itertools.product(MMAS, TYPES, ("ROW_MAJOR", "COL_MAJOR")):
        for n in chance.sample((32, 48, 64, 96, 128, 160, 256), 2):
            fields = {"m": m, "n": n, "pair": pair, "sums": sums, "output": output, "major": major}
            fields["source"], names = chance.choice(SOURCES), {}
            try:
                exec(EPILOGUE.format(**fields), names)
            except ValueError:
                continue
            printed = {name: str(names[name]) for name in ("across", "store")}
            found.append({"fields": fields, **printed})


@cute.jit
def traced():
    record()


cute.compile(traced)
write("cute/epilogues", [f"The CuTe DSL {cutlass.__version__}, traced on a CPU."], found)
