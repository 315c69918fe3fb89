"""`box` and `point`, on every route that takes a mask. tests/unit/test_target.c has the rules of the choice."""

import json

import numpy as np
import pytest

import parts
import segmenters
import two_bars
from daemon import Daemon, api_document, encoded, ok, refused
from percept_training import meshes
from scenes import BAR_SIZE
from two_bars import BARE, box_of, frame, grasped, mask_of, point_of

OPTIONS = {"grasps": {}, "picks": {"hold": "any", "avoid": "none"}, "poses": {"object": "bar"}}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("targets")
    models = two_bars.write_models(folder / "models")
    segmenters.write_by_colour(models / "classes")
    with Daemon(folder, "--models", models, "--default-models", "classes") as running:
        half = np.divide(BAR_SIZE, 2)
        assert parts.upload(running, "bar", parts.stl(meshes.block(-half, half))).ok
        yield running


def targets(name):
    return [{"box": box_of(name)}, {"box": box_of(name, margin=25)}, {"point": point_of(name)}]


@pytest.mark.parametrize("name", two_bars.BARS)
@pytest.mark.parametrize("route", ["grasps", "picks"])
def test_grasps_lie_on_the_object_that_is_meant(daemon, route, name):
    for target in targets(name):
        assert grasped(ok(daemon.post_frame(f"/v1/{route}", **frame(), **OPTIONS[route], **target))) == {name}


@pytest.mark.parametrize("name", two_bars.BARS)
def test_the_pose_is_that_of_the_object_that_is_meant(daemon, name):
    (expected,) = ok(daemon.post_frame("/v1/poses", **frame(), object="bar", mask=encoded(mask_of(name))))["poses"]
    for target in targets(name):
        (found,) = ok(daemon.post_frame("/v1/poses", **frame(), object="bar", **target))["poses"]
        assert found["position"] == pytest.approx(expected["position"], abs=0.002)


@pytest.mark.parametrize("target", [{"point": BARE}, {"box": [*BARE, 80, 60]}, {"box": [-20, -20, 80, 80]}])
@pytest.mark.parametrize(("route", "more"), [*OPTIONS.items(), ("picks", {"object": "bar"})])
def test_a_target_on_nothing_gives_nothing(daemon, route, more, target):
    answer = ok(daemon.post_frame(f"/v1/{route}", **frame(), **more, **target))
    assert (answer["poses" if route == "poses" else "grasps"], answer["reason"]) in (
        [([], "no_match"), ([], "too_few_points")] if route == "poses" else [([], "no_object")]
    )


def test_an_image_alone_will_do(daemon):
    assert grasped(ok(daemon.grasps(image=frame()["image"], point=point_of("red")))) == {"red"}
    assert ok(daemon.grasps(image=frame()["image"], point=BARE))["grasps"] == []


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"box": [1, 1, 9, 9], "point": BARE}, "at most one"),
        ({"point": BARE, "mask": encoded(np.ones((480, 640), bool))}, "at most one"),
        ({"point": [640, 10]}, "inside the 640x480"),
        ({"point": [10, -1]}, "inside the 640x480"),
        ({"box": [500, 350, 600, 420]}, "not two corners"),
        ({"box": [0.2, 0.3, 0.1, 0.4]}, "in pixels"),
        ({"box": [50, 50, -20, 20]}, "in pixels"),
        ({"box": [50, 50, 20]}, "u,v,width,height"),
    ],
)
def test_a_doubtful_target_is_refused(daemon, target, words):
    refused(daemon.grasps(**frame(), **target), 400, words)


def test_without_an_instance_segmenter_the_cause_is_named(tmp_path, light_models):
    with Daemon(tmp_path, "--models", light_models) as daemon:
        refused(daemon.grasps(**frame(), point=BARE), 503, "tell objects apart")


def test_every_route_with_a_mask_takes_both():
    operations = [json.dumps(item["post"]) for item in json.loads(api_document())["paths"].values() if "post" in item]
    with_mask = [text for text in operations if '"mask":' in text]
    assert len(with_mask) >= 4
    assert all('"box"' in text and '"point"' in text for text in with_mask)
