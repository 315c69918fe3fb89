"""ROS messages as a task's arguments. They may come from rclpy or from `rosbags`, and this module needs neither.

What cannot be converted raises ValueError.
"""

import copy
import functools
import json
import struct
from typing import Any

import numpy as np

from . import models
from ._model import Picture, decode_picture
from .client import Client
from .geometry import Floats, matrix_of

# For each encoding: its type and channels, and the daemon's name for it.
IMAGES = {
    "rgb8": ("u1", 3, "rgb8"),
    "bgr8": ("u1", 3, "bgr8"),
    "rgba8": ("u1", 4, "rgba8"),
    "bgra8": ("u1", 4, "bgra8"),
    "mono8": ("u1", 1, "mono8"),
    "mono16": ("u2", 1, "mono16"),
    "8UC1": ("u1", 1, "mono8"),
    "8UC3": ("u1", 3, "bgr8"),
    "8UC4": ("u1", 4, "bgra8"),
    "16UC1": ("u2", 1, "mono16"),
}
YUV_ORDERS = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}
BAYER_ORDERS = {f"bayer_{order}8": order for order in ("rggb", "bggr", "gbrg", "grbg")}
DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
POINT_TYPES = {7: "f4", 8: "f8"}  # of sensor_msgs/PointField
RECTIFIED = ("auto", "rectified", "distorted")  # not true and false, which YAML would make booleans
COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def numbers_from(pose: Any) -> tuple[float, ...]:
    """x, y, z, qx, qy, qz, qw of a geometry_msgs Pose or Transform."""
    at, turn = (pose.position, pose.orientation) if hasattr(pose, "position") else (pose.translation, pose.rotation)
    return at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w


def matrix_from(pose: Any) -> Floats:
    numbers = numbers_from(pose)
    return matrix_of(numbers[:3], numbers[3:])


def _view(message: Any, kind: str, shape: tuple[int, ...], strides: tuple[int, ...], offset: int = 0) -> Picture:
    try:
        return np.ndarray(shape, ("<", ">")[bool(message.is_bigendian)] + kind, message.data, offset, strides)
    except (TypeError, ValueError):
        raise ValueError(f"the message's {len(message.data)} bytes are too few for its size and step") from None


def _pixels(message: Any, kind: str, channels: int) -> Picture:
    size = np.dtype(kind).itemsize
    if message.step < message.width * channels * size or message.width * message.height == 0:
        raise ValueError(f"a step of {message.step} does not fit {message.width}x{message.height} {message.encoding}")
    return _view(message, kind, (message.height, message.width, channels), (message.step, channels * size, size))


def _from_yuv(pixels: Picture, order: str) -> Picture:
    """BT.601 with its narrow range, as cv_bridge takes it."""
    pairs = pixels.reshape(len(pixels), -1, 4)
    u, v = (np.repeat(pairs[..., order.index(name)], 2, axis=1) - np.float32(128) for name in "uv")
    y = 1.164 * (pixels[..., order.index("y")] - np.float32(16))
    return np.dstack([y + 1.596 * v, y - 0.391 * u - 0.813 * v, y + 2.018 * u]).clip(0, 255).round().astype(np.uint8)


