"""When a query gives a match. Each case runs on the tiny model, and on the default one with real photographs."""

import io
import itertools

import cv2
import numpy as np
import pytest
from PIL import Image

from daemon import SAMPLES, Daemon, encoded, refused
from tiny_place import Map, picture

NAMES = itertools.count()
SIZE = (400, 300)


class World:
    """An empty map, and pictures of places that differ."""

    def __init__(self, daemon, scene):
        self.site, self.scene = Map(daemon, f"world-{next(NAMES)}"), scene

    def seen(self, scene):
        """A number or a picture, in slightly other light each time."""
        rng = np.random.default_rng(next(NAMES))
        pixels = self.scene(scene) if isinstance(scene, int) else scene
        noisy = pixels * rng.uniform(0.9, 1) + rng.normal(0, 2, pixels.shape)
        return encoded(noisy.clip(0, 255).astype(np.uint8), "JPEG", quality=90)

    def add(self, scene, **fields):
        return self.site.add(self.seen(scene), **fields)

    def match(self, *scenes, **options):
        return self.site.match(*map(self.seen, scenes), **options)


@pytest.fixture(params=["tiny", pytest.param("default", marks=pytest.mark.uninstrumented)])
def world(request):
    if request.param == "tiny":
        return World(request.getfixturevalue("mapper"), lambda number: picture(number, SIZE))
    request.getfixturevalue("pulled")
    folder = request.getfixturevalue("real_data") / "places/vocabulary"
    return World(
        request.getfixturevalue("server"),
        lambda number: cv2.resize(cv2.imread(folder / f"{number:04}.jpg", cv2.IMREAD_COLOR_RGB), SIZE),
    )


def test_known_places_match_and_unknown_ones_do_not(world):
    assert world.match(1) == "no_candidate"
    ids = [world.add(number) for number in range(6)]
    assert [world.match(number) for number in (0, 3, 5)] == [ids[0], ids[3], ids[5]]
    assert {world.match(number) for number in range(10, 14)} <= {"weak", "no_candidate"}


def test_a_blank_wall_and_a_black_frame_match_not_even_themselves(world):
    wall = np.broadcast_to(np.linspace(150, 200, SIZE[0])[None, :, None], (SIZE[1], SIZE[0], 3))
    for blank in (wall, 0 * wall):
        world.add(blank)
        assert world.match(blank) in ("featureless", "no_candidate")


@pytest.mark.parametrize("length", [1, 3])
@pytest.mark.parametrize("with_poses", [False, True])
def test_identical_aisles_give_candidates_but_no_match(world, length, with_poses):
    ids = {}
    for aisle, step in itertools.product(range(2), range(length)):
        ids[aisle, step] = world.add(step, **({"pose": f"{3 * aisle},{step},0,0,0,0"} if with_poses else {}))
    answer = world.site.query(world.seen(0))
    assert (answer["match"], answer["reason"]) == (None, "ambiguous")
    assert {candidate["id"] for candidate in answer["candidates"][:2]} == {ids[0, 0], ids[1, 0]}
    assert world.match(0, near="2.5,0,0", radius=1.5) == (ids[1, 0] if with_poses else "no_candidate")


def test_several_frames_tell_identical_aisles_apart(world):
    first, second = ([world.add(number) for number in (entrance, 1, 2, 3)] for entrance in (10, 11))
    assert world.match(1, 2, 3) == "ambiguous"
    assert world.match(10, 1, 2, 3) == first[-1]
    assert world.match(11, 2) == second[2]
    assert world.match(20, 21, 10) == "weak"


def test_one_place_seen_twice_is_no_ambiguity(world):
    ids = [world.add(number, pose=f"{x},0,0,0,0,0") for number, x in [(0, 0), (1, 9), (2, 18), (0, 0.4)]]
    assert world.match(0) in (ids[0], ids[3])
    standing = [world.add(3, label="dock") for _ in range(2)]
    assert world.match(3) in standing


def test_one_poster_in_two_rooms(world):
    def with_poster(room):
        pixels = world.scene(room).copy()
        pixels[50:250, 100:300] = world.scene(30)[50:250, 100:300]
        return pixels

    first = world.add(with_poster(1))
    assert world.match(with_poster(3)) in ("partial", "weak")
    second = world.add(with_poster(2))
    assert [world.match(with_poster(room)) for room in (1, 2)] == [first, second]
    assert world.match(with_poster(3)) in ("partial", "weak", "ambiguous")


def test_the_same_things_in_another_arrangement_do_not_match(mapper):
    world = World(mapper, lambda number: picture(number, SIZE))
    world.add(1)
    tiles = world.scene(1).reshape(3, 100, 4, 100, 3)
    assert world.match(tiles[::-1, :, ::-1].reshape(300, 400, 3)) in ("partial", "weak")


def test_exclude_recent_closes_a_loop_while_mapping(world):
    ids = [world.add(number) for number in (0, 1, 2, 3, 0)]
    assert world.match(0) == "ambiguous"
    assert world.match(0, exclude_recent=2) == ids[0]
    assert world.match(3, exclude_recent=2) in ("weak", "no_candidate")
    assert world.match(0, exclude_recent=50) == "no_candidate"


def test_the_published_method_ranks_by_words_alone(world):
    image = world.seen(1)
    ids = [world.add(0), world.site.add(image), world.add(2)]
    answer = world.site.query(image, method="words")
    assert (answer["match"], answer["reason"], answer["candidates"][0]["id"]) == (None, "unchecked", ids[1])
    assert answer["candidates"][0]["score"] == pytest.approx(1, abs=0.005)
    assert all(candidate["score"] < 0.5 for candidate in answer["candidates"][1:])


def test_bad_queries(mapper):
    site, image = Map(mapper), encoded(picture(1))
    refused(site.ask(image, near="1,2,3"), 400, "radius")
    refused(site.ask(image, radius=2), 400, "near")
    refused(site.ask(*[image] * 9), 400, "at most 8")
    refused(site.ask(image, image, method="words"), 400, "one image")
    refused(site.ask(count=1), 400, "nothing was posted")


@pytest.mark.usefixtures("pulled")
def test_the_samples_and_the_overlay(server):
    site = Map(server, "samples")
    table, _ = (site.add((SAMPLES / name).read_bytes()) for name in ("table.jpg", "shelf.jpg"))
    answer = site.query((SAMPLES / "table-again.jpg").read_bytes())
    assert answer["match"]["id"] == table
    assert Image.open(io.BytesIO(server.get(answer["links"]["overlay"]).content)).size == (776, 288)


def test_a_map_longer_than_the_cascade_answers_alike_on_any_threads(tmp_path, tiny_models):
    """The second query of each daemon finds the references' detail in memory, and the first does not."""
    pictures = [encoded(picture(number, (200, 150)), "JPEG") for number in range(100)]
    with Daemon(tmp_path, "--models", tiny_models) as daemon:
        site = Map(daemon)
        ids = [site.add(image) for image in [*pictures, pictures[3]]]
    answers = []
    for threads in (1, 3):
        with Daemon(tmp_path, "--models", tiny_models, "--threads", threads) as daemon:
            site = Map(daemon)
            answers += [site.query(pictures[60])["candidates"] for _ in range(2)]
            assert [site.match(pictures[60]), site.match(pictures[3])] == [ids[60], "ambiguous"]
            assert len(site.query(pictures[60], count=90)["candidates"]) == 90
    assert answers == answers[:1] * 4
