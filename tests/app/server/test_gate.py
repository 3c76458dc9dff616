"""Whom the server answers, and who counts as local. Every request goes to a server of the test's own."""

import http.client
import re
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from playwright.sync_api import expect
from support.attending import Workshop, finish
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.httputil import HTTPHeaders, HTTPServerRequest, RequestStartLine
from tornado.websocket import websocket_connect

from tilescope.app.server import gate
from tilescope.app.server.gate import OwnNames

ROUTES = ("", "healthz", "favicon.ico", "static/js/bokeh.min.js", "join/k7m2qx", "learn/room.js", "nothing")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with Workshop(tmp_path_factory.mktemp("plain")) as started:
        yield started.base


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    """It prints only its public address, so the port is chosen here."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ("--origin", "proxy.test", "--public-url", "https://class.test", "--no-browser")
    command = [sys.executable, "-m", "tilescope", "workshop", "--port", str(port), *options]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("proxied"), stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield f"http://127.0.0.1:{port}/"
        process.terminate()
        process.communicate()


def get(base, path="", **headers):
    connection = http.client.HTTPConnection(urlsplit(base).netloc)
    try:
        connection.request("GET", f"/{path}", headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode(errors="replace")
    finally:
        connection.close()


def opens(base, path, token=None, **headers):
    """Whether a websocket is taken; for Bokeh's, whether it then gets a session."""

    async def connect():
        request = HTTPRequest(f"ws{base[4:]}{path}", headers=headers)
        protocols = ["bokeh", token or generate_jwt_token(generate_session_id())] if path == "ws" else None
        try:
            opened = await websocket_connect(request, subprotocols=protocols)
        except HTTPClientError as error:
            assert error.code == 403
            return False
        taken = path != "ws" or "ACK" in (await opened.read_message() or "")
        opened.close()
        return taken

    return finish(connect())


@pytest.mark.parametrize("host", ["rebound.test", "rebound.test:5006", "localhost.rebound.test", "192.0.2.7"])
def test_another_name_gets_nothing(plain, host):
    assert {get(plain, route, Host=host)[0] for route in ROUTES} == {403}
    assert "--origin" in get(plain, Host=host)[1]
    for path in ("ws", "learn/socket"):
        assert not opens(plain, path, Host=host, Origin=f"http://{host}")


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:5006", "[::1]:5006"])
def test_loopbacks_names_are_answered_on_any_port(plain, host):
    assert get(plain, "healthz", Host=host)[0] == 200
    for path in ("ws", "learn/socket"):
        assert opens(plain, path, Host=host, Origin=f"http://{host}")
        for origin in ("http://elsewhere.test", "http://localhost:1", "null"):
            assert not opens(plain, path, Host=host, Origin=origin)


def test_the_names_of_origin_and_public_url_are_its_own(proxied):
    for path in ("ws", "learn/socket"):
        assert opens(proxied, path, Host="class.test", Origin="https://class.test")
        assert opens(proxied, path, Origin="https://proxy.test")  # A proxy that rewrites Host.
        assert not opens(proxied, path, Origin="https://proxy.test:8443")
    statuses = [get(proxied, "healthz", Host=host)[0] for host in ("proxy.test", "class.test", "other.test")]
    assert statuses == [200, 200, 403]


def test_on_a_network_its_names_are_its_host_names_and_any_address(monkeypatch):
    monkeypatch.setattr(gate.socket, "gethostname", lambda: "GPU1")
    monkeypatch.setattr(gate, "_full_name", lambda: "gpu1.lab.test")
    own = ["gpu1", "gpu1.local", "gpu1.lab.test", "192.0.2.7", "[2001:db8::1]"]
    asked = [*own, "gpu1.rebound.test", "192.0.2.7.rebound.test", "rebound.test"]
    assert [*filter(OwnNames("0.0.0.0", ()).has_host, asked)] == own
    assert not any(map(OwnNames("127.0.0.1", ()).has_host, asked))
    assert [*filter(OwnNames("127.0.0.1", ["*.lab.test:8443"]).has_host, asked)] == ["gpu1.lab.test"]


def test_only_the_page_hands_out_a_session_and_no_link_chooses_it(plain):
    assert get(plain, "autoload.js?bokeh-autoload-element=1")[0] == get(plain, "metadata")[0] == 404
    assert get(plain, "?bokeh-session-id=known")[0] == get(plain, "?bokeh-token=known")[0] == 403
    assert get(plain, **{"Bokeh-Session-Id": "known"})[0] == 403


def test_a_local_visitors_token_opens_nothing_for_anyone_else(plain):
    token = re.search(r'"token":\s*"([^"]+)"', get(plain)[1])[1]
    assert not opens(plain, "ws", token, **{"X-Forwarded-For": "192.0.2.7"})
    assert opens(plain, "ws", token)


def test_who_is_local():
    def is_local(origins=(), address="127.0.0.1", **headers):
        request = HTTPServerRequest(
            start_line=RequestStartLine("GET", "/", "HTTP/1.1"),
            headers=HTTPHeaders({"Host": "localhost:5006"} | headers),
        )
        request.remote_ip = address
        return OwnNames("0.0.0.0", origins).is_local(request)

    assert is_local()
    assert not is_local(address="192.0.2.7")
    assert not is_local(Host="192.0.2.7")
    assert not is_local(Via="1.1 proxy")
    assert not is_local(origins=["proxy.test"])  # It may rewrite Host, and add no header.


def test_only_a_local_visitors_page_may_start_probes(visit):
    local = visit("/?page=confirm")
    expect(local.get_by_role("button", name=re.compile(r"^(Run|Compile) \d+ probes"))).to_be_enabled()
    remote = visit("/?page=confirm", extra_http_headers={"X-Forwarded-For": "192.0.2.7"})
    expect(remote.get_by_text("--allow-remote-probes")).to_be_visible()
