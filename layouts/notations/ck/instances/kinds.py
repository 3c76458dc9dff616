"""The template parameters of each device GEMM, and the names that its GetTypeString prints."""

from __future__ import annotations

import re
from typing import NamedTuple

_LAYOUTS = "ALayout BLayout CLayout"
_TYPES = "ADataType BDataType CDataType AccDataType"
_OPERATIONS = "AElementOp BElementOp CElementOp"
_BLOCK = "BlockSize MPerBlock NPerBlock"
_XDL = "MPerXDL NPerXDL MXdlPerWave NXdlPerWave"
_WMMA = "MPerWmma NPerWmma MRepeat NRepeat"
_COPY = (
    "{0}BlockTransferThreadClusterLengths {0}BlockTransferThreadClusterArrangeOrder "
    "{0}BlockTransferSrcAccessOrder {0}BlockTransferSrcVectorDim {0}BlockTransferSrcScalarPerVector "
    "{0}BlockTransferDstScalarPerVector {0}BlockLdsExtra{1}"
)
_COPIES = f"{_COPY.format('A', 'M')} {_COPY.format('B', 'N')}"
_SHUFFLE = "CShuffleMPerShuffle CShuffleNPerShuffle CShuffleClusterLengths CShuffleScalarPerVector"
_HEAD = f"{_LAYOUTS} {_TYPES} CShuffleDataType {_OPERATIONS} GemmSpec"
_V3_TAIL = "BlkGemmPipeSched BlkGemmPipelineVer ComputeTypeA ComputeTypeB PermuteA PermuteB"
_PLAIN_XDL = f"{_BLOCK} K0PerBlock K1 {_XDL} {_COPIES} CVectorDim CScalarPerVector"
_PLAIN_TAIL = "NumPrefetch LoopSched PipelineVer"


class Kind(NamedTuple):
    required: str
    optional: str
    printed: str = ""  # The numbers between the angles of its printed name.

    @property
    def parameters(self) -> list[str]:
        return f"{self.required} {self.optional}".split()

    @property
    def is_wmma(self) -> bool:
        return "MPerWmma" in self.required

    @property
    def swizzles(self) -> bool:
        """Whether its LDS has an XOR where it has no padding."""
        return "BlkGemmPipelineVer" in self.optional


_XDL_V3 = f"{_HEAD} {_BLOCK} KPerBlock AK1 BK1 {_XDL} {_COPIES} {_SHUFFLE}"
KINDS = {
    "DeviceGemm_Xdl_CShuffle": Kind(
        f"{_HEAD} NumPrefetch {_BLOCK} KPerBlock AK1 BK1 {_XDL} {_COPIES} {_SHUFFLE}",
        "LoopSched PipelineVer ComputeTypeA ComputeTypeB",
        f"{_BLOCK} KPerBlock AK1 BK1 {_XDL}",
    ),
    "DeviceGemm_Xdl_CShuffleV3": Kind(_XDL_V3, _V3_TAIL),
    # The name that DeviceGemm_Xdl_CShuffleV3 prints. It gives KPack, and not the AK1 and BK1 behind it.
    "DeviceGemmXdlUniversal": Kind(_XDL_V3, f"{_V3_TAIL} KPack"),
    "DeviceGemmXdl": Kind(
        f"{_TYPES} {_LAYOUTS} {_OPERATIONS} GemmSpec {_PLAIN_XDL}",
        _PLAIN_TAIL,
        f"{_BLOCK} K0PerBlock K1 {_XDL} ABlockTransferSrcScalarPerVector ABlockTransferDstScalarPerVector "
        "BBlockTransferSrcScalarPerVector BBlockTransferDstScalarPerVector",
    ),
    "DeviceBatchedGemmXdl": Kind(
        f"{_TYPES} {_LAYOUTS} {_OPERATIONS} {_PLAIN_XDL}", _PLAIN_TAIL, f"{_BLOCK} K0PerBlock K1 {_XDL}"
    ),
    "DeviceGemmWmma_CShuffle": Kind(
        f"{_HEAD} NumPrefetch {_BLOCK} KPerBlock K1 {_WMMA} {_COPIES} {_SHUFFLE}",
        "LoopSched PipelineVer AEnableLds BEnableLds",
        f"{_BLOCK} KPerBlock K1 {_WMMA}",
    ),
    "DeviceGemm_Wmma_CShuffleV3": Kind(
        f"{_HEAD} {_BLOCK} KPerBlock AK1 BK1 {_WMMA} {_COPIES} {_SHUFFLE}", _V3_TAIL
    ),
}
NAMES = "|".join(KINDS)
# It starts with the word that all the names start with, so that a long text is searched quickly.
INSTANCE = re.compile(rf"Device(?<!\wDevice)(?:{NAMES.replace('Device', '')})\s*<")

_PRINTED = re.compile(
    rf"\b(?P<name>{NAMES})<(?:(?P<spec>[A-Za-z]+), *)?"
    r"(?:(?P<numbers>\d{1,9}(?:, *\d{1,9}){3,15}),? *|(?P<layouts>[RC]{3}))>(?P<rest>[^\n]*)"
)
_LABELS = {
    "BlkSize": "BlockSize",
    "BlkTile": "MPerBlock NPerBlock KPerBlock",
    "BlkGemmPipelineVersion": "BlkGemmPipelineVer",
    "Kpack": "KPack",
    "AEnableLds": "AEnableLds",
    "BEnableLds": "BEnableLds",
}
_LABELLED = re.compile(r"(\w+): *(\w+)")


def rewrite(text: str) -> str:
    """Instance lines as C++ that stands alone. Each keeps its line.

    A profiler's name becomes an instance line too, in which what it leaves out is a name to ask for.
    """
    if not INSTANCE.search(text):
        return text
    if not _PRINTED.search(text):
        return re.sub(r"\bS\s*<", "Sequence<", text)
    lines = (_PRINTED.search(line) for line in text.split("\n"))
    first: dict[str, int] = {}
    written = [_from_printed(found) if found else "" for found in lines]
    return "\n".join(line if first.setdefault(line, at) == at else "" for at, line in enumerate(written))


def _from_printed(found: re.Match[str]) -> str:
    kind = KINDS[found["name"]]
    given = dict.fromkeys([*_TYPES.split(), "ComputeTypeA", "ComputeTypeB"], "DataType")
    given.update(zip(kind.printed.split(), re.findall(r"\d+", found["numbers"] or ""), strict=False))
    given["GemmSpec"] = found["spec"] or "GemmSpec"
    letters = ({"R": "RowMajor", "C": "ColumnMajor"}[letter] for letter in found["layouts"] or "")
    given.update(zip(_LAYOUTS.split(), letters, strict=False))
    waves = (_WMMA if kind.is_wmma else _XDL).split()
    labels = _LABELS | {"WaveTile": " ".join(waves[:2]), "WaveMap": " ".join(waves[2:])}
    for label, value in _LABELLED.findall(found["rest"]):
        given.update(zip(labels.get(label, "").split(), value.split("x"), strict=False))
    return f"{found['name']}<{', '.join(given.get(name, name) for name in kind.parameters)}>;"
