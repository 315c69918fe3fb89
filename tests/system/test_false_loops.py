"""Pictures that share much and yet show different places, and what moves with the camera. On the default model."""

import io
import itertools

import cv2
import numpy as np
import pytest
from PIL import Image

from daemon import encoded, ok, refused
from painted_room import INTRINSICS, SIZE, camera_at, files, numbers, paint, rays
from tiny_place import Map, place

NAMES = itertools.count()
WIDTH, HEIGHT = SIZE


@pytest.fixture
def site(server, pulled):
    return Map(server, f"loops-{next(NAMES)}")


def jpeg(pixels):
    noisy = pixels + np.random.default_rng(next(NAMES)).normal(0, 1.5, pixels.shape)
    return encoded(noisy.clip(0, 255).astype(np.uint8), "JPEG", quality=90)


def scene(seed, shift=0):
    return paint(100 + seed, (WIDTH + 60, HEIGHT + 60), 250)[shift // 2 :, shift:][:HEIGHT, :WIDTH].copy()


def hallway(seed, walked=0.0):
    """Every hallway has the same section, rail, floor joints and lamps, and its own doors. Seen from left of centre."""
    rng, ray = np.random.default_rng(seed), rays((0.0,) * 5) + 1e-6
    to_wall, to_level = np.where(ray[..., 0] < 0, 0.7, 1.3) / abs(ray[..., 0]), 1.2 / abs(ray[..., 1])
    depth = np.minimum(np.minimum(to_wall, to_level), rng.uniform(10, 20) - walked)
    across, down, along = ray[..., 0] * depth, ray[..., 1] * depth, depth + walked + rng.uniform(0, 3)
    on_wall, on_level = depth == to_wall, depth == to_level
    grey = np.where(on_level, np.where(down > 0, 90.0, 190), 160)
    grey[on_wall & (abs(down - 0.2) < 0.04)] = 70
    grey[on_level & (down > 0) & (along % 1.5 < 0.08)] = 40
    grey[on_level & (down < 0) & (abs(across - 0.3) < 0.25) & (along % 3 < 0.7)] = 255
    for at, side in zip(rng.uniform(3, 14, 5), rng.choice([-1, 1], 5), strict=True):
        grey[on_wall & (across * side > 0) & (abs(along - at) < 0.45) & (down > -0.85)] = 50
    return cv2.GaussianBlur(np.uint8(grey), (0, 0), 1), depth


@pytest.mark.uninstrumented
@pytest.mark.parametrize("with_depth", [False, True])
def test_other_hallways_of_one_building_do_not_match(site, with_depth):
    lens = {"intrinsics": INTRINSICS} if with_depth else {}
    for step in range(4):
        site.add(**files(*hallway(0, step)[: 1 + with_depth]), **lens, pose=numbers(camera_at(step, 0)))
    for seed in range(1, 9):
        assert ok(site.daemon.post_frame(site.path + "/query", image=jpeg(hallway(seed)[0]), **lens))["match"] is None


def with_deck(pixels, rows):
    pixels[-rows:] = scene(50)[-rows:]
    return jpeg(pixels)


@pytest.mark.uninstrumented
def test_the_robots_deck_is_learnt_from_the_map(site):
    ids = [site.add(with_deck(scene(seed), HEIGHT // 3)) for seed in range(5)]
    dim = [cv2.GaussianBlur(scene(seed, 30) // 3 + 40, (0, 0), 1.5) for seed in (0, 2, 4, 7, 8)]
    assert [site.match(with_deck(pixels, HEIGHT // 3)) for pixels in dim] == [*ids[::2], "weak", "weak"]


@pytest.mark.uninstrumented
def test_a_mask_hides_a_deck_that_is_too_large_to_learn(site):
    rows = 7 * HEIGHT // 10
    first = site.add(with_deck(scene(0), rows))
    mask = np.pad(np.full((HEIGHT - rows, WIDTH), 255, np.uint8), ((0, rows), (0, 0)))
    assert site.daemon.put(site.path + "/mask", data=encoded(mask)).status_code == 204
    assert [site.match(with_deck(scene(seed, 10), rows)) for seed in range(3)] == [first, "weak", "weak"]


@pytest.mark.uninstrumented
@pytest.mark.parametrize("mapped", [1, 5])
def test_a_projectors_dots_are_no_evidence(site, mapped):
    """They slide along u with the distance of the wall."""
    dots = cv2.GaussianBlur(np.float32(np.random.default_rng(0).random((HEIGHT, WIDTH)) < 0.01), (0, 0), 1.1) * 500

    def lit(pixels, slide):
        return jpeg(0.8 * pixels[..., 1] + np.roll(dots, slide, axis=1))

    site.add(lit(paint(200, SIZE, 14), 0))
    ids = [site.add(lit(scene(seed), seed % 3)) for seed in range(1, mapped)]
    assert {site.match(lit(paint(201 + slide, SIZE, 14), slide)) for slide in range(4)} <= {"weak", "featureless"}
    assert [site.match(lit(scene(seed, 24), 1)) for seed in range(1, mapped)] == ids


def test_the_mask_is_stored_and_deleted(mapper):
    site = Map(mapper)
    path, first = site.path + "/mask", site.add(place(1))
    refused(mapper.get(path), 404, "no mask")
    refused(mapper.put(path, data=encoded(np.zeros((9, 9), np.uint8))), 400, "mask")
    refused(mapper.put(path, data=b"not a picture"), 400, "mask")
    refused(mapper.put(path), 400, "one picture")
    refused(mapper.put("/v1/maps/none/mask", data=place(1)), 404, "none")
    corner = np.pad(np.full((100, 200), 255, np.uint8), ((0, 620), (0, 1080)))
    assert mapper.put(path, files={"mask": encoded(corner)}).status_code == 204
    kept = np.array(Image.open(io.BytesIO(mapper.get(path).content)))
    assert (kept.shape, (kept == 255).sum(), kept[:30, :60].min()) == ((216, 384), 30 * 60, 255)
    assert (site.match(place(1)), ok(mapper.get(site.path))["has_mask"]) == ("featureless", True)
    assert mapper.request("DELETE", path).status_code == 204
    assert (site.match(place(1)), ok(mapper.get(site.path))["has_mask"]) == (first, False)
