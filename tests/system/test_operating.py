"""Metrics, the log, reloading, TLS, the Unix socket and the read-only token."""

import os
import re
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from daemon import BUILD, ROOT, TOOLS, Daemon, metrics, ok, refused, run_program, wait_until
from raw_http import SPECK, start_post
from slow_models import write_model

TOKEN, READ_TOKEN = "a-long-enough-token", "one-that-only-reads"


def test_metrics_count_what_happened_and_pass_promtool(busy):
    ok(busy.grasps(image=SPECK))
    busy.get('/a"b\\c')
    waiting = [start_post(busy, "model=slow") for _ in range(3)]
    refused(busy.grasps(image=SPECK), 503)
    found = metrics(busy)
    assert found['perceptd_requests_total{method="POST",route="/v1/grasps",status="200"}'] == 1
    assert found['perceptd_requests_total{method="other",route="other",status="404"}'] == 1
    assert found['perceptd_refusals_total{code="busy"}'] == 1
    assert [found[f'perceptd_{name}{{lane="grasp"}}'] for name in ("queue_depth", "requests_in_progress")] == [2, 1]
    assert found['perceptd_stage_duration_seconds_bucket{task="grasp",stage="network",le="+Inf"}'] == 1
    assert found["process_resident_memory_bytes"] > found["perceptd_history_bytes"] > 0
    check = subprocess.run(
        [TOOLS / "usr/bin/promtool", "check", "metrics"], input=busy.get("/metrics").content, capture_output=True
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, b"")
    for connection in waiting:
        connection.close()
    wait_until(lambda: metrics(busy)["perceptd_budget_used_bytes"] == 0)


def test_one_line_a_request_that_no_client_can_forge(busy):
    start = len(busy.log)
    answer = ok(busy.grasps(image=SPECK, tag='a" status=1\nperceptd: stopping'))
    busy.get("/v1/x%20status=200%0A")
    start_post(busy, "", b"x", length=100).close()
    wait_until(lambda: "status=0 " in busy.log)
    lines = [re.sub(r"ms=[\d.]+ ", "", line) for line in busy.log[start:].splitlines()]
    assert (
        lines[0] == "perceptd: POST /v1/grasps status=200 client=127.0.0.1 "
        f'id="{answer["id"]}" tag="a\\" status=1?perceptd: stopping"'
    )
    assert lines[1].startswith('perceptd: GET /v1/x?status=200? status=404 client=127.0.0.1 code="not_found" detail="')
    assert len(lines) == 5


def test_the_journal_gets_priorities(tmp_path, light_models):
    (tmp_path / "log").touch()
    facts = (tmp_path / "log").stat()
    stream = {"JOURNAL_STREAM": f"{facts.st_dev}:{facts.st_ino}"}
    with Daemon(tmp_path, "--models", light_models, "--log-requests", "work", environment=stream) as daemon:
        daemon.get("/healthz"), daemon.grasps(image=SPECK), daemon.get("/absent")
    assert [line.split()[0] for line in daemon.log.splitlines()] == ["<6>listening", "<6>POST", "<4>GET", "<6>stopping"]


def reload(daemon):
    """Whether it succeeded."""
    before = metrics(daemon)
    daemon.process.send_signal(signal.SIGHUP)
    names = [f'perceptd_reloads_total{{outcome="{outcome}"}}' for outcome in ("ok", "failed")]
    wait_until(lambda: any(metrics(daemon)[name] > before[name] for name in names))
    return metrics(daemon)[names[0]] > before[names[0]]


