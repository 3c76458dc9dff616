from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("support")

# A GPU node may have only numpy and pytest. Tests that need more then fail there; they do not skip.
pytest_plugins = ["support.browsing"] if find_spec("playwright") else []
if find_spec("hypothesis"):
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
    settings.load_profile("seeded")
