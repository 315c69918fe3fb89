"""Teaching objects with /v1/objects/{name}/views, and the names that their segments then carry."""

import io
import json
import shutil
import signal

import cv2
import numpy as np
import pytest
from PIL import Image

import segmenters
import two_bars
from daemon import ROOT, SAMPLES, Daemon, encoded, labels_of, npy, ok, refused, wait_until
from instance_models import instances_of, write_threshold
from scenes import BAR_SIZE, rendered
from stores import BLOCK, sql
from two_bars import BARE, box_of, frame, mask_of, point_of


@pytest.fixture(scope="module")
def models(tmp_path_factory, tiny_models):
    folder = two_bars.write_models(tmp_path_factory.mktemp("views"))
    segmenters.write_by_colour(folder / "classes")
    shutil.copytree(tiny_models / "tiny", folder / "tiny")
    return folder


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory, models):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--models", models) as running:
        yield running


@pytest.fixture
def daemon(shared_daemon):
    for item in ok(shared_daemon.get("/v1/objects"))["objects"]:
        assert shared_daemon.request("DELETE", f"/v1/objects/{item['name']}").ok
    return shared_daemon


def teach(daemon, name, bar=None, status=201, **fields):
    fields = fields or {"mask": encoded(mask_of(bar or name))}
    return ok(daemon.post_frame(f"/v1/objects/{name}/views", **frame(bar or name) | fields), status)


def names(daemon, **fields):
    """The name that each bar's segment has."""
    answer = ok(daemon.segments(**fields or frame(), include="instances"))
    numbers = {bar: int(np.median(instances_of(answer)[mask_of(bar)])) for bar in two_bars.BARS}
    return {bar: answer["segments"][number - 1]["object"] for bar, number in numbers.items() if number}


def views_of(daemon, name):
    return ok(daemon.get(f"/v1/objects/{name}/views"))["views"]


def kept_of(daemon, view):
    return np.asarray(Image.open(io.BytesIO(daemon.get(view["links"]["image"]).content)))


def test_only_what_was_taught_has_a_name(daemon):
    assert names(daemon) == {"red": None, "yellow": None}
    assert "naming" not in ok(daemon.segments(**frame()))["timing_ms"]
    teach(daemon, "red", point=point_of("red"))
    assert names(daemon) == {"red": "red", "yellow": None}
    teach(daemon, "lemon", "yellow", box=box_of("yellow", margin=20))
    assert names(daemon) == names(daemon, image=frame()["image"]) == {"red": "red", "yellow": "lemon"}
    assert daemon.request("DELETE", "/v1/objects/red").status_code == 204
    assert names(daemon) == {"red": None, "yellow": "lemon"}


def test_what_two_objects_could_be_has_no_name(daemon):
    teach(daemon, "red"), teach(daemon, "twin", "red")
    assert names(daemon)["red"] is None


def test_depth_tells_two_sizes_of_one_look_apart(daemon):
    far = frame() | {"depth": npy(2 * rendered(*two_bars.BARS.values())[1])}
    small = teach(daemon, "small", "red")
    large = teach(daemon, "large", "red", depth=far["depth"], mask=encoded(mask_of("red")))
    assert (small["length"], large["length"]) == pytest.approx((BAR_SIZE[0], 2 * BAR_SIZE[0]), rel=0.05)
    assert (names(daemon)["red"], names(daemon, **far)["red"]) == ("small", "large")


def test_object_keeps_only_that_objects_segments(daemon):
    teach(daemon, "red"), teach(daemon, "yellow")
    for name in two_bars.BARS:
        answer = ok(daemon.segments(**frame(), object=name, include="instances,labels,overlay"))
        assert [segment["object"] for segment in answer["segments"]] == [name]
        np.testing.assert_array_equal(instances_of(answer), labels_of(answer))
        assert (instances_of(answer) != mask_of(name)).sum() < 0.1 * mask_of(name).sum()
    answer = ok(daemon.segments(**frame("red"), object="yellow", include="labels"))
    assert (answer["segments"], answer["reason"], labels_of(answer).any()) == ([], "no_object", False)


