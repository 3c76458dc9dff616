"""The laws of the store behind every page."""

from functools import partial

import pytest
from support.visiting import Visitor

from tilescope.app.states import TensorMemoryState
from tilescope.app.widgets.answers import Answer, Choices
from tilescope.app.widgets.store import Store
from tilescope.layouts.core.errors import LayoutError


def letter(state):
    """The picture is one letter of the plan."""
    if not state.plan.isalpha():
        raise LayoutError("letters only")
    choices = Choices()
    step = choices.among("step", state.step, range(len(state.plan)), 0)
    return Answer(picture=state.plan[step], lacking=choices.lacking)


class Letters(Store):
    NOT_ASKED, SUBJECT = ("editor",), ("tab",)

    def job(self):
        return partial(letter, self.state)


@pytest.fixture
def visitor():
    with Visitor() as found:
        found.store = Letters(found, TensorMemoryState(), Answer())
        yield found.load({"plan": "abc", "step": 2})


def test_a_mistake_leaves_the_last_good_picture_stale_until_it_is_mended(visitor):
    store = visitor.change(plan="ab?").store
    assert (store.picture, store.stale, store.answer.problem.problem) == ("c", True, "letters only")
    visitor.change(plan="abd")
    assert (store.picture, store.stale, store.answer.problem) == ("d", False, None)


@pytest.mark.parametrize("leave", [lambda v: v.load({"plan": "?"}), lambda v: v.change(tab="mojo", plan="?")])
def test_no_picture_outlasts_a_link_or_a_change_of_subject(visitor, leave):
    store = leave(visitor).store
    assert (store.picture, store.stale) == (None, False)


def test_only_a_change_that_matters_asks_again(visitor):
    answer = visitor.store.answer
    assert visitor.change(editor="toml", plan="abc").store.answer is answer
    assert visitor.change(step=1).store.picture == "b"


def test_a_missing_choice_is_reset_after_an_edit_and_reported_for_a_link(visitor):
    assert (visitor.change(plan="ab").store.state.step, visitor.complaints) == (None, [])
    assert visitor.load({"plan": "ab", "step": 2}).store.picture == "a"
    assert "step '2'" in visitor.complaints[0]


def test_a_bad_link_changes_nothing(visitor):
    before = visitor.store.state
    with pytest.raises(LayoutError, match="'step'"):
        visitor.load({"plan": "xyz", "step": "two"})
    assert (visitor.store.state, visitor.settle().store.picture) == (before, "c")


def test_a_follower_hears_a_batch_once_and_whole(visitor):
    store, heard = visitor.store, []
    store.watch(["plan", "step"], lambda: heard.append((store.state.plan, store.state.step)))
    with store.batch():
        store.change(plan="xy")
        store.change(step=1)
    assert heard == [("xy", 1)]
