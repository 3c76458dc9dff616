"""Folders, and the includes that are followed inside them."""

import json
import os

import pytest
from support.terminal import run

import tilescope as ts
from tilescope.layouts.notations.folders import wanted_from


def encoding(name, values):
    return (
        f"using {name} = tile_distribution_encoding<sequence<>, tuple<sequence<64>, sequence<{values}>>, "
        "tuple<sequence<1>>, tuple<sequence<0>>, sequence<2>, sequence<0>>;\n"
    )


FILES = {
    "include/ops/gemm/policy.hpp": '#include "sizes.hpp"\n#include "ops/common.hpp"\n' + encoding("Load", "WIDE * kRun"),
    "include/ops/gemm/sizes.hpp": '#include "sizes.hpp"\n#define WIDE 2\n',
    "include/ops/norm/policy.hpp": '#include "sizes.hpp"\n' + encoding("Row", "WIDE"),
    "include/ops/norm/sizes.hpp": "#define WIDE 16\n",
    "include/ops/common.hpp": "constexpr int kRun = 4;\n" + encoding("Common", 1),
    "pipeline.hpp": '#include <vector>\n#include "ck_tile/core.hpp"\n#include "timer.hpp"\n'
    '#include "ops/gemm/policy.hpp"\nstruct Pipeline {};\n',
}  # fmt: skip


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (
        FILES | {"include/.git/old.hpp": encoding("Old", 1), "include/blob.h": "\0\1\0\0\0"}
    ).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)


def shapes(*arguments):
    return {
        one["name"]: one["shape"] for one in json.loads(run("scan", "--json", *arguments).stdout)["layouts"]
    }


def test_each_file_of_a_folder_is_read_with_its_own_includes():
    assert shapes("include") == {"Load": [64, 8], "Row": [64, 16], "Common": [64, 1], "not read": None}


def test_with_a_folder_only_what_is_included_is_read_and_the_files_own_layout_is_meant():
    assert shapes("pipeline.hpp", "--with", "include") == {"Load": [64, 8], "Common": [64, 1]}
    shown = run("show", "include/ops/gemm/policy.hpp", "--with", "include", "--json")
    assert json.loads(shown.stdout)["shape"] == [64, 8]


def test_nothing_outside_the_folder_is_read():
    scanned = json.loads(run("scan", "--json", "include/ops/gemm").stdout)
    assert [one["needs"] for one in scanned["layouts"]] == [["kRun"]]


def test_a_header_with_no_layout_says_which_include_to_add():
    assert "add ops/gemm/policy.hpp, which it includes" in run("scan", "pipeline.hpp").stderr
    with pytest.raises(ts.LayoutError, match=r"found no layout; add ops/gemm/policy\.hpp, which"):
        ts.parse(FILES["pipeline.hpp"])


def test_a_dropped_folder_gives_the_open_text_its_headers_or_else_its_own_layouts():
    folder = {name.removeprefix("include/"): text for name, text in FILES.items() if "/" in name}
    headers = wanted_from(folder, {"": FILES["pipeline.hpp"]})
    assert list(headers) == ["ops/gemm/sizes.hpp", "ops/common.hpp", "ops/gemm/policy.hpp"]
    assert set(wanted_from(folder, {})) == set(folder)


MANY = "".join(encoding(f"Tile{n}", f"{n} * WIDE" if n == 40 else n) for n in range(1, 41))


@pytest.mark.parametrize("cores", [1, 4])
def test_a_scan_that_is_shared_among_cores_keeps_its_order_and_knows_which_names_were_used(
    cores, monkeypatch, tmp_path
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
    (tmp_path / "many").mkdir()
    (tmp_path / "all.hpp").write_text(MANY)
    for number, line in enumerate(MANY.splitlines()):
        (tmp_path / f"many/{number:02}.hpp").write_text(line)
    for path in ("all.hpp", "many"):
        report = json.loads(run("scan", "--json", path, "-D", "WIDE=2", "-D", "unrelated=1").stdout)
        assert [one["shape"] for one in report["layouts"]] == [[64, n] for n in (*range(1, 40), 80)]
        assert report["warnings"] == ["Nothing here depends on the value given for 'unrelated'."]


def test_every_memory_of_a_long_text_gets_its_shape():
    descriptors = "".join(
        f"constexpr auto lds{n} = make_naive_tensor_descriptor_packed(make_tuple(number<{n}>{{}}, number<8>{{}}));\n"
        for n in range(1, 31)
    )
    text = f"// {'long ' * 60_000}\n{encoding('Load', 8)}{descriptors}"
    assert [entry.shape for entry in ts.scan(text, memories=True)[1:]] == [(n, 8) for n in range(1, 31)]


def test_a_call_operator_is_picked_by_the_name_that_scan_gives_it():
    text = "".join(
        f"struct Pipeline{n} {{ auto operator()() {{ {encoding('E', n)} return make_static_tile_distribution(E{{}}); }} }};"
        for n in (2, 4)
    )
    assert ts.parse(text, pick="Pipeline4::operator()").shape == (64, 4)
    assert not any(entry.problem for entry in ts.scan(text, derived=True))
