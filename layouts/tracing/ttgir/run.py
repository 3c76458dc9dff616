"""The control flow of one program of a TTGIR kernel.

A loop whose length is not known runs once, and both ways of a branch that is not known are taken.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import gcd
from typing import NamedTuple

from ...core import limits
from ...core.errors import LayoutError, pointing_at
from ...notations.triton.program import Program, short_name
from ...syntax.mlir import Block, Operation, Value
from ..launch import Launch, Parameter
from .integers import UNKNOWN, Numbers, computed, hinted, pointee_bytes

GRID = "the grid"
STAND_IN = 4096  # For an integer that is not given. One more, if it is no multiple of 16.
MOST_OPERATIONS = 100_000
_MOST_NUMBERS = 2**28
_DECLARATION = re.compile(r"(%[\w.$-]++): ([^%]*+)")
_OF_A_DESCRIPTOR = re.compile(r"\.(?:shape|stride)\.\d\Z")
_PARAMETER_BYTES = 8


class Pace(NamedTuple):
    """How an operation came to be run."""

    counts: bool = True  # Else it is run only for what the compiler would know of its operands.
    once: bool = False  # It is in a loop whose length is not known.
    perhaps: bool = False  # It is in a branch that may not be taken.


Visitor = Callable[[Operation, Sequence[Numbers], Pace], None]


class Stopped(Exception):
    def __init__(self, operation: Operation) -> None:
        self.operation = operation


def _declarations(function: Operation) -> list[tuple[str, str]]:
    """Each parameter's name, and its type with its attributes."""
    return _DECLARATION.findall(function.text)[: len(function.regions[0][0].arguments)]


def parameters_of(function: Operation) -> list[Parameter]:
    """The shape and strides that follow a tensor descriptor are left out, since no address needs them."""
    found: list[Parameter] = []
    for name, declared in _declarations(function):
        if not _OF_A_DESCRIPTOR.search(name):
            parameter = Parameter(name[1:], _PARAMETER_BYTES * len(found), _PARAMETER_BYTES, "unused")
            if declared.startswith("!tt.ptr"):
                parameter = parameter._replace(kind="pointer")
            elif re.match(r"i\d", declared):
                parameter = parameter._replace(kind="integer")
            elif re.match(r"b?f\d", declared):
                parameter = parameter._replace(kind="float")
            found.append(parameter)
    return found


def stand_ins(function: Operation) -> dict[str, int]:
    integers = ((name, text) for name, text in _declarations(function) if re.match(r"i\d", text))
    return {
        name[1:]: 1 if re.match(r"i1\b", text) else STAND_IN + ("tt.divisibility" not in text)
        for name, text in integers
        if not _OF_A_DESCRIPTOR.search(name)
    }


def _arguments(function: Operation, launch: Launch) -> Iterator[Numbers]:
    pointers = {parameter.name: tensor.address for parameter, tensor in launch.pointers}
    for name, declared in _declarations(function):
        name, value = name[1:], UNKNOWN
        if declared.startswith("!tt.ptr"):
            value = Numbers.scalar(pointers.get(name, 0), pointee_bytes(declared))
        elif re.match(r"i\d", declared) and name in launch.arguments:
            word = launch.arguments[name].lower()
            if not re.fullmatch(r"-?(?:0x[0-9a-f]{1,15}|0|[1-9][0-9]{0,17})|true|false", word):
                raise LayoutError(f"{name} takes a whole number")
            number = int({"true": "1", "false": "0"}.get(word, word), 0)
            value = Numbers.scalar(number, 1, frozenset({name}.intersection(launch.defaulted)))
        value = hinted(value, declared, 0)
        if value.array is not None and value.array % value.along(0).divisor:
            raise LayoutError(
                f"this kernel was compiled for {name} to be a multiple of {value.along(0).divisor}"
            )
        yield value


def _known(value: Numbers) -> int | None:
    return int(value.array.flat[0]) if value.array is not None and not value.assumed else None