def _from_bayer(mosaic: Picture, order: str) -> Picture:
    """Bilinear, so that no colour is shifted against the depth."""
    channels = []
    for colour in "rgb":
        cell = np.reshape([name == colour for name in order], (2, 2))
        known = np.tile(cell, (len(mosaic) // 2 + 1, mosaic.shape[1] // 2 + 1))[: len(mosaic), : mosaic.shape[1]]
        padded = np.pad(mosaic * known, 1, "reflect").astype(np.uint16)
        rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
        channels.append(np.where(known, mosaic, (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) // (4 * cell.sum())))
    return np.dstack(channels).astype(np.uint8)


def image_arguments(message: Any) -> dict[str, Any]:
    """`image` and its format, from an Image or a CompressedImage."""
    if hasattr(message, "format"):
        return {"image": bytes(message.data)}
    if message.encoding in IMAGES:
        kind, channels, name = IMAGES[message.encoding]
        return {"image": _pixels(message, kind, channels), "image_format": name}
    if message.encoding in YUV_ORDERS:
        return {"image": _from_yuv(_pixels(message, "u1", 2), YUV_ORDERS[message.encoding])}
    if message.encoding in BAYER_ORDERS:
        return {"image": _from_bayer(_pixels(message, "u1", 1)[..., 0], BAYER_ORDERS[message.encoding])}
    known = ", ".join([*IMAGES, *YUV_ORDERS, *BAYER_ORDERS])
    raise ValueError(f"the image's encoding is {message.encoding!r}, and not one of: {known}")


def _compressed_depth(message: Any) -> dict[str, Any]:
    """compressed_depth_image_transport puts a header before its PNG, and stores floats as inverse depth."""
    data = bytes(message.data)
    png = data[COMPRESSED_DEPTH_HEADER.size :] if "compressedDepth" in message.format else data
    if not png.startswith(b"\x89PNG"):
        raise ValueError(f"the depth is compressed as {message.format!r}, and only PNG is read")
    if not message.format.startswith("32FC1"):
        return {"depth": png, "depth_scale": 0.001}
    _, numerator, offset = COMPRESSED_DEPTH_HEADER.unpack_from(data)
    try:
        inverse = decode_picture(png).astype(np.float32)
    except OSError as error:
        raise ValueError(f"the compressed depth is damaged: {error}") from error
    return {"depth": np.divide(numerator, inverse - offset, out=np.zeros_like(inverse), where=inverse > 0)}


def _points(cloud: Any) -> Picture:
    fields = {field.name: field for field in cloud.fields if field.datatype in POINT_TYPES}
    if not fields.keys() >= set("xyz") or cloud.width * cloud.height == 0:
        raise ValueError("the cloud has no points with x, y and z as floats")
    shape, strides = (cloud.height, cloud.width), (cloud.row_step, cloud.point_step)
    points = np.dstack([_view(cloud, POINT_TYPES[fields[a].datatype], shape, strides, fields[a].offset) for a in "xyz"])
    return points[0] if cloud.height == 1 else points


def depth_arguments(message: Any) -> dict[str, Any]:
    """`depth`, from an Image, a CompressedImage or a PointCloud2. Only integers have a `depth_scale`, as in REP 118."""
    if hasattr(message, "fields"):
        return {"depth": _points(message)}
    if hasattr(message, "format"):
        return _compressed_depth(message)
    if message.encoding not in DEPTHS:
        raise ValueError(f"the depth's encoding is {message.encoding!r}, and not one of: {', '.join(DEPTHS)}")
    depth = _pixels(message, DEPTHS[message.encoding], 1)[..., 0]
    return {"depth": depth, "depth_scale": 0.001} if depth.dtype.kind == "u" else {"depth": depth}


def frame_arguments(image: Any, depth: Any, camera: models.Camera, depth_scale: float | None = None) -> dict[str, Any]:
    """Of an image with its depth. `depth_scale`, or else the camera's, is for a driver that does not count in mm."""
    if frame_of(depth) != frame_of(image) and camera.depth_camera is None:
        raise ValueError(
            f"the depth is in the frame {frame_of(depth)!r} and the image in {frame_of(image)!r}; "
            "use the driver's aligned depth, or a stored camera that has a depth_camera"
        )
    arguments = image_arguments(image) | depth_arguments(depth)
    counted = arguments.get("depth_scale")
    return arguments | {"depth_scale": depth_scale or (counted and camera.depth_scale) or counted or 1.0}


def is_rectified(topic: str, choice: str = "auto") -> bool:
    """`auto` goes by the names that image_proc and the drivers use, such as image_rect_color and color/rect/image."""
    words = topic.replace("/", "_").split("_")
    return choice == "rectified" or (choice == "auto" and ("rect" in words or "rectified" in words))


def camera_from(client: Client, info: Any, rectified: bool) -> models.Camera:
    """Of a CameraInfo, with its binning and region. The daemon converts it, and stores nothing."""

    def numbers(name: str) -> list[float]:
        return [float(number) for number in getattr(info, name if hasattr(info, name) else name.upper())]  # ROS 1's

    if rectified and numbers("p")[3]:
        raise ValueError("this camera_info is the second of a stereo pair; use the first camera's topics")
    file = {name: getattr(info, name) for name in ("width", "height", "distortion_model", "binning_x", "binning_y")}
    file["roi"] = {name: getattr(info.roi, name) for name in ("x_offset", "y_offset", "width", "height", "do_rectify")}
    file |= {name: numbers(name) for name in "dkp"}
    return copy.deepcopy(_converted(client, json.dumps(file), rectified))


@functools.lru_cache(maxsize=8)  # or each frame could wait behind a backup, on the daemon's queue for files
def _converted(client: Client, file: str, rectified: bool) -> models.Camera:
    return client.read_calibration_file(file.encode(), rectified=rectified)
