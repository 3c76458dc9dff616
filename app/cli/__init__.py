"""The command line. Each command's module is imported only when it is run."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import sys
from typing import Any

import click

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import nearest_names, quoted
from .output import BAD_INPUT, INTERRUPTED, PIPE_CLOSED, fail, missing_flags

_COMMANDS = (
    *(
        "serve",
        "check",
        "show",
        "who",
        "scan",
        "list",
        "gemm",
        "banks",
        "tmem",
        "compare",
        "convert",
        "algebra",
    ),
    *("confirm", "export", "figures", "lesson", "workshop", "room"),
)
_EPILOG = """\b
For a start:
  tilescope check gemm.cu
  tilescope who v_mfma_f32_32x32x8_f16 17,5
  tilescope scan my_policy.hpp

Exit status: 0 fine, 1 a check failed, 2 bad input, 3 no usable GPU.
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            near = "".join(f"; did you mean {name}?" for name in nearest_names(cmd_name, _COMMANDS))
            raise click.UsageError(f"there is no command {quoted(cmd_name)}{near}", ctx)
        command: click.Command = importlib.import_module(f"{__name__}.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Click would exit with 1 for several of these, which here means that a check failed."""
        _tune_gc()
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="replace")  # Not every terminal has '×'.
        try:
            return super().invoke(ctx)
        except LayoutError as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "")
            fail(f"{error}{missing_flags(error, command)}", BAD_INPUT)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            problem, path = error.format_message(), (error.ctx or ctx).command_path
            fail(f"{problem[:1].lower()}{problem[1:]}\n  See '{path} --help'.", BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _drop_output()
            ctx.exit(PIPE_CLOSED)
        except OSError as error:  # Such as a full disk behind standard output.
            _drop_output()
            fail(str(error), BAD_INPUT)


def _tune_gc() -> None:
    """Most of a short command is imports, whose objects the collector would only walk again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _drop_output() -> None:
    """Discard standard output, or Python would try to flush it on exit and print an error."""
    if (stream := sys.__stdout__) and sys.stdout is stream:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EPILOG)
@click.version_option(package_name="tilescope")
def main() -> None:
    """See which GPU thread and register holds which element of a tile."""
