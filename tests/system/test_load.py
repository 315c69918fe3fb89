"""Queues, deadlines, limits and shutdown. The checks are on the order of events, not on their times."""

import signal
import socket
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests

import slow_models
from daemon import ROOT, Daemon, encoded, form_parts, metrics, ok, refused, wait_until
from raw_http import SPECK, read_reply, start_post, unanswered


def test_a_deadline_fires_behind_a_slow_job(busy):
    with start_post(busy, "model=slow") as slow:
        assert refused(busy.grasps(image=SPECK, deadline_ms=100), 504, "deadline_ms")["code"] == "deadline_exceeded"
        assert unanswered(slow)


def test_running_work_stops_at_its_deadline(busy):
    refused(busy.grasps(image=SPECK, model="slow", deadline_ms=100), 504)
    assert ok(busy.grasps(image=SPECK))["grasps"] == []


def test_a_full_queue_refuses_while_health_and_storage_answer(busy):
    waiting = [start_post(busy, "model=slow") for _ in range(3)]
    response = busy.grasps(image=SPECK)
    assert refused(response, 503, "queue")["code"] == "busy"
    assert response.headers["Retry-After"] == "1"
    ok(busy.get("/readyz"))
    ok(busy.get("/v1/cameras"))
    assert all(map(unanswered, waiting))
    for connection in waiting:
        connection.close()


def test_a_quick_task_is_answered_while_slow_ones_fill_every_core(tmp_path, sample):
    models = slow_models.write_models(tmp_path / "models")
    for name in ("lmo", "affordance-resnet"):
        (models / name).symlink_to(ROOT / "models" / name)
    with Daemon(tmp_path, "--models", models, "--threads", 1) as daemon:
        slow = {"image": sample["image"]}, sample
        for route, frame in zip(("grasps", "picks") * 2, slow * 2, strict=True):
            parts = form_parts(frame | {"model": "slow"})
            ok(daemon.request("POST", f"/v1/{route}", files=parts, headers={"Prefer": "respond-async"}), 202)
        quick = ok(daemon.segments(image=SPECK, model="lmo"))
        assert [result["id"] for result in ok(daemon.get("/v1/results"))["results"]] == [quick["id"]]
        found = metrics(daemon)
        for name in ("queue_depth", "requests_in_progress"):
            assert [found[f'perceptd_{name}{{lane="{task}"}}'] for task in ("grasp", "pick")] == [1, 1]


def test_the_work_of_clients_that_left_is_dropped(busy):
    connections = [start_post(busy, "model=slow") for _ in range(3)]
    for connection in connections:
        connection.shutdown(socket.SHUT_WR)
    assert all(b"200 OK" not in connection.recv(100) for connection in connections)
    # Had the three stayed, the queue would be full.
    ok(busy.grasps(image=SPECK))
    for connection in connections:
        connection.close()


def test_ten_times_the_capacity(tmp_path, sample):
    with Daemon(tmp_path, "--threads", 2, "--queue-length", 2) as daemon, ThreadPoolExecutor(40) as clients:
        expected = ok(daemon.grasps(**sample))["grasps"]
        files = {name: value if isinstance(value, bytes) else (None, str(value)) for name, value in sample.items()}
        replies = list(
            clients.map(lambda _: requests.post(daemon.url + "/v1/grasps", files=files, timeout=120), range(200))
        )
        assert {reply.status_code for reply in replies} == {200, 503}
        assert all(reply.json()["grasps"] == expected for reply in replies if reply.ok)
        ok(daemon.grasps(**sample))


def test_shutdown_answers_what_it_accepted(tmp_path, sample):
    with Daemon(tmp_path, "--threads", 1, "--shutdown-grace-s", 100) as daemon:
        uploading = start_post(daemon, "", SPECK[:10], len(SPECK))
        queued = [start_post(daemon, "", sample["image"]) for _ in range(10)]
        daemon.process.send_signal(signal.SIGTERM)
        wait_until(lambda: "stopping" in daemon.log)
        assert refused(daemon.get("/readyz"), 503)["code"] == "shutting_down"
        uploading.sendall(SPECK[10:])
        assert [read_reply(connection)[0] for connection in [uploading, *queued]] == [200] * 11
        assert daemon.process.wait(120) == 0


def test_a_second_signal_gives_up_on_slow_work_but_still_answers(busy):
    waiting = [start_post(busy, "model=slow") for _ in range(2)]
    busy.process.send_signal(signal.SIGTERM)
    wait_until(lambda: "stopping" in busy.log)
    busy.process.send_signal(signal.SIGINT)
    assert [read_reply(connection)[1]["code"] for connection in waiting] == ["shutting_down"] * 2
    assert busy.process.wait(120) == 0


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    status, problem = read_reply(start_post(server, "", b"", length=160 * 2**20 + 1))
    assert (status, problem["code"]) == (413, "too_large")
    assert "160 MiB" in problem["detail"]


def test_the_refusal_reaches_clients_that_send_everything_first(tmp_path):
    with Daemon(tmp_path, "--max-request-mib", 1) as daemon:
        with pytest.raises(urllib.error.HTTPError, match="413"):
            urllib.request.urlopen(daemon.url + "/v1/grasps", bytes(30 * 2**20), timeout=120)
        refused(daemon.request("POST", "/v1/grasps", data=(bytes(2**19) for _ in range(20))), 413, "1 MiB")
        ok(daemon.request("POST", "/v1/grasps", data=iter([SPECK[:20], SPECK[20:]])))
        refused(daemon.put("/v1/cameras/x", data=bytes(70000)), 413)


def test_the_budget_is_reserved_first_and_given_back(tmp_path):
    with Daemon(tmp_path, "--max-request-mib", 16, "--memory-budget-mib", 32) as daemon:
        refused(daemon.grasps(image=encoded(np.zeros((4000, 4000), np.uint8))), 413, "memory-budget-mib")
        for _ in range(20):
            ok(daemon.grasps(image=SPECK))


def test_a_stalled_upload_is_dropped(tmp_path):
    with Daemon(tmp_path, "--client-timeout-s", 1) as daemon, start_post(daemon, "", b"x", length=100) as stalled:
        assert stalled.recv(100) == b""


def test_clients_past_the_connection_limit_are_served_when_a_slot_frees(tmp_path):
    with Daemon(tmp_path, "--max-connections", 2) as daemon:
        idle, last = [daemon.connect() for _ in range(2)], daemon.connect()
        last.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        for connection in idle:
            connection.close()
        assert read_reply(last, "GET", "/healthz")[0] == 200


def test_idle_connections_give_way_to_a_client_that_waits(tmp_path):
    with Daemon(tmp_path, "--max-connections", 4, "--client-timeout-s", 3000) as daemon:
        idle = [daemon.connect() for _ in range(8)]
        ok(daemon.get("/healthz"))
        assert idle[0].recv(1) == b""
