"""The column maps of real kernels, as plans with parameters.

Each follows its kernel's offset arithmetic; none was run. The steps are one trip of the main loop.
A value that the kernel does not ship extends the same arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from ...core.arguments import word_among
from ...core.errors import LayoutError
from ...core.wording import either, quoted
from .plan import Buffer, Interval, Plan

Value = int | str


class Parameter(NamedTuple):
    name: str
    label: str
    default: Value
    choices: tuple[Value, ...]
    tunable: bool = True  # The kernel's author may change it. A head dimension is the model's.


class Preset(NamedTuple):
    name: str
    title: str
    source: str
    build: Callable[..., Plan]
    parameters: tuple[Parameter, ...]
    min_allocation: int = 512  # Most kernels take all of sm_100's columns, however few they use.

    def values(self, given: Mapping[str, object]) -> dict[str, Value]:
        """Every parameter's value. Those given may be text."""
        known = {parameter.name: parameter for parameter in self.parameters}
        values = {name: parameter.default for name, parameter in known.items()}
        for name, value in given.items():
            if (parameter := known.get(name.strip().lower())) is None:
                raise LayoutError(f"{self.name} has no parameter {quoted(name)}; use {either(known)}")
            choices = {str(choice): choice for choice in parameter.choices}
            values[parameter.name] = choices[word_among(str(value), parameter.name, choices)]
        return values

    def plan(self, /, **given: object) -> Plan:
        values = self.values(given)
        settings = [f"{name}={value}" for name, value in values.items()]
        named = " ".join([self.name, *settings])
        return replace(
            self.build(**values), title=self.title, preset=named, min_allocation=self.min_allocation
        )


def _tile(name: str, column: int, width: int, *live: Interval, rows: int = 128, **more: Any) -> Buffer:
    return Buffer(name, "accumulator", (rows, width), "f32", column=column, live=live, **more)


def _operand(
    name: str, column: int, width: int, *live: Interval, rows: int = 128, dtype: str = "bf16"
) -> Buffer:
    return Buffer(name, "a", (rows, width), dtype, column=column, live=live)


# Two query tiles run side by side, so each buffer of one is at some step live beside each of the other.
_PING_PONG = ("Q0·K, P1·V", "Q1·K, load S0", "load S1, store P0", "P0·V, store P1")
_S_LIVE = ((0, 1), (1, 2))
_P_LIVE = ((2, 3), (3, 0))


