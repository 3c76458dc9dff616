"""The tab's forms. Each turns its entries into text that `parse` reads; none knows of Panel."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

from .....layouts.core.query import Query
from .....layouts.hardware.arch import ARCHS
from .....layouts.hardware.instructions.block import CHOICES
from .....layouts.notations.ck.gemm import dispatcher, warp_names
from .....layouts.notations.ck.gemm.selectors import CK_TYPES, MFMA_SHAPES, WMMA_TYPES
from .....layouts.notations.ck.gemm.warp import ACCESSES
from .....layouts.notations.ck.gemm.xdl import MEMBERS, PRESETS, SIZES, TRAITS
from ....states import InstructionsState

Entries = Mapping[str, str]

_CDNA = ("gfx908", "gfx90a", "gfx942", "gfx950")
_WMMA_TARGETS = ("gfx1100", "gfx1200", "gfx1250")
_NAMED = tuple(name for name, alias in warp_names.ALIASES.items() if not alias.takes_types)
_MFMA_TYPES = ("f16", "bf16", "f32", "tf32", "f64", "s8", "e4m3", "e5m2", "e2m3", "e3m2", "e2m1")
FLAG = ("false", "true")


class Entry(NamedTuple):
    """One control: a text box, a list if it has `options`, or a switch if those are FLAG."""

    label: str
    default: str
    width: int
    options: tuple[str, ...] = ()


class Form(ABC):
    title: ClassVar[str]
    entries: ClassVar[Mapping[str, Entry]]  # A stored link holds their keys, and leaves out their defaults.
    derived: ClassVar[Mapping[str, Entry]] = {}  # Controls whose values follow from the entries.

    @abstractmethod
    def query(self, given: Entries, chosen: Query) -> Query:
        """`chosen` is the instruction that the page has selected."""

    def options(self, key: str, given: Entries, chosen: Query) -> tuple[str, ...] | None:
        """What a list offers now; None hides the control."""
        return self.controls[key].options

    @property
    def controls(self) -> dict[str, Entry]:
        return {**self.derived, **self.entries}

    def completed(self, given: Entries) -> Entries:
        """With the derived values."""
        return given

    def following(self, key: str, given: Entries) -> Entries:
        """What else changes when the user sets one entry."""
        return {}


class Builder(Form):
    title = "Chosen instruction"
    entries: ClassVar = {
        "warps": Entry("Warps M×N", "2x2", 92),
        "warpgroups": Entry("Warpgroups M×N", "2x1", 112),
        "repeats": Entry("Repeats M×N×K", "2x2x2", 112),
        "group_repeats": Entry("Repeats M×N×K", "1x1x2", 112),
        "tile": Entry("or tile M×N×K", "", 112),
        "warp_order": Entry("Warp order", "row", 96, CHOICES["warp_order"]),
        "spread": Entry("A warp's repeats", "interleaved", 120, CHOICES["spread"]),
        "k_order": Entry("A lane's k", "stepped", 100, CHOICES["k_order"]),
    }

    @staticmethod
    def _unused(chosen: Query) -> tuple[str, str]:
        """The entries that this instruction has no use for. wgmma's large tiles have counts of their own."""
        is_wgmma = chosen.text.startswith(("wgmma", "SM90_64", "SM90::"))
        return ("warps", "repeats") if is_wgmma else ("warpgroups", "group_repeats")

    def options(self, key: str, given: Entries, chosen: Query) -> tuple[str, ...] | None:
        return None if key in self._unused(chosen) else self.entries[key].options

    def following(self, key: str, given: Entries) -> Entries:
        if key == "tile":
            repeats = ("repeats", "group_repeats")
            return {name: "" if given[key] else self.entries[name].default for name in repeats}
        return {"tile": ""} if key.endswith("repeats") else {}

    def query(self, given: Entries, chosen: Query) -> Query:
        used = (key for key in self.entries if key not in self._unused(chosen) and given[key])
        options = "".join(f", {key.removeprefix('group_')}={given[key]}" for key in used)
        return chosen._replace(files=(("", f"block_gemm({chosen.text}{options})"),), operand=None)


