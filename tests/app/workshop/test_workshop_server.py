"""A real workshop server, in two processes and under a prefix, spoken to over its socket."""

import asyncio
import csv
import io
import itertools
import json
import socket
import types

import pytest
import segno
from support.attending import Client, RefusedError, Workshop, finish
from support.terminal import run
from tornado.httpclient import AsyncHTTPClient, HTTPClientError
from tornado.websocket import WebSocketClosedError

from tilescope.app.cli.commands import workshop as command
from tilescope.app.workshop import invitation, printing
from tilescope.app.workshop.course import shipped
from tilescope.app.workshop.rooms import Rooms

PADDING = {"lesson": "banks", "step": "pad-the-rows"}
COLUMN = {"lesson": "banks", "step": "read-a-column"}
OPTIONS = ["--processes", "2", "--prefix", "/course", "--origin", "proxy.test", "--lessons", "banks"]


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    with Workshop(tmp_path_factory.mktemp("workshop"), *OPTIONS) as started:
        yield started


async def refusal(asking):
    with pytest.raises(RefusedError) as caught:
        await asking
    return str(caught.value)


def test_it_prints_both_links_and_the_join_link_as_a_qr_code(workshop):
    assert workshop.join_link == f"http://127.0.0.1:{workshop.port}/course/join/{workshop.room}"
    assert len(workshop.secret) >= 22 and workshop.printed.count(workshop.secret) == 1
    lines = [line[2:] for line in workshop.printed.splitlines() if set(line) & set("█▀")]
    dark = [[mark not in f"█{half}" for mark in line] for line in lines for half in "▀▄"]
    wanted = [list(map(bool, row)) for row in segno.make_qr(workshop.join_link).matrix_iter(border=2)]
    assert dark[: len(wanted)] == wanted


