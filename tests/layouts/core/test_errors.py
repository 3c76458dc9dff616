"""Errors reach the page from a worker process, so they must survive pickling."""

import pickle

import pytest

from tilescope.layouts.analysis.assembly import AccessError
from tilescope.layouts.core.errors import LayoutError, Location, MissingOption, MissingSymbols, Need
from tilescope.layouts.core.kernel import WrongKind
from tilescope.layouts.hardware.shared_ops import Uncounted

ERRORS = [
    LayoutError("too long", Location("a.cu", 3, 4, 2, "int kM = 9;")),
    MissingSymbols([Need("kM", why="it is a length")]),
    MissingOption("give arch", "arch", ("gfx1100", "gfx1200")),
    WrongKind.memory("this"),
    Uncounted("ds_read_b64_tr_b16", 8, "no source has its phases"),
    AccessError("read", LayoutError("too wide")),
]


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: type(error).__name__)
def test_an_error_is_unpickled_whole(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), repr(vars(copy))) == (type(error), str(error), repr(vars(error)))