def _target(default: str, targets: tuple[str, ...]) -> Entry:
    return Entry("Target", default, 140, targets)


def _sizes(names: Iterable[str], *defaults: int) -> dict[str, Entry]:
    return {name: Entry(name, str(value), 88) for name, value in zip(names, defaults, strict=True)}


def _ck_types(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(CK_TYPES[name] for name in names))


class Xdl(Form):
    title = "XDL traits"
    _PRESETS: ClassVar = {name.removeprefix(f"{TRAITS}_"): traits for name, traits in PRESETS.items()}
    _OWN = "your own values"
    entries: ClassVar = {
        **_sizes(MEMBERS, 32, 32, 2, 2, 8),
        "arch": _target("gfx942", _CDNA),
        "DataType": Entry("DataType", "half_t", 92, _ck_types(_MFMA_TYPES[:8])),
        **_sizes(SIZES, 256, 128, 128, 32),
    }

    derived: ClassVar = {"preset": Entry(f"{TRAITS}_", "", 250, tuple(_PRESETS))}

    def completed(self, given: Entries) -> Entries:
        five = [given[name] for name in MEMBERS]
        same = (name for name, traits in self._PRESETS.items() if list(map(str, traits)) == five)
        return {**given, "preset": next(same, self._OWN)}

    def following(self, key: str, given: Entries) -> Entries:
        if key != "preset" or given[key] not in self._PRESETS:
            return {}
        # A preset comes with a tile that fits it: 2 x 2 waves, and the type that makes K1 values 16 bytes.
        traits = self._PRESETS[given[key]]
        sizes = (256, 2 * traits.m * traits.m_repeats, 2 * traits.n * traits.n_repeats, 4 * traits.k1)
        numbers = dict(zip(MEMBERS + SIZES, map(str, (*traits, *sizes)), strict=True))
        return numbers | {"DataType": {4: "float", 8: "half_t", 16: "int8_t"}[traits.k1]}

    def query(self, given: Entries, chosen: Query) -> Query:
        five = ", ".join(f"Number<{given[name] or name}>" for name in MEMBERS)
        traits = f"{TRAITS}_{given['preset']}" if given["preset"] in self._PRESETS else f"{TRAITS}<{five}>"
        lines = [f"using DataType = {given['DataType']};"]
        lines += [f"constexpr index_t {name} = {given[name]};" for name in SIZES if given[name]]
        return Query.of("\n".join([*lines, f"using Traits = {traits};"]), arch=given["arch"])


def _arguments(request: dispatcher.Signature) -> dict[str, str]:
    """The dispatcher's arguments, as the form holds them."""
    flags = {"transposed": request.transposed, "swizzled": request.swizzled, "sparse": request.sparse}
    return {
        "types": ", ".join(warp_names.TILE_TYPES[name] for name in request.types),
        "shape": ", ".join(map(str, request.shape)),
        **{key: FLAG[on] for key, on in flags.items()},
        "access": dispatcher.ACCESS_WORDS[request.access_a],
    }


