"""Edits of a plan's table, made to its TOML in place."""

import pytest
from support.visiting import Visitor

import tilescope as ts
from tilescope.app.pages.tensor_memory.editing import edited, step_names, steps_text, to_save
from tilescope.layouts.analysis.tmem.presets import PRESETS


def table(name, width=256, more=""):
    return f'[[buffer]]\nname = "{name}"\nrole = "accumulator"\nshape = [128, {width}]  # wide\ndtype = "f32"\n{more}'


HEAD, END = '# My kernel\ntitle = "Mine"\n', "\n# The end\n"
S, P, OUT = f"\n# scores\n{table('S')}", f"# weights\n{table('P')}", f"\n# output\n{table('O')}"
PLAN = f"{HEAD}{S}\n# -- second half --\n\n{P}{OUT}{END}"


def test_a_removed_buffer_takes_only_its_own_comment():
    assert edited(PLAN) == PLAN
    assert edited(PLAN, {"remove": 0}) == PLAN.replace(S, "")
    assert edited(PLAN, {"remove": 1}) == PLAN.replace(P + "\n", "")
    assert edited(PLAN, {"remove": 2}) == PLAN.replace(OUT, "")
    assert edited(PLAN, {"row": 0, "key": "live", "text": "0-2"}) == PLAN.replace(S, S + "live = [0, 2]\n")


def test_every_remedy_keeps_the_comments_and_gives_its_columns():
    fixes = ts.tmem_plan(PLAN).fixes
    assert fixes
    for fix in fixes:
        text = edited(PLAN, {"become": fix.plan})
        assert ts.tmem_plan(text).plan == fix.plan
        assert [line for line in text.splitlines() if line.startswith("#")] == [
            line for line in PLAN.splitlines() if line.startswith("#")
        ]


def test_a_presets_remedy_gives_that_preset():
    text = PRESETS["fa4-forward"].plan(head_dim=256).to_toml()
    fewer = PRESETS["fa4-forward"].plan(head_dim=256, stages=1)
    assert ts.tmem_plan(edited(text, {"become": fewer})).plan == fewer


@pytest.mark.parametrize("through", ["", "P"])
def test_shares_follows_a_name_through_an_empty_box_or_another_buffers_name(through):
    text = table("S", 64) + table("P", 64) + table("O", 64, 'shares = ["S"]\n')
    for typed in (through, "Q"):
        text = edited(text, {"row": 0, "key": "name", "text": typed})
    assert ts.tmem_plan(text).plan.buffers[2].shares == ("Q",)


def test_an_edited_preset_no_longer_bears_its_name():
    preset = PRESETS["fa4-forward"]
    text = preset.plan().to_toml()
    assert to_save(text).decode() == text
    by_hand = text.replace('"O1"', '"Mine"')
    overflow = preset.plan(head_dim=256).to_toml()
    rewritten = edited(overflow, {"become": ts.tmem_plan(overflow).fixes[-1].plan})
    for own in (to_save(by_hand).decode(), edited(text, {"remove": 5}), rewritten):
        assert preset.title not in own and preset.name not in own
    with Visitor() as visitor:
        figures = visitor.visit("tensor_memory", {"plan": by_hand}).page.exports().values()
        assert not any(preset.title in build().title for build in figures)


@pytest.mark.parametrize("names", [(), ("S",), ("dK, load S",), ("a", "b, c")])
def test_steps_come_back_from_their_box(names):
    assert step_names(steps_text(names)) == names
