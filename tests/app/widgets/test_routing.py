"""Which page takes what is pasted, and the words in which a page asks for more."""

import pytest
from support import samples
from support.visiting import Visitor

from tilescope.app.figures.assets import STATIC
from tilescope.app.pages import pages
from tilescope.app.server import links
from tilescope.app.widgets import markup, routing
from tilescope.layouts.core.errors import LayoutError
from tilescope.layouts.notations.memory.addresses import parse_addresses


@pytest.mark.parametrize(
    ("text", "page", "leaves_an_editor"),
    [
        (samples.MFMA, "explore", False),
        ("anything at all", "explore", False),
        ("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", "instructions", False),
        ("Swizzle<3,3,3>", "shared_memory", False),
        (" ".join(map(str, range(0, 128, 4))), "shared_memory", True),
        ("tcgen05.ld.sync.aligned.32x32b.x4.b32", "tensor_memory", False),
        ("0x4000004000010040", "tensor_memory", False),
        ('[[buffer]]\nname = "S"', "tensor_memory", True),
        ("logical_divide(24:1, 4:2)", "compare", False),
        ((STATIC / "confirm" / "k-order.json").read_text("utf-8"), "confirm", True),
    ],
    ids=range(10),
)
def test_pasted_text_has_a_page(text, page, leaves_an_editor):
    claims = {name: kind.claim({"": text}) for name, kind in pages().items()}
    assert routing.destination(claims, "learn", stays=False) == page
    assert routing.destination(claims, "learn", stays=True) == (page if leaves_an_editor else "learn")


def test_a_pasted_link_is_opened_and_code_that_mentions_one_is_not():
    token = links.encode({"page": "compare"})
    assert routing.token_in(f" http://localhost:5006/#{token}&z=1,0,0,2,3.5,0\n") == token
    assert routing.token_in(f"// http://localhost:5006/#{token}") is None


@pytest.mark.parametrize(
    "line",
    [
        "lane {} addr {}",
        "tid={}, addr={:#x}",
        "Lane {:2}: address = {}",
        "[thread {}] smem_addr {}",
        "t{}: {}",
    ],
)
def test_a_printf_dump_gives_each_lane_its_address(line):
    dump = "\n".join(line.format(lane, 16 * lane) for lane in (*range(16, 32), *range(16)))
    assert parse_addresses(dump, 32).warps == [list(range(0, 512, 16))]
    with pytest.raises(LayoutError, match="lane 16 is listed more than once"):
        parse_addresses(f"{dump}\n{dump}", 32)


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({"addresses": "lane * 4"}, "choose the Target, such as"),
        ({"addresses": "0 4 8", "arch": "sm_90"}, "an inactive lane is written - in text"),
        ({"addresses": "threadIdx.x * 4", "arch": "sm_90"}, "; or write the index in lane"),
    ],
)
def test_a_page_asks_in_its_own_words(state, words):
    with Visitor() as visitor:
        store = visitor.visit("shared_memory", {"mode": "addresses", **state}).store
        assert words in markup.problem(store.answer.problem)


def test_an_operation_shows_in_every_export_and_ends_the_examples_name():
    with Visitor() as visitor:
        assert visitor.visit("explore").store.example
        store = visitor.change(steps=(("reduce", "1"),)).store
        assert not store.example and "reduce over 1" in store.picture.headline
        for build in visitor.page.exports().values():
            assert "reduce over 1" in " ".join(build().caption)


def test_only_the_visitors_own_text_is_missed():
    with Visitor() as visitor:
        store = visitor.visit("shared_memory").store
        store.open_mode("addresses")
        store.type_in(addresses="lane * 8")
        store.open_mode("tile")
        store.swap()
        assert not visitor.notices
        store.load({})
        assert visitor.notices == ["Your text in Addresses was replaced."]
