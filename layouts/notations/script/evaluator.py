"""What CuTe's C++ and Python add to the evaluator."""

from __future__ import annotations

from ...core.dtypes import DType
from ..cpp import arithmetic, operators
from ..cpp.evaluator import Evaluator
from ..cpp.scopes import Frame
from ..cpp.statements import Parameter, Variable
from ..cpp.syntax import Binary, Call, Name, Node
from ..cpp.values import Argument, Builtin, Overloads, Use, Value, gather
from .parser import Keyword, PythonParser, ScriptParser
from .values import Static, joined


class ScriptEvaluator(Evaluator):
    parser_type = ScriptParser

    def value(self, node: Node, frame: Frame) -> Value:
        match node:
            case Name(word="width" | "primitive_bitwidth", owner=Node() as owner):
                if isinstance(dtype := super().value(owner, frame), DType):
                    return dtype.bits
            case Call() if any(isinstance(argument, Keyword) for argument in node.arguments):
                if isinstance(super().value(node.callee, frame), Overloads):
                    return self.unknown(node, str(node), named=False, why="it passes arguments by keyword")
        if isinstance(node, Call) and node.arguments and (template := self._template(node.callee, frame)):
            return template.run(Use(node, frame, self, (), self.arguments(node.arguments, frame)))
        value = super().value(node, frame)
        if isinstance(value, Builtin) and isinstance(node, Name) and _stands_alone(node):
            return self.unknown(node, node.word, named=True)  # The user's own `S` or `size`, not CuTe's.
        return value

    def initial(self, variable: Variable, frame: Frame) -> Value:
        deduced = variable.type and self.tokens[variable.type.stop - 1] == "auto"
        if deduced and variable.value and variable.part is None and not isinstance(variable, Parameter):
            given = self.at(variable.value, frame)
            if all(isinstance(self.value(leaf, frame), Static) for leaf in _operands(given.node)):
                return Static(given.integer())
        return super().initial(variable, frame)

    def _template(self, callee: Node, frame: Frame) -> Builtin | None:
        """A library's template that is called as Python does, such as Layout((4, 8), (8, 1))."""
        plain = isinstance(callee, Name) and callee.arguments is None and callee.word in ("Layout", "Swizzle")
        value = super().value(callee, frame) if plain else None
        return value if isinstance(value, Builtin) else None


def _operands(node: Node) -> list[Node]:
    return [*_operands(node.left), *_operands(node.right)] if isinstance(node, Binary) else [node]


def _stands_alone(node: Name) -> bool:
    written = len(node.span) == 1 and node.tokens[node.span.start] == node.word
    return written and node.tokens[node.span.stop] not in ("(", "{", ".")


class PythonEvaluator(ScriptEvaluator):
    """Python's operators. A line of C++ with no sign of its language comes here too."""

    parser_type = PythonParser
    blocks_are_scopes = False
    surely_python = False

    def value(self, node: Node, frame: Frame) -> Value:
        if not isinstance(node, Binary):
            return super().value(node, frame)
        self.spend()
        left, right = Argument(node.left, frame, self), Argument(node.right, frame, self)
        try:
            if node.operator in ("&&", "||"):  # They give one of their sides, as in `stages or 2`.
                ways = (right.value, left.value) if node.operator == "&&" else (left.value, right.value)
                return operators.choose(self, left.truth, *ways)
            if node.operator in arithmetic.COMPARISONS:
                return self._compared(node, left, right)
            gather((left.value, right.value))
            if node.operator in ("+", "*") and (whole := joined(node.operator, left, right)):
                return whole
            return self._computed(node, *gather((left.number, right.number)))
        except ArithmeticError as error:
            raise self.explained(error, node, frame) from None

    def _compared(self, node: Binary, left: Argument, right: Argument) -> Value:
        first = node.left
        if isinstance(first, Binary) and first.operator in arithmetic.COMPARISONS and _is_bare(first):
            rest = Binary(node.tokens, node.span, node.operator, first.right, node.right)  # a < b < c
            return left.truth() and left.beside(rest).value()
        return super().value(node, left.frame)

    def _computed(self, node: Binary, left: arithmetic.Number, right: arithmetic.Number) -> Value:
        if node.operator == "%" and right:
            return left % right
        if node.operator == "/" and right:
            if _is_floor_division(node):
                return left // right
            if self.surely_python and left % right:
                return left / right
        wide = arithmetic.Long(left) if isinstance(left, int) else left
        result = arithmetic.binary(node.operator, wide, right)
        if node.operator == "<<" and int(result) >> int(right) != left:
            raise ArithmeticError("a shift is past the limit of a 64-bit integer")
        return result if isinstance(result, float) else int(result)


def _is_bare(node: Node) -> bool:
    return node.tokens[node.span.stop] != ")"


def _is_floor_division(node: Binary) -> bool:
    """The tokens have '/' for both divisions."""
    tokens, at = node.tokens, node.left.span.stop
    while tokens[at] == ")":
        at += 1
    return tokens.source.text[tokens.offsets[at] - 1] == "/"
