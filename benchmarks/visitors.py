"""A client that opens Explore as a browser does, but for painting and for the scripts."""

import re
import time
from typing import Any

from workshop_clients import PanelClient, fetch


class Visitor(PanelClient):
    """`pictured` is when it had its first picture, and `live` when the editable page had that too."""

    pictured = live = float("inf")

    def heard(self, message: str | bytes) -> None:
        if isinstance(message, str) and '["facts",' in message.replace('", ', '",'):
            self.fulfil("picture", None)
        super().heard(message)

    def send_event(self, name: str, **values: Any) -> None:
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": list(values.items())}}
        self.send(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )

    async def join(self) -> None:
        page = await fetch(self.base)
        assert '"facts"' in page
        self.pictured = time.perf_counter()
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        await self.connect(f"{self.base}ws", ["bokeh", token])
        await self.expect("ack")
        document = self.expect("document")
        self.send("PULL-DOC-REQ", {})
        wire = _named(await document, "Wire")
        picture = self.expect("picture")
        self.send_event("document_ready")
        hello = {"type": "map", "entries": [["token", ""], ["#", 1]]}
        self.send_event("data_event", model={"id": wire}, data=hello)
        await picture
        self.live = time.perf_counter()


def _named(tree: Any, name: str) -> str | None:
    """The id of the component of this class."""
    if isinstance(tree, dict) and tree.get("attributes", {}).get("class_name") == name:
        return tree["id"]
    children = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    return next(filter(None, (_named(child, name) for child in children)), None)
