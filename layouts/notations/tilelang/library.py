"""TileLang's names. A Fragment's functions are evaluated for all its elements at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

from ...core.memory import Longs
from ...core.wording import plural
from ...evaluation import python
from ...evaluation.frames import Argument, Frame
from ...evaluation.library import ScriptLibrary, bind, unpacked, whole_number
from ...evaluation.objects import Builtin, Overloads, Use
from ...evaluation.scopes import source_of, variable_named
from ...evaluation.values import Group, Object, Value, gather_each, settled
from ...evaluation.varying import Varying
from ...syntax.nodes import Call, Constant, Name, PythonOperation, Unread
from ...syntax.statements import Function, Parameter
from ...syntax.tokens import Span, is_name
from .fragment import Fragment, coordinates


@dataclass(frozen=True, eq=False)
class FragmentValue(Object):
    fragment: Fragment
    noun = "a Fragment"

    @property
    def steps(self) -> int:
        return self.fragment.thread.size // 256

    def member(self, word: str) -> Value | None:
        method = {"repeat": self._repeat, "replicate": self._replicate}.get(word)
        return Builtin(method) if method else None

    def _repeat(self, use: Use) -> FragmentValue:
        bound = bind(use, ["repeats"], ["repeat_on_thread", "lower_dim_first"])
        flags = {name: given.truth() for name, given in bound.items() if name != "repeats"}
        ways = flags.get("repeat_on_thread", False), flags.get("lower_dim_first", True)
        return FragmentValue(self.fragment.repeated(lengths_in(bound["repeats"]), *ways))

    def _replicate(self, use: Use) -> FragmentValue:
        return FragmentValue(self.fragment.replicated(bind(use, ["replicate"])["replicate"].integer()))


def lengths_in(argument: Argument) -> tuple[int, ...]:
    found = unpacked(argument, "a list of whole numbers", whole_number)
    if not isinstance(found, tuple) or not all(isinstance(length, int) for length in found):
        raise argument.should_be("a list of whole numbers")
    return found


def numbers_in(result: Argument) -> list[Longs]:
    """An index, or each of a list of them."""
    value = result.value()
    if isinstance(value, Group):
        return [numbers for item in value.items for numbers in numbers_in(result.holding(item))]
    return [Varying.of(value if isinstance(value, Varying) else result.integer()).numbers]


def _lambda(function: Argument) -> Argument | None:
    """The lambda that an argument is, or that is the only value of the variable which it names."""
    node, ev = function.node, function.evaluator
    if isinstance(node, Unread):
        return function if node.tokens[node.span.start] == "lambda" else None
    named = variable_named(function)
    if isinstance(node, Name) and named and ev.outline.bindings.get(node.word) == 1:
        source = source_of(ev, named)
        return source if source and isinstance(source.node, Unread) and _lambda(source) else None
    return None


def _check_count(function: Argument, takes: range, inputs: Sequence[Varying]) -> None:
    if len(inputs) not in takes:
        raise function.node.error(
            f"this function is called with {plural(len(inputs), 'argument')}: an index for each dimension, "
            "and for a thread's function with replicate above 1, the copy"
        )


def called(function: Argument, inputs: Sequence[Varying]) -> Argument:
    ev, node = function.evaluator, function.node
    if written := _lambda(function):
        tokens, span = written.node.tokens, written.node.span
        words = tokens.within(Span(span.start + 1, tokens.find(":", span) or span.stop))
        if not all(is_name(word) or word == "," for word in words):
            raise written.node.error("only a lambda whose parameters are plain names is read")
        names = list(filter(is_name, words))
        _check_count(function, range(len(names), len(names) + 1), inputs)
        frame = Frame(written.frame, parameters=[Parameter(span=span[:1], name=name) for name in names])
        frame.bound |= {name: function.holding(value) for name, value in zip(names, inputs, strict=True)}
        return function.holding(
            settled(partial(ev.value, (cast(Unread, written.node).parts or ())[-1], frame))
        )
    defined = function.of(Overloads, "number", "a lambda, or a function that the text defines").declarations[
        0
    ]
    if isinstance(defined, Function):
        required = sum(not parameter.value for parameter in defined.parameters)
        _check_count(function, range(required, len(defined.parameters) + 1), inputs)
    given = tuple(Constant(node.tokens, node.span, cast(int, value)) for value in inputs)
    return function.holding(ev.value(Call(node.tokens, node.span, node, given), function.frame))


def _fragment(use: Use) -> FragmentValue:
    bound = bind(use, ["shape"], ["forward_fn", "forward_thread_fn", "replicate", "forward_index_fn"])
    replicate = bound["replicate"].integer if "replicate" in bound else lambda: 1
    shape, copies = gather_each(partial(lengths_in, bound["shape"]), replicate)
    every = coordinates(shape, copies)
    use.evaluator.spend(every[0].numbers.size // 256)

    def results(name: str, inputs: Sequence[Varying]) -> list[Longs]:
        return numbers_in(called(bound[name], inputs)) if name in bound else []

    of_thread = every if copies > 1 else every[:-1]
    if "forward_fn" in bound:
        found = results("forward_fn", of_thread)
        if len(found) < 2:
            raise bound["forward_fn"].node.error("forward_fn returns a pair: the thread, and the index")
    elif "forward_thread_fn" in bound:
        threads, indices = gather_each(
            partial(results, "forward_thread_fn", of_thread), partial(results, "forward_index_fn", every[:-1])
        )
        if len(threads) != 1:
            raise bound["forward_thread_fn"].node.error("forward_thread_fn returns one number, the thread")
        found = threads + indices
    else:
        raise use.node.error("a Fragment needs forward_thread_fn or forward_fn")
    return FragmentValue(Fragment.of(shape, copies, found[0], found[1:]))


def _operator(symbol: str, use: Use) -> Value:
    operands = tuple(argument.node for argument in use.take(2))
    return python.apply(
        use.evaluator, PythonOperation(use.node.tokens, use.node.span, symbol, operands), use.frame
    )


_NAMES: dict[str, Value] = {
    "Fragment": Builtin(_fragment),
    **{
        name: Builtin(partial(_operator, symbol))
        for name, symbol in (("floordiv", "//"), ("floormod", "%"), ("bitwise_xor", "^"))
    },
}


class TileLangLibrary(ScriptLibrary):
    namespaces = frozenset(("T", "tilelang", "language", "tl"))
    makers = frozenset(("Fragment",))
    accessors = frozenset(("repeat", "replicate"))

    def name(self, word: str) -> Value | None:
        return _NAMES.get(word) or super().name(word)
