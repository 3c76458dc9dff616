"""Every reference file says where it came from, and how to make it again."""

import json
import re

import pytest
from support import ROOT

FOLDER = ROOT / "tests" / "reference"
FILES = sorted(path for path in FOLDER.glob("*.*") if path.suffix not in (".py", ".md"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_reference_file_says_how_to_make_it_again(path):
    if path.suffix != ".json":
        assert f"`{path.name}`" in (FOLDER / "README.md").read_text()
        return
    content = json.loads(path.read_text())
    assert content["remake"] and content["sources"] and content["cases"]
    for script in re.findall(r"tests/reference/\w+\.py", " ".join(content["remake"])):
        assert (ROOT / script).is_file()
