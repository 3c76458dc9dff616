"""See which GPU thread and register holds which element of a tile.

Each name is imported when it is first used, so that a command pays only for what it runs.
"""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from tilescope.app.figures.export import save as export
    from tilescope.layouts.analysis.addressed import wavefronts
    from tilescope.layouts.analysis.check.entry import check
    from tilescope.layouts.analysis.check.of_command import check_command
    from tilescope.layouts.analysis.comparison import compare
    from tilescope.layouts.analysis.conflicts import conflicts
    from tilescope.layouts.analysis.solver.search import solve
    from tilescope.layouts.analysis.tmem.planner import tmem_plan
    from tilescope.layouts.core.errors import LayoutError, MissingSymbols
    from tilescope.layouts.core.layout import Layout
    from tilescope.layouts.core.memory import Memory
    from tilescope.layouts.hardware.tmem.placing import tmem_cells
    from tilescope.layouts.notations.memory.reading import parse_memory
    from tilescope.layouts.notations.mojo.accumulator import accumulator_ts
    from tilescope.layouts.notations.reading import parse, scan

__all__ = [
    "Layout",
    "LayoutError",
    "Memory",
    "MissingSymbols",
    "accumulator_ts",
    "check",
    "check_command",
    "compare",
    "conflicts",
    "export",
    "parse",
    "parse_memory",
    "scan",
    "solve",
    "tmem_cells",
    "tmem_plan",
    "wavefronts",
]

_HOMES = {
    "Layout": "layouts.core.layout",
    "LayoutError": "layouts.core.errors",
    "Memory": "layouts.core.memory",
    "MissingSymbols": "layouts.core.errors",
    "accumulator_ts": "layouts.notations.mojo.accumulator",
    "check": "layouts.analysis.check.entry",
    "check_command": "layouts.analysis.check.of_command",
    "compare": "layouts.analysis.comparison",
    "conflicts": "layouts.analysis.conflicts",
    "export": "app.figures.export",
    "parse": "layouts.notations.reading",
    "parse_memory": "layouts.notations.memory.reading",
    "scan": "layouts.notations.reading",
    "solve": "layouts.analysis.solver.search",
    "tmem_cells": "layouts.hardware.tmem.placing",
    "tmem_plan": "layouts.analysis.tmem.planner",
    "wavefronts": "layouts.analysis.addressed",
}


def _load(module: str, name: str) -> _typing.Any:
    return getattr(_importlib.import_module(f"tilescope.{module}"), name)


if not _typing.TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'tilescope' has no attribute '{name}'")
        return globals().setdefault(name, _load(_HOMES[name], "save" if name == "export" else name))


def __dir__() -> list[str]:
    return __all__
