"""Grasps on rendered scenes, whose right answers are known by construction."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

from daemon import encoded, ok, refused
from percept_training.tabletop import SAMPLE, Camera, Solid
from scenes import FROM_ABOVE, assert_holds, axes_of, bar, degrees_apart, fields_for, posted, rendered

SIZES = [
    Camera(320, 240, 262.5),
    Camera(),
    Camera(1280, 720, 920),
    Camera(1920, 1080, 1380),
    Camera(400, 700, 525, shift=(-30, 45)),
    Camera(353, 291, 525, shift=(-70, -40)),
]


def first(server, **fields):
    return ok(server.grasps(**fields))["grasps"][0]


def pixel_of(point, camera=FROM_ABOVE):
    fx, fy, cx, cy = camera.intrinsics
    x, y, z = camera.rotation.T @ (np.array(point) - camera.position)
    return np.array([fx * x / z + cx, fy * y / z + cy])


@pytest.mark.parametrize("degrees", [30, -30])
@pytest.mark.parametrize("camera", SIZES, ids=lambda camera: f"{camera.width}x{camera.height}")
def test_a_bar_off_centre_in_frames_of_several_sizes(server, camera, degrees):
    solid = bar(degrees)
    grasp = first(server, **posted(solid, camera=camera), cropped="true")
    assert_holds(grasp, solid, camera)
    # Seen from above, v runs against the world's y, so the bar lies at -degrees in the picture.
    assert degrees_apart(np.degrees(grasp["pixel"]["angle"]), 90 - degrees) < 5
    metres_per_pixel = (camera.distance - solid.size[2]) / camera.focal
    assert 0.045 < grasp["pixel"]["width"] * metres_per_pixel < 0.085


@pytest.mark.parametrize("centre", [(-0.26, 0.19), (0.26, 0.19), (-0.26, -0.19), (0.26, -0.19)])
def test_the_corners_of_the_frame(server, centre):
    assert_holds(first(server, **posted(bar(20, centre))), bar(20, centre), FROM_ABOVE)


@pytest.mark.parametrize("distance", [0.3, 0.5, 0.8])
def test_width_is_steady_with_range(server, distance):
    camera, solid = Camera(distance=distance), bar(centre=(0.03, 0.01))
    assert_holds(first(server, **posted(solid, camera=camera)), solid, camera)


@pytest.mark.parametrize("degrees", [30, -30, 88, 1])
def test_a_mirror_image_gives_the_mirror_angle(server, degrees):
    image, _ = rendered(bar(degrees))
    plain, mirrored = (first(server, image=encoded(picture))["pixel"] for picture in (image, image[:, ::-1]))
    assert degrees_apart(np.degrees(plain["angle"]), -np.degrees(mirrored["angle"])) < 5
    assert np.hypot(plain["center"][0] - (639 - mirrored["center"][0]), plain["center"][1] - mirrored["center"][1]) < 40
    assert abs(plain["angle"]) <= np.pi / 2 + 1e-6


@pytest.mark.parametrize("degrees", [0, 20, 45, 65])
def test_a_cube_is_held_by_its_faces(server, degrees):
    grasp = first(server, **posted(Solid((0.03, 0.02), (0.05, 0.05, 0.05), np.radians(degrees))))
    assert abs((np.degrees(grasp["pixel"]["angle"]) + degrees + 45) % 90 - 45) < 7
    assert abs(grasp["object_width"] - 0.05) < 0.005


@pytest.mark.parametrize("is_rod", [False, True])
def test_a_tilted_camera_with_noise(server, is_rod):
    camera, solid = Camera(tilt=np.radians(40)), bar(45, (0.05, 0.02), (0.16, 0.035, 0.035), is_rod=is_rod)
    assert_holds(first(server, **posted(solid, camera=camera, depth_noise=0.0015)), solid, camera, 0.005)


@pytest.mark.parametrize("degrees", [0, 25, 70])
@pytest.mark.parametrize("tilt", [25, 45])
def test_a_tall_box_seen_from_the_side_is_taken_at_its_top(server, tilt, degrees):
    camera, box = Camera(distance=0.7, tilt=np.radians(tilt)), bar(degrees, (0.06, -0.02), (0.05, 0.04, 0.14))
    grasps = ok(server.grasps(**posted(box, camera=camera, depth_noise=0.001)))["grasps"]
    assert grasps
    for grasp in grasps:
        x, y, height = camera.position + camera.rotation @ grasp["position"]
        assert np.hypot(x - box.centre[0], y - box.centre[1]) < 0.025
        assert 0.1 < height < 0.135
        assert 0.035 < grasp["object_width"] < 0.07


def test_a_light_bar_on_a_dark_table(server):
    solid = bar(colour=(0.85, 0.85, 0.8))
    assert_holds(first(server, **posted(solid, table=(0.15, 0.12, 0.1), grain=0.1)), solid, FROM_ABOVE)


def test_the_fields_of_a_grasp_agree_with_each_other(server):
    grasp = first(server, **posted(bar()))
    corners, axes, position = np.array(grasp["rectangle"]), axes_of(grasp), np.array(grasp["position"])
    angle, width = grasp["pixel"]["angle"], grasp["pixel"]["width"]
    np.testing.assert_allclose(corners.mean(axis=0), grasp["pixel"]["center"], atol=0.02)
    np.testing.assert_allclose(corners[1] - corners[0], [width * np.cos(angle), width * np.sin(angle)], atol=0.03)
    np.testing.assert_allclose(axes[:2, 0], [np.cos(angle), np.sin(angle)], atol=0.01)
    reach = axes[:, 0] * grasp["opening"] / 2
    np.testing.assert_allclose(grasp["fingertips"], [position - reach, position + reach], atol=1e-5)
    np.testing.assert_allclose(grasp["pregrasp"]["position"], position - 0.1 * axes[:, 2], atol=1e-5)


def test_an_image_alone_gives_no_metric_fields(server, sample):
    assert set(first(server, image=sample["image"])) == {"quality", "instance", "pixel", "rectangle"}


def test_depth_alone(server):
    fields = posted(bar(), depth_noise=0.001)
    del fields["image"]
    assert_holds(first(server, **fields), bar(), FROM_ABOVE)


def test_the_published_network_can_be_chosen(server):
    answer = ok(server.grasps(**posted(bar()), model="grasp-double-attention"))
    assert answer["model"] == "grasp-double-attention"
    assert_holds(answer["grasps"][0], bar(), FROM_ABOVE, 0.005)


@pytest.mark.parametrize("table", [(0.8, 0.78, 0.74), (0.45, 0.3, 0.15), (0.05, 0.05, 0.05)])
@pytest.mark.parametrize("parts", [("image",), ("depth", "intrinsics"), ("image", "depth", "intrinsics")])
def test_an_empty_table_with_holes_gives_an_empty_list(server, table, parts):
    image, depth = rendered(table=table, grain=0.06, depth_noise=0.0015)
    depth = depth.copy()
    depth[100:140, 200:320] = depth[300:310, 400:410] = 0
    fields = fields_for(image, depth)
    assert ok(server.grasps(**{part: fields[part] for part in parts}))["grasps"] == []


def test_a_printed_bar_is_not_grasped(server):
    answer = ok(server.grasps(**fields_for(rendered(bar())[0], rendered(depth_noise=0.0015)[1])))
    assert answer["grasps"] == []
    assert answer["rejected"]["flat"] > 0


def test_a_bar_wider_than_the_gripper_is_dropped(server):
    answer = ok(server.grasps(**posted(bar(centre=(0, 0), size=(0.25, 0.1, 0.03)), camera=Camera(distance=0.8))))
    assert answer["grasps"] == []
    assert answer["rejected"]["too_wide"] > 0


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, 65535])
@pytest.mark.parametrize("radius", [5, 26])
def test_a_hole_at_the_best_point_never_becomes_a_point(server, hole, radius):
    image, depth = rendered(bar())
    u, v = np.round(first(server, **fields_for(image, depth))["pixel"]["center"]).astype(int)
    depth = depth.copy()
    depth[v - radius : v + radius, u - radius : u + radius] = hole
    answer = ok(server.grasps(**fields_for(image, depth)))
    assert answer["valid_fraction"] == pytest.approx(1 - 4 * radius**2 / depth.size, abs=1e-4)
    assert answer["grasps"] if radius == 5 else answer["rejected"]["no_depth"] > 0
    for grasp in answer["grasps"]:
        assert_holds(grasp, bar(), FROM_ABOVE, 0.005, reach=0.5)


def test_an_object_that_the_sensor_cannot_see_is_dropped(server):
    image, depth = rendered(bar())
    answer = ok(server.grasps(**fields_for(image, np.where(depth < 0.599, 0, depth))))
    assert answer["grasps"] == []
    assert answer["rejected"]["no_depth"] > 0


def test_every_sample_object_is_found_best_first(server, sample):
    grasps = ok(server.grasps(**sample, count=30))["grasps"]
    assert [grasp["quality"] for grasp in grasps] == sorted((grasp["quality"] for grasp in grasps), reverse=True)
    centres = np.array([pixel_of([*solid.centre, solid.size[2]], SAMPLE.camera) for solid in SAMPLE.solids])
    distances = np.array([np.linalg.norm(centres - grasp["pixel"]["center"], axis=1) for grasp in grasps])
    assert set(distances.argmin(axis=1)) == {0, 1, 2}
    assert distances.min(axis=1).max() < 70
    assert len(ok(server.grasps(**sample, count=1))["grasps"]) == 1
    assert ok(server.grasps(**sample, min_quality=1))["grasps"] == []


def test_roi_and_mask_each_pick_out_one_object(server):
    wanted, other = bar(-30, (-0.15, 0.1)), bar()
    fields = posted(wanted, other)
    mask = np.zeros((480, 640), np.uint8)
    mask[40:260, 60:300] = 1
    for choice in ({"roi": "60,40,240,220"}, {"mask": encoded(mask)}):
        answer = ok(server.grasps(**fields, **choice, count=1))
        assert_holds(answer["grasps"][0], wanted, FROM_ABOVE)
    assert answer["rejected"]["outside_mask"] > 0
    assert ok(server.grasps(**fields, mask=encoded(0 * mask)))["grasps"] == []
    refused(server.grasps(**fields, roi="600,0,41,10"), 400, "roi", "640x480")
    refused(server.grasps(**fields, roi="0,0,0,0"), 400, "roi")


@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2), (7, 5)])
def test_slivers_and_specks_give_an_empty_list(server, shape):
    assert ok(server.grasps(image=encoded(np.full(shape, 200, np.uint8))))["grasps"] == []


def test_the_overlay_marks_the_first_grasp_inline_and_by_link(server):
    answer = ok(server.grasps(**posted(bar()), include="overlay"))
    linked = server.get(answer["links"]["overlay"])
    assert linked.headers["Content-Type"] == "image/jpeg"
    assert base64.b64decode(answer.pop("overlay_jpeg"), validate=True) == linked.content
    picture = Image.open(io.BytesIO(linked.content))
    jaw = np.mean(answer["grasps"][0]["rectangle"][1:3], axis=0).round().astype(int)
    red, green, _ = picture.getpixel(tuple(jaw))
    assert picture.size == (640, 480)
    assert green > red + 100
    assert ok(server.get(answer["links"]["self"])) == answer


def test_the_same_frame_gives_the_same_answer(server, sample):
    answers = [ok(server.grasps(**sample)) for _ in range(5)]
    assert all(answer["grasps"] == answers[0]["grasps"] for answer in answers)
    assert len({answer["id"] for answer in answers}) == 5
