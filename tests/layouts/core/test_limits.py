import tracemalloc

import pytest
from support.excesses import excesses

import tilescope as ts

EXCESSES = excesses()


@pytest.mark.parametrize("name", EXCESSES)
def test_it_is_refused_before_much_is_allocated(name):
    tracemalloc.start()
    try:
        with pytest.raises(ts.LayoutError) as raised:
            EXCESSES[name]()
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()
    assert len(str(raised.value)) < 1000
