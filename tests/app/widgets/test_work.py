"""The visitor's work belongs to the browser: it outlives the server, a reload and every replacement."""

from urllib.parse import urlsplit

from playwright.sync_api import expect
from support.browsing import (
    drop,
    editor,
    editor_text,
    field,
    go_to,
    hand_to,
    link_of,
    paste,
    paste_on_page,
    serving,
    state_in,
    watched,
)
from support.locators import finding, press, see
from support.sources import LOAD_NAMES, LOAD_SOURCE

from tilescope.app.server import links

NAMES = [[name, str(value)] for name, value in LOAD_NAMES.items()]
OWN = {"source": {"files": [["", LOAD_SOURCE]], "define": NAMES}}
PLAN = '[[buffer]]\nname = "Mine"\nrole = "accumulator"\nshape = [128, 64]\ndtype = "f32"\n'
MFMA = "v_mfma_f32_32x32x8_f16"
SOCKETS = """window.sockets = [];
    window.WebSocket = class extends WebSocket { constructor(...given) { super(...given); sockets.push(this); } };"""


def answer_is(page, state):
    expect(page.locator("body")).to_have_attribute("data-answer", state)
    expect(finding(page)).to_have_css("opacity", "1" if state == "current" else "0.4")


def shows(page, text, title="Source"):
    code = editor(page, title).locator(".code").element_handle()
    page.wait_for_function("([code, text]) => code.env.editor.getValue() === text", arg=[code, text])


def test_typing_goes_on_through_a_killed_server_and_a_new_one(profile):
    faults = []
    with serving("serve") as (base, _):
        page = watched(profile, base, faults)
        page.goto(base + "#" + links.encode({"page": "tensor_memory", "plan": PLAN}))
        expect(finding(page)).to_contain_text("Fits: 64 columns")
        go_to(page, "Explore")
        paste(page, LOAD_SOURCE)
        for name, value in NAMES:
            field(page, name).fill(value)
        expect(finding(page)).to_contain_text("128×64")
        link_of(page)
    see(page, "Reconnecting")
    answer_is(page, "offline")
    page.get_by_role("button", name="Compare").first.click()
    see(page, "That needs the server")
    field(page, "Problem::kM").fill("256")
    editor(page).locator(".ace_content").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("// typed with")
    press(page, "Copy link")
    expect(page.get_by_label("Copy link")).to_have_text("Copied")
    copied = links.decode(page.evaluate("navigator.clipboard.readText()").partition("#")[2])["source"]
    assert copied["files"] == [["", LOAD_SOURCE + "// typed with"]]
    assert dict(copied["define"])["Problem::kM"] == "256"
    editor(page).locator(".code").evaluate("code => code.env.editor.focus()")

    with serving("serve", port=urlsplit(base).port) as (_, log):
        page.keyboard.type(" no server", delay=100)
        expect(finding(page)).to_contain_text("256×64")
        answer_is(page, "current")
        page.keyboard.type(", and after")  # The caret is where it was.
        typed = LOAD_SOURCE + "// typed with no server, and after"
        assert editor_text(page) == typed
        go_to(page, "Tensor memory")
        expect(field(page, "name of buffer 1")).to_have_value("Mine")
        go_to(page, "Explore")
        assert state_in(page)["source"]["files"] == [["", typed]]
        page.close()
        log.seek(0)
        assert "Traceback" not in log.read()
    assert [fault for fault in faults if "ERR_CONNECTION" not in fault] == []


def test_a_socket_that_falls_silent_is_replaced_and_a_reload_loses_no_page(visit):
    where = {"page": "tensor_memory", "plan": PLAN}
    page = visit(where, color_scheme="dark", before=lambda page: page.add_init_script(SOCKETS))
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.get_by_label("Toggle theme").click()
    expect(finding(page)).to_contain_text("Fits: 64 columns")
    link_of(page)
    page.evaluate("sockets.at(-1).send = () => {}; null")
    field(page, "shape of buffer 1").fill("128x1024")
    see(page, "Reconnecting")
    answer_is(page, "offline")
    expect(finding(page)).to_contain_text("Does not fit")
    answer_is(page, "current")
    expect(field(page, "shape of buffer 1")).to_be_focused()

    go_to(page, "Explore")
    answer_is(page, "current")
    page.evaluate("sockets.at(-1).send = () => {}; null")
    paste(page, MFMA)  # No server has heard of this.
    page.reload()
    expect(finding(page)).to_contain_text("32×32")
    assert editor_text(page) == MFMA
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    go_to(page, "Tensor memory")
    expect(field(page, "shape of buffer 1")).to_have_value("128x1024")
    press(page, "Undo")
    expect(finding(page)).to_contain_text("Fits: 64 columns")


