"""sequence and tuple, and CK's functions that build one from others."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

from ...evaluation import arithmetic, operators
from ...evaluation.frames import Argument, integers
from ...evaluation.objects import Builtin, Use
from ...evaluation.standard import Trait, constant, template
from ...evaluation.values import Object, Tag, Unknown, Unsupported, Value, gather, settled
from ...syntax.nodes import Call, Constant, Literal, Name
from .encoding import sequence

_FOLDS = {"multiplies": "*", "plus": "+"}


@dataclass(frozen=True)
class Tup(Object):
    items: tuple[Value, ...]
    noun = "a tuple"
    fixed_by_type = False

    def __str__(self) -> str:
        return f"tuple<{', '.join(map(str, self.items))}>"

    def parts(self) -> tuple[str, Sequence[Value]]:
        return "tuple", self.items

    def member(self, word: str) -> Value | None:
        if word in ("at", "get", "At"):
            return Builtin(self._at)
        if word in ("front", "back") and self.items:
            return constant(self.items[0 if word == "front" else -1])
        return constant(len(self.items)) if word in ("size", "Size") else None

    def _at(self, use: Use) -> Value:
        return operators.item(self, use.take(1, template=not use.arguments)[0].integer())


@dataclass(frozen=True)
class Seq(Tup):
    labels: tuple[str, ...] = field(default=(), compare=False)  # How the source spells each entry.
    noun = "a sequence"
    fixed_by_type = True

    def __str__(self) -> str:
        return sequence(self.items)

    def parts(self) -> tuple[str, Sequence[Value]]:
        return "sequence", self.items

    def member(self, word: str) -> Value | None:
        items = self.items
        derived: dict[str, Callable[[Use], Iterable[int]]] = {
            "reverse": lambda use: items[::-1],
            "push_front": lambda use: _joined(use) + items,
            "push_back": lambda use: items + _joined(use),
            "extract": lambda use: [operators.item(self, index) for index in _joined(use)],
            "transform": lambda use: integers(_mapped(use.take(1)[0], items)),
        }
        if items:
            derived |= {"pop_front": lambda use: items[1:], "pop_back": lambda use: items[:-1]}
        if word in derived:
            return Builtin(lambda use: _charged(use, derived[word](use)))
        if word == "product":
            return Builtin(lambda use: _fold("*", items, 1))
        if word == "sum":
            return constant(sum(items))
        return super().member(word)


def as_sequence(argument: Argument) -> Seq:
    return settled(partial(argument.of, Seq, "sequence", "a sequence<...>"))


def as_index(argument: Argument) -> int:
    return _within_index(argument, argument.integer())


def _within_index(argument: Argument, number: int) -> int:
    if not -(2**31) <= number < 2**31:
        raise argument.node.error(f"{number} does not fit index_t, which has 32 bits")
    return number


def _charged(use: Use, items: Iterable[int]) -> Seq:
    found = tuple(items)
    use.evaluator.spend(len(found))
    return Seq(found)


def _joined(use: Use) -> tuple[int, ...]:
    """The arguments, each a sequence or a number, end to end."""

    def row(argument: Argument) -> tuple[int, ...]:
        value = argument.value()
        return (int(value),) if isinstance(value, int) else as_sequence(argument).items

    return sum(gather(partial(row, argument) for argument in use.arguments or use.template), ())


def _mapped(function: Argument, numbers: Iterable[int]) -> list[Argument]:
    """A function's result for each number."""
    place = function.node.tokens, function.node.span
    calls = (Call(*place, function.node, (Constant(*place, number),)) for number in numbers)
    return list(map(function.sibling, calls))


def _counted(use: Use, numbers: range) -> range:
    use.evaluator.spend(max((numbers.stop - numbers.start) // numbers.step, 0))
    return numbers


def _generated(use: Use) -> list[Argument]:
    function, count = use.take(2)
    return _mapped(function, _counted(use, range(count.integer())))


def _sequence(use: Use) -> Seq:
    given = use.template or use.arguments
    written: list[Value] = [argument.evaluated for argument in given]
    items = written if all(type(item) is int for item in written) else settled(partial(integers, given))
    nodes = (argument.node for argument in given)
    labels = ["" if isinstance(n, Literal) else n.word if isinstance(n, Name) else str(n) for n in nodes]
    return Seq(tuple(map(_within_index, given, items)), tuple(labels))


def _tuple(arguments: Iterable[Argument]) -> Tup:
    return Tup(tuple(gather(argument.value for argument in arguments)))


def _numbers(argument: Argument) -> list[int]:
    """The entries of a sequence, or of a tuple of numbers."""
    items = argument.of(Tup, "sequence", "a sequence<...>").items
    return integers(map(argument.holding, items))


def _fold(operator: str, numbers: Iterable[int], first: Value) -> Value:
    return reduce(partial(arithmetic.binary, operator), numbers, first)


def _folded(use: Use) -> Value:
    container, fold, first = use.take(3)
    return _fold(_FOLDS[fold.choice(_FOLDS)], _numbers(container), first.integer())


def _stepped(use: Use) -> Trait:
    begin, end, step = integers(use.take(3, template=True))
    if step == 0:
        raise ArithmeticError("the step is 0")
    # CK rounds the count down, so a last, partial step is left out.
    return Trait(Seq(tuple(_counted(use, range(begin, begin + max((end - begin) // step, 0) * step, step)))))


def _uniform(use: Use) -> Trait:
    count, value = integers(use.take(2, template=True))
    return Trait(Seq(tuple(value for _ in _counted(use, range(count)))))


def _detected(use: Use) -> bool:
    """is_detected<is_tuple, T>, by which CK's GEMM problems take one type or a tuple of them."""
    test, subject = use.take(2, template=True)
    tests_tuple = isinstance(test.node, Name) and test.node.word == "is_tuple"
    if not tests_tuple or isinstance(subject.value(), Unknown):
        raise Unsupported("it tests what members a type has")
    return type(subject.value()) is Tup


def _merged(use: Use) -> Seq:
    return _charged(use, _joined(use))


NAMES: dict[str, Value] = {
    **dict.fromkeys(("sequence", "Sequence"), template(_sequence)),
    **dict.fromkeys(("tuple", "Tuple"), template(lambda use: _tuple(use.template))),
    **dict.fromkeys(("reduce_on_sequence", "container_reduce"), Builtin(_folded)),
    **{name: Tag(name) for name in _FOLDS},
    "is_detected": template(_detected),
    "make_sequence": Builtin(_sequence),
    "make_tuple": Builtin(lambda use: _tuple(use.arguments or use.template)),
    "to_sequence": Builtin(lambda use: Seq(tuple(_numbers(use.take(1)[0])))),
    "merge_sequences": Builtin(_merged),
    "sequence_merge_t": template(_merged),
    "sequence_merge": template(lambda use: Trait(_merged(use))),
    "generate_sequence_v2": Builtin(lambda use: Seq(tuple(integers(_generated(use))))),
    "generate_tuple": Builtin(lambda use: _tuple(_generated(use))),
    "arithmetic_sequence_gen": template(_stepped),
    "uniform_sequence_gen": template(_uniform),
    "make_index_sequence": template(
        lambda use: Seq(tuple(_counted(use, range(use.take(1, template=True)[0].integer()))))
    ),
}
