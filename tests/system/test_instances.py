"""POST /v1/segments and `percept eval segment`, with instance segmenters whose answers are known."""

import re

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import segmenters
from daemon import Daemon, encoded, labels_of, npy, ok, refused, run_program
from instance_models import f_measures, instances_of, write_by_colour, write_threshold
from percept_training.instance import frames, inputs
from percept_training.tabletop import Camera, Solid
from scenes import axes_of, degrees_apart, rendered

DARK, LIGHT = (255, 0, 0), (255, 255, 0)
LEVELS = {3: 0.5, 4: 0.3, 5: -0.1, 6: 0.1, 7: 0.2, 8: 0.4}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("instances")
    write_by_colour(folder / "by-colour", default=True)
    write_by_colour(folder / "fine", pixels=640 * 480)
    segmenters.write_by_colour(folder / "classes")
    for channel, level in LEVELS.items():
        write_threshold(folder / f"channel-{channel}", channel, level)
    return folder


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, models):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--models", models) as running:
        yield running


def segment(daemon, image, **options):
    answer = ok(daemon.segments(image=encoded(image), include="instances,labels", **options))
    return answer, instances_of(answer)


def crossing(scale=1):
    """A light bar across a dark one, which it cuts in two."""
    numbers = np.zeros((240, 320), np.uint8)
    numbers[100:140, 40:280] = 1
    numbers[60:180, 120:160] = 2
    numbers = np.kron(numbers, np.ones((scale, scale), np.uint8))
    return np.array([(0, 0, 0), DARK, LIGHT], np.uint8)[numbers], numbers


@pytest.mark.parametrize("scale", [1, 2, 5])
def test_touching_objects_are_parted_and_a_cut_one_is_whole(daemon, scale):
    image, truth = crossing(scale)
    answer, numbers = segment(daemon, image)
    assert (answer["classes"], answer["reason"]) == (["background", "object"], "found")
    assert [(item["class"], item["object"]) for item in answer["segments"]] == [("object", None)] * 2
    assert (numbers == truth).mean() > 0.999
    np.testing.assert_array_equal(labels_of(answer), numbers > 0)
    for k, item in enumerate(answer["segments"], 1):
        assert item["area"] == (numbers == k).sum()
        assert tuple(item["box"]) == cv2.boundingRect((numbers == k).astype(np.uint8))
        assert "position" not in item
    assert min(u for u, _ in answer["segments"][0]["outline"]) >= 158 * scale, "the outline is the larger piece's"


def test_a_contact_with_a_gap_still_parts_objects_that_are_nearly_alike(daemon):
    image = np.zeros((240, 320, 3), np.uint8)
    image[40:200, 40:160], image[40:200, 160:260] = DARK, (255, 75, 0)
    assert len(segment(daemon, image)[0]["segments"]) == 1
    image[40:190, 158:162, 2] = 255
    answer, numbers = segment(daemon, image)
    assert (len(answer["segments"]), numbers[100, 150], numbers[100, 170]) == (2, 1, 2)


def test_nothing_gives_a_reason(daemon):
    answer, numbers = segment(daemon, np.zeros((48, 64, 3), np.uint8))
    assert (answer["segments"], answer["reason"], numbers.any()) == ([], "no_object", False)


def test_a_roi_clips_and_min_area_unlists(daemon):
    image, _ = crossing()
    answer, numbers = segment(daemon, image, roi=(100, 0, 60, 240), min_area=1000)
    assert [item["box"] for item in answer["segments"]] == [[120, 60, 40, 120]]
    assert (labels_of(answer)[120, 110], numbers[120, 110], labels_of(answer)[120, 90]) == (1, 0, 0)


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (700, 2), (37, 53)])
def test_frames_of_any_shape(daemon, size):
    image = np.full((*size, 3), DARK, np.uint8)
    answer, numbers = segment(daemon, image, min_area=1)
    assert (len(answer["segments"]), numbers.shape, numbers.min()) == (1, size, 1)


def test_the_crf_is_for_classes(daemon):
    refused(daemon.segments(image=encoded(crossing()[0]), crf="true"), 400, "crf", "classes")


def test_a_segmenter_of_classes_numbers_its_regions_and_needs_an_image(daemon):
    image = np.zeros((120, 160, 3), np.uint8)
    image[10:30, 10:30, 0] = image[50:110, 50:150, 0] = image[10:40, 100:140, 2] = 255
    _, numbers = segment(daemon, image, model="classes")
    assert [numbers[v, u] for v, u in ((60, 60), (39, 139), (29, 29), (5, 5))] == [1, 2, 3, 0]
    depth = npy(np.ones((120, 160), np.float32))
    refused(daemon.segments(depth=depth, intrinsics=(150, 150, 80, 60), model="classes"), 400, "image")


@pytest.mark.parametrize("channel", LEVELS)
def test_depth_channels_are_those_of_the_training_recipe(daemon, channel):
    camera = Camera(320, 240, 300, tilt=0.5)
    solids = Solid((-0.1, 0), (0.12, 0.1, 0.08), yaw=0.6), Solid((0.12, 0.02), (0.2, 0.09, 0.09), 1.2, is_rod=True)
    depth = rendered(*solids, camera=camera)[1].copy()
    depth[20:60, 30:90] = 0
    values = inputs.depth_channels(frames.inverted(depth), camera.focal)[channel - 3]
    cells = cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    expected = cv2.resize(cells, (320, 240)) > LEVELS[channel]
    fields = {"depth": npy(depth), "intrinsics": camera.intrinsics, "include": "labels"}
    found = labels_of(ok(daemon.segments(model=f"channel-{channel}", **fields))) > 0
    assert (found & expected).sum() / (found | expected).sum() > 0.93


