"""What a statement may do to variables. This is the one rule for whether a variable may change.

A mention of a variable is harmless only where a case below knows it for a read. Any other lends the variable
to code that is not followed, and a statement that does not parse lends every word in it.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from ..core import limits
from ..core.errors import LayoutError, LimitError
from ..syntax.cpp.outline import SPECIFIERS, parameters
from ..syntax.cpp.parser import INTEGER_WORDS, Parser, lambda_at
from ..syntax.nodes import (
    Binary,
    Call,
    Conditional,
    Expand,
    Index,
    Keyword,
    Lambda,
    Literal,
    Name,
    Node,
    PointerCast,
    PythonOperation,
    Unary,
    Unread,
)
from ..syntax.printed import PrintedParser
from ..syntax.python.expressions import SELF
from ..syntax.statements import (
    Assignment,
    Block,
    Branch,
    Declaration,
    Expression,
    Function,
    Global,
    Nested,
    Opaque,
    Parameter,
    Record,
    Return,
    Statement,
    Variable,
)
from ..syntax.tokens import Span, is_name
from .objects import Builtin
from .program import Program

EVERY = "*"  # Stands for every variable.
ATTRIBUTES = SELF + EVERY  # Stands for every attribute of `self`.

# These take their arguments by value, and are no macros that could reach a variable.
_READERS = frozenset(
    (
        *("print", "printf", "print_tensor", "print_layout", "print_latex", "assert", "static_assert"),
        *("break", "continue", "range", "isinstance", "block_sync_lds", "__syncthreads", "__syncwarp"),
    )
)
# Python's built-in functions. The second kind may give back a part of their argument.
_PYTHON_READERS = frozenset(("len", "int", "float", "bool", "abs", "str", "repr", "any", "all", "divmod"))
_PYTHON_SHARERS = frozenset(("list", "tuple", "min", "max", "sum", "sorted", "reversed", "enumerate", "zip"))
_REFLECTION = frozenset(
    ("exec", "eval", "globals", "locals", "vars", "setattr", "delattr", "__dict__", "__globals__", "f_locals")
) | {"f_globals", "modules", "__import__", "__builtins__", "builtins", "__setattr__", "__closure__"}
_PLAIN_TYPES = (
    (SPECIFIERS - {"&", "&&"})
    | INTEGER_WORDS
    | {"auto", "bool", "float", "double", "register", "typename", "::"}
)


class Use(IntEnum):
    READ = 0
    PARTS = 1  # The lists inside the value may be kept, but not the value itself.
    LENT = 2  # The variable may be kept by reference, or in Python its list.


@dataclass
class Effects:
    assigned: set[str] = field(default_factory=set)  # They get a new value here.
    lent: dict[str, Use] = field(default_factory=dict)  # They may change here, or at any later time.
    shared: set[str] = field(default_factory=set)  # They may change at any time, even an earlier one.

    def lend(self, names: Iterable[str], use: Use = Use.LENT) -> None:
        for name in names if use else ():
            self.lent[name] = max(use, self.lent.get(name, use))

    def add(self, other: Effects, but: Iterable[str] = ()) -> None:
        hidden = set(but)
        self.assigned |= other.assigned - hidden
        self.shared |= other.shared - hidden
        for name in other.lent.keys() - hidden:
            self.lend((name,), other.lent[name])


def covers(names: Iterable[str], name: str) -> bool:
    return name in names or EVERY in names or (name.startswith(SELF) and ATTRIBUTES in names)


def of_statement(program: Program, statement: Statement) -> Effects:
    """All that it may do, in its bodies too."""
    if statement not in program.effects:
        # A function that calls itself gets this answer meanwhile.
        program.effects[statement] = Effects({EVERY}, {EVERY: Use.LENT})
        program.effects[statement] = limits.with_stack_room(lambda: _whole(program, statement))
    found: Effects = program.effects[statement]
    return found


def of_expressions(program: Program, statement: Statement) -> Effects:
    """What it may do while its own expressions are evaluated, before it assigns or runs a body."""
    if (statement, Node) not in program.effects:
        walk = _Walk(program)
        walk.statement(statement)
        program.effects[statement, Node] = walk.found
    found: Effects = program.effects[statement, Node]
    return found


def of_block(program: Program, block: Block, own: Iterable[str] = ()) -> Effects:
    """What it may do to the variables outside it. `own` are its parameters."""
    found, hidden = Effects(), {*own, *(block.names if block.hoisted else ())}
    for statement in block.statements:
        found.add(of_statement(program, statement), hidden)
        if isinstance(statement, Declaration) and not program.is_python:
            hidden.add(statement.name)
    return found


def shared_in(program: Program, block: Block) -> set[str]:
    """The variables that something in a block may change at any time."""
    if block not in program.effects:
        sharing = (s for s in block.statements if program.is_python or _may_share(program, s))
        program.effects[block] = set().union(
            *(of_statement(program, statement).shared for statement in sharing)
        )
    found: set[str] = program.effects[block]
    return found


def _may_share(program: Program, statement: Statement) -> bool:
    return isinstance(statement, Function | Record) or not {"[", "goto"}.isdisjoint(
        program.tokens.within(statement.span)
    )


def _whole(program: Program, statement: Statement) -> Effects:
    found = Effects()
    found.add(of_expressions(program, statement))
    if isinstance(statement, Assignment) and len(statement.target) == 1:
        found.assigned.add(program.tokens[statement.target.start])
    elif isinstance(statement, Declaration) and program.is_python:
        found.assigned.add(statement.name)
    if isinstance(statement, Function | Record):
        own = (
            [parameter.name for parameter in statement.parameters] if isinstance(statement, Function) else []
        )
        inner = of_block(program, program.outline.block(statement.body), own)
        found.add(_deferred(program, inner), (ATTRIBUTES,) if "self" in own else ())
    else:
        header = statement.header if isinstance(statement, Nested) and not program.is_python else None
        for body in statement.bodies:
            found.add(
                of_block(
                    program,
                    program.outline.block(body),
                    program.outline.block(header).names if header else (),
                )
            )
    return found


def _deferred(program: Program, body: Effects) -> Effects:
    """The effects of defining a function, which may be called at any time."""
    if program.is_python:
        return Effects(lent=body.lent, shared=body.shared | body.assigned)
    return Effects(shared=body.shared | body.assigned | body.lent.keys())


def macro_of(program: Program, statement: Expression) -> str:
    """The name of a statement such as `CHECK(x);`, if it looks like a macro that the text does not define."""
    word = program.tokens[statement.span.start]
    looks_so = word.isupper() and not program.is_python and not isinstance(statement, Assignment)
    return word if looks_so and _Walk(program).is_undefined(word) else ""


class _Walk:
    """Collects the effects of one statement's own expressions."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._tokens = program.tokens
        self._depth = 0
        self.found = Effects()

    def statement(self, statement: Statement) -> None:
        is_python = self._program.is_python
        match statement:
            case Assignment():
                if len(statement.target) != 1:
                    self._span(statement.target, Use.LENT)
                self._span(statement.value, Use.READ)
            case Expression():
                self._span(statement.span, Use.READ, discarded=True)
            case Variable() if is_python:
                self._span(statement.value, Use.LENT)
                self.found.lend((statement.name,), Use.LENT if statement.aliased else Use.READ)
            case Variable():
                self._declaration(statement)
            case Return():
                self._span(statement.value, Use.LENT if is_python else Use.READ)
            case Branch():
                self._span(statement.condition, Use.READ)
            case Nested(header=header) if header and not is_python:
                self.found.add(of_block(self._program, self._program.outline.block(header)))
            case Nested():
                self._span(statement.header, Use.LENT)
            case Function() if is_python:
                for parameter in statement.parameters:
                    self._span(parameter.value, Use.LENT)
            case Function() if statement.name.isupper() or statement.name in ("if", "for", "while", "switch"):
                self.found.lend((EVERY,))  # It is a macro with a block after it.
            case Global():
                self.found.shared.update(statement.names)
            case Opaque():
                self._opaque(statement.names)

    def _opaque(self, words: Iterable[str]) -> None:
        names = set(words)
        self.found.lend(names)
        if not self._program.is_python:
            self.found.lend((EVERY,))
            self.found.shared.update((EVERY,) if "goto" in names else ())
            return
        self.found.assigned |= names | ({ATTRIBUTES} if "self" in names else set())
        self.found.shared.update((EVERY,) if names & _REFLECTION else ())

    def _declaration(self, variable: Variable) -> None:
        tokens = self._tokens
        if not variable.type and not variable.part:  # It is an alias.
            return
        words = [word for word in tokens.within(variable.type) if word not in _PLAIN_TYPES]
        if ":" in words or any(
            word.isupper() and len(word) > 2 and self.is_undefined(word) for word in words
        ):
            self.found.lend((EVERY,))  # A label or a macro stands before it.
        if variable.value and is_name(variable.name) and self._copies(variable.type):
            self._span(variable.value, Use.READ)
        elif variable.value and is_name(variable.name) and not {"&", "&&", "decltype"}.intersection(words):
            self._span(variable.value, Use.LENT)  # A constructor may keep a reference.
        else:
            rest = tokens.words[max(variable.type.stop, variable.span.start) : variable.span.stop]
            self.found.lend(rest[1:])
            self._span(variable.value, Use.LENT)

    def _copies(self, type: Span, depth: int = 0) -> bool:
        """Whether a variable of this type is surely no reference, and keeps none."""
        program, tokens = self._program, self._tokens
        for at in type:
            word = tokens[at]
            if (
                word in _PLAIN_TYPES
                or word in program.namespaces
                or word in ("<", ">", ",", "*")
                or word.isdigit()
            ):
                continue
            declared = program.declarations(word) if is_name(word) else []
            if declared:
                values = [found.value if isinstance(found, Variable) else None for found in declared]
                plain = depth < 8 and all(value and self._copies(value, depth + 1) for value in values)
            else:
                is_parameter = any(
                    tokens[place - 1] in ("typename", "class") for place in tokens.places[word][:100]
                )
                plain = is_parameter or word.endswith("_t") or program.library.name(word) is not None
            if not plain or word == "decltype":
                return False
        return True

    def is_undefined(self, word: str) -> bool:
        """Whether nothing says what a name is, so that in C++ it may be a macro."""
        program = self._program
        if word in _READERS or word.startswith("__") or word in program.inputs or word in program.defines:
            return False
        return program.library.name(word) is None and not program.declarations(word)

    def _span(self, span: Span | None, use: Use, discarded: bool = False) -> None:
        if not span:
            return
        program, node = self._program, self._program.outline.parsed.get(span)
        try:
            parser = PrintedParser if program.library.reads_printouts else Parser
            node = node or parser(self._tokens, span, self._is_template).whole()
        except LimitError:
            raise
        except LayoutError:
            return self._opaque(self._tokens.within(span))
        head = node.callee if isinstance(node, Call) else node
        if discarded and not program.is_python and isinstance(head, Name) and not head.owner:
            self.found.lend((EVERY,) if self.is_undefined(head.word) else ())
        self._node(node, use)

    def _is_template(self, word: str, position: int) -> bool | None:
        if declared := self._program.declarations(word):
            return any(declaration.template is not None for declaration in declared)
        if word in self._program.inputs:
            return False
        return True if isinstance(self._program.library.name(word), Builtin) else None

    def _node(self, node: Node, use: Use) -> None:
        self._depth += 1
        if self._depth % 40:
            self._visit(node, use)
        else:
            limits.with_stack_room(lambda: self._visit(node, use))
        self._depth -= 1

    def _each(self, nodes: Iterable[Node], use: Use) -> None:
        for node in nodes:
            self._node(node, use)

    def _visit(self, node: Node, use: Use) -> None:
        match node:
            case Literal():
                pass
            case Name():
                self._name(node, use)
            case Call():
                self._call(node, use)
            case Keyword(value=inner) | Expand(pattern=inner):
                self._node(inner, use)
            case Unary(operator="&") | PointerCast(reference=True):
                self._node(node.operand, Use.LENT)
            case Unary() | PointerCast():
                self._node(node.operand, Use.READ)
            case Binary():
                self._node(node.left, Use.READ)
                self._node(
                    node.right, Use.LENT if node.operator == ">>" and self._is_stream(node.left) else Use.READ
                )
            case Conditional():
                self._node(node.condition, Use.READ)
                self._each((node.then, node.otherwise), use)
            case Index():
                self._node(node.container, use)
                self._node(node.index, Use.READ)
            case PythonOperation(operator="tuple" | "commas" | "list" | "if" | "and" | "or"):
                self._each(node.operands, Use.LENT if use else Use.READ)
            case PythonOperation(operator="item", operands=(container, index)):
                self._node(container, min(use, Use.PARTS))
                self._node(index, Use.READ)
            case PythonOperation():
                self._each(node.operands, min(use, Use.PARTS))
            case Lambda():
                self._lambda(node)
            case Unread(parts=tuple() as parts):
                self.found.assigned.update(node.binds)
                for part in parts:
                    is_entry = isinstance(part, PythonOperation) and part.operator in ("item", "slice")
                    self._each(
                        part.operands if isinstance(part, PythonOperation) and is_entry else (part,), Use.LENT
                    )
            case _:
                self.found.lend(node.tokens.within(node.span))

    def _name(self, node: Name, use: Use) -> None:
        if node.word in _REFLECTION and self._program.is_python:
            self.found.shared.add(EVERY)
        if node.word == "self":
            self.found.shared.add(ATTRIBUTES)
        if node.owner:
            self._node(node.owner, Use.LENT if self._program.is_python else use)
        if not node.owner or self._tokens[node.owner.span.stop] == "::":
            self.found.lend((node.word,), use)

    def _is_stream(self, left: Node) -> bool:
        """Whether `left >> n` may read into n."""
        while isinstance(left, Binary) and left.operator == ">>":
            left = left.left
        if not isinstance(left, Name) or left.word in self._program.inputs:
            return False
        declared = (found for found in self._program.declarations(left.word) if isinstance(found, Variable))
        return left.word == "cin" or not all(self._copies(found.type) for found in declared)

    def _lambda(self, node: Lambda) -> None:
        program, tokens = self._program, self._tokens
        own = [*node.declares, *(parameter.name for parameter in parameters(tokens, node.parameters))]
        self.found.add(_deferred(program, of_block(program, program.outline.block(node.body), own)))
        self.found.lend(tokens.within(tokens.inside(node.span.start)) if node.declares else ())

    def _call(self, node: Call, use: Use) -> None:
        callee = node.callee
        if not isinstance(callee, Name):
            self._each((callee, *node.arguments), Use.LENT)
        elif self._program.is_python:
            self._each(node.arguments, self._python_arguments(callee, use))
        else:
            if (
                callee.word.isupper()
                and len(callee.word) > 1
                and not callee.owner
                and self.is_undefined(callee.word)
            ):
                self.found.lend((EVERY,))
            if (
                callee.owner and self._tokens[callee.owner.span.stop] != "::"
            ):  # A method may change its object.
                self._node(callee.owner, Use.LENT)
            for place, argument in enumerate(node.arguments):
                # What a function returns may refer to an argument, as std::max's result does.
                self._node(argument, use if self._takes_copy(callee, place) else Use.LENT)

    def _takes_copy(self, callee: Name, place: int) -> bool:
        program, tokens = self._program, self._tokens
        declared = program.declarations(callee.word)
        if not declared:
            is_cast = callee.word.endswith("_t") and not callee.owner
            return is_cast or callee.word in _READERS or program.library.name(callee.word) is not None
        for found in declared:
            if isinstance(found, Variable) and found.value and not found.type and self._copies(found.value):
                continue  # It is an alias, and the call is a cast.
            function = (
                lambda_at(tokens, found.value.start) if isinstance(found, Variable) and found.value else None
            )
            taken: tuple[Parameter, ...] = parameters(tokens, function.parameters) if function else ()
            taken = found.parameters if isinstance(found, Function) else taken
            if not taken or not self._is_copy(taken[min(place, len(taken) - 1)]):
                return False
        return True

    def _is_copy(self, parameter: Parameter) -> bool:
        is_reference = self._tokens[parameter.type.stop - 1] == "&"
        return self._copies(parameter.type[:-1] if is_reference and parameter.constant else parameter.type)

    def _python_arguments(self, callee: Name, use: Use) -> Use:
        """How a call uses its arguments. This also notes what it may do to the object whose method it is."""
        program, root = self._program, callee
        while isinstance(root.owner, Name):
            root = root.owner
        self._name(callee, Use.READ)
        declared = program.declarations(root.word.removeprefix(SELF))
        function = declared[0] if len(declared) == 1 and root is callee and not root.owner else None
        if isinstance(function, Function) and program.namespaces.issuperset(function.decorators):
            body = self._body(function)
            self.found.add(body, [name for name in (*body.assigned, *body.lent) if not name.startswith(SELF)])
            return (
                Use.LENT
                if EVERY in body.lent or any(p.name in body.lent for p in function.parameters)
                else Use.READ
            )
        if callee.word.startswith(SELF) or "super" in self._tokens.within(callee.span):
            self.found.assigned.add(ATTRIBUTES)
            self.found.lend((ATTRIBUTES,))
        if declared or root.owner:
            return Use.LENT
        if root is not callee:
            return Use.READ if root.word in program.namespaces else Use.LENT
        if callee.word in _PYTHON_SHARERS:
            return min(use, Use.PARTS)
        reads = callee.word in _READERS | _PYTHON_READERS or program.library.name(callee.word) is not None
        return Use.READ if reads else Use.LENT

    def _body(self, function: Function) -> Effects:
        """The effects of a Python function's statements, those on its own names among them."""
        found = Effects()
        for statement in self._program.outline.block(function.body).statements:
            found.add(of_statement(self._program, statement))
        return Effects(found.assigned, found.lent, found.shared & {ATTRIBUTES})
