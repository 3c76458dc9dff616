"""Which generic pointers are into shared memory, even where their values are not known."""

from __future__ import annotations

from collections import defaultdict

from ...syntax.ptx import Function, split_operands

_WITHOUT_RESULT = ("bar", "barrier", "bra", "brx", "call", "nanosleep")


def shared_pointers(function: Function) -> set[str]:
    """The registers whose every value is that of a cvta.shared, perhaps with offsets added."""
    if not any(one.opcode.startswith("cvta.shared") for one in function.body[0]):
        return set()
    writes: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for statement in function.body[0]:
        target, *sources = split_operands(statement.operands) or [""]
        if statement.opcode.partition(".")[0] not in _WITHOUT_RESULT:
            for register in split_operands(target.strip("{}")):
                writes[register].append((statement.opcode, sources))
    found: set[str] = set()

    def is_shared(opcode: str, sources: list[str]) -> bool:
        is_passed = opcode.startswith(("mov.", "add.")) and not found.isdisjoint(sources)
        return is_passed or opcode.startswith("cvta.shared")

    count = -1
    while count < len(found):
        count = len(found)
        for register, own in writes.items():
            if all(is_shared(*write) for write in own):
                found.add(register)
    return found