def test_replaced_text_is_announced_and_comes_back(visit):
    page = visit()
    answer_is(page, "current")
    example, title = editor_text(page), finding(page).inner_text()
    editor(page).locator(".ace_content").click()
    page.keyboard.press("Control+a")
    page.keyboard.press("Delete")
    expect(field(page, "Shape::kM")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(field(page, "Shape::kM")).to_have_value("128")
    expect(finding(page)).to_have_text(title)

    page.keyboard.press("Control+End")
    page.keyboard.type("// mine")
    for width in (560, 1280):
        page.set_viewport_size({"width": width, "height": 720})
    shows(page, example + "// mine")
    drop(page, {"other.txt": MFMA})
    see(page, "Your text in Source was replaced.")
    press(page, "Bring it back")
    shows(page, example + "// mine")
    press(page, "Redo")
    expect(finding(page)).to_contain_text("32×32")

    hand_to(page, "Compare")
    page.get_by_role("tab", name="Compare", exact=True).click()
    paste(page, "v_mfma_f32_16x16x16_f16", "To")
    go_to(page, "Explore")
    page.keyboard.press("Control+z")
    expect(finding(page)).to_have_text(title)
    hand_to(page, "Compare")
    see(page, "Your text in To was replaced.")
    page.keyboard.press("Control+z")
    shows(page, "v_mfma_f32_16x16x16_f16", "To")


def test_a_plan_and_a_descriptor_survive_stray_clicks_and_files(visit):
    page = visit(
        {"page": "tensor_memory", "plan": PLAN + PLAN.replace("Mine", "B") + PLAN.replace("Mine", "C")}
    )
    page.get_by_label("Remove buffer 1").dblclick(delay=150)
    expect(finding(page)).to_contain_text("Fits: 128 columns")
    drop(page, {"pyproject.toml": "[project]\nname = 'x'\n"}, on=page.locator(".buffers .frame"))
    see(page, "Pyproject.toml is no plan")
    field(page, "live of buffer 1").fill("soon")
    see(page, "B: live takes steps, such as 0-2, 5")
    answer_is(page, "stale")
    assert state_in(page)["plan"].count("[[buffer]]") == 2

    field(page, "Preset").select_option("A blank plan")
    see(page, "Your text in Plan was replaced.")
    field(page, "Title").fill("My kernel")
    field(page, "Steps' names").fill("load, multiply")
    press(page, "+ Add a buffer")
    expect(field(page, "Step").locator("option").last).to_have_text("step 1 (multiply)")
    assert 'title = "My kernel"' in state_in(page)["plan"]

    paste_on_page(page, "0x08400490")
    expect(finding(page)).to_contain_text("128x256")
    press(page, "Instruction")
    assert state_in(page)["descriptor"] == "0x08400490"


def test_an_answer_is_stale_as_a_whole_and_nothing_passes_to_the_next_layout(visit):
    page = visit(OWN | {"at": [17, 40], "warp": 99})
    held = page.locator(".holders")
    expect(held).to_contain_text("warp 2, lane 13")
    expect(page.locator(".toast")).to_contain_text("warp 99")
    see(page, "There is no warp 99")
    press(page, "Export")
    page.get_by_label("Title", exact=True).fill("For this one")
    field(page, "Crop").fill("0:8,0:8")
    press(page, "Close")
    field(page, "Problem::kM").fill("")
    see(page, "This needs a value for Problem::kM.")
    answer_is(page, "stale")
    expect(held).to_have_css("opacity", "0.4")
    expect(page.locator(".toast")).to_be_hidden()
    field(page, "Problem::kM").fill("64")
    answer_is(page, "current")
    press(page, "Export")
    expect(page.get_by_label("Title", exact=True)).to_have_value("")
    expect(field(page, "Crop")).to_have_value("")


def test_what_is_pasted_or_dropped_finds_its_page(visit):
    page = visit(OWN)
    expect(finding(page)).to_contain_text("128×64")
    paste(page, PLAN)
    expect(finding(page)).to_contain_text("Fits: 64 columns")
    drop(page, {"k.ptx": "tcgen05.ld.sync.aligned.32x32b.x4.b32"}, on=page.locator(".buffers .frame"))
    expect(page.get_by_role("tab", name="Loads and stores")).to_have_attribute("aria-selected", "true")
    paste_on_page(page, MFMA)
    expect(page).to_have_title("Instructions · tilescope")
    expect(finding(page)).to_contain_text(MFMA)
    paste_on_page(page, "".join(f"lane {lane} addr {128 * lane}\n" for lane in reversed(range(32))))
    see(page, "choose the Target")
    field(page, "Target").select_option("sm_90 (Hopper)")
    expect(finding(page)).to_contain_text("32-way")

    go_to(page, "Explore")
    assert editor_text(page) == LOAD_SOURCE
    drop(
        page,
        {
            "late.hpp": "using Late = "
            + "tile_distribution_encoding<sequence<>, tuple<sequence<64>, sequence<2>>, "
            "tuple<sequence<1>>, tuple<sequence<0>>, sequence<2>, sequence<0>>;"
        },
    )
    expect(finding(page)).to_contain_text("64×2")
    assert editor_text(page).startswith("using Late")


def test_a_descriptors_tile_announces_the_memory_that_it_replaces(visit):
    page = visit({"page": "shared_memory", "memory": "row * 72 + col", "shape": "64x64", "dtype": "f16"})
    answer_is(page, "current")
    paste_on_page(page, "0x4000004000010040")
    press(page, "Open this tile in Shared memory")
    see(page, "Your text in Memory was replaced.")
    press(page, "Bring it back")
    shows(page, "row * 72 + col", "Memory")


def test_the_kernel_page_keeps_what_is_typed_while_its_socket_is_cut(visit):
    page = visit({"page": "kernel", "source": "// mine"}, before=lambda page: page.add_init_script(SOCKETS))
    shows(page, "// mine", "Kernel")
    link_of(page)
    page.evaluate("sockets.at(-1).send = () => {}; null")
    editor(page, "Kernel").locator(".ace_content").click()
    page.keyboard.press("Control+End")
    page.keyboard.type(", too")
    see(page, "Reconnecting")
    expect(page.locator("body")).not_to_have_attribute("data-answer", "offline")
    go_to(page, "Explore")
    page.reload()
    go_to(page, "Kernel")
    shows(page, "// mine, too", "Kernel")


def reconnect(page):
    old = editor(page).element_handle()
    page.evaluate("sockets.at(-1).close()")
    page.wait_for_function("old => !old.isConnected", arg=old)
    answer_is(page, "current")


def test_an_operation_that_is_not_yet_applied_outlasts_its_session(visit):
    page = visit(OWN | {"tab": "operations"}, before=lambda page: page.add_init_script(SOCKETS))
    field(page, "Operation").select_option("Embed another in it")
    field(page, "Inner layout").fill("Nowhere")
    field(page, "Colour by").select_option("lane")
    field(page, "Colour by").focus()
    link_of(page)
    reconnect(page)
    expect(field(page, "Inner layout")).to_have_value("Nowhere")
    press(page, "Apply")
    see(page, "operation 1")
    assert state_in(page)["steps"] == [["embed_inner", "Nowhere"]]


def test_a_toolbar_keeps_its_edits_and_its_mistakes_through_a_new_session(visit):
    page = visit(OWN, before=lambda page: page.add_init_script(SOCKETS))
    answer_is(page, "current")
    field(page, "Only value").fill("first")
    see(page, "Type a number")
    reconnect(page)
    expect(field(page, "Only value")).to_have_value("first")
    see(page, "Type a number")

    page.evaluate("sockets.at(-1).send = () => {}; null")
    field(page, "Only value").fill("3")
    field(page, "Only warp").fill("2")
    field(page, "Colour by").select_option("lane")
    reconnect(page)
    assert {"value": 3, "warp": 2, "colour": "lane"}.items() <= state_in(page).items()
    expect(field(page, "Only value")).to_have_value("3")
