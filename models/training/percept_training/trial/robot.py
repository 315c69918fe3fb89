"""What a robot's program does: calibrate, look, post, move. Only `arm` would differ for a real one."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import requests

from percept_training.arrays import Array
from percept_training.trial.arm import Arm
from percept_training.trial.cameras import CAMERA
from percept_training.trial.pose import Pose

NAME = "trial"


def _numbers(pose: Pose) -> str:
    return ",".join(f"{number:.7f}" for number in (*pose.position, *pose.quaternion))


def calibrate(arm: Arm, photograph: Callable[[], Array], views: list[Pose], percept: Path, folder: Path) -> Any:
    """Photographs the target from each pose of the tool centre. Gives the camera with its mounting."""
    lines = []
    for index, view in enumerate(views):
        arm.jump_to(view)
        cv2.imwrite(str(folder / f"{index}.jpg"), photograph())
        lines.append(f"{index}.jpg,{_numbers(arm.reported_pose)}\n")
    (folder / "poses.csv").write_text("".join(lines))
    (folder / "camera.json").write_text(json.dumps(CAMERA))
    flags: list[str | Path] = ["--camera", folder / "camera.json", "--parent", "tcp"]
    subprocess.run([percept, "calibrate", "hand-eye", folder, *flags], check=True)
    return json.loads((folder / "mounted-camera.json").read_text())


class Sight:
    def __init__(self, url: str, camera: Any, gripper: Any) -> None:
        self._url, self._http = url, requests.Session()
        self._options = {"camera": NAME, "gripper": NAME, "frame": "robot", "count": "1"}
        self._ask("PUT", f"cameras/{NAME}", json=camera)
        self._ask("PUT", f"grippers/{NAME}", json=gripper)

    def _ask(self, method: str, path: str, **content: Any) -> Any:
        reply = self._http.request(method, f"{self._url}/v1/{path}", timeout=120, **content)
        reply.raise_for_status()
        return reply.json()

    def store_bin(self, document: Any) -> None:
        """From now on, grasps keep to it."""
        self._ask("PUT", f"bins/{NAME}", json=document)
        self._options["bin"] = NAME

    def store_part(self, part: str, triangles: Array, taught: list[tuple[Pose, int]]) -> None:
        """From now on, only it is picked: by these tool poses and priorities or, with none, by its mesh."""
        lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in triangles.reshape(-1, 3)]
        lines += [f"f {first} {first + 1} {first + 2}" for first in range(1, 3 * len(triangles), 3)]
        self._ask("PUT", f"objects/{NAME}-{part}", params={"unit": "m"}, data="\n".join(lines))
        grasps = [pose.to_json() | {"priority": priority} for pose, priority in taught]
        self._ask("PUT", f"objects/{NAME}-{part}/grasps", json={"grasps": grasps})
        self._options |= {"object": f"{NAME}-{part}", "avoid": "none"}

    def first_grasp(self, image: Array | None, millimetres: Array, robot_pose: Pose | None = None) -> Any:
        """In the robot's frame, or None. A camera on the wrist needs the arm's pose."""
        files = {"depth": cv2.imencode(".png", millimetres)[1].tobytes()}
        if image is not None:
            files["image"] = cv2.imencode(".jpg", image)[1].tobytes()
        options = self._options | ({"robot_pose": _numbers(robot_pose)} if robot_pose else {})
        answer = self._ask("POST", "picks" if "object" in options else "grasps", data=options, files=files)
        return next(iter(answer["grasps"]), None)


def execute(arm: Arm, grasp: Any) -> None:
    """In along the approach, out the same way, and then up."""
    pregrasp = Pose.from_json(grasp["pregrasp"])
    arm.jump_to(pregrasp, grasp)
    arm.approach(Pose.from_json(grasp))
    arm.close()
    arm.move_to(pregrasp)
    arm.move_to(pregrasp.moved([0, 0, 0.08]))
