"""The requests that are timed, and their real frames. Profile on other frames, so that these stay a fair test."""

import io
import json
from dataclasses import dataclass

import numpy as np
from PIL import Image

import bop_scores
from daemon import SAMPLES, encoded

PATH = ["-0.1,0,0.35,0,0,0", "0,0,0.5,0,0,1.5708", "0.1,0,0.6,0,0,1.5708"]
MAP, ROOM = "site", "rooms/redkitchen"


@dataclass(frozen=True)
class Workload:
    label: str
    task: str  # as the Python client names it
    target: float | None  # at 640x480, as a share of the yardstick
    forms: list[dict]  # the fields of each request

    @property
    def route(self):
        if self.task == "query":
            return f"/v1/maps/{MAP}/query"
        return f"/v1/{self.task}" + ("?path=" + "&path=".join(PATH) if self.follows_path else "")

    @property
    def follows_path(self):
        return self.task == "collisions" and "depth" in self.forms[0]


def _frame(image, depth, camera):
    files = {"image": image.read_bytes(), "depth": depth.read_bytes()}
    return files | {"intrinsics": camera["intrinsics"], "depth_scale": camera["depth_scale"]}


def clutter_frame(data, name):
    stem = data / "clutter" / name
    camera = next(
        path for path in (stem.with_name(f"{stem.name}_camera.json"), stem.with_name("camera.json")) if path.exists()
    )
    return _frame(stem.with_suffix(".jpg"), stem.with_name(f"{stem.name}_depth.png"), json.loads(camera.read_text()))


def _tool_frame(folder):
    depth = min(folder.glob("*_depth.png"))
    camera = {"intrinsics": [570.3, 570.3, 320, 240], "depth_scale": 0.001}
    return _frame(depth.with_name(depth.name.replace("depth.png", "rgb.jpg")), depth, camera)


def _last_bop_frame(dataset):
    """The last that shows an object, and that object's name among `meshes`."""
    fields, image, instances = [frame for frame in bop_scores.frames(dataset, "test") if frame[2]][-1]
    return fields | {"image": image.read_bytes()}, f"{dataset.name}-obj_{instances[0]['obj_id']:06}"


def mesh_path(data, name):
    dataset, mesh = name.split("-")
    return data / "pose-rgbd" / dataset / f"models/{mesh}.ply"


def resized(form, width):
    """The same view, from a camera of this width."""
    form, size = dict(form), Image.open(io.BytesIO(form.get("image") or form["depth"])).size
    if size[0] == width:
        return form
    zoom = width / size[0]
    size = width, round(size[1] * zoom)
    if "image" in form:
        form["image"] = encoded(Image.open(io.BytesIO(form["image"])).resize(size, Image.BICUBIC), "JPEG", quality=90)
    if "depth" in form:
        form["depth"] = encoded(Image.open(io.BytesIO(form["depth"])).resize(size, Image.NEAREST))
        centre = np.array([0, 0, 0.5, 0.5])
        form["intrinsics"] = ((form["intrinsics"] + centre) * zoom - centre).tolist()
    return form


def workloads(data):
    posed = [_last_bop_frame(data / "pose-rgbd" / name) for name in ("ycbv", "icbin", "morobot")]
    tables = [clutter_frame(data, "osd/test45"), clutter_frame(data, "osd/test64"), posed[0][0]]
    bins = [clutter_frame(data, "arc_tote/full"), posed[1][0], posed[2][0]]
    tools = [
        _tool_frame(data / "umd" / name)
        for name in ("tools/turner_05", "unlabelled/qmul/Hammer2", "unlabelled/qmul/Mug")
    ]
    images = [{"image": frame["image"]} for frame in tables]
    depths = [{name: value for name, value in frame.items() if name != "image"} for frame in tables]
    queries = [{"image": path.read_bytes()} for path in sorted((data / ROOM / "query").glob("*.jpg"))[::20]]
    door = {"image": (SAMPLES / "door.jpg").read_bytes(), "range": 0.108, "model": "cell"}
    return [
        Workload("grasps in a bin", "grasps", 0.2, bins),
        Workload("grasps on a table", "grasps", None, tables),
        Workload("grasps from an image alone", "grasps", 0.07, images),
        Workload("segments", "segments", 0.25, [frame | {"include": "instances"} for frame in tables]),
        Workload("affordances", "affordances", 0.2, tools),
        Workload("a pick by part", "picks", 0.35, tools),
        Workload("a pose with no mask", "poses", 1.5, [frame | {"object": name} for frame, name in posed]),
        Workload("a place query at 1,000 keyframes, without a pose", "query", 0.3, queries),
        Workload("collisions from depth", "collisions", 0.15, depths),
        Workload("collisions from a picture", "collisions", None, [door]),
    ]


def store_objects(daemon, data, all_workloads):
    for name in {form["object"] for workload in all_workloads for form in workload.forms if "object" in form}:
        assert daemon.put(f"/v1/objects/{name}?unit=mm", data=mesh_path(data, name).read_bytes()).ok
