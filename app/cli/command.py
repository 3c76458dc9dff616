"""Commands whose --help has sections, and which refuse an option that would have no effect."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import click
from click.core import ParameterSource

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import all_of


class Option(click.Option):
    """An option that --help lists under a heading."""

    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


def section_of(parameter: click.Parameter) -> str:
    return parameter.section if isinstance(parameter, Option) else "Options"


def long_flag(parameter: click.Parameter) -> str:
    return max(parameter.opts, key=len)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict[str, list[tuple[str, str]]](list, Options=[])
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[section_of(parameter)].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click keeps the last of a repeated option. `X --operand A Y --operand B` would then be B twice."""
        _, _, order = self.make_parser(ctx).parse_args([*args])
        for option, count in Counter(order).items():
            if count > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                flag = long_flag(option)
                narrower = [other for other in map(long_flag, self.params) if other[2:].endswith(flag[1:])]
                advice = f", or use {all_of(narrower)}" if narrower else ""
                raise click.UsageError(f"{flag} is given {count} times; give it once{advice}", ctx)
        return super().parse_args(ctx, args)


def refuse(names: Collection[str | None], why: str) -> None:
    """Raise if the user gave one of these options, which would have no effect. `why` follows its flag."""
    ctx = click.get_current_context()
    for parameter in ctx.command.params:
        given = ctx.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        if given and parameter.name in names and ctx.params[parameter.name or ""] != ():
            flags = [long_flag(parameter), *parameter.secondary_opts]
            name = "/".join(flags) if isinstance(parameter, click.Option) else parameter.human_readable_name
            raise LayoutError(f"{name} {why}")
