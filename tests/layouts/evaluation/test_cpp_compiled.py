"""The evaluator beside a C++ compiler: it gives the compiler's value, or refuses."""

import re
import subprocess
from pathlib import Path

import pytest
from support.programs import program
from support.sources import value_of

import tilescope as ts

REFERENCE = Path(__file__).parents[2] / "reference"
CLAIM = re.compile(r"(.*)^(gives|refuses)\((.*), (\d+)\)", re.DOTALL | re.MULTILINE)
CASES = list(
    filter(None, map(CLAIM.match, (REFERENCE / "constant-expressions.txt").read_text().split("\n\n")))
)


@pytest.mark.compiler
def test_a_compiler_confirms_every_value():
    text = "".join(f"namespace case{number} {{\n{case[0]}\n}}\n" for number, case in enumerate(CASES))
    command = [program("g++", "clang++-22", "clang++"), "-std=gnu++20", "-fsyntax-only", "-w", "-xc++"]
    command += ["-include", REFERENCE / "constant-expressions.hpp", "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[3][:50])
def test_the_value_is_the_compilers_or_is_asked_for(case):
    before, claim, expression, value = case.groups()
    if claim == "gives":
        assert value_of(f"({expression})", before) == int(value)
    else:
        with pytest.raises(ts.MissingSymbols):
            value_of(f"({expression})", before)
