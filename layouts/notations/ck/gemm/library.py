"""The names of CK's GEMM types, and how their template arguments are read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ....core.arch import Arch
from ....core.errors import LayoutError, MissingOption
from ....core.wording import nearest_names, quoted
from ....instructions.selectors import select_mfma, select_wmma
from ...cpp.arithmetic import Enumerated
from ...cpp.standard import template
from ...cpp.values import Argument, Builtin, Object, Use, Value, gather, settled
from ..objects import Defaulted, located
from .objects import ImplType, SelectorType, TraitsType, WarpGemmType, element_type
from .warp import WarpGemm
from .warp_names import ACCESSES, ALIASES, IMPLS, Alias, Signature, dispatch, wmma_impl
from .xdl import PRESETS, TRAITS, Traits

_CONTROLS = ("Default_", "Raw_vvv", "Raw_vaa", "Raw_vav", "Raw_vva", "Raw_avv")
# What follows WarpGemmAttribute: the parameters after the instruction, and what is fixed or a default.
_ATTRIBUTES: dict[str, tuple[tuple[str, ...], dict[str, Value]]] = {
    "Mfma": (("accesses",), {}),
    "MfmaIterateK": (("iterations", "accesses"), {}),
    "MfmaTransposedCDistribution": (("accesses",), {"transposed": True}),
    "MfmaIterateKAndTransposedCDistribution": (("iterations", "accesses"), {"transposed": True}),
    "MfmaTransposedCDistribution_SwizzleB": (("swizzle",), {"transposed": True, "swizzle": 2}),
    "MfmaIterateKAndTransposedCDistribution_SwizzleB": (
        ("iterations", "swizzle"),
        {"transposed": True, "swizzle": 2},
    ),
    "MfmaIterateK_SwizzleA": (("iterations", "swizzle"), {"swizzle": 2}),
    "Smfmac": ((), {}),
    "Wmma": (("transposed",), {}),
}
_DISPATCHERS = ("WarpGemmDispatcher", "WarpGemmMfmaDispatcher")  # The second is its older name.


@dataclass(frozen=True)
class _Enum(Object):
    name: str
    items: dict[str, int] = field(compare=False)
    noun = "an enum"

    def __str__(self) -> str:
        return self.name

    def member(self, word: str) -> Value | None:
        return Enumerated(self.items[word], word) if word in self.items else None


_ACCESS = _Enum("WGAttrNumAccessEnum", ACCESSES | {"Invalid": -1})
_CONTROL = _Enum("WGAttrCtlEnum", {word: number for number, word in enumerate(_CONTROLS)})


def _accesses(argument: Argument) -> int:
    # A user may define it by the bare word, and "Double" then arrives as the element type.
    word = str(getattr(argument.value(), "name", "")).capitalize().replace("F64", "Double")
    if word in ACCESSES:
        return ACCESSES[word]
    count = argument.of(int, "choice", " or ".join(ACCESSES), *ACCESSES)
    if count not in ACCESSES.values():
        raise argument.mistaken(" or ".join(ACCESSES))
    return int(count)


_READERS: dict[str, Callable[[Argument], Value]] = {
    "accesses": _accesses,
    "transposed": Argument.truth,
    "iterations": Argument.integer,
    "swizzle": Argument.integer,
}


def _read(use: Use, required: int, readers: Sequence[Callable[[Argument], Value]]) -> list[Value]:
    """The template arguments that are written, with all that they lack asked for at once."""
    given = use.take(required, template=True, most=len(readers))
    return settled(partial(gather, map(partial, readers, given)))


class GemmLibrary:
    """`chosen` is false while the target is only CK's default; `wave` is the size that the user gave."""

    def __init__(self, arch: Arch, chosen: bool, wave: int | None) -> None:
        self._arch, self._chosen, self._wave = arch, chosen, wave
        wmma = (alias for alias in ALIASES.values() if alias.family == "wmma")
        # Those that stand for operands.
        self.gemms: dict[str, Value] = {
            **{name: self._defaulted(alias) for name, alias in ALIASES.items()},
            **dict.fromkeys(_DISPATCHERS, template(self._dispatcher)),
            **dict.fromkeys(("WarpGemmImpl", "WarpGemmSmfmacImpl"), template(_wrapped)),
            "MfmaSelector": template(self._mfma_selector),
            "WmmaSelector": template(self._wmma_selector),
            TRAITS: template(self._traits),
            **{name: TraitsType(traits, arch) for name, traits in PRESETS.items()},
        }
        self._names: dict[str, Value] = {
            **self.gemms,
            **{enum.name: enum for enum in (_ACCESS, _CONTROL)},
            **{name: _controlled(partial(ImplType, impl)) for name, impl in IMPLS.items()},
            **{
                alias.name.replace("Wmma", "AttributeWmmaImpl"): _controlled(partial(self._wmma_impl, alias))
                for alias in wmma
            },
            **{f"WarpGemmAttribute{kind}": template(partial(self._attribute, kind)) for kind in _ATTRIBUTES},
        }

    def name(self, word: str) -> Value | None:
        return self._names.get(word.replace("Atrribute", "Attribute"))  # Older CK's own spelling.

    def loosely(self, word: str) -> Value:
        """A GEMM type as the value of a define, in any letter case."""
        value = next((value for name, value in self.gemms.items() if name.lower() == word.lower()), None)
        if not isinstance(value, Defaulted | TraitsType):
            raise LayoutError(self.unknown(word))
        return value

    def unknown(self, word: str) -> str:
        """What to say of a word that looks like one of these names."""
        near = nearest_names(word, self.gemms, most=3, likeness=0.4)
        hint = f"; the nearest are {', '.join(near)}" if near else ""
        if word in self.gemms:
            return f"{word} needs its arguments in <...>"
        return f"CK 1.2 has no GEMM type called {quoted(word)}{hint}"

    def warp_gemms(self) -> tuple[str, ...]:
        """The names to offer for the target."""
        rdna = self._arch.family.startswith("rdna")
        return tuple(
            name
            for name, alias in ALIASES.items()
            if (alias.family == "wmma") == rdna and (self._arch.family == "cdna4" or not alias.only_on_gfx950)
        )

    def _wmma_target(self) -> Arch:
        if not self._chosen:
            raise MissingOption(
                "a WMMA's map differs between RDNA3 and RDNA4; give the architecture, gfx1100 or gfx1200",
                "arch",
                ("gfx1100", "gfx1200"),
            )
        if self._arch.family == "gfx1250":
            raise LayoutError("CK 1.2's WMMA types predate gfx1250, so their maps there are unknown")
        return self._arch

    def _wmma_impl(self, alias: Alias) -> ImplType:
        return ImplType(wmma_impl(alias.types, self._wmma_target()))

    def _of_alias(self, alias: Alias, argument: int | None = None) -> WarpGemmType:
        arch = self._wmma_target() if alias.family == "wmma" else self._arch
        return WarpGemmType(alias.on(arch, argument), arch)

    def _defaulted(self, alias: Alias) -> Defaulted:
        def apply(use: Use) -> WarpGemmType:
            if use.template and not alias.parameter:
                raise use.node.error(f"{alias.name} takes no template argument")
            given = _read(use, 0, [_READERS[alias.parameter]]) if use.template else []
            return located(use, partial(self._of_alias, alias, *given))

        return Defaulted(apply, called=False, plain=partial(self._of_alias, alias))

    def _dispatcher(self, use: Use) -> WarpGemmType:
        readers = (*[element_type] * 3, *[Argument.integer] * 3, *[Argument.truth] * 3, _accesses)
        a, b, c, m, n, k, *flags = _read(use, 7, readers)
        alias, argument = located(use, partial(dispatch, self._arch, Signature((a, b, c), (m, n, k), *flags)))
        return located(use, partial(self._of_alias, alias, argument))

    def _attribute(self, kind: str, use: Use) -> WarpGemmType:
        parameters, fixed = _ATTRIBUTES[kind]
        iterated = "iterations" in parameters
        impl, *given = _read(use, 1 + iterated, [_impl, *(_READERS[name] for name in parameters)])
        if not kind.lower().startswith(impl.family):
            raise use.template[0].node.error(f"WarpGemmAttribute{kind} does not take a {impl.family.upper()}")
        if impl.m != impl.n and not (iterated and "swizzle" not in parameters):
            raise use.node.error(
                "only the IterateK attributes without a swizzle take a multi-block instruction"
            )
        settings = fixed | dict(zip(parameters, given, strict=False))
        return WarpGemmType(located(use, partial(WarpGemm, impl, **settings)), self._arch)

    def _mfma_selector(self, use: Use) -> SelectorType:
        readers = (
            element_type,
            Argument.integer,
            Argument.integer,
            element_type,
            Argument.truth,
            Argument.truth,
        )
        selection = located(use, partial(select_mfma, self._arch, *_read(use, 3, readers)))
        return SelectorType(selection, "mfma", self._wave)

    def _wmma_selector(self, use: Use) -> SelectorType:
        given = _read(use, 5, (*[element_type] * 3, *[Argument.integer] * 2))
        selection = located(use, partial(select_wmma, self._arch, *given))
        self._wmma_target()
        return SelectorType(selection, "wmma", self._wave)

    def _traits(self, use: Use) -> TraitsType:
        return TraitsType(Traits(*_read(use, 5, [Argument.integer] * 5)), self._arch)


def _controlled(make: Callable[[], ImplType]) -> Builtin:
    """An instruction, whose one argument only chooses between vector and accumulation registers."""
    return Defaulted(lambda use: make(), called=False, plain=make)


def _impl(argument: Argument) -> Value:
    return Defaulted.settle(argument).of(ImplType, "type", "one of CK's WarpGemmAttribute...Impl types").impl


def _wrapped(use: Use) -> WarpGemmType:
    return use.take(1, template=True)[0].of(WarpGemmType, "type", "one of CK's WarpGemmAttribute types")
