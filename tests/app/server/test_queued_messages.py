"""Panel queues a page's messages while its socket is busy. Each must still be sent, in order."""

import asyncio
from unittest.mock import Mock

from bokeh.document import Document
from panel.io import document as sending

from tilescope.app.server import tuning


def test_a_message_is_sent_that_is_queued_just_as_the_last_one_has_been_written(monkeypatch):
    class Socket:
        pass

    sent, document = [], Document()
    connection = Mock(_socket=Socket())
    connection.protocol.create = lambda kind, events: events[0]
    monkeypatch.setattr(sending, "_dispatch_msgs", tuning._send_queued)

    async def send_two():
        written = asyncio.get_running_loop().create_future()
        handler = lambda _, msg: sent.append(msg) or [written]  # noqa: E731
        monkeypatch.setitem(sending.extra_socket_handlers, Socket, handler)
        sending.schedule_write_events(document, [connection], ["first"])
        await asyncio.sleep(0)
        written.set_result(None)
        sending.schedule_write_events(document, [connection], ["second"])
        for _ in range(10):
            await asyncio.sleep(0)

    asyncio.run(send_two())
    assert sent == ["first", "second"]
