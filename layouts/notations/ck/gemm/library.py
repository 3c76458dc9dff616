"""The names of CK's GEMM types, and how their template arguments are read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from ....core.errors import LayoutError, MissingOption
from ....core.evidence import CK_VERSION
from ....core.wording import nearest_names, quoted
from ....evaluation.arithmetic import Enumerated
from ....evaluation.frames import Argument
from ....evaluation.objects import Builtin, Use
from ....evaluation.standard import template
from ....evaluation.values import Struct, Value, gather, settled
from ....hardware.arch import ARCHS, Arch
from ..instances.instance import Instance
from ..instances.kinds import KINDS
from ..objects import Defaulted, defined
from .dispatcher import UNIFIED, Signature, dispatch, entries
from .objects import ImplType, SelectorType, TraitsType, WarpGemmType, element_type
from .selectors import select_mfma, select_wmma
from .warp import ACCESSES, SINGLE, NumAccess, WarpGemm
from .warp_names import ALIASES, IMPLS, IMPLS_OF_ALIASES, Alias, AliasArguments, mfma_accesses
from .xdl import PRESETS, TRAITS, Traits

_CONTROLS = ("Default_", "Raw_vvv", "Raw_vaa", "Raw_vav", "Raw_vva", "Raw_avv")
# What follows WarpGemmAttribute: the parameters after the instruction, and what is fixed or a default.
_ATTRIBUTES: dict[str, tuple[tuple[str, ...], dict[str, Value]]] = {
    "Mfma": (("access_a", "access_b"), {}),
    "MfmaIterateK": (("iterations", "access_a", "access_b"), {}),
    "MfmaTransposedCDistribution": (("access_a",), {"transposed": True}),
    "MfmaIterateKAndTransposedCDistribution": (("iterations", "access_a"), {"transposed": True}),
    "MfmaTransposedCDistribution_SwizzleB": (("swizzle",), {"transposed": True, "swizzle": 2}),
    "MfmaIterateKAndTransposedCDistribution_SwizzleB": (
        ("iterations", "swizzle"),
        {"transposed": True, "swizzle": 2},
    ),
    "MfmaIterateK_SwizzleA": (("iterations", "swizzle"), {"swizzle": 2}),
    "Smfmac": ((), {}),
    "Wmma": (("transposed", "access_a", "access_b"), {"keeps_inputs": True}),
}
_DISPATCHERS = ("WarpGemmDispatcher", "WarpGemmMfmaDispatcher")  # The second is its older name.
# The unified framework makes these two names from its rule, which matters if their accesses differ.
_BY_RULE = ("WarpGemmMfmaBf16Bf16F32M16N16K32", "WarpGemmMfmaBf16Bf16F32M16N16K64")
_TARGETS = ("gfx950", "gfx1100", "gfx1200", "gfx1250")  # One of each kind, to offer.


_ACCESS_ITEMS: dict[str, Value] = {
    # tilescope does not know the numbers of the packed ones.
    word: Struct(word, lambda _: None, "a WGAttrNumAccessEnum") if packed else Enumerated(reads, word)
    for word, (reads, packed) in ACCESSES.items()
}
_ENUMS: dict[str, dict[str, Value]] = {
    "WGAttrNumAccessEnum": _ACCESS_ITEMS | {"Invalid": Enumerated(-1, "Invalid")},
    "WGAttrCtlEnum": {word: Enumerated(number, word) for number, word in enumerate(_CONTROLS)},
}
_ACCESS_WORDS = {word.lower(): access for word, access in ACCESSES.items()}


def _access(argument: Argument) -> NumAccess:
    # A user may define it by the bare word, and "Double" then arrives as the element type.
    value = argument.value()
    word = str(getattr(value, "name", "")).lower().replace("f64", "double")
    if word in _ACCESS_WORDS:
        return _ACCESS_WORDS[word]
    access = NumAccess(int(argument.of(int, "choice", " or ".join(ACCESSES), *ACCESSES)))
    if access not in ACCESSES.values():
        raise argument.should_be(" or ".join(ACCESSES))
    return access


_Reader = Callable[[Argument], Value]
_READERS: dict[str, _Reader] = {
    **dict.fromkeys(("a", "b"), element_type),
    **dict.fromkeys(("access_a", "access_b"), _access),
    **dict.fromkeys(("transposed", "scale16"), Argument.truth),
    "iterations": Argument.integer,
    "swizzle": Argument.integer,
}


def _read(use: Use, required: int, readers: Sequence[_Reader], ignored: int = 0) -> list[Value]:
    """The template arguments that are written, with all that they lack asked for at once."""
    given = use.take(required, template=True, most=len(readers) + ignored)
    return settled(partial(gather, map(partial, readers, given)))


class GemmLibrary:
    """`chosen` is false while the target is only CK's default; `wave` is the size that the user gave."""

    def __init__(self, arch: Arch, chosen: bool, wave: int | None) -> None:
        self._arch, self._chosen, self._wave = arch, chosen, wave
        # These types have operands to draw.
        self.gemms: dict[str, Value] = {
            **{name: self._defaulted(alias) for name, alias in ALIASES.items()},
            **dict.fromkeys(_DISPATCHERS, template(self._dispatcher)),
            **dict.fromkeys(("WarpGemmImpl", "WarpGemmSmfmacImpl"), template(_wrapped)),
            "MfmaSelector": template(self._mfma_selector),
            "WmmaSelector": template(self._wmma_selector),
            TRAITS: template(self._traits),
            **{name: template(partial(Instance.of, name, arch, chosen)) for name in KINDS},
            **{name: TraitsType(traits, arch) for name, traits in PRESETS.items()},
        }
        self._names: dict[str, Value] = {
            **self.gemms,
            **{name: Struct(name, items.get, "an enum") for name, items in _ENUMS.items()},
            **{name: _controlled(partial(ImplType, impl)) for name, impl in IMPLS.items()},
            **{name: self._impl_of(alias) for name, alias in IMPLS_OF_ALIASES.items()},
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
        return f"{CK_VERSION} has no GEMM type called {quoted(word)}{hint}"

    @cached_property
    def warp_gemms(self) -> tuple[str, ...]:
        """The names to offer for the target."""
        usable = (alias for alias in ALIASES.values() if not alias.takes_types)
        return tuple(alias.name for alias in usable if alias.suits(self._arch))

    def _require_target(self, problem: str, suits: Callable[[Arch], bool]) -> None:
        """Ask for the target if none was given and some other would do."""
        if not self._chosen and (targets := tuple(name for name in _TARGETS if suits(ARCHS[name]))):
            raise MissingOption(f"{problem}; give the architecture, {' or '.join(targets)}", "arch", targets)

    def _target_of(self, alias: Alias) -> Arch:
        if alias.family == "wmma" or alias.only_on_gfx950:
            self._require_target(f"{alias.name} depends on the target", alias.suits)
        return self._arch

    def _impl_of(self, alias: Alias) -> Builtin:
        def make(a: str | None = None, b: str | None = None) -> ImplType:
            return ImplType(alias.impl(self._target_of(alias), AliasArguments(a, b)))

        if not alias.takes_types:
            return _controlled(make)
        return template(lambda use: make(*_read(use, 2, [element_type] * 2)))

    def _of_alias(self, alias: Alias, given: AliasArguments) -> WarpGemmType:
        return WarpGemmType(alias.on(self._target_of(alias), given), self._arch)

    def _defaulted(self, alias: Alias) -> Defaulted:
        def plain() -> WarpGemmType:
            if alias.takes_types:
                raise LayoutError(self.unknown(alias.name))
            return self._of_alias(alias, AliasArguments())

        def apply(use: Use) -> WarpGemmType:
            if not use.template:
                return plain()
            if not alias.parameters:
                raise use.node.error(f"{alias.name} takes no template argument")
            required = len({"a", "b"} & set(alias.parameters))
            values = _read(use, required, [_READERS[name] for name in alias.parameters])
            given = AliasArguments(**dict(zip(alias.parameters, values, strict=False)))
            if alias.name in _BY_RULE and alias.suits(self._arch) and self._unified(use):
                first, second = given.access_a or SINGLE, given.access_b or SINGLE
                signature = Signature(alias.types, alias.shape, False, access_a=first, access_b=second)
                return self._dispatched(use, signature)
            return self._of_alias(alias, given)

        return Defaulted(apply, called=False, plain=plain)

    def _unified(self, use: Use) -> bool:
        """CK's headers turn the unified framework on, and its build turns it off for gfx1250."""
        usual = self._arch.family != "gfx1250"
        unified = given.truth() if (given := defined(use, UNIFIED)) else usual
        if unified and not usual:
            raise use.node.error(f"on {self._arch.name}, CK is built with {UNIFIED} = 0; leave it out")
        return unified

    def _dispatcher(self, use: Use) -> WarpGemmType:
        flags = [Argument.truth] * 3
        readers = (*[element_type] * 3, *[Argument.integer] * 3, *flags, _access, _access, *flags)
        a, b, c, m, n, k, *rest = _read(use, 7, readers)
        return self._dispatched(use, Signature((a, b, c), (m, n, k), *rest))

    def _dispatched(self, use: Use, signature: Signature) -> WarpGemmType:
        def has_tile(arch: Arch) -> bool:
            return any(entry[:2] == signature[:2] for entry in entries(arch))

        unified = self._unified(use)
        try:
            gemm = dispatch(self._arch, signature, unified)
        except LayoutError:
            if not has_tile(self._arch):
                self._require_target(f"{self._arch.name} has no warp GEMM of these types and shape", has_tile)
            raise
        wanted = gemm.impl.wanted
        if not wanted.on(self._arch):
            self._require_target(f"{self._arch.name} has no {wanted}", lambda arch: bool(wanted.on(arch)))
        return WarpGemmType(replace(gemm, name=gemm.name or "WarpGemmDispatcher"), self._arch)

    def _attribute(self, kind: str, use: Use) -> WarpGemmType:
        parameters, fixed = _ATTRIBUTES[kind]
        iterated = "iterations" in parameters
        impl, *given = _read(use, 1 + iterated, [_impl, *(_READERS[name] for name in parameters)])
        if not kind.lower().startswith(impl.family):
            raise use.template[0].node.error(f"WarpGemmAttribute{kind} does not take a {impl.family.upper()}")
        if impl.family == "mfma" and impl.m != impl.n and not (iterated and "swizzle" not in parameters):
            raise use.node.error(
                "only the IterateK attributes without a swizzle take a multi-block instruction"
            )
        settings = fixed | dict(zip(parameters, given, strict=False))
        a, b = settings.pop("access_a", None), settings.pop("access_b", None)
        accesses = (a or SINGLE, b or SINGLE) if kind == "Wmma" else mfma_accesses(a, b)
        return WarpGemmType(WarpGemm(impl, accesses=accesses, **settings), self._arch)

    def _mfma_selector(self, use: Use) -> SelectorType:
        dtype, number, flag = element_type, Argument.integer, Argument.truth
        # The last two arguments are the types of the scales, which do not change the entry.
        values = _read(use, 3, (dtype, number, number, dtype, flag, flag, dtype, number), ignored=2)
        return SelectorType(select_mfma(self._arch, *values), "mfma", self._wave)

    def _wmma_selector(self, use: Use) -> SelectorType:
        given = _read(use, 5, (*[element_type] * 3, *[Argument.integer] * 2))
        selection = select_wmma(self._arch, *given)
        self._require_target("a WMMA depends on the target", lambda arch: not arch.family.startswith("cdna"))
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
