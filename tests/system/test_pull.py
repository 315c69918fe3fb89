"""`percept pull`, against a hub of our own on loopback."""

import contextlib
import hashlib
import http.server
import json
import re
import shutil
import threading

import numpy as np
import pytest

from daemon import ROOT, Daemon, ok, refused, run_program

WEIGHTS = np.random.default_rng(0).bytes(300000)
TOKEN = "hf_not_a_real_token"


class Hub(http.server.BaseHTTPRequestHandler):
    """Redirects as the real hub does, and misbehaves as its server's fields say."""

    def do_GET(self):
        hub = self.server
        hub.tokens.append(self.headers["Authorization"])
        if hub.replies:
            self.answer(*hub.replies.pop(0))
        elif self.path != "/stored":
            self.answer(
                302 if self.path == "/owner/name/resolve/abc/model.safetensors" else 404, {"Location": hub.store}
            )
        else:
            start = int(re.sub(r"\D", "", self.headers.get("Range", "0"))) if hub.takes_ranges else 0
            hub.starts.append(start)
            size = len(hub.content)
            headers = {"Content-Length": size - start, "Content-Range": f"bytes {start}-{size - 1}/{size}"}
            self.answer(206 if start else 200, headers, hub.content[start : hub.breaks_at])

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.breaks_at, server.takes_ranges, server.store = WEIGHTS, None, True, "/stored"
        server.replies, server.starts, server.tokens = [], [], []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def hub(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield server


@pytest.fixture
def unpulled(tmp_path, tiny_models):
    folder = shutil.copytree(tiny_models / "tiny", tmp_path / "models/remote")
    weights = {"repository": "owner/name", "revision": "abc", "file": "model.safetensors", "bytes": len(WEIGHTS)}
    weights["sha256"] = hashlib.sha256(WEIGHTS).hexdigest()
    (folder / "model.json").write_text(
        json.dumps(json.loads((folder / "model.json").read_text()) | {"weights": weights})
    )
    return folder


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_pull_resumes_and_then_has_nothing_to_do(hub, unpulled, takes_ranges):
    hub.breaks_at, hub.takes_ranges = 100000, takes_ranges
    assert "again to resume" in run_program("percept", "pull", unpulled).stderr
    assert not (unpulled / "model.safetensors").exists()
    hub.breaks_at, hub.starts = None, []
    for _ in range(2):
        assert run_program("percept", "pull", unpulled).returncode == 0
    assert hub.starts == [100000 if takes_ranges else 0]
    assert (unpulled / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    "content", [WEIGHTS[::-1], b"<html>log in</html>", WEIGHTS[1:] * 2], ids=["wrong", "short", "long"]
)
def test_pull_keeps_nothing_with_a_wrong_checksum(hub, unpulled, content):
    hub.content = content
    assert run_program("percept", "pull", unpulled).returncode == 1
    assert not (unpulled / "model.safetensors").exists()
    hub.content = WEIGHTS
    assert run_program("percept", "pull", unpulled).returncode == 0


def test_pull_says_what_to_do_when_offline(hub, unpulled):
    hub.shutdown()
    hub.server_close()
    result = run_program("percept", "pull", unpulled)
    assert result.returncode == 1
    assert all(word in result.stderr for word in ("offline", "HF_ENDPOINT", str(unpulled / "model.safetensors")))


def test_without_its_weights_a_task_names_the_command_and_the_others_run(unpulled, tmp_path, sample):
    shutil.copytree(ROOT / "models/grasp-resnet", tmp_path / "models/grasp-resnet")
    with Daemon(tmp_path, "--models", tmp_path / "models") as daemon:
        assert refused(daemon.put("/v1/maps/site"), 503, f"percept pull {unpulled}")["code"] == "model_not_pulled"
        ok(daemon.get("/readyz"))
        assert ok(daemon.grasps(**sample))["grasps"]
    (unpulled / "model.safetensors").write_bytes(WEIGHTS[::-1])
    assert "SHA-256" in run_program("perceptd", "--check-config", "--models", tmp_path / "models").stderr


def test_the_token_goes_to_the_hub_and_nowhere_else(hub, unpulled, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN + "\n")
    with serving() as storage:
        hub.store = f"http://127.0.0.1:{storage.server_port}/stored"
        storage.replies = [(503, {})]
        result = run_program("percept", "pull", unpulled)
    assert result.returncode == 0, result.stderr
    assert (hub.tokens, storage.tokens) == ([f"Bearer {TOKEN}"] * 2, [None] * 2)
    assert TOKEN not in result.stdout + result.stderr


def test_the_token_follows_a_redirect_within_the_hub(hub, unpulled, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert run_program("percept", "pull", unpulled).returncode == 0
    assert hub.tokens == [f"Bearer {TOKEN}"] * 2


def test_a_busy_hub_is_asked_again(hub, unpulled):
    hub.replies = [(503, {}, b"down"), (429, {"Retry-After": 1}, b"slow down")]
    result = run_program("percept", "pull", unpulled)
    assert result.stderr.splitlines() == [f"HTTP {status}; trying again in 1 s" for status in (503, 429)]
    assert (unpulled / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("status", "token", "advice"),
    [
        (401, "", "HF_TOKEN is set"),
        (401, TOKEN, "HF_TOKEN is a valid"),
        (403, TOKEN, "gated"),
        (404, TOKEN, "does not exist"),
        (429, "", "again in 3600 s"),
    ],
)
def test_a_refusal_gets_the_advice_that_fits_it(hub, unpulled, monkeypatch, status, token, advice):
    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setenv("HF_ENDPOINT", f"http://me:{TOKEN}@127.0.0.1:{hub.server_port}")
    hub.replies = [(status, {"Retry-After": 3600})]
    result = run_program("percept", "pull", unpulled)
    assert (result.returncode, len(hub.tokens)) == (1, 1)
    assert advice in result.stderr
    assert ("resume" in result.stderr) == (status == 429)
    assert TOKEN not in result.stdout + result.stderr
    assert not list(unpulled.glob("*.part"))


@pytest.mark.parametrize("held", [0, 10, 100000])
@pytest.mark.parametrize(
    "page",
    [
        (200, {"Content-Type": "text/html", "Content-Length": 60}, b"log in" * 10),
        (200, {"Content-Type": "text/html"}, b"log in" * 10),
        (200, {}, b"log in" * 20000),
        (200, {}, b"log in" * 60000),
        (206, {"Content-Range": "bytes 0-59/60"}, b"log in" * 10),
    ],
    ids=["measured", "unmeasured", "untyped", "longer than the file", "ranged"],
)
def test_a_login_page_costs_nothing_that_was_fetched(hub, unpulled, held, page):
    (unpulled / "model.safetensors.part").write_bytes(WEIGHTS[:held])
    hub.replies = [page]
    assert "login page" in run_program("percept", "pull", unpulled).stderr
    assert run_program("percept", "pull", unpulled).returncode == 0
    assert hub.starts == [held]
    assert (unpulled / "model.safetensors").read_bytes() == WEIGHTS
