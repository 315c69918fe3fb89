"""Cornell-layout folders, as `percept eval grasp` and the training recipe read them, and the real frames."""

import re

import numpy as np
import pytest

from daemon import KINECT, encoded, ok, refused, run_program
from percept_training.grasp import cornell
from percept_training.grasp.augment import SIDE, Augmenter
from percept_training.grasp.rectangles import best_jaccard, describe, make_rectangle
from scenes import bar, rendered

ON_THE_BAR = make_rectangle(np.array([419, 294]), np.radians(60), 58, 32)


def write_frame(stem, rectangles, newline="\n", encoding="utf-8"):
    stem.parent.mkdir(exist_ok=True)
    stem.with_name(stem.name + "r.png").write_bytes(encoded(rendered(bar())[0]))
    lines = [f"{x} {y} " for x, y in np.reshape(rectangles, (-1, 2))]
    stem.with_name(stem.name + "cpos.txt").write_bytes(newline.join([*lines, ""]).encode(encoding))


@pytest.fixture
def folder(tmp_path):
    write_frame(tmp_path / "01/pcd0100", [np.full((4, 2), np.nan), ON_THE_BAR], "\r\n", "utf-8-sig")
    write_frame(tmp_path / "01/pcd0101", [make_rectangle(np.array([419, 294]), np.radians(-30), 58, 32)])
    write_frame(tmp_path / "02/pcd0200", [ON_THE_BAR + 100])
    return tmp_path


def scores(*arguments):
    result = run_program("percept", "eval", "grasp", *arguments)
    assert result.returncode == 0, result.stderr
    return [int(count) for count in re.findall(r"(\d+) +(?:frames|[\d.]+%)", result.stdout)]


def test_eval_judges_angle_and_overlap(folder):
    assert scores(folder, "--split", "all")[:2] == [3, 1]
    assert "--split all" in run_program("percept", "eval", "grasp", folder).stderr
    (folder / "01/test.txt").write_text("pcd0101\r\n")
    assert scores(folder)[:2] == [1, 0]


def test_both_readers_name_a_bad_line(folder):
    (folder / "02/pcd0200cpos.txt").write_text("1 2\n3,5 4,5\n")
    assert "pcd0200cpos.txt, line 2" in run_program("percept", "eval", "grasp", folder, "--split", "all").stderr
    with pytest.raises(cornell.DatasetError, match="line 2"):
        cornell.read_training_frames(folder)


@pytest.mark.uninstrumented
def test_the_recipe_keeps_test_frames_out_and_objects_together(folder):
    (folder / "01/test.txt").write_text("pcd0101\n")
    (folder / "z.txt").write_text("100 7 bar\n200 7 bar\n")
    frames = cornell.read_training_frames(folder)
    assert [(frame.name, frame.group, len(frame.rectangles)) for frame in frames] == [
        ("pcd0100", "7", 1),
        ("pcd0200", "7", 1),
    ]
    assert cornell.split_by_object(frames, 0.5) == (frames, [])


@pytest.mark.uninstrumented
def test_augmented_labels_stay_on_their_object(folder):
    augmenter, rng = Augmenter(cornell.read_training_frames(folder)[:1], [], False), np.random.default_rng(0)
    contrasts = []
    for sample in (augmenter.sample(rng) for _ in range(100)):
        for centre, angle, width, _ in map(describe, sample.rectangles):
            points = np.round(centre + np.outer([0, 0.6], [np.cos(angle), np.sin(angle)]) * width).astype(int)
            if ((points >= 0) & (points < SIDE)).all():
                contrasts.append(np.abs(np.subtract(*sample.picture[points[:, 1], points[:, 0]])).max())
    assert np.quantile(contrasts, 0.1) > 0.05


@pytest.mark.uninstrumented
def test_accuracy_on_the_real_test_frames_through_http(server, real_data):
    overlaps = []
    for part in (real_data / "cornell", real_data / "cornell/rgb_only"):
        for name in (part / "test.txt").read_text().split():
            fields = {"image": (part / f"{name}r.jpg").read_bytes()}
            if (part / f"{name}d.png").exists():
                fields |= {"depth": (part / f"{name}d.png").read_bytes(), "intrinsics": KINECT, "depth_scale": 0.001}
            grasps, labels = ok(server.grasps(**fields))["grasps"], cornell.read_rectangles(part / f"{name}cpos.txt")
            overlaps.append(best_jaccard(np.float32(grasps[0]["rectangle"]), labels) if grasps else 0)
    overlaps = np.array(overlaps)
    assert scores(real_data / "cornell")[:3] == [102, (overlaps > 0.25).sum(), (overlaps > 0.45).sum()]
    assert (overlaps > 0.25).mean() >= 0.92


@pytest.mark.parametrize(
    ("name", "scale", "cause"),
    [
        ("realsense_z16_mm.png", 0.001, None),
        ("kinect2_mm.png", 0.001, None),
        ("tum_5000.png", 0.0002, None),
        ("sunrgbd_rotated_bits.png", 0.000125, None),
        ("cornell_float.tiff", 1, None),
        ("xtion_m.npy", 1, None),
        ("nyu_kinect_raw.pgm", 0.001, "byte order"),
        ("realsense_d435_m.exr", 1, "OpenEXR"),
    ],
)
def test_depth_files_from_real_sensors(server, real_data, name, scale, cause):
    response = server.grasps(
        depth=(real_data / "formats/depth" / name).read_bytes(), intrinsics=KINECT, depth_scale=scale
    )
    if cause:
        refused(response, 400, cause)
    else:
        assert ok(response)["valid_fraction"] > 0.3
