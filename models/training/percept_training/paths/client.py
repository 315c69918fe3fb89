"""Posts paths to a daemon, and stores there what they carry."""

import hashlib
import json
from typing import Any

import numpy as np
import requests

from percept_training.arrays import Array
from percept_training.paths.scenes import Load
from percept_training.paths.solids import Path

DEPTH_SCALE = 0.0002


class Checker:
    def __init__(self, url: str) -> None:
        self._url, self._http = url, requests.Session()
        self._stored: set[str] = set()

    def _store(self, collection: str, body: str, **options: str) -> str:
        name = f"paths-{hashlib.sha256(body.encode()).hexdigest()[:8]}"
        if name not in self._stored:
            self._http.put(f"{self._url}/v1/{collection}/{name}", body, params=options, timeout=60).raise_for_status()
            self._stored.add(name)
        return name

    def _carry(self, load: Load) -> dict[str, Any]:
        fields = {"gripper": self._store("grippers", json.dumps(load.gripper)), "opening": load.opening}
        if not load.part:
            return fields
        corners = np.concatenate([solid.triangles() for solid in load.part]).reshape(-1, 3)
        lines = [f"v {x:.6f} {y:.6f} {z:.6f}\n" for x, y, z in corners]
        lines += [f"f {first} {first + 1} {first + 2}\n" for first in range(1, len(corners), 3)]
        return fields | {"object": self._store("objects", "".join(lines), unit="m"), "object_in_tool": "0,0,0,0,0,0"}

    def check(self, depth: Array, intrinsics: tuple[float, ...], load: Load, path: Path, **options: str) -> Any:
        """Depth is in metres."""
        counts = np.rint(depth / DEPTH_SCALE).clip(0, 65535).astype(np.uint16)
        fields = {"path": path.fields(), "intrinsics": ",".join(map(str, intrinsics)), "depth_scale": DEPTH_SCALE}
        header = f"P5 {counts.shape[1]} {counts.shape[0]} 65535\n".encode()
        files = {"depth": header + counts.astype(">u2").tobytes()}
        reply = self._http.post(
            f"{self._url}/v1/collisions", fields | self._carry(load) | options, files=files, timeout=60
        )
        reply.raise_for_status()
        return reply.json()
