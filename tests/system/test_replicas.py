"""Two daemons behind Debian's HAProxy, with etc/haproxy.cfg as it is."""

import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from daemon import ROOT, TOOLS, Client, Daemon, ok, refused, wait_until
from raw_http import SPECK
from tiny_place import place


@pytest.fixture
def cluster(tmp_path, light_models, tiny_models):
    flags = ["--models", f"{light_models},{tiny_models}", "--threads", 1, "--node"]
    with (
        Daemon(tmp_path / "a", *flags, "a") as a,
        Daemon(tmp_path / "b", *flags, "b") as b,
        socket.create_server(("127.0.0.1", 0)) as front,
    ):
        addresses = {
            "PERCEPT_BIND": f"fd@{front.fileno()}",
            "PERCEPT_NODE_A": f"127.0.0.1:{a.port}",
            "PERCEPT_NODE_B": f"127.0.0.1:{b.port}",
        }
        proxy = subprocess.Popen(
            [TOOLS / "usr/sbin/haproxy", "-db", "-f", ROOT / "etc/haproxy.cfg"],
            env=os.environ | addresses,
            pass_fds=[front.fileno()],
        )
        try:
            yield Client(f"http://127.0.0.1:{front.getsockname()[1]}"), {"a": a, "b": b}
        finally:
            proxy.kill()
            proxy.wait()


def test_results_and_stored_data_find_their_node(cluster):
    proxy, nodes = cluster
    accepted = [proxy.request("POST", "/v1/grasps", data=SPECK, headers={"Prefer": "respond-async"}) for _ in range(8)]
    assert {reply.json()["id"][0] for reply in accepted} == {"a", "b"}
    for reply in accepted:
        wait_until(lambda path=reply.headers["Location"]: proxy.get(path).status_code == 200)
    refused(proxy.put("/v1/grippers/g", json={"max_opening": 0.1}), 409, "/nodes/a/")
    for name, node in nodes.items():
        assert requests.put(f"{proxy.url}/nodes/{name}/v1/grippers/g", json={"max_opening": 0.1}).status_code == 201
        assert ok(node.get("/v1/grippers/g"))["max_opening"] == 0.1
        assert "<title>perceptd" in requests.get(f"{proxy.url}/nodes/{name}/").text


def test_frames_go_on_when_a_node_is_killed_and_its_maps_answer_503(cluster, sample):
    proxy, nodes = cluster
    for number in range(8):
        ok(proxy.put(f"/v1/maps/m{number}?model=tiny"), 201)
        ok(proxy.post_frame(f"/v1/maps/m{number}/keyframes", image=place(number)), 201)
    homes = {name: [item["name"] for item in ok(node.get("/v1/maps"))["maps"]] for name, node in nodes.items()}
    assert sorted(homes["a"] + homes["b"]) == [f"m{number}" for number in range(8)]
    assert min(map(len, homes.values())) > 0
    answered, stop = [], threading.Event()

    def keep_posting():
        robot = Client(proxy.url)
        while not stop.is_set():
            answered.append(ok(robot.grasps(**sample))["id"][0])

    with ThreadPoolExecutor(4) as robots:
        running = [robots.submit(keep_posting) for _ in range(4)]
        wait_until(lambda: {"a", "b"} <= set(answered) or any(robot.done() for robot in running))
        nodes["a"].process.kill()
        count = len(answered)
        wait_until(lambda: len(answered) > count + 30 or any(robot.done() for robot in running))
        stop.set()
    assert [robot.result() for robot in running] == [None] * 4
    assert set(answered[-20:]) == {"b"}
    for name in homes["a"]:
        refused(proxy.post_frame(f"/v1/maps/{name}/query", image=place(0)), 503, "one node")
        refused(proxy.put(f"/v1/maps/{name}?model=tiny"), 503)
    assert all(ok(proxy.get(f"/v1/maps/{name}"))["keyframes"] == 1 for name in homes["b"])
