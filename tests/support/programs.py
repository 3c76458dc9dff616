"""The compilers and other programs that tests marked `compiler` run."""

import shutil

import pytest


def program(*names):
    """The first of these programs on PATH. Without one the test is skipped, which fails under CI."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")
