"""Scores POST /v1/poses on a BOP folder, with no code in common with `percept eval pose`.

Run it as: PYTHONPATH=models/training .venv/bin/python tests/system/bop_scores.py DATASET [--masks] [OPTION=VALUE]...
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import open3d

from daemon import Daemon, ok
from parts import add, upload


def store_objects(daemon, dataset):
    """Gives each object's entry, with its vertices in metres."""
    objects = {int(key): entry for key, entry in json.loads((dataset / "models/models_info.json").read_text()).items()}
    for number, entry in objects.items():
        path = dataset / f"models/obj_{number:06}.ply"
        assert upload(daemon, path.stem, path.read_bytes(), "mm", entry).ok
        entry["vertices"] = np.asarray(open3d.io.read_triangle_mesh(str(path)).vertices) / 1000
    return objects


def frames(dataset, split):
    """Each frame's form fields, the stem of its masks, its image, and its instances with their 4x4 poses."""
    for scene in sorted((dataset / split).iterdir()):
        cameras, truths = (json.loads((scene / f"scene_{name}.json").read_text()) for name in ("camera", "gt"))
        for key, instances in truths.items():
            name, k = f"{int(key):06}", cameras[key]["cam_K"]
            fields = {"depth": (scene / f"depth/{name}.png").read_bytes(), "intrinsics": [k[0], k[4], k[2], k[5]]}
            fields["depth_scale"] = cameras[key].get("depth_scale", 1) / 1000
            for slot, item in enumerate(instances):
                item["pose"] = np.eye(4)
                item["pose"][:3] = np.column_stack(
                    [np.reshape(item["cam_R_m2c"], (3, 3)), np.divide(item["cam_t_m2c"], 1000)]
                )
                item["mask"] = scene / f"mask_visib/{name}_{slot:06}.png"
            yield fields, scene / f"rgb/{name}.jpg", instances


def is_right(entry, found, truth):
    symmetric = any(key.startswith("symmetries") for key in entry)
    return add(entry["vertices"], found, truth, symmetric) < 0.1 * entry["diameter"] / 1000


def score(daemon, dataset, split="test", masks=False, absent=False, **options):
    """An object is taken to be in a frame at most once, so only the first pose can be right."""
    objects, counts = store_objects(daemon, dataset), Counter()
    for fields, image, instances in frames(dataset, split):
        fields |= options | ({"image": image.read_bytes()} if "model" in options else {})
        for item in instances:
            more = {"mask": item["mask"].read_bytes()} if masks else {}
            poses = ok(daemon.post_frame("/v1/poses", object=f"obj_{item['obj_id']:06}", **fields, **more))["poses"]
            rights = [
                is_right(objects[item["obj_id"]], found, item["pose"])
                for first in poses[:1]
                for found in (first, *first["alternatives"])
            ]
            counts.update(instances=1, right=int(any(rights)), first_right=int(any(rights[:1])))
            counts["ambiguous"] += any(found["ambiguous"] for found in poses[:1])
            counts["wrong_unflagged"] += sum(not found["ambiguous"] for found in poses[any(rights) :])
        for number in objects.keys() - {item["obj_id"] for item in instances} if absent else ():
            poses = ok(daemon.post_frame("/v1/poses", object=f"obj_{number:06}", **fields))["poses"]
            counts.update(absent=1, absent_answered=int(bool(poses)))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("options", nargs="*", help="for each request")
    parser.add_argument("--masks", action="store_true")
    parser.add_argument("--absent", action="store_true", help="also ask each frame for the objects that it lacks")
    arguments = parser.parse_intermixed_args()
    options = dict(option.split("=") for option in arguments.options)
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder)) as daemon:
        print(dict(score(daemon, arguments.dataset, masks=arguments.masks, absent=arguments.absent, **options)))


if __name__ == "__main__":
    main()
