"""The map and keyframe routes."""

import base64
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from PIL import Image

from daemon import Daemon, encoded, ok, refused
from tiny_place import Map, picture, place


def test_create_list_and_delete(mapper):
    created = ok(mapper.put("/v1/maps/b"), 201)
    assert (created["model"], created["keyframes"]) == ("tiny", 0)
    assert ok(mapper.put("/v1/maps/a", json={"model": "other"}), 201)["model"] == "other"
    Map(mapper, "b").add(place(1))
    assert ok(mapper.put("/v1/maps/b"))["keyframes"] == 1
    refused(mapper.put("/v1/maps/b?model=other"), 409, "tiny", "reindex")
    refused(mapper.put("/v1/maps/c?model=absent"), 400, "absent")
    page = ok(mapper.get("/v1/maps?limit=1"))
    assert [entry["name"] for entry in page["maps"] + ok(mapper.get(page["next"]))["maps"]] == ["a", "b"]
    assert mapper.request("DELETE", "/v1/maps/b").status_code == 204
    refused(mapper.get("/v1/maps/b"), 404, "PUT /v1/maps/b")
    refused(mapper.post_frame("/v1/maps/b/keyframes", image=place(1)), 404)
    assert Map(mapper, "b").keyframes() == []


def test_a_keyframe_comes_back_as_it_was_given(mapper):
    site, metadata = Map(mapper), '{"stamp": 1798748281123456789, "note": "é <b>"}'
    label, when = "aisle '7'; DROP TABLE keyframes", "2026-03-01T10:00:00Z"
    given = site.add(
        encoded(picture(1, (1600, 1200))),
        label=label,
        metadata=metadata,
        pose="500000.5,4649776.25,3,0,0,1.5",
        captured_at=when,
    )
    stored = ok(mapper.get(f"{site.path}/keyframes/{given}"))
    assert (stored["label"], stored["metadata"], stored["captured_at"]) == (label, json.loads(metadata), when)
    assert stored["keyframe_pose"]["position"] == [500000.5, 4649776.25, 3]
    assert stored["keyframe_pose"]["orientation"]["z"] == pytest.approx(np.sin(0.75), abs=1e-6)
    thumbnail = mapper.get(stored["links"]["thumbnail"]).content
    assert base64.b64decode(stored["thumbnail_jpeg"]) == thumbnail
    assert Image.open(io.BytesIO(thumbnail)).size == (384, 288)
    found = site.query(place(1))["match"]
    assert all(found[field] == stored[field] for field in ("id", "label", "metadata", "keyframe_pose"))


def test_even_noise_gives_a_small_thumbnail(mapper):
    site = Map(mapper)
    given = site.add(encoded(np.random.default_rng(0).integers(0, 256, (384, 384, 3), np.uint8)))
    assert len(mapper.get(f"{site.path}/keyframes/{given}/thumbnail").content) <= 24000


@pytest.mark.parametrize(
    ("fields", "word"),
    [
        ({"metadata": "aisle 7"}, "metadata"),
        ({"metadata": '{"a": 01}'}, "metadata"),
        ({"pose": "1,2,3"}, "pose"),
        ({"pose": "1,2,3,0,0,0,5"}, "unit quaternion"),
        ({"label": "x" * 300}, "label"),
        ({"image": b"not a picture"}, "image"),
        ({"depth_scale": 1}, "without depth"),
    ],
)
def test_a_bad_keyframe_stores_nothing(mapper, fields, word):
    site = Map(mapper)
    refused(mapper.post_frame(site.path + "/keyframes", **{"image": place(1)} | fields), 400, word)
    assert site.keyframes() == []


def test_a_deleted_keyframe_is_gone_and_its_id_never_returns(tmp_path, tiny_models):
    with Daemon(tmp_path, "--models", tiny_models) as daemon:
        site = Map(daemon)
        first, last = site.add(place(1)), site.add(place(2))
        assert daemon.request("DELETE", f"{site.path}/keyframes/{last}").status_code == 204
        assert [candidate["id"] for candidate in site.query(place(2))["candidates"]] == [first]
        for name in (last, "abc", "01", "9" * 30):
            refused(daemon.get(f"{site.path}/keyframes/{name}"), 404, name)
        refused(daemon.request("DELETE", f"{site.path}/keyframes/{last}"), 404)
    with Daemon(tmp_path, "--models", tiny_models) as daemon:
        assert int(Map(daemon).add(place(3))) > int(last)


def post_with_key(daemon, key, image):
    return requests.post(
        daemon.url + "/v1/maps/site/keyframes", data=image, headers={"Idempotency-Key": key}, timeout=120
    )


def test_retries_give_one_keyframe(tmp_path, tiny_models):
    with Daemon(tmp_path, "--models", tiny_models) as daemon, ThreadPoolExecutor(8) as clients:
        Map(daemon)
        ids = set(clients.map(lambda _: ok(post_with_key(daemon, "k-1", place(1)), 201)["id"], range(16)))
        assert len(ids) == 1
        refused(post_with_key(daemon, "k-1", place(2)), 409, "Idempotency-Key")
        daemon.process.kill()
    with Daemon(tmp_path, "--models", tiny_models) as daemon:
        assert ok(post_with_key(daemon, "k-1", place(1)), 201)["id"] in ids
        assert ok(daemon.get("/v1/maps/site"))["keyframes"] == len(Map(daemon).keyframes()) == 1


def test_a_dropped_insert_is_not_stored(mapper):
    site, large = Map(mapper), encoded(picture(1, (1000, 750)), "JPEG")
    statuses = [
        mapper.post_frame(site.path + "/keyframes", image=large, deadline_ms=1 + i % 20).status_code for i in range(80)
    ]
    site.add(place(2))
    assert 504 in statuses
    assert len(site.keyframes()) == statuses.count(201) + 1


def test_a_map_deleted_and_made_again_under_traffic(mapper):
    def use(seed):
        return requests.post(
            f"{mapper.url}/v1/maps/site/{['query', 'keyframes'][seed % 2]}", data=place(seed % 7), timeout=120
        ).status_code

    with ThreadPoolExecutor(6) as clients:
        statuses = clients.map(use, range(300))
        for model in ["tiny", "other"] * 8:
            mapper.request("DELETE", "/v1/maps/site")
            site = Map(mapper, model=model)
        assert set(statuses) <= {200, 201, 404, 409, 503}
    assert ok(mapper.get(site.path))["keyframes"] == len(site.keyframes())
    site.query(place(1))


def test_indented_metadata_stays_within_its_event(mapper):
    metadata = '{\r\n  "aisle": 7,\n\n  "note": "a\\nb",\r  "stamp": 1798748281123456789\n}'
    site = Map(mapper)
    site.add(place(1), metadata=metadata)
    assert metadata in mapper.get(site.path + "/keyframes/1").text
    with mapper.get("/v1/events?task=place", stream=True) as stream:
        answer, text = site.query(place(1)), b""
        for piece in stream.iter_content(None):
            if b"data:" in (text := text + piece) and text.endswith(b"\n\n"):
                break
    (data,) = (line for line in text.splitlines() if line and not line.startswith((b":", b"id:")))
    assert json.loads(data.removeprefix(b"data:")) == answer
    assert answer["match"]["metadata"] == json.loads(metadata)
