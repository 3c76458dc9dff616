"""The compilers and other programs that some tests run."""

import os
import shutil

import pytest


def program(*names):
    """The first of these programs on PATH. Without one the test is skipped, except under CI, where it fails."""
    for path in filter(None, map(shutil.which, names)):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