def test_on_a_network_the_links_name_real_interfaces_first(monkeypatch):
    listed = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "192.0.2.9", "wlan0": "192.0.2.7"}
    record = types.SimpleNamespace
    addresses = {name: [record(family=socket.AF_INET, address=address)] for name, address in listed.items()}
    monkeypatch.setattr(invitation.psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(
        invitation.psutil, "net_if_stats", lambda: {n: record(isup=n != "eth0") for n in listed}
    )
    assert command._bases("http://localhost:5006/c/", "0.0.0.0") == [
        "http://192.0.2.7:5006/c/",
        "http://172.17.0.1:5006/c/",
    ]
    assert command._bases("http://127.0.0.1:5006/", "127.0.0.1") == ["http://127.0.0.1:5006/"]


def test_only_the_secret_steers_or_reads_answers(workshop):
    async def scenario():
        stranger = await Client.connect(workshop)
        assert "cannot be asked now" in await refusal(
            stranger.ask("answer", **PADDING, text="pad(1)", key="k")
        )
        for secret in ("", workshop.secret[:-1], workshop.secret + "é"):
            assert "not the presenter's link" in await refusal(
                stranger.ask("hello", room=workshop.room, secret=secret)
            )
        assert "no such room" in await refusal(stranger.ask("hello", room="nowhere", secret=workshop.secret))
        await stranger.ask("hello")
        attendee, presenter = await Client.attendee(workshop, "curious"), await Client.presenter(workshop)
        for client, ask in itertools.product((stranger, attendee), ("steer", "reveal", "results", "qr")):
            assert "only the presenter" in await refusal(client.ask(ask, **PADDING, secret=workshop.secret))

        await presenter.ask("steer", **PADDING, text="row * 33 + col")
        await (await Client.attendee(workshop, "other")).ask("answer", **PADDING, text="pad(6)", key="k")
        await presenter.hear("tally", lambda tally: "pad(6)" in json.dumps(tally))
        opened = await attendee.ask("open", **PADDING)
        assert "not revealed" in await refusal(attendee.ask("solution", **PADDING))
        await presenter.ask("reveal", **PADDING, shown=True)
        await attendee.hear("stage", lambda stage: stage["revealed"])
        seen = json.dumps([attendee.welcome, attendee.news, opened | {"picture": None}])
        assert not any(word in seen for word in ("pad(6)", "* 33", "tally", workshop.secret))
        assert (await attendee.ask("solution", **PADDING))["text"] == "row * 33 + col"

    finish(scenario())


def test_the_learn_page_and_the_handouts_keep_a_solution_until_it_is_revealed(workshop):
    async def scenario():
        stranger, presenter = await Client.connect(workshop), await Client.presenter(workshop)
        await stranger.ask("hello")
        assert "not revealed" in await refusal(stranger.ask("solution", **COLUMN))
        solution = await presenter.ask("solution", **COLUMN)
        await presenter.ask("reveal", **COLUMN, shown=True)
        assert await stranger.ask("solution", **COLUMN) == solution
        await presenter.ask("reveal", **COLUMN, shown=False)
        return (await AsyncHTTPClient().fetch(f"{workshop.base}learn/banks-worksheet.html")).body.decode()

    assert finish(scenario()) == printing.worksheet([shipped().lesson("banks")], answers=False)


def test_the_presenters_link_stays_on_loopback_unless_a_public_address_is_given(monkeypatch, tmp_path):
    def serve(listening, page, preload, hub, ready, started):
        started("http://localhost:5006/")
        ready("http://localhost:5006/")
        bases.append(hub.join_base)

    monkeypatch.setattr("tilescope.app.server.server.serve", serve)
    monkeypatch.setattr("tilescope.app.server.server.check_port", id)
    monkeypatch.setattr(invitation, "network_addresses", lambda: ["192.0.2.7"])
    words, bases = ("workshop", "--no-browser", "--address", "0.0.0.0", "--rooms", tmp_path / "rooms"), []
    printed = run(*words).stdout
    assert "Join:       http://192.0.2.7:5006/join/" in printed
    assert "Presenter:  http://localhost:5006/present/" in printed
    assert (
        "Presenter:  https://class.test/present/" in run(*words, "--public-url", "https://class.test").stdout
    )
    assert bases == ["http://192.0.2.7:5006/", "https://class.test/"]  # For the presenter's QR code.


def test_a_step_from_another_process_reaches_everyone(workshop):
    async def scenario():
        attendees = await asyncio.gather(*(Client.attendee(workshop, f"follower {n}") for n in range(12)))
        rooms = Rooms(workshop.folder / "rooms.sqlite")  # This process holds none of their sockets.
        rooms.steer(workshop.room, COLUMN)
        rooms.close()
        await asyncio.gather(
            *(one.hear("stage", lambda stage: stage["place"] == COLUMN) for one in attendees)
        )

    finish(scenario())


def test_bad_requests_are_refused_and_the_socket_goes_on(workshop):
    async def scenario():
        client = await Client.attendee(workshop, "clumsy")
        assert "no lesson" in await refusal(client.ask("open", lesson="../rooms.sqlite", step="x"))
        assert "must be text" in await refusal(client.ask("draw", **PADDING, text=["x"]))
        assert "limit of 20,000" in await refusal(client.ask("draw", **PADDING, text="x" * 20_001))
        for text in (str(workshop.log), "\ud800"):
            assert "refuses" in (await client.ask("answer", **PADDING, text=text, key="k"))["say"]
        assert (await client.ask("answer", **PADDING, text="row * 100000 + col", key="k")).keys() == {
            "problem"
        }
        await client.ask("rename", name="\ud800 <b>")
        with pytest.raises(RefusedError, match="requests a second"):
            for _ in range(5000):
                await client.ask("ping")
        await client.socket.write_message("[]")
        with pytest.raises(ConnectionResetError):
            await client.read()

    finish(scenario())


def test_only_its_own_pages_and_a_listed_proxy_may_connect(workshop):
    async def scenario():
        for headers in (
            {"Origin": "https://proxy.test"},
            {"Origin": "http://proxy.test:1", "Host": "proxy.test:1"},
        ):
            assert (await (await Client.connect(workshop, headers)).ask("hello"))["lessons"]
        with pytest.raises(HTTPClientError, match="403"):
            await Client.connect(workshop, {"Origin": "https://elsewhere.test"})

    finish(scenario())


def test_a_kill_loses_no_acknowledged_answer(workshop):
    acknowledged = dict.fromkeys((f"seat {n}" for n in range(6)), 0)

    async def seated(name):
        client = await Client.attendee(workshop, name)
        await client.ask("rename", name=name)
        await client.ask("answer", **PADDING, text="pad(1)", key="right")
        return client

    async def answer_until_killed(name, client):
        with pytest.raises((ConnectionResetError, WebSocketClosedError)):
            for number in range(90):
                await client.ask("answer", **COLUMN, text="7", key=str(number))
                acknowledged[name] += 1
                if sum(acknowledged.values()) == 60:
                    workshop.kill_all()

    async def before():
        await (await Client.presenter(workshop)).ask("steer", **PADDING)
        clients = await asyncio.gather(*map(seated, acknowledged))
        await asyncio.gather(*map(answer_until_killed, acknowledged, clients))

    async def after():
        for name, count in acknowledged.items():
            client = await Client.attendee(workshop, name)
            assert client.welcome["solved"] == {"banks/pad-the-rows": "pad(1)"}
            assert (
                client.welcome["name"] == name and client.welcome["stage"]["place"]["step"] == PADDING["step"]
            )
            await client.ask("answer", **COLUMN, text="7", key=str(count))  # The one that had no reply.
        return await (await Client.presenter(workshop)).ask("results")

    links = workshop.join_link, workshop.presenter_link
    finish(before())
    workshop.kill()
    workshop.start()
    assert (workshop.join_link, workshop.presenter_link) == links
    rows = csv.DictReader(io.StringIO(finish(after())))
    stored = {row["name"]: int(row["tries"]) for row in rows if row["exercise"] == COLUMN["step"]}
    assert {name: stored[name] - 1 for name in acknowledged} == acknowledged
