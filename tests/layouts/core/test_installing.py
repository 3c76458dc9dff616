"""What is said of missing packages, and of libraries that do not fit the machine."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support.probing import HERE, NO_CARDS, confirm
from support.programs import program

from tilescope.layouts.core import installing
from tilescope.layouts.probes.backends.base import Unavailable
from tilescope.layouts.probes.backends.cuda import Nvrtc

ROOT = Path(__file__).parents[3]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# An installer and then our bare name, or our name with an extra. `tilescope @ git+...` asks no index.
BY_NAME = re.compile(
    r"\b(?:(?:pip3?|pipx|uv|tool|conda|poetry) (?:install|add|run)|uvx)(?: +-\S+)* +['\"]?tilescope(?![\w/.-])(?!\S* @)"
    r"|\btilescope\[[^\]]*\](?! @)"
)


@pytest.mark.parametrize(
    ("text", "by_name"),
    [
        ("pip install 'tilescope[hip]'", True),
        ("pip install -U tilescope", True),
        ('f"tilescope[{extra}]"', True),
        ("uvx tilescope serve", True),
        ("pip install '.[cuda]'", False),
        ("pip install ./tilescope", False),
        ("pip install 'tilescope[hip] @ git+file:///src'", False),
    ],
)
def test_the_search_knows_an_install_by_name(text, by_name):
    assert bool(BY_NAME.search(text)) == by_name


def test_nothing_tells_anyone_to_install_tilescope_by_name():
    """No package index has it, so that would install a stranger's package."""
    inside = (path for folder in ("app", "layouts", "static", "docs") for path in (ROOT / folder).rglob("*"))
    files = [path for path in (*ROOT.iterdir(), *inside) if path.is_file() and path.suffix != ".pyc"]
    assert len(files) > 300
    assert not [path for path in files if BY_NAME.search(path.read_text("utf-8", "replace"))]


def test_the_commands_name_the_projects_own_requirements():
    extras = {name: tuple(listed) for name, listed in PROJECT["optional-dependencies"].items()}
    assert {name: extras[name] for name in installing.EXTRAS} == installing.EXTRAS
    assert {*installing.ALGEBRA, *installing.TYPESETTING} <= set(PROJECT["dependencies"])


def test_a_shell_runs_the_command_with_this_interpreter(tmp_path):
    command = installing.pip_command("install", "--dry-run", "--no-index", *installing.ALGEBRA)
    done = subprocess.run(
        command, shell=True, capture_output=True, text=True, env={}, cwd=tmp_path, check=True
    )
    assert "already satisfied: tensor-layouts" in done.stdout
    assert sys.prefix in done.stdout


def test_an_environment_without_pip_gets_uvs_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    monkeypatch.setattr(sys, "executable", "/my env/bin/python")
    assert installing.pip_command("install", "a<2") == "uv pip install --python '/my env/bin/python' 'a<2'"


@pytest.mark.parametrize(
    ("library", "arguments"),
    [("libcuda.so.1", ()), ("libamdhip64.so", ()), ("libhiprtc.so", ("--compile-only", "--arch", "gfx942"))],
)
def test_a_library_that_is_there_but_does_not_load_keeps_the_loaders_words(tmp_path, library, arguments):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / library).write_text("cut short")
    places = {"ROCM_PATH": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path / "lib"), "PATH": ""}
    done = confirm(*arguments, **places, **NO_CARDS)
    assert done.returncode == 3
    assert f"{library}: file too short)" in done.stderr


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    command = [program("gcc"), "-shared", "-fPIC", "-o", folder / "libcuda.so.1", HERE / "stand_in_cuda.c"]
    subprocess.run(command, check=True)
    return {"LD_LIBRARY_PATH": str(folder), "HIP_VISIBLE_DEVICES": "-1"}


@pytest.mark.compiler
def test_a_driver_older_than_nvrtc_is_refused_before_any_probe(driver):
    done = confirm("--json", STAND_IN_CUDA="12040", **driver)
    assert (done.returncode, done.stdout) == (3, "")
    assert "the driver is for CUDA 12.4, and cannot load what NVRTC 13." in done.stderr
    assert shlex.join(installing.EXTRAS["cuda12"]) in done.stderr
    assert "CUDA 12 or later" in confirm(STAND_IN_CUDA="11080", **driver).stderr


@pytest.mark.compiler
@pytest.mark.parametrize("version", ["13000", "14010"])
def test_a_driver_of_nvrtcs_major_release_or_a_later_one_will_do(driver, version):
    assert "0: Stand-in (sm_90)" in confirm("--cards", STAND_IN_CUDA=version, **driver).stdout


@pytest.mark.parametrize(("target", "extra"), [("sm_70", "cuda12"), ("sm_990a", "cuda")])
def test_a_target_that_this_nvrtc_lacks_names_the_packages_that_have_it(target, extra):
    with pytest.raises(Unavailable, match=re.escape(shlex.join(installing.EXTRAS[extra]))):
        Nvrtc(target)
