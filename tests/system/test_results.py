"""The history of results: polling, not waiting, streams of frames, and Server-Sent Events."""

import base64
import json
import signal
import socket

import pytest

from daemon import Daemon, metrics, ok, refused, wait_until
from raw_http import SPECK, read_reply, start_post

LATER = {"Prefer": "wait=0, respond-async"}


@pytest.fixture
def fresh(tmp_path, light_models):
    with Daemon(tmp_path, "--models", light_models, "--history-mib", 8, "--node", "left", "--max-viewers", 3) as daemon:
        yield daemon


def post_later(daemon, query=""):
    return daemon.request("POST", f"/v1/grasps?{query}", data=SPECK, headers=LATER)


def outcome(daemon, accepted):
    wait_until(lambda: daemon.get(accepted.headers["Location"]).status_code != 202)
    return daemon.get(accepted.headers["Location"])


def tags(page):
    return [result["tag"] for result in page["results"]]


def watch(daemon, query="", **headers):
    """Gives the stream's events, as dictionaries of their fields."""
    response = daemon.get(f"/v1/events?{query}", stream=True, headers=headers)
    assert response.headers["Content-Type"] == "text/event-stream"

    def events():
        fields = {}
        for line in response.iter_lines(None, delimiter=b"\n"):
            name, _, value = line.decode().partition(": ")
            fields |= {name: value} if value else {}
            if "data" in fields:
                yield fields
                fields = {}

    return response, events()


def test_polling_with_a_cursor_sees_each_result_once(fresh):
    cursor = ok(fresh.get("/v1/results?limit=2"))["next"]
    ids = [ok(fresh.grasps(image=SPECK, tag=tag))["id"] for tag in "abc"]
    ok(fresh.segments(model="lmo", image=SPECK, tag="s"))
    pages = []
    for _ in range(3):
        pages.append(ok(fresh.get(cursor)))
        cursor = pages[-1]["next"]
    assert [(tags(page), page["missed"]) for page in pages] == [(["a", "b"], False), (["c", "s"], False), ([], False)]
    ok(fresh.grasps(image=SPECK, tag="d"))
    assert tags(ok(fresh.get(cursor))) == ["d"]
    assert tags(ok(fresh.get(f"/v1/results?task=grasp&after={ids[1]}"))) == ["c", "d"]
    assert tags(ok(fresh.get("/v1/results?task=grasp&newest=true&limit=2"))) == ["c", "d"]
    assert all(name.startswith("left-") for name in ids)
    assert ok(fresh.get("/v1/results?after=left-00000000-9"))["missed"]
    refused(fresh.get("/v1/results?task=grasps"), 400, "task", "segment")


def test_the_history_is_bounded_and_pictures_go_first(fresh, sample):
    raw = {"image": bytes(640 * 480 * 3), "image_format": "rgb8", "image_size": "640,480"}
    links = [ok(fresh.grasps(**raw))["links"] for _ in range(12)]
    refused(fresh.get(links[0]["overlay"]), 404, "expired")
    assert fresh.get(links[0]["self"]).ok
    assert fresh.get(links[-1]["overlay"]).ok
    assert 6 * 2**20 < metrics(fresh)["perceptd_history_bytes"] <= 8 * 2**20


def test_a_posted_jpeg_is_kept_small_and_gives_the_same_overlay(fresh, sample):
    answer = ok(fresh.grasps(**sample, include="overlay"))
    assert fresh.get(answer["links"]["overlay"]).content == base64.b64decode(answer["overlay_jpeg"])
    assert metrics(fresh)["perceptd_history_bytes"] < 2 * len(sample["image"])