def _fa4_forward(head_dim: int, tile_n: int, stages: int) -> Plan:
    """The kernel puts O after two S tiles, even if it has one query tile."""
    buffers = []
    for stage in range(stages):
        buffers.append(_tile(f"S{stage}", stage * tile_n, tile_n, _S_LIVE[stage]))
        buffers.append(_operand(f"P{stage}", stage * tile_n + tile_n // 2, tile_n, _P_LIVE[stage]))
    if stages == 1:
        buffers.append(_tile("S1 (reserved)", tile_n, tile_n))
    buffers += [_tile(f"O{stage}", 2 * tile_n + stage * head_dim, head_dim) for stage in range(stages)]
    return Plan(tuple(buffers), steps=_PING_PONG if stages == 2 else ("Q0·K", "load S0", "store P0", "P0·V"))


def _fa4_backward_alone(head_dim: int) -> Plan:
    dp = 128 + head_dim
    buffers = (
        _tile("S", 0, 128, (0, 1)),
        _operand("P", 0, 128, (2, 5)),
        _tile("dV", 128, head_dim),
        _tile("dP", dp, 128, (4, 5)),
        _operand("dS", dp, 128, (6, 1)),
        _tile("dQ", dp, head_dim, (2, 3)),
        _tile("dK", dp + 128, head_dim),
    )
    steps = ("S", "dK, load S", "dQ, store P", "drain dQ", "dP", "dV, load dP", "store dS")
    return Plan(buffers, steps=steps)


_FA4_PAIRS = {
    128: Plan(
        (
            _tile("S", 0, 128, (0, 1), rows=256),
            _operand("P", 0, 128, (2, 4), rows=256),
            _tile("dV", 128, 128, rows=256),
            _tile("dP", 256, 128, (2, 3), rows=256),
            _operand("dS", 256, 128, (4, 1), rows=256),
            _tile("dQ", 64, 128, (3, 4)),
            _tile("dK", 384, 128, rows=256),
        ),
        steps=("S", "dK, load S", "dP, store P", "dQ, load dP", "dV, drain dQ, store dS"),
    ),
    192: Plan(
        (
            _tile("S", 320, 128, (0, 1), rows=256),
            _operand("P", 320, 128, (2, 5), rows=256),
            _tile("dV", 0, 128, rows=256),
            _tile("dP", 384, 128, (2, 3), rows=256),
            _operand("dS", 384, 128, (4, 4), rows=256),
            _tile("dQ", 416, 192, (6, 7)),
            _tile("dK", 128, 192, rows=256),
        ),
        steps=("S", "load S", "dP, store P", "load dP", "store dS, dK", "dV", "dQ", "drain dQ"),
    ),
}


def _fa4_backward(head_dim: int, cta_group: Value) -> Plan:
    pair = head_dim >= 128 if cta_group == "auto" else cta_group == 2
    if head_dim not in (_FA4_PAIRS if pair else (64, 128)):
        raise LayoutError(
            f"at head dimension {head_dim}, the kernel's column map is for cta_group {1 if pair else 2}"
        )
    if not pair:
        return _fa4_backward_alone(head_dim)
    plan = _FA4_PAIRS[head_dim]
    return plan.with_buffers([replace(buffer, cta_group=2) for buffer in plan.buffers])


def _cutlass_forward(head_dim: int, dtype: str) -> Plan:
    buffers = []
    for stage in range(2):
        after_load = _P_LIVE[stage]
        buffers.append(_tile(f"S{stage}", 128 * stage, 128, _S_LIVE[stage]))
        buffers.append(Buffer(f"V{stage}", "raw", (128, 2), "f32", column=128 * stage, live=(after_load,)))
        buffers.append(_operand(f"P{stage}", 128 * stage + 32, 128, after_load, dtype=dtype))
    buffers += [_tile(f"O{stage}", 256 + 128 * stage, head_dim) for stage in range(2)]
    return Plan(tuple(buffers), steps=_PING_PONG)


def _cutlass_backward(head_dim: int) -> Plan:
    dq = 2 * head_dim
    buffers = (
        _tile("dK", 0, head_dim),
        _tile("dV", head_dim, head_dim),
        _tile("dP", dq, 128, (3, 4)),
        _tile("dQ", dq, head_dim, (1, 2)),
        _tile("S", dq + 128, 128, (0, 1)),
        _operand("P", dq + 128, 128, (2, 4)),
    )
    return Plan(buffers, steps=("S", "dQ, load S", "dK, drain dQ, store P", "dP", "dV, load dP"))


def _mojo_attention(head_dim: int, tile_m: int, tile_n: int, stages: int) -> Plan:
    scores = [_tile(f"S{stage}", stage * tile_n, tile_n, rows=tile_m) for stage in range(stages)]
    buffers = (
        *(scores if stages > 1 else [_tile("S", 0, tile_n, (1, 3), rows=tile_m)]),
        _tile("O", stages * tile_n, head_dim, rows=tile_m),
        _operand("P", stages * tile_n + head_dim, tile_n, (0, 5), rows=tile_m),
    )
    return Plan(buffers, steps=("store P", "Q·K", "P·V", "load S", "softmax", "wait for P·V", "rescale O"))


def _turns(stages: int) -> tuple[str, ...]:
    if stages == 1:
        return ("fill acc0", "drain acc0")
    return tuple(f"fill acc{stage}, drain acc{(stage - 1) % stages}" for stage in range(stages))


def _gemm(tile_n: int, stages: int) -> Plan:
    return Plan(tuple(_tile(f"acc{j}", j * tile_n, tile_n) for j in range(stages)), steps=_turns(stages))


def _block_scaled_gemm(tile_n: int, stages: int, overlap: str) -> Plan:
    """Four k steps of block-16 fp4 take 16 scales for each row.

    The kernel calls its two overlapping accumulators one stage, so with them `stages` changes nothing.
    """
    rows_b = -(-tile_n // 128) * 128
    scale_columns = 16 + rows_b // 8
    shared = scale_columns if (overlap, tile_n) == ("yes", 256) else 0
    stages = 2 if shared else stages
    tiles = [
        _tile("acc0", 0, tile_n),
        _tile("acc1", tile_n - shared, tile_n, shares=("acc0",) if shared else ()),
    ]
    end = stages * tile_n - shared
    sfa = Buffer("SFA", "sfa", (128, 16), "ue4m3", column=end)
    sfb = Buffer("SFB", "sfb", (rows_b, 16), "ue4m3", column=end + 16)
    return Plan((*tiles[:stages], sfa, sfb), steps=_turns(stages))


def _head_dim(*choices: int) -> Parameter:
    return Parameter("head_dim", "Head dim", 128, choices, tunable=False)


_FA4 = "Dao-AILab/flash-attention 0251105"
_CUTLASS = "NVIDIA/cutlass 7107b05"
_KEYS = Parameter("tile_n", "Tile N (keys)", 128, (64, 96, 128, 192, 256))
_PRESETS = (
    Preset(
        "fa4-forward",
        "FlashAttention-4 forward",
        f"{_FA4}, flash_fwd_sm100.py",
        _fa4_forward,
        (_head_dim(64, 96, 128, 192, 256), _KEYS, Parameter("stages", "Stages (Q tiles)", 2, (1, 2))),
    ),
    Preset(
        "fa4-backward",
        "FlashAttention-4 backward",
        f"{_FA4}, flash_bwd_sm100.py",
        _fa4_backward,
        (_head_dim(64, 128, 192), Parameter("cta_group", "CTA group", "auto", ("auto", 1, 2))),
    ),
    Preset(
        "cutlass-fmha",
        "CUTLASS FMHA forward",
        f"{_CUTLASS}, examples/77_blackwell_fmha",
        _cutlass_forward,
        (_head_dim(32, 64, 128), Parameter("dtype", "Type of P", "bf16", ("bf16", "f16", "e4m3"), False)),
    ),
    Preset(
        "cutlass-fmha-backward",
        "CUTLASS FMHA backward",
        f"{_CUTLASS}, examples/77_blackwell_fmha",
        _cutlass_backward,
        (_head_dim(64, 128),),
    ),
    Preset(
        "mojo-attention",
        "Mojo attention",
        "modular/modular, mha_sm100.mojo",
        _mojo_attention,
        (
            _head_dim(64, 128, 256),
            Parameter("tile_m", "Tile M", 128, (64, 128)),
            _KEYS,
            Parameter("stages", "Stages of S", 1, (1, 2, 3, 4)),
        ),
    ),
    Preset(
        "gemm",
        "Double-buffered GEMM",
        f"{_CUTLASS}, dense_gemm_persistent.py",
        _gemm,
        (
            Parameter("tile_n", "Tile N", 192, (32, 64, 128, 192, 256)),
            Parameter("stages", "Stages", 2, (1, 2, 3, 4)),
        ),
        min_allocation=0,
    ),
    Preset(
        "block-scaled-gemm",
        "Block-scaled GEMM",
        f"{_CUTLASS}, dense_blockscaled_gemm_persistent.py",
        _block_scaled_gemm,
        (
            Parameter("tile_n", "Tile N", 256, (64, 128, 192, 256)),
            Parameter("stages", "Stages", 2, (1, 2)),
            Parameter("overlap", "Overlap at N = 256", "yes", ("yes", "no")),
        ),
    ),
)
PRESETS = {preset.name: preset for preset in _PRESETS}


def find_preset(name: str) -> Preset:
    return PRESETS[word_among(name, "a preset", PRESETS)]


def origin_of(plan: Plan) -> tuple[Preset, dict[str, Value]] | None:
    """The preset and values that a plan names, if they still give its buffers."""
    name, *settings = plan.preset.split() or [""]
    try:
        preset = find_preset(name)
        values = preset.values(dict(setting.partition("=")[::2] for setting in settings))
        return (preset, values) if preset.plan(**values).buffers == plan.buffers else None
    except LayoutError:
        return None


def neighbours(plan: Plan) -> Iterator[tuple[dict[str, Value], Plan]]:
    """A preset's plan with other values of its tunable parameters, the smallest changes first."""
    if (origin := origin_of(plan)) is None:
        return
    preset, now = origin
    tunable = {parameter.name: parameter.choices for parameter in preset.parameters if parameter.tunable}
    settings = (dict(zip(tunable, chosen, strict=True)) for chosen in product(*tunable.values()))
    changes = [{name: value for name, value in setting.items() if value != now[name]} for setting in settings]

    def size(change: dict[str, Value]) -> tuple[int, int]:
        moves = (
            tunable[name].index(value) - tunable[name].index(now[name]) for name, value in change.items()
        )
        return len(change), sum(map(abs, moves))

    for change in sorted(filter(None, changes), key=size):
        with suppress(LayoutError):
            yield change, replace(preset.plan(**now | change), arch=plan.arch)
