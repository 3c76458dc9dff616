"""A workshop server that a test can kill and restart, and a client for its socket. All on loopback."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tornado.httpclient import HTTPRequest
from tornado.websocket import websocket_connect

PATIENCE = 60  # Seconds. Nothing waits this long unless it has failed.


def finish(coroutine):
    """In a thread of its own, since Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


class Workshop:
    def __init__(self, folder, *options):
        self.folder, self.options, self.port = folder, options, 0
        self.log = folder / "server.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill_all()
        self.process.wait()
        self.process.stdout.close()
        assert "Traceback" not in self.log.read_text()

    def start(self):
        """The second time, on the port that it had."""
        where = ["--address", "127.0.0.1", "--port", str(self.port), "--rooms", self.folder / "rooms.sqlite"]
        command = [sys.executable, "-m", "tilescope", "workshop", "--no-browser", *where, *self.options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=log, encoding="utf-8", start_new_session=True
            )
        self.printed = ""
        for line in self.process.stdout:
            self.printed += line
            if line.startswith("Room "):
                break
        found = re.search(r"(http://127.0.0.1:(\d+)\S*/)present/(\w+)#(\S+)", self.printed)
        assert found, self.log.read_text()
        self.presenter_link, self.base, self.port, self.room, self.secret = found[0], *found.groups()
        self.join_link = re.search(r"Join: +(\S+)", self.printed)[1]

    def kill_all(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def kill(self):
        """With no chance to tidy up. It returns once the port is free."""
        self.kill_all()
        self.process.wait()
        self.process.stdout.close()
        for _ in range(10 * PATIENCE):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", int(self.port))):
                    return
            time.sleep(0.1)
        raise AssertionError("the port is still open")


class RefusedError(Exception):
    pass


class Client:
    @classmethod
    async def connect(cls, workshop, headers=None):
        client = cls()
        request = HTTPRequest(f"ws{workshop.base[4:]}learn/socket", headers=headers, request_timeout=PATIENCE)
        client.socket, client.ids, client.news = await websocket_connect(request), itertools.count(), []
        return client

    @classmethod
    async def attendee(cls, workshop, name):
        client = await cls.connect(workshop)
        client.welcome = await client.ask("hello", room=workshop.room, token=name.ljust(16, "-"))
        return client

    @classmethod
    async def presenter(cls, workshop):
        client = await cls.connect(workshop)
        client.welcome = await client.ask("hello", room=workshop.room, secret=workshop.secret)
        return client

    async def read(self):
        text = await asyncio.wait_for(self.socket.read_message(), PATIENCE)
        if text is None:
            raise ConnectionResetError
        message = json.loads(text)
        self.news += [message] * ("news" in message)
        return message

    async def ask(self, ask, **details):
        number = next(self.ids)
        await self.socket.write_message(json.dumps({"id": number, "ask": ask, **details}))
        while (reply := await self.read()).get("id") != number:
            pass
        if "error" in reply:
            raise RefusedError(reply["error"])
        return reply["result"]

    async def hear(self, news, wanted):
        """The first piece of news of this kind that is `wanted`."""
        while not (found := [m["content"] for m in self.news if m["news"] == news and wanted(m["content"])]):
            await self.read()
        return found[0]