def test_a_client_need_not_wait(fresh):
    accepted = post_later(fresh, "include=overlay&tag=t")
    promise = ok(accepted, 202)
    assert (accepted.headers["Location"], accepted.headers["Preference-Applied"]) == (
        promise["links"]["self"],
        "respond-async",
    )
    answer = ok(outcome(fresh, accepted))
    assert (answer["id"], answer["tag"], answer["grasps"]) == (promise["id"], "t", [])
    assert base64.b64decode(answer["overlay_jpeg"]) == fresh.get(answer["links"]["overlay"]).content
    assert "overlay_jpeg" not in ok(fresh.get("/v1/results"))["results"][0]


def test_a_refusal_is_kept_for_a_client_that_did_not_wait(fresh):
    refused(post_later(fresh, "count=0"), 400, "count")
    refused(outcome(fresh, post_later(fresh, "model=absent&tag=t")), 400, "absent")
    (kept,) = ok(fresh.get("/v1/results"))["results"]
    assert (kept["task"], kept["tag"], kept["problem"]["code"]) == ("grasp", "t", "bad_option")


def test_work_that_nobody_waits_for_keeps_the_limits_and_lets_the_daemon_stop(busy):
    slow, late, queued = (post_later(busy, query) for query in ("model=slow", "deadline_ms=300", "model=slow"))
    refused(outcome(busy, late), 504, "deadline_ms")
    assert [ok(busy.get(reply.headers["Location"]), 202)["status"] for reply in (slow, queued)] == ["pending"] * 2
    assert [post_later(busy, "model=slow").status_code for _ in range(2)] == [202, 503]
    busy.process.send_signal(signal.SIGTERM)
    assert busy.process.wait(120) == 0


def test_a_streams_newest_frame_takes_the_place_of_its_waiting_one(busy):
    slow, old, other = (start_post(busy, query) for query in ("model=slow&stream=a", "stream=a", "stream=b&tag=other"))
    newer = post_later(busy, "stream=a")
    status, problem = read_reply(old)
    assert (status, problem["code"]) == (409, "superseded")
    newest = start_post(busy, "stream=a&tag=newest")
    refused(outcome(busy, newer), 409, "newer")
    slow.close()
    assert [read_reply(connection)[0] for connection in (newest, other)] == [200, 200]
    assert [result["tag"] for result in ok(busy.get("/v1/results"))["results"] if "grasps" in result] == [
        "newest",
        "other",
    ]


def test_events_follow_the_results_and_resume(fresh):
    first = ok(fresh.grasps(image=SPECK))
    (_, everything), (_, segments) = watch(fresh), watch(fresh, "task=segment")
    answers = [ok(fresh.grasps(image=SPECK, tag="a\n\ndata: forged")), ok(fresh.segments(model="lmo", image=SPECK))]
    assert [json.loads(next(everything)["data"]) for _ in answers] == answers
    assert next(segments)["id"] == answers[1]["id"]
    response, resumed = watch(fresh, **{"Last-Event-ID": first["id"]})
    assert [next(resumed)["id"] for _ in answers] == [answer["id"] for answer in answers]
    refused(fresh.get("/v1/events"), 503, "max-viewers")
    response.close()
    wait_until(lambda: metrics(fresh)["perceptd_viewers"] == 2)
    _, late = watch(fresh, "after=left-00000000-1")
    assert [next(late).get("event"), next(late)["id"]] == ["missed", first["id"]]
    fresh.process.send_signal(signal.SIGTERM)
    assert (list(segments), fresh.process.wait(120)) == ([], 0)


def test_a_viewer_that_never_reads_holds_up_neither_a_robot_nor_a_stop(tmp_path, light_models, sample):
    with Daemon(tmp_path, "--models", light_models, "--shutdown-grace-s", 1000) as daemon, socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        stalled.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 100)
        stalled.connect(("127.0.0.1", daemon.port))
        stalled.sendall(b"GET /v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        _, prompt = watch(daemon)
        for _ in range(15):
            assert ok(daemon.grasps(image=sample["image"], count=100, min_quality=0))["id"] == next(prompt)["id"]
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(120) == 0