def test_object_is_refused_where_it_cannot_be_known(daemon):
    teach(daemon, "red")
    assert daemon.put("/v1/objects/block?unit=mm", data=BLOCK).ok
    refused(daemon.segments(**frame(), object="nothing"), 400, "no object is named")
    refused(daemon.segments(**frame(), object="block"), 400, "no views")
    refused(daemon.segments(**frame(), object="red", model="classes"), 400, "segmenter of classes")
    refused(daemon.segments(depth=frame()["depth"], intrinsics=frame()["intrinsics"], object="red"), 400, "image")


def test_an_object_with_only_views_has_no_pose(daemon):
    teach(daemon, "red")
    refused(daemon.post_frame("/v1/poses", **frame(), object="red"), 400, "only views", "no mesh")
    refused(daemon.get("/v1/objects/red/mesh"), 404, "only views")


def test_views_are_listed_read_and_deleted(daemon):
    first, second = teach(daemon, "bar", "red"), teach(daemon, "bar", "yellow")
    assert teach(daemon, "bar", "red", status=200) == first, "a retry adds nothing"
    assert views_of(daemon, "bar") == [first, second]
    page = ok(daemon.get("/v1/objects/bar/views?limit=1"))
    assert (page["views"], ok(daemon.get(page["next"]))) == ([first], {"views": [second], "next": None})
    assert ok(daemon.get(first["links"]["self"])) == first
    assert ok(daemon.get("/v1/objects/bar")) == {"name": "bar", "mesh_hash": None}
    kept = kept_of(daemon, first)
    assert kept[kept[..., 3] > 0].tolist() == [[255, 0, 0, 255]] * mask_of("red").sum()
    teach(daemon, "other", "red")
    refused(daemon.request("DELETE", f"/v1/objects/other/views/{first['id']}"), 404, "no view")
    assert daemon.request("DELETE", first["links"]["self"]).status_code == 204
    assert views_of(daemon, "bar") == [second]
    assert daemon.request("DELETE", second["links"]["self"]).status_code == 204
    refused(daemon.get("/v1/objects/bar/views"), 404, "no object is named")


def test_a_new_mesh_keeps_the_views_and_outlasts_them(daemon):
    view = teach(daemon, "red")
    for unit in ("mm", "cm"):
        stored = ok(daemon.put(f"/v1/objects/red?unit={unit}", data=BLOCK))
        assert (views_of(daemon, "red"), names(daemon)["red"]) == ([view], "red")
    assert daemon.request("DELETE", view["links"]["self"]).ok
    assert (ok(daemon.get("/v1/objects/red")), views_of(daemon, "red")) == (stored, [])


def test_a_view_of_nothing_is_refused_and_stores_nothing(daemon):
    dot = np.zeros_like(mask_of("red"))
    dot[100:103, 100:103] = True
    for fields, words in [
        ({}, "one of mask, box and point"),
        ({"point": BARE}, "no object was found"),
        ({"box": [*BARE, 50, 50]}, "no object was found"),
        ({"mask": encoded(dot)}, "for a click, give point"),
        ({"mask": encoded(dot & False)}, "0 pixels"),
        ({"mask": encoded(mask_of("red")[::2, ::2])}, "same size"),
    ]:
        refused(daemon.post_frame("/v1/objects/red/views", **frame(), **fields), 400, words)
    depth = {key: frame()[key] for key in ("depth", "intrinsics")}
    refused(daemon.post_frame("/v1/objects/red/views", **depth, mask=encoded(mask_of("red"))), 400, "image")
    assert ok(daemon.get("/v1/objects"))["objects"] == []


def test_a_phones_large_rotated_photograph_teaches_by_a_point(daemon):
    upright = Image.open(io.BytesIO(frame()["image"])).resize((2560, 1920))
    exif = Image.Exif()
    exif[0x0112] = 6
    photograph = encoded(upright.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)
    view = ok(daemon.post_frame("/v1/objects/red/views", image=photograph, point=4 * point_of("red")), 201)
    assert view["length"] is None
    assert len(kept_of(daemon, view)) <= 320
    assert names(daemon) == {"red": "red", "yellow": None}


def test_an_object_has_at_most_a_hundred_views(daemon):
    mask = encoded(np.ones((8, 8), bool))
    replies = [
        daemon.post_frame("/v1/objects/grey/views", image=encoded(np.full((8, 8), level, np.uint8)), mask=mask)
        for level in range(101)
    ]
    assert {reply.status_code for reply in replies[:100]} == {201}
    refused(replies[100], 409, "at most 100 views")


