"""Debian's Firefox, driven by WebDriver BiDi. Playwright needs a build of its own, or a command that this lacks."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from tornado.websocket import websocket_connect

from . import browsing

# `found(css, words)` is the first visible match with these words, in any shadow root.
_FINDER = """const all = (root, css) => [...root.querySelectorAll("*")].flatMap(
    (one) => [...(one.matches(css) ? [one] : []), ...(one.shadowRoot ? all(one.shadowRoot, css) : [])]);
const found = (css, words = "") => all(document, css).find(
    (one) => one.checkVisibility() && one.textContent.includes(words));"""
CONTROL = "\ue009"


class Firefox:
    """One tab. `faults` has its uncaught errors."""

    def __init__(self, address):
        self._loop, self._count, self.faults = asyncio.new_event_loop(), 0, []
        asyncio.set_event_loop(self._loop)
        self._socket = self._wait(lambda: websocket_connect(f"{address}/session"))
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._tab = self._ask("browsingContext.create", type="tab")["context"]
        self._ask("browsingContext.setViewport", context=self._tab, viewport={"width": 1280, "height": 720})

    def _wait(self, start):
        async def run():
            return await asyncio.wait_for(start(), browsing.PATIENCE / 1000)

        return self._loop.run_until_complete(run())

    def _ask(self, method, **params):
        self._count += 1
        message = json.dumps({"id": self._count, "method": method, "params": params})
        self._wait(lambda: self._socket.write_message(message))
        while (reply := json.loads(self._wait(self._socket.read_message))).get("id") != self._count:
            if reply.get("params", {}).get("type") == "javascript":
                self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def close(self):
        self._socket.close()
        self._loop.close()

    def go(self, url):
        self._ask("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self._ask("browsingContext.reload", context=self._tab, wait="complete")

    def run(self, code, *given):
        """`code` is a function of JSON, and gives JSON."""
        call = f"(async () => {{ {_FINDER} return JSON.stringify(await ({code})(...{json.dumps(given)}) ?? null) }})()"
        done = self._ask("script.evaluate", expression=call, target={"context": self._tab}, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def until(self, code, *given):
        deadline = time.monotonic() + browsing.PATIENCE / 1000
        while not (result := self.run(code, *given)):
            assert time.monotonic() < deadline, (
                given,
                self.faults,
                self.run("() => [found('h1')?.textContent, found('.notices').innerText]"),
            )
            time.sleep(0.1)
        return result

    def see(self, css, words=""):
        self.until("(css, words) => Boolean(found(css, words))", css, words)

    def _act(self, kind, actions):
        self._ask(
            "input.performActions",
            context=self._tab,
            actions=[{"type": kind, "id": kind, "actions": actions}],
        )

    def click(self, css, words=""):
        centre = """(css, words) => {
            found(css, words)?.scrollIntoView({ block: "nearest" });
            const box = found(css, words)?.getBoundingClientRect();
            return box && { x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2) };
        }"""
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", **self.until(centre, css, words)}, *presses])

    def keys(self, text, held=""):
        strokes = [(kind, key) for key in text for kind in ("keyDown", "keyUp")]
        strokes = [*(("keyDown", key) for key in held), *strokes, *(("keyUp", key) for key in held)]
        self._act("key", [{"type": kind, "value": key} for kind, key in strokes])

    def fill(self, label, text):
        focus = "css => found(css) && (found(css).focus(), found(css).select(), true)"
        self.until(focus, f'input[aria-label="{label}"]')
        self.keys(text)

    def choose(self, label, words):
        pick = """(css, words) => {
            const option = [...(found(css) ?? [])].find((one) => one.text.startsWith(words));
            return option && (option.selected = true) && found(css).dispatchEvent(new Event("change"));
        }"""
        self.until(pick, f'select[aria-label="{label}"]', words)

    def drop(self, name, text):
        drop = """(name, text) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
        self.run(drop, name, text)


@contextlib.contextmanager
def firefox(folder):
    """Its profile and its downloads go in `folder`."""
    program = (
        shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("Firefox is not installed")
    )
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(folder), "pdfjs.disabled": True}
    settings["services.settings.server"] = (
        "data:,#remote-settings-dummy/v1"  # It then asks no outside server.
    )
    (folder / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in settings.items())
    )
    command = [program, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    ) as process:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))[0]
            with contextlib.closing(Firefox(address)) as tab:
                yield tab
        finally:
            os.killpg(process.pid, signal.SIGKILL)