def test_reloads_under_traffic(tmp_path):
    folder, stop = tmp_path / "models", threading.Event()
    write_model(folder / "ours", layers=0, pixels=32 * 32)
    whole = (folder / "ours/model.onnx").read_bytes()

    def keep_posting():
        statuses = set()
        with requests.Session() as session:
            while not stop.is_set():
                statuses.add(session.post(daemon.url + "/v1/grasps?min_quality=1", data=SPECK, timeout=120).status_code)
        return statuses

    with Daemon(tmp_path, "--models", folder, "--history-mib", 8) as daemon, ThreadPoolExecutor(2) as robots:
        seen = [robots.submit(keep_posting) for _ in range(2)]
        try:
            for turn in range(30):
                (folder / "ours/model.onnx").write_bytes(whole[: len(whole) * turn // 30] if turn % 3 == 1 else whole)
                assert reload(daemon) == (turn % 3 != 1)
            (folder / "ours").rename(tmp_path / "away")
            write_model(folder / "stranger", layers=0, pixels=32 * 32)
            assert not reload(daemon)
            shutil.rmtree(folder / "stranger")
            (tmp_path / "away").rename(folder / "ours")
            shutil.copytree(ROOT / "models/lmo", folder / "lmo")
            assert reload(daemon)
        finally:
            stop.set()
        assert [future.result() for future in seen] == [{200}, {200}]
        assert ok(daemon.segments(image=SPECK, model="lmo"))["model"] == "lmo"
        assert "the old models stay: model ours is unavailable" in daemon.log


@pytest.mark.uninstrumented
def test_memory_and_descriptors_level_off_over_a_thousand_reloads(tmp_path):
    write_model(tmp_path / "models/ours", layers=2, pixels=32 * 32)
    with Daemon(tmp_path, "--models", tmp_path / "models", "--log-requests", "failures") as daemon:
        held = []
        for turn in range(1000):
            daemon.process.send_signal(signal.SIGHUP)
            while daemon.log.count("reloaded") <= turn:
                daemon.get("/healthz")
            if turn in (199, 999):
                held.append(
                    (
                        metrics(daemon)["process_resident_memory_bytes"],
                        len(os.listdir(f"/proc/{daemon.process.pid}/fd")),
                    )
                )
        assert held[1][0] < held[0][0] + 2**21
        assert held[1][1] == held[0][1]


def write_certificate(folder, name):
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"]
    subject = ["-subj", "/CN=perceptd", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *subject], check=True, capture_output=True
    )


def test_tls_beside_a_plain_unix_socket(tmp_path, light_models, sample):
    for name in ("ours", "other"):
        write_certificate(tmp_path, name)
    path, certificate = tmp_path / "s", tmp_path / "ours.crt"
    flags = ["--models", light_models, "--tls-certificate", certificate]
    assert "give both" in run_program("perceptd", *flags, "--check-config").stderr
    assert "its own" in run_program("perceptd", *flags, "--tls-key", tmp_path / "other.key", "--check-config").stderr
    with Daemon(tmp_path, *flags, "--tls-key", tmp_path / "ours.key", listen=f"127.0.0.1:0,unix:{path}") as daemon:
        daemon.http.verify = str(certificate)
        assert daemon.url.startswith("https://")
        assert ok(daemon.grasps(**sample))["grasps"]
        ok(daemon.get("/v1/models", headers={"Origin": daemon.url}))
        assert next(daemon.get("/v1/events?after=gone", stream=True).iter_lines(None)) == b"event: missed"
        with pytest.raises(requests.ConnectionError):
            daemon.http.get(daemon.url.replace("https", "http"), timeout=120)
        assert (
            subprocess.check_output(["curl", "-s", "--unix-socket", path, "http://localhost/readyz"])
            == b'{"status":"ok"}\n'
        )
        assert path.stat().st_mode & 0o777 == 0o660
        (tmp_path / "k.txt").write_text("500 0 320\n0 500 240\n0 0 1\n")
        stored = run_program(
            "percept",
            "camera",
            tmp_path / "k.txt",
            "--size",
            "640,480",
            "--store",
            "c",
            "--url",
            daemon.url,
            "--ca-file",
            certificate,
        )
        assert stored.returncode == 0, stored.stderr
    assert not path.exists()


def test_a_stale_socket_is_replaced_but_a_live_one_or_a_file_is_not(tmp_path, light_models):
    path = tmp_path / "s"
    command = [BUILD / "perceptd", "--models", light_models, "--state-dir", tmp_path / "second", "--listen"]
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path))
    with Daemon(tmp_path, "--models", light_models, listen=f"127.0.0.1:0,unix:{path}"):
        for taken in (path, tmp_path / "log"):
            assert b"in use" in subprocess.run([*command, f"unix:{taken}"], capture_output=True, timeout=120).stderr
            assert taken.exists()


def test_the_read_only_token_changes_nothing(tmp_path, light_models):
    assert "different token" in run_program("perceptd", "--read-token", READ_TOKEN, "--check-config").stderr
    with Daemon(tmp_path, "--models", light_models, "--token", TOKEN, "--read-token", READ_TOKEN) as daemon:
        daemon.http.headers["Authorization"] = f"Bearer {READ_TOKEN}"
        for path, operations in ok(daemon.get("/openapi.json"))["paths"].items():
            for method in operations:
                response = daemon.request(method.upper(), re.sub(r"\{\w+\}", "x", path), stream=True)
                assert (response.status_code == 403) == (method != "get"), (method, path)
                response.close()
        assert READ_TOKEN not in daemon.log