class Interpreter:
    def __init__(self, program: Program, launch: Launch, visit: Visitor) -> None:
        self._program, self._launch, self._visit = program, launch, visit
        self._values: dict[Value, Numbers] = {}
        self._pace, self._numbers, self._calls = Pace(), 0, 0
        self.operations = 0

    def run(self, function: Operation) -> None:
        self._region(function.regions[0], list(_arguments(function, self._launch)))

    @contextmanager
    def _paced(self, counts: bool = True, once: bool = False, perhaps: bool = False) -> Iterator[None]:
        before = self._pace
        self._pace = Pace(before.counts and counts, before.once or once, before.perhaps or perhaps)
        yield
        self._pace = before

    def _region(self, blocks: Sequence[Block], arguments: Sequence[Numbers]) -> list[Numbers]:
        """The operands of the operation that ends it."""
        block, operands, before = blocks[0], list[Numbers](), self._pace
        self._values |= zip(block.arguments, (replace(one, constant=None) for one in arguments), strict=False)
        while True:
            for operation in block.operations:
                operands = self._step(operation)
            last = block.operations[-1] if block.operations else None
            if last is None or not last.name.startswith("cf."):
                self._pace = before
                return operands
            labels = re.findall(r"\^\w++", last.text)
            ways = [one for label in labels for one in blocks if one.label == label]
            if not ways:
                raise LayoutError("this jumps to no block of its region", last.location)
            if ways[1:] and (not operands or (taken := _known(operands[0])) is None):
                block = max(ways, key=lambda way: len(way.operations))  # The other is an early return.
                self._pace = self._pace._replace(perhaps=True)
            else:
                block = ways[-1] if ways[1:] and not taken else ways[0]

    def _step(self, operation: Operation) -> list[Numbers]:
        self.operations += 1
        if self.operations > MOST_OPERATIONS or self._numbers > _MOST_NUMBERS:
            raise Stopped(operation)
        operands = [self._values.get(value, UNKNOWN) for value in operation.operands]
        with pointing_at(operation.location):
            self._visit(operation, operands, self._pace)
            results = self._results(operation, operands)
        self._values |= zip(operation.results, (*results, *[UNKNOWN] * len(operation.results)), strict=False)
        self._numbers += sum(one.array.size for one in (*operands, *results) if one.array is not None)
        return operands

    def _results(self, operation: Operation, operands: list[Numbers]) -> list[Numbers]:
        name, regions = short_name(operation), operation.regions
        match name, operands:
            case "for", [first, end, step, *carried] if regions:
                return self._for(regions[0], first, end, step, carried)
            case "if", [test] if regions:
                return self._if(regions, test)
            case "while", _ if len(regions) == 2:
                return self._while(regions[0], regions[1], operands)
            case "warp_specialize", _ if regions:
                default, *_ = (self._region(region, operands) for region in regions)
                return default
            case "call", _:
                return self._call(operation, operands)
            case "get_program_id" | "get_num_programs", _:
                return [self._of_grid(name, operation.text.partition(name)[2].strip()[:1])]
        return [computed(operation, operands)] if len(operation.results) == 1 and not regions else []

    def _of_grid(self, name: str, word: str) -> Numbers:
        axis, launch = "xyz".find(word), self._launch
        if axis < 0:
            return UNKNOWN
        if name == "get_program_id":
            return Numbers.scalar(launch.index[axis], 1)
        return (
            Numbers.scalar(launch.grid[axis], 1)
            if launch.grid
            else Numbers.scalar(STAND_IN, 1, frozenset({GRID}))
        )

    def _call(self, operation: Operation, operands: list[Numbers]) -> list[Numbers]:
        found = re.search(r'@"?([^\s("]++)', operation.text)
        if not found or found[1] not in self._program.functions:
            raise LayoutError("this calls a function that the text does not have")
        if self._calls >= limits.NESTING // 20:
            raise limits.too_deep(operation.location)
        self._calls += 1
        results = self._region(self._program.functions[found[1]].regions[0], operands)
        self._calls -= 1
        return results

    def _for(
        self, body: list[Block], first: Numbers, end: Numbers, step: Numbers, carried: list[Numbers]
    ) -> list[Numbers]:
        start, stop, stride = map(_known, (first, end, step))
        divisor = gcd(first.along(0).divisor, step.along(0).divisor)

        def run(counter: Numbers, values: list[Numbers]) -> list[Numbers]:
            after = self._region(body, [replace(counter, runs=Numbers.scalar(0, divisor).runs), *values])
            return [new.or_else(old) for new, old in zip(after, values, strict=False)]

        if start is None or stop is None or stride is None or stride < 1:
            with self._paced(once=True):
                after = run(first, carried)
            lacking = first.assumed | end.assumed | step.assumed
            results = [
                replace(one, assumed=one.assumed | lacking) if lacking else replace(one, array=None)
                for one in after
            ]
        else:
            passes, results = range(start, stop, stride), carried
            for index in passes:
                results = run(Numbers.scalar(index, divisor), results)
            if not passes or passes[1:]:
                return results
        with self._paced(counts=False):  # The compiler allows for later passes.
            run(first, results)
        return results

    def _if(self, regions: list[list[Block]], test: Numbers) -> list[Numbers]:
        if (taken := _known(test)) is not None:
            return self._region(regions[not taken], []) if regions[not taken :] else []
        with self._paced(perhaps=True):
            ways = [self._region(region, []) for region in regions]
        if test.array is not None and not test.array.all():
            ways.reverse()
        merged = (first.or_else(second) for first, second in zip(ways[0], ways[-1], strict=False))
        return [
            replace(one, array=None if test.array is None else one.array, assumed=one.assumed | test.assumed)
            for one in merged
        ]

    def _while(self, head: list[Block], body: list[Block], carried: list[Numbers]) -> list[Numbers]:
        while True:
            test, *passed = self._region(head, carried) or [UNKNOWN]
            if (goes_on := _known(test)) is None:
                with self._paced(once=True):
                    after = self._region(body, passed)
                with self._paced(counts=False):
                    self._region(body, self._region(head, after)[1:])
                return []
            if not goes_on:
                return passed
            carried = self._region(body, passed)
