"""Run each PTX form of support/ptx.py on the card, and write what it gave: record_ptx.py FILE."""

import json
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import ptx

from tilescope.layouts.probes.backends import cuda
from tilescope.layouts.probes.probe import BlockLaunch, Pointer
from tilescope.layouts.tracing.launch import Tensor


def main(path):
    card, size = cuda.cards()[0], 8 * ptx.THREADS * len(ptx.FORMS)
    image = ptx.forms_kernel(ptx.FORMS).encode() + b"\0"
    pointers = (Pointer(8, 0, Tensor("out", 0), False),)
    sent = np.zeros(size // 4, np.uint32)
    launch = BlockLaunch(image, "k", (ptx.THREADS, 1, 1), False, bytes(16), (0, 8), pointers, size, sent)
    results = cuda.CudaDevice(card).run_block(launch).view(np.uint64).reshape(len(ptx.FORMS), -1)
    cases = [
        {"form": form, "source": 0, "digest": ptx.digest(row), "first": row[:4].tolist()}
        for form, row in zip(ptx.FORMS, results, strict=True)
    ]
    head = {
        "remake": "On a card of sm_90: python tests/reference/record_ptx.py tests/reference/ptx-results.json",
        "sources": [f"{card.name}, driver {card.driver}"],
    }
    lines = ",\n".join(map(json.dumps, cases))
    Path(path).write_text(f'{json.dumps(head)[:-1]}, "cases": [\n{lines}\n]}}\n')
    return results


if __name__ == "__main__":
    main(sys.argv[1])
