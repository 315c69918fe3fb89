"""The dense CRF, through the API, against pydensecrf and on awkward scores."""

import cv2
import numpy as np
import pytest
from onnx import helper
from PIL import Image

from daemon import SAMPLES, Daemon, encoded, labels_of, ok, refused
from onnx_tools import kernel_sets
from segmenters import annotation_probabilities, reference_crf, write_constant, write_segmenter

EXAMPLE = ([80, 13, 3], [10, 3])
PUBLISHED = ([5, 10, 20], [10, 3])
PICTURE = np.asarray(Image.open(SAMPLES / "shelf.jpg").resize((97, 61)))


def rough_scores(count, shape=PICTURE.shape[:2]):
    noise = np.random.default_rng(count).normal(size=(count, *shape))
    logits = np.stack([8 * cv2.GaussianBlur(layer, (0, 0), 5) + 0.5 * layer for layer in noise])
    return (np.exp(logits) / np.exp(logits).sum(axis=0)).astype(np.float32)


def refine(daemon, image, model, widths, weights):
    image = image if isinstance(image, bytes) else encoded(image)
    options = {"crf": "true", "crf_widths": widths, "crf_weights": weights}
    return labels_of(ok(daemon.segments(image=image, model=model, include="labels", **options)))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scores")
    for count in (2, 5, 21):
        write_constant(folder / f"rough-{count}", rough_scores(count))
    write_constant(folder / "transposed", rough_scores(5).transpose(0, 2, 1))
    write_constant(folder / "one-channel", rough_scores(2)[1:])
    write_constant(folder / "tall", rough_scores(5, (500, 97)))
    extreme = (rough_scores(2) > 0.5).astype(np.float32)
    extreme[:, 30, 40] = 0
    write_constant(folder / "extreme", extreme)
    scaling = {"width": 97, "height": 61}
    write_segmenter(
        folder / "root",
        [helper.make_node("Sub", ["top", "image"], ["rest"]), helper.make_node("Sqrt", ["rest"], ["scores"])],
        {"top": 0.999},
        scaling,
        ["a", "b", "c"],
    )
    return folder


@pytest.fixture(scope="module")
def daemon(models, tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--models", models) as running:
        yield running


@pytest.mark.parametrize("kernels", kernel_sets())
def test_each_set_of_kernels_agrees_with_pydensecrf(models, tmp_path, kernels):
    with Daemon(tmp_path, "--models", models, "--kernels", kernels) as daemon:
        for count in (2, 5, 21):
            for setting in (([30, 13, 3], [3, 1]), ([5, 10, 20], [4, 1])):
                expected = reference_crf(PICTURE, rough_scores(count), *setting)
                assert (expected == rough_scores(count).argmax(axis=0)).mean() < 0.95
                assert (refine(daemon, PICTURE, f"rough-{count}", *setting) == expected).mean() > 0.999


@pytest.mark.parametrize(("number", "annotation"), [(1, "anno1"), (1, "anno1-b"), (2, "anno2"), (3, "anno3")])
def test_the_published_examples(real_data, tmp_path, number, annotation):
    folder = real_data / "segmentation/densecrf"
    image, marks = (
        np.asarray(Image.open(folder / f"{name}.png").convert("RGB")) for name in (f"im{number}", annotation)
    )
    probabilities = annotation_probabilities(marks)
    write_constant(tmp_path / "models/example", probabilities)
    with Daemon(tmp_path, "--models", tmp_path / "models") as daemon:
        for setting in (EXAMPLE, PUBLISHED):
            agreement = (
                refine(daemon, image, "example", *setting) == reference_crf(image, probabilities, *setting)
            ).mean()
            print(annotation, setting, agreement)
            assert agreement >= 0.99


def test_threads_do_not_change_a_label(models, tmp_path):
    image, results = cv2.resize(PICTURE, (97, 500)), []
    for threads in (1, 3):
        with Daemon(tmp_path / str(threads), "--models", models, "--threads", threads) as daemon:
            results.append(refine(daemon, image, "tall", [5, 3, 3], [4, 1]))
    np.testing.assert_array_equal(*results)
    assert (results[0] == reference_crf(image, rough_scores(5, (500, 97)), [5, 3, 3], [4, 1])).mean() > 0.999


def test_scores_of_exactly_zero_and_one(daemon):
    labels = refine(daemon, PICTURE, "extreme", [20, 10, 3], [1, 1])
    assert (labels == (rough_scores(2)[1] > 0.5)).mean() > 0.999
    answer = ok(daemon.segments(image=encoded(PICTURE), model="extreme", crf="true", crf_weights="100,100"))
    assert all(0 <= item["score"] <= 1 for item in answer["segments"])


def test_one_nan_is_refused(daemon):
    image = PICTURE // 2
    ok(daemon.segments(image=encoded(image), model="root", crf="true"))
    image[30, 40, 1] = 255
    for crf in ("true", "false"):
        refused(daemon.segments(image=encoded(image), model="root", crf=crf), 503, "not finite")


def test_a_picture_and_its_transpose(daemon):
    setting = ([30, 13, 3], [3, 1])
    turned = refine(daemon, np.ascontiguousarray(PICTURE.transpose(1, 0, 2)), "transposed", *setting)
    assert (refine(daemon, PICTURE, "rough-5", *setting) == turned.T).mean() > 0.97


def test_grey_alpha_and_deep_pictures(daemon):
    grey = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY)
    rgb = np.dstack([grey] * 3)
    expected = refine(daemon, rgb, "rough-5", *EXAMPLE)
    for variant in (grey, np.dstack([rgb, grey]), grey.astype(np.uint16) * 257):
        np.testing.assert_array_equal(refine(daemon, variant, "rough-5", *EXAMPLE), expected)


def test_one_channel_is_a_class_against_the_background(daemon):
    setting = ([30, 13, 3], [3, 1])
    assert (
        refine(daemon, PICTURE, "one-channel", *setting) == refine(daemon, PICTURE, "rough-2", *setting)
    ).mean() > 0.999
