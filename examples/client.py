"""Posts an RGB-D frame to perceptd and prints the best grasp.

Usage: client.py URL IMAGE DEPTH fx,fy,cx,cy METRES_PER_COUNT
"""

import os
import sys
from pathlib import Path
from typing import Any

import requests


class Percept:
    """One connection, kept open from frame to frame. The token, if any, is $PERCEPT_TOKEN."""

    def __init__(self, url: str) -> None:
        self._url, self._http = url.rstrip("/"), requests.Session()
        if token := os.environ.get("PERCEPT_TOKEN"):
            self._http.headers["Authorization"] = f"Bearer {token}"

    def post(self, route: str, files: dict[str, bytes], **options: object) -> Any:
        return checked(self._http.post(self._url + route, files=files, data=options, timeout=30))

    def put(self, route: str, document: str) -> Any:
        return checked(self._http.put(self._url + route, data=document, timeout=30))


def checked(reply: requests.Response) -> Any:
    if not reply.ok:
        raise RuntimeError(f"{reply.status_code}: {reply.json()['detail']}")
    return reply.json()


def describe(answer: Any) -> str:
    if not answer["grasps"]:
        return f"nothing to grasp; rejected: {answer['rejected']}"
    best = answer["grasps"][0]
    return f"open to {best['opening']:.3f} m and go to {best['position']} in the {answer['frame']} frame"


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    url, image, depth, intrinsics, scale = sys.argv[1:]
    frame = {"image": Path(image).read_bytes(), "depth": Path(depth).read_bytes()}
    print(describe(Percept(url).post("/v1/grasps", frame, intrinsics=intrinsics, depth_scale=scale)))
