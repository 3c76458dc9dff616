"""Every expected value here is Composable Kernel's own output; each file in reference/ names its source."""

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import refusal, sequence

import tilescope as ts
from tilescope.layouts.notations.ck import detail, moves, operations
from tilescope.layouts.notations.ck.document import CkDocument
from tilescope.layouts.notations.document import Request


def each(name, keep=lambda case: True):
    return pytest.mark.parametrize(
        "case", [*filter(keep, cases(name))], ids=lambda case: case.get("id") or case["type"][38:]
    )


def read(text):
    """An encoding, even one that is no distribution."""
    return CkDocument(Request.of(text)).evaluate(None).tile.encoding


def assert_table(layout, case):
    assert list(layout.shape) == case["shape"]
    assert (list(layout.origin.p_lengths), list(layout.origin.y_lengths)) == (
        case["p_lengths"],
        case["y_lengths"],
    )
    assert digest(layout.coords) == case["coords_digest"]
    for thread, value, element in case.get("samples", ()):
        assert (thread, value) in [(owner.thread, owner.value) for owner in layout.owners(element)]


@each("ck/encodings")
def test_encoding(case):
    layout = ts.parse(case["text"])
    assert_table(layout, case)
    assert layout.to("ck") == case["text"]
    assert layout.origin.flaws() == []
    assert detail.spans(layout.origin) == case["spans"]
    assert detail.hidden_ids(layout.origin) == case["hidden_ids"]
    assert digest(detail.tables(layout.origin)) == case["detail_digest"]


@each("ck/encodings")
def test_walking_the_adaptor_chain_gives_cks_elements(case):
    encoding = read(case["text"])
    chain = detail.adaptor(encoding)
    for thread, value, element in case["samples"]:
        tops = (*np.unravel_index(thread, encoding.p_lengths), *np.unravel_index(value, encoding.y_lengths))
        hidden = dict.fromkeys(range(len(chain.names)), 0) | dict(zip(chain.top, tops, strict=True))
        for step in reversed(chain.transforms):
            if step.kind == "merge":
                hidden |= dict(
                    zip(step.lower, np.unravel_index(hidden[step.upper[0]], step.lengths), strict=True)
                )
            elif step.kind == "unmerge":
                hidden[step.lower[0]] = np.ravel_multi_index([hidden[i] for i in step.upper], step.lengths)
        assert [hidden[i] for i in chain.bottom] == element


@each("ck/invalid", lambda case: not case["accepted"])
def test_what_ck_does_not_compile_names_the_argument(case):
    error = refusal(case["text"])
    assert error.problem.startswith("argument ")
    marked = error.location.text[error.location.column :][: error.location.length]
    assert marked.startswith(("sequence<", "tuple<")) and marked.endswith(">")


@each("ck/invalid", lambda case: case["accepted"])
def test_what_ck_silently_accepts_is_drawn_with_a_warning(case):
    layout = ts.parse(case["text"])
    assert_table(layout, case)
    assert layout.origin.flaws() and layout.origin.flaws()[0] in layout.warnings


def call(case):
    if case["op"] == "embed":
        return f"detail::make_embed_tile_distribution_encoding({case['outer']}{{}}, {case['inner']}{{}})"
    if case["op"] == "reduce":
        return f"detail::make_reduce_tile_distribution_encoding({case['text']}{{}}, {sequence(case['dims'])}{{}})"
    window = f"{sequence(case['begins'])}{{}}, {sequence(case['ends'])}{{}}"
    return f"detail::slice_distribution_from_x(make_static_tile_distribution({case['text']}{{}}), {window})"


@each("ck/ops", lambda case: "error" in case)
def test_an_operation_that_ck_refuses(case):
    assert refusal(call(case)).problem.startswith(case["op"])


@each("ck/ops", lambda case: "result" in case and case.get("consistent", True))
def test_an_operation(case):
    assert str(read(call(case))) == case["result"]
    if case["op"] == "slice":
        cut = operations.slice(read(case["text"]), case["begins"], case["ends"])
        assert (list(cut.y_origins), list(cut.y_lengths)) == (case["y_origins"], case["y_lengths"])


@each("ck/ops", lambda case: case.get("consistent") is False)
def test_a_slice_that_ck_gets_wrong_is_right_or_refused(case):
    source = ts.parse(case["text"])
    try:
        layout = ts.parse(call(case))
    except ts.LayoutError as error:
        assert "answers wrongly" in error.problem
        return
    assert case["last_dim_bug"] and layout.to("ck") == case["result"]
    assert any("CK miscounts" in warning for warning in layout.warnings)
    # The law: each thread keeps just those of its elements that lie in the window, in the same order.
    inside = ((source.coords >= case["begins"]) & (source.coords < case["ends"])).all(axis=2)
    assert np.array_equal(
        source.coords[inside], (layout.coords + case["begins"]).reshape(-1, len(layout.shape))
    )


@each("ck/moves")
def test_register_moves(case):
    verdict = getattr(moves, case["op"])(read(case["in"]), read(case["out"]))
    assert verdict.applies
    assert (list(verdict.from_register), verdict.consistent) == (case["from_register"], case["consistent"])


@each("ck/observed-moves")
def test_the_corners_of_shuffle_and_transpose(case):
    verdict = getattr(moves, case["op"].partition("_")[0])(read(case["in"]), read(case["out"]))
    works = case["from_register"] is not None and -1 not in case["from_register"]
    assert verdict.applies == works
    assert list(verdict.from_register) == (case["from_register"] if works else [])


def test_similar_tensors_need_only_the_same_type_and_size():
    first, second = (read(cases("ck/moves")[0][side]) for side in ("in", "out"))
    assert moves.similar(first, second)[1::3] == (True, False)
    assert moves.similar(first, first, ("f16", "f16"))[1::3] == (True, True)
    assert not moves.similar(first, first, ("f16", "f32")).applies
    assert not moves.similar(first, read(cases("ck/moves")[1]["in"])).applies


@each("ck/observed-patterns")
@pytest.mark.parametrize("old", [False, True])
def test_pattern(case, old):
    calls = ["make_2d_static_tile_distribution", "make_shuffled_2d_static_tile_distribution"]
    kind = case["type"]
    if old:
        calls = ["Make2DStaticTileDistribution", "MakeShuffled2DStaticTileDistribution"]
        kind = kind.replace("tile_distribution_encoding_pattern_2d", "TileDistributionEncodingPattern2D")
    for index, name in enumerate(calls):
        if case["printed"] is None:
            assert "static_assert failed" in refusal(f"{kind}::{name}()").problem
        else:
            assert ts.parse(f"{kind}::{name}()").to("ck") == ts.parse(case["printed"][index]).to("ck")


@each("ck/encodings", lambda case: case["id"].startswith("pattern-"))
def test_reference_pattern(case):
    _, rake, _, block, rows, columns, vector, *shuffled = case["id"].split("-")
    text = f"""using P = tile_distribution_encoding_pattern_2d<{block}, {rows}, {columns}, {vector}, Rake>;
               auto d = P::make_{"shuffled_" * len(shuffled)}2d_static_tile_distribution();"""
    assert ts.parse(text, define={"Rake": f"{rake}_raked"}).to("ck") == case["text"]
