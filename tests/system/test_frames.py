"""One frame, saved in many ways, gives one answer or a refusal that names the cause."""

import datetime
import io
import re
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from daemon import KINECT, encoded, npy, ok, refused
from percept_training.tabletop import Camera
from scenes import assert_holds, bar, rendered

CAMERA = Camera(320, 240, 262.5)
IMAGE, METRES = rendered(bar(), camera=CAMERA, depth_noise=0.002)
COUNTS = (1000 * METRES).round().astype(np.uint16)
GREY = cv2.cvtColor(IMAGE, cv2.COLOR_RGB2GRAY)
CLEAN = {"image": encoded(IMAGE), "depth": encoded(COUNTS), "intrinsics": CAMERA.intrinsics, "depth_scale": 0.001}


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def pgm(array, header=b"P5\n# a comment\n320 240\n65535\n", order=">u2"):
    return header + array.astype(order).tobytes()


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def with_gamma(png):
    return png[:33] + png_chunk(b"gAMA", struct.pack(">I", 45455)) + png[33:]


def png_of(array, rows, interlacing=0):
    kind = {(): 0, (3,): 2, (4,): 6}[array.shape[2:]]
    header = struct.pack(">IIBBBBB", *array.shape[1::-1], 8 * array.itemsize, kind, 0, 0, interlacing)
    stream = zlib.compress(rows)
    chunks = [(b"IHDR", header), *((b"IDAT", stream[at : at + 5000]) for at in range(0, len(stream), 5000))]
    return b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")])


def interlaced_png(array):
    """Adam7, which Pillow does not write."""
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    stored = array.astype(array.dtype.newbyteorder(">"))
    rows = b"".join(b"\0" + row.tobytes() for v, u, down, across in passes for row in stored[v::down, u::across])
    return png_of(array, rows, interlacing=1)


