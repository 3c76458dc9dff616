import gc
import os
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("support")

# A GPU node may have only numpy and pytest. Tests that need more then fail there; they do not skip.
pytest_plugins = ["support.browsing"] if find_spec("playwright") else []
if find_spec("hypothesis"):
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
    settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """No test reads or fills the user's cache of compiled units."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILESCOPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")


def pytest_collection_finish():
    """Scanning the imported modules and the collected tests for garbage took a seventh of a run."""
    gc.freeze()
    gc.set_threshold(10_000)


def _fail_a_skip_under_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Under CI only tests marked `gpu` may skip: {report.longrepr}"


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    _fail_a_skip_under_ci(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if not item.get_closest_marker("gpu"):
        _fail_a_skip_under_ci(report)
    return report
