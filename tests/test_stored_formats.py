"""What users stored with earlier releases opens whole. stored/v1/README.md says what each file is."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.attending import Client, Workshop, finish
from support.browsing import cell, watched
from support.locators import press, stage
from support.reopening import facts, opened
from support.terminal import run

from tilescope.app.figures.embedded import read_record
from tilescope.app.figures.options import Options
from tilescope.app.server import links

V1 = Path(__file__).parent / "stored" / "v1"
LINKS, EXPORTS, DRAWN, PROGRESS, ROOM = (
    json.loads((V1 / f"{name}.json").read_text("utf-8"))
    for name in ("links", "exports", "manifest", "progress", "room")
)


def within(found, stored):
    """`found`, cut to the keys of `stored` at every depth. A later release may add fields, and drop none."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {key: within(found.get(key), value) for key, value in stored.items()}
    if isinstance(found, list) and isinstance(stored, list) and len(found) == len(stored):
        return list(map(within, found, stored))
    return found


def check_reopens(state, stored, folder):
    found = opened(state, folder)
    assert not found.complaints
    assert within(json.loads(json.dumps(found.state)), stored["state"]) == stored["state"]
    for title, picture in stored["pictures"].items():  # A picture may have another title by now.
        assert picture in [within(one, picture) for one in found.pictures.values()], title


@pytest.mark.parametrize("name", LINKS)
def test_a_link_opens_its_state_and_pictures(name, tmp_path):
    check_reopens(links.decode(LINKS[name]["link"]), LINKS[name], tmp_path)


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reopens_its_state_pictures_and_options(name, tmp_path):
    record, options = read_record((V1 / "exports" / name).read_bytes()), EXPORTS[name]["options"]
    check_reopens(record.state, EXPORTS[name], tmp_path)
    assert within(Options.read(record.options).stored(), options) == options


def test_a_manifest_draws_the_same_figures(tmp_path):
    for name in ("manifest.toml", "plan.toml"):
        shutil.copy(V1 / name, tmp_path)
    result = run("figures", tmp_path / "manifest.toml")
    assert result.exit_code == 0 and "K1" not in result.stderr and "K2" not in result.stderr
    drawn = {path.name: facts(json.loads(path.read_text("utf-8"))) for path in tmp_path.glob("drawn/*.json")}
    assert within(drawn, DRAWN) == DRAWN
    assert "A row to a lane" in (tmp_path / "drawn" / "rows.svg").read_text("utf-8")


def test_a_plan_keeps_every_key_and_still_fits():
    stored = tomllib.loads((V1 / "plan.toml").read_text("utf-8"))
    assert within(tomllib.loads(run("tmem", V1 / "plan.toml", "--toml").stdout), stored) == stored
    report = json.loads(run("tmem", V1 / "plan.toml", "--json").stdout)
    assert (report["fits"], report["columns"], report["problems"]) == (True, 2 * 128 + 2 * 64, [])


def test_a_lesson_keeps_its_steps_and_its_answers():
    checked = json.loads(run("lesson", "check", V1 / "lesson.md", "--json").stdout)
    assert (checked["exercises"], checked["problems"]) == (2, [])
    (lesson,) = json.loads(run("lesson", "list", V1 / "lesson.md", "--json").stdout)["lessons"]
    assert (lesson["title"], lesson["minutes"]) == ("Rows and columns", 4)
    assert [step["id"] for step in lesson["steps"]] == [
        "two-to-a-thread",
        "find-the-owner",
        "free-the-column",
    ]


def test_a_report_keeps_its_card_its_verdict_and_its_tables():
    stored = json.loads((V1 / "report.json").read_text("utf-8"))
    result = run("confirm", "--open", V1 / "report.json", "--json")
    assert result.exit_code == 1
    assert within(json.loads(result.stdout), stored) == stored


def copy_room(name, folder):
    for path in V1.glob(f"{name}*"):
        shutil.copy(path, folder / path.name.replace(name, "rooms.sqlite"))


@pytest.mark.parametrize("name", ["rooms.sqlite", "rooms-with-wal.sqlite"])
def test_a_room_goes_on_with_its_links_its_step_and_its_answers(name, tmp_path):
    async def visit():
        presenter = await Client.presenter(workshop)
        return (await Client.attendee(workshop, "second seat")).welcome, await presenter.ask("results")

    copy_room(name, tmp_path)
    with Workshop(tmp_path) as workshop:
        welcome, results = finish(visit())
    assert {"code": workshop.room, "secret": workshop.secret} == ROOM
    assert (welcome["name"], welcome["solved"]) == ("Row 2", {"banks/pad-the-rows": "pad(1)"})
    assert welcome["stage"]["place"]["step"] == "read-a-column"
    assert welcome["stage"]["revealed"] == ["banks/pad-the-rows"]
    assert results.splitlines() == (V1 / "results.csv").read_text("utf-8").splitlines()


def test_a_browser_goes_on_with_its_progress_alone_and_in_the_room(browser, tmp_path):
    copy_room("rooms.sqlite", tmp_path)
    faults = []
    with Workshop(tmp_path) as workshop, browser.new_context() as context:
        context.add_init_script(f"Object.assign(localStorage, {json.dumps(PROGRESS)})")
        page = watched(context, workshop.base, faults)
        page.goto(f"{workshop.base}?page=learn")
        expect(page.get_by_label("Shared memory", exact=True)).to_have_value("pad(7)")
        expect(page.locator(".dot.solved")).to_have_attribute("title", "2. Read a column (solved)")
        page.goto(workshop.join_link)
        expect(page.get_by_label("Your name")).to_have_value("Row 1")
        expect(page.locator(".dot.solved")).to_have_count(1)
    assert not faults


@pytest.mark.parametrize("path", sorted(V1.with_name("check-v1").glob("*.json")), ids=lambda path: path.stem)
def test_a_kernels_report_keeps_every_field_and_draws(path, tmp_path):
    stored = json.loads(path.read_text("utf-8"))
    assert within(json.loads(run("check", path, "--json").stdout), stored) == stored
    run("check", path, "-o", tmp_path / "report.svg")
    assert "<svg" in (tmp_path / "report.svg").read_text("utf-8")


def test_a_version_2_room_goes_on_with_its_name_its_question_its_board_and_its_offer(browser, tmp_path):
    stored, faults = V1.with_name("v2"), []
    rooms = shutil.copy(stored / "rooms.sqlite", tmp_path)
    with (
        Workshop(tmp_path, "--lessons", "banks", "--room", "Monday class") as workshop,
        browser.new_context() as context,
    ):
        page = watched(context, workshop.base, faults)
        page.goto(workshop.presenter_link)
        expect(page.locator("h1:visible")).to_have_text("Who holds (9, 3)?")
        expect(page.locator(".solved-count")).to_have_text("1 of 1 solved")
        expect(page.get_by_role("button", name="Class · 1 offered")).to_be_visible()
        press(page, "Board")
        expect(page.locator(".player")).to_have_attribute("data-place", "live_board/view")
        page.mouse.move(*cell(stage(page, "tile"), 9, 3))
        expect(page.locator(".player .readout")).to_contain_text("(9, 3) · lane 35")
    printed = run("room", "results", "Monday class", "--rooms", rooms).stdout
    assert printed.splitlines() == (stored / "results.csv").read_text("utf-8").splitlines()
    assert not faults