def filtered_png(array, filters=(4, 3, 2, 1, 0)):
    """Its rows take the filters in turn."""
    values = array.astype(array.dtype.newbyteorder(">")).view(np.uint8).reshape(*array.shape[:2], -1).astype(int)
    padded = np.pad(values, ((1, 0), (1, 0), (0, 0)))
    left, above, corner = neighbours = np.stack([padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]])
    paeth = np.choose(np.abs(left + above - corner - neighbours).argmin(axis=0), neighbours)
    predictions = [0 * values, left, above, (left + above) // 2, paeth]
    kinds = enumerate(np.resize(filters, len(array)))
    rows = (np.append(kind, values[v] - predictions[kind % 5][v]).astype(np.uint8).tobytes() for v, kind in kinds)
    return png_of(array, b"".join(rows))


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def grasps(server, **changes):
    return server.grasps(**{name: value for name, value in (CLEAN | changes).items() if value is not None})


def assert_same_grasp(server, pixels=0.01, metres=1e-5, **changes):
    expected, found = (ok(grasps(server, **fields))["grasps"][0] for fields in ({}, changes))
    np.testing.assert_allclose(found["pixel"]["center"], expected["pixel"]["center"], atol=pixels)
    np.testing.assert_allclose(found["position"], expected["position"], atol=metres)
    assert found["object_width"] == pytest.approx(expected["object_width"], abs=metres)


def raw(part, pixels, encoding, padding=0):
    rows = np.pad(
        np.ascontiguousarray(pixels).reshape(240, -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=77
    )
    return {part: rows.tobytes(), f"{part}_format": encoding, f"{part}_size": "320,240"}


LOSSLESS_IMAGES = {
    "rgba8": raw("image", np.dstack([IMAGE, GREY]), "rgba8"),
    "bgra8": raw("image", np.dstack([IMAGE[..., ::-1], GREY]), "bgra8"),
    "rows aligned to 1024 bytes": raw("image", IMAGE, "rgb8", 64),
    "rows with a step": raw("image", IMAGE, "rgb8", 320) | {"image_step": 1280},
    "padded depth": raw("depth", COUNTS, "16UC1", 6),
    "png with alpha": {"image": encoded(np.dstack([IMAGE, 0 * GREY]))},
    "16-bit png": {"image": cv2.imencode(".png", IMAGE[..., ::-1].astype(np.uint16) * 257)[1].tobytes()},
    **{
        f"{bits} bits in 16": {
            "image": cv2.imencode(".png", IMAGE[..., ::-1].astype(np.uint16) << bits - 8)[1].tobytes()
        }
        for bits in (8, 10, 12, 14)
    },
    "png with every filter": {"image": filtered_png(IMAGE)},
    "16-bit png with alpha and every filter": {"image": filtered_png(np.dstack([IMAGE, GREY]).astype(np.uint16) * 257)},
    "interlaced png": {"image": interlaced_png(IMAGE)},
    "tiff": {"image": encoded(IMAGE, "TIFF", compression="tiff_lzw")},
    "big-endian 16-bit tiff": {"image": tiff(IMAGE.astype(np.uint16) * 257, byteorder=">")},
    "tiled tiff": {"image": tiff(IMAGE, tile=(64, 96), compression="zlib")},
    "planar tiff": {"image": tiff(IMAGE.transpose(2, 0, 1), planarconfig="separate", photometric="rgb")},
    "rgb8": {"image": IMAGE.tobytes(), "image_format": "rgb8", "image_size": "320,240"},
    "bgr8": {"image": IMAGE[..., ::-1].tobytes(), "image_format": "bgr8", "image_size": "320,240"},
}
LOSSY_IMAGES = {
    "jpeg": {"image": encoded(IMAGE, "JPEG", quality=95)},
    "progressive jpeg": {"image": encoded(IMAGE, "JPEG", quality=95, progressive=True)},
    "cmyk jpeg": {"image": encoded(Image.fromarray(IMAGE).convert("CMYK"), "JPEG", quality=95)},
    "grey jpeg": {"image": encoded(GREY, "JPEG", quality=95)},
    "palette png": {"image": encoded(Image.fromarray(IMAGE).quantize())},
    "palette tiff": {"image": encoded(Image.fromarray(IMAGE).quantize(), "TIFF")},
    "grey png with alpha": {"image": encoded(Image.fromarray(GREY).convert("LA"))},
    "mono16": raw("image", 4 * GREY.astype(np.uint16), "mono16", 8),
    "mono8": {"image": GREY.tobytes(), "image_format": "mono8", "image_size": "320,240"},
}
FLOATS = COUNTS.astype(np.float32) / 1000
DEPTHS = {
    "quarter millimetres": {"depth": encoded(COUNTS * 4), "depth_scale": 0.00025},
    "tenths of a millimetre": {"depth": encoded(COUNTS * 10), "depth_scale": 0.0001},
    "png with gamma": {"depth": with_gamma(encoded(COUNTS))},
    "depth with every filter": {"depth": filtered_png(COUNTS)},
    "interlaced depth": {"depth": interlaced_png(COUNTS)},
    "pgm": {"depth": pgm(COUNTS)},
    "pgm from windows": {"depth": pgm(COUNTS, b"P5\r\n320 240\r\n4095\r\n")},
    "16-bit tiff": {"depth": tiff(COUNTS, compression="zlib", predictor=True, rowsperstrip=7)},
    "big-endian float tiff": {"depth": tiff(FLOATS, byteorder=">"), "depth_scale": None},
    "tiled float64 bigtiff": {"depth": tiff(FLOATS.astype(float), tile=(48, 48), bigtiff=True), "depth_scale": None},
    "three equal channels": {"depth": cv2.imencode(".png", np.dstack([COUNTS] * 3))[1].tobytes()},
    "those and alpha": {"depth": cv2.imencode(".png", np.dstack([COUNTS] * 3 + [0 * COUNTS + 65535]))[1].tobytes()},
    "three equal floats": {"depth": tiff(np.dstack([FLOATS] * 3), photometric="rgb"), "depth_scale": None},
    "three equal planes": {"depth": npy(np.stack([COUNTS] * 3))},
    "uint16 npy": {"depth": npy(COUNTS)},
    "int64 npy": {"depth": npy(COUNTS.astype(np.int64))},
    "float npy in millimetres": {"depth": npy(COUNTS.astype(np.float32))},
    "fortran npy": {"depth": npy(np.asfortranarray(FLOATS)), "depth_scale": None},
    "big-endian float64 npy": {"depth": npy(FLOATS.astype(">f8")), "depth_scale": None},
    "HxWx1 npy": {"depth": npy(FLOATS[..., None]), "depth_scale": None},
    "1xHxW npy": {"depth": npy(FLOATS[None]), "depth_scale": None},
    "16UC1": {"depth": COUNTS.tobytes(), "depth_format": "16UC1", "depth_size": "320,240"},
    "32FC1 with a scale": {
        "depth": (2 * FLOATS).tobytes(),
        "depth_format": "32FC1",
        "depth_size": "320,240",
        "depth_scale": 0.5,
    },
}


@pytest.mark.parametrize("name", [*LOSSLESS_IMAGES, *DEPTHS])
def test_a_lossless_form_gives_the_same_answer(server, name):
    assert_same_grasp(server, **(LOSSLESS_IMAGES | DEPTHS)[name])


def test_a_png_with_wrong_rows_is_refused(server):
    for png in (filtered_png(COUNTS, (1, 5)), png_of(COUNTS, bytes(COUNTS.nbytes))):
        refused(grasps(server, depth=png), 400, "depth", "damaged")


@pytest.mark.parametrize("name", LOSSY_IMAGES)
def test_a_lossy_form_gives_nearly_the_same_answer(server, name):
    assert_same_grasp(server, pixels=10, metres=0.02, **LOSSY_IMAGES[name])


HUGE_PNG = b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0))
JPEG = encoded(IMAGE, "JPEG")
STRETCHED = (FLOATS - FLOATS.min()) / np.ptp(FLOATS)
REFUSALS = {
    "no scale": ({"depth_scale": None}, 400, "depth_scale"),
    "zero scale": ({"depth_scale": 0}, 400, "depth_scale"),
    "nan scale": ({"depth_scale": "nan"}, 400, "depth_scale"),
    "decimal comma": ({"depth_scale": "0,001"}, 400, "depth_scale"),
    "millimetres as metres": ({"depth_scale": 1}, 400, "likely depth_scale is 0.001"),
    "metres as millimetres": ({"depth": npy(FLOATS)}, 400, "likely depth_scale is 1"),
    "8-bit depth": ({"depth": encoded(GREY)}, 400, "8-bit"),
    "colourised depth": ({"depth": encoded(IMAGE)}, 400, "coloured"),
    "jpeg depth": ({"depth": JPEG}, 400, "depth: "),
    "little-endian pgm": ({"depth": pgm(COUNTS, order="<u2")}, 400, "byte order"),
    "float16 npy": ({"depth": npy(FLOATS.astype(np.float16))}, 400, "float32"),
    "a stack of frames": ({"depth": npy(np.stack([FLOATS] * 5))}, 400, "3 axes"),
    "coloured in 16 bits": ({"depth": npy(np.dstack([COUNTS, COUNTS, COUNTS + 1]))}, 400, "coloured"),
    "swapped png": ({"depth": encoded(COUNTS.byteswap())}, 400, "byte order"),
    "swapped npy": ({"depth": npy(COUNTS.byteswap().astype(np.float32))}, 400, "byte order"),
    "stretched to 0..1": ({"depth": npy(STRETCHED), "depth_scale": None}, 400, "stretched"),
    "stretched to 0..255": ({"depth": npy(255 * STRETCHED)}, 400, "stretched"),
    "divided by its largest": ({"depth": npy(FLOATS / FLOATS.max()), "depth_scale": None}, 400, "stretched"),
    "centimetres": ({"depth_scale": 0.01}, 400, "likely depth_scale is 0.001"),
    "fx,cx,fy,cy": ({"intrinsics": "190,159.5,190,119.5"}, 400, "order fx,cx,fy,cy", "cropped"),
    "cx,cy,fx,fy": ({"intrinsics": "159.5,119.5,262.5,262.5"}, 400, "order cx,cy,fx,fy"),
    "centre swapped": ({"intrinsics": "262.5,262.5,119.5,159.5"}, 400, "swapped"),
    "for half the size": ({"intrinsics": "131,131,79.5,59.5"}, 400, "another size, about 160x120"),
    "for a wider picture": ({"intrinsics": "262.5,262.5,211.5,119.5"}, 400, "another size, about 424x240"),
    "fx unlike fy": ({"intrinsics": "262.5,350,159.5,119.5"}, 400, "fx is 262.5 but fy is 350"),
    "a photograph as the mask": ({"mask": encoded(IMAGE)}, 400, "mask", "white on black"),
    "depth as the image": ({"image": tiff(FLOATS)}, 400, "post it as depth"),
    "sizes differ": ({"depth": encoded(COUNTS[:, :300])}, 400, "300x240"),
    "mask size": ({"mask": encoded(0 * GREY[:100])}, 400, "mask", "320x100"),
    "no intrinsics": ({"intrinsics": None}, 400, "intrinsics"),
    "another size's intrinsics": ({"intrinsics": KINECT}, 400, "principal point"),
    "normalised intrinsics": ({"intrinsics": "0.8,1.1,0.5,0.5"}, 400, "in pixels"),
    "a 3x3 matrix": ({"intrinsics": "262,0,159,0,262,119,0,0,1"}, 400, "fx,fy,cx,cy"),
    "intrinsics without depth": ({"depth": None, "depth_scale": None}, 400, "intrinsics", "no effect"),
    "scale without depth": ({"depth": None, "intrinsics": None}, 400, "depth_scale", "no effect"),
    "raw without a size": ({"image_format": "rgb8"}, 400, "image_size"),
    "raw of the wrong size": (
        {"image": IMAGE.tobytes(), "image_format": "rgb8", "image_size": "320,241"},
        400,
        "bytes",
    ),
    "rgba as rgb": (raw("image", np.dstack([IMAGE, GREY]), "rgb8"), 400, "format", "step"),
    "floats as counts": (raw("depth", FLOATS, "16UC1"), 400, "format"),
    "a step too short": (raw("image", IMAGE, "rgb8") | {"image_step": 320}, 400, "step of 320"),
    "cropped with nothing to vouch for": (
        {"depth": None, "intrinsics": None, "depth_scale": None, "cropped": "true"},
        400,
        "cropped",
    ),
    "empty file": ({"image": b""}, 400, "image", "empty"),
    "a file name": ({"image": b"frame.jpg"}, 400, "@"),
    "bmp": ({"image": encoded(IMAGE, "BMP")}, 400, "BMP"),
    "rotated with depth": ({"image": encoded(IMAGE, "JPEG", exif=exif(3))}, 400, "EXIF"),
    "huge png": ({"image": HUGE_PNG}, 413, "32 megapixels"),
    "huge jpeg": (
        {"image": JPEG.replace(struct.pack(">HH", 240, 320), struct.pack(">HH", 65000, 65000))},
        413,
        "65000",
    ),
    "huge pgm": ({"depth": b"P5 4000000000 4000000000 65535 "}, 413, "megapixels"),
    "huge raw": ({"image": b"x", "image_format": "mono8", "image_size": "9000,9000"}, 413, "megapixels"),
    "unknown option": ({"cont": 3}, 400, "cont", "count"),
    "unknown file": ({"rgb": JPEG}, 400, "rgb", "image"),
    "unknown model": ({"model": "absent"}, 400, "absent"),
    "labels": ({"include": "labels"}, 400, "include", "overlay"),
    "fractional count": ({"count": 1.5}, 400, "count", "whole"),
    "age without a time": ({"max_age_ms": 100}, 400, "captured_at"),
    "time without a zone": ({"captured_at": "2026-01-01T10:00:00"}, 400, "RFC 3339"),
    "old frame": ({"captured_at": "2020-01-01T10:00:00Z", "max_age_ms": 500}, 400, "old"),
    "frame from the future": ({"captured_at": "2999-01-01T10:00:00Z", "max_age_ms": 500}, 400, "clocks"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal(server, name):
    changes, status, *words = REFUSALS[name]
    refused(grasps(server, **changes), status, *words)


SOUND_FILES = [
    ("image", JPEG),
    ("image", CLEAN["image"]),
    ("image", tiff(IMAGE, compression="zlib")),
    ("depth", CLEAN["depth"]),
]
SOUND_FILES += [("depth", file) for file in (pgm(COUNTS), tiff(COUNTS, tile=(64, 64)), npy(COUNTS))]


@pytest.mark.parametrize("index", range(len(SOUND_FILES)))
def test_cut_and_damaged_files(server, index):
    part, sound = SOUND_FILES[index]
    for length in (3, 9, 20, 100, len(sound) // 2):
        refused(grasps(server, **{part: sound[:length]}), 400, part)
    rng = np.random.default_rng(index)
    for _ in range(25):
        damaged = bytearray(sound)
        for at in rng.integers(200, size=2):
            damaged[at] = rng.integers(256)
        assert grasps(server, **{part: bytes(damaged)}).status_code in (200, 400, 413)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_photograph_alone_is_turned_upright(server, kind, orientation):
    turn = Image.Transpose
    undo = [
        turn.FLIP_LEFT_RIGHT,
        turn.ROTATE_180,
        turn.FLIP_TOP_BOTTOM,
        turn.TRANSPOSE,
        turn.ROTATE_90,
        turn.TRANSVERSE,
        turn.ROTATE_270,
    ]
    stored = encoded(Image.fromarray(IMAGE).transpose(undo[orientation - 2]), kind, exif=exif(orientation))
    expected, found = (ok(server.grasps(image=file))["grasps"][0]["pixel"] for file in (CLEAN["image"], stored))
    np.testing.assert_allclose(found["center"], expected["center"], atol=8)
    assert found["angle"] == pytest.approx(expected["angle"], abs=0.1)


CHOSEN = np.pad(np.ones((200, 180), bool), ((20, 20), (20, 120)))
VIRIDIS, BLUES = np.uint8([[68, 1, 84], [253, 231, 36]]), np.uint8([[247, 251, 255], [8, 48, 107]])


def test_masks_in_many_forms(server):
    white, noise = 255 * CHOSEN.astype(np.uint8), np.random.default_rng(0).integers(30, size=CHOSEN.shape)
    palette = Image.fromarray(white // 255)
    palette.putpalette(VIRIDIS.ravel().tolist())
    soft = np.where(CHOSEN, 255 - noise, noise).astype(np.uint8)
    forms = [
        encoded(CHOSEN),
        encoded(white // 255),
        encoded((CHOSEN * (1 + noise)).astype(np.uint8)),
        encoded(IMAGE * CHOSEN[..., None]),
        encoded(GREY * CHOSEN),
        npy(CHOSEN),
        encoded(white, "JPEG"),
        encoded(np.dstack([0 * IMAGE, white])),
        encoded(np.dstack([IMAGE, soft])),
        encoded(VIRIDIS[white // 255]),
        encoded(cv2.applyColorMap(soft, cv2.COLORMAP_VIRIDIS)[..., ::-1].copy()),
        encoded(palette),
        encoded(soft),
        encoded(np.where(CHOSEN, 252, noise % 2).astype(np.uint8)),
        encoded(257 * soft.astype(np.uint16)),
        npy(soft / 255),
        npy(soft - 128.0),
    ]
    expected = ok(grasps(server, mask=encoded(white)))["grasps"]
    assert 0 < max(grasp["pixel"]["center"][0] for grasp in expected) < 199.5
    assert [ok(grasps(server, mask=form))["grasps"] == expected for form in forms] == [True] * len(forms)


@pytest.mark.parametrize("colours", [BLUES[1 * CHOSEN], VIRIDIS[0 * CHOSEN], np.where(CHOSEN, 2, GREY > 99) + 1])
def test_a_mask_that_could_mean_either_part_is_refused(server, colours):
    refused(grasps(server, mask=encoded(colours.astype(np.uint8))), 400, "mask", "white on black")


def test_a_pgm_is_white_at_its_largest_value(server):
    expected = ok(server.grasps(image=encoded(GREY // 4)))["grasps"]
    assert ok(server.grasps(image=pgm(GREY // 4 * np.uint16(16), b"P5 320 240 4095 ")))["grasps"] == expected


def test_a_webcams_padding_is_harmless_but_damage_is_not(server):
    clean = cv2.imencode(".jpg", IMAGE, [cv2.IMWRITE_JPEG_RST_INTERVAL, 20])[1].tobytes()
    head, marker, scan = clean.partition(b"\xff\xda")
    expected = ok(server.grasps(image=clean))["grasps"]
    for padded in (
        head + marker + re.sub(rb"\xff[\xd0-\xd7]", lambda found: b"\x12\0\x34" + found[0], scan),
        head + b"spare" + marker + scan,
        clean.replace(b"JFIF\0\1", b"JFIF\0\2"),
    ):
        assert ok(server.grasps(image=padded))["grasps"] == expected
    assert (
        ok(server.grasps(image=JPEG[:-2] + bytes(700) + JPEG[-2:]))["grasps"] == ok(server.grasps(image=JPEG))["grasps"]
    )
    refused(server.grasps(image=JPEG[:-2] + JPEG[-300:]), 400, "damaged")
    refused(server.grasps(image=clean[:-900] + clean[-2:]), 400, "damaged")


def test_cropped_vouches_for_a_real_crop(server):
    window = np.s_[90:, 170:]  # which leaves the principal point outside
    crop = {"image": encoded(IMAGE[window]), "depth": encoded(COUNTS[window]), "intrinsics": "262.5,262.5,-10.5,29.5"}
    refused(grasps(server, **crop), 400, "principal point", "cropped")
    assert_holds(ok(grasps(server, **crop, cropped="true"))["grasps"][0], bar(), CAMERA, width_tolerance=0.005)


def test_depth_cut_off_at_a_metre_is_not_taken_for_stretched(server):
    counts = COUNTS.copy()
    counts[:2] = np.arange(700, 1020)
    for metres in (np.where(counts > 1000, 0, counts) / 1000, np.minimum(METRES * 1.665, 1)):
        assert metres.max() == 1
        ok(grasps(server, depth=npy(metres.astype(np.float32)), depth_scale=None))


def test_speckled_raw_depth_is_not_taken_for_swapped_bytes(server):
    depth = 768 * (np.random.default_rng(0).random((240, 320)) > 0.2).astype(np.uint16)
    assert ok(grasps(server, depth=depth.tobytes(), depth_format="16UC1", depth_size="320,240"))["valid_fraction"] > 0.7


def test_a_frame_with_nothing_valid(server):
    answer = ok(grasps(server, depth=encoded(0 * COUNTS)))
    assert (answer["valid_fraction"], answer["grasps"]) == (0, [])


def test_options_as_query_parameters_and_as_typed(server):
    assert_same_grasp(server, intrinsics=" [262.5, 262.5, 159.5, 119.5]\r\n", depth_scale="1e-3")
    files = {name: CLEAN[name] for name in ("image", "depth")}
    query = "/v1/grasps?intrinsics=262.5,262.5,159.5,119.5&depth_scale=0.001"
    assert ok(server.request("POST", query, files=files))["grasps"] == ok(grasps(server))["grasps"]
    refused(server.request("POST", query, files=files, data={"depth_scale": "0.001"}), 400, "twice")


@pytest.mark.parametrize("content_type", ["image/png", "application/x-www-form-urlencoded", "application/json"])
def test_one_file_as_the_bare_body(server, content_type):
    def post(query, body):
        return ok(server.request("POST", "/v1/grasps" + query, data=body, headers={"Content-Type": content_type}))[
            "grasps"
        ]

    assert post("", CLEAN["image"]) == ok(server.grasps(image=CLEAN["image"]))["grasps"]
    assert (
        post("?intrinsics=262.5,262.5,159.5,119.5&depth_scale=0.001", CLEAN["depth"])
        == ok(grasps(server, image=None))["grasps"]
    )


def test_tag_and_time_are_echoed_as_text(server):
    now = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=-7))).isoformat()
    tag = 'cell "7" <b>\\ \n é'
    answer = ok(grasps(server, tag=tag, captured_at=now, max_age_ms=600000))
    assert (answer["tag"], answer["captured_at"]) == (tag, now)
    refused(grasps(server, tag=b"\xff\xfe"), 400, "tag", "UTF-8")
    refused(grasps(server, count=b"\xff"), 400, "count")
