"""What a back end gives, and how it fails."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from ...core.installing import EXTRAS, pip_command
from ..probe import BlockLaunch, Launch, Words

_LOG_CHARACTERS = 400


class Unavailable(Exception):
    """No usable GPU or compiler. The message says which part is missing."""


class BuildError(Exception):
    """The compiler refused a kernel."""


class MissingBuiltin(BuildError):
    """The compiler is older than the instruction."""


class Fault(Exception):
    """The runtime returned an error. Later calls in this process may fail too, so it must be replaced."""


class Built(NamedTuple):
    image: bytes
    assembly: str


class Compiler(Protocol):
    """`build` may be called from several threads at once."""

    name: str
    release: tuple[int, ...]

    def build(self, text: str, lanes: int) -> Built: ...


class Device(Protocol):
    def run(self, image: bytes, entry: str, launch: Launch) -> Words: ...

    def run_block(self, launch: BlockLaunch) -> Words: ...


def checked(answer: tuple[Any, ...]) -> Any:
    """What a call of either vendor's bindings returned after its status."""
    status, *values = answer
    if int(status):
        raise Fault(status.name)
    return values[0] if len(values) == 1 else values


def install(extra: str) -> str:
    return pip_command("install", *EXTRAS[extra])


def first_errors(log: str) -> str:
    """The start of a compiler's log. Warnings are turned off, so the errors come first."""
    return " ".join(log.strip("\0").split())[:_LOG_CHARACTERS]