class Warp(Form):
    title = "Warp GEMM"
    _DISPATCHED = "what WarpGemmDispatcher gives for:"
    entries: ClassVar = {
        "arch": _target("gfx942", _CDNA + _WMMA_TARGETS),
        "name": Entry("Warp GEMM", _DISPATCHED, 300, (_DISPATCHED, *_NAMED)),
        "types": Entry("A, B, accumulator", "half_t, half_t, float", 180, ("",)),
        "shape": Entry("M, N, K", "32, 32, 16", 108, ("",)),
        "transposed": Entry("TransposeC", "false", 0, FLAG),
        "swizzled": Entry("SwizzleA", "false", 0, FLAG),
        "sparse": Entry("2:4 sparse", "false", 0, FLAG),
        "access": Entry("Accesses", "Default", 120, tuple(ACCESSES)),
    }

    @staticmethod
    def _table(given: Entries) -> list[dict[str, str]]:
        """The dispatcher's entries that are of use on the target."""
        arch = ARCHS.get(given["arch"], ARCHS["gfx942"])
        return [_arguments(entry) for entry in dispatcher.entries(arch) if len(set(entry.accesses)) == 1]

    def options(self, key: str, given: Entries, chosen: Query) -> tuple[str, ...] | None:
        if given["name"] != self._DISPATCHED and key not in ("arch", "name"):
            return None
        if key not in ("types", "shape"):
            return self.entries[key].options
        rows = (row for row in self._table(given) if key == "types" or row["types"] == given["types"])
        return tuple(dict.fromkeys(row[key] for row in rows))

    def following(self, key: str, given: Entries) -> Entries:
        """Another target, type or shape moves to the most similar entry that exists."""
        if key not in ("arch", "types", "shape"):
            return {}
        fixed = {"arch": (), "types": ("types",), "shape": ("types", "shape")}[key]
        rows = [row for row in self._table(given) if all(row[name] == given[name] for name in fixed)]
        return max(rows, key=lambda row: [row[name] == given[name] for name in row], default={})

    def query(self, given: Entries, chosen: Query) -> Query:
        arguments = [given[key] for key in ("types", "shape", "transposed", "swizzled", "sparse")]
        arguments.append(f"WGAttrNumAccessEnum::{given['access']}")
        while len(arguments) > 3 and arguments[-1].endswith(("false", "Default")):
            arguments.pop()
        text = f"WarpGemmDispatcher<{', '.join(arguments)}>"
        return Query.of(text if given["name"] == self._DISPATCHED else given["name"], arch=given["arch"])


class Mfma(Form):
    title = "MfmaSelector"
    entries: ClassVar = {
        "arch": _target("gfx942", _CDNA + _WMMA_TARGETS),
        "a": Entry("A", "half_t", 92, _ck_types(_MFMA_TYPES)),
        "b": Entry("B", "half_t", 92, _ck_types(_MFMA_TYPES)),
        "shape": Entry("M, N", "32, 32", 88, tuple(f"{m}, {n}" for m, n in MFMA_SHAPES)),
        "single_rate": Entry("Single rate", "false", 0, FLAG),
        "scaled": Entry("Scaled", "false", 0, FLAG),
    }

    def following(self, key: str, given: Entries) -> Entries:
        return {"b": given["a"]} if key == "a" else {}

    def query(self, given: Entries, chosen: Query) -> Query:
        text = "MfmaSelector<{a}, {shape}, {b}, {single_rate}, {scaled}>".format_map(given)
        return Query.of(text.replace(", false, false>", ">"), arch=given["arch"])


class Wmma(Form):
    title = "WmmaSelector"
    entries: ClassVar = {
        "arch": _target("gfx1100", _WMMA_TARGETS),
        "a": Entry("A", "half_t", 92, _ck_types(types[0] for types in WMMA_TYPES)),
        "b": Entry("B", "half_t", 92, _ck_types(types[1] for types in WMMA_TYPES)),
        "c": Entry("Accumulator", "float", 100, _ck_types(types[2] for types in WMMA_TYPES)),
    }

    def following(self, key: str, given: Entries) -> Entries:
        if key != "a":
            return {}
        return {"b": given["a"], "c": "int32_t" if given["a"].startswith("int") else "float"}

    def query(self, given: Entries, chosen: Query) -> Query:
        return Query.of("WmmaSelector<{a}, {b}, {c}, 16, 16>".format_map(given), arch=given["arch"])


class Given(Form):
    """Text from another page or from a saved figure, which takes the chosen instruction's place."""

    title = "Your text"
    entries: ClassVar = {}

    def query(self, given: Entries, chosen: Query) -> Query:
        return chosen


FORMS: dict[str, Form] = {
    "built": Builder(),
    "xdl": Xdl(),
    "warp": Warp(),
    "mfma": Mfma(),
    "wmma": Wmma(),
    "given": Given(),
}
DEFAULTS = {
    f"{name}.{key}": entry.default for name, form in FORMS.items() for key, entry in form.entries.items()
}


def entries_of(state: InstructionsState) -> Entries:
    """What the controls of the open form hold."""
    name, values = state.gemm_form, DEFAULTS | dict(state.gemm_entries)
    return FORMS[name].completed({key: values[f"{name}.{key}"] for key in FORMS[name].entries})
