"""The command line, run in this process."""

from click.testing import CliRunner

from tilescope.app.cli import main


def run(*arguments, **options):
    """An exception that the command lets out fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
