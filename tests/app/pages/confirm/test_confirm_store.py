"""Which report the Confirm page shows, and whether that is a verdict on its form."""

import json

import pytest
from support.probing import MMA
from support.sources import LOAD
from support.visiting import Visitor

from tilescope.app.figures.confirm import most_telling
from tilescope.app.pages.confirm.examples import examples, recorded
from tilescope.layouts.core.query import Query


def mine(status="error"):
    """A report in which a probe that passed in the shipped one did not."""
    report = json.loads(examples()["suite"].path.read_text()) | {"seed": 7, "planned": 2}
    ours = next(result for result in report["results"] if result["name"] == MMA)
    report["results"] = [report["results"][-1], ours | {"status": status}]
    return json.dumps(report)


@pytest.fixture
def visitor():
    with Visitor() as found:
        yield found


def opened(visitor, text, state=None):
    visitor.visit("confirm", state).page.drop({"mine.json": text})
    return visitor.settle()


@pytest.mark.parametrize(
    ("form", "outdated"),
    [
        ({}, False),
        ({"words": MMA}, False),
        ({"words": "ldmatrix"}, True),
        ({"arch": "gfx942"}, True),
        ({"tab": "layout", "layout": Query.of(LOAD)}, True),
        ({"tab": "operand", "layout": Query.of(MMA), "instruction": MMA, "operand": "D"}, True),
        ({"tab": "banks", "read": Query.of(LOAD)}, True),
    ],
)
def test_a_file_is_no_verdict_on_a_form_that_it_may_never_have_seen(visitor, form, outdated):
    assert opened(visitor, mine("passed")).change(**form).store.stale == outdated
    assert visitor.store.shown.origin == "From the file mine.json"


def test_a_file_of_an_operands_pass_is_no_verdict_on_another_operand(visitor):
    form = examples()["transposed"].form.stored()
    store = opened(visitor, examples()["shared-k-order"].path.read_text(), form).store
    assert (store.shown.report.succeeded, store.state.tab, store.stale) == (True, "operand", True)


def test_a_link_never_opens_the_shipped_report_in_place_of_ones_own(visitor):
    link = opened(visitor, mine()).change(probe=MMA).store.state.stored()
    assert visitor.visit("confirm", link).store.shown.report.seed == 7  # This browser has kept it.
    visitor.kept.clear()
    store = visitor.visit("confirm", link).store
    assert (store.shown, store.result, store.detail.finding, visitor.page.exports()) == (None, None, "", {})
    assert store.state.stored() == link
    visitor.page.drop({"again.json": mine()})
    assert (visitor.settle().store.result.status, store.state.probe) == ("error", MMA)


def test_an_export_whose_report_is_damaged_shows_no_other(visitor):
    store = visitor.visit("confirm", {"report": mine()[:500], "probe": MMA}).store
    assert store.shown is None
    assert "not a report" in visitor.complaints[0]


def test_the_link_of_a_reopened_export_does_not_open_the_shipped_report(visitor):
    link = visitor.visit("confirm", {"report": mine(), "probe": MMA}).store.state.stored()
    assert visitor.store.result.status == "error"
    visitor.kept.clear()  # The link is opened in another browser.
    assert visitor.visit("confirm", link).store.shown is None


def test_back_returns_to_ones_own_report_and_a_hand_over_keeps_it(visitor):
    link = opened(visitor, mine()).store.state.stored()
    visitor.store.open_example(examples()["suite"].title)
    assert visitor.settle().store.shown.report is recorded("suite")
    assert visitor.load(link).store.shown.report.seed == 7
    visitor.page.take(Query.of(LOAD))
    assert (visitor.settle().store.shown.report.seed, visitor.store.stale) == (7, True)


@pytest.mark.parametrize("status", ["error", "failed", "skipped"])
def test_only_a_pass_has_badges_and_confirmed_maps(visitor, status):
    detail = opened(visitor, mine(status)).change(probe=MMA).store.detail
    assert "onsistent on hardware" not in detail.finding
    assert (detail.picture, visitor.page.offers()) == (None, None)


def test_a_pass_offers_its_instruction_to_other_pages(visitor):
    assert visitor.visit("confirm").page.offers() == Query.of(MMA, arch="sm_90", wave=32)


def test_an_error_is_shown_before_what_compiled():
    report = recorded("suite")
    results = [
        result._replace(status=status, timings=None)
        for result, status in zip(report.results, ("skipped", "compiled", "error"), strict=False)
    ]
    assert most_telling(report._replace(results=results)).status == "error"
