"""A defined name that has no effect is never passed over: it is an error if misspelt, and else a warning."""

import json
import pickle

import pytest
from support.terminal import run
from support.visiting import Visitor

import tilescope as ts
from tilescope.layouts.core.names import MisspeltName, judge_names, mentioned
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.reading import read


def ck(name):
    """64 threads, each with `name` values, which is 8 unless defined."""
    return f"""constexpr int {name} = 8; // k1 in a comment is no name.
    using E = tile_distribution_encoding<sequence<>, tuple<sequence<64>, sequence<{name}>>,
        tuple<sequence<1>>, tuple<sequence<0>>, sequence<2>, sequence<0>>;"""


GLUON = "K1 = 8\nlayout = gl.BlockedLayout([1, K1], [32, 1], [1, 1], [1, 0])"
CUTE = "constexpr int K1 = 8; auto a = make_layout(make_shape(Int<32>{}, Int<K1>{}));"
FORMULA = "int K1 = 8; int offset = row * (64 + K1) + col;"
MOJO = "alias K1 = 64\nSM100TensorAccumulatorTS[DType.bfloat16, DType.float32, 128, K1, 128, K1, 64, 128]"


@pytest.mark.parametrize("name", ["k1", "K2", "K", "K11", "1K", "KK1"])
def test_a_name_that_differs_by_case_or_one_edit_is_an_error(name):
    with pytest.raises(MisspeltName, match="did you mean K1") as caught:
        judge_names([name], ["K1", "rows"], [])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_names_that_were_used_asked_for_or_are_in_the_text_are_no_error():
    assert judge_names(["K2"], ["K1"], ["K2"]) == judge_names(["K2"], ["K1"], [], ["K2"]) == ()
    assert judge_names(["typename P :: kM"], ["kN"], ["P::kM"]) == ()
    assert "'K2' and 'Stages'" in judge_names(["K2", "Stages"], ["K1", "K2"], [])[0]
    with pytest.raises(MisspeltName, match="did you mean Problem::kM"):
        judge_names(["Problem::km"], ["Problem", "kM", "kn"], [])


@pytest.mark.parametrize(
    "call",
    [
        lambda define: ts.parse(ck("K1"), define=define),
        lambda define: ts.parse(GLUON, define=define, shape="32x8"),
        lambda define: ts.parse(MOJO, define=define),
        lambda define: ts.parse_memory(CUTE, define=define),
        lambda define: ts.parse_memory(FORMULA, define=define, shape="8x64"),
    ],
)
def test_the_library_refuses_a_misspelt_name_and_warns_of_an_unused_one(call):
    with pytest.raises(ts.LayoutError, match="did you mean K1"):
        call({"k1": 32})
    assert not any("depends on" in warning for warning in call({"K1": 32}).warnings)
    assert "Nothing here depends on the value given for 'Stages'." in call({"Stages": 2}).warnings


def test_scan_judges_names_by_all_its_layouts():
    with pytest.raises(MisspeltName):
        ts.scan(ck("K1"), define={"k1": 4})
    with pytest.warns(UserWarning, match="Stages"):
        assert ts.scan(ck("K1"), define={"K1": 4, "Stages": 2})[0].shape == (64, 4)


@pytest.mark.parametrize(
    "words",
    [
        ("show", ck("K1")),
        ("who", ck("K1"), "0,0"),
        ("scan", ck("K1")),
        ("convert", ck("K1"), "--to", "cute"),
        ("convert", CUTE, "--memory", "--to", "c"),
        ("algebra", CUTE),
        ("confirm", "--list", "--arch=gfx942", "--layout", ck("K1")),
        ("compare", ck("K1"), ck("K1")),
        ("banks", "--read", ck("K1"), "--dtype", "f16"),
        ("banks", "--addresses", "int K1 = 8; int at = lane * K1;", "--lane-bytes=4", "--arch=sm_90"),
    ],
    ids=lambda words: words[0],
)
def test_commands_give_no_answer_for_a_misspelt_name(words):
    refused = run(*words, "-D", "k1=4")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "did you mean K1?" in refused.stderr
    assert "depends on" not in run(*words, "-D", "K1=4").stderr
    assert run(*words, "-D", "Stages=2").stderr.count("given for 'Stages'") == 1
    assert "'Stages'" in json.loads(run(*words, "-D", "Stages=2", "--json").stdout)["warnings"][-1]


@pytest.mark.parametrize(
    "words",
    [
        ("compare", ck("K1"), ck("K2")),
        ("banks", "--write", ck("K1"), "--read", ck("K2"), "--dtype", "f16"),
    ],
    ids=lambda words: words[0],
)
def test_one_list_of_names_serves_all_of_a_commands_texts(words):
    result = run(*words, "-D", "K1=4", "-D", "K2=4")
    assert result.exit_code == 0
    assert "depends on" not in result.stderr


def test_a_manifests_default_names_serve_all_its_figures(tmp_path):
    def build(define):
        figures = (f"[[figure]]\noutput = '{name}.svg'\nlayout = '''{ck(name)}'''\n" for name in ("K1", "K2"))
        (tmp_path / "m.toml").write_text(f"[defaults]\ndefine = {{ {define} }}\n{''.join(figures)}")
        return run("figures", tmp_path / "m.toml")

    assert "did you mean K1?" in build("k1 = 4").stderr
    assert not list(tmp_path.glob("*.svg"))
    built = build("K1 = 4, K2 = 2")
    assert (built.exit_code, built.stderr) == (0, "")


def test_an_editor_is_told_of_a_misspelt_name():
    reading = read(Query.of(ck("K1"), {"k1": 4}))
    assert reading.layout is None
    assert reading.problem.name == "k1"


@pytest.mark.parametrize(
    ("page", "field", "text", "more"),
    [
        ("explore", "source", ck("K1"), {}),
        ("compare", "a", ck("K1"), {"b": ck("K1")}),
        ("compare", "expression", CUTE, {"tab": "algebra"}),
        ("shared_memory", "memory", CUTE, {"dtype": "f16", "arch": "sm_90"}),
        ("shared_memory", "read", ck("K1"), {"dtype": "f16"}),
        ("tensor_memory", "mojo", MOJO, {"tab": "mojo"}),
        ("confirm", "layout", ck("K1"), {"tab": "layout", "arch": "gfx942"}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_a_link_with_a_misspelt_name_says_so_and_opens_without_it(page, field, text, more):
    with Visitor() as visitor:
        visitor.visit(page, {field: Query.of(text, {"k1": 4}).stored(), **more})
        assert ["did you mean K1?" in complaint for complaint in visitor.complaints] == [True]
        assert getattr(visitor.store.state, field) == Query.of(text)


def test_a_lesson_with_a_misspelt_name_fails_its_check(tmp_path):
    view = f"layout = {{ text = '''{ck('K1')}''', define = {{ k1 = 4 }} }}"
    (tmp_path / "a.md").write_text(f'+++\nversion = 1\ntitle = "A"\n+++\n## Look\n```view\n{view}\n```\n')
    assert "did you mean K1?" in run("lesson", "check", tmp_path / "a.md").output


def test_a_new_text_keeps_only_the_names_that_can_bear_on_it():
    define = (("K1", "4"), ("P::kM", "Rows * 2"), ("Rows", "8"))
    assert mentioned(define, "sequence<K0, Shape::kM>") == define[1:]
