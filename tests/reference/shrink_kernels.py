"""Keep the profiled kernels without their debugging names: shrink_kernels.py FOLDER/kernels/nvidia.jsonl.gz."""

import gzip
import json
import re
import sys
from pathlib import Path

FIELDS = ("id", "kernel", "block", "args", "right", "counted")


def shrunk(text):
    """ptxas needs each name that a .loc refers to, so one stands for all."""
    text = re.sub(r"\$L__info_string\d+(?!:)\b", "$L__info_string0", text)
    return re.sub(r"(\$L__info_string0:\n)[^}]*", r"\1.b8 0\n", text)


def main(path):
    with gzip.open(path, "rt") as file:
        cases = [json.loads(line) for line in file]
    lines = (
        json.dumps({key: case[key] for key in FIELDS} | {"text": shrunk(case["text"])}) for case in cases
    )
    data = gzip.compress("\n".join(lines).encode() + b"\n", mtime=0)
    Path(__file__).with_name("h100-kernels.jsonl.gz").write_bytes(data)


if __name__ == "__main__":
    main(sys.argv[1])
