"""The Python client's timeouts and retries, through a proxy that loses what a test tells it to."""

import http.client
import http.server
import json
import socket
import threading
import time

import pytest

import percept
from daemon import Daemon
from tiny_place import place

pytestmark = pytest.mark.uninstrumented


class Faulty(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, content, missing=0, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(content) + missing, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.server.seen.append((self.client_address, self.path))
        self.close_connection = fault in ("lost", "cut", "silent")
        if fault == "silent":
            self.rfile.read(1)
        elif fault in ("busy", "model_unavailable"):
            self.answer(503, json.dumps({"code": fault, "detail": ""}).encode(), **{"Retry-After": self.server.pause})
        elif isinstance(fault, int):
            self.answer(fault, b"<html>", Location="/healthz")
        else:
            daemon = http.client.HTTPConnection("127.0.0.1", self.server.daemon_port)
            headers = dict(self.headers) | {"X-Forwarded-Prefix": "/nodes/a"}
            daemon.request(self.command, self.path.removeprefix("/nodes/a"), body, headers)
            reply = daemon.getresponse()
            content = reply.read()
            daemon.close()
            if fault != "lost":
                self.answer(reply.status, content, missing=fault == "cut")

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def running_proxy(tmp_path_factory, tiny_models):
    with (
        Daemon(tmp_path_factory.mktemp("retries"), "--models", tiny_models) as daemon,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), Faulty) as server,
    ):
        server.daemon_port = daemon.port
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture
def proxy(running_proxy):
    proxy = running_proxy
    proxy.faults, proxy.seen, proxy.pause = [], [], 0
    with percept.Client(f"http://127.0.0.1:{proxy.server_port}/nodes/a/") as proxy.client:
        proxy.client.create_map("site")
        proxy.seen.clear()
        yield proxy
        proxy.faults.clear()
        proxy.client.delete_map("site")


def test_a_keyframe_whose_reply_is_lost_is_stored_once(proxy):
    proxy.faults += ["lost", "cut"]
    added = proxy.client.add_keyframe("site", place(1))
    assert len(proxy.seen) == 3
    again = proxy.client.add_keyframe("site", place(1))
    pages = proxy.client.pages(proxy.client.list_keyframes("site", limit=1))
    assert [keyframe.id for page in pages for keyframe in page.keyframes] == [added.id, again.id]


CALLS = {
    "read": lambda client: client.get_map("site"),
    "task": lambda client: client.query("site", image=place(1)),
    "write": lambda client: client.put_gripper("hand", {"max_opening": 0.1}),
    "deletion": lambda client: client.delete_gripper("hand"),
    "view": lambda client: client.add_view("mug", place(1)),
    "submission": lambda client: client.submit(client.query, "site", image=place(1)),
    "stream": lambda client: client.query("site", image=place(1), stream="front"),
    "deadline": lambda client: client.query("site", image=place(1), deadline_ms=60_000),
}


@pytest.mark.parametrize("call", CALLS)
def test_only_what_is_safe_is_sent_again(proxy, call):
    for fault, failure, repeated in (
        ("lost", percept.Unreachable, ("read", "task")),
        ("busy", percept.Problem, CALLS.keys() - {"stream", "deadline"}),
        ("model_unavailable", percept.Problem, ()),
    ):
        proxy.faults[:], proxy.seen[:] = [fault] * 9, []
        with pytest.raises(failure):
            CALLS[call](proxy.client)
        assert len(proxy.seen) == (3 if call in repeated else 1), fault


def test_a_retry_waits_as_asked_but_not_past_the_timeout(proxy):
    proxy.faults[:], proxy.pause, began = ["busy"], 1, time.monotonic()
    assert proxy.client.get_map("site").name == "site"
    assert time.monotonic() - began >= 1
    proxy.faults[:], proxy.pause = ["busy"], 3600
    with pytest.raises(percept.Problem, match="busy"):
        proxy.client.get_map("site")
    assert len({address for address, _ in proxy.seen}) == 1  # the connection was kept throughout


def test_silence_is_a_timeout_and_is_not_tried_again(proxy):
    proxy.faults += ["silent"]
    with pytest.raises(percept.Timeout, match=r"0\.2 s"):
        proxy.client.get_map("site", timeout=0.2)
    assert proxy.client.get_map("site").name == "site"
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("status", [200, 302, 502])
def test_another_servers_page_is_no_answer(proxy, status):
    proxy.faults += [status]
    with pytest.raises(percept.Problem, match=f"{status} bad_reply"):
        proxy.client.get_map("site")
    assert len(proxy.seen) == 1


def test_a_download_that_is_cut_short_leaves_no_file(proxy, tmp_path):
    proxy.faults += ["cut"]
    with pytest.raises(percept.Unreachable):
        proxy.client.download("/v1/backup", tmp_path / "backup.tar")
    assert list(tmp_path.iterdir()) == []


def test_a_daemon_that_is_down_and_one_that_reads_nothing():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        client = percept.Client(f"127.0.0.1:{held.getsockname()[1]}", timeout=0.5)
        with pytest.raises(percept.Unreachable, match=client.url):
            client.check_health()
        held.listen()
        with pytest.raises(percept.Timeout):
            client.grasps(image=bytes(50 << 20))
