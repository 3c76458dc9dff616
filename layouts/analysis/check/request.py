"""The arguments of `check`, read once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...core.errors import LayoutError, Need
from ...core.wording import shape_text
from ...hardware.arch import Arch
from ...tracing.launch import Arguments, Dims, Launch, Parameter, bind, read_block


class NotAllowed(LayoutError):
    """The text is source, and this caller may not start a compiler."""


@dataclass(frozen=True, kw_only=True)
class CheckRequest:
    files: Mapping[str, str]  # The first has the kernel.
    kernel: str | None = None
    block: Dims | None = None
    args: Arguments = None
    arch: Arch | None = None
    usual_arch: Arch | None = None  # What source is compiled for if `arch` does not say.
    define: Mapping[str, str] = field(default_factory=dict)
    include: Sequence[str] = ()
    grid: Dims | None = None
    index: Dims = (0, 0, 0)
    defaults: Mapping[str, float] = field(default_factory=dict)  # For the arguments that `args` lacks.
    may_compile: bool = True  # Compilers read files. Without them, PTX's counts may be an upper bound.

    @property
    def name(self) -> str:
        return next(iter(self.files))

    @property
    def text(self) -> str:
        return self.files[self.name]

    @property
    def has_launch(self) -> bool:
        """Whether any part of a launch is given."""
        return bool(self.block or self.args or self.grid or any(self.index))

    def launch(
        self, parameters: Sequence[Parameter], required: Sequence[int] = (), most: Sequence[int] = ()
    ) -> Launch:
        """`required` is the block that the kernel demands, and `most` the largest that it allows."""
        demanded = read_block(required) if required else None
        if self.block and demanded and self.block != demanded:
            raise LayoutError(
                f"the kernel runs only in a block of {shape_text(required)}; leave the block out"
            )
        block = self.block or demanded
        example = shape_text(length for length in most if length > 1) or "32x8"
        why = f"its threads, at most {example}" if most else f"its threads, such as {example}"
        launch = Launch(block or (1, 1, 1), self.index, self.grid)
        if self.grid and any(at >= length for at, length in zip(self.index, self.grid, strict=True)):
            raise LayoutError(f"a grid of {shape_text(self.grid)} has no block {self.index}")
        if most and launch.threads > (limit := Launch(read_block(most)).threads):
            raise LayoutError(f"the kernel allows at most {limit} threads in a block, not {launch.threads}")
        needs = [] if block else [Need("block", options=(example,) if most else (), why=why)]
        bind(launch, parameters, self.args, self.defaults, needs)
        return launch