def test_views_outlast_a_kill_and_a_change_of_model(tmp_path, models):
    own = shutil.copytree(models, tmp_path / "models", symlinks=True)
    with Daemon(tmp_path, "--models", own) as daemon:
        before = teach(daemon, "red")
        daemon.process.send_signal(signal.SIGKILL)
        daemon.process.wait()
    manifest = json.loads((own / "tiny/model.json").read_text())
    manifest["recognition"]["side"] = 72
    (own / "tiny/model.json").write_text(json.dumps(manifest))
    sql(tmp_path / "state/state.db", "UPDATE views SET descriptor = zeroblob(length(descriptor))")
    with Daemon(tmp_path, "--models", own) as daemon:
        for _ in range(2):
            assert names(daemon) == {"red": "red", "yellow": None}
        after = teach(daemon, "yellow")
        assert views_of(daemon, "red") == [before | {"model_hash": after["model_hash"]}] != [before]
        assert names(daemon) == {"red": "red", "yellow": "yellow"}
    shutil.rmtree(own / "tiny")
    with Daemon(tmp_path, "--models", own) as daemon:
        refused(daemon.segments(**frame()), 503, "describe views")
        assert len(views_of(daemon, "red")) == 1


def test_a_model_that_changes_before_its_first_use_needs_a_reload(tmp_path, models):
    own = shutil.copytree(models, tmp_path / "models", symlinks=True)
    with Daemon(tmp_path, "--models", own) as daemon:
        manifest = own / "tiny/model.json"
        manifest.write_text(manifest.read_text().replace('"side": 48', '"side": 72'))
        refused(daemon.post_frame("/v1/objects/red/views", **frame(), point=point_of("red")), 503, "reload")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.post_frame("/v1/objects/red/views", **frame(), point=point_of("red")).ok)
        assert names(daemon)["red"] == "red"


def test_a_damaged_view_is_named_and_can_be_deleted(tmp_path, models):
    with Daemon(tmp_path, "--models", models) as daemon:
        view, _ = teach(daemon, "red"), teach(daemon, "yellow")
    sql(tmp_path / "state/state.db", "UPDATE views SET descriptor = x'00', photograph = x'' WHERE name = 'red'")
    with Daemon(tmp_path, "--models", models) as daemon:
        refused(daemon.segments(**frame()), 500, "damaged", view["links"]["self"])
        assert daemon.request("DELETE", view["links"]["self"]).ok
        assert names(daemon) == {"red": None, "yellow": "yellow"}


def test_an_object_of_the_first_release_takes_views(tmp_path, models):
    shutil.copytree(ROOT / "tests/stored/0.1.0/state", tmp_path / "state")
    with Daemon(tmp_path, "--models", models) as daemon:
        stored = ok(daemon.get("/v1/objects/block"))
        assert views_of(daemon, "block") == []
        teach(daemon, "block", "red")
        assert (names(daemon)["red"], ok(daemon.get("/v1/objects/block"))) == ("block", stored)


def test_the_shipped_network_tells_patterns_of_the_same_colours_apart(tmp_path, pulled):
    """Each card is half dark and half light, and is seen again larger, elsewhere and rotated a little."""
    v, u = np.indices((96, 96))
    patterns = {"striped": u // 8 % 2, "halved": v // 48, "ringed": np.hypot(u - 48, v - 48) // 10 % 2}

    def photograph(name, degrees=0, scale=1, shift=0):
        card = np.uint8([(150, 0, 0), (255, 255, 255)])[patterns[name].astype(int)]
        moved = cv2.getRotationMatrix2D((48, 48), degrees, scale) + np.array([[0, 0, 90 + shift], [0, 0, 70]])
        return encoded(cv2.warpAffine(card, moved, (320, 240)))

    write_threshold(tmp_path / "models/reddish", channel=0, level=0.3)
    (tmp_path / "models/place-dinov2").symlink_to(ROOT / "models/place-dinov2")
    with Daemon(tmp_path, "--models", tmp_path / "models") as daemon:
        for name in patterns:
            ok(daemon.post_frame(f"/v1/objects/{name}/views", image=photograph(name), point=[138, 118]), 201)
        for name in patterns:
            assert ok(daemon.segments(image=photograph(name, 3, 1.2, 40)))["segments"][0]["object"] == name
        strangers = ok(daemon.segments(image=(SAMPLES / "shelf.jpg").read_bytes()))["segments"]
        assert {segment["object"] for segment in strangers} == {None}
