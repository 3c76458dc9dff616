"""Damaged PTX gives a report or a LayoutError. `python test_ptx_fuzz.py 20000` runs more of it."""

import random
import re
import sys

import pytest
from support.kernels import CASES

from tilescope import LayoutError
from tilescope.layouts.analysis.check.entry import check_request, request_of
from tilescope.layouts.analysis.check.stored import report_json
from tilescope.layouts.tracing import scheduler

NAMES = (
    "transpose_double",
    "scan_tree",
    "points",
    "gather",
    "triton_matmul_16x64x16_f16_s2",
    "hopper_gemm_tn",
)
ODD = (
    "",
    "-1",
    "0",
    "7",
    "4294967295",
    "99999999999999999999",
    "{",
    "}",
    ";",
    ",",
    "[",
    "]",
    "{}",
    "%r1",
    "%p1",
    "!",
)
ODD += (
    "_",
    "|",
    "0f7FC00000",
    ".b8",
    ".v4",
    ".b128",
    ".f16x2",
    "@%p1",
    "\0",
    "é",
    "bra",
    "ret;",
    "bar.sync 3;",
)


def damaged(text, chance):
    words = re.findall(r"\s+|[\w%$]+|\.[\w:]+|.", text)
    filled = [place for place, word in enumerate(words) if word.strip()]
    for _ in range(chance.randint(1, 3)):
        place = chance.choice(filled)
        alike = [words[other] for other in filled if words[other][:1] == words[place][:1]]
        words[place] = chance.choice(chance.choice((ODD, alike, alike)))
    return "".join(words)


def attempt(seed):
    chance = random.Random(seed)
    case = CASES[chance.choice(NAMES)]
    text = damaged(re.sub(r"//.*|\.loc.*", "", case["text"]), chance)
    try:
        kernel = check_request(request_of(text, block=case["block"], args=case["args"], may_compile=False))
    except LayoutError as error:
        return str(error)
    return check_request(request_of(report_json(kernel))).headline


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_damaged_ptx_gives_a_report_or_an_error(first, monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_INSTRUCTIONS", 3000)
    assert all(map(attempt, range(first, first + 20)))


if __name__ == "__main__":
    scheduler.MOST_INSTRUCTIONS = 3000
    for seed in range(int(sys.argv[1])):
        try:
            attempt(seed)
        except Exception as error:
            frame = error.__traceback__
            while frame.tb_next and "site-packages" not in frame.tb_next.tb_frame.f_code.co_filename:
                frame = frame.tb_next
            print(seed, repr(error)[:100], frame.tb_frame.f_code.co_filename, frame.tb_lineno, flush=True)