def painted(camera, *solids):
    """Fields in which the solids have the colours that the model knows."""
    depths = np.array([rendered(*some, camera=camera)[1] for some in ((), *((solid,) for solid in solids))])
    image = np.array([(0, 0, 0), DARK, LIGHT], np.uint8)[depths.argmin(axis=0)]
    return image, {"depth": npy(depths.min(axis=0)), "intrinsics": camera.intrinsics, "model": "fine"}


@pytest.mark.parametrize("tilt", [0, 0.7])
def test_a_cuboid_is_the_block(daemon, tilt):
    camera, block = Camera(tilt=tilt), Solid((0.05, -0.03), (0.16, 0.07, 0.05), yaw=0.5)
    image, fields = painted(camera, block)
    (item,) = segment(daemon, image, **fields)[0]["segments"]
    axes = camera.rotation @ axes_of(item)
    np.testing.assert_allclose(item["size"], block.size, atol=0.005)
    np.testing.assert_allclose(camera.position + camera.rotation @ item["position"], [0.05, -0.03, 0.025], atol=0.003)
    assert axes[2, 2] > 0.999
    assert degrees_apart(np.degrees(np.arctan2(axes[1, 0], axes[0, 0])), np.degrees(0.5)) < 2


def test_cuboids_in_the_robots_frame_reach_down_to_what_they_stand_on(daemon):
    camera = Camera()
    image, fields = painted(camera, Solid((0, 0), (0.24, 0.2, 0.04)), Solid((0.01, 0), (0.08, 0.05, 0.07)))
    orientation = dict(zip("xyzw", Rotation.from_matrix(camera.rotation).as_quat(), strict=True))
    mounting = {"parent": "base", "position": [0.5, 0, camera.distance], "orientation": orientation}
    stored = {"width": 640, "height": 480, "intrinsics": fields.pop("intrinsics"), "mounting": mounting}
    assert daemon.put("/v1/cameras/above", json=stored).ok
    lower, upper = segment(daemon, image, camera="above", frame="robot", **fields)[0]["segments"]
    np.testing.assert_allclose([lower["position"], upper["position"]], [[0.5, 0, 0.02], [0.51, 0, 0.055]], atol=0.003)
    np.testing.assert_allclose(upper["size"], [0.08, 0.05, 0.03], atol=0.005)


def test_a_leaning_plate_has_a_leaning_cuboid_and_an_unmeasured_object_has_none(daemon):
    camera, image = Camera(), np.zeros((480, 640, 3), np.uint8)
    depth, normal = rendered(camera=camera)[1].copy(), np.array([0.5, 0, -np.sqrt(0.75)])
    rays = (camera.rays() @ camera.rotation).reshape(480, 640, 3)
    image[200:280, 240:400], depth[200:280, 240:400] = DARK, (0.52 * normal[2] / (rays @ normal))[200:280, 240:400]
    image[40:80, 40:80], depth[36:84, 36:84] = LIGHT, 0
    plate, clear = segment(daemon, image, depth=npy(depth), intrinsics=camera.intrinsics)[0]["segments"]
    assert axes_of(plate)[:, 2] @ normal > 0.999
    assert plate["size"][2] < 0.003
    assert (clear["position"], clear["orientation"], clear["size"]) == (None, None, None)


def test_eval_gives_the_published_measures(daemon, models, tmp_path):
    image, numbers = crossing()
    truths = [numbers, np.roll(numbers, 5, axis=0), (numbers > 0).astype(np.uint8), np.zeros_like(numbers)]
    truths.append(np.where(np.arange(320) > 200, 3 * numbers, np.roll(numbers, 1, axis=1)))
    for index, truth in enumerate(truths):
        cv2.imwrite(str(tmp_path / f"test{index}.png"), image[..., ::-1])
        cv2.imwrite(str(tmp_path / f"test{index}_instances.png"), truth)
    (tmp_path / "learn_instances.png").write_bytes(b"another split")
    result = run_program("percept", "eval", "segment", tmp_path, "--model", models / "by-colour", "--split", "test")
    assert result.returncode == 0, result.stderr
    printed = [float(re.search(rf"{name} .* (\S+)\n", result.stdout)[1]) for name in ("overlap", "boundary")]
    found = segment(daemon, image)[1]
    np.testing.assert_allclose(printed, np.mean([f_measures(truth, found) for truth in truths], axis=0), atol=0.0006)
    assert "10 segments for 8 objects" in result.stdout


@pytest.mark.parametrize(
    ("change", "words"), [({"classes": ["a", "b"]}, "classes"), ({"method": "sparse-crf"}, "method")]
)
def test_a_wrong_manifest_is_refused(tmp_path, change, words):
    write_by_colour(tmp_path / "model", **change)
    result = run_program("percept", "eval", "segment", tmp_path, "--model", tmp_path / "model")
    assert result.returncode != 0
    assert words in result.stderr
