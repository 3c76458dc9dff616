"""A page with no browser and no pool. Its jobs run here, in the order and with the drops of the real ones."""

import json
import pickle
import time
from unittest.mock import patch

from tilescope.app.pages import pages
from tilescope.app.widgets.host import Settings
from tilescope.layouts.core.errors import LayoutError


class Visitor:
    """The `Host` of one page. Within `with`, `settle` runs the jobs that are waiting."""

    settings, is_local = Settings(), False

    def __init__(self):
        self.query, self.complaints, self.opened, self._waiting = {}, [], [], {}
        self.job_seconds, self.saved, self.kept, self.notices = 0, {}, {}, []
        self._patch = patch(
            "tilescope.app.server.pool.Latest.run",
            lambda runner, job, shared=False: self._waiting.update({runner: job}),
        )

    def __enter__(self):
        self._patch.start()
        return self

    def __exit__(self, *_):
        self._patch.stop()

    def schedule(self, callback, after=0):
        if after:  # Those with no delay come from other threads.
            callback()

    def open(self, state):
        self.opened.append(state)

    def save(self, name, data):
        self.saved[name] = data

    def keep(self, name, text):
        self.kept[name] = text

    def offer_undo(self, words):
        self.notices.append(words)

    def divert(self, text):
        return False

    def complain(self, error):
        self.complaints.append(error.problem)

    def visit(self, name, state=None):
        self.page = pages()[name](self)
        self.store = self.page.store
        return self.load(self.page.example() if state is None else state)

    def load(self, state):
        self.store.load(state)
        return self.settle()

    def change(self, **fields):
        self.store.change(**fields)
        return self.settle()

    def settle(self):
        for _ in range(100):
            if not self._waiting:
                json.dumps(self.store.state.stored())
                return self
            runner = next(iter(self._waiting))
            job, start = pickle.dumps(self._waiting.pop(runner)), time.process_time()
            try:
                result, deliver = pickle.loads(job)(), runner._deliver
            except LayoutError as error:
                result, deliver = error, runner._fail
            sent = pickle.dumps(result)
            self.job_seconds += time.process_time() - start
            deliver(pickle.loads(sent))
        raise AssertionError("the page's jobs never end")
