"""Reading text changes no setting of the process, not even for a moment: other threads would see it."""

import gc
import locale
import os
import random
import signal
import sys
import threading
import warnings

import numpy as np
import pytest
from support import samples

import tilescope as ts

SETTERS = {
    sys: ("setrecursionlimit", "setswitchinterval", "set_int_max_str_digits"),
    gc: ("disable", "enable", "freeze", "set_threshold"),
    signal: ("signal", "setitimer"),
    warnings: ("catch_warnings", "simplefilter", "filterwarnings"),
    threading: ("stack_size",),
    locale: ("setlocale",),
    os: ("chdir", "putenv", "umask"),
    random: ("seed",),
    np: ("seterr", "set_printoptions"),
}


def settings():
    limits = sys.getrecursionlimit(), sys.getswitchinterval(), sys.get_int_max_str_digits()
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return limits, gc.isenabled(), gc.get_threshold(), handlers, list(warnings.filters), np.geterr()


def read_everything():
    for query in samples.NOTATIONS.values():
        ts.parse(query.text.encode(), **query.options)
    for text in samples.MEMORIES:
        ts.parse_memory(text, shape=(64, 64), dtype="f16")
    ts.tmem_plan(samples.PLANS[0])
    with pytest.raises(ts.LayoutError):
        ts.parse("(" * 5000 + "4" + ")" * 5000 + ":1")


def test_reading_changes_no_process_wide_setting(monkeypatch):
    before, called = settings(), []
    read_everything()  # This also does the lazy imports, which may read a setting through its setter.
    assert settings() == before
    with monkeypatch.context() as patch:
        for module, names in SETTERS.items():
            for name in names:
                patch.setattr(module, name, lambda *_, name=name, **__: called.append(name))
        read_everything()
    assert called == []
