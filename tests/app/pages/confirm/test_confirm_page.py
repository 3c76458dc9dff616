"""The Confirm page in a real browser. Runs go to a stand-in for AMD's runtime."""

import json
import re

import pytest
from playwright.sync_api import expect
from support.browsing import address, drop, editor_text, field, hand_to, serving, state_in, watched
from support.locators import see
from support.probing import MMA, stand_in
from support.sources import LOAD

from tilescope.app.pages.confirm.examples import examples
from tilescope.app.pages.confirm.store import ConfirmStore
from tilescope.app.widgets.host import Settings
from tilescope.layouts.core.errors import LayoutError


def button(page, name):
    return page.get_by_role("button", name=name).locator("visible=true").first


def pictures(page):
    return page.locator("[data-drawn] .stage[data-view]:visible")


def test_it_opens_on_the_shipped_report_whose_results_can_be_found_and_drawn(visit):
    page = visit("/?page=confirm")
    see(page, re.compile(r"(\d+) of \1 probes passed on NVIDIA H100"))
    see(page, "Consistent on hardware: A, B, D")
    expect(pictures(page)).to_have_count(3)
    field(page, "Find").fill("ld.shared.b128")
    page.get_by_role("cell", name="banks of ld.shared.b128").click()
    see(page, "random patterns took the predicted cycles")
    see(page, "Each access pattern")
    assert state_in(page)["probe"] == "banks of ld.shared.b128"


def test_a_recorded_mismatch_is_drawn_and_an_edit_marks_it_as_of_something_else(visit):
    page = visit("/?page=confirm")
    page.get_by_role("tab", name="An operand").click()
    see(page, "The k order differs")
    see(page, "On the card")
    expect(pictures(page)).to_have_count(2)
    expect(page.get_by_text("has not been checked")).to_be_hidden()
    field(page, "As").select_option("D")
    see(page, "has not been checked")
    field(page, "Instruction").fill("v_mfma_f32_16x16x16_f16")
    see(page, "sm_90 has no")
    expect(button(page, re.compile("^(Compile|Run)"))).to_be_disabled()


def test_a_report_from_elsewhere_opens_and_its_words_stay_words(visit):
    report = json.loads(examples()["suite"].path.read_text())
    report["card"]["name"] = "<img src=x onerror=alert(1)>"
    report["results"] = [result for result in report["results"] if result["name"] == MMA]
    report["results"][0]["maps"][0]["digest"] = "0" * 16
    page = visit("/?page=confirm")
    drop(page, {"broken.json": "{"})
    see(page, "is not a report")
    chosen = {"name": "cluster.json", "mimeType": "application/json", "buffer": json.dumps(report).encode()}
    with page.expect_file_chooser() as chooser:
        button(page, "Open a report").click()
    chooser.value.set_files(chosen)
    see(page, "passed on <img src=x onerror=alert(1)>")
    see(page, "this version draws another map")
    with page.expect_download() as download:
        button(page, "Save the report").click()
    assert json.loads(download.value.path().read_text()) == report


def test_ones_own_report_is_no_verdict_on_the_form_and_its_link_opens_no_other(visit):
    page = visit({"page": "confirm", "tab": "layout", "layout": LOAD})
    see(page, "The report below is of something else")
    drop(page, {"mine.json": examples()["shared-k-order"].path.read_text()})
    see(page, "From the file mine.json")
    see(page, "has not been checked here")
    assert "own_report" in state_in(page)
    page.reload()
    see(page, "From the file mine.json")
    page = visit(state_in(page))  # Another tab lacks the file.
    see(page, "No report is open")
    expect(page.get_by_text("probes passed")).to_have_count(0)
    expect(button(page, "Save the report")).to_be_hidden()


def test_a_layout_is_handed_over_unchecked(visit):
    page = visit({"page": "explore", "source": LOAD})
    expect(pictures(page).first).to_be_visible()
    hand_to(page, "Confirm")
    see(page, "has not been checked")
    assert editor_text(page, "Layout") == LOAD


def test_an_instruction_that_the_report_lacks_is_not_shown_as_checked(visit):
    page = visit({"page": "confirm", "words": "wgmma.mma_async.sync.aligned.m64n40k16.f32.f16.f16"})
    see(page, "has not been checked")
    field(page, "Probes").fill(MMA)
    expect(page.get_by_text("has not been checked")).to_be_hidden()


def test_shared_memory_hands_over_its_accesses_and_its_fix(visit):
    page = visit("/?page=shared_memory")
    expect(pictures(page).first).to_be_visible()
    button(page, re.compile("GPU")).click()
    expect(button(page, re.compile("^(Compile|Run) 6 probes"))).to_be_visible()


@pytest.fixture(scope="module")
def with_cards(tmp_path_factory):
    environment, script = stand_in(tmp_path_factory.mktemp("hip"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        with serving("serve") as (base, log):
            patch.undo()
            yield base, script
            log.seek(0)
            assert "Traceback" not in log.read()


@pytest.mark.compiler
def test_a_run_shows_progress_can_be_cancelled_and_leaves_the_server_well(with_cards, profile):
    (base, script), faults = with_cards, []
    script.write_text(".h")
    with watched(profile, base, faults) as page:
        page.goto(address(base, {"page": "confirm", "words": "indexing"}))
        expect(button(page, "Run 2 probes")).to_be_enabled()
        field(page, "Card").select_option("1: Second <b>stand-in</b> (gfx1100)")
        button(page, "Run 2 probes").click()
        see(page, "1 of 2, 1 not passed")
        button(page, "Cancel").click()
        see(page, "1 of 2 probes failed on Second <b>stand-in</b>; 1 not finished.")
        script.write_text("")
        button(page, "Run 2 probes").click()
        see(page, "1 of 2 probes passed on Second")
        expect(pictures(page)).to_have_count(2)
    assert not faults


@pytest.mark.compiler
def test_a_visitor_from_another_machine_cannot_start_probes(with_cards, profile):
    base, faults = with_cards[0], []
    with watched(profile, base, faults) as page:
        page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.7"})
        page.goto(address(base, "/?page=confirm"))
        see(page, "--allow-remote-probes")
        expect(button(page, re.compile("^Compile"))).to_be_disabled()
        expect(field(page, "Card")).not_to_contain_text("stand-in")
    assert not faults


@pytest.mark.parametrize("allowed", [False, True])
def test_the_server_itself_decides_who_may_start(allowed, monkeypatch):
    class Remote:
        is_local, settings = False, Settings(allow_remote_probes=allowed)
        schedule = complain = keep = staticmethod(id)

    monkeypatch.setattr("tilescope.app.server.pool.Latest.run", lambda self, job: None)
    monkeypatch.setattr("tilescope.app.pages.confirm.store.look_for_cards", lambda *_: None)
    store = ConfirmStore(Remote())
    if allowed:
        store.start()
    else:
        with pytest.raises(LayoutError, match="allow-remote-probes"):
            store.start()
    assert (store.progress is not None) == allowed


def test_on_a_phone_the_headline_and_the_groups_have_the_whole_width(visit):
    page = visit("/?page=confirm", viewport={"width": 390, "height": 844})
    for part in page.locator("h1:visible"), page.get_by_role("tablist", name="Show"):
        expect(part).to_be_visible()
        assert part.bounding_box()["width"] > 340
