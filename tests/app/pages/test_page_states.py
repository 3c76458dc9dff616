"""What the pages make of links, hand-overs and edits. No browser is needed for that."""

import pytest
from support import extremes
from support.bank_cases import MMA
from support.sources import LOAD
from support.visiting import Visitor

import tilescope as ts
from tilescope.app.pages.confirm.plans import own_layout, plan
from tilescope.app.pages.shared_memory.store import examples
from tilescope.app.pages.tensor_memory.plan_tab import PlanTab
from tilescope.app.states import ConfirmState
from tilescope.app.widgets.typed import whole_number
from tilescope.layouts.core.query import Query

MFMA = "v_mfma_f32_32x32x8_f16"
TILE = next(iter(examples().values()))
PAIR = {"a": MFMA, "b": MFMA}


@pytest.fixture
def visitor():
    with Visitor() as found:
        yield found


@pytest.mark.parametrize("name", extremes.PAGES)
def test_extreme_links_give_a_picture_or_a_reason(visitor, name):
    visitor.visit(name)
    for state in extremes.states(name, 0, 12):
        extremes.use(visitor, state)


@pytest.mark.parametrize(
    ("name", "state", "words"),
    [
        ("instructions", {"operand": "sfa"}, "operand 'sfa'"),
        ("instructions", {"operand": "Z"}, "operand 'Z'"),
        ("instructions", {"block": 1}, "block '1'"),
        ("instructions", {"selected": ["D", 16, 0]}, "cell (16, 0) of 'D'"),
        ("instructions", {"beside": "tcgen05.ld.sync.aligned.32x32b.x1.b32"}, "second register map"),
        ("instructions", {"tab": "gemm", "gemm_warp": 4}, "warp '4'"),
        ("shared_memory", TILE | {"instruction": 32}, "instruction '32'"),
        ("shared_memory", TILE | {"phase": -1, "fix": 99}, "fix '99' and phase '-1'"),
        ("shared_memory", TILE | {"write": "", "access": "write"}, "access 'write'"),
        ("tensor_memory", PlanTab.example() | {"step": 4}, "step '4'"),
        ("tensor_memory", {"tab": "descriptors", "descriptor": "0x08200490", "opcode": 9}, "opcode '9'"),
        ("compare", PAIR | {"selected": ["c", 0, 0]}, "of 'c'"),
        ("compare", {"tab": "chain", "accumulator": MMA, "next_a": MMA, "remedy": 5}, "remedy '5'"),
        ("confirm", {"probe": "mma.m1n1k1"}, "probe 'mma.m1n1k1'"),
    ],
)
def test_a_link_that_names_what_does_not_exist_says_so(visitor, name, state, words):
    assert not visitor.visit(name).complaints
    (complaint,) = visitor.load(state).complaints
    assert words in complaint


def test_a_choice_that_an_edit_does_away_with_leaves_the_link(visitor):
    visitor.visit("shared_memory", TILE | {"instruction": 31}).change(shape="32x64")
    assert "instruction" not in visitor.store.state.stored() and not visitor.complaints


def test_a_links_layout_that_the_text_lacks_is_named(visitor):
    source = Query.of(f"using First = {LOAD};\nusing Second = {LOAD};", pick="Third")
    (box,) = visitor.visit("compare", {"tab": "translate", "a": source}).page._inputs["translate"]
    assert "no layout 'Third'; this is 'First'" in box._problem.object.replace("&#x27;", "'")


def test_the_last_good_picture_stays_through_an_edit_but_not_through_a_link(visitor):
    store = visitor.visit("shared_memory").change(dtype="f17").store
    assert store.answer.problem and store.picture
    assert visitor.load({"write": LOAD}).store.picture is None

    visitor.visit("instructions").load({"chosen": "v_nothing"})
    assert not visitor.store.maps.title and visitor.page.offers() is None


def test_a_block_gemm_that_is_refused_hands_over_nothing(visitor):
    page = visitor.visit("instructions", {"tab": "gemm"}).page
    assert "v_mfma_f32_16x16x16_f16" in page.offers().text
    for change in ({"gemm_entries": (("built.warps", "0x2"),)}, {"chosen": Query.of("v_nothing")}):
        visitor.load({"tab": "gemm"}).change(**change)
        assert page.offers() is None and not page.exports()


