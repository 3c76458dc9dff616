"""The peer of edit_to_paint.py: a Panel page that only echoes a text box, without Panel's 50 ms wait."""

import panel as pn
from panel.io.server import get_server


def page() -> pn.Column:
    box, echo = pn.widgets.TextInput(), pn.pane.Str("ready", css_classes=["echo"])
    box.param.watch(lambda event: setattr(echo, "object", event.new), "value_input")
    return pn.Column(box, echo)


if __name__ == "__main__":
    pn.reactive.Syncable._debounce = 0
    server = get_server(page, address="127.0.0.1", port=0, location=False)
    server.start()
    print(f"http://127.0.0.1:{server.port}/", flush=True)
    server.io_loop.start()
