"""The values that stand for parts of the text or of a library: functions, structs, enums and packs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..core.errors import LayoutError, LimitError, MissingOption, MissingSymbols
from ..core.wording import quoted
from ..syntax.nodes import Keyword, Lambda, Node
from ..syntax.statements import Declaration, Enumeration
from .frames import Argument, Evaluation, Frame
from .values import Object, Unknown, Value


@dataclass
class Use:
    """One use of a builtin."""

    node: Node
    frame: Frame
    evaluator: Evaluation
    template: Sequence[Argument]
    arguments: Sequence[Argument] = ()

    def take(self, count: int, template: bool = False, most: int | None = None) -> Sequence[Argument]:
        """The call's arguments or the template's, after checking how many there are."""
        given = self.template if template else self.arguments
        if not count <= len(given) <= (most or count):
            wanted = f"{count} to {most}" if most and most != count else count
            which = "template arguments" if template else "arguments"
            raise self.node.error(f"{quoted(self.node)} has {len(given)} {which}; it takes {wanted}")
        return given

    def refuse_keywords(self, asked: Sequence[str]) -> None:
        """A builtin that takes its arguments by position finds no value in `name=value`, and asks for it."""
        for argument in self.arguments:
            node, value = argument.node, argument.evaluated
            if isinstance(node, Keyword) and isinstance(value, Unknown) and value.name in asked:
                problem = f"keyword arguments, such as {node.name}=, are not read in this call"
                raise node.error(f"{problem}; give the arguments by position") from None


@dataclass(frozen=True)
class Pack(Object):
    """The arguments bound to a variadic parameter."""

    items: tuple[Argument, ...]
    noun = "a parameter pack"


@dataclass(frozen=True)
class Builtin(Object):
    """A library function, or with `called` false a template that is applied by `<...>` alone."""

    run: Callable[[Use], Value]
    called: bool = True
    template: tuple[Argument, ...] = ()
    constructs: bool = False  # It is a template that may be called instead, as Python calls a class.
    noun = "a function or a template without its arguments"
    is_template = True

    def apply(self, use: Use) -> Value:
        """Run it, and charge for what it makes. An error that has no place yet points at this use."""
        try:
            value = self.run(use)
        except MissingSymbols as missing:
            use.refuse_keywords(missing.names)
            raise
        except (MissingOption, LimitError):
            raise
        except LayoutError as error:
            raise error if error.location else use.node.error(error.problem) from None
        use.evaluator.spend(value.steps if isinstance(value, Object) else 0)
        return value


@dataclass(frozen=True)
class Overloads(Object):
    """Functions, or a template and its specialisations, with the frame that declares them."""

    declarations: tuple[Declaration, ...]
    frame: Frame
    template: tuple[Argument, ...] = ()
    noun = Builtin.noun


@dataclass(frozen=True)
class Closure(Object):
    node: Lambda
    frame: Frame
    noun = "a lambda"


@dataclass(frozen=True)
class Instance(Object):
    """A struct of the text, with its template arguments bound."""

    frame: Frame
    noun = "a struct"


@dataclass(frozen=True)
class EnumType(Object):
    declaration: Enumeration
    frame: Frame
    noun = "an enum"


@dataclass(frozen=True)
class Namespace(Object):
    path: tuple[str, ...]
    noun = "a namespace"
