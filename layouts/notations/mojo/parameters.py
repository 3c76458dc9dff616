"""The parameters of Mojo's SM100TensorAccumulatorTS, and what Mojo refuses of them (MAX 25.5)."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields

from ...core.arguments import flag, whole, word_among
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, LimitError, MissingSymbols, Need
from ...core.wording import as_text, quoted
from ...hardware.tmem.shared_descriptor import SWIZZLES

STRUCT = "SM100TensorAccumulatorTS"
MMA_K = 16
MOJO_SWIZZLES = ("NONE", "32B", "64B", "128B")
RENAMED = {"num_softmax_threads": "num_consumer_threads"}  # Later releases use the first name.
MOJO_TYPES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32"}
_LONGEST = 4096
_MOST_BLOCKS = 16384


class Refusal(LayoutError):
    """Mojo would not compile this. `stage` is the part of the struct that refuses."""

    def __init__(self, problem: str, stage: str) -> None:
        super().__init__(f"Mojo refuses this in {stage}: {problem}")
        self.stage = stage


@dataclass(frozen=True)
class Parameters:
    """The struct's parameters in Mojo's order, with Mojo's defaults."""

    operand_type: str
    accum_type: str
    MMA_M: int
    MMA_N: int
    BM: int
    BN: int
    BK: int
    num_consumer_threads: int
    swizzle_b: str = "128B"
    transpose_b: bool = True  # True means that B is K-major.
    cta_group: int = 1

    @property
    def swizzle(self) -> str:
        """Under the name that descriptors use."""
        return self.swizzle_b.replace("NONE", "none")

    def __str__(self) -> str:
        """An instantiation that Mojo, and `parse`, can read."""
        spelled = {name: getattr(self, name) for name in NAMES} | {
            "operand_type": f"DType.{self.operand_type}",
            "accum_type": f"DType.{self.accum_type}",
            "swizzle_b": f"TensorMapSwizzle.SWIZZLE_{self.swizzle_b}",
        }
        return f"{STRUCT}[\n" + "".join(f"    {name}={value},\n" for name, value in spelled.items()) + "]"


NAMES = tuple(field.name for field in fields(Parameters))
REQUIRED = tuple(field.name for field in fields(Parameters) if field.default is MISSING)


def need(name: str, parameter: str) -> Need:
    """What to ask for, when `name` stands for a parameter's value."""
    if parameter.endswith("_type"):
        types = ("bfloat16", "float16") if parameter == "operand_type" else ("float32", "float16")
        return Need(name, "type", types)
    if parameter == "swizzle_b":
        return Need(name, "choice", MOJO_SWIZZLES)
    return Need(name, "flag" if parameter == "transpose_b" else "number")


def _type(value: object) -> str:
    word = as_text(value).strip().rpartition(".")[2]
    if re.fullmatch(r"float[48]_\w{1,20}", word):
        return word
    name = find_dtype(value).name
    return MOJO_TYPES.get(name, name)


def _swizzle(value: object) -> str:
    word = as_text(value).strip().upper().rpartition(".")[2].removeprefix("SWIZZLE_")
    spelled = {"0": "NONE", "32": "32B", "64": "64B", "128": "128B"}
    return word_among(spelled.get(word, word) or value, "swizzle_b", MOJO_SWIZZLES)


def read_parameters(given: Mapping[str, object]) -> Parameters:
    values = {RENAMED.get(name, name): value for name, value in given.items()}
    if len(values) < len(given):
        raise LayoutError("num_softmax_threads is a later name of num_consumer_threads; give only one")
    if unknown := [name for name in values if name not in NAMES]:
        raise LayoutError(f"{STRUCT} has no parameter {quoted(unknown[0])}; it has {', '.join(NAMES)}")
    if missing := [name for name in REQUIRED if name not in values]:
        raise MissingSymbols(need(name, name) for name in missing)
    m, n, bm, bn, bk, threads = (whole(values[name], name, 1, _LONGEST) for name in REQUIRED[2:])
    if max(bm // m * (bk // MMA_K), 2 * bm // threads) * (bn // n) > _MOST_BLOCKS:
        raise LimitError(f"these parameters make more than the limit of {_MOST_BLOCKS:,} blocks")
    return Parameters(
        _type(values["operand_type"]),
        _type(values["accum_type"]),
        *(m, n, bm, bn, bk, threads),
        _swizzle(values.get("swizzle_b", "128B")),
        flag(values.get("transpose_b", True), "transpose_b"),
        whole(values.get("cta_group", 1), "cta_group", 1, 2),
    )


def refuse_as_mojo(given: Parameters) -> None:
    steps = {"M": (given.BM, given.MMA_M), "N": (given.BN, given.MMA_N), "K": (given.BK, MMA_K)}
    for axis, (tile, mma) in steps.items():
        if tile % mma:
            raise Refusal(f"B{axis} = {tile} is not a multiple of MMA_{axis} = {mma}", "check_constraints")
    if given.operand_type not in ("bfloat16", "float16"):
        raise Refusal(f"operand_type must be bfloat16 or float16, not {given.operand_type}", "idesc")
    if given.accum_type not in ("float32", "float16"):
        raise Refusal(f"accum_type must be float32 or float16, not {given.accum_type}", "idesc")
    row = SWIZZLES[given.swizzle].width_bytes // 2
    if given.transpose_b and given.BK % row:
        problem = (
            f"with the {given.swizzle_b} swizzle, a K-major B needs BK in steps of {row}, not {given.BK}"
        )
        raise Refusal(f"{problem}; a narrower swizzle would do", "b_layout")
    if given.transpose_b and given.BN % 8:
        raise Refusal(f"a K-major B needs BN in steps of 8, not {given.BN}", "b_layout")
    if not given.transpose_b and given.swizzle_b not in ("NONE", "128B"):
        raise Refusal(f"an N-major B takes the 128B swizzle or none, not {given.swizzle_b}", "b_layout")
    if given.num_consumer_threads > 2 * given.BM:
        problem = f"num_m_blocks_per_warp = 2 × {given.BM} // {given.num_consumer_threads} is 0"
        raise Refusal(f"{problem}; use at most {2 * given.BM} consumer threads", "c_t")
