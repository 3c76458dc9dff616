"""The kernels that are templates. The compiler's listing has only their instances."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from ..symbols import split_list
from .host_code import NOT_CODE

_LINE_MARKER = re.compile(r'^# \d+ "([^"]*)".*', re.MULTILINE)
_PART = re.compile(
    r"\bnamespace\s+(?P<namespace>[\w:]+)\s*\{|[{}]"
    r"|\btemplate\s*<(?P<parameters>[^;{}]*?)>(?=[^;{}<>]*?(?:__global__|\(\s*global\s*\))(?P<rest>[^;{}]*))"
)
_NAME = re.compile(r"\b(?!__\w+__\b)(\w+)\s*\(")
_ATTRIBUTE = re.compile(r"\b__\w+__\s*\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)")


class Template(NamedTuple):
    name: str  # With its namespace.
    parameters: tuple[str, ...]  # As they are declared.

    @property
    def required(self) -> list[str]:
        """The names of the parameters that have no default."""
        return [re.findall(r"\w+", one)[-1] for one in self.parameters if "=" not in one]

    @property
    def choice(self) -> str:
        """What to type, but for the values."""
        return f"{self.name}<{', '.join(self.required)}>" if self.required else self.name

    def __str__(self) -> str:
        declared = ", ".join(one for one in self.parameters if "=" not in one)
        return f"{self.choice}  with values for {declared}" if declared else self.choice


def kernel_templates(preprocessed: str, is_own: Callable[[str], bool]) -> list[Template]:
    """Those in the files that `is_own` accepts."""
    _, *parts = _LINE_MARKER.split(preprocessed)
    own = set(filter(is_own, set(parts[::2])))
    code = "".join(text for file, text in zip(parts[::2], parts[1::2], strict=True) if file in own)
    found: dict[str, Template] = {}
    scopes: list[str] = []
    for part in _PART.finditer(NOT_CODE.sub(" ", code)):
        if part["parameters"] is None:
            scopes = scopes[:-1] if part[0] == "}" else [*scopes, part["namespace"]]
        elif part["parameters"].strip() and (named := _NAME.search(_ATTRIBUTE.sub(" ", part["rest"]))):
            name = "::".join([*filter(None, scopes), named[1]])
            listed = split_list(" ".join(part["parameters"].split()))
            # Only a template's first declaration has its defaults.
            found.setdefault(name, Template(name, tuple(one for one in listed if re.search(r"\w", one))))
    return list(found.values())
