"""Writes a dataset in the layout of the BOP benchmark."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from percept_training import meshes
from percept_training.arrays import Array
from percept_training.pose.heaps import Part, Placed

DEPTH_UNIT = 0.0001  # metres


class Writer:
    def __init__(self, folder: Path) -> None:
        self.models, self.scene = folder / "models", folder / "test/000001"
        for made in (self.models, *(self.scene / part for part in ("rgb", "depth", "mask_visib"))):
            made.mkdir(parents=True)
        self._information: dict[int, Any] = {}
        self._tables: dict[str, dict[int, Any]] = {"gt": {}, "gt_info": {}, "camera": {}}
        self._casters: dict[Part, meshes.Caster] = {}

    def add_model(self, number: int, triangles: Array, colours: Array | None = None, **entry: Any) -> None:
        """`colours` are those of the triangles' corners, from 0 to 1."""
        vertices, first, corners = np.unique(
            triangles.reshape(-1, 3).round(7), axis=0, return_index=True, return_inverse=True
        )
        header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        header += "".join(f"property float {axis}\n" for axis in "xyz")
        rows = (1000 * vertices).astype("<f4").view(np.uint8)
        if colours is not None:
            header += "".join(f"property uchar {channel}\n" for channel in ("red", "green", "blue"))
            rows = np.hstack([rows, (255 * colours.reshape(-1, 3)[first].clip(0, 1)).astype(np.uint8)])
        header += f"element face {len(triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
        faces = np.insert(corners.reshape(-1, 3).astype("<i4").view(np.uint8), 0, 3, axis=1)
        (self.models / f"obj_{number:06}.ply").write_bytes(header.encode() + rows.tobytes() + faces.tobytes())
        extremes = vertices[(np.random.default_rng(0).standard_normal((200, 3)) @ vertices.T).argmax(axis=1)]
        diameter = float(np.linalg.norm(extremes[:, None] - extremes, axis=2).max())
        self._information[number] = {"diameter": 1000 * diameter, **entry}
        (self.models / "models_info.json").write_text(json.dumps(self._information))

    def _whole_area(self, item: Placed, focal: float) -> float:
        """In pixels, in the picture or out of it."""
        if item.part not in self._casters:
            self._casters[item.part] = meshes.Caster(item.part.triangles)
        corners = meshes.moved(np.concatenate(item.part.hulls), item.rotation, item.translation)
        corners = corners[:, :2] / corners[:, 2:]
        low, high, side = corners.min(axis=0), corners.max(axis=0), 64
        x, y = np.meshgrid(*(np.linspace(low[axis], high[axis], side) for axis in (0, 1)))
        hits = self._casters[item.part].cast(
            -item.translation @ item.rotation, np.dstack([x, y, np.ones_like(x)]) @ item.rotation
        )
        return float(max(np.isfinite(hits.distance).sum() * np.prod((high - low) * focal / (side - 1)), 1))

    def add_frame(self, picture: Array, depth: Array, focal: float, owner: Array, placed: list[Placed]) -> None:
        """`placed` is in the camera's frame, and `owner` gives the index in it of what each pixel shows."""
        frame, (height, width) = len(self._tables["gt"]), depth.shape
        counts = np.round(depth / DEPTH_UNIT)
        cv2.imwrite(str(self.scene / f"depth/{frame:06}.png"), (counts * (counts < 65535)).astype(np.uint16))
        cv2.imwrite(str(self.scene / f"rgb/{frame:06}.jpg"), picture)
        truths, shares, areas = [], [], np.bincount(owner.ravel(), minlength=len(placed))
        for slot, (index, item) in enumerate((index, item) for index, item in enumerate(placed) if item.part.number):
            path = self.scene / f"mask_visib/{frame:06}_{slot:06}.png"
            cv2.imwrite(str(path), (owner == index).view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])
            rotation, translation = item.rotation.ravel().tolist(), (1000 * item.translation).tolist()
            truths.append({"obj_id": item.part.number, "cam_R_m2c": rotation, "cam_t_m2c": translation})
            shares.append({"visib_fract": min(float(areas[index]) / self._whole_area(item, focal), 1)})
        matrix = [focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1]
        camera = {"cam_K": matrix, "depth_scale": 1000 * DEPTH_UNIT}
        for (name, table), entry in zip(self._tables.items(), (truths, shares, camera), strict=True):
            table[frame] = entry
            (self.scene / f"scene_{name}.json").write_text(json.dumps(table))
