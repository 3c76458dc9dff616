"""A message that comes at an awkward moment for Panel still takes effect."""

import asyncio
from unittest.mock import Mock

from bokeh.document import Document
from panel.io import document as sending
from support.attending import finish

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

    finish(send_two())
    assert sent == ["first", "second"]


SHOW_AN_UNDRAWN_PANE = """async () => {
  const pane = new (Bokeh.Models["panel.models.markup.HTML"])({ text: "late", visible: false });
  const view = await Bokeh.require("core/build_views").build_view(pane, { parent: null });
  pane.visible = true;
  view.render_to(document.body);
  return view.container.textContent;
}"""


def test_a_pane_may_be_shown_before_it_has_been_drawn(visit):
    assert visit().evaluate(SHOW_AN_UNDRAWN_PANE) == "late"