def test_xdl_traits_are_the_five_values_in_their_boxes(visitor):
    state = {"tab": "gemm", "gemm_form": "xdl", "gemm_entries": [["xdl.K1", "4"]], "gemm_operand": "A"}
    query = visitor.visit("instructions", state).page.offers()
    assert "BlockwisGemmXdlTraits_32x32Xdl_2x2XdlPerWave_4K1" in query.text


@pytest.mark.parametrize("text", ["16384", "16,384", "16\N{NO-BREAK SPACE}384", " 0X4000 "])
def test_a_number_may_be_typed_as_the_pages_print_it(text):
    assert whole_number(text, "a number") == 16384


@pytest.mark.parametrize("text", ["16,38", "16x4", "-16", "", "9" * 5000])
def test_what_is_not_one_number_is_refused(text):
    with pytest.raises(ts.LayoutError, match="is not a number"):
        whole_number(text, "a number")


def test_an_applied_fix_ends_the_examples_name(visitor):
    visitor.visit("shared_memory").store.apply_fix()
    assert not visitor.settle().store.example and not visitor.notices


def test_a_hand_over_keeps_its_wave_size_and_the_visitors_own_memory(visitor):
    visitor.visit("shared_memory", TILE | {"arch": "gfx1100", "read": "", "write": ""})
    visitor.page.take(Query.of("v_wmma_f32_16x16x16_f16", operand="A", wave=64))
    store = visitor.settle().store
    assert (store.answer.readings["read"].layout.lanes, store.state.shape) == (64, "128x64")


def test_a_transposed_access_reaches_confirm_as_it_was_counted(visitor):
    read = Query.of(MMA, operand="B")
    state = visitor.visit("shared_memory", TILE | {"read": read, "read_transposed": True}).store.answer.timing
    assert (state.read.operand, state.read_transposed) == ("B", True)
    assert len(plan(state, "sm_90").names) == 6


def test_confirm_draws_a_transposed_operand_as_it_was_fed():
    form = ConfirmState.restore({"tab": "operand", "layout": Query.of(MMA, operand="B"), "transposed": True})
    assert own_layout(form).shape == (8, 16)


@pytest.mark.parametrize(
    ("state", "outdated"),
    [
        ({"words": "ldmatrix", "arch": "H100"}, False),
        ({"words": "no such probe"}, True),
        ({"recording": "k-order"}, True),
        ({"arch": "sm_80"}, True),
    ],
)
def test_confirm_marks_a_report_that_is_of_something_else(visitor, state, outdated):
    assert visitor.visit("confirm", state).store.stale == outdated


def test_compare_keeps_the_visitors_layout_after_an_example_on_another_tab(visitor):
    store = visitor.visit("compare", {"tab": "translate", "a": LOAD}).store
    store.open_tab("algebra")
    visitor.page.take(Query.of(MFMA))
    assert (store.state.tab, store.state.a.text, store.state.b.text) == ("compare", LOAD, MFMA)


def test_quick_edits_of_a_plans_table_all_arrive(visitor):
    tab = visitor.visit("tensor_memory", {"plan": ""}).page._tabs["plan"]
    for edit in ({"add": True}, {"add": True}, {"row": 1, "key": "shape", "text": "128x32"}):
        tab._heard(edit)
    assert ts.tmem_plan(visitor.settle().store.state.plan).columns == 64 + 32


def test_shared_memory_keeps_a_tile_while_addresses_are_tried(visitor):
    store = visitor.visit("shared_memory").change(memory=Query.of("pad(8)")).store
    store.open_mode("addresses")
    assert visitor.settle().store.example.startswith("Addresses")
    store.open_mode("tile")
    assert (store.state.memory.text, store.example) == ("pad(8)", "")


@pytest.mark.parametrize(
    "chosen",
    [
        Query.of("v_wmma_f32_16x16x16_f16", arch="gfx1100", wave=64),
        Query.of("v_mfma_f32_16x16x128_f8f6f4", modifiers={"cbsz": 4}),
    ],
)
def test_a_block_gemms_text_stands_alone(visitor, chosen):
    """One warp and no repeats is the instruction itself."""
    entries = [["built.warps", "1x1"], ["built.repeats", "1x1x1"]]
    query = visitor.visit(
        "instructions", {"tab": "gemm", "chosen": chosen, "gemm_entries": entries}
    ).page.offers()
    built, own = ts.parse(query.text, operand="A"), ts.parse(chosen.text, **chosen.options | {"operand": "A"})
    assert built.coords.tolist() == own.coords.tolist()
