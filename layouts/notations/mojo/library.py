"""What Mojo adds to the evaluator: the names of its standard library, and `Self`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ...core.dtypes import DTYPES, dtype_named
from ...evaluation import python
from ...evaluation.defines import Defines
from ...evaluation.evaluator import Evaluator
from ...evaluation.frames import Frame, integers
from ...evaluation.objects import Builtin, Use
from ...evaluation.program import Program
from ...evaluation.text import Library
from ...evaluation.values import NOTHING, Struct, Tag, Unknown, Value, if_known
from ...syntax.mojo import STRUCTS, MojoOutline
from ...syntax.nodes import Name, Node
from ...syntax.tokens import Span, Tokens
from . import layouts
from .parameters import MOJO_SWIZZLES
from .tensors import tile_of


def _swizzle(word: str) -> Tag | None:
    name = word.upper().removeprefix("SWIZZLE_")
    return Tag(name) if name in MOJO_SWIZZLES else None


def _cast(dtype: str, use: Use) -> Value:
    return python.converted(use.take(1)[0], DTYPES[dtype])


def _ceildiv(use: Use) -> int:
    number, step = integers(use.take(2))
    return -(-number // step)


_NAMES: dict[str, Value] = {
    **layouts.NAMES,
    "None": NOTHING,
    "True": True,
    "False": False,
    "DType": Struct("DType", lambda word: dtype_named(word) or Tag(word), "an enum"),
    "TensorMapSwizzle": Struct("TensorMapSwizzle", lambda word: _swizzle(word) or Tag(word), "an enum"),
    "Int": python.BUILTINS["int"],
    "UInt": Builtin(partial(_cast, "size_t")),
    "Int32": Builtin(partial(_cast, "int32_t")),
    "UInt32": Builtin(partial(_cast, "uint32_t")),
    "ceildiv": Builtin(_ceildiv),
    "align_up": Builtin(lambda use: _ceildiv(use) * use.arguments[1].integer()),
}


class _Library(Library):
    def name(self, word: str) -> Value | None:
        return _NAMES.get(word)

    def rivals(self, tag: str) -> tuple[str, ...]:
        return MOJO_SWIZZLES if tag in MOJO_SWIZZLES else ()


class MojoEvaluator(Evaluator):
    """Mojo's constant expressions are Python's."""

    def __init__(self, outline: MojoOutline, defines: Defines) -> None:
        super().__init__(Program(outline, defines, _Library(), is_python=True))
        self._expression = outline.expression

    def parse(self, tokens: Tokens, span: Span, frame: Frame) -> Node:
        return self._expression(span) if tokens is self.tokens else super().parse(tokens, span, frame)

    def value(self, node: Node, frame: Frame) -> Value:
        match node:
            case Name(owner=Name(word="Self", owner=None)) if str(node) not in self.defines:
                structs = (outer for outer in frame.chain() if self._is_struct(outer))
                return super().value(replace(node, owner=None), next(structs, self.root))
            case Name(word="tile", owner=Node() as owner) if self._is_unknown_tensor(owner, frame):
                return Builtin(partial(tile_of, None))
        return super().value(node, frame)

    def _is_unknown_tensor(self, node: Node, frame: Frame) -> bool:
        """A tile of such a tensor still has its own lengths, unless they count vectors."""
        value = if_known(partial(self.value, node, frame))
        return isinstance(value, Unknown) and "vectorize" not in f"{node} {value.path} {value.why}"

    def _is_struct(self, frame: Frame) -> bool:
        return frame.owner is not None and self.tokens[frame.owner.span.start] in STRUCTS

    def given(self, name: str) -> Value:
        """A user may write a type or a swizzle in Mojo's way or in ours, such as 128B."""
        word = str(self.defines.raw(name)).rpartition(".")[2]
        value = _swizzle(word) or dtype_named(word) or super().given(name)
        # Any other word stays text, so that nothing is assumed of an enum that the text does not define.
        return value.name if isinstance(value, Tag) and not value.known else value
